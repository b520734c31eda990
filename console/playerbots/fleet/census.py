"""Counts of a fleet, each with how much of the fleet it rests on."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

from console.playerbots.fleet.bot import Bot

Facet = Literal["state", "level", "class", "zone", "spot"]
SPOT_YARDS = 5
SMALLEST_CLUSTER = 5


class Tally(NamedTuple):
    """One point of the trend."""

    t: float
    seen: int
    dead: int
    fighting: int
    troubled: int


class Coverage(NamedTuple):
    """Of the bots that may be online, how many have had their health and their place read."""

    bots: int
    health: int
    place: int

    @property
    def whole(self) -> bool:
        return self.health == self.place == self.bots

    def share(self, count: int) -> str:
        """Rounded down, so that 100% means all."""
        return f"{count * 100 // max(self.bots, 1)}%"

    def __str__(self) -> str:
        return f"health of {self.share(self.health)} seen, place of {self.share(self.place)}"


def _level(bot: Bot) -> str:
    level = bot.level
    if level is None:
        return ""
    return str(level) if level >= 80 else f"{max(level // 10 * 10, 1)}-{level // 10 * 10 + 9}"


def _spot(bot: Bot) -> str:
    at = bot.position
    if bot.missing or not at:
        return ""
    x, y = (round(yards / SPOT_YARDS) * SPOT_YARDS for yards in (at.x, at.y))
    return f"{bot.zone} {x}, {y}"


FACETS: dict[Facet, Callable[[Bot], str]] = {
    "state": lambda bot: bot.likely_state,
    "level": _level,
    "class": lambda bot: bot.bot_class,
    "zone": lambda bot: "" if bot.missing else bot.zone,
    "spot": _spot,
}
"""The bar that a bot belongs to under each heading; "" while that is not known."""


def in_facet(bot: Bot, facet: Facet, value: str) -> bool:
    return FACETS[facet](bot) == value and (facet == "state" or not bot.missing)


def count(bots: Collection[Bot], facet: Facet) -> tuple[list[tuple[str, int]], int, int]:
    """The bars under one heading, how many bots they rest on, and how many they could."""
    if facet != "state":
        bots = [bot for bot in bots if not bot.missing]
    counts = Counter(map(FACETS[facet], bots))
    seen = len(bots) - counts.pop("", 0)
    bars = counts.most_common()
    if facet == "level":
        bars.sort(key=lambda bar: int(bar[0].partition("-")[0]))
    elif facet == "spot":
        bars = [bar for bar in bars if bar[1] >= SMALLEST_CLUSTER]
    return bars, seen, len(bots)


def coverage(bots: Iterable[Bot]) -> Coverage:
    present = [bot.readings for bot in bots if not bot.missing]
    health = sum("hp" in readings for readings in present)
    return Coverage(len(present), health, sum("position" in readings for readings in present))


def tally(bots: Collection[Bot], t: float) -> Tally:
    states = Counter(bot.likely_state for bot in bots)
    seen = len(bots) - states[""] - states["offline"]
    return Tally(t, seen, states["dead"], states["combat"], sum(bool(b.problems) for b in bots))
