"""Autopilot players who live inside the server. They are told only what any player is."""

import random
from collections import deque

from console.zappy import rules
from console.zappy.autopilot.messages import ESCORT
from console.zappy.autopilot.pilot import Pilot
from console.zappy.player.state import Player
from console.zappy.sandbox.board import Trantorian
from console.zappy.sandbox.game import Game

_NOMINAL_UNIT = 0.01
_CENSUS_UNITS = 300
_TEAM_LIMIT = 14
_ESCORT_FOOD = 8
RIVALS = 4
"""Too few to win, so that the game waits for a person."""


class Resident:
    def __init__(self, game: Game, team: str, role: str = "") -> None:
        self._game = game
        self.player = Player()
        self.pilot = Pilot(self.player, random.Random(game.rng.random()), role)
        self._plan = self.pilot.play()
        self._held: deque[str] = deque()
        self._hear("WELCOME")
        self.player.sent(team, self._seconds)
        self.body = game.join(team, self._hear, lambda: None)

    @property
    def _seconds(self) -> float:
        return self._game.now * _NOMINAL_UNIT

    def _hear(self, line: str) -> None:
        self.player.received(line, self._seconds)
        if self.player.alive and self.player.conversation.idle:
            self._game.after(0, self._act)

    def _act(self) -> None:
        if not (self.body and self.body.alive and self.player.conversation.idle):
            return
        if not self._held:
            self._held.extend(next(self._plan).commands)
        for _ in range(min(len(self._held), rules.QUEUE_LIMIT)):
            command = self._held.popleft()
            self.player.sent(command, self._seconds)
            self._game.submit(self.body, command)


def populate(game: Game) -> None:
    """Keeps the first team in escorts, every other team in rivals, and an egg for a person."""
    for place, team in enumerate(game.eggs):
        missing = RIVALS - len(_members(game, team)) if place else _escorts_missing(game, team)
        for _ in range(missing):
            game.lay_egg(team, game.board.anywhere())
            if body := Resident(game, team, "" if place else ESCORT).body:
                body.resident = True
        if not game.eggs[team]:
            game.lay_egg(team, game.board.anywhere())
    # A person who calls again and again leaves the escorts no time to feed themselves.
    for member in _members(game, next(iter(game.eggs))):
        if member.resident:
            member.stock[rules.FOOD] = max(member.stock[rules.FOOD], _ESCORT_FOOD)
    game.after(_CENSUS_UNITS, lambda: populate(game))


def _members(game: Game, team: str) -> list[Trantorian]:
    return [player for player in game.players.values() if player.team == team]


def _escorts_missing(game: Game, team: str) -> int:
    """How many escorts to add: up to five, and more for whoever was left behind."""
    members = _members(game, team)
    levels = [member.level for member in members]
    missing = rules.WINNERS - 1 - sum(member.resident for member in members)
    for level in set(levels) - {rules.TOP_LEVEL, max(levels, default=0)}:
        missing = max(missing, rules.RITUAL_PLAYERS[level] - sum(n <= level for n in levels))
    return min(missing, _TEAM_LIMIT - len(levels))
