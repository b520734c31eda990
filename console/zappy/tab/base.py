"""The tab's state and connection, which its groups of commands share."""

import asyncio
from typing import Literal

from console.errors import LinkError, UsageError
from console.pane import Shell
from console.system_pane import SystemPane
from console.tab_options import Options
from console.wire.address import Address, parse_address
from console.wire.frame import Frame
from console.wire.link import Link
from console.zappy.connection import check_team
from console.zappy.geometry import Point, Torus
from console.zappy.model import Model
from console.zappy.options import DEFAULT_PORT
from console.zappy.player import Player
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator_client import Spectator
from console.zappy.tab.held_players import SANDBOX_FREQUENCY, Party, Seat

Page = Literal["play", "watch", "timing", "check"]


class ZappyTab(SystemPane[Model]):
    reconnects = False

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.party: Party | None = None
        self.spectator: Spectator | None = None
        self.checking: asyncio.Task[None] | None = None
        self.chosen_page: Page = "play"
        self.chosen_link = ""
        self.followed: int | None = None
        self.cursor: Point | None = None
        self.hovered: Point | None = None
        self.close_up = False
        self.finding = 0

    @property
    def page(self) -> Page:
        spectator = self.chosen_link in self.model.worlds
        if self.chosen_page == "play" and self.model.world and (spectator or not self.player):
            return "watch"
        return self.chosen_page

    @property
    def link(self) -> str:
        """The link of the player on screen."""
        players = self.model.shown_players
        if self.chosen_link in players:
            return self.chosen_link
        living = (link for link, player in players.items() if player.alive)
        return next(living, next(reversed(players), ""))

    @property
    def player(self) -> Player | None:
        return self.model.players.get(self.link)

    @property
    def torus(self) -> Torus | None:
        if self.page == "watch":
            return self.model.world.torus if self.model.world else None
        return self.player.chart.torus if self.player else None

    def joined(self) -> Party:
        if self.party is None:
            raise UsageError("Not connected.")
        return self.party

    def seat(self) -> Seat:
        seat = self.joined().seats.get(self.link)
        if not (seat and seat.client.player.alive):
            raise UsageError("No living player is in hand; `:new` hatches one.")
        return seat

    def hold(self, link: str) -> None:
        self.chosen_link, self.cursor, self.hovered = link, None, None
        if self.party and link in self.party.seats:
            self.party.in_hand = link

    def attend_to(self, frame: Frame) -> None:
        if frame.kind.startswith("check"):
            self.turn_to("check")
        else:
            self.turn_to("play")
            self.hold(frame.link)

    def note_new_game(self, address: Address) -> None:
        Link(self.journal, "zappy", "zappy-tab").note("new-game", f"a new game on {address}")

    def turn_to(self, page: Page) -> None:
        self.chosen_page, self.cursor, self.hovered = page, None, None
        if self.chosen_link in self.model.worlds:
            self.chosen_link = self.party.in_hand if self.party else ""
        if page != "watch" and self.spectator and self.party and self.party.seats:
            self.spectator.close()
            self.spectator = None
        if self.party:
            self.party.watching = page == "watch"
            self.party.tend()

    async def open_gallery(self) -> Spectator:
        if not self.spectator or self.spectator.link.closed:
            spectator = self.spectator = Spectator(
                self.joined().address, self.timeout, self.journal
            )
            await spectator.connect()
            self.spawn_in_session(spectator.keep_fresh())
            return spectator
        return self.spectator

    def check_options(self, options: Options) -> None:
        if options["zappy"]:
            parse_address(options["zappy"], DEFAULT_PORT)
        if options["team"] != SPECTATOR_TEAM:
            check_team(options["team"])

    async def session(self) -> None:
        self.check_options(self.options)
        team = self.options["team"]
        party = self.party = await self._gather(team)
        try:
            if team == SPECTATOR_TEAM:
                self.turn_to("watch")
                spectator = await self.open_gallery()
                self.connected()
                raise LinkError(await spectator.link.wait_closed())
            self.turn_to("play")
            self.hold((await party.join()).client.link.name)
            self.connected()
            raise LinkError(f"{await party.lost}; a new player takes a slot")
        finally:
            self.party = None
            party.close()
            if self.spectator:
                self.spectator.close()

    async def _gather(self, team: str) -> Party:
        if self.target:
            address = parse_address(self.target, DEFAULT_PORT)
        else:
            home = "red" if team == SPECTATOR_TEAM else team
            teams = f"-n={home}", f"-n={'green' if home == 'blue' else 'blue'}"
            address = await self.sandbox_address(f"-f={SANDBOX_FREQUENCY}", "--residents", *teams)
        self.note_new_game(address)
        sandbox = None if self.target else self.sandbox
        return Party(
            address,
            team,
            self.timeout,
            self.journal,
            sandbox,
            self.seed,
            self.spawn_in_session,
            lambda text: self.show_notice(text, "warn"),
        )

    def shown_changed(self) -> None:
        if self.party:
            self.party.attended = self.shown
            self.party.tend()

    def state_word(self) -> str:
        if self.party and self.party.sandbox:
            return "running" if self.party.running else "paused"
        return ""

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        line = data.decode("utf-8", "replace")
        if self.spectator and (frame.link in self.live.worlds if frame else self.page == "watch"):
            self.spectator.ask(line)
            return None
        party = self.joined()
        seat = party.seats.get(frame.link if frame else "") or self.seat()
        party.order(seat, line)
        return None
