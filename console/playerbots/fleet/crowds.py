"""Finds the bots that hang on the very same point, as they do where a flight path changes map.

Bots also share a point where teleports arrive, but from there they walk off. So a point is taken
for such an arrival once a bot has walked off it while another was there, or a remedy has sent a bot
to it. The points where characters begin are known, since they are homes until others are chosen.
"""

from dataclasses import dataclass, field

from console.playerbots.port.replies import Point

SMALLEST_CROWD = 5
MOST_ARRIVALS = 5000

Spot = tuple[int, float, float]
"""A map, and x and y exactly as the server prints them."""

STARTS: frozenset[Spot] = frozenset(
    {
        *((0, -8949.95, -132.493), (0, -6240.32, 331.033), (0, -6240, 331), (0, 1676.71, 1678.31)),
        *((1, -618.518, -4251.67), (1, 10311.3, 832.463), (1, -2917.58, -257.98)),
        *((530, 10349.6, -6357.29), (530, -3961.64, -13931.2)),
        *((609, 2355.84, -5664.77), (609, 2358.44, -5666.9), (609, 2356.21, -5662.21)),
        *((609, 2358.17, -5663.21), (609, 2355.05, -5661.7)),
    }
)


def spot_of(point: Point) -> Spot:
    return point.map, point.x, point.y


@dataclass
class Crowds:
    arrivals: dict[Spot, None] = field(default_factory=dict)
    _spots: dict[str, Spot] = field(default_factory=dict)
    """Where each idle bot stands, by its key."""
    _standing: dict[Spot, dict[str, bool]] = field(default_factory=dict)
    """The idle bots on each point, and whether each has stayed long."""
    _hanging: set[Spot] = field(default_factory=set)
    """The points found to hold a crowd. Each stays so until its last bot has been freed."""

    def place(self, key: str, spot: Spot | None, stayed_long: bool) -> list[str]:
        """Note where a bot stands idle, if anywhere. Returns the bots to be judged again."""
        old = self._spots.get(key)
        if old and old != spot:
            del self._spots[key], self._standing[old][key]
            if not self._standing[old]:
                del self._standing[old]
                self._hanging.discard(old)
        if not spot:
            return []
        self._spots[key], here = spot, self._standing.setdefault(spot, {})
        here[key] = stayed_long
        if stayed_long and spot not in self._hanging and sum(here.values()) >= SMALLEST_CROWD:
            self._hanging.add(spot)
            return [other for other in here if other != key]
        return []

    def add_arrival(self, spot: Spot) -> list[str]:
        """Returns the bots to be judged again."""
        if spot in self.arrivals:
            return []
        self.arrivals[spot] = None
        if len(self.arrivals) > MOST_ARRIVALS:
            del self.arrivals[next(iter(self.arrivals))]
        return list(self._standing.get(spot, ()))

    def size(self, key: str) -> int:
        """How many idle bots stand where this one does; 0 where teleports arrive."""
        spot = self._spots.get(key)
        return (
            0 if not spot or spot in self.arrivals or spot in STARTS else len(self._standing[spot])
        )

    def hangs(self, key: str) -> bool:
        spot = self._spots.get(key)
        return bool(spot in self._hanging and self.size(key) and self._standing[spot][key])

    def may_hang(self, key: str) -> bool:
        return self.size(key) >= SMALLEST_CROWD and not self._standing[self._spots[key]][key]
