"""The lines that spectators are sent."""

from console.zappy.geometry import Point
from console.zappy.sandbox.board import Board, Egg, Trantorian


def _numbers(*numbers: int) -> str:
    return " ".join(map(str, numbers))


def bct(board: Board, place: Point) -> str:
    return f"bct {_numbers(*place, *board.squares[place].stock)}"


def pnw(player: Trantorian) -> str:
    numbers = _numbers(player.id, *player.place, player.facing + 1, player.level)
    return f"pnw #{numbers} {player.team}"


def ppo(player: Trantorian) -> str:
    return f"ppo #{player.id} {player.place[0]} {player.place[1]} {player.facing + 1}"


def plv(player: Trantorian) -> str:
    return f"plv #{player.id} {player.level}"


def pin(player: Trantorian) -> str:
    return f"pin #{_numbers(player.id, *player.place, *player.stock)}"


def enw(egg: Egg) -> str:
    return f"enw #{egg.id} #{_numbers(egg.parent, *egg.place)}"


def pic(players: list[Trantorian]) -> str:
    ids = " ".join(f"#{player.id}" for player in players)
    return f"pic {_numbers(*players[0].place, players[0].level)} {ids}"
