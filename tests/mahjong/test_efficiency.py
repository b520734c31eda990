"""Our reading of jansou's table, against jansou's own."""

import random

from jansou.analysis.shanten import shanten_counts

from console.mahjong.engine.shanten import best_discards, shanten, useful_draws
from console.mahjong.game.tiles import KINDS, count_kinds


def theirs(hand):
    return shanten_counts(count_kinds(hand), 4 - len(hand) // 3)


def test_shanten_draws_and_discards_agree_with_jansou():
    rng = random.Random(1)
    orphans = [tile for tile in KINDS if tile[0] not in "2345678"]
    for _ in range(400):
        kinds = rng.choice([KINDS, KINDS[:9], orphans, rng.sample(KINDS, 8)])
        full = rng.sample(list(kinds) * 4, rng.choice([2, 5, 8, 11, 14, 14, 14]))
        hand = full[1:]
        assert (shanten(hand), shanten(full)) == (theirs(hand), theirs(full))
        draws = (tile for tile in KINDS if hand.count(tile) < 4)
        assert useful_draws(hand) == tuple(t for t in draws if theirs([*hand, t]) < theirs(hand))
        after = {tile: theirs(full[:at] + full[at + 1 :]) for at, tile in enumerate(full)}
        least = min(after.values())
        assert best_discards(full, full) == (least, [t for t in after if after[t] == least])
