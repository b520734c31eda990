"""What a person saves: a roster for each server, and the presets and macros of them all."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote

import msgspec

from console import storage
from console.errors import UsageError
from console.playerbots.orders.strategies import ENGINES, ROLES, SPECS, Changes, Preset, role_named
from console.playerbots.protocol import checked_name
from console.wire.safe_json import decode_json

VERSION = 1
MAX_BOTS = 20_000
_NAME_HEADINGS = ("name", "names", "bot", "bots", "bot name", "character", "guid", "guids")
_TOTAL = re.compile(r"\W*(grand |sub)?totals?\b[\W\d]*", re.IGNORECASE)


def clean_name(name: str) -> str:
    """A name or GUID as the server spells it: with no space around it, and its accents composed."""
    return checked_name(unicodedata.normalize("NFC", name.strip(" \t\xa0")))


class Member(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    role: str = ""
    groups: tuple[str, ...] = ()
    strategies: dict[str, Changes] = {}
    """What its lists should hold; anything else is drift."""

    def __post_init__(self) -> None:
        self.name = unicodedata.normalize("NFC", self.name.strip(" \t\xa0")) or self.name
        self.role = role_named(self.role)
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

    def __post_init__(self) -> None:
        self.master = unicodedata.normalize("NFC", self.master.strip())

    def members(self, names: Iterable[str]) -> list[Member]:
        keys = {name.casefold() for name in names}
        return [member for member in self.bots if member.name.casefold() in keys]

    def add(self, names: Iterable[str]) -> None:
        known = {member.name.casefold() for member in self.bots}
        new = {name.casefold(): name for name in map(clean_name, names)}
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

    def unusable_presets(self) -> list[str]:
        """The presets whose class or role no bot has."""
        presets = self.presets.items()
        return [name for name, p in presets if p.role not in SPECS.get(p.bot_class, ())]


class _Versioned(msgspec.Struct):
    version: int = VERSION


Content = TypeVar("Content", bound=msgspec.Struct)


class Store(Generic[Content]):
    """One JSON file. Its methods block, so the console calls them in a thread."""

    def __init__(self, path: Path, shape: type[Content]) -> None:
        self.path = path
        self._shape: type[Content] = shape

    def load(self) -> Content:
        return self._decode(storage.read_text(self.path) if self.path.exists() else "")

    def update(self, change: Callable[[Content], object], *, afresh: bool = False) -> None:
        """Change what the file holds now, so that two consoles lose nothing, or start `afresh`."""

        def rewrite(text: str) -> str:
            content = self._decode("" if afresh else text)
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


def file_name(server: str) -> str:
    return quote(server.lower().replace(":", "_"), safe="") + ".json"


def roster_store(server: str) -> Store[Roster]:
    return Store(storage.settings_folder() / "playerbots" / "rosters" / file_name(server), Roster)


def playbook_store() -> Store[Playbook]:
    return Store(storage.settings_folder() / "playerbots" / "playbook.json", Playbook)


def names_in(text: str) -> list[str]:
    """The names or GUIDs in a list, or in a table's Name or GUID column.

    In a list they are parted by commas, semicolons or space, and `#` starts a comment.
    """
    lines = [line.partition("#")[0] for line in unicodedata.normalize("NFC", text).splitlines()]
    rows = _name_column(lines) or {
        number: words
        for number, line in enumerate(lines, 1)
        if (words := re.findall(r"[^\s,;\"']+", line))
    }
    shapes = {tuple(map(str.isdigit, words)) for words in rows.values()}
    in_columns = len(rows) > 1 and len(shapes) == 1 and len({*shapes.pop()}) > 1
    for number, words in rows.items():
        if words and len(rows) > 1 and _TOTAL.fullmatch(lines[number - 1]):
            raise UsageError(f"line {number} looks like a total; if it is a bot, add it by itself")
        for word in words:
            if not word.isalnum():
                raise UsageError(f"line {number}: {word[:40]!r} is not a bot's name or GUID")
        if in_columns or (words[1:] and SPECS.keys() & map(str.lower, words)):
            raise UsageError(f"line {number} looks like a row of a table; head its names with Name")
    if not any(rows.values()):
        raise UsageError("the list holds no names")
    return [checked_name(word) for words in rows.values() for word in words]


def _name_column(lines: list[str]) -> dict[int, list[str]]:
    """By line number, the cells under a heading such as Name; nothing if no line has one."""
    for start, line in enumerate(lines[:10], 1):
        delimiter = next((each for each in ",;\t" if each in line), " ")
        try:
            heading, *rows = csv.reader(
                lines[start - 1 :], delimiter=delimiter, skipinitialspace=True
            )
        except csv.Error:
            return {}
        titles = [title.strip().lower() for title in heading]
        title = next((each for each in _NAME_HEADINGS if each in titles), None)
        if title:
            at = titles.index(title)
            cells = ("".join(row[at : at + 1]).strip() for row in rows)
            return {n: [cell] if cell else [] for n, cell in enumerate(("", *cells), start)}
    return {}
