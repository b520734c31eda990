"""One server's bots at work: the roster, the polling and the orders, over any one connection."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import msgspec

from console.errors import LinkError
from console.playerbots.client import PlayerbotsClient, Reply
from console.playerbots.model import Model
from console.playerbots.order_queue import OrderQueue
from console.playerbots.poller import DEFAULT_BUDGET, Poller
from console.playerbots.protocol import query_line
from console.playerbots.replies import Health
from console.playerbots.roster import Roster
from console.wire.link import Link


class Fleet:
    def __init__(
        self, model: Model, notes: Link, budget: float = DEFAULT_BUDGET, confirm: bool = True
    ) -> None:
        """`model` must be fed the frames of `notes` and of each client."""
        self.model = model
        self.notes = notes
        self.server = ""
        self.roster = Roster()
        self.poller = Poller(model, budget)
        self.order_queue = OrderQueue(model, notes, self.poller if confirm else None)
        self._confirm = confirm

    def use_roster(self, server: str, roster: Roster) -> None:
        self.server, self.roster = server, roster
        self.edit(lambda _: None)

    def edit(self, change: Callable[[Roster], object]) -> None:
        change(self.roster)
        self.notes.note(
            "roster",
            f"{len(self.roster.bots)} bots in the roster of {self.server}",
            lasting=True,
            server=self.server,
            roster=msgspec.json.decode(msgspec.json.encode(self.roster)),
        )
        self.poller.wake()

    async def greet(self, client: PlayerbotsClient) -> None:
        """Find out which kind of server this is."""
        stock = not await client.is_extended()
        kind = "a stock server: read-only, by GUID" if stock else "an extended server"
        client.link.note("server", kind, lasting=True, stock=stock)

    async def run(self, client: PlayerbotsClient) -> None:
        """Poll and send orders until cancelled. Raises `LinkError` when the server is lost."""

        async def watch_link() -> None:
            raise LinkError(await client.link.wait_closed())

        work = [watch_link(), self.order_queue.run(client)]
        if self._confirm:
            work.append(self.poller.run(client))
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def ask_each(
        self, client: PlayerbotsClient, query: str, bots: Sequence[str]
    ) -> list[Reply]:
        """Ask a query of many bots, on half of the budget."""
        replies: list[Reply] = []
        size = self._batch_size()
        for start in range(0, len(bots), size):
            lines = [query_line(query, bot) for bot in bots[start : start + size]]
            self.poller.charge(len(lines), self.notes.journal.now())
            replies += await asyncio.gather(*(client.submit([line]) for line in lines))
            await asyncio.sleep(2 * len(lines) / self.poller.rate)
        return replies

    async def bots_among(self, client: PlayerbotsClient, names: Sequence[str]) -> list[str]:
        """The names or GUIDs that belong to bots that are online."""
        replies = await self.ask_each(client, "hp", names)
        return [reply.request.bot for reply in replies if isinstance(reply.value, Health)]

    async def scan(
        self, client: PlayerbotsClient, guids: range, add: Callable[[list[str]], Awaitable[object]]
    ) -> int:
        """Pass the GUIDs that answer to `add`, some at a time, and return how many did."""
        tried = count = 0
        found: list[str] = []
        try:
            while tried < len(guids):
                progress = [tried, len(guids), count]
                self.notes.note("scan", f"scanned {tried} of {len(guids)}", progress=progress)
                batch = guids[tried : tried + 3 * self._batch_size()]
                answered = await self.bots_among(client, [str(guid) for guid in batch])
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
        return max(1, round(self.poller.rate / 10))
