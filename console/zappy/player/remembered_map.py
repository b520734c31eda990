"""What a player remembers of the map, and where it reckons itself to be.

A player is never told its place or facing, so it starts at (0, 0) facing "north".
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

from msgspec import Struct, field

from console.zappy.geometry import HEADINGS, NORTH, Point, Torus, cone, offset_of
from console.zappy.rules import NOTHING, RESOURCES, TOP_LEVEL, Stock, changed, lacking

SIDE_LIMIT = 1000
ASSUMED_SIZE = Torus(100, 100)
_TILE_LIMIT = 10_000
_TRUSTED_UNITS = 150
_NEARBY = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x) + abs(y) <= 2]


class Tile(NamedTuple):
    stock: Stock = NOTHING
    others: int = 0
    eggs: int = 0
    seen: float = 0.0


def read_tiles(fields: list[list[str]], now: float) -> list[Tile]:
    """The whole rows of a Look, without the player who looks."""
    rows = min(isqrt(len(fields)), TOP_LEVEL + 1)
    return [
        Tile(
            tuple(map(words.count, RESOURCES)) if words else NOTHING,
            max(0, words.count("player") - (0 if index else 1)),
            words.count("egg"),
            now,
        )
        for index, words in enumerate(fields[: rows * rows])
    ]


class RememberedMap(Struct):
    torus: Torus = ASSUMED_SIZE
    place: Point = (0, 0)
    facing: int = NORTH
    tiles: dict[Point, Tile] = field(default_factory=dict)
    """In the order they were last seen."""
    looked: float | None = None
    """When the last Look was answered, unless the player has moved since."""
    pushed_from: Point | None = None
    reckoned: tuple[Point, int] = ((0, 0), NORTH)
    """The place and facing by the player's steps alone, never wrapped or corrected by a view."""

    @property
    def here(self) -> Tile:
        return self.tiles.get(self.place, Tile())

    def recent(self, since: float) -> Iterator[tuple[Point, Tile]]:
        for place, tile in reversed(self.tiles.items()):
            if tile.seen < since:
                return
            yield place, tile

    def in_sight(self, level: int) -> list[Point]:
        return [self.torus.shift(self.place, offset) for offset in cone(level, self.facing)]

    def route(self, target: Point) -> list[str]:
        return self.torus.route(self.place, self.facing, target)

    def move(self, verb: str) -> None:
        (x, y), heading = self.reckoned
        if verb == "Forward":
            self.place = self.torus.shift(self.place, HEADINGS[self.facing])
            self.reckoned = (x + HEADINGS[heading][0], y + HEADINGS[heading][1]), heading
        else:
            turn = 1 if verb == "Right" else -1
            self.facing, self.reckoned = (self.facing + turn) % 4, ((x, y), (heading + turn) % 4)
        self.looked = None

    def push(self, direction: int) -> None:
        self.pushed_from, self.looked = self.place, None
        x, y = offset_of(direction, self.facing)
        self.place = self.torus.shift(self.place, (-x, -y))
        (x, y), heading = self.reckoned
        side = offset_of(direction, heading)
        self.reckoned = (x - side[0], y - side[1]), heading

    def change_here(self, resource: int, by: int) -> None:
        if tile := self.tiles.get(self.place):
            self.tiles[self.place] = tile._replace(stock=changed(tile.stock, resource, by))

    def use_up(self, stones: Stock) -> None:
        if tile := self.tiles.get(self.place):
            self.tiles[self.place] = tile._replace(stock=lacking(tile.stock, stones))
        self.looked = None

    def see(self, view: list[Tile]) -> str:
        """Enters a Look, and says so if it showed that the reckoning was wrong."""
        correction = self._correct_position(view)
        for place, tile in zip(self.in_sight(isqrt(len(view)) - 1), view, strict=True):
            # A wide cone laps a small map, and then lists the one who looks again.
            if place != self.place or tile is view[0]:
                self.tiles.pop(place, None)
                self.tiles[place] = tile
        while len(self.tiles) > _TILE_LIMIT:
            del self.tiles[next(iter(self.tiles))]
        self.looked, self.pushed_from = view[0].seen, None
        return correction

    def _correct_position(self, view: list[Tile]) -> str:
        agree, differ = self._compare(view, self.place, self.facing)
        if differ <= agree or (differ < 2 and self.pushed_from is None):
            return ""
        # Servers disagree on an eject's direction, so any side of the old tile may be the one.
        if self.pushed_from is None:
            poses = [(self.torus.shift(self.place, near), f) for near in _NEARBY for f in range(4)]
            evidence = 3
        else:
            around = ((0, 0), *HEADINGS)
            poses = [(self.torus.shift(self.pushed_from, side), self.facing) for side in around]
            evidence = 1
        fits = {pose: self._compare(view, *pose) for pose in poses}
        best = max(fits, key=lambda pose: fits[pose][0] - 3 * fits[pose][1])
        if fits[best][0] - 3 * fits[best][1] >= evidence:
            self.place, self.facing = best
            return "The view did not fit the map; found the place again."
        if differ >= 4 and differ > 4 * agree:
            self.tiles.clear()
            return "The view fits nowhere on the map; starting a new one."
        return ""

    def _compare(self, view: list[Tile], place: Point, facing: int) -> tuple[int, int]:
        """How many fresh memories a view from this pose would confirm, and contradict."""
        agree = differ = 0
        for offset, tile in zip(cone(isqrt(len(view)) - 1, facing), view, strict=True):
            known = self.tiles.get(self.torus.shift(place, offset))
            if known is None or tile.seen - known.seen > _TRUSTED_UNITS:
                continue
            if known.stock == tile.stock:
                if any(tile.stock):
                    agree += 1
            elif known.stock[1:] != tile.stock[1:]:
                # Food comes and goes too fast to tell against a pose.
                differ += 1
        return agree, differ
