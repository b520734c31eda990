"""Seeded sandbox games, refereed move by move by riichienv.

python -m tests.bench.mahjong_referee [GAMES] [FIRST_SEED]

In two games of three, one or two seats make every call that they can, to reach the rare rules.
"""

import sys
from collections import Counter

from console.mahjong.game.tiles import labels
from console.mahjong.logs.reader import walk
from tests.mahjong.games import play_out, total_points
from tests.mahjong.referee import referee


def check_total(game):
    assert total_points(game.state) == 100_000


def main(games=200, first=0):
    tally = Counter()
    for seed in range(first, first + games):
        game = play_out(seed, wild=range(seed % 3), check=check_total)
        check_total(game)
        hands, differences = referee(game)
        tally["hands"] += hands
        for hand in walk(game.log()).hands:
            tally.update(type(step).__name__.lower() for _, step in hand.moves)
            result = hand.result()
            tally[result.reason or f"{len(result.wins)} winners"] += 1
        for hand, kind, what in differences:
            tally[f"differs: {kind}"] += 1
            print(f"seed {seed}, {hand.last.title}, {hand.last.honba} honba: {kind}: {what}")
            print("   ", hand.result().wins or hand.result().reason)
            for seat in hand.last.seats:
                print("   ", labels(seat.hand), *(f"[{labels(meld.tiles)}]" for meld in seat.melds))
    print(f"{games} games, {tally['differs: illegal']} illegal moves:", dict(sorted(tally.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
