"""Writes what the console draws as an asciicast, version 2, with no terminal."""

import asyncio
import json
import time

from rich.color import ColorSystem

from console.errors import QuarterdeckError, UsageError
from console.history.recorded_source import RecordedSource
from console.shell.app import Quarterdeck
from console.wire.waiter import poll_until
from widgets.textual_private import lay_out_now, strips_of

SCREENS_A_SECOND = 10
LAST_SCREEN_SECONDS = 2
# The tour lets a caption stay for this share of its time, and the cast stretches that out again.
HASTE = 0.3
SETTLE_SECONDS = 20


class Cast:
    """The screens of one console, each as the lines that differ from the screen before."""

    def __init__(self, app: Quarterdeck) -> None:
        self._app = app
        self._lines: dict[int, str] = {}
        self.events: list[tuple[float, str]] = []

    def capture(self, t: float) -> None:
        changed = []
        for y, strip in enumerate(strips_of(self._app.screen)):
            line = "".join(
                style.render(text, color_system=ColorSystem.TRUECOLOR) if style else text
                for text, style, _ in strip.simplify()
            )
            if self._lines.get(y) != line:
                self._lines[y] = line
                changed.append(f"\x1b[{y + 1};1H{line}")
        if changed:
            self.events.append((t, "".join(changed)))

    def spread(self, first: int, start: float, seconds: float) -> None:
        """Make the events from number `first` on begin at `start`, and last this long in all."""
        if events := self.events[first:]:
            began = events[0][0]
            factor = seconds / (events[-1][0] - began + 1 / SCREENS_A_SECOND)
            self.events[first:] = [(start + (t - began) * factor, text) for t, text in events]

    def text(self, end: float) -> str:
        width, height = self._app.size
        header = {"version": 2, "width": width, "height": height, "timestamp": int(time.time())}
        # Lines fill the screen's width, so wrapping is turned off, and the cursor is hidden.
        events = [(0.0, "\x1b[2J\x1b[?7l\x1b[?25l"), *self.events]
        events.append((end + LAST_SCREEN_SECONDS, "\x1b[?7h\x1b[?25h\r\n"))
        lines = [header | {"env": {"TERM": "xterm-256color"}}]
        rows = [*lines, *([round(t, 3), "o", data] for t, data in events)]
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


async def opened_recording(app: Quarterdeck) -> RecordedSource:
    """Wait until a replay has read its recording."""
    shared = app.shared
    await poll_until(lambda: shared.recording and (shared.recording.indexed or not app.working))
    if not (shared.recording and shared.recording.indexed):
        raise UsageError("the recording could not be read to its end")
    if shared.recording.end == shared.recording.first:
        raise UsageError("the recording has no frames")
    return shared.recording


async def film_replay(speed: float, app: Quarterdeck, cast: Cast) -> float:
    await opened_recording(app)
    await app.open_pane(app.tab_area.active)
    await finish_drawing(app)
    past = app.shared.past
    assert past
    (start, end), step, t = past.span, 1 / SCREENS_A_SECOND, 0.0
    past.speed, past.playing = speed, True
    while True:
        before = past.target
        past.seek_time(start + t * speed)
        await past.catch_up()
        # While nothing happens, only the clock moves.
        if past.target != before or round(t / step) % SCREENS_A_SECOND == 0:
            await finish_drawing(app)
            cast.capture(t)
        if start + t * speed >= end:
            return t
        t += step


async def finish_drawing(app: Quarterdeck) -> None:
    """Draw, and wait for what that starts in the background, such as a picture and its text."""
    deadline = time.monotonic() + SETTLE_SECONDS
    _draw(app)
    while app.working and time.monotonic() < deadline:
        await asyncio.sleep(0.005)
        if not app.working:
            _draw(app)
    await asyncio.sleep(0)


def _draw(app: Quarterdeck) -> None:
    """Paint, and lay out at once. Textual does that on a timer, which a capture would outrun."""
    app.painter.paint_now()
    lay_out_now(app.screen)


async def film_tour(app: Quarterdeck, cast: Cast) -> float:
    await poll_until(lambda: app.tour)
    assert app.tour
    tour, length, first = app.tour, 0.0, 0

    def end_step(seconds: float) -> None:
        nonlocal length, first
        _draw(app)
        cast.capture(time.monotonic())
        cast.spread(first, length, seconds)
        length, first = length + seconds, len(cast.events)

    tour.haste, tour.on_step = HASTE, end_step
    while tour.leading:
        _draw(app)
        cast.capture(time.monotonic())
        await asyncio.sleep(1 / SCREENS_A_SECOND)
    if tour.missed:
        raise QuarterdeckError(f"this step of the tour did not come true: {tour.missed[0]}")
    end_step(0)
    return length
