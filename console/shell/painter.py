"""Decides when the screen is drawn, and draws the bars around the panes."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from console.internal_errors import error_text
from console.shell import bars
from console.shell.commands import Binding
from console.shell.dispatch import Dispatcher
from console.shell.pane import BasePane, Status, Tone
from console.shell.state import SharedState
from console.shell.tab_area import TabArea
from console.systems import TITLES
from widgets.canvas import Canvas
from widgets.surface import Span, Surface, wrap

FASTEST_SECONDS = 1 / 30
# However fast frames come, drawing for them takes no more than about this share of the time.
DRAWING_SHARE = 1 / 12
GATHER_SECONDS = 0.06
NOTICE_SECONDS = {"info": 4, "good": 4, "warn": 8, "bad": 8}
_NOTICE_MARKS = {"info": "›", "good": "✓", "warn": "!", "bad": "✗"}
MAX_GUIDE_LINES = 3
MAX_NOTICE = 600


class Painter:
    """The clock of all drawing, and the bars around the panes."""

    def __init__(
        self,
        shared: SharedState,
        tab_area: TabArea,
        dispatcher: Dispatcher,
        draw_timeline: Callable[[Surface], None],
    ) -> None:
        self._shared, self._tab_area, self._dispatcher = shared, tab_area, dispatcher
        self.tour_caption: Callable[[], list[Span]] = list
        """Gives what to show in place of hints and notices, while the tour leads."""
        self.tabs = Canvas(self._draw_tabs, "tabs")
        self.guide = Canvas(self._draw_guide, "guide")
        self.timeline = Canvas(draw_timeline, "timeline")
        self.timeline.display = False
        self.keys = Canvas(self._draw_keys, "keys")
        self._notice = ""
        self._notice_tone: Tone = "info"
        self._notice_ends = 0.0
        self._troubled = False
        self._guide_lines: list[list[Span]] = [[]]
        self._timer: asyncio.TimerHandle | None = None
        self._earliest = 0.0
        self._stopped = False
        self._at_once = False
        self._drawn: dict[Canvas, object] = {}

    def show_notice(self, text: str, tone: Tone) -> None:
        self._notice, self._notice_tone = f"{_NOTICE_MARKS[tone]} {text[:MAX_NOTICE]}", tone
        self._notice_ends = time.monotonic() + NOTICE_SECONDS[tone]
        self.paint_later()

    def forget_notice(self) -> None:
        self._notice_ends = 0

    def paint_now(self) -> None:
        """With a change of layout, which Textual would otherwise show a frame before the bars."""
        if self._timer:
            self._timer.cancel()
        if not self._stopped:
            self._paint()

    def paint_soon(self, *, new_layout: bool = False) -> None:
        """For a person's own action: on the loop's next turn."""
        self._at_once = not new_layout
        self._schedule(0)

    def paint_later(self, *, gather: bool = False) -> None:
        """For what happens by itself: no faster than the screen can afford.

        `gather` waits a little, so that a batch of polls and their replies are drawn once.
        """
        self._schedule(max(self._earliest, time.monotonic() + (GATHER_SECONDS if gather else 0)))

    def stop(self) -> None:
        self._stopped = True
        if self._timer:
            self._timer.cancel()

    def _schedule(self, when: float) -> None:
        if self._stopped or (self._timer and self._timer.when() <= when):
            return
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_at(when, self._paint)

    def _paint(self) -> None:
        at_once, self._at_once, self._timer = self._at_once, False, None
        started, busy = time.monotonic(), time.thread_time()
        waits = [self._notice_ends - started]
        for pane in self._tab_area.panes.values():
            if pane.shown:
                # A fault here also meets the bars' or the pane's own drawing, which shows it.
                with contextlib.suppress(Exception):
                    self._tab_area.caption(pane)
                    waits.append(0 if pane.frozen else pane.tick or 0)
                pane.redraw(at_once=at_once)
        self._fit_guide()
        self.timeline.display = self._shared.past is not None
        if self.timeline.display:
            self.timeline.redraw()
        # The bars would be a third of a paint, and they seldom change.
        for bar, content in (
            (self.tabs, self._tabs_content),
            (self.guide, self._guide_content),
            (self.keys, self._keys_content),
        ):
            if bar.display and not self._is_drawn(bar, content):
                bar.redraw()
        cost = time.thread_time() - busy
        self._earliest = started + max(FASTEST_SECONDS, cost / DRAWING_SHARE)
        if waits := [wait for wait in waits if wait > 0]:
            self._schedule(max(started + min(waits), self._earliest))

    def _fit_guide(self) -> None:
        try:
            spans = self._guide_spans(self._tab_area.focused)
        except Exception as error:
            spans = [(error_text(error), "bad")]
        lines = wrap(spans, self._tab_area.app.size.width - 2)[:MAX_GUIDE_LINES]
        if self.tour_caption():
            lines += [[]] * (2 - len(lines))
        if len(lines) != len(self._guide_lines):
            self.guide.styles.height = len(lines)
        self._guide_lines = lines

    def _guide_spans(self, pane: BasePane | None) -> list[Span]:
        if caption := self.tour_caption():
            return caption
        trouble = pane.trouble() if pane else ()
        if trouble and not self._troubled and self._notice_tone != "bad":
            self.forget_notice()
        self._troubled = bool(trouble)
        if time.monotonic() < self._notice_ends:
            return [(self._notice, self._notice_tone)]
        if pane is None:
            return [(f"Opening {TITLES[self._tab_area.active]}…", "muted")]
        if pane.system != "wire" and self._shared.tap and not self._shared.past:
            return self._dispatcher.render_words(self._shared.tap_hint())
        if pane.system != "wire" and (reason := self._shared.orders_off):
            excerpt = self._shared.recording and self._shared.recording.excerpt
            return [
                ("This file is a filtered export: see the Wire tab." if excerpt else reason, "warn")
            ]
        return self._dispatcher.render_words(trouble or pane.hint())

    def _is_drawn(self, bar: Canvas, content: Callable[[], object]) -> bool:
        with contextlib.suppress(Exception):  # The bar's own drawing meets it too, and shows it.
            if content() == self._drawn.get(bar):
                return True
        self._drawn.pop(bar, None)
        return False

    def _guide_content(self) -> tuple[bool, list[list[Span]]]:
        return bool(self.tour_caption()), self._guide_lines

    def _tabs_content(self) -> tuple[str, set[str], Status | None]:
        panes, active = self._tab_area.panes, self._tab_area.active
        failing = {name for name, pane in panes.items() if pane.trouble()}
        return active, failing, panes[active].status() if active in panes else None

    def _keys_content(self) -> list[Binding]:
        return [binding for _, binding in self._dispatcher.working_keys().values()]

    def _draw_guide(self, surface: Surface) -> None:
        self._drawn[self.guide] = touring, lines = self._guide_content()
        if touring:
            surface.tint("panel")
        for y, line in enumerate(lines):
            surface.line(y, line, x=1)

    def _draw_tabs(self, surface: Surface) -> None:
        self._drawn[self.tabs] = content = self._tabs_content()
        bars.draw_tabs(surface, TITLES, *content)

    def _draw_keys(self, surface: Surface) -> None:
        self._drawn[self.keys] = working = self._keys_content()
        bars.draw_keys(surface, working)
