"""Lays out the Wire tab: the frames, the selected one in full, and the links."""

import asyncio

from console.inspector.detail_view import Detail
from console.inspector.list_state import ListState
from console.inspector.table_view import (
    FRAME_COLUMNS,
    LINK_COLUMNS,
    FrameRows,
    draw_link,
    size_text,
)
from console.shell.pane import Host
from console.wire.frame import Frame, Mark
from widgets.charts import bar
from widgets.rows import WHEEL_ROWS, Columns
from widgets.surface import Span, Surface, width_of

SIDE_BY_SIDE = 120
ROOM_FOR_DETAIL = 12
SMALL_FRAME = 2048


class Layout:
    def __init__(self, host: Host, state: ListState) -> None:
        self._host, self._state = host, state
        self._cells = FrameRows(host.shared.source)
        self._detail: Detail | None = None
        self._detail_job: asyncio.Task[None] | None = None

    def draw(self, surface: Surface) -> None:
        self._state.keep_searching()
        if self._cells.source is not self._host.shared.source:
            self._cells, self._detail = FrameRows(self._host.shared.source), None
        if self._state.view == "diff" and self._host.shared.compared:
            from console.inspector.diff_view import draw_diff

            draw_diff(surface, self._host.shared.compared, self._state.diff_list)
            return
        if self._state.view == "links":
            self._draw_links(surface)
            return
        if self._state.view == "detail":
            self._draw_detail(surface)
            return
        if surface.width >= SIDE_BY_SIDE:
            surface, detail = surface.split_x(-surface.width * 2 // 5)
            self._draw_detail(detail)
        elif surface.height >= ROOM_FOR_DETAIL:
            surface, detail = surface.split_y(-surface.height * 2 // 5)
            self._draw_detail(detail)
        table, summary = surface.split_y(-1)
        self._draw_frames(table)
        self._draw_summary(summary)

    def _draw_frames(self, surface: Surface) -> None:
        rows, shown = self._state.rows, self._state.frame_list
        columns = Columns(FRAME_COLUMNS, surface.width - 2)
        columns.draw_header(surface)
        if (seq := self._state.selected) is None:
            surface.view(0, 1).message(self._why_empty())
            return
        cursor = rows.index_of(seq)
        if seq == self._state.paused_on == self._state.drawn_on:
            # Rows have left the ring above it; the paused row keeps its place on screen.
            shown.top += cursor - shown.cursor
        shown.cursor, self._state.drawn_on = cursor, seq
        shown.draw(
            surface.view(0, 1),
            len(rows),
            lambda row, index: columns.draw(row, self._cells.cells(rows[index])),
            self._state.select_row,
        )

    def _why_empty(self) -> str:
        rows = self._state.rows
        if rows.problem:
            return str(rows.problem)
        if rows.behind:
            return "The search was stopped." if rows.halted else "Searching…"
        if self._state.typed_filter:
            return "No frame matches; escape clears the filter."
        return "No frames yet."

    def _draw_summary(self, surface: Surface) -> None:
        rows, source = self._state.rows, self._host.shared.source
        surface.tint("surface")
        count = f"{source.end - source.first:,} frames"
        if rows.rule:
            count = f"{len(rows):,} of {count}"
        right: list[Span] = [(count, "muted")]
        if self._state.searching:
            right = [*bar(rows.progress, 10, "accent"), (" esc stops  ", "accent"), *right]
        elif rows.halted:
            right.insert(0, (f"stopped at {rows.progress:.0%}  ", "warn"))
        elif self._state.paused_on is not None:
            new = len(rows) - 1 - rows.index_of(self._state.end_when_paused - 1)
            right.insert(0, (f"paused, {max(new, 0):,} new  ", "bold warn"))
        left, end = surface.split_x(-width_of(right) - 1, 1)
        end.line(0, right)
        x = left.line(0, " polls hidden " if self._state.hide_routine else " ", "info")
        if self._state.typed_filter:
            left.line(0, f"/{self._state.typed_filter}", "accent", x=x)

    def _draw_detail(self, surface: Surface) -> None:
        if (seq := self._state.selected) is None:
            return
        source = self._host.shared.source
        frame = source.frame(seq)
        way = {"tx": "sent", "rx": "received", "note": "note"}[frame.dir]
        inside = surface.box(f"#{seq} {frame.link} {way}", size_text(len(frame.data)))
        inside = inside.view(1, 0)
        inside.on_scroll(lambda step: self._host.shell.run_line(f"scroll {WHEEL_ROWS * step}"))
        detail = self._detail
        if not detail or (detail.seq, detail.width) != (seq, inside.width):
            request = source.request_of(seq)
            parts = (frame, None if request is None else source.frame(request), source.mark(seq))
            if len(frame.data) <= SMALL_FRAME and len(str(frame.meta)) <= SMALL_FRAME:
                detail = self._detail = Detail.build(*parts, inside.width)
            else:
                if not self._detail_job or self._detail_job.done():
                    self._detail_job = self._host.spawn(self._build_detail(*parts, inside.width))
                inside.message("Decoding…", "faint")
                return
        self._state.detail_top = detail.draw(
            inside, self._state.detail_top, only_256=self._host.only_256
        )

    async def _build_detail(
        self, frame: Frame, request: Frame | None, mark: Mark | None, width: int
    ) -> None:
        self._detail = await asyncio.to_thread(Detail.build, frame, request, mark, width)

    def _draw_links(self, surface: Surface) -> None:
        links = list(self._host.shared.source.link_stats.links.items())
        columns = Columns(LINK_COLUMNS, surface.width - 2)
        columns.draw_header(surface)
        now = (
            self._host.shared.past.span[1]
            if self._host.shared.past and self._host.shared.recording
            else self._host.shared.journal.now()
        )
        self._state.link_list.draw(
            surface.view(0, 1), len(links), lambda row, i: draw_link(row, columns, *links[i], now)
        )
