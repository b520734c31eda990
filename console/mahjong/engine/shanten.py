"""How far a hand is from ready, and what brings it closer.

A hand is four blocks: three suits and the honours. The table that jansou ships gives each block's
distances, and those of a hand are its blocks' merged. The table is read here as bytes, since
jansou's own functions hold it as a list, keep large memos, and are not safe on two threads.
"""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from importlib import resources
from operator import mul

from console.mahjong.game.tiles import FIRST_HONOUR, INDEX, KINDS, Tile, count_kinds

Distances = bytes
"""At `5 * pairs + sets`, how many tiles are lacking to make them."""

_WIDTH, _COPIES, _FAR = 10, 4, 99
_MAGIC = b"JSBT"
_STEPS = [5**rank for rank in range(9)]
_STARTS = range(0, len(KINDS), 9)
_ORPHANS = [kind for kind in range(len(KINDS)) if kind >= FIRST_HONOUR or kind % 9 in (0, 8)]


def _read_table() -> tuple[bytes, list[Distances]]:
    """The file is its magic, a count of classes, their distances, and each block's class."""
    packed = resources.files("jansou").joinpath("analysis/shanten_blocks.bin").read_bytes()
    data = zlib.decompress(packed).removeprefix(_MAGIC)
    end = 1 + data[0] * _WIDTH
    # A block of more than 14 tiles has no class, and reads as the first.
    classes = data[end:].replace(b"\xff", b"\0")
    return classes, [data[at : at + _WIDTH] for at in range(1, end, _WIDTH)]


BLOCK_CLASSES, CLASS_DISTANCES = _read_table()
"""A block's place is its counts read in base five; the honours' places follow the suits'."""


def best_discards(hand: Sequence[Tile], tiles: Iterable[Tile]) -> tuple[int, list[Tile]]:
    """The least shanten that one of these discards leaves, and those that leave it."""
    probed = _after_each_kind(hand, -1)
    after = {tile: probed.get(INDEX[tile], 0) for tile in tiles}
    least = min(after.values())
    return least, [tile for tile in after if after[tile] == least]


def shanten(hand: Sequence[Tile]) -> int:
    """Useful draws short of tenpai: 0 is ready, and -1 complete. Melds follow from its size."""
    sets = _sets_of(len(hand))
    counts = count_kinds(hand)
    usual = _whole(counts)[5 + sets] - 1
    return min(usual, _special_shanten(counts)) if sets == 4 else usual


def sets_shanten(tiles: Iterable[Tile], sets: int) -> int:
    """Shanten towards this many sets and a pair, for any number of tiles."""
    return _whole(count_kinds(tiles))[5 + sets] - 1


def useful_draws(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    """The kinds that bring a hand closer after its discard. For a ready hand, its waits."""
    now = shanten(hand)
    return tuple(KINDS[kind] for kind, after in _after_each_kind(hand, 1).items() if after < now)


def waits(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    return useful_draws(hand) if shanten(hand) == 0 else ()


def _sets_of(size: int) -> int:
    if size % 3 == 0 or not 0 < size <= 14:
        raise ValueError(f"a hand cannot have {size} concealed tiles")
    return size // 3


def _places(counts: list[int]) -> list[int]:
    if max(counts) > _COPIES:
        counts = [min(count, _COPIES) for count in counts]
    *suits, honours = (sum(map(mul, counts[start : start + 9], _STEPS)) for start in _STARTS)
    return [*suits, honours + 5**9]


def _whole(counts: list[int]) -> Distances:
    return reduce(_merged, map(_distances, _places(counts)))


def _distances(place: int) -> Distances:
    return CLASS_DISTANCES[BLOCK_CLASSES[place]]


@cache
def _merged(left: Distances, right: Distances) -> Distances:
    """The distances of two blocks taken together. Few classes exist, which bounds the cache."""
    return bytes(
        min(
            _FAR,
            *(left[mine] + right[goal - mine] for mine in range(goal + 1) if mine % 5 <= goal % 5),
        )
        for goal in range(_WIDTH)
    )


def _special_shanten(counts: list[int]) -> int:
    """Shanten towards seven pairs or thirteen orphans, whichever is nearer."""
    kinds = len(counts) - counts.count(0)
    orphans = [counts[kind] for kind in _ORPHANS]
    seven_pairs = 6 - (kinds - counts.count(1)) + max(0, 7 - kinds)
    return min(seven_pairs, orphans.count(0) - (max(orphans) > 1))


def _after_each_kind(hand: Sequence[Tile], change: int) -> dict[int, int]:
    """The shanten with one tile more or fewer, for each kind that allows it."""
    counts, sets = count_kinds(hand), _sets_of(len(hand) + change)
    if max(counts) > _COPIES:
        raise ValueError("a hand cannot have five tiles of a kind")
    places, after = _places(counts), {}
    blocks = [*map(_distances, places)]
    special = _special_shanten(counts) if sets == 4 else _FAR
    for block, (start, place) in enumerate(zip(_STARTS, places, strict=True)):
        rest = reduce(_merged, blocks[:block] + blocks[block + 1 :])
        for kind, step in zip(range(start, len(KINDS)), _STEPS, strict=False):
            if 0 <= counts[kind] + change <= _COPIES:
                after[kind] = _merged(rest, _distances(place + change * step))[5 + sets] - 1
                # One tile brings a special hand at most one step closer.
                if special - (change > 0) < after[kind]:
                    counts[kind] += change
                    after[kind] = min(after[kind], _special_shanten(counts))
                    counts[kind] -= change
    return after
