"""Places, facings, sight and sound on a torus. North is y - 1."""

import math
from functools import cache, lru_cache

from msgspec import Struct

Point = tuple[int, int]

NORTH, EAST, SOUTH, WEST = range(4)
HEADINGS: tuple[Point, ...] = ((0, -1), (1, 0), (0, 1), (-1, 0))
# Anticlockwise from north, as the protocol numbers directions.
_COMPASS: tuple[Point, ...] = ((0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1))
SIDES = (
    "this tile",
    "ahead",
    "ahead left",
    "the left",
    "behind left",
    "behind",
    "behind right",
    "the right",
    "ahead right",
)
_TURNS = ((), ("Right",), ("Right", "Right"), ("Left",))


@cache
def cone(level: int, facing: int) -> tuple[Point, ...]:
    """The offsets that Look lists, in its order."""
    ahead_x, ahead_y = HEADINGS[facing]
    return tuple(
        (ahead_x * row - ahead_y * side, ahead_y * row + ahead_x * side)
        for row in range(level + 1)
        for side in range(-row, row + 1)
    )


@lru_cache(maxsize=2**14)
def direction_of(offset: Point, facing: int) -> int:
    """The protocol's K for something at `offset` from a player."""
    if offset == (0, 0):
        return 0
    eighths = round(math.atan2(-offset[0], -offset[1]) / (math.pi / 4))
    return (eighths + 2 * facing) % 8 + 1


def offset_of(direction: int, facing: int) -> Point:
    """The neighbouring tile that the protocol's K points at."""
    return _COMPASS[(direction - 1 - 2 * facing) % 8] if direction else (0, 0)


def push_side(way: int, facing: int) -> int:
    """The protocol's K for a player who is pushed by one that faces `way`."""
    return direction_of(HEADINGS[(way + 2) % 4], facing)


def turns(facing: int, wanted: int) -> tuple[str, ...]:
    return _TURNS[(wanted - facing) % 4]


class Torus(Struct, frozen=True):
    width: int
    height: int

    @property
    def plane(self) -> "Torus":
        """What a player can reckon on: it does not know which of its axes is the width."""
        side = math.lcm(self.width, self.height)
        return Torus(side, side)

    def shift(self, place: Point, offset: Point) -> Point:
        return (place[0] + offset[0]) % self.width, (place[1] + offset[1]) % self.height

    def offset(self, start: Point, end: Point) -> Point:
        """The shortest way round from `start` to `end`."""
        half_x, half_y = self.width // 2, self.height // 2
        return (
            (end[0] - start[0] + half_x) % self.width - half_x,
            (end[1] - start[1] + half_y) % self.height - half_y,
        )

    def distance(self, start: Point, end: Point) -> int:
        return sum(map(abs, self.offset(start, end)))

    def route(self, start: Point, facing: int, end: Point) -> list[str]:
        """The fewest commands that lead to `end`; a turn costs as much as a step."""
        east, south = (end[0] - start[0]) % self.width, (end[1] - start[1]) % self.height
        return min(
            (
                _walked(facing, legs)
                for across in ((EAST, east), (WEST, self.width - east))
                for down in ((SOUTH, south), (NORTH, self.height - south))
                for legs in ((across, down), (down, across))
            ),
            key=len,
        )

    def way_to(self, start: Point, facing: int, end: Point, end_facing: int) -> list[str]:
        """A route, and the turns after it."""
        route = self.route(start, facing, end)
        return [*route, *turns(facing + route.count("Right") - route.count("Left"), end_facing)]


def _walked(facing: int, legs: tuple[tuple[int, int], ...]) -> list[str]:
    commands: list[str] = []
    for heading, steps in legs:
        if steps:
            commands += turns(facing, heading)
            commands += ["Forward"] * steps
            facing = heading
    return commands
