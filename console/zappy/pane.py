"""The Zappy tab: its connection, and the commands and views that it holds."""

import asyncio

from console.errors import LinkError, UsageError
from console.shell.commands import Words
from console.shell.pane import Shell
from console.shell.system_pane import SystemPane
from console.tab_options import Options
from console.wire.address import parse_address
from console.wire.frame import Frame
from console.zappy.connection import check_team
from console.zappy.model import Model
from console.zappy.options import DEFAULT_PORT
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator.client import Spectator
from console.zappy.tab import help
from console.zappy.tab.base import TabState
from console.zappy.tab.held_players import SANDBOX_FREQUENCY, HeldPlayers
from console.zappy.tab.layout import Layout
from console.zappy.tab.player_commands import PlayerCommands
from console.zappy.tab.postmortem_commands import PostMortemCommands
from console.zappy.tab.sandbox_commands import SandboxCommands
from console.zappy.tab.team_commands import TeamCommands
from console.zappy.tab.view_commands import ViewCommands
from widgets.surface import Surface

_RACE_FREQUENCY = 100


class Pane(SystemPane[Model]):
    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (
        PlayerCommands,
        TeamCommands,
        ViewCommands,
        PostMortemCommands,
        SandboxCommands,
    )
    reconnects = False

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.tab = TabState(self)
        self.player_commands = PlayerCommands(self.tab)
        self.team_commands = TeamCommands(self.tab)
        self.view_commands = ViewCommands(self.tab)
        self.post_mortem_commands = PostMortemCommands(self.tab)
        self.sandbox_commands = SandboxCommands(self.tab)
        self._page_layout = Layout(self.tab)

    @property
    def tick(self) -> float | None:
        player, world = self.tab.player, self.model.world
        if self.tab.page == "explain":
            return 0.2 if self.tab.reading else None
        if self.tab.page == "watch":
            return 0.2 if world and world.open and world.rituals else None
        if self.tab.page == "play" and player and player.alive and player.clock.running:
            return 0.5 if player.conversation.idle else 0.1
        return None

    def hint(self) -> Words:
        return help.hint(self.tab)

    def draw(self, surface: Surface) -> None:
        self._page_layout.draw(surface)

    def attend_to(self, frame: Frame) -> None:
        if frame.kind.startswith("check"):
            self.tab.turn_to("check")
        else:
            self.tab.turn_to("play")
            self.tab.hold(frame.link)

    def check_options(self, options: Options) -> None:
        if options["zappy"]:
            parse_address(options["zappy"], DEFAULT_PORT)
        if options["team"] != SPECTATOR_TEAM:
            check_team(options["team"])
        if options["race"] and options["scenario"]:
            raise UsageError("Give a race or a scenario, not both.")
        if not 1 <= options["race-players"] <= 100:
            raise UsageError("A race starts from 1 to 100 processes of each AI.")

    async def session(self) -> None:
        self.check_options(self.options)
        team = self.options["team"]
        held = self.tab.held = await self._open_game(team)
        try:
            if team == SPECTATOR_TEAM or held.for_guests:
                self.tab.turn_to("watch")
                spectator = await self.tab.open_spectator()
                held.update()
                self.spawn_in_session(self._follow_pauses(held, spectator))
                self.connected()
                await self._race(held, spectator)
                raise LinkError(await spectator.link.wait_closed())
            self.tab.turn_to("play")
            self.tab.hold((await held.join()).client.link.name)
            self.connected()
            raise LinkError(f"{await held.lost}; a new player takes a slot")
        finally:
            self.tab.held = None
            held.close()
            if self.tab.spectator:
                self.tab.spectator.close()

    async def _follow_pauses(self, held: HeldPlayers, spectator: Spectator) -> None:
        """A scenario may start paused, and another spectator may pause it."""
        while await spectator.until(lambda: spectator.world.paused != held.stopped):
            held.stopped = spectator.world.paused
            held.update()

    async def _race(self, held: HeldPlayers, spectator: Spectator) -> None:
        if self.options["race"] and held.sandbox:
            from console.zappy.race import entered, read_entrants, until_started

            entrants, count = read_entrants(self.options["race"]), self.options["race-players"]
            async with entered(entrants, held.address, count, self.seed or 1) as programs:
                world = spectator.world

                def playing() -> set[str]:
                    return {player.team for player in world.players.values()}

                def came_late() -> set[str]:
                    return playing() & held.absent.keys() if held.absent else set()

                held.absent = await until_started(programs, playing)
                self.redraw_soon()
                while await spectator.until(lambda: world.winner is not None or came_late()):
                    if world.winner is not None:
                        break
                    for team in came_late():
                        del held.absent[team]

    async def _open_game(self, team: str) -> HeldPlayers:
        frequency, teams = SANDBOX_FREQUENCY, list[str]()
        if self.target:
            address = parse_address(self.target, DEFAULT_PORT)
        else:
            flags, frequency, teams = await self._sandbox_settings(team)
            address = await self.sandbox_address(
                f"-f={frequency}", *flags, *(f"-n={n}" for n in teams)
            )
        self.tab.note_new_game(address)
        held = HeldPlayers(
            address,
            team if team in (*teams, SPECTATOR_TEAM) or not teams else teams[0],
            self.timeout,
            self.journal,
            None if self.target else self.sandbox,
            self.seed,
            self.spawn_in_session,
            lambda text: self.show_notice(text, "warn"),
        )
        held.frequency = frequency
        held.for_guests = not self.target and bool(self.options["scenario"] or self.options["race"])
        return held

    async def _sandbox_settings(self, team: str) -> tuple[list[str], int, list[str]]:
        """The sandbox's flags, its frequency and its teams."""
        if name := self.options["scenario"]:
            from console.zappy.sandbox.scenario import load

            scenario = await asyncio.to_thread(load, name)
            return [f"--scenario={name}"], scenario.frequency, scenario.teams
        if self.options["race"]:
            from console.zappy.race import read_entrants

            teams = list(read_entrants(self.options["race"]))
            return [f"-c={self.options['race-players']}"], _RACE_FREQUENCY, teams
        home = "red" if team == SPECTATOR_TEAM else team
        return ["--residents"], SANDBOX_FREQUENCY, [home, "green" if home == "blue" else "blue"]

    def shown_changed(self) -> None:
        if self.tab.held:
            self.tab.held.attended = self.shown
            self.tab.held.update()

    def state_word(self) -> str:
        if self.tab.held and self.tab.held.sandbox:
            return "running" if self.tab.held.running else "paused"
        return ""

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        line = data.decode("utf-8", "replace")
        if self.tab.spectator and (
            frame.link in self.live.worlds if frame else self.tab.page == "watch"
        ):
            self.tab.spectator.ask(line)
            return None
        held = self.tab.joined()
        member = held.members.get(frame.link if frame else "") or self.tab.member()
        held.order(member, line)
        return None
