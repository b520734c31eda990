"""Each way that a hand can end, and what it is worth to one seat in points and in final place.

While hands remain, a place comes from a fitted rule: for each rival, the chance of ending above it.
Where an ending also ends the game, the place is arithmetic.
"""

from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from console.mahjong.game.places import win_deltas
from console.mahjong.game.table import Rules, Seat, Table
from console.mahjong.learned.network import sigmoid
from console.mahjong.learned.position import Array

SIZES = np.array([270, 530, 930, 1400, 1990, 3000, 4000, 8000])
"""The usual base points of a win in each class of size."""
RON, TSUMO = slice(0, 8), slice(8, 16)
DEAL_IN, OTHERS_TSUMO, OTHERS_RON, DRAW_READY, DRAW_NOT_READY, CLASSES = range(16, 22)
"""The classes of ending that the value network tells apart: our wins by size, and then these."""
NOTEN_POOL = 3000
TARGET = 30000
"""With an extension, the game goes on until a seat has this."""
_READY_SETS = np.array(list(product((False, True), repeat=3)))


def size_class(base: float) -> int:
    return int(np.abs(np.log(SIZES / max(base, 1))).argmin())


def rivalry(scores: Array, to_play: Array, dealer: Array, seat: int) -> Array:
    """For each row of scores and each rival, what tells whether the rival will end higher."""
    seats = np.arange(4)
    deals = (to_play[:, None] + 3 - (seats - dealer[:, None]) % 4) // 4
    gap, hands = (scores - scores[:, [seat]]) / 10_000, to_play[:, None] + 0.0
    root = np.sign(gap) * np.sqrt(np.abs(gap))
    parts = [gap / np.sqrt(hands), gap / hands, root / hands, gap]
    parts.append((deals - deals[:, [seat]]) / np.sqrt(hands))
    return np.delete(np.stack(parts, 2), seat, 1)


def final_places(scores: Array, seat: int) -> Array:
    own = scores[:, [seat]]
    places: Array = 1 + ((scores > own) | ((scores == own) & (np.arange(4) < seat))).sum(1)
    return places


def worth(
    table: Table, seat: int, rounds: int, deltas: Array, repeats: Array, weights: Array
) -> Array:
    """The points and the place for each row of `deltas`. `repeats` says if the dealer stays."""
    scores = np.array(table.scores) + deltas
    to_play = rounds - table.round + repeats
    decided = scores.max(1) >= (TARGET if table.rules.extension or table.round > rounds else 0)
    decided |= table.round >= rounds + 4
    dealer_leads = final_places(scores, table.dealer) == 1
    last = (table.round >= rounds) & decided & (~repeats | dealer_leads)
    facts = rivalry(scores, np.maximum(to_play, 1), (table.dealer + ~repeats) % 4, seat)
    over = last | (scores.min(1) < 0)
    places = np.where(over, final_places(scores, seat), 1 + sigmoid(facts @ weights).sum(1))
    return np.stack([deltas[:, seat], places], 1)


def wins_worth(
    table: Table, seat: int, rounds: int, wins: list[tuple[int, int, int]], weights: Array
) -> Array:
    """For each win, which is its winner, its source and its base points."""
    deltas = np.array([win_deltas(table, *win) for win in wins])
    repeats = np.array([winner == table.dealer for winner, _, _ in wins])
    return worth(table, seat, rounds, deltas, repeats, weights)


class Endings(NamedTuple):
    """Each ends in an axis of points and place. Opponents are in turn order."""

    ron: Array
    """By opponent and size, as are the next three."""
    deal_in: Array
    others_tsumo: Array
    others_ron: Array
    tsumo: Array
    draws: Array
    """By whether we are ready, and by which opponents are."""

    def by_class(self, ready: Array, sizes: Array) -> Array:
        """The worth of each class, given each opponent's chance of being ready and its sizes."""
        winners = (ready + 0.15) / (ready + 0.15).sum()
        theirs = (self.deal_in, self.others_tsumo, self.others_ron)
        lost = [np.einsum("o,os,osw->w", winners, sizes, each) for each in theirs]
        at_the_end = (0.35 + 0.65 * ready).clip(0, 1)
        sets = np.where(_READY_SETS, at_the_end, 1 - at_the_end).prod(1)
        return np.concatenate([self.ron.mean(0), self.tsumo, lost, sets @ self.draws])


def endings_of(table: Table, seat: int, rounds: int, weights: Array) -> Endings:
    facts = (table.scores, table.dealer, table.round, table.honba, table.sticks, table.rules)
    return _endings(*facts, seat, rounds, tuple(weights))


@lru_cache(maxsize=64)
def _endings(
    scores: tuple[int, ...],
    dealer: int,
    number: int,
    honba: int,
    sticks: int,
    rules: Rules,
    seat: int,
    rounds: int,
    fitted: tuple[float, ...],
) -> Endings:
    table = Table(tuple(map(Seat, scores)), dealer, number, honba, sticks, rules=rules)
    others, weights = table.others(seat), np.array(fitted)
    pairs = [(seat, each) for each in others] + [(each, seat) for each in others]
    pairs += [*((each, each) for each in others), *permutations(others, 2), (seat, seat)]
    wins = [(*pair, base) for pair in pairs for base in SIZES.tolist()]
    won = wins_worth(table, seat, rounds, wins, weights).reshape(len(pairs), len(SIZES), 2)
    ready = np.zeros((16, 4), bool)
    ready[:8, seat], ready[:, others] = True, np.tile(_READY_SETS, (2, 1))
    count = ready.sum(1, keepdims=True)
    paid = np.where(ready, NOTEN_POOL // count.clip(1), -NOTEN_POOL // (4 - count).clip(1))
    draws = worth(table, seat, rounds, paid * (count % 4 > 0), ready[:, dealer], weights)
    between = won[9:15].reshape(3, 2, len(SIZES), 2).mean(1)
    return Endings(won[:3], won[3:6], won[6:9], between, won[15], draws.reshape(2, 8, 2))
