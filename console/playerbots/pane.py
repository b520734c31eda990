"""The playerbots tab: its connection, and the commands and views that it holds."""

import asyncio
from collections.abc import Awaitable, Sequence

from console.errors import UsageError
from console.playerbots.access import Access
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.poller import Attention
from console.playerbots.fleet.roster import MAX_BOTS, clean_name, playbook_store, roster_store
from console.playerbots.model import Model
from console.playerbots.options import DEFAULT_PORT
from console.playerbots.routes import OPENING, Routes
from console.playerbots.sandbox import characters
from console.playerbots.tab import help, views
from console.playerbots.tab.base import FleetState, NotSaved
from console.playerbots.tab.connection import RouteKeeper
from console.playerbots.tab.layout import Layout
from console.playerbots.tab.order_commands import OrderCommands
from console.playerbots.tab.remedy_commands import RemedyCommands
from console.playerbots.tab.roster_commands import RosterCommands
from console.playerbots.tab.strategy_commands import StrategyCommands
from console.playerbots.tab.view_commands import ViewCommands
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import Candidates, Words, keyed
from console.shell.pane import Shell
from console.shell.system_pane import SystemPane
from console.tab_options import Options
from console.wire.address import parse_address
from console.wire.frame import Frame
from widgets.surface import Surface


class Pane(SystemPane[Model]):
    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (RemedyCommands, StrategyCommands, OrderCommands, ViewCommands, RosterCommands)

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        state = self.state = FleetState(self)
        view = self.view = ViewState(self, state.read_values)
        self.view_commands = ViewCommands(self, view, state)
        self.roster_commands = RosterCommands(self, view, state)
        self.connection = RouteKeeper(self, state.fleet)
        self.remedy_commands = RemedyCommands(self, view, state, self.connection)
        self.order_commands = OrderCommands(
            self, view, state, self.view_commands, self.roster_commands, self.remedy_commands
        )
        self.strategy_commands = StrategyCommands(self, view, state, self.order_commands)
        self._arrangement = Layout(self, view, state.fleet)
        self._master_given = ""

    def draw(self, surface: Surface) -> None:
        self._arrangement.draw(surface)

    def hint(self) -> Words:
        commands = self.order_commands
        return views.shown(self.view).hint(commands.why_no_orders(), commands.read_only)

    def suggest(self, line: str) -> Candidates:
        return self.order_commands.suggest(line)

    def fallback(self, line: str, known: Sequence[str]) -> object:
        return self.order_commands.fallback(line, known)

    def pasted(self, text: str) -> object:
        return self.roster_commands.pasted(text)

    def attend_to(self, frame: Frame) -> None:
        self.view_commands.attend_to(frame)

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        if frame and frame.meta.keys() & {"id", "opcode", "logon"}:
            raise UsageError("Only the port's lines can be resent; give this order again instead.")
        return await self.order_commands.resend(data)

    def trouble(self) -> Words:
        routes = self.live.record.routes if self.state.routes else {}
        closed = [(route, why) for route, why in routes.items() if why not in ("", OPENING)]
        if self.problem or not closed:
            return super().trouble()
        names = " or ".join(route for route, why in closed if why == closed[0][1])
        return keyed("{}{retry} tries again.", (f"✗ No {names}: {closed[0][1]}. ", "bad"))

    async def restart(self, *, fresh_sandbox: bool = False, options: Options | None = None) -> None:
        self.connection.forget_refusals()
        await super().restart(fresh_sandbox=fresh_sandbox, options=options)

    @property
    def tick(self) -> float | None:
        # While connected, each poll brings a redraw.
        return None if self.state.routes or self.shared.mode == "replay" else 1

    def check_options(self, options: Options) -> None:
        if options["playerbots"]:
            parse_address(options["playerbots"], DEFAULT_PORT)
            Access.read(options)
        for name in filter(None, (options["master"], *options["bot"])):
            clean_name(name)

    def state_word(self) -> str:
        if self.live.record.stock:
            return "stock"
        return "read-only" if self.options["read-only"] else ""

    def shown_changed(self) -> None:
        if not self.shown:
            self.state.fleet.poller.set_visible(Attention())

    async def session(self) -> None:
        self.check_options(self.options)
        await self._open_roster()
        address, access = await self._addresses()
        fleet = self.state.fleet
        routes = Routes(self.live, fleet.notes, access, self.timeout, self.options["read-only"])
        async with PlayerbotsClient(address, timeout=self.timeout, journal=self.journal) as port:
            await fleet.greet(port)
            routes.port, self.state.routes = port, routes
            self.connected()
            try:
                await fleet.run(routes, self.connection.keep_routes(routes))
            finally:
                self.state.routes = None

    async def _addresses(self) -> tuple[str, Access]:
        if self.target:
            return self.target, Access.read(self.options)
        if self.options["soap"] or self.options["realm"]:
            self.show_notice(
                "This is the sandbox: --soap and --realm go with --playerbots.", "warn"
            )
        flags = [f"--bots={self.options['sandbox-bots']}", "--soap-port=0"]
        stock = self.options["sandbox-stock"]
        if stock:
            flags += ["--stock", "--realm-port=0"]
        address = await self.sandbox_address(*flags)
        assert self.sandbox
        soap = await self.sandbox.announced("soap")
        realm = await self.sandbox.announced("realm") if stock else None
        return str(address), Access(soap, realm, characters.ACCOUNT, characters.MASTER)

    async def _open_roster(self) -> None:
        count, master = min(self.options["sandbox-bots"], MAX_BOTS), self.options["master"]
        starting: list[str] = []
        if self.target:
            server = str(parse_address(self.target, DEFAULT_PORT))
        elif self.options["sandbox-stock"]:
            server = f"sandbox-stock-{count}"
        else:
            server = "sandbox" if count == len(characters.NAMED) else f"sandbox-{count}"
            starting = [characters.character(guid).name for guid in range(1, count + 1)]
        if server != self.state.fleet.server:
            first = not self.state.fleet.server
            self.state.playbook = await asyncio.to_thread(playbook_store().load)
            unusable = self.state.playbook.unusable_presets()
            if unusable:
                self.show_notice(
                    f"No bot has the class and role of preset {unusable[0]!r}.", "warn"
                )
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
