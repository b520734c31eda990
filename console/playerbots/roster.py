"""What a person saves: a roster for each server, and the presets and macros of them all."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote

import msgspec

from console import storage
from console.errors import UsageError
from console.playerbots.protocol import checked_name
from console.playerbots.strategies import ENGINES, ROLES, Changes, Preset
from console.wire.safe_json import decode_json

VERSION = 1
MAX_BOTS = 20_000


class Member(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    role: str = ""
    groups: tuple[str, ...] = ()
    strategies: dict[str, Changes] = {}
    """What its lists should hold; anything else is drift."""

    def __post_init__(self) -> None:
        if self.role and self.role not in ROLES:
            raise ValueError(f"the role {self.role!r} is not one of {', '.join(ROLES)}")
        if not self.strategies.keys() <= ENGINES.keys():
            raise ValueError(f"strategies are listed under {', '.join(ENGINES)}")


class Roster(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    master: str = ""
    prefix: str = ""
    """What the server's configuration wants in front of each order."""
    bots: list[Member] = []

    def members(self, names: Iterable[str]) -> list[Member]:
        keys = {name.casefold() for name in names}
        return [member for member in self.bots if member.name.casefold() in keys]

    def add(self, names: Iterable[str]) -> None:
        known = {member.name.casefold() for member in self.bots}
        new = {name.casefold(): name for name in map(checked_name, names)}
        members = [Member(name) for key, name in new.items() if key not in known]
        if len(self.bots) + len(members) > MAX_BOTS:
            raise UsageError(f"a roster holds at most {MAX_BOTS:,} bots")
        self.bots += members

    def remove(self, names: Iterable[str]) -> None:
        keys = {name.casefold() for name in names}
        self.bots = [member for member in self.bots if member.name.casefold() not in keys]


class Playbook(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    presets: dict[str, Preset] = {}
    macros: dict[str, list[str]] = {}


class _Versioned(msgspec.Struct):
    version: int = VERSION


Content = TypeVar("Content", Roster, Playbook)


class Store(Generic[Content]):
    """One JSON file. Its methods block, so the console calls them in a thread."""

    def __init__(self, path: Path, shape: type[Content]) -> None:
        self.path = path
        self._shape: type[Content] = shape

    def load(self) -> Content:
        return self._decode(storage.read_text(self.path) if self.path.exists() else "")

    def update(self, change: Callable[[Content], object]) -> None:
        """Change what the file holds now, so that two consoles lose nothing."""

        def rewrite(text: str) -> str:
            content = self._decode(text)
            change(content)
            return msgspec.json.format(msgspec.json.encode(content)).decode() + "\n"

        storage.update_text(self.path, rewrite)

    def _decode(self, text: str) -> Content:
        data = text.strip().encode() or b"{}"
        try:
            if (version := decode_json(data, _Versioned).version) > VERSION:
                raise ValueError(f"it is version {version}, which needs a newer Quarterdeck")
            content: Content = decode_json(data, self._shape)
            if isinstance(content, Roster):
                Roster().add(member.name for member in content.bots)
        except (ValueError, UsageError) as error:
            raise UsageError(f"cannot read {self.path}: {error}") from None
        return content


def roster_store(server: str) -> Store[Roster]:
    name = quote(server.lower().replace(":", "_"), safe="")
    return Store(storage.settings_folder() / "playerbots" / "rosters" / f"{name}.json", Roster)


def playbook_store() -> Store[Playbook]:
    return Store(storage.settings_folder() / "playerbots" / "playbook.json", Playbook)


def names_in(text: str) -> list[str]:
    """The names or GUIDs in a list: parted by commas, semicolons or space, with `#` comments."""
    names = []
    for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        for word in re.findall(r"[^\s,;\"']+", line.partition("#")[0]):
            if not word.isalnum():
                raise UsageError(f"line {number}: {word[:40]!r} is not a bot's name or GUID")
            names.append(checked_name(word))
    if not names:
        raise UsageError("the list holds no names")
    return names
