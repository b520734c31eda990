"""Commands that change what is on screen, and the check of the server."""

from typing import Literal

from console.errors import UsageError
from console.processes.sandbox import SandboxProcess
from console.shell.commands import command
from console.zappy.geometry import HEADINGS
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.tab.base import HasTab, TabState
from console.zappy.tab.player_commands import ARROWS, WAYS, Way
from widgets.fields import Field


def on_map(group: HasTab) -> bool:
    tab = group.tab
    return tab.page in ("play", "watch") and tab.torus is not None


def pointing(group: HasTab) -> bool:
    tab = group.tab
    return on_map(group) and (
        tab.cursor is not None or tab.page == "watch" or bool(tab.host.shared.orders_off)
    )


class ViewCommands:
    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host

    @command("watch", "Watch the whole game, or go back", keys="v", footer="watch", view=True)
    async def toggle_watching(self, on: bool | None = None) -> None:
        wanted = self.tab.page != "watch" if on is None else on
        if wanted and self.tab.held and not self.host.shared.orders_off:
            await self.tab.open_spectator()
        self.tab.turn_to("watch" if wanted else "play")

    @command(
        "cursor", "Pick a tile with the arrows", keys="g", footer="cursor", when=on_map, view=True
    )
    def toggle_cursor(self) -> None:
        self.tab.cursor = None if self.tab.cursor else self.tab.centre()

    @command("point", "Move the cursor", keys=ARROWS, when=pointing, view=True)
    def move_cursor(self, way: Way) -> None:
        if torus := self.tab.torus:
            self.tab.cursor = torus.shift(
                self.tab.cursor or self.tab.centre(), HEADINGS[WAYS.index(way)]
            )
            self.tab.hovered = None

    @command(
        "player",
        "Show another player: next, previous or its number",
        keys={"tab": "next", "shift+tab": "previous"},
        footer="player",
        when=lambda group: group.tab.page not in ("check", "explain"),
        view=True,
    )
    def switch_player(self, which: str = "next") -> None:
        if self.tab.page == "watch":
            players = self.tab.model.world.players if self.tab.model.world else {}
            numbers = [str(number) for number in players]
            self.tab.followed, self.tab.cursor = (
                int(_chosen(numbers, str(self.tab.followed), which)),
                None,
            )
        else:
            links = {link.rpartition("-")[2]: link for link in self.tab.model.shown_players}
            self.tab.hold(links[_chosen(list(links), self.tab.link.rpartition("-")[2], which)])

    @command(
        "zoom",
        "Switch between the whole map and a close-up",
        keys="z",
        footer="zoom",
        when=on_map,
        view=True,
    )
    def toggle_zoom(self) -> None:
        self.tab.close_up = not self.tab.close_up

    @command("timing", "Show measured against nominal times", keys="o", footer="timing", view=True)
    def toggle_timing(self) -> None:
        self.tab.turn_to("play" if self.tab.page == "timing" else "timing")

    @command("cancel", "Go back, or cancel what is not yet sent", keys="escape", view=True)
    def back_out(self) -> str | None:
        if self.tab.page == "check" and self.tab.checking:
            self.tab.checking.cancel()
        elif self.tab.cursor or self.tab.followed is not None:
            self.tab.cursor = self.tab.followed = None
        elif self.tab.chosen_page != "play":
            self.tab.turn_to("play")
        elif (
            self.tab.held
            and not self.host.shared.orders_off
            and (member := self.tab.held.members.get(self.tab.link))
        ):
            driven, dropped = member.driver, member.client.cancel_held()
            self.tab.held.release(member)
            self.tab.held.stop_waiting()
            self.tab.held.update()
            return "Cancelled what was not yet sent." if driven or dropped else None
        return None

    @command(
        "findings", "Show the latest check", when=lambda group: group.tab.model.check_run, view=True
    )
    def show_findings(self) -> None:
        self.tab.turn_to("check")

    @command(
        "finding",
        "Select a rule of the check",
        keys={"up": "previous", "down": "next"},
        when=lambda group: group.tab.page == "check",
        view=True,
    )
    def select_finding(self, which: Literal["next", "previous"]) -> None:
        if self.tab.model.check_run and self.tab.model.check_run.findings:
            rows, step = self.tab.findings, 1 if which == "next" else -1
            rows.cursor = (rows.cursor + step) % len(self.tab.model.check_run.findings)

    @command("check", "Test the server against the rules", keys="C", footer="check")
    async def check_server(self) -> None:
        from console.zappy.check.rules.joining import SLOTS_NEEDED

        held = self.tab.joined()
        teams = ["red", "blue"]
        if not (self.tab.checking or held.sandbox):
            intro = (
                f"The check joins with {SLOTS_NEEDED} players, whose slots stay taken, and moves "
                "them about. It needs a game that nobody else is moving in."
            )
            known = self.host.live.world.teams if self.host.live.world else []
            teams = [t for t in dict.fromkeys([held.team, *known]) if t != SPECTATOR_TEAM]
            field = Field("teams", "Teams", " ".join(teams[:2]), "One or two, with a space between")
            values = await self.host.form("Check the server", [field], intro)
            if values is None:
                return
            teams = values["teams"].split()
            if not teams:
                raise UsageError("The check needs a team to join.")
        if not self.tab.checking:
            self.tab.findings.cursor, self.tab.checking = 0, self.host.spawn(self._check(teams))
        self.tab.turn_to("check")

    async def _check(self, teams: list[str]) -> None:
        from console.zappy.check.runner import run_check

        # The tab's own sandbox is paused and crowded, so the check gets a fresh one.
        sandbox = None if self.host.target else SandboxProcess("zappy", "-f=200")
        try:
            address = await sandbox.start() if sandbox else self.tab.joined().address
            await run_check(address, teams, self.host.journal, timeout=self.host.timeout)
        finally:
            self.tab.checking = None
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
