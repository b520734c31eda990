"""One server's bots at work: the roster, the polling and the orders, over any one connection."""

import asyncio
from collections.abc import Callable

import msgspec

from console.playerbots.client import Client
from console.playerbots.dispatcher import Dispatcher
from console.playerbots.model import Model
from console.playerbots.poller import DEFAULT_BUDGET, Poller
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
        self.dispatcher = Dispatcher(model, notes, self.poller if confirm else None)
        self._confirm = confirm

    def enrol(self, server: str, roster: Roster) -> None:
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

    async def greet(self, client: Client) -> None:
        """Find out which kind of server this is."""
        stock = not await client.is_extended()
        kind = "a stock server: read-only, by GUID" if stock else "an extended server"
        client.link.note("server", kind, lasting=True, stock=stock)

    async def run(self, client: Client) -> None:
        """Poll and send orders until cancelled. Raises `LinkError` if the server is lost."""
        work = [self.dispatcher.run(client), *([self.poller.run(client)] if self._confirm else [])]
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
