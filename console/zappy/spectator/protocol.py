"""A spectator's lines."""

import re
from typing import NamedTuple

from console.grammar import counted
from console.zappy.geometry import Torus
from console.zappy.rules import RESOURCES, TOP_LEVEL

QUERIES = {"msz": 0, "mct": 0, "tna": 0, "sgt": 0, "bct": 2, "ppo": 1, "plv": 1, "pin": 1, "sst": 1}
"""What a spectator may ask, and how many numbers each takes."""
SANDBOX_WORD = "sandbox"
"""Starts a line that arranges the sandbox, and the `smg` that answers it."""

# How many numbers follow each word, and whether text follows those.
_SHAPES = {
    "msz": (2, False),
    "bct": (9, False),
    "tna": (0, True),
    "pnw": (5, True),
    "ppo": (4, False),
    "plv": (2, False),
    "pin": (10, False),
    "pex": (1, False),
    "pbc": (1, True),
    "pic": (3, False),
    "pie": (2, True),
    "pfk": (1, False),
    "pdr": (2, False),
    "pgt": (2, False),
    "pdi": (1, False),
    "enw": (4, False),
    "ebo": (1, False),
    "edi": (1, False),
    "eht": (1, False),
    "sgt": (1, False),
    "sst": (1, False),
    "seg": (0, True),
    "smg": (0, True),
    "suc": (0, False),
    "sbp": (0, False),
}
_PLACE_AT = {"bct": 0, "pic": 0, "pie": 0, "pnw": 1, "ppo": 1, "pin": 1, "enw": 2}
_LEVEL_AT = {"pnw": 4, "plv": 1, "pic": 2}
_ABOUT_A_PLAYER = ("ppo", "plv", "pin", "pex", "pbc", "pfk", "pdr", "pgt", "pdi")
_NUMBER = re.compile(r"#?(-?[0-9]{1,18})")


class Report(NamedTuple):
    word: str
    numbers: tuple[int, ...]
    """Ids are numbers too, with or without their `#`. There may be more than the word needs."""
    text: str = ""


def parse_report(line: str) -> Report | None:
    word, _, rest = line.strip(" \r\0").partition(" ")
    if word not in _SHAPES:
        return None
    count, has_text = _SHAPES[word]
    fields = rest.split(None, count if has_text else -1)
    text = fields.pop() if has_text and len(fields) > count else ""
    numbers = []
    for field in fields:
        found = _NUMBER.fullmatch(field)
        if not found:
            break
        numbers.append(int(found[1]))
    return Report(word, tuple(numbers), text) if len(numbers) >= count else None


def wrong_value(report: Report, torus: Torus | None) -> str:
    """What is impossible in a well-formed line, or nothing. `torus` is the map, if it is known."""
    word, numbers = report.word, report.numbers
    if torus and (at := _PLACE_AT.get(word)) is not None:
        x, y = numbers[at : at + 2]
        if not (0 <= x < torus.width and 0 <= y < torus.height):
            return f"tile {x},{y}, which is off the {torus.width}x{torus.height} map"
    if word in ("pnw", "ppo") and not 0 <= numbers[3] <= 4:  # With 0, the rest may still be true.
        return f"facing {numbers[3]}"
    if word in _LEVEL_AT and not 1 <= numbers[_LEVEL_AT[word]] <= TOP_LEVEL:
        return f"level {numbers[_LEVEL_AT[word]]}"
    if word in ("bct", "pin") and min(numbers[_PLACE_AT[word] + 2 :]) < 0:
        return "a negative count"
    if word in ("pdr", "pgt") and not 0 <= numbers[1] < len(RESOURCES):
        return f"resource {numbers[1]}"
    if word in ("sgt", "sst") and numbers[0] < 1:
        return f"frequency {numbers[0]}"
    return ""


def players_in(report: Report) -> tuple[int, ...]:
    """The ids of the players that a line takes to be in the game."""
    if report.word == "pic":
        return report.numbers[3:]
    return report.numbers[:1] if report.word in _ABOUT_A_PLAYER else ()


def mistake_in_query(line: str) -> str:
    """Why a server must refuse a spectator's line, or nothing if it is well formed."""
    word, *arguments = line.split() or [""]
    if word == SANDBOX_WORD:
        return ""
    if word not in QUERIES:
        return f"unknown query {line[:40]!r}"
    if len(arguments) != QUERIES[word] or not all(map(_NUMBER.fullmatch, arguments)):
        return f"{word} takes {counted(QUERIES[word], 'number')}"
    return ""
