"""Leads the tour: each system's chapter on a fresh sandbox, then a rewind."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Literal

from console.demo.steps import TourStep
from console.inspector.playback_commands import PlaybackCommands
from console.shell.commands import Key, command
from console.shell.pane import Shell
from console.shell.system_pane import SystemPane
from console.shell.tab_area import TabArea
from console.systems import SYSTEMS, TITLES
from console.wire.waiter import poll_until
from widgets.surface import Span

CONNECT_SECONDS = 30
BUSY_SECONDS = 15
OPENING_SECONDS = 0.5
REWIND = (
    TourStep(
        "All that you saw was frames on a wire. Here they are, decoded and timed.", seconds=3.5
    ),
    TourStep(
        "So the console can go back in time. This is the mahjong table a few seconds ago.",
        ("tab mahjong", "look-back", "skip -13"),
    ),
    TourStep(
        "Played again from its frames alone. A saved one can also be served or compared.",
        ("playback-speed faster", "playback"),
        seconds=5,
    ),
)


def _leading(tour: "Tour") -> bool:
    return tour.leading


class Tour:
    def __init__(
        self, shell: Shell, tab_area: TabArea, playback: PlaybackCommands, stepwise: bool
    ) -> None:
        self._shell, self._tab_area, self._playback = shell, tab_area, playback
        self.leading = True
        """False while the person has the controls."""
        self.chapters = [name for name in TITLES if name == "wire" or SYSTEMS[name].has("tour")]
        self.first = tab_area.active if tab_area.active in self.chapters else self.chapters[0]
        self.chapter = 0
        self.paused = False
        self.missed: list[str] = []
        """The captions of steps whose outcome did not come in time."""
        self.haste = 1.0
        """The share of its time that a caption stays."""
        self.on_step: Callable[[float], object] | None = None
        """Told at the end of each step how long a film of it should last."""
        self._stepwise = stepwise
        self._text = ""
        self._task: asyncio.Task[None] | None = None

    def caption(self) -> list[Span]:
        if not self.leading:
            return []
        waiting = "space for more" if self._stepwise else "paused"
        place = f"{self.chapter + 1}/{len(self.chapters)} "
        note = f"  ({waiting})" if self.paused else ""
        return [(place, "bold accent"), (self._text, "bold text"), (note, "warn")]

    @command(
        "tour-pause",
        "Pause the tour or go on",
        keys="space",
        footer="pause",
        when=_leading,
        view=True,
    )
    def pause(self) -> None:
        self.paused = not self.paused

    @command(
        "tour-chapter",
        "Go to another chapter of the tour",
        keys={"pageup": "previous", "pagedown": "next"},
        footer="chapter",
        when=_leading,
        view=True,
    )
    def change_chapter(self, which: Literal["previous", "next"]) -> None:
        self.start(
            max(min(self.chapter + (1 if which == "next" else -1), len(self.chapters) - 1), 0)
        )

    @command(
        "tour-controls",
        "Take the controls, or hand them back to the tour",
        keys="ctrl+t",
        footer="you/tour",
        view=True,
    )
    def swap_controls(self) -> None:
        if self.leading:
            self._hand_over("The controls are yours.")
        else:
            self.start(self.chapter)

    def start(self, chapter: int) -> None:
        if self._task:
            self._task.cancel()
        self.leading, self.paused, self.chapter = True, False, chapter
        self._task = self._shell.spawn(self._lead())

    def _hand_over(self, why: str) -> None:
        if self._task:
            self._task.cancel()
        self.leading = False
        key = "".join(text for text, _ in self._shell.render_words([Key("tour-controls")]))
        self._shell.show_notice(f"{why} {key} hands them back to the tour.", "good")

    async def _lead(self) -> None:
        for self.chapter in range(self.chapter, len(self.chapters)):  # noqa: B020
            name = self.chapters[self.chapter]
            steps = await self._open_chapter(name)
            if self.on_step:
                self.on_step(OPENING_SECONDS)
            for step in steps:
                await self._take(step, name)
        self._playback.now()
        self.chapter = 0
        self._hand_over("That was the tour, and the controls are yours.")

    async def _open_chapter(self, name: str) -> Sequence[TourStep]:
        self._playback.now()
        played_before = name in self._tab_area.panes and (name != self.first or self._text)
        self._text = "Starting the sandbox…" if name in SYSTEMS else ""
        self._tab_area.drawer = False
        self._tab_area.show(name)
        pane = await self._shell.open_pane(name)
        if name == "wire":
            await self._shell.open_pane("mahjong")
            return REWIND
        if not isinstance(pane, SystemPane):
            return ()
        if played_before:
            # The person may have connected elsewhere meanwhile; the tour orders no real server.
            await pane.restart(fresh_sandbox=True, options=self._shell.shared.settings.options)
        await poll_until(lambda: pane.phase == "connected", CONNECT_SECONDS)
        return SYSTEMS[name].tour.TOUR

    async def _take(self, step: TourStep, name: str) -> None:
        self._text = step.caption
        if name in SYSTEMS and self._tab_area.active != name:
            self._tab_area.show(name)
        for line in step.commands:
            self._shell.run_line(line)
            await asyncio.sleep(0)
        self._shell.redraw_soon()
        began = self._shell.shared.journal.now()
        if until := step.until:
            came = await poll_until(
                lambda: until(self._shell.shared.live.models[name]), step.patience
            )
            if not came:
                self.missed.append(step.caption)
        clock = self._shell.shared.journal.now
        await asyncio.sleep(0 if self._stepwise else began + step.seconds * self.haste - clock())
        if self.on_step:
            took = clock() - began
            if busy := step.busy:
                await poll_until(lambda: not busy(self._tab_area.panes[name]), BUSY_SECONDS)
            self.on_step(max(took, step.seconds))
        self.paused = self.paused or self._stepwise
        self._shell.redraw_soon()
        await poll_until(lambda: not self.paused)
