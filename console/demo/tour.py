"""Leads the tour: each system's chapter on a fresh sandbox, then a rewind."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from console.commands import Key, command
from console.demo.steps import TourStep
from console.system_pane import SystemPane
from console.systems import SYSTEMS
from widgets.surface import Span

if TYPE_CHECKING:
    from console.app import Quarterdeck

POLL_SECONDS = 0.05
CONNECT_SECONDS = 30
CHAPTERS = (*SYSTEMS, "wire")
REWIND = (
    TourStep(
        "All that you saw was frames on a wire. Here they are, decoded and timed.", seconds=3.5
    ),
    TourStep(
        "So the console can go back in time. This is the mahjong table a few seconds ago.",
        ("tab mahjong", "look-back", "skip -13"),
    ),
    TourStep(
        "Played again from its frames alone. A saved recording opens the same way.",
        ("playback-speed faster", "playback"),
        seconds=5,
    ),
)


def _leading(tour: "Tour") -> bool:
    return tour.leading


class Tour:
    def __init__(self, app: "Quarterdeck", stepwise: bool) -> None:
        self.app = app
        self.leading = True
        """False while the person has the controls."""
        self.chapter = 0
        self.paused = False
        self.missed: list[str] = []
        """The captions of steps whose outcome did not come in time."""
        self._stepwise = stepwise
        self._text = ""
        self._task: asyncio.Task[None] | None = None

    def caption(self) -> list[Span]:
        waiting = "space for more" if self._stepwise else "paused"
        place = f"{self.chapter + 1}/{len(CHAPTERS)} "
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
        self.start(max(min(self.chapter + (1 if which == "next" else -1), len(CHAPTERS) - 1), 0))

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
        self._task = self.app.spawn(self._lead())

    def _hand_over(self, why: str) -> None:
        if self._task:
            self._task.cancel()
        self.leading = False
        key = "".join(text for text, _ in self.app.render_words([Key("tour-controls")]))
        self.app.show_notice(f"{why} {key} hands them back to the tour.", "good")

    async def _lead(self) -> None:
        for self.chapter in range(self.chapter, len(CHAPTERS)):  # noqa: B020
            name = CHAPTERS[self.chapter]
            for step in await self._set_stage(name):
                await self._take(step, name)
        self.app.playback.now()
        self.chapter = 0
        self._hand_over("That was the tour, and the controls are yours.")

    async def _set_stage(self, name: str) -> Sequence[TourStep]:
        app = self.app
        app.playback.now()
        played_before = name in app.tab_area.panes and (name != CHAPTERS[0] or self._text)
        self._text = "Starting the sandbox…" if name in SYSTEMS else ""
        app.tab_area.drawer = False
        app.tab_area.show(name)
        pane = await app.open_pane(name)
        if not isinstance(pane, SystemPane):
            await app.open_pane("mahjong")
            return REWIND
        if played_before:
            # The person may have connected elsewhere meanwhile; the tour orders no real server.
            await pane.restart(fresh_sandbox=True, options=app.shared.settings.options)
        await self._wait(lambda: pane.phase == "connected", CONNECT_SECONDS)
        steps: Sequence[TourStep] = SYSTEMS[name].load("tour:TOUR")
        return steps

    async def _take(self, step: TourStep, name: str) -> None:
        app = self.app
        self._text = step.caption
        if name in SYSTEMS and app.tab_area.active != name:
            app.tab_area.show(name)
        for line in step.commands:
            app.run_line(line)
            await asyncio.sleep(0)
        app.redraw_soon()
        began = app.shared.journal.now()
        if until := step.until:
            came = await self._wait(lambda: until(app.shared.live.models[name]), step.patience)
            if not came:
                self.missed.append(step.caption)
        await asyncio.sleep(
            0 if self._stepwise else began + step.seconds - app.shared.journal.now()
        )
        self.paused = self.paused or self._stepwise
        app.redraw_soon()
        while self.paused:
            await asyncio.sleep(POLL_SECONDS)

    async def _wait(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = self.app.shared.journal.now() + seconds
        while not condition():
            if self.app.shared.journal.now() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)
        return True


async def lead_tour(app: "Quarterdeck", stepwise: bool) -> None:
    app.tour = Tour(app, stepwise)
    app.tour.start(0)
