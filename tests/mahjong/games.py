"""Arranged walls, sandboxes in this process, and whole games with no network."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager

from console.mahjong.advice.advisor import advise
from console.mahjong.advice.values import Question
from console.mahjong.client import MahjongClient
from console.mahjong.game.moves import WINS, legal_moves, open_moves
from console.mahjong.game.table import Seat, Table
from console.mahjong.game.tiles import KINDS, in_order, parse_tiles
from console.mahjong.players import simple_ai
from console.mahjong.players.game_loop import GameLoop
from console.mahjong.players.seats import SIMPLE, seat_players
from console.mahjong.protocol import Move, names_of
from console.mahjong.sandbox.game import Game
from console.mahjong.sandbox.routes import Lobby
from console.mahjong.sandbox.server import serving
from tests.support import PATIENCE, until

ALL_TILES = Counter(KINDS * 4) - Counter(["5m", "5p", "5s"]) + Counter(["5mr", "5pr", "5sr"])
JUNK = "147m 128p 369s 1234z"
READY = "234m 567m 234s 88s 56p"
"""Waits on 4p and 7p, with tanyao."""


def wall(hands, draws="", dora="1z", kan_tiles=""):
    """A wall that deals `hands` (by seat) and then `draws`. The rest are scattered tiles."""
    hands = [list(parse_tiles(hands.get(seat, ""))) for seat in range(4)]
    draws, dora, kan_tiles = (list(parse_tiles(text)) for text in (draws, dora, kan_tiles))
    used = Counter(tile for part in (*hands, draws, dora, kan_tiles) for tile in part)
    assert not used - ALL_TILES, f"too many of {used - ALL_TILES}"
    rest = list((ALL_TILES - used).elements())
    random.Random(0).shuffle(rest)

    def filled(tiles, size):
        return tiles + [rest.pop() for _ in range(size - len(tiles))]

    hands = [filled(hand, 13) for hand in hands]
    dealt = [tile for at in (0, 4, 8, 12) for hand in hands for tile in hand[at : at + 4]]
    return filled(kan_tiles, 4) + filled(dora, 10) + dealt + filled(draws, 70)


def arranged(*arguments, rounds=8, **named):
    return Game("ABCD", rounds, random.Random(1), [wall(*arguments, **named)])


def discard(game, seat, tile, action="discard", keep=()):
    """Discard, and let every seat but those in `keep` pass."""
    game.act(seat, Move(action, *parse_tiles(tile)))
    for other in set(game.state.waiting_for_claims) - set(keep):
        game.act(other, Move("skip"))


def moves_of(game, seat):
    return legal_moves(game.record.table, seat, game.match.allowed()[seat], strict=True)


def table_with(hand, seat=0, **changes):
    """A table on which only one hand is known. A hand of 14 has drawn its last tile."""
    tiles = parse_tiles(hand)
    own = Seat(hand=in_order(tiles), drawn=tiles[-1] if len(tiles) % 3 == 2 else "")
    seats = tuple(own if each == seat else Seat(hand=("?",) * 13) for each in range(4))
    return Table(seats, **{"turn": seat, "indicators": ("N",), "left": 50} | changes)


def advised(table, seat, moves=None, **options):
    """Advice for these moves, or else for those that the rules give."""
    moves = open_moves(table, seat) if moves is None else moves
    return advise(Question(table, seat, tuple(moves), **options))


def total_points(state):
    return sum(player.score for player in state.players) + 1000 * state.riichi_sticks


def tiles_in(state):
    parts = [state.wall.tiles, state.dead_wall]
    for player in state.players:
        parts += [player.hand.tiles, player.river, *(meld.tiles for meld in player.hand.melds)]
    return Counter(tile for part in parts for tile in names_of(part))


def play_out(seed, rounds=8, wild=(), check=None, players=4):
    """A whole game by the simple AI. The `wild` seats call and declare whatever they can."""
    game, rng = Game("ABCD"[:players], rounds, random.Random(seed)), random.Random(seed)
    while not game.match.over:
        if check:
            check(game)
        seat = rng.choice(list(game.match.options))
        moves = list(game.match.options[seat])
        bold = [move for move in moves if move.action not in ("discard", "skip")]
        if seat in wild and bold:
            move = next((move for move in bold if move.action in WINS), rng.choice(bold))
        else:
            move = (
                simple_ai.choose(game.record.table, seat, moves_of(game, seat))
                if moves[1:]
                else moves[0]
            )
        game.act(seat, move)
    return game


@asynccontextmanager
async def served(app):
    async with serving(app, "127.0.0.1", 0) as port:
        yield f"http://127.0.0.1:{port}"


@asynccontextmanager
async def lobby(*walls, seed=1):
    """A sandbox with its `url`, whose games start with these walls."""
    games = Lobby(seed, walls)
    async with served(games.app()) as games.url:
        yield games


@asynccontextmanager
async def seated(url, person=0, players=(), game=None, rounds=1, journal=None, **options):
    """A loop that is playing. `loop.task` ends with the game."""
    async with MahjongClient(url, timeout=PATIENCE, journal=journal) as client:
        loop = GameLoop(
            client, seat_players(person, players, SIMPLE), **{"bot_seconds": PATIENCE} | options
        )
        await loop.sit(game, rounds)
        loop.task = asyncio.create_task(loop.play())
        try:
            yield loop
        finally:
            loop.task.cancel()
            await asyncio.wait([loop.task])


async def prompted(loop):
    def waiting():
        if loop.task.done():
            loop.task.result()
        return loop.model.prompt

    return await until(waiting)
