"""Settings: flags over a profile over defaults, from one TOML file."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from console.discovery import is_system
from console.errors import UsageError
from console.headless.flags import TIMEOUT_SECONDS
from console.profiles import inherited
from console.shell.commands import nearest
from console.storage import read_text, settings_folder, update_text, user_path
from console.systems import SYSTEMS, TITLES
from console.tab_options import Option, Options
from themes.palettes import PALETTES, Palette

VERSION = 1
MAX_BYTES = 2**20
_TOP_KEYS = {
    "version": int,
    "theme": str,
    "profile": str,
    "record": bool,
    "record-limit-mb": int,
    "profiles": dict,
    "keys": dict,
}
_NOUNS = {int: "a whole number", str: "text in quotes", bool: "true or false", dict: "a table"}
_SWITCH_WORDS = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
_FILE_TITLE = re.compile(r"(?:#.*\n)++(?=[ \t]*\n)")
_COMMENTS_AND_HEADER = re.compile(
    r"^([ \t]*#.*\n(?:[ \t]*(?:#.*)?\n)*+)([ \t]*\[.*)?", re.MULTILINE
)
_TAGGED_HEADER = re.compile(r"^(.*) #quarterdeck-tag-(\d+)$", re.MULTILINE)


def default_options() -> dict[str, object]:
    return {option.name: option.default for each in SYSTEMS.values() for option in each.options}


@dataclass
class Settings:
    path: Path
    options: Options
    inherited: Options = field(default_factory=dict)
    """The options that came from the profile."""
    seed: int | None = None
    timeout: float = TIMEOUT_SECONDS
    password: str = field(default="", repr=False)
    """From the environment. It is never saved."""
    theme: str = "dark"
    record: bool = True
    record_limit_mb: int = 200
    keys: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)
    """For each scope, the keys of each remapped command line."""


class _Table:
    """A TOML table whose mistakes are named by file and key. Keys ignore case, and `_` is `-`."""

    def __init__(self, path: Path, values: object, place: str = "") -> None:
        self.path, self.place = path, place
        if not isinstance(values, dict):
            raise UsageError(f"{path}: {place.rstrip('.')}: it must be a table")
        self.values: dict[str, Any] = values

    def fail(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self.path}: {self.place}{key}: {problem}")

    def known(self, names: Collection[str]) -> dict[str, Any]:
        spelled = {name.replace("_", "-"): name for name in names}
        found = {}
        for key, value in self.values.items():
            name = spelled.get(key.lower().replace("_", "-"))
            if name is None:
                raise self.fail(key, "no such key" + (nearest(key, names) or _listed(names)))
            if name in found:
                raise self.fail(key, "it is given twice")
            found[name] = value
        return found

    def drop_absent_systems(self, names: Collection[str]) -> None:
        """Pass over the tables of plug-ins that are not installed. A near miss stays a mistake."""
        self.values = {
            key: value
            for key, value in self.values.items()
            if not isinstance(value, dict)
            or key.lower() in names
            or is_system(key.lower())
            or nearest(key, names, cutoff=0.8)
        }

    def typed(self, kinds: Mapping[str, type]) -> dict[str, Any]:
        found = self.known(kinds)
        for key, value in found.items():
            if type(value) is not kinds[key]:
                raise self.fail(key, f"it must be {_NOUNS[kinds[key]]}, not {value!r}")
        return found


def _listed(names: Collection[str]) -> str:
    return f"; choose from {', '.join(names)}" if names else "; there are none"


def _read_toml(path: Path) -> _Table:
    import tomllib

    try:
        table = _Table(path, tomllib.loads(read_text(path, MAX_BYTES)))
    except ValueError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise UsageError(f"{path}: it is nested too deeply") from None
    version = table.values.get("version", VERSION)
    if type(version) is int and version > VERSION:
        raise table.fail("version", f"{version} needs a newer Quarterdeck")
    return table


def show_option(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list | tuple) else str(value or "")


def read_option(option: Option, value: object) -> object:
    """An option's value from a profile or a dialog, or `UsageError`."""
    if option.kind == "list" and isinstance(value, list) and all(type(v) is str for v in value):
        return value
    if type(value) not in (str, int, float, bool) or (value is True and option.kind != "switch"):
        raise UsageError(f"{option.name} cannot be {value!r}")
    text = str(value).strip()
    if not text:
        return option.default
    if option.kind == "list":
        return [word.strip() for word in text.split(",") if word.strip()]
    if option.kind == "switch":
        if text.lower() not in _SWITCH_WORDS:
            raise UsageError(f"{option.name} is yes or no, not {text!r}")
        return _SWITCH_WORDS[text.lower()]
    if option.kind != "text":
        if not re.fullmatch(r"\d{1,9}" if option.kind == "int" else r"\d{1,9}(\.\d+)?", text):
            raise UsageError(f"{option.name} is a number, not {text!r}")
        return int(text) if option.kind == "int" else float(text)
    if option.choices and text.lower() not in option.choices:
        raise UsageError(f"{option.name} cannot be {text!r}{_listed(option.choices)}")
    return text.lower() if option.choices else text


def _read_profile(table: _Table) -> dict[str, object]:
    """A built-in system's options stand in the profile, and a plug-in's in a table of its name."""
    options = {o.name: o for each in SYSTEMS.values() if each.built_in for o in each.options}
    table.drop_absent_systems(options)
    values: dict[str, object] = {}
    for system in (each for each in SYSTEMS.values() if not each.built_in):
        for key in [key for key in table.values if key.lower() == system.name]:
            own = _Table(table.path, table.values.pop(key), f"{table.place}{key}.")
            values |= _read_options(own, {option.name: option for option in system.options})
    return values | _read_options(table, options)


