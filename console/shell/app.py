"""The shell: it takes input, owns the background tasks, and is what panes talk to."""

import asyncio
import contextlib
import os
import pkgutil
import sys
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.color import ColorSystem
from textual import constants, events, on
from textual.app import ComposeResult
from textual.dom import DOMNode
from textual.driver import Driver
from textual.message_pump import MessagePump
from textual.screen import Screen

import themes
from console import internal_errors
from console.discovery import find_plugins, load_plugins
from console.errors import QuarterdeckError, UsageError
from console.grammar import capitalised
from console.inspector.playback_commands import PlaybackCommands
from console.internal_errors import error_text
from console.settings import default_options, load_palette
from console.shell.commands import Words
from console.shell.dispatch import Dispatcher, Scope, scopes_of
from console.shell.global_commands import GlobalCommands
from console.shell.keyboard import Keyboard
from console.shell.painter import Painter
from console.shell.pane import BasePane, Tone
from console.shell.state import SharedState
from console.shell.tab_area import TabArea
from console.shell.terminals import in_gnu_screen
from console.wire.frame import Frame
from themes.palettes import Palette
from themes.styles import build_theme
from widgets import textual_private
from widgets.canvas import Backdrop, Canvas
from widgets.prompt import Prompt
from widgets.surface import Span

if TYPE_CHECKING:
    from console.demo.tour import Tour

StartupTask = Callable[["Quarterdeck"], Coroutine[Any, Any, object]]
CLOSING_SECONDS = 4
SHOW_CURSOR, HIDE_CURSOR = "\x1b[?25h", "\x1b[?25l"


class _MainScreen(Backdrop, Screen[None]):
    pass


