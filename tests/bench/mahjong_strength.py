"""The simple AI against three of jansou's own bots, one seeded hanchan after another.

python -m tests.bench.mahjong_strength [GAMES] [FIRST_SEED]
"""

import random
import statistics
import sys
from collections import Counter

import msgspec
from jansou.game.agents import SmartEfficiencyAgent
from jansou.game.flow import DecisionKind

from console.mahjong.engine.match import Match
from console.mahjong.game.moves import SKIP, legal_moves
from console.mahjong.game.record import GameRecord
from console.mahjong.game.result import standings
from console.mahjong.players import simple_ai
from console.mahjong.protocol import Event


class Watched(Match):
    """Shows jansou's bots the engine's own events, each masked for its seat."""

    def __init__(self, bots, *arguments):
        self.bots = bots
        super().__init__(*arguments)

    def _heard(self, event):
        for seat, bot in self.bots.items():
            bot.observe(event.mask_for(seat))
        super()._heard(event)

    def bot_move(self, seat):
        options = self.options[seat]
        kind = DecisionKind.DISCARD_REACTION if SKIP in options else DecisionKind.SELF
        action = self.bots[seat].act(seat, kind, list(options.values()))
        return next(move for move, each in options.items() if each == action)


def play(seed, tally):
    ours, record = seed % 4, GameRecord()

    def hear(name, payload):
        record.apply(Event(name, msgspec.to_builtins(payload)))
        tally["hands"] += name == "start_kyoku"
        if name in ("tsumo", "ron", "riichi", "meld"):
            tally[name.replace("tsumo", "ron")] += payload["player_index"] == ours
            tally["dealt in"] += name == "ron" and record.table.turn == ours

    bots = {seat: SmartEfficiencyAgent(seed * 4 + seat) for seat in range(4) if seat != ours}
    match = Watched(bots, "ABCD", 8, random.Random(seed), hear)
    while not match.over:
        seat, options = next(iter(match.options.items()))
        if len(options) == 1:
            move = next(iter(options))
        elif seat == ours:
            moves = legal_moves(record.table, seat, match.allowed()[seat], strict=True)
            move = simple_ai.choose(record.table, seat, moves)
        else:
            move = match.bot_move(seat)
        match.play(seat, move)
    return standings(record.final).index(ours) + 1, record.final[ours]


def main(games=400, first=0):
    tally = Counter()
    places, scores = zip(*(play(first + game, tally) for game in range(games)), strict=True)
    mean, error = statistics.mean(places), statistics.stdev(places) / games**0.5
    print(f"{games} hanchan: mean place {mean:.3f} ± {1.96 * error:.3f} (95%)")
    print(f"jansou's bots: mean place {(10 - mean) / 3:.3f}")
    print("places 1-4:", [places.count(place) for place in (1, 2, 3, 4)])
    print(f"mean score {statistics.mean(scores):.0f}")
    for label, key in (("wins", "ron"), ("deals in", "dealt in"), ("riichi", "riichi")):
        print(f"{label}: {tally[key] / tally['hands']:.1%} of {tally['hands']} hands")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
