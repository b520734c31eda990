"""Keeps the model fresh within a budget of queries a second, what is on the screen first.

The poller works in turns, each with room for a few queries. `SOURCES` names everything that wants
some of that room, which goes by priority. So that none starves, each source also earns credit at
its share of the budget, and one that has saved enough goes ahead of all priorities. A source yields
only what is due, so a small fleet leaves most of the budget unspent and the poller sleeps.
"""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from console.playerbots import protocol
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.model import Model
from console.playerbots.orders import fates
from console.playerbots.port.replies import Target
from console.playerbots.routes import Ask, Routes

DEFAULT_BUDGET = 50
# With little to ask, everything is asked together once a beat, and the console sleeps between.
BEAT = 1.6
HIDDEN_BEAT = 8
# The key that woke the poller shows on screen first.
PAINT_SECONDS = 0.005
BUSY_BEAT = 0.1
SLOW_BATCH = 0.5
MAX_SLOWDOWN = 32
# The share of the budget that is left for health once the other sources have had theirs.
VITAL_SHARE = 0.94
# How many turns' room the health round may save up beyond that at which it goes ahead.
SAVED_TURNS = 2
# One `hp` finds the dead, the hurt and the fighting, so every bot gets one this often, on at most
# this share of the budget.
HEALTH_SWEEP_SECONDS = 165
HEALTH_SWEEP_SHARE = 0.62
SUSPECT_SECONDS = 5.5
LOGGED_OUT_SECONDS = 900
SWEEP_STEP = 150
WATCH_SECONDS = 0.5
LATE_WATCH_SECONDS = 5

NO_TARGET = Target(None)
VITALS = ("hp", "state")
Periods = Mapping[str, float]
"""How many seconds old each query's answer may get. `values` is in none: it is never polled."""
VISIBLE: Periods = {"position": 3, "action": 4.5, "who": 300, "target": 15, "strategy": 9}
SELECTED: Periods = {"position": 1.5, "action": 1.5, "target": 4.5, "strategy": 3, "who": 60}
SWEEPS: Sequence[Periods] = (
    {"position": 9},
    {"hp": 9, "state": 9, "strategy": 18, "action": 18},
    {"position": 9},
    {"hp": 9, "who": 300, "stats": 45},
)


class Source(NamedTuple):
    """Something that wants queries asked."""

    name: str
    share: float
    """The part of the budget that it is sure of."""
    priority: int
    """The lowest goes first."""
    goes_ahead_at: int = 1
    """How many queries it must have earned to go ahead of its priority."""
    share_only: bool = False
    """Whether it leaves spare room to the others."""


SOURCES = (
    Source("visible health", 0, 1),
    Source("health round", HEALTH_SWEEP_SHARE, 2, goes_ahead_at=20, share_only=True),
    Source("suspects", 0.025, 3),
    Source("orders", 0.03, 4),
    Source("requests", 0.005, 5),
    Source("visible details", 0.015, 6),
    Source("sweep", 0.015, 7),
)


@dataclass(frozen=True)
class Attention:
    """What the person is looking at. Bots are named by their keys in the model."""

    shown: bool = False
    visible: tuple[str, ...] = ()
    selected: str = ""
    details: tuple[str, ...] = ()
    """The further queries that are shown for the selected bot."""
    mapped: tuple[str, ...] = ()
    """The bots on the map, whose targets and destinations are drawn."""


