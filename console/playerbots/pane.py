"""The playerbots tab: its connection, and the commands and views that it holds."""

import asyncio
from collections.abc import Awaitable, Sequence

from console.commands import Candidates, Words
from console.pane import Shell
from console.playerbots import protocol
from console.playerbots.client import DEFAULT_PORT, PlayerbotsClient
from console.playerbots.model import Model
from console.playerbots.poller import Attention
from console.playerbots.roster import MAX_BOTS, playbook_store, roster_store
from console.playerbots.sandbox import characters
from console.playerbots.tab import help
from console.playerbots.tab.base import FleetState, NotSaved
from console.playerbots.tab.hints import hint
from console.playerbots.tab.layout import Layout
from console.playerbots.tab.order_commands import OrderCommands
from console.playerbots.tab.roster_commands import RosterCommands
from console.playerbots.tab.strategy_commands import StrategyCommands
from console.playerbots.tab.view_commands import ViewCommands
from console.playerbots.tab.view_state import ViewState
from console.system_pane import SystemPane
from console.tab_options import Options
from console.wire.address import parse_address
from console.wire.frame import Frame
from widgets.surface import Surface


class Pane(SystemPane[Model]):
    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (StrategyCommands, OrderCommands, ViewCommands, RosterCommands)

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        view, state = self.view, self.state = ViewState(self), FleetState(self)
        self.view_commands = ViewCommands(self, view, state)
        self.roster_commands = RosterCommands(self, view, state)
        self.order_commands = OrderCommands(
            self, view, state, self.view_commands, self.roster_commands
        )
        self.strategy_commands = StrategyCommands(self, view, state, self.order_commands)
        self._arrangement = Layout(self, view, state.fleet)
        self._master_given = ""

    def draw(self, surface: Surface) -> None:
        self._arrangement.draw(surface)

    def hint(self) -> Words:
        return hint(self.model, self.view, self.order_commands.why_no_orders())

    def suggest(self, line: str) -> Candidates:
        return self.order_commands.suggest(line)

    def fallback(self, line: str, known: Sequence[str]) -> object:
        return self.order_commands.fallback(line, known)

    def pasted(self, text: str) -> object:
        return self.roster_commands.pasted(text)

    def attend_to(self, frame: Frame) -> None:
        self.view_commands.attend_to(frame)

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        return await self.order_commands.resend(data)

    @property
    def tick(self) -> float | None:
        # While connected, each poll brings a redraw.
        return None if self.state.client or self.shared.mode == "replay" else 1

    def check_options(self, options: Options) -> None:
        if options["playerbots"]:
            parse_address(options["playerbots"], DEFAULT_PORT)
        for name in filter(None, (options["master"], *options["bot"])):
            protocol.checked_name(name)

    def state_word(self) -> str:
        if self.live.stock:
            return "stock"
        return "read-only" if self.options["read-only"] else ""

    def shown_changed(self) -> None:
        if not self.shown:
            self.state.fleet.poller.attend(Attention())

    async def session(self) -> None:
        self.check_options(self.options)
        await self._open_roster()
        address = self.target or await self.sandbox_address(
            f"--bots={self.options['sandbox-bots']}"
        )
        async with PlayerbotsClient(
            str(address), timeout=self.timeout, journal=self.journal
        ) as client:
            await self.state.fleet.greet(client)
            self.state.client = client
            self.connected()
            try:
                await self.state.fleet.run(client)
            finally:
                self.state.client = None

    async def _open_roster(self) -> None:
        count, master = min(self.options["sandbox-bots"], MAX_BOTS), self.options["master"]
        if self.target:
            server, starting = str(parse_address(self.target, DEFAULT_PORT)), []
        else:
            server = "sandbox" if count == len(characters.NAMED) else f"sandbox-{count}"
            starting = [characters.character(guid).name for guid in range(1, count + 1)]
        if server != self.state.fleet.server:
            first = not self.state.fleet.server
            self.state.playbook = await asyncio.to_thread(playbook_store().load)
            roster = await asyncio.to_thread(roster_store(server).load)
            roster.add(starting)
            self.state.starting_bots, self._master_given = starting, ""
            if not self.target:
                roster.master = characters.MASTER
            self.state.fleet.use_roster(server, roster)
            # The flags' bots belong to the server that was named beside them.
            if first and (named := self.options["bot"]):
                await self._warn_if_unsaved(self.state.edit_roster(lambda r: r.add(named)))
        if self.target and master and master != self._master_given:
            self._master_given = master
            await self._warn_if_unsaved(self.roster_commands.set_master(master))

    async def _warn_if_unsaved(self, change: Awaitable[object]) -> None:
        try:
            await change
        except NotSaved as error:
            self.show_notice(str(error), "warn")
