"""The state that the tab's commands and views share."""

import asyncio
from typing import Literal, Protocol

from console.errors import UsageError
from console.shell.system_pane import SystemHost
from console.wire.address import Address
from console.wire.link import Link
from console.zappy.geometry import Point, Torus
from console.zappy.model import Model
from console.zappy.player.state import Player
from console.zappy.postmortem.model import PostMortem
from console.zappy.spectator.client import Spectator
from console.zappy.tab.held_players import HeldPlayer, HeldPlayers
from widgets.rows import RowList

Page = Literal["play", "watch", "timing", "check", "explain"]


class TabState:
    """The tab's connections, and which page, player and tile are on screen."""

    def __init__(self, host: SystemHost[Model]) -> None:
        self.host = host
        self.held: HeldPlayers | None = None
        self.spectator: Spectator | None = None
        self.checking: asyncio.Task[None] | None = None
        self.chosen_page: Page = "play"
        self.chosen_link = ""
        self.followed: int | None = None
        self.cursor: Point | None = None
        self.hovered: Point | None = None
        self.close_up = False
        self._opening = asyncio.Lock()
        self.findings = RowList()
        self.incidents = RowList()
        self.whole_recording: Model | None = None
        """The model at a recording's end, or as far as it has been read while `reading`."""
        self.reading = False
        self.tap_spectator: asyncio.Task[None] | None = None

    @property
    def model(self) -> Model:
        return self.host.model

    @property
    def post_mortem(self) -> PostMortem:
        """All that is known, whichever moment is looked at."""
        return (self.whole_recording or self.host.live).post_mortem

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
        return self.player.map.torus if self.player else None

    def centre(self) -> Point:
        """The tile that a close-up follows, and where the cursor starts."""
        if self.page == "play" and self.player:
            return self.player.map.place
        players = self.model.world.players if self.model.world else {}
        return players[self.followed].place if self.followed in players else (0, 0)

    def joined(self) -> HeldPlayers:
        if self.held is None:
            raise UsageError("Not connected.")
        return self.held

    def member(self) -> HeldPlayer:
        """The held player on screen, who must be alive."""
        member = self.joined().members.get(self.link)
        if not (member and member.client.player.alive):
            raise UsageError("No living player is in hand; `:new` hatches one.")
        return member

    def hold(self, link: str) -> None:
        self.chosen_link, self.cursor, self.hovered = link, None, None
        if self.held and link in self.held.members:
            self.held.selected = link

    def note_new_game(self, address: Address) -> None:
        Link(self.host.journal, "zappy", "zappy-tab").note("new-game", f"a new game on {address}")

    def turn_to(self, page: Page) -> None:
        self.chosen_page, self.cursor, self.hovered = page, None, None
        if self.chosen_link in self.model.worlds:
            self.chosen_link = self.held.selected if self.held else ""
        if (
            page != "watch"
            and self.spectator
            and self.held
            and self.held.members
            and not self.held.for_guests
        ):
            self.spectator.close()
            self.spectator = None
        if self.held:
            self.held.watching = page == "watch"
            self.held.update()

    async def open_spectator(self) -> Spectator:
        async with self._opening:  # A second caller must not get one that is still logging in.
            return await self._open_spectator()

    async def _open_spectator(self) -> Spectator:
        if not self.spectator or self.spectator.link.closed:
            spectator = self.spectator = Spectator(
                self.joined().address, self.host.timeout, self.host.journal
            )
            await spectator.connect()
            self.host.spawn_in_session(spectator.keep_fresh())
            return spectator
        return self.spectator


class HasTab(Protocol):
    """A group of commands, as its `when` conditions see it."""

    tab: TabState
