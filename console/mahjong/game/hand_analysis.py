"""What a seat can tell of its hand from the tiles that it sees."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from console.mahjong.engine.shanten import shanten, useful_draws
from console.mahjong.game.table import Meld, Table
from console.mahjong.game.tiles import (
    NOT_AMONG_THREE,
    Tile,
    is_simple,
    plain,
    rank,
    shifted,
    without,
)


class Acceptance(NamedTuple):
    """A hand after a discard, or as it waits for its draw."""

    discard: Tile
    shanten: int
    draws: dict[Tile, int]
    """The kinds that improve it, with the copies not yet seen."""

    @property
    def total(self) -> int:
        return sum(self.draws.values())


def seen_by(table: Table, seat: int) -> Counter[Tile]:
    absent = NOT_AMONG_THREE * 4 if table.players == 3 else ()
    return Counter(map(plain, (*table.face_up(), *table.seats[seat].hand, *absent)))


def acceptance(hand: tuple[Tile, ...], seen: Counter[Tile], discard: Tile = "") -> Acceptance:
    rest = without(hand, discard) if discard else hand
    draws = {kind: max(0, 4 - seen[kind]) for kind in useful_draws(rest)}
    return Acceptance(discard, shanten(rest), draws)


def worth(table: Table, seat: int, tile: Tile) -> float:
    """How much a tile is worth keeping, beyond what it does for the hand at once."""
    if rank(tile):
        shape = float(min(rank(tile), 10 - rank(tile), 3))
    else:
        shape = 1.2 if tile in table.value_honours(seat) else 0.0
    return shape + 4 * table.bonus(tile)


def ranked_discards(table: Table, seat: int, tiles: Iterable[Tile]) -> list[Acceptance]:
    """Nearest to ready first, then by the tiles that would improve the hand."""
    hand, seen = table.seats[seat].hand, seen_by(table, seat)
    return sorted(
        (acceptance(hand, seen, tile) for tile in dict.fromkeys(tiles)),
        key=lambda each: (each.shanten, -each.total, worth(table, seat, each.discard)),
    )


class Plan(NamedTuple):
    """A yaku that an open hand has, or is close to."""

    yaku: str
    kinds: frozenset[Tile] | None = None
    """The only kinds that it allows."""

    def allows(self, tile: Tile) -> bool:
        return self.kinds is None or plain(tile) in self.kinds


_SUITS = {suit: frozenset(f"{n}{suit}" for n in range(1, 10)) for suit in "mps"}
_SIMPLES = Plan("tanyao", frozenset(filter(is_simple, frozenset().union(*_SUITS.values()))))
_FLUSHES = [Plan("honitsu", kinds | frozenset("ESWNPFC")) for kinds in _SUITS.values()]


def open_plan(
    table: Table, seat: int, hand: tuple[Tile, ...], melds: tuple[Meld, ...]
) -> Plan | None:
    """The yaku that these tiles can count on although they are open."""
    held = Counter(map(plain, (*hand, *(tile for meld in melds for tile in meld.tiles))))
    if any(held[kind] >= 3 for kind in table.value_honours(seat)):
        return Plan("yakuhai")
    for plan in (*_FLUSHES, _SIMPLES) if table.rules.open_tanyao else _FLUSHES:
        strays = [tile for tile in hand if not plan.allows(tile)]
        if len(strays) <= 2 and all(plan.allows(t) for meld in melds for t in meld.tiles):
            kept = without(hand, *strays)
            if not any(_joins(tile, kept, strays) for tile in strays):
                return plan
    return None


def _joins(stray: Tile, kept: tuple[Tile, ...], strays: list[Tile]) -> bool:
    """Whether the hand leans on a tile that its plan does not allow."""
    kinds = set(map(plain, kept))
    runs = ({shifted(stray, 1), shifted(stray, 2)}, {shifted(stray, -1), shifted(stray, -2)})
    return strays.count(stray) > 1 or any(run <= kinds for run in runs)


def riichi_seats(table: Table, seat: int) -> list[int]:
    return [other for other, each in enumerate(table.seats) if each.riichi and other != seat]


def danger(table: Table, against: int, tile: Tile, seen: Counter[Tile]) -> float:
    """The rough chance in a hundred that a tile deals into a ready hand; 0 if it cannot."""
    safe = table.seats[against].cannot_ron
    if plain(tile) in safe:
        return 0.0
    unseen = max(0, 4 - seen[plain(tile)])
    if not rank(tile):
        return (0.1, 0.8, 3.0, 5.5)[min(unseen, 3)]
    risk = 0.6 + 0.6 * unseen
    for way in (1, -1):
        run = (shifted(tile, way), shifted(tile, 2 * way))
        if all(kind and seen[kind] < 4 for kind in run):
            far = shifted(tile, 3 * way)
            # A two-sided wait is furiten, so it cannot win, when its far end was discarded.
            risk += 1.0 if not far else 0.0 if far in safe else 4.0
    if all(kind and seen[kind] < 4 for kind in (shifted(tile, -1), shifted(tile, 1))):
        risk += 1.2
    return risk
