"""Counts of a fleet, each with how much of the fleet it rests on."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Literal, NamedTuple

from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.crowds import SMALLEST_CROWD
from console.playerbots.fleet.progress import HOUR

Facet = Literal[
    "state", "level", "class", "zone", "spot", "deaths", "gains", "stalled", "die", "stick"
]
SPOT_YARDS = 5
STICKING_YARDS = 50
HOURS_SHOWN = 6
PLACES_SHOWN = 4


class Tally(NamedTuple):
    """One point of the trend."""

    t: float
    seen: int
    dead: int
    fighting: int
    troubled: int


class Coverage(NamedTuple):
    """How much of a fleet a verdict rests on."""

    listed: int = 0
    offline: int = 0
    online: int = 0
    read: int = 0
    """The online bots whose health is known, and none of whose answers was of no use."""
    placed: int = 0
    judged: int = 0
    """The bots read that have a problem, or are known to have none."""

    @property
    def whole(self) -> bool:
        return self.read == self.placed == self.listed - self.offline

    @property
    def deserted(self) -> bool:
        return 0 < self.listed == self.offline

    def __str__(self) -> str:
        return (
            f"{self.listed:,} listed, {self.online:,} online, {self.read:,} read, "
            f"{self.judged:,} judged"
        )


def _level(bot: Bot) -> str:
    level = bot.level
    if level is None:
        return ""
    return str(level) if level >= 80 else f"{max(level // 10 * 10, 1)}-{level // 10 * 10 + 9}"


def _spot(bot: Bot, step: int = SPOT_YARDS) -> str:
    at = bot.position
    if bot.missing or not at:
        return ""
    x, y = (round(yards / step) * step for yards in (at.x, at.y))
    return f"{bot.zone} {x}, {y}"


def place_name(bot: Bot, trouble: str) -> str:
    """Where a bot sticks, or the zone where it died: its ghost is soon elsewhere."""
    if trouble == "stuck":
        return _spot(bot, STICKING_YARDS)
    return bot.zone if bot.read_at("position") > bot.state_since - 1 else ""


def _hours(kind: str, bot: Bot, now: float) -> list[str]:
    ages = (int(max(now - each.t, 0) // HOUR) for each in bot.progress.events if each.kind == kind)
    return [f"{age}-{age + 1} h ago" if age else "last hour" for age in ages if age < HOURS_SHOWN]


def _places(kind: str, bot: Bot, now: float) -> list[str]:
    return [each.place for each in bot.progress.events if each.kind == kind and each.place]


def _stalled(bot: Bot, now: float) -> list[str]:
    stalled = ["gain nothing"] if bot.progress.gains_nothing else []
    return [*stalled, "keep dying"] if bot.progress.keeps_dying(now) else stalled


FACETS: dict[Facet, Callable[[Bot], str]] = {
    "state": lambda bot: bot.likely_state,
    "level": _level,
    "class": lambda bot: bot.bot_class,
    "zone": lambda bot: "" if bot.missing else bot.zone,
    "spot": _spot,
}
"""The bar that a bot belongs to under each heading; "" while that is not known."""


HISTORIES: dict[Facet, Callable[[Bot, float], list[str]]] = {
    "deaths": partial(_hours, "dead"),
    "gains": partial(_hours, "level"),
    "stalled": _stalled,
    "die": partial(_places, "dead"),
    "stick": partial(_places, "stuck"),
}
"""The bars that a bot's past adds to under each heading, once for each event."""


def in_facet(bot: Bot, facet: Facet, value: str, now: float) -> bool:
    if facet in HISTORIES:
        return value in HISTORIES[facet](bot, now)
    return FACETS[facet](bot) == value and (facet == "state" or not bot.missing)


def count(
    bots: Collection[Bot], facet: Facet, now: float
) -> tuple[list[tuple[str, int]], int, int]:
    """The bars under one heading, how many bots they rest on, and how many they could."""
    if facet in HISTORIES:
        events = Counter(value for bot in bots for value in HISTORIES[facet](bot, now))
        if facet in ("die", "stick"):
            return events.most_common(PLACES_SHOWN), 0, 0
        return sorted(events.items(), key=lambda bar: (bar[0] != "last hour", bar[0])), 0, 0
    if facet != "state":
        bots = [bot for bot in bots if not bot.missing]
    counts = Counter(map(FACETS[facet], bots))
    seen = len(bots) - counts.pop("", 0)
    bars = counts.most_common()
    if facet == "level":
        bars.sort(key=lambda bar: int(bar[0].partition("-")[0]))
    elif facet == "spot":
        bars = [bar for bar in bars if bar[1] >= SMALLEST_CROWD]
    return bars, seen, len(bots)


def coverage(bots: Collection[Bot]) -> Coverage:
    online = [bot for bot in bots if bot.online]
    read = [bot for bot in online if "hp" in bot.readings and not (bot.problems and bot.unreadable)]
    placed, judged = sum("position" in bot.readings for bot in read), sum(b.judged for b in read)
    offline = sum(bool(bot.missing) for bot in bots)
    return Coverage(len(bots), offline, len(online), len(read), placed, judged)


def tally(bots: Collection[Bot], t: float) -> Tally:
    states = Counter(bot.likely_state for bot in bots)
    seen = len(bots) - states[""] - states["offline"]
    return Tally(t, seen, states["dead"], states["combat"], sum(bool(b.problems) for b in bots))
