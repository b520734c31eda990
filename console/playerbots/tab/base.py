"""What the tab's groups of commands share: the fleet, the selection and the saved files."""

import asyncio
from collections.abc import Callable
from typing import Literal

from console.commands import Candidates
from console.errors import LinkError, UsageError
from console.pane import Shell
from console.playerbots.bot import Bot
from console.playerbots.client import Client
from console.playerbots.fleet import Fleet
from console.playerbots.model import Model
from console.playerbots.roster import Playbook, Roster, playbook_store, roster_store
from console.playerbots.tab.detail_view import PageName
from console.playerbots.tab.filtered_rows import Listing
from console.playerbots.tab.map_view import Chart
from console.playerbots.tab.strategy_view import Switches
from console.system_pane import SystemPane
from console.wire.link import Link
from widgets.rows import RowList

View = Literal["bots", "problems", "map", "orders", "strategies", "detail"]


class FleetPane(SystemPane[Model]):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        notes = Link(self.journal, name, "roster")
        self.fleet = Fleet(self.live, notes, max(self.options["poll-budget"], 1))
        self.client: Client | None = None
        self.playbook = Playbook()
        self.starting_bots: list[str] = []
        """The sandbox's own bots, which are in its roster without being saved."""
        self.showing: View = "bots"
        self.listing = Listing()
        self.chart = Chart()
        self.switches = Switches()
        self.order_rows = RowList()
        self.page: PageName = "overview"
        self.page_top = 0
        self.page_filter = ""
        self.scanning: asyncio.Task[None] | None = None
        self._saving = asyncio.Lock()

    @property
    def bot(self) -> Bot | None:
        self.listing.update(self.model, self.now)
        return self.model.bots.get(self.listing.selected)

    def selected_bot(self) -> Bot:
        if bot := self.bot:
            return bot
        raise UsageError("No bot is selected; :add one, or clear the filter")

    def chosen_bots(self, group: str | None = None) -> list[Bot]:
        """A group's bots, or else the marked ones, or else the selected one."""
        bots = self.model.bots
        if group is not None:
            name = group.removeprefix("@").casefold()
            if name == "all" and bots:
                return list(bots.values())
            if members := [b for b in bots.values() if name in map(str.casefold, b.groups)]:
                return members
            raise UsageError(f"There is no group {group!r}; mark bots, then :group NAME")
        marked = [bot for key, bot in bots.items() if key in self.listing.marked]
        return marked or [self.selected_bot()]

    def group_names(self, _: str = "") -> Candidates:
        groups = {group for bot in self.model.bots.values() for group in bot.groups}
        return [*sorted(groups), "all"]

    def connected_client(self) -> Client:
        if not self.client:
            raise LinkError("Not connected, so nothing was sent")
        return self.client

    async def edit_roster(self, change: Callable[[Roster], object]) -> None:
        """Change the roster here and in its file."""
        if not self.fleet.server:
            raise UsageError("The roster is not open yet")
        self.fleet.edit(change)
        store, starting = roster_store(self.fleet.server), self.starting_bots

        def change_saved(saved: Roster) -> None:
            saved.add(starting)
            change(saved)

        async with self._saving:
            await asyncio.to_thread(store.update, change_saved)

    async def edit_playbook(self, change: Callable[[Playbook], object]) -> None:
        async with self._saving:
            await asyncio.to_thread(playbook_store().update, change)
        change(self.playbook)
