"""Arranges a game: from a scenario at its start, and by one line at a time while it runs."""

import random
from collections import deque
from functools import partial

from console.errors import UsageError
from console.shell.commands import nearest
from console.zappy import rules
from console.zappy.geometry import Point, Torus
from console.zappy.rules import RESOURCES, STARTING_STOCK
from console.zappy.sandbox import scenario as scenarios
from console.zappy.sandbox import spectator_lines
from console.zappy.sandbox.board import Birth, Trantorian
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.scenario import FACINGS, MAX_COUNT, Counts, Hatch, Scenario, Scripted

USAGES = {
    "tile": "tile X Y [RESOURCE COUNT]...",
    "empty": "empty",
    "hatch": "hatch TEAM X Y [FACING]",
    "place": "place PLAYER X Y [FACING]",
    "level": "level PLAYER LEVEL",
    "stock": "stock PLAYER RESOURCE COUNT...",
    "hunger": "hunger on|off",
    "respawn": "respawn on|off",
}


def new_game(scenario: Scenario, rng: random.Random, kind: type[Game] = Game) -> Game:
    game = kind(Torus(scenario.width, scenario.height), scenario.teams, scenario.slots, rng)
    game.hunger, game.respawning = scenario.hunger, scenario.respawn
    if scenario.empty:
        _empty(game)
    for tile in scenario.tile:
        game.board.put((tile.x, tile.y), scenarios.stock_of(tile.stock))
    for hatch in scenario.hatch:
        game.lay_egg(hatch.team, (hatch.x, hatch.y), birth=_birth(hatch))
    for player in scenario.player:
        game.after(player.at, partial(_ScriptedPlayer, game, player))
    return game


def arrange(game: Game, line: str) -> str:
    """Carry out one of `USAGES`, and say what was done. Raises `UsageError`."""
    word, *rest = line.split() or [""]
    match word.lower(), rest:
        case "tile", [x, y, *counts]:
            place, stock = _place(game, x, y), scenarios.stock_of(_counts(counts))
            game.board.put(place, stock)
            game.report(spectator_lines.bct(game.board, place))
            return f"tile {x},{y} holds {rules.in_words(stock)}"
        case "empty", []:
            _empty(game)
            return "the map is empty"
        case "hatch", [team, x, y, *facing] if len(facing) < 2:
            if team not in game.eggs:
                raise UsageError(f"there is no team {team!r}; the teams are {', '.join(game.eggs)}")
            game.lay_egg(team, _place(game, x, y), birth=Birth(_facing(facing, 0)))
            return f"a player of {team} will hatch at {x},{y}"
        case "place", [who, x, y, *facing] if len(facing) < 2:
            player, place = _player(game, who), _place(game, x, y)
            player.facing = _facing(facing, player.facing)
            game.board.move(player, game.board.torus.offset(player.place, place))
            game.report(spectator_lines.ppo(player))
            return f"#{player.id} stands at {x},{y}"
        case "level", [who, level]:
            player = _player(game, who)
            if player.frozen:
                raise UsageError(f"#{player.id} is in a ritual")
            player.level = read_number(level, "a level", 1, rules.TOP_LEVEL)
            game.report(spectator_lines.plv(player))
            return f"#{player.id} is level {level}"
        case "stock", [who, *counts] if counts:
            player = _player(game, who)
            player.stock = scenarios.stock_of(_counts(counts), tuple(player.stock))
            game.report(spectator_lines.pin(player))
            return f"#{player.id} holds {rules.in_words(player.stock)}"
        case "hunger", ["on" | "off" as switch]:
            game.hunger = switch == "on"
            return f"hunger is {switch}"
        case "respawn", ["on" | "off" as switch]:
            game.respawning = switch == "on"
            return f"respawn is {switch}"
    if word.lower() in USAGES:
        raise UsageError(f"usage: {USAGES[word.lower()]}")
    raise UsageError(f"{word[:40]!r} is none of {', '.join(USAGES)}")


class _ScriptedPlayer:
    """A scenario's player, who sends each of its commands when the last is answered."""

    def __init__(self, game: Game, script: Scripted) -> None:
        self._game, self._commands = game, deque(script.commands)
        self._waiting = False
        egg = game.lay_egg(script.team, (script.x, script.y), birth=_birth(script))
        self._body = game.hatch(egg, lambda line: game.after(0, self._go_on), lambda: None)

    def _go_on(self) -> None:
        game, body = self._game, self._body
        while self._commands and body.alive and not (body.queue or body.frozen or self._waiting):
            command = self._commands.popleft()
            match command.partition(" "):
                case scenarios.WAIT, _, units:
                    self._waiting = True
                    game.after(int(units), self._wake)
                case scenarios.REPORT, _, line:
                    game.report(line)
                case scenarios.LEAVE, _, _:
                    game.leave(body)
                case _:
                    game.submit(body, command)

    def _wake(self) -> None:
        self._waiting = False
        self._go_on()


def _birth(hatch: Hatch) -> Birth:
    stock = tuple(scenarios.stock_of(hatch.stock, STARTING_STOCK))
    return Birth(FACINGS.index(hatch.facing), hatch.level, stock)


def _empty(game: Game) -> None:
    for place, square in game.board.squares.items():
        if any(square.stock):
            game.board.put(place, rules.NOTHING)
            game.report(spectator_lines.bct(game.board, place))


def read_number(word: str, what: str, least: int, most: int) -> int:
    if not (word.isdecimal() and len(word) < 10 and least <= int(word) <= most):
        raise UsageError(f"{what} is from {least} to {most}, not {word[:20]!r}")
    return int(word)


def _place(game: Game, x: str, y: str) -> Point:
    torus = game.board.torus
    return read_number(x, "x", 0, torus.width - 1), read_number(y, "y", 0, torus.height - 1)


def _player(game: Game, word: str) -> Trantorian:
    players = {str(number): player for number, player in game.players.items()}
    if player := players.get(word.removeprefix("#")):
        return player
    raise UsageError(f"there is no player {word[:20]!r}")


def _facing(words: list[str], otherwise: int) -> int:
    if not words:
        return otherwise
    name = words[0].lower()
    if name not in FACINGS:
        raise UsageError(f"a facing is one of {', '.join(FACINGS)}, not {name[:20]!r}")
    return FACINGS.index(name)


def _counts(words: list[str]) -> Counts:
    if len(words) % 2:
        raise UsageError("give each resource with its count, as in: food 3 linemate 1")
    counts = {}
    for name, count in zip(map(str.lower, words[::2]), words[1::2], strict=True):
        if name not in RESOURCES:
            raise UsageError(f"there is no resource {name[:20]!r}{nearest(name, RESOURCES)}")
        counts[name] = read_number(count, "a count", 0, MAX_COUNT)
    return counts
