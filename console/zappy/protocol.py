"""A player's lines: commands to bytes, and what the server says to typed events."""

import math
import re

from msgspec import Struct

from console.errors import UsageError
from console.zappy import french
from console.zappy.rules import COSTS, RESOURCES, Stock

COMMAND_LIMIT = 1024
"""Bytes in one command."""
_TAKES_ARGUMENT = ("Take", "Set", "Broadcast")


class Welcome(Struct, frozen=True):
    french: bool = False


class Verdict(Struct, frozen=True):
    ok: bool


class Number(Struct, frozen=True):
    value: int


class Size(Struct, frozen=True):
    width: int
    height: int


class Sight(Struct, frozen=True):
    tiles: list[list[str]]

    @property
    def whole_rows(self) -> list[list[str]]:
        """The tiles, less the empty one that a spare comma adds at the end."""
        spare = not self.tiles[-1] and math.sqrt(len(self.tiles) - 1) in range(2, 10)
        return self.tiles[:-1] if spare else self.tiles


class Inventory(Struct, frozen=True):
    counts: dict[str, int]

    @property
    def stock(self) -> Stock:
        return tuple(max(0, self.counts.get(name, 0)) for name in RESOURCES)


class Message(Struct, frozen=True):
    """A broadcast. Direction 0 is this tile, 1 ahead, and on anticlockwise to 8."""

    direction: int
    text: str


class Ejected(Struct, frozen=True):
    """A push, from the side that `direction` names."""

    direction: int


class Underway(Struct, frozen=True):
    pass


class Level(Struct, frozen=True):
    level: int


class Dead(Struct, frozen=True):
    pass


class Unknown(Struct, frozen=True):
    text: str


Event = (
    Welcome
    | Verdict
    | Number
    | Size
    | Sight
    | Inventory
    | Message
    | Ejected
    | Underway
    | Level
    | Dead
    | Unknown
)
Value = bool | int | list[list[str]] | dict[str, int] | None

_FIXED: dict[str, Event] = {
    "ok": Verdict(True),
    "ko": Verdict(False),
    "WELCOME": Welcome(),
    french.GREETING: Welcome(french=True),
    "Elevation underway": Underway(),
    "dead": Dead(),
}
_INT = r"(-?[0-9]{1,18})"
_MESSAGE = re.compile(rf"message {_INT} ?, ?(.*)", re.DOTALL)
_EJECTED = re.compile(rf"eject:? *{_INT}")
_LEVEL = re.compile(rf"Current level ?: *{_INT}")
_NUMBERS = re.compile(rf"{_INT}(?: +{_INT})?")
_REFUSAL = re.compile(r"\s*ko\b", re.IGNORECASE)
_COUNT = re.compile(rf"\s*([a-z]+) +{_INT}\s*")


def parse(line: str) -> Event:
    """What a server's line says, in either language."""
    bare = line.strip(" \r\0")
    if event := _FIXED.get(bare):
        return event
    if found := _MESSAGE.fullmatch(line.removesuffix("\r")):
        return Message(int(found[1]), found[2])
    if bare.startswith("[") and bare.endswith("]"):
        return _parse_list(bare[1:-1].split(","))
    if found := _EJECTED.fullmatch(bare):
        return Ejected(int(found[1]))
    if found := _LEVEL.fullmatch(bare):
        return Level(int(found[1]))
    if found := _NUMBERS.fullmatch(bare):
        return Size(int(found[1]), int(found[2])) if found[2] else Number(int(found[1]))
    english = french.reply_in_english(bare)
    if english != bare:
        event = parse(english)
        return Unknown(line) if isinstance(event, Unknown) else event
    return Unknown(line)


def is_refusal(line: str) -> bool:
    """Whether a line turns a login away. Some servers add words to their `ko`."""
    return bool(_REFUSAL.match(line))


def _parse_list(fields: list[str]) -> Sight | Inventory:
    if _COUNT.fullmatch(fields[0]):
        counts = filter(None, map(_COUNT.fullmatch, fields))
        return Inventory({found[1]: int(found[2]) for found in counts})
    return Sight([field.split() for field in fields])


def value_of(event: Event) -> Value:
    """What a reply means, as plain data."""
    match event:
        case Verdict(value) | Number(value) | Level(value):
            return value
        case Sight(tiles):
            return tiles
        case Inventory(counts):
            return counts
        case Message():
            return True  # Some servers confirm a Broadcast with its echo alone.
    return None


def mistake_in(command: str) -> str:
    """Why a server must refuse this command, or nothing if it is well formed."""
    verb, space, argument = command.partition(" ")
    if verb not in COSTS:
        return f"unknown command {command[:40]!r}"
    if verb not in _TAKES_ARGUMENT:
        return f"{verb} takes no argument" if space else ""
    if not argument:
        return f"{verb} needs an argument"
    if verb != "Broadcast" and argument not in RESOURCES:
        return f"unknown resource {argument[:40]!r}"
    return ""


def read_command(line: str, in_french: bool) -> tuple[str, str]:
    """A line sent to a server as an English command, and its mistake if it has one."""
    if not in_french:
        return line, mistake_in(line)
    command = french.command_in_english(line)
    if french.command_in_french(command) != line:
        return line, f"{line[:40]!r} is English, and this server speaks French"
    return command, mistake_in(command)


def encode(line: str) -> bytes:
    """One line for the wire, less its LF."""
    if "\n" in line or "\r" in line:
        raise UsageError("A line break would start a second command, so nothing was sent.")
    data = line.encode("utf-8", "replace")
    if len(data) > COMMAND_LIMIT:
        raise UsageError(f"A command holds at most {COMMAND_LIMIT} bytes; this has {len(data)}.")
    return data
