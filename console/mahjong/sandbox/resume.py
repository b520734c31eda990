"""A game that starts from a moment of a logged hand, so that another move can be tried."""

import random
from collections import Counter
from collections.abc import Sequence

from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP
from console.mahjong.game.table import LIVE_WALL
from console.mahjong.game.tiles import HIDDEN, KINDS, Tile, plain
from console.mahjong.logs.decisions import call_move
from console.mahjong.logs.reader import Hand, walk
from console.mahjong.protocol import MAX_ROUNDS, Move
from console.mahjong.sandbox.game import Game, Illegal


def resumed(
    names: Sequence[str], rounds: int, rng: random.Random, steps: list[mjai.Step], played: int
) -> Game:
    """Deal the hand of `steps`, and make the first `played` of them. Raises `Illegal`."""
    try:
        (hand,) = walk(steps).hands
    except ValueError as error:
        raise Illegal(f"That is not one hand: {error}") from None
    if hand.last.players == 3:
        raise Illegal("Only a game of four can be played on")
    rounds = min(max(rounds, hand.last.round), MAX_ROUNDS)
    game, declaring = Game(names, rounds, rng, [_wall(hand, rng)], hand.start), False
    for step in hand.steps[:played]:
        if isinstance(step, mjai.Chi):
            game.act(step.actor, call_move(step))
        if isinstance(step, mjai.Draw | mjai.Chi):
            for seat in game.state.waiting_for_claims or ():
                game.act(seat, SKIP)
        elif isinstance(step, mjai.Dahai):
            game.act(step.actor, Move("riichi" if declaring else "discard", step.pai))
        elif isinstance(step, mjai.Ankan | mjai.Kakan):
            added = (step.pai,) if isinstance(step, mjai.Kakan) else ()
            game.act(step.actor, Move("kan", tiles=(*step.consumed, *added)))
        declaring = isinstance(step, mjai.Reach) or (declaring and isinstance(step, mjai.Dora))
    return game


def _wall(hand: Hand, rng: random.Random) -> list[Tile]:
    """Every tile that the log shows lies where it did, and the rest are shuffled."""
    draws, kan_draws = list[Tile](), list[Tile]()
    for table, step in hand.moves:
        if isinstance(step, mjai.Draw):
            (kan_draws if table.after_kan else draws).append(step.pai)
    result, hands = hand.result(), hand.start.tehais
    ura = next((win.ura for win in result.wins if win.ura), ()) if result else ()
    dealt = [tile for at in (0, 4, 8, 12) for tiles in hands for tile in tiles[at : at + 4]]
    shown = [*dealt, *draws, *kan_draws, *hand.last.indicators, *ura]
    kinds = Counter(map(plain, shown))
    if HIDDEN in kinds or any(len(tiles) != 13 for tiles in hands):
        raise Illegal("The log does not show every hand")
    if max(kinds.values()) > 4 or len(draws) > LIVE_WALL or len(kan_draws) > 4:
        raise Illegal("The log has more tiles than a set")
    rest = list((Counter(KINDS * 4) - kinds).elements())
    for five in ("5m", "5p", "5s"):
        if five in rest and f"{five}r" not in shown:
            rest[rest.index(five)] = f"{five}r"
    rng.shuffle(rest)

    def filled(tiles: Sequence[Tile], size: int) -> list[Tile]:
        return [*tiles, *(rest.pop() for _ in range(size - len(tiles)))]

    markers = zip(filled(hand.last.indicators, 5), filled(ura, 5), strict=True)
    dead = [*filled(kan_draws, 4), *(tile for pair in markers for tile in pair)]
    return [*dead, *dealt, *filled(draws, LIVE_WALL)]
