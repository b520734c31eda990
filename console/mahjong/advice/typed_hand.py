"""A hand that a person types, set on a table: East 1, the South seat, about the seventh turn."""

import re
from collections import Counter

from console.errors import UsageError
from console.mahjong.advice.values import Question
from console.mahjong.engine.shanten import shanten
from console.mahjong.game.moves import open_moves
from console.mahjong.game.table import Seat, Table
from console.mahjong.game.tiles import (
    HIDDEN,
    KINDS,
    dora_of,
    in_order,
    is_red,
    parse_tiles,
    plain,
    spoken,
)
from console.mahjong.protocol import Move

SEAT, LEFT = 1, 44


def typed_question(hand: str, dora: str = "", seen: str = "") -> Question:
    """`dora` are the dora themselves, whose indicators count as seen. Raises `UsageError`."""
    tiles, doras = parse_tiles(hand), parse_tiles(dora)
    if len(tiles) not in (13, 14):
        raise UsageError(f"a hand has 14 tiles, or 13 before its draw; this one has {len(tiles)}")
    if len(doras) > 5:
        raise UsageError("there are at most five dora")
    indicators = tuple(next(k for k in KINDS if dora_of(k) == plain(tile)) for tile in doras)
    elsewhere = tuple((Counter(parse_tiles(seen)) - Counter(indicators)).elements())
    every = (*tiles, *elsewhere, *indicators)
    for tile, copies in (Counter(map(plain, every)) + Counter(filter(is_red, every))).items():
        if copies > (most := 1 if is_red(tile) else 4):
            among = " with the dora's indicator" if tile in indicators else ""
            raise UsageError(f"that makes {copies} of {spoken(tile)}{among}, and a set has {most}")
    own = Seat(hand=in_order(tiles))
    seats = tuple(own if seat == SEAT else Seat(hand=(HIDDEN,) * 13) for seat in range(4))
    table = Table(seats, indicators=indicators, left=LEFT, turn=SEAT, elsewhere=elsewhere)
    win = [Move("tsumo")] if shanten(own.hand) < 0 else []
    return Question(table, SEAT, (*win, *open_moves(table, SEAT)))


def read_typed(line: str) -> Question:
    """A hand with any `--dora` and `--seen` after it, quoted or not, as the `:` line gives them."""
    hand, *rest = re.split(r"--(dora|seen)\b=?", re.sub("['\"]", " ", line))
    given = {"dora": "", "seen": ""}
    for flag, tiles in zip(rest[::2], rest[1::2], strict=True):
        given[flag] += f" {tiles}"
    return typed_question(hand, **given)
