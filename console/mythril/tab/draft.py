"""The script that grows while a person plays: the game's steps, named by label, and checks."""

import asyncio
import contextlib
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from console.mythril import pictures
from console.mythril.model import Shot
from console.mythril.pictures import BadPicture, Box, grown
from console.mythril.protocol import MAX_WAIT_SECONDS, Command
from console.mythril.scripts.clicks import is_answer
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.steps import Check, ClickText, Step
from console.mythril.tab.base import MythrilHost
from console.mythril.tab.screen_text import ScreenText
from console.mythril.text import labels
from console.mythril.text.labels import Label
from console.mythril.text.reader import Unreadable
from console.mythril.window.gestures import Input

ANSWER_PERCENT = 2
"""A click that changed more of the screen than this did more than light a button up."""
RIM, REGION_MARGIN = 3, 12


@dataclass(eq=False)
class Line:
    step: Step
    after: int
    """How many steps the game had taken once this one was done."""
    baseline: bytes = b""
    seq: int = -1
    """The frame of the line that an EXPECT_LOG stands for."""
    seen: tuple[Shot, Shot, bool] | None = None
    """For a click yet to be named: the pictures around it, and whether the log answered."""


class Draft:
    """Follows the game's history, so that it has every step, whoever took it."""

    def __init__(self, host: MythrilHost, text: ScreenText) -> None:
        self._host, self._text = host, text
        self._lines: list[Line] = []
        self._history: list[Input] = []
        self._taken = 0
        self._naming = asyncio.Lock()
        self.saved_as: Path | None = None

    @property
    def lines(self) -> list[Line]:
        """The script of the game that is shown, which may be one in the past."""
        model = self._host.model
        if model is not self._host.live:
            return [Line(step, 0) for step in model.script() if step.action != "WAIT"]
        self._catch_up()
        return self._lines

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """Keep the script over a replay, as far as the new game takes the same steps."""
        self._catch_up()
        lines, history = self._lines, self._history
        try:
            yield
        finally:
            self._catch_up()
            same = len(list(takewhile(bool, map(operator.eq, history, self._history))))
            later = [line for line in self._lines if line.after > same]
            self._lines = [line for line in lines if line.after <= same] + later

    def note_passed(self, outcome: Outcome) -> None:
        """Take a script's or an agent's step as it was written, rather than as it was sent."""
        step, said = outcome.step, self._host.live.said_after(-1)
        self._catch_up()
        if isinstance(step, Check):
            seq = max((each.seq for each in said if each.text in outcome.lines), default=-1)
            self.add(step, outcome.baseline or outcome.picture or b"", seq)
        elif self._lines and step.action in ("CLICK_TEXT", "CLICK_COORDS"):
            self._lines[-1].step = step

    @contextlib.contextmanager
    def watching(self, click: Input) -> Iterator[None]:
        """Keep what a click by hand leads to, even a crash, so that it can be named."""
        live = self._host.live
        before, said = live.film[-1:], live.last_seq
        try:
            yield
        finally:
            self._catch_up()
            line = self._lines[-1] if self._lines else None
            if click.action == "CLICK_COORDS" and before and line and line.step == click:
                logged = any(is_answer(entry.text) for entry in live.said_after(said))
                line.seen = before[0], live.film[-1], logged or live.crashed
                if self._text.on:
                    self._host.spawn(self.name_clicks())

    def add(self, check: Check, baseline: bytes = b"", seq: int = -1) -> None:
        self._catch_up()
        # A check waits by itself, so it takes over the time of the waits just before it.
        waits = takewhile(lambda step: step.action == "WAIT", reversed(self._history))
        seconds = check.seconds + sum(step.seconds for step in waits if isinstance(step, Command))
        check = check._replace(seconds=min(seconds, MAX_WAIT_SECONDS))
        # Log lines are expected in the order in which they came.
        later = (at for at, each in enumerate(self._lines) if 0 <= seq < each.seq)
        self._lines.insert(next(later, len(self._lines)), Line(check, self._taken, baseline, seq))

    async def name_clicks(self) -> None:
        """Turn each click on a point into one on the label that was there."""
        async with self._naming:
            for line in [line for line in self._lines if line.seen]:
                with contextlib.suppress(BadPicture, Unreadable):
                    await self._name(line)
                line.seen = None
        self._host.redraw_soon()

    async def _name(self, line: Line) -> None:
        click = line.step
        assert line.seen and isinstance(click, Command)
        before, after, logged = line.seen
        answered = logged or await pictures.off_loop(_has_changed, before, after)
        if answered:
            line.step = replace(click, effect=True)
        shown = await self._text.read(before)
        point = click.x, click.y
        label = next((one for one in shown if labels.holds(grown(one.box, RIM), point)), None)
        # Without a window, a label is clicked by name, which would reach it behind a dialog too.
        if label and (answered or self._host.live.window):
            line.step = ClickText(label.text, region=region_for(label, shown), effect=answered)

    def _catch_up(self) -> None:
        live = self._host.live
        if live.history is not self._history:
            self._lines, self._history, self._taken, self.saved_as = [], live.history, 0, None
        script = live.script()
        new = enumerate(script[self._taken :], self._taken + 1)
        self._lines += [Line(step, after) for after, step in new if step.action != "WAIT"]
        self._taken = len(script)


def region_for(label: Label, shown: tuple[Label, ...]) -> Box | None:
    """The region that tells a label from others with its text, if there are any."""
    others = [each for each in shown if each != label]
    return grown(label.box, REGION_MARGIN) if labels.find(others, label.text) else None


def _has_changed(before: Shot, after: Shot) -> bool:
    old, new = (pictures.decoded(shot.content) for shot in (before, after))
    return old.size != new.size or pictures.compare(old, new).percent > ANSWER_PERCENT
