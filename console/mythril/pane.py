"""The Mythril tab: its game, its state and its hints."""

import asyncio
import contextlib

from textual.events import MouseDown
from textual.geometry import Region
from textual.strip import Strip

from console.errors import UsageError
from console.grammar import capitalised, counted
from console.mythril import protocol
from console.mythril.client import GameLost, MythrilClient
from console.mythril.config import Config, load_config
from console.mythril.model import Model
from console.mythril.scripts.crash_script import save_crash
from console.mythril.tab import help, hints
from console.mythril.tab.base import ViewState
from console.mythril.tab.draft import Draft
from console.mythril.tab.draft_commands import DraftCommands
from console.mythril.tab.game_commands import GameCommands
from console.mythril.tab.layout import Layout
from console.mythril.tab.log_commands import LogCommands
from console.mythril.tab.log_view import LogView
from console.mythril.tab.picture_commands import PictureCommands
from console.mythril.tab.picture_renderer import LatestOnly, PictureRenderer
from console.mythril.tab.picture_view import PictureView
from console.mythril.tab.pointer import Pointer
from console.mythril.tab.screen_text import ScreenText
from console.mythril.tab.script_commands import ScriptCommands
from console.mythril.tab.sender import Sender
from console.mythril.tab.text_commands import TextCommands
from console.mythril.tab.window_commands import WindowCommands
from console.shell.commands import Words, keyed
from console.shell.pane import Shell, Status
from console.shell.system_pane import SystemPane
from console.tab_options import Options
from console.wire.frame import Frame
from widgets.surface import Surface


class Pane(SystemPane[Model]):
    HELP_SECTIONS = help.HELP
    COMMAND_GROUPS = (
        GameCommands,
        WindowCommands,
        DraftCommands,
        TextCommands,
        PictureCommands,
        LogCommands,
        ScriptCommands,
    )
    reconnects = False

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        state = self.state = ViewState(self)
        log = self.log_view = LogView()
        text = self.screen_text = ScreenText(self)
        draft = self.draft = Draft(self, text)
        sender = self.sender = Sender(self, state, draft)
        renderer = PictureRenderer()
        renders = self.renders = LatestOnly(self, renderer.render, self.redraw)
        reading = self.text_commands = TextCommands(self, state, sender, text)
        self.game_commands = GameCommands(self, state, sender, reading)
        self.window_commands = WindowCommands(self, state, sender, log)
        looking = self.picture_commands = PictureCommands(self, state, sender, renders, log)
        self.log_commands = LogCommands(log)
        self.script_commands = ScriptCommands(self, state, sender, text.reader, draft)
        self.draft_commands = DraftCommands(self, state, sender, draft, text, reading, log)
        pointer = self.picture_pointer = Pointer(self, state, sender, renders)
        view = PictureView(self, self, state, renders, looking, pointer, text, reading)
        self.picture_view = view
        thumbnails = LatestOnly(self, renderer.thumbnails, self.redraw)
        self.tab_layout = Layout(
            self, self, state, self.game_commands, looking, view, thumbnails, log, draft, text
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

    def on_mouse_down(self, event: MouseDown) -> None:
        self.picture_pointer.press(event.x, event.y)

    async def closing(self) -> None:
        await super().closing()
        await self.screen_text.reader.aclose()

    def shown_changed(self) -> None:
        self.picture_view.update_pixels()

    @property
    def tick(self) -> float | None:
        return hints.SLOW_SECONDS if self.model.health in ("busy", "waiting") else None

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
        is_lost = self.phase == "offline" and health in ("stalled", "crashed", "ended")
        return status._replace(state=health) if is_lost and self.sender.client else status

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
            performed = await self.sender.perform(command)
            if not performed:
                return None
            result = performed
        return " ".join(result.lines) or result.error or "Sent."

    def _config(self, options: Options) -> Config:
        return load_config(options["mythril"], options, self.seed)

    async def _watch(self, client: MythrilClient) -> None:
        """Follow the game's health. After a stall or a crash it may recover, or be restarted."""
        while True:
            await client.until(lambda: client.problem)
            self.set_phase("offline", client.problem)
            self.state.crash_note = None
            self.spawn(self._after_trouble(client))
            self.redraw_soon()
            await client.until(lambda: not client.problem and client.health != "starting")
            self.set_phase("connected")
            self.redraw_soon()

    async def _after_trouble(self, client: MythrilClient) -> None:
        """Save the script that repeats a crash, or grab the window of a game that has stalled."""
        try:
            if path := await save_crash(client.conversation, client.config):
                self.state.crash_note = (f"The script that repeats it: {path}", "good")
        except UsageError as error:
            self.state.crash_note = (capitalised(str(error)), "warn")
        with contextlib.suppress(GameLost):
            await self.sender.refresh_picture(client)
        self.redraw_soon()

    def trouble(self) -> Words:
        if not self.problem or self.script_commands.working:
            return ()
        first = self.problem.partition("\n")[0].removesuffix("; its stderr ended:")
        sentence = (f"✗ {capitalised(first).rstrip('.')}. ", "bad")
        if not self.sender.client or self.sender.client.config.attach_to:
            return keyed("{}{retry} tries again, {connect} changes the game.", sentence)
        steps = len(self.live.history)
        if not steps:
            return keyed("{}{retry} restarts it.", sentence)
        return keyed(
            "{}{retry} restarts it, {restart-replay} also replays {}.",
            sentence,
            counted(steps, "step"),
        )

    def hint(self) -> Words:
        return (
            hints.about_job(self.script_commands)
            or hints.about_game(self.model, self.now)
            or hints.about_view(self.state, self.log_view)
            or hints.next_step(self.model, self.draft.lines)
        )
