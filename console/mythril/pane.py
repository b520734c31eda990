"""The Mythril tab: its game, its state and its hints."""

import asyncio

from textual.geometry import Region
from textual.strip import Strip

from console.commands import Key, Words
from console.errors import UsageError
from console.grammar import capitalised
from console.mythril import protocol
from console.mythril.client import MythrilClient
from console.mythril.config import Config, load_config
from console.mythril.model import Model
from console.mythril.tab import help
from console.mythril.tab.base import ViewState
from console.mythril.tab.game_commands import GameCommands
from console.mythril.tab.layout import Layout
from console.mythril.tab.log_commands import LogCommands
from console.mythril.tab.log_view import LogView
from console.mythril.tab.picture_commands import PictureCommands
from console.mythril.tab.picture_renderer import LatestOnly, PictureRenderer
from console.mythril.tab.picture_view import PictureView
from console.mythril.tab.script_commands import ScriptCommands, count_steps
from console.mythril.tab.sender import Sender
from console.pane import Shell, Status
from console.system_pane import SystemPane
from console.tab_options import Options
from console.wire.frame import Frame
from widgets.surface import Surface

SLOW_SECONDS = 0.5


class Pane(SystemPane[Model]):
    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (GameCommands, PictureCommands, LogCommands, ScriptCommands)
    reconnects = False

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        state = self.state = ViewState(self)
        sender = self.sender = Sender(self, state)
        renderer, log = PictureRenderer(), LogView()
        self.log_view = log
        self.renders = LatestOnly(self, renderer.render, self.redraw)
        self.game_commands = GameCommands(self, state, sender)
        self.picture_commands = PictureCommands(self, state, sender, self.renders, log)
        self.log_commands = LogCommands(log)
        self.script_commands = ScriptCommands(self, state, sender)
        self.picture_view = PictureView(self, self, state, self.renders, self.picture_commands)
        self.tab_layout = Layout(
            host=self,
            canvas=self,
            state=state,
            game=self.game_commands,
            picture_commands=self.picture_commands,
            picture=self.picture_view,
            thumbnails=LatestOnly(self, renderer.thumbnails, self.redraw),
            log=log,
        )

    def draw(self, surface: Surface) -> None:
        self.tab_layout.draw(surface)

    def content_area(self, surface: Surface) -> Surface:
        self.picture_view.clear()
        return super().content_area(surface)

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        self.picture_view.update_pixels(crop)
        return strips

    def shown_changed(self) -> None:
        self.picture_view.update_pixels()

    @property
    def tick(self) -> float | None:
        return SLOW_SECONDS if self.model.health in ("busy", "waiting") else None

    def check_options(self, options: Options) -> None:
        self._config(options)

    def opened(self) -> None:
        super().opened()
        self.spawn(self.game_commands.load_buttons())

    def state_word(self) -> str:
        health = self.live.health
        return "" if health == "ready" else health

    def status(self) -> Status:
        status, health = super().status(), self.live.health
        if (
            self.phase == "offline"
            and self.sender.client
            and health in ("stalled", "crashed", "ended")
        ):
            return status._replace(state=health)
        return status

    async def session(self) -> None:
        config = await asyncio.to_thread(self._config, self.options)
        self.state.selected, self.state.comparing = None, False
        async with MythrilClient(config, timeout=self.timeout, journal=self.journal) as client:
            self.sender.client = client
            try:
                await self.sender.refresh_picture(client)
                self.connected()
                self.game_commands.keep_refreshing()
                await self._watch(client)
            finally:
                self.sender.client = None

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        client = self.sender.running_client()
        try:
            command = protocol.parse_command(data)
        except UsageError:
            result = await client.send_raw(data)
        else:
            if not (performed := await self.sender.perform(command)):
                return None
            result = performed
        return " ".join(result.lines) or result.error or "Sent."

    def _config(self, options: Options) -> Config:
        return load_config(options["mythril"], options, self.seed)

    async def _watch(self, client: MythrilClient) -> None:
        """Follow the game's health. After a stall or a crash it may recover, or be restarted."""
        while True:
            await client.until(lambda: client.problem)
            self.phase, self.problem = "offline", client.problem
            self.redraw_soon()
            await client.until(lambda: not client.problem and client.health != "starting")
            self.phase, self.problem = "connected", ""
            self.redraw_soon()

    def trouble(self) -> Words:
        if not self.problem or self.script_commands.working:
            return ()
        first = self.problem.partition("\n")[0].removesuffix("; its stderr ended:")
        sentence = (f"✗ {capitalised(first).rstrip('.')}. ", "bad")
        if not self.sender.client or self.sender.client.config.attach_to:
            return [sentence, Key("retry"), " tries again, ", Key("connect"), " changes the game."]
        steps = len(self.live.history)
        if not steps:
            return [sentence, Key("retry"), " restarts it."]
        replay = (Key("restart-replay"), f" also replays {count_steps(steps)}.")
        return [sentence, Key("retry"), " restarts it, ", *replay]

    def hint(self) -> Words:
        return self._job_hint() or self._game_hint() or self._view_hint() or self._next_step()

    def _job_hint(self) -> Words:
        approval, stop = self.script_commands.approval, (Key("stop"), " stops.")
        if not self.script_commands.working:
            return ()
        if approval.proposal:
            step = (f"Next: {str(approval.proposal)[:40]}. ", "bold text")
            return [step, Key("approve"), " runs it, ", Key("reject"), " skips it, ", *stop]
        if approval.paused:
            return [("Paused. ", "warn"), Key("hold"), " goes on, ", *stop]
        controls = (Key("hold"), " pauses, ", Key("one-by-one"), " asks before each step, ")
        if self.script_commands.job_name == "agent":
            return ["Agent at work: ", *controls, Key("feedback"), " advises, ", *stop]
        return [f"Running {self.script_commands.job_name[:20]}: ", *controls, *stop]

    def _game_hint(self) -> Words:
        model = self.model
        if model.exchange and model.health in ("busy", "waiting"):
            passed = self.now - model.exchange.t
            if passed < model.exchange.seconds:
                return [
                    f"The game is inside a WAIT: {model.exchange.seconds - passed:.0f} s to go."
                ]
            if passed > model.exchange.seconds + SLOW_SECONDS:
                return [f"No answer to {model.exchange.title[:40]} yet, after {passed:.0f} s…"]
        if model.combat:
            return [
                ("In combat ", "warn"),
                "only Attack and Defend work, with no pictures. ",
                Key("restart-replay"),
                " restarts, replays.",
            ]
        return ()

    def _view_hint(self) -> Words:
        back = (Key("back"), " goes back.")
        if self.log_view.wide:
            return [Key("scroll-log"), " scroll the log, ", Key("filter"), " filters it, ", *back]
        if self.state.comparing:
            pick = (Key("film"), " pick a shot, ", Key("mark"), " marks a base, ")
            return ["Changes are outlined. ", *pick, *back]
        if self.state.scale:
            aim = (Key("move"), " aim, ", Key("click-here"), " clicks, ")
            aiming = self.state.keys_move == "crosshair"
            return ["Zoomed in: ", *(aim if aiming else ()), Key("pan"), " pan, ", *back]
        if self.state.keys_move == "crosshair":
            aim = (Key("move"), " aim, ", Key("click-here"), " clicks there, ")
            return [
                *aim,
                Key("zoom text"),
                " zooms in to read, ",
                Key("aim"),
                " goes to the buttons.",
            ]
        if not self.state.showing_latest:
            keep = (Key("compare"), " compares it, ", Key("save"), " saves it, ")
            return ["An earlier screenshot. ", *keep, *back]
        return ()

    def _next_step(self) -> Words:
        steps = len(self.model.history)
        if not steps:
            pick = (Key("pick"), " pick a button and ", Key("press"), " clicks it.")
            return ["Test a game from outside: ", *pick, " Try Settings."]
        if steps < 3:
            look = (Key("compare"), " marks what changed, ", Key("aim"), " aims at a point.")
            return ["Each click brings a new picture. ", *look]
        again = (Key("retry"), " starts afresh, ", Key("agent"), " calls an agent.")
        return [Key("save-script"), f" saves your {count_steps(steps)} as a script, ", *again]