class Poller:
    def __init__(self, model: Model, budget: float = DEFAULT_BUDGET) -> None:
        self.budget = budget
        self.slowdown = 1.0
        """What the budget is divided by while the server is slow."""
        self._model = model
        self._attention = Attention()
        self._wake = asyncio.Event()
        self._requested: deque[tuple[str, str]] = deque()
        self._health_round: deque[str] = deque()
        self._never_read: deque[str] = deque()
        self._roster_changes = -1
        self._credits = dict.fromkeys(SOURCES, 0.0)
        self._chosen_at = 0.0
        self._sweep: Iterator[tuple[str, Periods]] = iter(())
        self._spent_until = 0.0

    @property
    def rate(self) -> float:
        return self.budget / self.slowdown

    @property
    def _health_share(self) -> float:
        return min(len(self._model.bots) / HEALTH_SWEEP_SECONDS / self.rate, HEALTH_SWEEP_SHARE)

    def set_visible(self, attention: Attention) -> None:
        if attention != self._attention:
            self._attention = attention
            self.wake()

    def wake(self) -> None:
        self._wake.set()

    def on_screen(self) -> list[str] | None:
        """The keys of the bots in view, or None while the tab is hidden."""
        attention = self._attention
        return [attention.selected, *attention.visible] if attention.shown else None

    def request(self, query: str, bot: Bot) -> None:
        """Ask once, ahead of the background sweep."""
        if (query, bot.key) not in self._requested:
            self._requested.append((query, bot.key))
            self.wake()

    def charge(self, queries: int, now: float) -> None:
        """Count queries against the budget, whoever sent them."""
        self._spent_until = max(self._spent_until, now) + queries / self.rate

    async def run(self, routes: Routes, clock: Callable[[], float]) -> None:
        seconds = BUSY_BEAT
        while True:
            if self._spent_until > clock():
                await asyncio.sleep(self._spent_until - clock())
            self._wake.clear()
            started = clock()
            room = max(2, round(self.rate * seconds))
            asks, busy = self.choose(started, room)
            if asks:
                self.charge(len(asks), started)
                await routes.ask(asks)
                self._adapt(clock() - started)
            seconds = min(max(BUSY_BEAT, clock() - started), SLOW_BATCH / 2)
            looked_at = self._attention.shown or self._model.book.watched
            if looked_at and (busy or len(asks) >= room):
                self._spent_until = max(self._spent_until, started + BUSY_BEAT / 2)
                continue
            rest = self._rest(clock())
            with suppress(TimeoutError):
                async with asyncio.timeout(rest):
                    await self._wake.wait()
                    await asyncio.sleep(PAINT_SECONDS)
            seconds = min(max(BUSY_BEAT, clock() - started), 0.8)

    def choose(self, now: float, room: int) -> tuple[list[Ask], bool]:
        """About `room` queries to ask now, and whether the sweep has more bots to look at."""
        chosen: dict[tuple[str, str], Bot] = {}
        wants, credits = self._wants(now), self._credits

        def take(source: Source, most: float) -> None:
            before = len(chosen)
            limit = min(room, before + int(most))
            for group in wants[source.name] if before < limit else ():
                chosen.update(((query, bot.key), bot) for query, bot in group)
                if len(chosen) >= limit:
                    break
            credits[source] = max(0, credits[source] - (len(chosen) - before))

        self._earn(now, room)
        for source in sorted(SOURCES, key=lambda each: each.share):
            if credits[source] >= source.goes_ahead_at:
                take(source, credits[source])
        for source in sorted(SOURCES, key=lambda each: each.priority):
            take(source, credits[source] if source.share_only else room)
        return _state_before_strategy(chosen), len(self._model.bots) > SWEEP_STEP and bool(chosen)

    def _wants(self, now: float) -> dict[str, Iterator[list[Ask]]]:
        """For each source, its queries that are due, in groups that are asked together."""
        return {
            "health round": chain(self._unseen(now), self._health_swept(now)),
            "visible health": self._vitals(now),
            "orders": self._watches(now),
            "suspects": self._suspects(now),
            "requests": self._asked_for(),
            "visible details": self._nearby(now),
            "sweep": chain(self._unseen(now), self._swept(now)),
        }

    def _earn(self, now: float, room: int) -> None:
        # By the clock, so that a late turn of the loop does not lengthen the round.
        queries, self._chosen_at = min(now - self._chosen_at, 1) * self.rate, now
        for source, credit in self._credits.items():
            share = self._health_share if source.share_only else source.share
            most = source.goes_ahead_at + (SAVED_TURNS * room if source.share_only else 1)
            self._credits[source] = min(credit + queries * share, most)

    def _adapt(self, elapsed: float) -> None:
        factor = 2 if elapsed > SLOW_BATCH else 0.9 if elapsed < SLOW_BATCH / 2 else 1
        self.slowdown = min(max(1, self.slowdown * factor), MAX_SLOWDOWN)

    def _rest(self, now: float) -> float:
        if self._model.book.watched:
            return WATCH_SECONDS
        if not self._attention.shown:
            return HIDDEN_BEAT
        oldest = max((bot.age(now) for bot in self._on_screen()), default=0)
        return max(BUSY_BEAT, BEAT - oldest)

    def _bots(self, keys: Sequence[str]) -> list[Bot]:
        return [self._model.bots[key] for key in keys if key in self._model.bots]

    def _on_screen(self) -> list[Bot]:
        return self._bots([self._attention.selected, *self._attention.visible])

    def _vitals(self, now: float) -> Iterator[list[Ask]]:
        bots = sorted(self._on_screen(), key=lambda bot: -bot.age(now))
        # A few rows are refreshed together, so that they need one wake and one redraw.
        together = len(bots) * len(VITALS) < self.rate * 0.6
        due = bool(bots) and together and bots[0].age(now) >= BEAT - BUSY_BEAT
        # Where the budget cannot pay for both, the health shows the state well enough.
        ample = len(bots) * len(VITALS) / BEAT <= self.rate * (VITAL_SHARE - self._health_share)
        for bot in bots:
            if bot.age(now) >= (BUSY_BEAT if due else BEAT):
                both = ample and not bot.missing
                yield [(query, bot) for query in VITALS[: 2 if both else 1]]

    def _suspects(self, now: float) -> Iterator[list[Ask]]:
        suspects = self._model.record.suspects.items()
        # One `state` settles whether a bot is dead, so those come first.
        dying = (item for item in suspects if item[1] == ("state",))
        for key, queries in [*islice(dying, SWEEP_STEP), *islice(suspects, SWEEP_STEP)]:
            bot = self._model.bots[key]
            once = len(queries) == 1
            if once or now - min(map(bot.read_at, queries)) >= SUSPECT_SECONDS:
                yield [(query, bot) for query in queries]

    def _unseen(self, now: float) -> Iterator[list[Ask]]:
        """The bots whose health has never been read."""
        model = self._model
        if not self._never_read and self._roster_changes != model.record.roster_changes:
            self._roster_changes = model.record.roster_changes
            self._never_read.extend(model.bots)
        for _ in range(min(len(self._never_read), 4 * SWEEP_STEP)):
            bot = model.bots.get(self._never_read.popleft())
            if bot and bot.age(now) == math.inf:
                yield [("hp", bot)]

    def _health_swept(self, now: float) -> Iterator[list[Ask]]:
        """The next bots of the round."""
        bots, waiting = self._model.bots, self._health_round
        for _ in range(min(len(bots), SWEEP_STEP)):
            if not waiting:
                waiting.extend(bots)
            bot = bots.get(waiting.popleft())
            if bot and bot.age(now) >= _health_period(bot):
                yield [("hp", bot)]

    def _watches(self, now: float) -> Iterator[list[Ask]]:
        waiting = []
        for bot in self._bots(list(islice(self._model.book.watched, SWEEP_STEP))):
            for order in filter(fates.is_awaited, bot.orders):
                queries = fates.queries_after(order)
                read = bot.missing[1] if bot.missing else min(map(bot.read_at, queries))
                wait = WATCH_SECONDS - BUSY_BEAT if now - order.t < 2 else 1
                wait = LATE_WATCH_SECONDS if order.fate == "no-effect" else wait
                if now - max(read, order.t) >= wait:
                    waiting.append((max(read, order.t), [(q, bot) for q in queries]))
        yield from (asks for _, asks in sorted(waiting, key=lambda item: item[0]))

    def _asked_for(self) -> Iterator[list[Ask]]:
        while self._requested:
            query, key = self._requested.popleft()
            yield [(query, bot) for bot in self._bots([key])]

    def _nearby(self, now: float) -> Iterator[list[Ask]]:
        attention = self._attention
        periods = {**dict.fromkeys(attention.details, 4.5), **SELECTED}
        # On a tight budget, the selected bot could otherwise keep the other rows blank for good.
        for bot in self._bots([attention.selected, *attention.visible]):
            if bot.hp and not bot.missing and bot.read_at("position") == -math.inf:
                yield [("position", bot)]
        for bot in self._bots([attention.selected]):
            yield from ([ask] for _, ask in self._due(bot, periods, now))
        due = [
            item for bot in self._bots(attention.visible) for item in self._due(bot, VISIBLE, now)
        ]
        for bot in self._bots(attention.mapped):
            drawn = {"position": 3, "tpos" if bot.state == "combat" else "movement": 3}
            due += self._due(bot, drawn, now)
        yield from ([ask] for _, ask in sorted(due, key=lambda item: -item[0]))

    def _swept(self, now: float) -> Iterator[list[Ask]]:
        for _ in range(min(len(self._model.bots), SWEEP_STEP) * len(SWEEPS)):
            step = next(self._sweep, None)
            if step is None:
                keys = list(self._model.bots)
                self._sweep = ((key, periods) for periods in SWEEPS for key in keys)
                step = next(self._sweep)
            bot = self._model.bots.get(step[0])
            if bot:
                periods = {"hp": _health_period(bot)} if bot.missing else step[1]
                yield [ask for _, ask in self._due(bot, periods, now)]

    def _due(self, bot: Bot, periods: Periods, now: float) -> Iterator[tuple[float, Ask]]:
        """The overdue queries, each with how many periods old its answer is."""
        if bot.missing:
            if now - bot.missing[1] >= periods.get("hp", math.inf):
                yield 1, ("hp", bot)
            return
        urgent = suspicions(bot) if "position" in periods else {}
        for query, period in chain(periods.items(), urgent.items()):
            # Of answers that were never read, the one that is wanted most often comes first.
            lateness = min((now - bot.read_at(query)) / period, 1000 + 1 / period)
            if lateness >= 1 and not (
                self._model.record.stock and query in protocol.EXTENDED_QUERIES
            ):
                yield lateness, (query, bot)


def _health_period(bot: Bot) -> float:
    """Most of a server's own bots may be offline, and its listing tells when they log in."""
    return LOGGED_OUT_SECONDS if bot.logged_out_by_server and bot.on_port else 9


def suspicions(bot: Bot) -> Periods:
    """What else is worth asking of this bot just now."""
    state = bot.likely_state
    if state == "combat" or bot.read("target", object) not in (None, NO_TARGET):
        return {"target": 3, "strategy": 9} if state == "combat" else {"target": 1.5}
    if state == "non-combat" and bot.still_for > 0 and "stay" not in bot.active("nc"):
        looks = {"los": 3} if problems.is_following(bot) else {"los": 60}
        return {"movement": 6, "travel": 20, **looks}
    return {}


def _state_before_strategy(asks: Mapping[tuple[str, str], Bot]) -> list[Ask]:
    """`strategy` lists the present state's strategies, so it means nothing without `state`."""
    ordered: dict[tuple[str, str], Bot] = {}
    for (query, key), bot in asks.items():
        if query == "strategy":
            ordered["state", key] = bot
        ordered[query, key] = bot
    return [(query, bot) for (query, _), bot in ordered.items()]
