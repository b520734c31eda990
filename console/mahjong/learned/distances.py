"""Shanten of many hands at once, from jansou's tables. A hand is a row of counts by kind.

A hand has four blocks: three suits and the honours. A block's counts, read as a number in base 5,
give its class, and blocks of one class are equally far from each number of sets, with a pair or
without. There are few classes, so those of two and of three blocks together are worked out once.
A hand's shanten is then a few table look-ups, and changing one tile changes only one block.
"""

import numpy as np

from console.mahjong.engine.shanten import BLOCK_CLASSES, CLASS_DISTANCES
from console.mahjong.learned.position import DEPTH, NO_KIND, SUIT, Array

IMPOSSIBLE = 9
_STEP = 5 ** (np.arange(NO_KIND) % 9)
_RADIX = np.where(SUIT[:, None] == np.arange(4), _STEP[:, None], 0).astype(np.float32)
_OFFSETS = np.array([0, 0, 0, 5**9])
_ORPHANS = np.flatnonzero(DEPTH < 2)


def _merged(left: Array, right: Array) -> Array:
    """The distances of every pair of blocks taken together."""
    out = np.full((len(left), len(right), 10), 99, np.int16)
    for i in range(10):
        for j in range(10):
            if i // 5 + j // 5 < 2 and i % 5 + j % 5 < 5:
                np.minimum(out[..., i + j], left[:, None, i] + right[:, j], out=out[..., i + j])
    return out


def _classes(distances: Array) -> tuple[Array, Array]:
    """The distinct rows of a merge, and which of them each pair gives."""
    rows = distances.reshape(-1, 10)
    keys = rows.clip(0, 31).astype(np.int64) @ 32 ** np.arange(10, dtype=np.int64)
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], inverse.reshape(distances.shape[:2])


def _tables() -> tuple[Array, Array, Array, Array]:
    blocks = np.frombuffer(BLOCK_CLASSES, np.uint8)
    ones = np.array([list(each) for each in CLASS_DISTANCES], np.int16)
    twos, of_two = _classes(_merged(ones, ones))
    threes, of_three = _classes(_merged(twos, ones))
    # By the number of melds, then the class of three blocks, and of the fourth.
    whole = _merged(threes, ones)[..., :4:-1].transpose(2, 0, 1) - 1
    return blocks, of_two, of_three, np.ascontiguousarray(whole, np.int8)


_BLOCK_CLASS, _OF_TWO, _OF_THREE, _SHANTEN = _tables()
_OTHER_BLOCKS = np.array([[1, 0, 0, 0], [2, 2, 1, 1], [3, 3, 3, 2]])


def _places(hands: Array) -> Array:
    places: Array = (hands.astype(np.float32) @ _RADIX).astype(np.intp) + _OFFSETS
    return places


def standard(hands: Array, melds: Array) -> Array:
    """Shanten towards four sets and a pair. A hand may be short of tiles."""
    a, b, c, d = _BLOCK_CLASS[_places(hands)].T
    found: Array = _SHANTEN[melds, _OF_THREE[_OF_TWO[a, b], c], d]
    return found


def seven_pairs(hands: Array) -> Array:
    found: Array = 6 - (hands > 1).sum(1) + np.maximum(7 - (hands > 0).sum(1), 0)
    return found


def orphans(hands: Array) -> Array:
    held = hands[:, _ORPHANS]
    found: Array = 13 - (held > 0).sum(1) - (held > 1).any(1)
    return found


def after_one(hands: Array, melds: Array, change: int, *, any_shape: bool = True) -> Array:
    """Shanten after drawing (1) or discarding (-1) each kind; `IMPOSSIBLE` where it cannot be."""
    places = _places(hands)
    a, b, c = _BLOCK_CLASS[places][:, _OTHER_BLOCKS].transpose(1, 0, 2)
    rest = _OF_THREE[_OF_TWO[a, b], c] + melds[:, None].astype(np.intp) * _SHANTEN.shape[1]
    block = _BLOCK_CLASS.take(places[:, SUIT] + change * _STEP, mode="clip")
    found: Array = _SHANTEN.take((rest * _SHANTEN.shape[2])[:, SUIT] + block)
    if any_shape:
        _lower_to_special_shapes(found, hands, melds, change)
    found[hands == (4 if change > 0 else 0)] = IMPOSSIBLE
    return found


def _lower_to_special_shapes(found: Array, hands: Array, melds: Array, change: int) -> None:
    pairs, kinds = (hands > 1).sum(1, dtype=np.int8), (hands > 0).sum(1, dtype=np.int8)
    rows = np.flatnonzero((melds == 0) & (5 - pairs < found[:, 0] + 1))
    if len(rows):
        before = hands[rows]
        after = before + change
        paired = pairs[rows, None] + (after > 1) - (before > 1)
        varied = kinds[rows, None] + (after > 0) - (before > 0)
        found[rows] = np.minimum(found[rows], 6 - paired + np.maximum(7 - varied, 0))
    rows = np.flatnonzero((melds == 0) & ((hands[:, _ORPHANS] > 0).sum(1) > 5))
    if len(rows):
        each = hands[rows, None] + change * np.eye(NO_KIND, dtype=np.int8)
        far = orphans(each.reshape(-1, NO_KIND)).reshape(-1, NO_KIND)
        found[rows] = np.minimum(found[rows], far)


def changed(hands: Array, kinds: Array, change: int) -> Array:
    """Change one count in each hand, in place."""
    hands[np.arange(len(hands)), kinds] += change
    return hands


def next_acceptance(hands: Array, melds: Array, unseen: Array, draws: Array) -> Array:
    """For each hand and each of its `draws`, the acceptance after the best discard."""
    found = np.zeros(draws.shape, np.float32)
    rows, kinds = np.nonzero(draws)
    if len(rows):
        drawn = changed(hands[rows], kinds, 1)
        cuts = after_one(drawn, melds[rows], -1)
        least = cuts.min(1)
        ways, cut = np.nonzero(cuts == least[:, None])
        owners = rows[ways]
        useful = after_one(changed(drawn[ways], cut, -1), melds[owners], 1) < least[ways, None]
        counts = unseen[owners].sum(1, where=useful) - useful[np.arange(len(ways)), kinds[ways]]
        found[rows, kinds] = np.maximum.reduceat(
            counts, np.searchsorted(ways, np.arange(len(rows)))
        )
    return found
