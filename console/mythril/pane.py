"""The Mythril tab: its game, its state and its hints."""

import asyncio

from console.commands import Key, Words
from console.errors import UsageError
from console.grammar import capitalised
from console.mythril import protocol
from console.mythril.client import Client
from console.mythril.config import Config, load_config
from console.mythril.tab import help
from console.mythril.tab.layout import Scene
from console.mythril.tab.script_commands import Jobs, count_steps
from console.pane import Status
from console.tab_options import Options
from console.wire.frame import Frame

SLOW_SECONDS = 0.5


class Pane(Scene, Jobs):
    HELP_SECTIONS = help.HELP

    @property
    def tick(self) -> float | None:
        return SLOW_SECONDS if self.model.health in ("busy", "waiting") else None

    def check_options(self, options: Options) -> None:
        self._config(options)

    def opened(self) -> None:
        super().opened()
        self.spawn(self.load_buttons())

    def state_word(self) -> str:
        health = self.live.health
        return "" if health == "ready" else health

    def status(self) -> Status:
        status, health = super().status(), self.live.health
        if self.phase == "offline" and self.client and health in ("stalled", "crashed", "ended"):
            return status._replace(state=health)
        return status

    async def session(self) -> None:
        config = await asyncio.to_thread(self._config, self.options)
        self.selected, self.comparing = None, False
        async with Client(config, timeout=self.timeout, journal=self.journal) as client:
            self.client = client
            try:
                await self.refresh_picture(client)
                self.connected()
                self.keep_refreshing()
                await self._watch(client)
            finally:
                self.client = None

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        client = self.running_client()
        try:
            command = protocol.parse_command(data)
        except UsageError:
            result = await client.send_raw(data)
        else:
            if not (performed := await self.perform(command)):
                return None
            result = performed
        return " ".join(result.lines) or result.error or "Sent."

    def _config(self, options: Options) -> Config:
        return load_config(options["mythril"], options, self.seed)

    async def _watch(self, client: Client) -> None:
        """The session outlives a stall or a crash: the game may recover, or a script restart it."""
        while True:
            await client.until(lambda: client.problem)
            self.phase, self.problem = "offline", client.problem
            self.redraw_soon()
            await client.until(lambda: not client.problem and client.health != "starting")
            self.phase, self.problem = "connected", ""
            self.redraw_soon()

    def trouble(self) -> Words:
        if not self.problem or self.working:
            return ()
        first = self.problem.partition("\n")[0].removesuffix("; its stderr ended:")
        sentence = (f"✗ {capitalised(first).rstrip('.')}. ", "bad")
        if not self.client or self.client.config.attach_to:
            return [sentence, Key("retry"), " tries again, ", Key("connect"), " changes the game."]
        steps = len(self.live.history)
        if not steps:
            return [sentence, Key("retry"), " restarts it."]
        replay = (Key("restart-replay"), f" also replays {count_steps(steps)}.")
        return [sentence, Key("retry"), " restarts it, ", *replay]

    def hint(self) -> Words:
        return self._job_hint() or self._game_hint() or self._view_hint() or self._next_step()

    def _job_hint(self) -> Words:
        oversight, stop = self.oversight, (Key("stop"), " stops.")
        if not self.working:
            return ()
        if oversight.proposal:
            step = (f"Next: {str(oversight.proposal)[:40]}. ", "bold text")
            return [step, Key("approve"), " runs it, ", Key("reject"), " skips it, ", *stop]
        if oversight.paused:
            return [("Paused. ", "warn"), Key("hold"), " goes on, ", *stop]
        controls = (Key("hold"), " pauses, ", Key("one-by-one"), " asks before each step, ")
        if self.job_name == "agent":
            return ["Agent at work: ", *controls, Key("feedback"), " advises, ", *stop]
        return [f"Running {self.job_name[:20]}: ", *controls, *stop]

    def _game_hint(self) -> Words:
        model = self.model
        if model.step and model.health in ("busy", "waiting"):
            passed = self.now - model.step.t
            if passed < model.step.seconds:
                return [f"The game is inside a WAIT: {model.step.seconds - passed:.0f} s to go."]
            if passed > model.step.seconds + SLOW_SECONDS:
                return [f"No answer to {model.step.title[:40]} yet, after {passed:.0f} s…"]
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
        if self.transcript.wide:
            return [Key("scroll-log"), " scroll the log, ", Key("filter"), " filters it, ", *back]
        if self.comparing:
            pick = (Key("film"), " pick a shot, ", Key("mark"), " marks a base, ")
            return ["Changes are outlined. ", *pick, *back]
        if self.scale:
            aim = (Key("move"), " aim, ", Key("click-here"), " clicks, ")
            aiming = self.keys_move == "crosshair"
            return ["Zoomed in: ", *(aim if aiming else ()), Key("pan"), " pan, ", *back]
        if self.keys_move == "crosshair":
            aim = (Key("move"), " aim, ", Key("click-here"), " clicks there, ")
            return [
                *aim,
                Key("zoom text"),
                " zooms in to read, ",
                Key("aim"),
                " goes to the buttons.",
            ]
        if not self.showing_latest:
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
