"""Sends orders one at a time, spaced out, and never twice."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from console.errors import LinkError, QuarterdeckError, UsageError
from console.playerbots.fleet.bot import Bot, Order
from console.playerbots.fleet.poller import Poller
from console.playerbots.model import Model
from console.playerbots.orders import fates, guards, syntax
from console.playerbots.routes import Routes
from console.wire.link import Link

GAP_BETWEEN_BOTS = 0.05
# A refresh runs a blocking query for each of the server's bot accounts.
GAP_AFTER_REFRESH = 1.0
MAX_QUEUED_FOR_BOT = 24


class Queued(NamedTuple):
    text: str
    gm: bool
    problem: str = ""
    """The kind of problem that it is meant to mend, if the console chose it."""

    @property
    def facts(self) -> dict[str, Any]:
        return {"order": self.text, "gm": True} if self.gm else {"order": self.text}


class OrderQueue:
    def __init__(self, model: Model, notes: Link, poller: Poller | None) -> None:
        """Without a poller, nothing is asked to confirm the orders."""
        self._model = model
        self._notes = notes
        self._poller = poller
        self._queues: dict[str, deque[Queued]] = {}
        self._sent_at: dict[str, float] = {}
        self._wake = asyncio.Event()
        self.losses: list[str] = []
        """The first failure of a route under an order, if there has been one."""

    def check(self, routes: Routes, bots: Sequence[Bot], order: str, gm: bool = False) -> list[str]:
        """The texts that `order` is sent as. Raises `UsageError` if it cannot go to these bots.

        With `gm` it is a remedy, `login`, `logout` or `invite`, and not words for the bot.
        """
        why = routes.why_not(order, gm)
        if why:
            raise UsageError(f"Not sent: {why}")
        texts = [order] if gm else syntax.prepare(order)
        if not gm:
            syntax.wipes(order)
        for bot in bots:
            for text in texts:
                routes.check(bot, text, gm)
            if len(self._queues.get(bot.key, ())) + len(texts) > MAX_QUEUED_FOR_BOT:
                raise UsageError(f"{bot.name} may have at most {MAX_QUEUED_FOR_BOT} orders queued")
        return texts

    def queue(
        self, routes: Routes, bots: Sequence[Bot], order: str, gm: bool = False, problem: str = ""
    ) -> list[str]:
        """Queue an order, and return what is sent. One that is already next is not added again."""
        texts = self.check(routes, bots, order, gm)
        added = [Queued(text, gm, problem) for text in texts]
        takers = [bot for bot in bots if not self._ends_with(bot, added)]
        for each in added if takers else ():
            names = [bot.given_name for bot in takers]
            self._notes.note("queued", f"queued {each.text}", bots=names, **each.facts)
            for bot in takers:
                self._queues.setdefault(bot.key, deque()).append(each)
        self._wake.set()
        return texts

    def drop_queued(self, why: str) -> None:
        self._queues.clear()
        if any(order.fate == "queued" for order in self._model.book.orders):
            self._notes.note("dropped", f"not sent: {why}")

    async def run(self, routes: Routes) -> None:
        clock = self._notes.journal.now
        try:
            while True:
                self._wake.clear()
                recent = clock() - syntax.SPACING
                self._sent_at = {key: t for key, t in self._sent_at.items() if t > recent}
                key = next((each for each in self._queues if each not in self._sent_at), None)
                if key:
                    await self._send_next(routes, key)
                    continue
                rest = min(self._sent_at.values()) - recent if self._queues else None
                with suppress(TimeoutError):
                    async with asyncio.timeout(rest):
                        await self._wake.wait()
        finally:
            self.drop_queued("the connection closed")

    def _ends_with(self, bot: Bot, added: list[Queued]) -> bool:
        # Two flips are not the same as one.
        flips = any("~" in each.text for each in added)
        return not flips and list(self._queues.get(bot.key, ()))[-len(added) :] == added

    async def _send_next(self, routes: Routes, key: str) -> None:
        queue, bot = self._queues.pop(key), self._model.bots.get(key)
        if not bot:
            return
        text, gm, problem = queued = queue.popleft()
        if queue:
            self._queues[key] = queue
        order = Order(bot.name, text, 0, gm=gm, stock=self._model.record.stock)
        before = fates.queries_before(order) if self._poller else []
        before = list(dict.fromkeys([*before, *guards.queries_for(text, gm, problem)]))
        asked_at = self._notes.journal.now()
        await routes.ask((query, bot) for query in before)
        try:
            guards.require_need(bot, text, gm, problem, asked_at)
            if not gm and syntax.wipes(text):
                await routes.require_master(bot)
            await routes.send(bot, text, gm)
        except QuarterdeckError as error:
            if isinstance(error, LinkError) and not self.losses:
                self.losses.append(str(error))
            # One that did leave has had its fate from its link's frames.
            if self._model.book.queued(key, text, gm) and queued not in queue:
                needless = isinstance(error, guards.Needless)
                why = f"{error}, so nothing was sent" if needless else f"not sent: {error}"
                self._notes.note("unsent", why, bot=key, needless=needless, **queued.facts)
        now = self._sent_at[key] = self._notes.journal.now()
        gap = GAP_AFTER_REFRESH if (text, gm) == ("refresh", True) else GAP_BETWEEN_BOTS
        if self._poller:
            self._poller.charge(len(before), now)
            self._poller.wake()
            # Leave most of the budget for looking at the effects, and at the screen's rows.
            gap = max(gap, 3 * len(before) / self._poller.budget)
        await asyncio.sleep(gap)
