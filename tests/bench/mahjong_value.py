"""The values of the moves that people played, beside what then happened.

python -m tests.bench.mahjong_value FOLDER [STEP]

The games are every tenth by name, which is what the training sets aside, and the choices are every
STEP-th of each. The plain fit that `place` must beat is made from the other games.
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from console.mahjong.game.moves import WINS
from console.mahjong.game.result import standings
from console.mahjong.game.tiles import plain
from console.mahjong.learned.train import HELD_OUT, each_in_parallel
from console.mahjong.logs.decisions import decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.review import review_each
from console.mahjong.logs.verdicts import KINDS
from console.mahjong.study.games import count_hands

PLAIN_FIT_GAMES = 300


def plain_facts(table, seat, rounds):
    """The gaps to the others, squashed more steeply as the game runs out, and the place now."""
    gaps = np.array([table.scores[other] - table.scores[seat] for other in table.others(seat)])
    left = max(rounds - table.round, 0) + 1
    soft = [np.tanh(gaps / (scale * left**0.5)).sum() for scale in (2500, 5000, 10000, 20000)]
    now = standings(table.scores).index(seat) - 1.5
    return [1, *soft, now, now / left]


def final_place(log, seat):
    return standings(log.hands[-1].last.scores).index(seat) + 1


def at_each_deal(path):
    log = read_log(path)
    counts = sum((count_hands(log, seat) for seat in range(4)), Counter())
    tables = [table for hand in log.hands for table, _ in hand.moves[::40]]
    return counts, [
        [*plain_facts(table, seat, log.rounds), final_place(log, seat)]
        for table in tables
        for seat in range(4)
    ]


def judged(step, path):
    log, rows, counts = read_log(path), [], Counter()
    free = [(x, hand.result()) for hand in log.hands for x in decisions(hand) if not x.forced]
    reviewed = review_each([(decision, None) for decision, _ in free[::step]], log.rounds)
    for (decision, advice, verdict), (_, result) in zip(reviewed, free[::step], strict=True):
        seat, played = decision.seat, decision.played
        if played.action in ("discard", "riichi"):
            counts.update(free=1, same=plain(advice.move.tile) == plain(played.tile))
        if verdict.mistake:
            counts.update({"mistakes": step, verdict.kind: step * verdict.loss})
        if verdict.played and played.action not in WINS:
            won = any(win.seat == seat for win in result.wins)
            dealt_in = any(win.source == seat != win.seat for win in result.wins)
            worth = verdict.played
            facts = [worth.win, won, worth.deal_in, dealt_in, worth.place, final_place(log, seat)]
            rows.append([*facts, *plain_facts(decision.table, seat, log.rounds)])
    return counts, rows


def print_fifths(name, said, real):
    by_count, by_range = np.quantile(said, np.linspace(0, 1, 6)), np.linspace(0, said.max(), 6)
    for title, edges in (("of the choices", by_count), ("of the range", by_range)):
        print(f"{name}, by fifths {title}: said, real, choices")
        fifth = np.digitize(said, edges[1:-1])
        for part in (fifth == each for each in np.unique(fifth)):
            print(f"  {said[part].mean():6.1%} {real[part].mean():6.1%} {part.sum():7}")


def main(folder, step=1):
    paths = sorted(Path(folder).iterdir())
    fitted_on = [path for number, path in enumerate(paths) if number % HELD_OUT][:PLAIN_FIT_GAMES]
    counts, rows = zip(*each_in_parallel(at_each_deal, fitted_on, "fitting"), strict=True)
    hands, known = sum(counts, Counter()), np.concatenate(rows)
    print(
        {
            rate: round(hands[rate] / hands["hands"], 4)
            for rate in ("win", "deal_in", "riichi", "call")
        }
    )
    weights = np.linalg.lstsq(known[:, :-1], known[:, -1], rcond=None)[0]
    games = each_in_parallel(partial(judged, int(step)), paths[::HELD_OUT], "judging")
    counts, rows = sum((x for x, _ in games), Counter()), np.concatenate([x for _, x in games])
    print_fifths("win", rows[:, 0], rows[:, 1])
    print_fifths("deal_in", rows[:, 2], rows[:, 3])
    ours, theirs = (((x - rows[:, 5]) ** 2).mean() for x in (rows[:, 4], rows[:, 6:] @ weights))
    print(f"squared error of place {ours:.4f}; of the plain fit {theirs:.4f}; {len(rows)} choices")
    print(f"same free discard {counts['same'] / counts['free']:.1%} of {counts['free']}")
    print(
        "a seat, a game:", {x: round(counts[x] / 4 / len(games), 3) for x in ("mistakes", *KINDS)}
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
