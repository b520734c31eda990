"""Tiles, under their MJAI names: `5m`, `5mr` for a red five, `E S W N`, `P F C`, and `?`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Final

from console.errors import UsageError

Tile = str

HIDDEN = "?"
WINDS: Final = ("E", "S", "W", "N")
DRAGONS = ("P", "F", "C")
WIND_NAMES = ("East", "South", "West", "North")
KINDS = (*(f"{rank}{suit}" for suit in "mps" for rank in range(1, 10)), *WINDS, *DRAGONS)
INDEX = {tile: index for index, tile in enumerate(KINDS)}
INDEX |= {f"5{suit}r": INDEX[f"5{suit}"] for suit in "mps"}
FIRST_HONOUR = INDEX["E"]
NOT_AMONG_THREE = KINDS[1:8]
"""The kinds that a game of three leaves out."""

_LABELS = {"P": "Wh", "F": "Gr", "C": "Rd"} | {f"5{suit}r": f"0{suit}" for suit in "mps"}
_HONOUR_NAMES = dict(zip((*WINDS, *DRAGONS), (*WIND_NAMES, "White", "Green", "Red"), strict=True))
_SPELLINGS = (
    {tile.lower(): tile for tile in INDEX}
    | {text.lower(): tile for tile, text in (_LABELS | _HONOUR_NAMES).items()}
    | {text.lower(): tile for tile, text in _LABELS.items()}
    | {f"{number}z": tile for number, tile in enumerate(KINDS[FIRST_HONOUR:], 1)}
    | dict(zip("東南西北白發中発东发", "ESWNPFCFEF", strict=True))
)
_SUIT_SIGNS = str.maketrans("萬万筒索字", "mmpsz")
_RUN = re.compile(r"5[mps]r(?!d)|([0-9]+)([mpsz])|east|south|west|north|white|green|red|wh|gr|rd|.")


def plain(tile: Tile) -> Tile:
    """The tile's kind: itself, unless it is a red five."""
    return tile[:2]


def is_red(tile: Tile) -> bool:
    return len(tile) == 3


def rank(tile: Tile) -> int:
    """1 to 9, or 0 for an honour."""
    return int(tile[0]) if len(tile) > 1 else 0


def is_simple(tile: Tile) -> bool:
    return 2 <= rank(tile) <= 8


def shifted(tile: Tile, by: int) -> Tile:
    """The tile `by` ranks along its suit, or "" if there is none."""
    return f"{rank(tile) + by}{tile[1]}" if rank(tile) and 1 <= rank(tile) + by <= 9 else ""


@cache
def dora_of(indicator: Tile, players: int = 4) -> Tile:
    if (indicator, players) == ("1m", 3):
        return "9m"
    for cycle in (WINDS, DRAGONS):
        if indicator in cycle:
            return cycle[(cycle.index(indicator) + 1) % len(cycle)]
    return shifted(indicator, 1) or shifted(indicator, -8)


def in_order(tiles: Iterable[Tile]) -> tuple[Tile, ...]:
    return tuple(sorted(tiles, key=lambda tile: (INDEX.get(tile, len(KINDS)), -len(tile))))


def without(tiles: Iterable[Tile], *taken: Tile) -> tuple[Tile, ...]:
    """Raises `ValueError` if a tile is missing, unless a hidden one can stand for it."""
    rest = list(tiles)
    for tile in taken:
        if tile not in rest and HIDDEN not in rest:
            raise ValueError(f"{label(tile)} is not in the hand")
        rest.remove(tile if tile in rest else HIDDEN)
    return tuple(rest)


def count_kinds(tiles: Iterable[Tile]) -> list[int]:
    counts = [0] * len(KINDS)
    for tile in tiles:
        counts[INDEX[tile]] += 1
    return counts


def label(tile: Tile) -> str:
    """At most two characters, as on the table: `5m`, `0m` for a red five, `E`, `Wh`."""
    return _LABELS.get(tile, tile)


def labels(tiles: Iterable[Tile]) -> str:
    return " ".join(map(label, tiles))


def compact(tiles: Iterable[Tile]) -> str:
    """As players write a hand: `345m 19p E Rd`."""
    return re.sub(r"([mps]) (?=\d\1)", "", labels(in_order(tiles)))


def spoken(tile: Tile) -> str:
    """For a sentence: `5m`, `red 5m`, `East`."""
    return f"red {plain(tile)}" if is_red(tile) else _HONOUR_NAMES.get(tile, tile)


def parse_tiles(text: str) -> tuple[Tile, ...]:
    """Read tiles as people write them: `123m,0p 3z`, `5pr`, `EESSN`, `east`, `Rd`, `東東`."""
    tiles: list[Tile] = []
    usual = unicodedata.normalize("NFKC", text).lower().translate(_SUIT_SIGNS)
    for word in re.findall(r"[^\s,、;]+", usual):
        names: list[str] = []
        for run in _RUN.finditer(word):
            names += [digit + run[2] for digit in run[1]] if run[1] else [run[0]]
        if not _SPELLINGS.keys() >= set(names):
            raise UsageError(f"{word!r} is not a tile; write 5m, 0p (red five), 7s, E or Rd")
        tiles += (_SPELLINGS[name] for name in names)
    return tuple(tiles)
