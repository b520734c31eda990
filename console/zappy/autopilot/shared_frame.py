"""Works out, from the directions of its broadcasts, how a team-mate's reckoning maps to one's own.

Each player counts its steps from where it hatched. A team-mate says where by its own count it last
spoke, and every such broadcast rules out most of the ways in which the two counts could fit.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from console.zappy.geometry import Point, Torus, offset_of
from console.zappy.player.log import Heard

LARGEST_MAP = 2500
"""Tiles. There are up to eight fits a tile to go through."""
# Servers draw the borders between directions differently, so each takes in some of the next.
_HALF_SECTOR = math.radians(33)


class Fit(NamedTuple):
    torus: Torus
    """The map as the listener has it: it is not told which side is the width."""
    turns: int
    shift: Point

    def tile(self, theirs: Point) -> Point:
        return self.torus.shift(_turned(theirs, self.turns), self.shift)


class SharedFrame:
    def __init__(self, size: Torus) -> None:
        self._tori = {size, Torus(size.height, size.width)}
        self._fits: list[Fit] = []

    @property
    def fit(self) -> Fit | None:
        """The one fit that is left."""
        return self._fits[0] if len(self._fits) == 1 else None

    def learn(self, heard: Heard, spoken_at: Point) -> None:
        place, heading = heard.reckoned
        toward = offset_of(heard.direction, heading)
        self._fits = [
            fit
            for fit in self._fits
            if fit.torus.shift(fit.tile(spoken_at), (-place[0], -place[1]))
            in _sector(fit.torus, toward)
        ] or [
            Fit(
                torus, turns, torus.shift(torus.shift(place, offset), _turned(spoken_at, turns + 2))
            )
            for torus in self._tori
            for turns in range(4)
            for offset in _sector(torus, toward)
        ]


def _turned(point: Point, turns: int) -> Point:
    x, y = point
    return ((x, y), (-y, x), (-x, -y), (y, -x))[turns % 4]


@lru_cache(maxsize=64)
def _sector(torus: Torus, toward: Point) -> frozenset[Point]:
    """The offsets, counted from 0, from which a sound may come through this neighbouring tile."""
    if toward == (0, 0):
        return frozenset([toward])
    centre, across, down = math.atan2(*toward), torus.width // 2, torus.height // 2
    return frozenset(
        torus.shift((0, 0), (x, y))
        for x in range(-across, across + 1)
        for y in range(-down, down + 1)
        if (x or y) and abs(math.remainder(math.atan2(x, y) - centre, math.tau)) <= _HALF_SECTOR
    )
