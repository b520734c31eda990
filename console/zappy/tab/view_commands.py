"""Commands that change what is on screen, and the check of the server."""

from typing import Literal

from console.commands import command
from console.errors import UsageError
from console.wire.sandbox_process import SandboxProcess
from console.zappy.geometry import HEADINGS, Point
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.tab.base import ZappyTab
from console.zappy.tab.player_commands import ARROWS, WAYS, Way
from widgets.fields import Field


def on_map(tab: ZappyTab) -> bool:
    return tab.page in ("play", "watch") and tab.torus is not None


def pointing(tab: ZappyTab) -> bool:
    return on_map(tab) and (
        tab.cursor is not None or tab.page == "watch" or bool(tab.shared.orders_off)
    )


class Viewing(ZappyTab):
    @command("watch", "Watch the whole game, or go back", keys="v", footer="watch", view=True)
    async def toggle_watching(self, on: bool | None = None) -> None:
        wanted = self.page != "watch" if on is None else on
        if wanted and self.party and not self.shared.orders_off:
            await self.open_gallery()
        self.turn_to("watch" if wanted else "play")

    @command(
        "cursor", "Pick a tile with the arrows", keys="g", footer="cursor", when=on_map, view=True
    )
    def toggle_cursor(self) -> None:
        self.cursor = None if self.cursor else self.centre()

    @command("point", "Move the cursor", keys=ARROWS, when=pointing, view=True)
    def move_cursor(self, way: Way) -> None:
        if torus := self.torus:
            self.cursor = torus.shift(self.cursor or self.centre(), HEADINGS[WAYS.index(way)])
            self.hovered = None

    def centre(self) -> Point:
        if self.page == "play" and self.player:
            return self.player.chart.place
        figures = self.model.world.figures if self.model.world else {}
        return figures[self.followed].place if self.followed in figures else (0, 0)

    @command(
        "player",
        "Show another player: next, previous or its number",
        keys={"tab": "next", "shift+tab": "previous"},
        footer="player",
        when=lambda tab: tab.page != "check",
        view=True,
    )
    def switch_player(self, which: str = "next") -> None:
        if self.page == "watch":
            figures = self.model.world.figures if self.model.world else {}
            numbers = [str(number) for number in figures]
            self.followed, self.cursor = int(_chosen(numbers, str(self.followed), which)), None
        else:
            links = {link.rpartition("-")[2]: link for link in self.model.shown_players}
            self.hold(links[_chosen(list(links), self.link.rpartition("-")[2], which)])

    @command(
        "zoom",
        "Switch between the whole map and a close-up",
        keys="z",
        footer="zoom",
        when=on_map,
        view=True,
    )
    def toggle_zoom(self) -> None:
        self.close_up = not self.close_up

    @command("timing", "Show measured against nominal times", keys="o", footer="timing", view=True)
    def toggle_timing(self) -> None:
        self.turn_to("play" if self.page == "timing" else "timing")

    @command("cancel", "Go back, or cancel what is not yet sent", keys="escape", view=True)
    def back_out(self) -> str | None:
        if self.page == "check" and self.checking:
            self.checking.cancel()
        elif self.cursor or self.followed is not None:
            self.cursor = self.followed = None
        elif self.chosen_page != "play":
            self.turn_to("play")
        elif (
            self.party and not self.shared.orders_off and (seat := self.party.seats.get(self.link))
        ):
            driven, dropped = seat.driver, seat.client.cancel_held()
            self.party.release(seat)
            self.party.stop_waiting()
            self.party.tend()
            return "Cancelled what was not yet sent." if driven or dropped else None
        return None

    @command("findings", "Show the latest check", when=lambda tab: tab.model.checkup, view=True)
    def show_findings(self) -> None:
        self.turn_to("check")

    @command(
        "finding",
        "Select a rule of the check",
        keys={"up": "previous", "down": "next"},
        when=lambda tab: tab.page == "check",
        view=True,
    )
    def select_finding(self, which: Literal["next", "previous"]) -> None:
        if self.model.checkup and self.model.checkup.findings:
            step = 1 if which == "next" else -1
            self.finding = (self.finding + step) % len(self.model.checkup.findings)

    @command("check", "Test the server against the rules", keys="C", footer="check")
    async def check_server(self) -> None:
        from console.zappy.check.rules.joining import SLOTS_NEEDED

        party = self.joined()
        teams = ["red", "blue"]
        if not (self.checking or party.sandbox):
            intro = (
                f"The check joins with {SLOTS_NEEDED} players, whose slots stay taken, and moves "
                "them about. It needs a game that nobody else is moving in."
            )
            known = self.live.world.teams if self.live.world else []
            teams = [t for t in dict.fromkeys([party.team, *known]) if t != SPECTATOR_TEAM]
            field = Field("teams", "Teams", " ".join(teams[:2]), "One or two, with a space between")
            if (values := await self.form("Check the server", [field], intro)) is None:
                return
            if not (teams := values["teams"].split()):
                raise UsageError("The check needs a team to join.")
        if not self.checking:
            self.finding, self.checking = 0, self.spawn(self._check(teams))
        self.turn_to("check")

    async def _check(self, teams: list[str]) -> None:
        from console.zappy.check.runner import run_check

        # The tab's own sandbox is paused and crowded, so the check gets a fresh one.
        sandbox = None if self.target else SandboxProcess("zappy", "-f=200")
        try:
            address = await sandbox.start() if sandbox else self.joined().address
            await run_check(address, teams, self.journal, timeout=self.timeout)
        finally:
            self.checking = None
            if sandbox:
                await sandbox.stop()


def _chosen(names: list[str], current: str, which: str) -> str:
    which = which.removeprefix("#")
    if which in names:
        return which
    if not names or which not in ("next", "previous"):
        raise UsageError(f"There is no player {which!r}." if names else "There is no player.")
    if current not in names:
        return names[0]
    return names[(names.index(current) + (1 if which == "next" else -1)) % len(names)]