class Quarterdeck(textual_private.ErrorHandlingApp[QuarterdeckError]):
    """The Textual app. Its result, if it has one, is why it could not go on."""

    TITLE = "Quarterdeck"
    CSS = Path(themes.__file__).with_name("console.tcss").read_text("utf-8")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self, shared: SharedState, palette: Palette, tab: str, *startup_tasks: StartupTask
    ) -> None:
        """Each of `startup_tasks` runs in the background once the first frame is on screen."""
        super().__init__()
        self.animation_level = "none"
        self.shared = shared
        self.tour: Tour | None = None
        self.dispatcher = Dispatcher(self, self._scopes)
        self.tab_area = TabArea(self, tab)
        self.playback = PlaybackCommands(
            self, self._step_from, partial(self.tab_area.rearrange, moment_changed=True)
        )
        self.global_commands = GlobalCommands(
            self, self.tab_area, self.dispatcher, Scope(self.playback, "global")
        )
        self.painter = Painter(shared, self.tab_area, self.dispatcher, self.playback.draw)
        self.prompt = Prompt(self.dispatcher.advise, self._show_cursor)
        self.keyboard = Keyboard(self, super().on_event)
        self.plugins_added = asyncio.Event()
        self._startup_tasks = startup_tasks
        self._tasks: set[asyncio.Task[Any]] = set()
        self._dialog_turn = asyncio.Lock()
        self._fit_colours()
        self._apply_palette(palette)

    @property
    def working(self) -> bool:
        """Whether anything runs in the background. In a replay, all such work comes to an end."""
        return bool(self._tasks)

    def get_driver_class(self) -> type[Driver]:
        if sys.platform != "win32":
            from console.shell.driver import TerminalDriver

            return TerminalDriver
        return super().get_driver_class()

    def get_default_screen(self) -> Screen[None]:
        return _MainScreen(id="_default")

    def compose(self) -> ComposeResult:
        painter = self.painter
        yield from (painter.tabs, painter.guide, self.tab_area, painter.timeline, painter.keys)
        yield self.prompt

    def on_ready(self) -> None:
        asyncio.get_running_loop().set_exception_handler(self._loop_fault)
        self.shared.journal.subscribe(self._frame_arrived)
        self.tab_area.rearrange()
        self.spawn(self._add_plugins())
        for task in self._startup_tasks:
            self.spawn(task(self))

    async def on_unmount(self) -> None:
        self.painter.stop()
        closing = [self.spawn(pane.closing()) for pane in self.tab_area.panes.values()]
        for task in self._tasks - set(closing):
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)

    def on_resize(self) -> None:
        self.painter.paint_later()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste):
            await super().on_event(event)
            return
        try:
            await self.keyboard.take(event)
        except Exception as error:
            self.show_notice(error_text(error), "bad")

    def on_canvas_pointed(self, message: Canvas.Pointed) -> None:
        pane = message.canvas
        if (
            isinstance(pane, BasePane)
            and self.tab_area.overview
            and pane.system != self.tab_area.active
        ):
            if message.kind == "click":
                self.tab_area.show(pane.system)
        elif isinstance(message.action, str):
            self.run_line(message.action)
        else:
            self.act(message.action)

    def show_notice(self, text: str, tone: Tone = "info") -> None:
        self.painter.show_notice(text, tone)

    def redraw_soon(self, pane: BasePane | None = None) -> None:
        if pane is None or pane.shown:
            self.painter.paint_later()
        elif self.painter.tabs.is_mounted:
            self.painter.tabs.redraw()

    def layout_changed(self, *, at_once: bool = False) -> None:
        self.painter.paint_soon(new_layout=True)
        if at_once:
            self.painter.paint_now()

    async def lead_tour(self, *, stepwise: bool) -> None:
        from console.demo.tour import Tour

        await self.plugins_added.wait()
        self.tour = Tour(self, self.tab_area, self.playback, stepwise)
        self.painter.tour_caption = self.tour.caption
        self.tour.start(self.tour.chapters.index(self.tour.first))

    def run_line(self, line: str) -> None:
        self.act(partial(self.dispatcher.run_line, line))

    def open_prompt(self, text: str = "") -> None:
        self.prompt.open(text)

    def render_words(self, words: Words) -> list[Span]:
        return self.dispatcher.render_words(words)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    async def ask(self, dialog: str, *arguments: Any) -> Any:
        """Show one of `widgets.dialogs`, which loads on first use, and wait for its result."""
        async with self._dialog_turn:
            screen = pkgutil.resolve_name(f"widgets.dialogs:{dialog}")(*arguments)
            result: asyncio.Queue[Any] = asyncio.Queue()
            self.push_screen(screen, result.put_nowait)
            self.hold_keys_for(screen.ready.wait())
            self.tab_area.rearrange()
            try:
                return await result.get()
            finally:
                with contextlib.suppress(Exception):
                    screen.action_finish()
                self.call_later(self.tab_area.rearrange)

    async def open_pane(self, name: str) -> BasePane:
        return await asyncio.shield(self.tab_area.open(name))

    def hold_keys_for(self, work: Awaitable[Any]) -> None:
        """Keys typed ahead wait for a pane or dialog that is on its way."""
        self.keyboard.hold_for(work)

    async def use_theme(self, name: str) -> None:
        folder = self.shared.settings.path.parent
        self._apply_palette(await asyncio.to_thread(load_palette, name, folder))

    def suspend_job(self) -> None:
        suspend = getattr(textual_private.driver_of(self), "suspend_job", None)
        if suspend is None:
            raise UsageError("This terminal has no shell to go back to.")
        suspend()

    @on(Driver.SignalResume)
    def _resumed(self) -> None:
        self._show_cursor(self.prompt.display)
        self.tab_area.show_afresh()
        self.refresh(layout=True)

    async def _add_plugins(self) -> None:
        """Look for plug-ins once the first pane is up, so that it does not wait for them."""
        await asyncio.wait([self.tab_area.open(self.tab_area.active)])
        await asyncio.to_thread(find_plugins)
        found, settings = load_plugins(), self.shared.settings
        settings.options = {**default_options(), **settings.options}
        self.plugins_added.set()
        if found.systems:
            self.painter.tabs.redraw()
            self.tab_area.rearrange()
        if found.problems:
            self.show_notice(f"{capitalised('; '.join(found.problems))}.", "warn")

    def _show_cursor(self, shown: bool) -> None:
        if driver := textual_private.driver_of(self):
            driver.write(SHOW_CURSOR if shown else HIDE_CURSOR)

    def _fit_colours(self) -> None:
        if constants.COLOR_SYSTEM == "auto" and in_gnu_screen(os.environ):
            # It passes on the outer terminal's COLORTERM, but garbles 24-bit colours.
            has_256 = "256color" in os.environ.get("TERM", "")
            system = ColorSystem.EIGHT_BIT if has_256 else ColorSystem.STANDARD
            textual_private.use_colour_system(self, system)
        if self.console.color_system == "standard":
            from themes.sixteen import SixteenColours

            textual_private.add_filter(self, SixteenColours())

    def _apply_palette(self, palette: Palette) -> None:
        # Textual restyles only when the name changes, and a theme file may have been edited.
        name = f"quarterdeck-{hash(tuple(palette.values()))}"
        self.register_theme(build_theme(name, palette, only_256=self.console.color_system == "256"))
        self.theme = name

    def _scopes(self) -> list[Scope]:
        pane = self.tab_area.focused
        return [
            *([Scope(self.tour, "global")] if self.tour else []),
            Scope(self.playback, "global"),
            *(scopes_of(pane) if pane else []),
            Scope(self.global_commands, "global"),
        ]

    def act(self, action: Callable[[], object]) -> None:
        """Run an action under the dispatcher's guard, and show what it changed."""
        self.painter.paint_soon()
        self.dispatcher.guarded(action)

    def _step_from(self, seq: int, step: int) -> int | None:
        pane = self.tab_area.focused
        return pane.next_frame(seq, step) if pane else None

    def _frame_arrived(self, frame: Frame) -> None:
        tab_area = self.tab_area
        watched = tab_area.overview or tab_area.active in (frame.system, "wire")
        if watched and not self.shared.past:
            mark = self.shared.live.mark(frame.seq)
            self.painter.paint_later(gather=bool(mark and mark.routine))

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            return
        if error := task.exception():
            self.show_notice(error_text(error), "bad")
        elif isinstance(result := task.result(), str) and result:
            self.show_notice(result)
        else:
            self.painter.paint_later()

    def handle_error(self, error: Exception, source: MessagePump | None) -> None:
        """A fault in a dialog closes the dialog. Any other that gets here ends the console.

        Textual's own report is not used: it prints local variables, passwords among them.
        """
        sentence = internal_errors.report(error)
        dialog = self.screen_stack[-1] if len(self.screen_stack) > 1 else None
        if isinstance(source, DOMNode) and dialog in source.ancestors:
            self.show_notice(sentence, "bad")
            self.call_later(dialog.run_action, "finish")
        else:
            self.end_at_once(internal_errors.InternalError(sentence))

    def _loop_fault(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if error := context.get("exception"):
            self.show_notice(error_text(error), "bad")
