"""The ground and what is on it."""

import random
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from console.zappy import rules
from console.zappy.geometry import Point, Torus


class Birth(NamedTuple):
    """How the player from an arranged egg starts."""

    facing: int
    level: int = 1
    stock: rules.Stock = rules.STARTING_STOCK


@dataclass(eq=False, slots=True)
class Egg:
    id: int
    team: str
    place: Point
    parent: int
    birth: Birth | None = None


@dataclass(eq=False, slots=True)
class Trantorian:
    """A player as the server knows it."""

    id: int
    team: str
    place: Point
    facing: int
    send: Callable[[str], None]
    hang_up: Callable[[], None]
    level: int = 1
    stock: list[int] = field(default_factory=lambda: list(rules.STARTING_STOCK))
    queue: deque[str] = field(default_factory=deque)
    """The player's commands, the running one first."""
    due: float | None = None
    """When the running command ends."""
    frozen: bool = False
    alive: bool = True
    resident: bool = False
    """The sandbox plays it, and it takes no stone from under others: that spoils rituals."""


@dataclass(slots=True)
class Square:
    stock: list[int] = field(default_factory=lambda: list(rules.NOTHING))
    players: list[Trantorian] = field(default_factory=list)
    eggs: list[Egg] = field(default_factory=list)
    _words: str | None = None

    def words(self) -> str:
        """The tile as Look lists it, each word after a space."""
        if self._words is None:
            self._words = "".join(" " + name for name in rules.spelled(self.stock))
        return " player" * len(self.players) + self._words

    def add(self, resource: int, count: int) -> None:
        self.stock[resource] += count
        self._words = None


class Board:
    def __init__(self, torus: Torus, rng: random.Random) -> None:
        self.torus, self._rng = torus, rng
        self.squares = {(x, y): Square() for x in range(torus.width) for y in range(torus.height)}
        self._places = list(self.squares)
        self._shortfall = [max(1, int(len(self._places) * share)) for share in rules.DENSITIES]
        self.top_up()

    def anywhere(self) -> Point:
        return self._rng.choice(self._places)

    def add(self, place: Point, resource: int, count: int) -> None:
        self.squares[place].add(resource, count)
        self._shortfall[resource] -= count

    def put(self, place: Point, stock: Sequence[int]) -> None:
        """Make a tile hold just this."""
        for resource, count in enumerate(stock):
            self.add(place, resource, count - self.squares[place].stock[resource])

    def top_up(self) -> list[Point]:
        """Brings each resource back to its density, and returns the tiles that changed."""
        grown = []
        for resource, count in enumerate(self._shortfall):
            for _ in range(count):
                grown.append(self.anywhere())
                self.add(grown[-1], resource, 1)
        return grown

    def move(self, player: Trantorian, offset: Point) -> None:
        self.squares[player.place].players.remove(player)
        player.place = self.torus.shift(player.place, offset)
        self.squares[player.place].players.append(player)
