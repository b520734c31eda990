"""Sends orders one at a time, spaced out, and never twice."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from console.errors import UsageError
from console.playerbots import effects, orders, protocol
from console.playerbots.client import PlayerbotsClient
from console.playerbots.model import Model
from console.playerbots.poller import Poller
from console.wire.link import Link

GAP_BETWEEN_BOTS = 0.05
MAX_QUEUED_FOR_BOT = 24


class OrderQueue:
    def __init__(self, model: Model, notes: Link, poller: Poller | None) -> None:
        """Without a poller, nothing is asked to confirm the orders."""
        self._model = model
        self._notes = notes
        self._poller = poller
        self._queues: dict[str, deque[str]] = {}
        self._sent_at: dict[str, float] = {}
        self._wake = asyncio.Event()

    def check(self, bots: Sequence[str], order: str) -> list[str]:
        """The texts that `order` is sent as. Raises if it cannot go to these bots."""
        texts = orders.prepare(order)
        longest = max(bots, key=lambda name: len(name.encode()))
        for text in texts:
            protocol.encode(self._line(longest, text))
        for name in bots:
            if protocol.is_guid(name):
                raise UsageError(f"orders need a bot's name, and {name} is a GUID")
            if len(self._queues.get(name, ())) + len(texts) > MAX_QUEUED_FOR_BOT:
                raise UsageError(f"{name} may have at most {MAX_QUEUED_FOR_BOT} orders queued")
        self.refuse_blind_wipe(bots, order)
        return texts

    def refuse_blind_wipe(self, bots: Sequence[str], order: str) -> None:
        if "wipe" in (part.partition(" ")[0] for part in orders.parts(order)):
            for name in bots:
                bot = self._model.bots.get(name.casefold())
                if not bot or not bot.trace:
                    raise UsageError(
                        "wipe crashes the server if the bot has no master, "
                        f"and {name} has no trace to show that it is grouped with one"
                    )

    def queue(self, bots: Sequence[str], order: str) -> list[str]:
        """Queue an order, and return what is sent. One that is already next is not added again."""
        texts = self.check(bots, order)
        takers = [name for name in bots if not self._ends_with(name, texts)]
        for text in texts if takers else ():
            self._notes.note("queued", f"queued {text}", bots=takers, order=text)
            for name in takers:
                self._queues.setdefault(name, deque()).append(text)
        self._wake.set()
        return texts

    def drop_queued(self, why: str) -> None:
        self._queues.clear()
        if any(order.fate == "queued" for order in self._model.orders):
            self._notes.note("dropped", f"not sent: {why}")

    async def run(self, client: PlayerbotsClient) -> None:
        clock = client.link.journal.now
        try:
            while True:
                self._wake.clear()
                recent = clock() - orders.SPACING
                self._sent_at = {name: t for name, t in self._sent_at.items() if t > recent}
                if name := next((each for each in self._queues if each not in self._sent_at), None):
                    await self._send(client, name)
                    continue
                rest = min(self._sent_at.values()) - recent if self._queues else None
                with suppress(TimeoutError):
                    async with asyncio.timeout(rest):
                        await self._wake.wait()
        finally:
            self.drop_queued("the connection closed")

    def _ends_with(self, name: str, texts: list[str]) -> bool:
        # Two flips are not the same as one.
        flips = any("~" in text for text in texts)
        return not flips and list(self._queues.get(name, ()))[-len(texts) :] == texts

    def _line(self, name: str, text: str) -> str:
        model = self._model
        return protocol.order_line(name, model.master, orders.with_prefix(text, model.prefix))

    async def _send(self, client: PlayerbotsClient, name: str) -> None:
        queue = self._queues.pop(name)
        if name.casefold() not in self._model.bots:
            return
        text = queue.popleft()
        if queue:
            self._queues[name] = queue
        before = effects.queries_before(text) if self._poller else []
        await client.submit([*(f"{query},{name}" for query in before), self._line(name, text)])
        now = self._sent_at[name] = client.link.journal.now()
        gap = GAP_BETWEEN_BOTS
        if self._poller:
            self._poller.charge(len(before), now)
            self._poller.wake()
            # Leave most of the budget for looking at the effects, and at the screen's rows.
            gap = max(gap, 3 * len(before) / self._poller.budget)
        await asyncio.sleep(gap)
