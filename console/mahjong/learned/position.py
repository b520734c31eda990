"""What one seat can see, as bytes, so that a million positions can be worked on as one array."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from console.mahjong.engine.scoring import ron_value
from console.mahjong.engine.shanten import best_discards, useful_draws
from console.mahjong.game.result import standings
from console.mahjong.game.table import LIVE_WALL, Seat, Table
from console.mahjong.game.tiles import FIRST_HONOUR, INDEX, KINDS, Tile, is_red, without

Array = np.ndarray[Any, Any]

NO_KIND = len(KINDS)
WIDTH = NO_KIND + 1
"""A plane has a number for each kind, and last a zero for a place beyond the end of a suit."""

HAND, REDS, LEGAL, UNSEEN, DORA, DRAWN, WINNERS, POINTS, HAN, LOUD, TABLE_FACTS, _SEATS = range(12)
"""`WINNERS`, `POINTS` and `HAN` are about the ready hand that a discard leaves, without riichi.

`LOUD` is its points with riichi.
"""
LEFT, ROUND, ROUNDS_TO_GO, HONBA, STICKS, AFTER_DRAW, NO_OPEN_TANYAO = range(7)

FIRST_CUT, LAST_CUT, FROM_HAND, SAFE, MELDED, VALUED, SEAT_FACTS, _SEAT_PLANES = range(8)
"""The first three hold the turn of a discard, from 1."""
(SCORE, PLACE, WIND, RIICHI, RIICHI_TURN, IPPATSU, TURNS, MELDS, OPEN, PONS, MELDED_REDS) = range(
    11
)
(CHANGES, RECENT_CHANGES, CHANGE_TURN, CHANGE_KIND, LAST_KIND, RIICHI_KIND) = range(11, 17)
"""A change is a discard from the hand, rather than of the tile just drawn."""

SCORE_UNIT = 400
_PLANES = _SEATS + 4 * _SEAT_PLANES

RANK = np.array([kind % 9 + 1 if kind < FIRST_HONOUR else 0 for kind in range(NO_KIND)])
SUIT = np.arange(NO_KIND) // 9
"""3 for the honours."""
DEPTH = np.minimum(RANK, 10 - RANK)
"""From 1 for a terminal to 5 for a five; 0 for an honour."""
IN_SUIT = (SUIT[:, None] == np.arange(4)).astype(np.float32)
AT_DEPTH = (DEPTH[:, None] == np.arange(6)).astype(np.float32)


def neighbours(*steps: int) -> Array:
    """For each kind, those so many ranks towards the middle of its suit, so that 2 is like 8."""
    moved = np.where(RANK > 5, -1, 1)[:, None] * np.array(steps)
    rank = RANK[:, None] + moved
    exists = ((RANK[:, None] > 0) & (rank >= 1) & (rank <= 9)) | (moved == 0)
    return np.where(exists, np.arange(NO_KIND)[:, None] + moved, NO_KIND)


def columns(*parts: Any) -> Array:
    """Numbers and tables of numbers side by side, as the bytes that a network takes."""
    joined = np.concatenate([x if x.ndim == 2 else x[:, None] for x in parts], 1, dtype=np.float32)
    return joined.clip(-127, 127, out=joined).astype(np.int8)


def one_of(values: Array, count: int) -> Array:
    """A column for each value below `count`."""
    flags: Array = values[:, None] == np.arange(count)
    return flags


class Positions:
    """Encoded positions as arrays. `seats` is the viewer and then the others in turn order."""

    def __init__(self, encoded: Sequence[bytes]) -> None:
        data = np.frombuffer(b"".join(encoded), np.uint8).reshape(-1, _PLANES, WIDTH)
        self.planes = data.astype(np.int16)
        self.seats = self.planes[:, _SEATS:].reshape(-1, 4, _SEAT_PLANES, WIDTH)
        self.facts = self.planes[:, TABLE_FACTS]
        self.owners, self.kinds = np.nonzero(self.planes[:, LEGAL])
        """The position and the kind of each candidate discard."""
        self.starts = np.searchsorted(self.owners, np.arange(len(data)))
        """The first candidate of each position."""


def encode(
    table: Table, seat: int, tiles: Iterable[Tile], rounds: int, own: Seat | None = None
) -> bytes:
    """A position in which `seat` may discard `tiles`; with `own`, as if that were its seat."""
    planes = [bytearray(WIDTH) for _ in range(_SEATS)]
    unseen = planes[UNSEEN] = bytearray([4] * NO_KIND + [0])
    for tile in (*table.face_up(), *table.seats[seat].hand):
        if unseen[kind := INDEX[tile]]:
            unseen[kind] -= 1
    # A typed hand does not say which tile was drawn.
    after_draw = not own and (bool(table.seats[seat].drawn) or not table.seats[seat].melds)
    if own:
        table = table.with_seat(seat, hand=own.hand, melds=own.melds, drawn="")
    own, tiles = table.seats[seat], list(tiles)
    for tile in own.hand:
        planes[HAND][INDEX[tile]] += 1
        planes[REDS][INDEX[tile]] |= is_red(tile)
    for tile in tiles:
        planes[LEGAL][INDEX[tile]] = 1
    for tile in table.dora:
        planes[DORA][INDEX[tile]] += 1
    if own.drawn:
        planes[DRAWN][INDEX[own.drawn]] = 1
    _value_ready_hands(planes, table, seat, tiles)
    facts = (
        table.left,
        table.round,
        max(rounds - table.round, 0),
        table.honba,
        table.sticks,
        after_draw,
        not table.rules.open_tanyao,
    )
    planes[TABLE_FACTS][: len(facts)] = [min(fact, 99) for fact in facts]
    places = standings(table.scores)
    for step in range(4):
        other = (seat + step) % 4
        planes += _seat_planes(table, other, places.index(other))
    return b"".join(planes)


def _value_ready_hands(planes: list[bytearray], table: Table, seat: int, tiles: list[Tile]) -> None:
    own = table.seats[seat]
    distance, best = best_discards(own.hand, tiles) if len(own.hand) % 3 == 2 else (1, [])
    # Of a plain five and a red one, the plain one is discarded, so it comes last here.
    for tile in sorted(best, key=len, reverse=True) if distance == 0 else ():
        hand, copies, points, han = without(own.hand, tile), 0, 0, 0
        for wait in useful_draws(hand):
            if (live := planes[UNSEEN][INDEX[wait]]) and (
                win := ron_value(table, seat, hand, wait)
            ):
                copies, points, han = copies + live, points + live * win.points, max(han, win.han)
        kind = INDEX[tile]
        planes[WINNERS][kind], planes[HAN][kind] = copies, min(han, 13)
        planes[POINTS][kind] = min(points // max(copies, 1) // SCORE_UNIT, 120)
        waits = useful_draws(hand) if own.closed else ()
        loud = [
            x.points for wait in waits if (x := ron_value(table, seat, hand, wait, riichi=True))
        ]
        planes[LOUD][kind] = min(sum(loud) // max(len(loud), 1) // SCORE_UNIT, 120)


def _seat_planes(table: Table, number: int, place: int) -> list[bytearray]:
    seat, planes = table.seats[number], [bytearray(WIDTH) for _ in range(_SEAT_PLANES)]
    first, last, from_hand, safe, melded, valued, facts = planes
    facts[CHANGE_KIND] = facts[LAST_KIND] = facts[RIICHI_KIND] = NO_KIND
    # A typed hand has no rivers, and its turn follows from the wall.
    turns = len(seat.river) or (LIVE_WALL - table.left) // 4
    for turn, discard in enumerate(seat.river, 1):
        kind = facts[LAST_KIND] = INDEX[discard.tile]
        first[kind], last[kind], safe[kind] = first[kind] or turn, turn, 1
        if not discard.just_drawn:
            from_hand[kind] = facts[CHANGE_TURN] = turn
            facts[CHANGE_KIND] = kind
            facts[CHANGES] += 1
            facts[RECENT_CHANGES] += turn > turns - 4
        if discard.riichi:
            facts[RIICHI_TURN], facts[RIICHI_KIND] = turn, kind
    for tile in seat.passed:
        safe[INDEX[tile]] = 1
    for meld in seat.melds:
        facts[PONS] += meld.kind != "chi"
        for tile in meld.tiles:
            melded[INDEX[tile]] += 1
            facts[MELDED_REDS] += is_red(tile)
    for tile in table.value_honours(number):
        valued[INDEX[tile]] += 1
    facts[SCORE] = max(0, min(seat.score // SCORE_UNIT, 255))
    facts[PLACE], facts[WIND], facts[TURNS] = place, table.wind(number), turns
    facts[RIICHI], facts[IPPATSU] = seat.riichi, seat.ippatsu
    facts[MELDS], facts[OPEN] = len(seat.melds), not seat.closed
    return planes
