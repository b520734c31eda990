"""The whole advice, safeguards and all, beside the choices in logs that it was not fitted on.

python -m tests.bench.mahjong_advice FOLDER [GAMES]

The games are every tenth by name, which is what the training sets aside.
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from console.mahjong.engine.shanten import waits
from console.mahjong.game.moves import SKIP
from console.mahjong.game.tiles import plain
from console.mahjong.learned.train import HELD_OUT
from console.mahjong.logs.decisions import decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.review import review
from console.mahjong.logs.verdicts import rating


def observations(decision, advice):
    """Pairs of what is counted, and whether it holds here."""
    table, seat, played = decision.table, decision.seat, decision.played
    if played.action not in ("discard", "riichi", "skip", "chi", "pon"):
        return
    if SKIP in decision.moves:
        yield "same answer to an offer", advice.move.action == played.action
        if played != SKIP:
            yield "people's calls that are advised", advice.move != SKIP
            yield "people's calls warned of no yaku", played in advice.warnings
        return
    yield "same free discard", plain(advice.move.tile) == plain(played.tile)
    others = [each for number, each in enumerate(table.seats) if number != seat]
    riichi = any(each.riichi for each in others)
    for who, move in (("advice", advice.move), ("people", played)):
        if not riichi and any(len(each.melds) > 1 for each in others):
            feeds = any(plain(move.tile) in waits(each.hand) for each in others)
            yield f"a winning tile, with no riichi but an open hand: {who}", feeds
        if riichi and advice.shanten == 0 and move.tile:
            yield f"breaks a ready hand against riichi: {who}", advice.option(move.tile).shanten > 0
        if any(each.action == "riichi" for each in decision.moves):
            yield f"declares riichi when it can: {who}", move.action == "riichi"


def main(folder, games=None):
    holds, asked, seconds, ratings, longest = Counter(), Counter(), [], [], ""
    for path in sorted(Path(folder).iterdir())[::HELD_OUT][: games and int(games)]:
        log, verdicts = read_log(path), []
        for decision in (each for hand in log.hands for each in decisions(hand)):
            if not decision.forced:
                began = time.process_time()
                _, advice, verdict = review(decision, log.rounds)
                seconds.append(time.process_time() - began)
                verdicts.append(verdict)
                longest = max(longest, advice.sentence, key=len)
                for name, fact in observations(decision, advice):
                    holds[name] += fact
                    asked[name] += 1
        ratings.append(rating(verdicts))
    for name in sorted(asked):
        print(f"{name}: {holds[name] / asked[name]:.1%} ({holds[name]} of {asked[name]})")
    print(f"mean rating {statistics.mean(ratings):.1f} in {len(ratings)} games")
    print(f"CPU for one: median {statistics.median(seconds):.4f} s, most {max(seconds):.4f} s")
    print(f"longest sentence, {len(longest)}: {longest}")


if __name__ == "__main__":
    main(*sys.argv[1:])
