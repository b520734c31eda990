"""What every tab is: a canvas with commands, a hint and help."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from console import internal_errors
from console.errors import UsageError
from console.internal_errors import error_text
from console.shell.commands import Candidates, Words, nearest
from console.shell.state import SharedState
from console.wire.frame import Frame
from widgets.canvas import Canvas
from widgets.fields import Field, Item
from widgets.surface import Span, Spans, Surface

Tone = Literal["info", "good", "warn", "bad"]
STEP_REACH = 5000


class Status(NamedTuple):
    """The right-hand end of the top line."""

    target: str
    state: str
    tone: Tone
    latency: float | None = None


class Section(NamedTuple):
    """A part of a tab's help: paragraphs, then a legend of symbols and their meanings."""

    title: str
    paragraphs: Sequence[str | Words] = ()
    legend: Sequence[tuple[str | Span, str]] = ()


class Shell(Protocol):
    """What a pane may ask of the console."""

    shared: SharedState

    def show_notice(self, text: str, tone: Tone = "info") -> None: ...
    def redraw_soon(self, pane: "BasePane | None" = None) -> None: ...
    def run_line(self, line: str) -> None: ...
    def open_prompt(self, text: str = "") -> None: ...
    def render_words(self, words: Words) -> list[Span]: ...
    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]: ...
    async def ask(self, dialog: str, *arguments: Any) -> Any: ...
    async def open_pane(self, name: str) -> "BasePane": ...
    def copy_to_clipboard(self, text: str) -> None: ...


class Host(Protocol):
    """What a group of commands or a view may ask of the pane that holds it."""

    shell: Shell
    shared: SharedState
    shown: bool

    @property
    def only_256(self) -> bool: ...
    def redraw_soon(self) -> None: ...
    def show_notice(self, text: str, tone: Tone = "info") -> None: ...
    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]: ...
    async def confirm(self, title: str, question: str) -> bool: ...
    async def choose(self, title: str, items: Sequence[Item]) -> int | None: ...
    async def form(
        self,
        title: str,
        fields: Sequence[Field],
        intro: str = "",
        check: Callable[[dict[str, str]], object] | None = None,
    ) -> dict[str, str] | None: ...


class BasePane(Canvas):
    """A tab. A subclass writes `draw` and `hint`, and holds its groups of commands.

    The shell redraws a shown pane after each command, after frames of its system, every `tick`,
    and after `redraw_soon`. Background work goes through `spawn`, never Textual's timers or
    workers, whose faults would end the app.
    """

    HELP_SECTIONS: ClassVar[Sequence[Section]] = ()
    COMMAND_GROUPS: ClassVar[Sequence[type]] = ()
    """The classes with its `@command` methods, in the order of the footer and the help.

    The pane keeps one object of each in an attribute.
    """

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(id=name)
        self.shell = shell
        self.shared = shell.shared
        self.system = name
        self.title = title
        self.shown = False
        """On screen and not under a dialog."""
        self.caption: Spans = ""
        """A title line, which the shell gives to a pane that shares the screen."""

    @cached_property
    def command_groups(self) -> list[object]:
        """The objects whose commands work in this pane."""
        held = {type(each): each for each in vars(self).values()}
        return [*(held[kind] for kind in self.COMMAND_GROUPS), self]

    @property
    def tick(self) -> float | None:
        """Seconds until the picture changes by itself, for ages and progress bars."""
        return None

    @property
    def frozen(self) -> bool:
        """Time stands still here, so `tick` is not heeded."""
        return False

    def hint(self) -> Words:
        """One line above the pane: the goal and first keys, then the next step. 78 cells fit."""
        return ()

    def status(self) -> Status:
        raise NotImplementedError

    def trouble(self) -> Words:
        """Shown in place of the hint while something is wrong."""
        return ()

    def opened(self) -> None:
        """Called once, when the tab is first shown."""

    async def closing(self) -> None:
        """Called once, when the console ends."""

    def shown_changed(self) -> None:
        """Called when `shown` has changed, or the console has left or returned to the present."""

    def limit_to(self, system: str) -> None:
        """For the Wire pane: it is this system's drawer, or with "" a tab of its own."""

    def attend_to(self, frame: Frame) -> None:
        """The person rewound to this frame, or to its reply: show whoever it concerns."""

    def next_frame(self, seq: int, step: int) -> int | None:
        """The frame that a step back (-1) or forward (1) in time goes to."""
        source = self.shared.source
        onward = range(seq + step, source.end if step > 0 else source.first - 1, step)[:STEP_REACH]
        own = (each for each in onward if source.frame(each).system == self.system)
        return next(own, onward[-1] if onward else None)

    def fallback(self, line: str, known: Sequence[str]) -> object:
        """A `:` line that is no command; `known` is their names. It is run like a command."""
        verb = line.split()[0]
        raise UsageError(f"There is no command {verb!r}{nearest(verb, known)}")

    def suggest(self, line: str) -> Candidates:
        """Whole lines that `fallback` takes; those that start with `line` are shown."""
        return ()

    def pasted(self, text: str) -> object:
        """Text pasted while no dialog or `:` line is open. It is run like a command."""
        return None

    def redraw_soon(self) -> None:
        """Something that is not in the model has changed: redraw soon."""
        self.shell.redraw_soon(self)

    def show_notice(self, text: str, tone: Tone = "info") -> None:
        """Show a notice in the hint row for a few seconds, if this tab is on screen."""
        if self.display:
            self.shell.show_notice(text, tone)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run in the background; an error becomes a notice."""
        return self.shell.spawn(work)

    async def confirm(self, title: str, question: str) -> bool:
        return bool(await self.shell.ask("Confirm", title, question))

    async def choose(self, title: str, items: Sequence[Item]) -> int | None:
        index: int | None = await self.shell.ask("Choose", title, items)
        return index

    async def form(
        self,
        title: str,
        fields: Sequence[Field],
        intro: str = "",
        check: Callable[[dict[str, str]], object] | None = None,
    ) -> dict[str, str] | None:
        """A `QuarterdeckError` from `check` is shown in the form, which keeps what was typed."""

        def problem(values: dict[str, str]) -> str:
            try:
                if check:
                    check(values)
            except Exception as error:
                return error_text(error)
            return ""

        values: dict[str, str] | None = await self.shell.ask("Form", title, fields, intro, problem)
        return values

    def content_area(self, surface: Surface) -> Surface:
        if not self.caption:
            return surface
        surface.rule(0, self.caption)
        return surface.view(0, 1)

    def draw_fault(self, surface: Surface, error: Exception) -> None:
        surface.message(internal_errors.report(error), "bad")
