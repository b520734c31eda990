"""The playerbots tab: its connection and its hints."""

import asyncio

from console.commands import Key, Words
from console.playerbots import protocol
from console.playerbots.client import DEFAULT_PORT, Client
from console.playerbots.poller import Attention
from console.playerbots.problems import REMEDIES
from console.playerbots.roster import MAX_BOTS, playbook_store, roster_store
from console.playerbots.sandbox import characters
from console.playerbots.tab import help, wording
from console.playerbots.tab.layout import Scene
from console.playerbots.tab.strategy_commands import Tactics
from console.tab_options import Options
from console.wire.address import parse_address


class Pane(Tactics, Scene):
    HELP_SECTIONS = help.HELP
    _master_given = ""

    @property
    def tick(self) -> float | None:
        # While connected, each poll brings a redraw.
        return None if self.client or self.shared.mode == "replay" else 1

    def check_options(self, options: Options) -> None:
        if options["playerbots"]:
            parse_address(options["playerbots"], DEFAULT_PORT)
        for name in filter(None, (options["master"], *options["bot"])):
            protocol.checked_name(name)

    def state_word(self) -> str:
        return "stock" if self.live.stock else "read-only" * self.options["read-only"]

    def shown_changed(self) -> None:
        if not self.shown:
            self.fleet.poller.attend(Attention())

    async def session(self) -> None:
        self.check_options(self.options)
        await self._open_roster()
        address = self.target or await self.sandbox_address(
            f"--bots={self.options['sandbox-bots']}"
        )
        async with Client(str(address), timeout=self.timeout, journal=self.journal) as client:
            await self.fleet.greet(client)
            self.client = client
            self.connected()
            try:
                await self.fleet.run(client)
            finally:
                self.client = None

    async def _open_roster(self) -> None:
        count, master = min(self.options["sandbox-bots"], MAX_BOTS), self.options["master"]
        if self.target:
            server, starting = str(parse_address(self.target, DEFAULT_PORT)), []
        else:
            server = "sandbox" if count == len(characters.NAMED) else f"sandbox-{count}"
            starting = [characters.character(guid).name for guid in range(1, count + 1)]
        if server != self.fleet.server:
            first = not self.fleet.server
            self.playbook = await asyncio.to_thread(playbook_store().load)
            roster = await asyncio.to_thread(roster_store(server).load)
            roster.add(starting)
            self.starting_bots, self._master_given = starting, ""
            if not self.target:
                roster.master = characters.MASTER
            self.fleet.enrol(server, roster)
            # The flags' bots belong to the server that was named beside them.
            if first and (named := self.options["bot"]):
                await self.edit_roster(lambda roster: roster.add(named))
        if self.target and master and master != self._master_given:
            self._master_given = master
            await self.set_master(master)

    def hint(self) -> Words:
        model, bot = self.model, self.bot
        if self.showing == "detail":
            turn: Words = [Key("side"), " turn the page, "]
            return [
                *turn,
                Key("select next"),
                " is the next bot, ",
                Key("filter"),
                " searches, ",
                Key("back"),
                " goes back.",
            ]
        if model.stock:
            return [
                ("A stock server: ", "warn"),
                "read-only and by GUID, so orders and six queries are off.",
            ]
        if why := self.why_no_orders():
            return [f"Watching only: {why}. ", Key("view problems"), " lists problems."]
        if not model.bots:
            return [
                "Command a party of bots. ",
                Key("add"),
                " adds some by name; pasting a list works too.",
            ]
        if self.showing == "map":
            return [
                "Arrows or a click pick a point; ",
                Key("send-here"),
                " sends the chosen bots. ",
                Key("zoom in"),
                " ",
                Key("zoom out"),
                " zoom.",
            ]
        if self.showing == "strategies":
            return [
                Key("toggle"),
                " toggles a strategy, ",
                Key("preset"),
                " applies the role's preset, :save-preset saves.",
            ]
        if self.showing == "orders":
            return ["The server says ok to anything, so each order is checked by its effect."]
        if self.showing == "problems" and bot and bot.problems and not self.listing.marked:
            return [
                f"For {bot.name}: {REMEDIES[bot.problems[0].kind]}. ",
                Key("open"),
                " shows more.",
            ]
        if marked := len(self.listing.marked):
            return [
                f"Orders go to {wording.count(marked, 'marked bot')}. :group NAME keeps them, ",
                Key("back"),
                " unmarks.",
            ]
        if not model.orders:
            return [
                "Command your bots: pick one, then ",
                Key("attack"),
                " attacks, ",
                Key("follow"),
                " follows, ",
                Key("stay"),
                " stays.",
            ]
        if model.troubled:
            return [
                Key("view problems"),
                f" shows the {wording.count(len(model.troubled))} in trouble. ",
                Key("mark"),
                " marks several; : takes any order.",
            ]
        return [
            Key("view map"),
            " opens the map and ",
            Key("view strategies"),
            " the strategies; : takes any order.",
        ]
