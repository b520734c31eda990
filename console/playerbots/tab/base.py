"""What the tab's groups of commands act on: the fleet, its connection and the saved files."""

import asyncio
from collections.abc import Callable, Sequence

from console.errors import LinkError, UsageError
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.roster import Member, Playbook, Roster, playbook_store, roster_store
from console.playerbots.fleet.runner import Fleet
from console.playerbots.model import Model
from console.playerbots.routes import Routes
from console.shell.system_pane import SystemHost
from console.wire.link import Link


class NotSaved(UsageError):
    """A change was made, but could not be written to its file."""


class FleetState:
    """The fleet, its connection and its saved files."""

    def __init__(self, host: SystemHost[Model]) -> None:
        self._host = host
        notes = Link(host.journal, "playerbots", "roster")
        self.fleet = Fleet(host.live, notes, max(host.options["poll-budget"], 1))
        self.routes: Routes | None = None
        self.playbook = Playbook()
        self.starting_bots: list[str] = []
        """The sandbox's own bots, which are in its roster without being saved."""
        self.scanning: asyncio.Task[None] | None = None
        self._saving = asyncio.Lock()

    def open_routes(self) -> Routes:
        if not self.routes:
            raise LinkError("Not connected, so nothing was sent")
        return self.routes

    def read_values(self, bot: Bot) -> None:
        if self.routes:
            self.fleet.poller.request("values", bot)

    def open_port(self) -> PlayerbotsClient:
        port = self.open_routes().port
        assert port
        return port

    async def edit_members(
        self, bots: Sequence[Bot], change: Callable[[Bot, Member], None]
    ) -> None:
        """Change what is saved of these bots. One that only the server listed joins the roster."""
        by_key = {bot.key: bot for bot in bots}

        def change_all(roster: Roster) -> None:
            roster.add(bot.given_name for bot in bots)
            for member in roster.members(by_key):
                change(by_key[member.name.casefold()], member)

        if bots:
            await self.edit_roster(change_all)

    async def edit_roster(self, change: Callable[[Roster], object]) -> None:
        """Change the roster here and in its file. If the file fails, the change holds for now."""
        if not self.fleet.server:
            raise UsageError("The roster is not open yet")
        self.fleet.edit(change)
        store, starting = roster_store(self.fleet.server), self.starting_bots

        def change_saved(saved: Roster) -> None:
            saved.add(starting)
            change(saved)

        async with self._saving:
            try:
                await asyncio.to_thread(store.update, change_saved)
            except UsageError as error:
                raise NotSaved(f"The roster is changed only until you quit: {error}") from None

    async def edit_playbook(self, change: Callable[[Playbook], object]) -> None:
        async with self._saving:
            await asyncio.to_thread(playbook_store().update, change)
        change(self.playbook)
