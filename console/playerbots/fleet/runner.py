"""One server's bots at work: the roster, the polling and the orders, over any one connection."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

import msgspec

from console.errors import LinkError
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.poller import DEFAULT_BUDGET, Poller
from console.playerbots.fleet.roster import Roster
from console.playerbots.model import Model
from console.playerbots.orders.queue import OrderQueue
from console.playerbots.port.replies import Health
from console.playerbots.protocol import query_line
from console.playerbots.routes import Ask, Routes
from console.wire.link import Link
from console.wire.waiter import run_together

LARGEST_BATCH = 200


class Fleet:
    def __init__(
        self, model: Model, notes: Link, budget: float = DEFAULT_BUDGET, confirm: bool = True
    ) -> None:
        """`model` must be fed the frames of `notes` and of each route."""
        self.model = model
        self.notes = notes
        self.server = ""
        self.roster = Roster()
        self.poller = Poller(model, budget)
        self.order_queue = OrderQueue(model, notes, self.poller if confirm else None)
        self._confirm = confirm
        self._only = False

    def use_roster(self, server: str, roster: Roster, *, only: bool = False) -> None:
        """With `only`, the bots that the server lists do not join it."""
        self.server, self.roster, self._only = server, roster, only
        self.edit(lambda _: None)

    def edit(self, change: Callable[[Roster], object]) -> None:
        change(self.roster)
        self.notes.note(
            "roster",
            f"{len(self.roster.bots)} bots in the roster of {self.server}",
            lasting=True,
            server=self.server,
            roster=msgspec.json.decode(msgspec.json.encode(self.roster)),
            only=self._only,
        )
        self.poller.wake()

    async def greet(self, port: PlayerbotsClient) -> None:
        """Find out which kind of server this is."""
        stock = not await port.is_extended()
        kind = "a stock server: its port is read-only, by GUID" if stock else "an extended server"
        port.link.note("server", kind, lasting=True, stock=stock)

    async def run(self, routes: Routes, *more: Coroutine[Any, Any, None]) -> None:
        """Poll, send orders and do `more` until cancelled. The port's loss is a `LinkError`."""

        async def watch_port() -> None:
            assert routes.port
            raise LinkError(await routes.port.link.wait_closed())

        work = [watch_port(), self.order_queue.run(routes), *more]
        if self._confirm:
            work.append(self.poller.run(routes, self.notes.journal.now))
        await run_together(*work)

    async def ask_all(self, routes: Routes, asks: Sequence[Ask], share: float = 1) -> None:
        """Ask many queries in batches, on this share of the budget."""
        size = self._batch_size()
        for start in range(0, len(asks), size):
            batch = asks[start : start + size]
            self.poller.charge(len(batch), self.notes.journal.now())
            rest = asyncio.sleep(len(batch) / self.poller.rate / share)
            await asyncio.gather(routes.ask(batch), rest)

    async def bots_among(self, port: PlayerbotsClient, names: Sequence[str]) -> list[str]:
        """The names or GUIDs that belong to bots that are online, asked on half of the budget."""
        found: list[str] = []
        size = self._batch_size()
        for start in range(0, len(names), size):
            lines = [query_line("hp", name) for name in names[start : start + size]]
            self.poller.charge(len(lines), self.notes.journal.now())
            replies = await asyncio.gather(*(port.submit([line]) for line in lines))
            found += [reply.request.bot for reply in replies if isinstance(reply.value, Health)]
            await asyncio.sleep(2 * len(lines) / self.poller.rate)
        return found

    async def scan(
        self, port: PlayerbotsClient, guids: range, add: Callable[[list[str]], Awaitable[object]]
    ) -> int:
        """Pass the GUIDs that answer to `add`, some at a time, and return how many did."""
        tried = count = 0
        found: list[str] = []
        try:
            while tried < len(guids):
                progress = [tried, len(guids), count]
                self.notes.note("scan", f"scanned {tried} of {len(guids)}", progress=progress)
                batch = guids[tried : tried + 3 * self._batch_size()]
                answered = await self.bots_among(port, [str(guid) for guid in batch])
                tried, count, found = tried + len(batch), count + len(answered), found + answered
                # Each change records the whole roster, so a long one changes seldom.
                if len(found) > len(self.roster.bots) // 10:
                    adding, found = found, []
                    await add(adding)
        finally:
            self.notes.note("scan", f"the scan ended with {count} found", progress=None)
            if found:
                await add(found)
        return count

    def _batch_size(self) -> int:
        return min(max(1, round(self.poller.rate / 10)), LARGEST_BATCH)