def _read_options(table: _Table, options: Mapping[str, Option]) -> dict[str, object]:
    values = {}
    for name, value in table.known(options).items():
        try:
            values[name] = read_option(options[name], value)
        except UsageError as error:
            raise table.fail(name, str(error)) from None
    return values


def _read_keys(table: _Table) -> dict[str, list[str]]:
    remaps = {}
    for line, value in table.values.items():
        keys = [value] if isinstance(value, str) else value
        if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
            raise table.fail(line, 'it must be a key, such as "f", or a list of keys')
        name, _, rest = line.strip().partition(" ")
        remaps[f"{name.lower()} {rest}".strip()] = [k if len(k) == 1 else k.lower() for k in keys]
    return remaps


def load_settings(config: Path | None, profile: str | None, flags: Options) -> Settings:
    """Read the settings. `config` must exist if it is given; the default file need not."""
    path = config or settings_folder() / "settings.toml"
    top = _read_toml(path) if config or path.exists() else _Table(path, {})
    values = top.typed(_TOP_KEYS)
    profiles = {
        name: _read_profile(_Table(path, each, f"profiles.{name}."))
        for name, each in values.get("profiles", {}).items()
    }
    profile = profile or values.get("profile")
    if profile and profile not in profiles:
        advice = nearest(profile, profiles) or _listed(profiles)
        raise UsageError(f"{path}: there is no profile {profile!r}{advice}")
    kept: dict[str, object] = {}
    for system in SYSTEMS.values():
        kept |= inherited(system, profiles.get(profile or "", {}), flags)
    settings = Settings(path, {**default_options(), **kept, **flags}, kept)
    settings.theme = values.get("theme", settings.theme)
    settings.record = values.get("record", settings.record)
    settings.record_limit_mb = values.get("record-limit-mb", settings.record_limit_mb)
    if settings.record_limit_mb < 1:
        raise top.fail("record-limit-mb", "it must be at least 1; record = false turns it off")
    keys = _Table(path, values.get("keys", {}), "keys.")
    keys.drop_absent_systems(("global", *TITLES))
    scopes = keys.known(("global", *TITLES))
    settings.keys = {
        scope: _read_keys(_Table(path, each, f"keys.{scope}.")) for scope, each in scopes.items()
    }
    return settings


def load_palette(theme: str, folder: Path) -> Palette:
    """A built-in theme by name, or a theme file, found from `folder` unless it is absolute."""
    if (name := theme.lower().replace("color-", "colour-")) in PALETTES:
        return PALETTES[name]
    if not theme.lower().endswith(".toml"):
        advice = nearest(theme, PALETTES) or f"{_listed(PALETTES)}, or name a .toml file"
        raise UsageError(f"there is no theme {theme!r}{advice}")
    top = _read_toml(folder / user_path(theme))
    values = top.typed({"version": int, "base": str, "colours": dict})
    base = values.get("base", "dark").lower()
    if base not in PALETTES:
        raise top.fail("base", f"there is no theme {base!r}{_listed(PALETTES)}")
    table = _Table(top.path, values.get("colours", {}), "colours.")
    colours = table.known(PALETTES[base])
    for role, colour in colours.items():
        if not re.fullmatch("#[0-9a-fA-F]{6}", str(colour)):
            raise table.fail(role, f'it must be like "#1a2b3c", not {colour!r}')
    return {**PALETTES[base], **colours}


def save_profile(path: Path, name: str, values: Options, plugin: str = "") -> None:
    saved = {
        key: list(value) if isinstance(value, tuple) else value for key, value in values.items()
    }
    _save(path, ("profiles", name, plugin) if plugin else ("profiles", name), saved)


def save_theme(path: Path, theme: str) -> None:
    _save(path, (), {"theme": theme})


def _save(path: Path, tables: tuple[str, ...], values: Options) -> None:
    """Set keys in one table, keeping the comments, order and spelling that the person wrote."""
    import tomlkit

    def spelling(table: Any, key: str) -> str:
        return next((own for own in table if own.lower().replace("_", "-") == key), key)

    def change(text: str) -> str:
        try:
            # Parsed as it stands first, so that a mistake is named by its true line.
            tomlkit.parse(text)
            text, comments = _lift_table_comments(text or f"version = {VERSION}\n")
            table: Any = (document := tomlkit.parse(text))
            for depth, name in enumerate(tables):
                key = name if depth else spelling(table, name)
                if key not in table:
                    inline = isinstance(table, tomlkit.items.InlineTable)
                    table[key] = tomlkit.inline_table() if inline else tomlkit.table(not depth)
                table = table[key]
            for key, value in values.items():
                table[spelling(table, key)] = value
        except (ValueError, TypeError) as error:
            raise UsageError(f"not saved, because {path} has a mistake: {error}") from None
        return _TAGGED_HEADER.sub(
            lambda found: comments[int(found[2])] + found[1], tomlkit.dumps(document)
        )

    update_text(path, change)


def _lift_table_comments(text: str) -> tuple[str, list[str]]:
    """Take out the comments above each table, and tag its header with their index.

    tomlkit counts them to the table before, and so would add keys between them and their own.
    """
    comments: list[str] = []

    def tag(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        comments.append(found[1])
        return f"{found[2]} #quarterdeck-tag-{len(comments) - 1}"

    title = _FILE_TITLE.match(text)
    start = title.end() if title else 0
    return text[:start] + _COMMENTS_AND_HEADER.sub(tag, text[start:]), comments
