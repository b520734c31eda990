"""What the server tells a spectator on arrival, and in answer to its queries."""

import re

from console.zappy.sandbox import spectator_lines
from console.zappy.sandbox.game import Game

_ABOUT_A_PLAYER = {
    "ppo": spectator_lines.ppo,
    "plv": spectator_lines.plv,
    "pin": spectator_lines.pin,
}
_NUMBERS = re.compile(r"(#?[0-9]{1,9}( +|$))*")


def greeting(game: Game, frequency: int) -> list[str]:
    lines = [
        line for query in ("msz", "sgt", "mct", "tna") for line in answer(game, query, frequency)
    ]
    for player in game.players.values():
        lines += (
            spectator_lines.pnw(player),
            spectator_lines.pin(player),
            spectator_lines.plv(player),
        )
    lines += [spectator_lines.enw(egg) for eggs in game.eggs.values() for egg in eggs]
    return lines if game.winner is None else [*lines, f"seg {game.winner}"]


def read_query(query: str) -> tuple[str, list[int] | None]:
    """The word, and its arguments unless they are malformed."""
    word, _, rest = query.strip().partition(" ")
    if not _NUMBERS.fullmatch(rest):
        return word, None
    return word, [int(field.removeprefix("#")) for field in rest.split()]


def answer(game: Game, query: str, frequency: int) -> list[str]:
    board = game.board
    match read_query(query):
        case "msz", []:
            return [f"msz {board.torus.width} {board.torus.height}"]
        case "sgt", []:
            return [f"sgt {frequency}"]
        case "tna", []:
            return [f"tna {team}" for team in game.eggs]
        case "mct", []:
            return [spectator_lines.bct(board, place) for place in board.squares]
        case "bct", [x, y] if (x, y) in board.squares:
            return [spectator_lines.bct(board, (x, y))]
        case word, [number] if word in _ABOUT_A_PLAYER and number in game.players:
            return [_ABOUT_A_PLAYER[word](game.players[number])]
        case word, _ if word in ("msz", "sgt", "sst", "tna", "mct", "bct", *_ABOUT_A_PLAYER):
            return ["sbp"]
    return ["suc"]
