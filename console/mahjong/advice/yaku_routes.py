"""The yaku that an open hand has, or could reach with little loss of speed."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from console.mahjong.engine.scoring import ron_value
from console.mahjong.engine.shanten import sets_shanten, shanten, waits
from console.mahjong.game.moves import called, swap_bans
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import (
    KINDS,
    Tile,
    in_order,
    is_simple,
    plain,
    rank,
    shifted,
    without,
)
from console.mahjong.protocol import Move

Group = tuple[Tile, ...]


def _run(low: Tile) -> Group:
    return low, shifted(low, 1), shifted(low, 2)


def _triplet(kind: Tile) -> Group:
    return kind, kind, kind


_THREE_SETS = (
    *(("sanshoku", [_run(f"{low}{suit}") for suit in "mps"]) for low in range(1, 8)),
    *(("ittsu", [_run(f"{low}{suit}") for low in (1, 4, 7)]) for suit in "mps"),
    *(("sanshoku doukou", [_triplet(f"{n}{suit}") for suit in "mps"]) for n in range(1, 10)),
)
_LIMITED = (
    *(("honitsu", {kind for kind in KINDS if kind[1:] in (suit, "")}) for suit in "mps"),
    ("tanyao", set(filter(is_simple, KINDS))),
)


def call_yaku(table: Table, seat: int, call: Move, seen: Counter[Tile]) -> str:
    """The yaku in sight after a call; "" if there is none."""
    after = called(table, seat, call)
    own = after.seats[seat]
    banned = swap_bans(own.melds[-1].tiles)
    cuts = [tile for tile in dict.fromkeys(own.hand) if plain(tile) not in banned]
    hands = [own.hand] if call.action == "kan" else [without(own.hand, tile) for tile in cuts]
    for hand in hands:
        for wait in waits(hand):
            if value := ron_value(after, seat, hand, wait):
                return value.yaku[0][0].lower()
    return yaku_in_sight(after, seat, own.hand, seen)


def yaku_in_sight(table: Table, seat: int, hand: tuple[Tile, ...], seen: Counter[Tile]) -> str:
    """The nearest yaku that costs at most one step, or two when the hand is far out; else ""."""
    now = max(shanten(hand), 0)
    melds = [in_order(map(plain, meld.tiles[:3])) for meld in table.seats[seat].melds]
    routes = _routes(Counter(map(plain, hand)), melds, table.value_honours(seat), seen)
    if not (table.rules.open_tanyao or table.seats[seat].closed):
        routes = (route for route in routes if route[1] != "tanyao")
    steps, name = min(routes, key=lambda route: route[0], default=(99, ""))
    return name if steps <= now + (2 if now >= 2 else 1) else ""


def _routes(
    held: Counter[Tile], melds: list[Group], valued: tuple[Tile, ...], seen: Counter[Tile]
) -> Iterator[tuple[int, str]]:
    """The shanten towards each yaku that the melds allow."""
    with_honours = [
        ("yakuhai", [_triplet(k)]) for k in valued if held[k] > 1 or _triplet(k) in melds
    ]
    for name, groups in (*with_honours, *_THREE_SETS):
        unmade = [group for group in groups if group not in melds]
        needed = Counter(tile for group in unmade for tile in group)
        lacking, spare_sets = needed - held, 4 - len(melds) - len(unmade)
        possible = all(copies <= 4 - seen[kind] for kind, copies in lacking.items())
        if spare_sets >= 0 and possible and lacking.total() <= 3:
            yield lacking.total() + sets_shanten((held - needed).elements(), spare_sets), name
    for name, kinds in _LIMITED:
        if all(kinds.issuperset(meld) for meld in melds):
            yield sets_shanten((t for t in held.elements() if t in kinds), 4 - len(melds)), name
    if all(len(set(meld)) == 1 for meld in melds):
        most = sorted((*held.values(), 0, 0, 0, 0), reverse=True)[: 5 - len(melds)]
        yield sum(max(3 - n, 0) for n in most[:-1]) + max(2 - most[-1], 0) - 1, "toitoi"
    if not any(all(map(is_simple, meld)) for meld in melds):
        yield _chanta_shanten(held, 4 - len(melds)), "chanta"


def _chanta_shanten(held: Counter[Tile], sets: int) -> int:
    """Every set and the pair must hold a terminal or an honour."""
    lacking = {(0, 0): 0}
    for end in (kind for kind in KINDS if not is_simple(kind)):
        inner = [shifted(end, step if rank(end) == 1 else -step) for step in (1, 2)]
        ways = dict[tuple[int, int], int]()
        for runs, triplet, pair in product(range(3 if rank(end) else 1), (0, 1), (0, 1)):
            if (copies := runs + 3 * triplet + 2 * pair) <= 4:
                cost = max(copies - held[end], 0) + sum(max(runs - held[t], 0) for t in inner)
                for (made, pairs), so_far in lacking.items():
                    key = (made + runs + triplet, pairs + pair)
                    if key[0] <= sets and key[1] <= 1:
                        ways[key] = min(ways.get(key, 99), so_far + cost)
        lacking = ways
    return lacking[sets, 1] - 1
