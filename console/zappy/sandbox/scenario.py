"""Scenario files: a TOML description of the sandbox's game as it starts."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from console.errors import UsageError
from console.storage import read_text, user_path
from console.zappy import protocol, rules
from console.zappy.cli import MAX_FREQUENCY, MAX_SIDE, MAX_SLOTS
from console.zappy.rules import RESOURCES, Resource, Stock

VERSION = 1
MAX_COUNT = 1000
"""The most of one resource that can be put on a tile or given to a player."""
BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
WAIT, REPORT, LEAVE = "Wait", "Report", "Leave"
"""What a scripted player can do besides the protocol's commands."""

Facing = Literal["north", "east", "south", "west"]
FACINGS: tuple[Facing, ...] = get_args(Facing)
Counts = dict[Resource, Annotated[int, Meta(ge=0, le=MAX_COUNT)]]
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]


class Tile(Struct, forbid_unknown_fields=True):
    x: int
    y: int
    stock: Counts = {}


class Hatch(Struct, forbid_unknown_fields=True):
    """An egg that hatches before its team's others, and the player that comes out of it."""

    team: str
    x: int
    y: int
    facing: Facing = "north"
    level: Annotated[int, Meta(ge=1, le=rules.TOP_LEVEL)] = 1
    stock: Counts = {}


class Scripted(Hatch, forbid_unknown_fields=True):
    """A player whom the sandbox plays, from the time unit `at`."""

    at: Annotated[int, Meta(ge=0, le=10**9)] = 0
    commands: list[str] = []


class Scenario(Struct, forbid_unknown_fields=True):
    version: int = VERSION
    width: Side = 10
    height: Side = 10
    teams: Annotated[list[str], Meta(min_length=1, max_length=64)] = msgspec.field(
        default_factory=lambda: ["red", "blue"]
    )
    slots: Annotated[int, Meta(ge=0, le=MAX_SLOTS)] = 6
    frequency: Annotated[int, Meta(ge=1, le=MAX_FREQUENCY)] = 100
    empty: bool = False
    hunger: bool = True
    respawn: bool = True
    start: Literal["running", "paused", "viewer"] = "running"
    tile: list[Tile] = []
    hatch: Annotated[list[Hatch], Meta(max_length=MAX_SLOTS)] = []
    player: Annotated[list[Scripted], Meta(max_length=200)] = []

    def check(self) -> None:
        """Raise `UsageError` for what the types cannot rule out."""
        for name in ("tile", "hatch", "player"):
            for number, entry in enumerate(getattr(self, name), 1):
                if problem := self._problem(entry):
                    raise UsageError(f"[[{name}]] number {number} {problem}")

    def _problem(self, entry: Tile | Hatch) -> str:
        if not (0 <= entry.x < self.width and 0 <= entry.y < self.height):
            return f"is at {entry.x},{entry.y}, off the {self.width}x{self.height} map"
        if isinstance(entry, Hatch) and entry.team not in self.teams:
            return f"names team {entry.team!r}; the teams are {', '.join(self.teams)}"
        for command in entry.commands if isinstance(entry, Scripted) else ():
            if mistake := _mistake_in_script(command):
                return f"has a bad command: {mistake}"
        return ""


def stock_of(counts: Counts, otherwise: Stock = rules.NOTHING) -> list[int]:
    return [counts.get(name, count) for name, count in zip(RESOURCES, otherwise, strict=True)]


def load(name: str) -> Scenario:
    """A built-in scenario by its name, or a file. Raises `UsageError`."""
    path = BUILT_IN.get(name) or user_path(name)
    if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a name that is too long)
        raise UsageError(f"there is no file {name}; built in: {', '.join(BUILT_IN)}")
    try:
        table = _lowered(tomllib.loads(read_text(path)))
        assert isinstance(table, dict)
        if "version" not in table:
            raise UsageError(f"{name}: it must say `version = {VERSION}` at its top")
        if isinstance(table["version"], int) and table["version"] != VERSION:
            raise UsageError(
                f"{name}: this release reads version {VERSION}, not {table['version']}"
            )
        return msgspec.convert(table, Scenario)
    except (tomllib.TOMLDecodeError, ValueError) as error:
        raise UsageError(f"{name}: {str(error).replace('`$.', '`')}") from None
    except RecursionError:
        raise UsageError(f"{name}: it is nested too deeply") from None


def _lowered(value: object, key: str = "") -> object:
    """Keys and keywords may be in any letter case; a team's name and a command may not."""
    if isinstance(value, dict):
        if len({name.lower() for name in value}) < len(value):
            raise ValueError("two keys differ only in letter case")
        return {name.lower(): _lowered(each, name.lower()) for name, each in value.items()}
    if isinstance(value, list):
        return [_lowered(each) for each in value]
    return value.lower() if isinstance(value, str) and key in ("facing", "start") else value


def _mistake_in_script(command: str) -> str:
    verb, _, argument = command.partition(" ")
    if "\n" in command or "\r" in command:
        return "it holds a line break"
    if verb == WAIT:
        return "" if argument.isdecimal() and len(argument) < 10 else "Wait takes a number of units"
    return "" if command == LEAVE or (verb == REPORT and argument) else protocol.mistake_in(command)
