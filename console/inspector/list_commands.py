"""Moving through the Wire list: the cursor, the tail, the filter and what is drawn."""

import asyncio
from typing import Literal

from console.commands import Candidates, command
from console.errors import UsageError
from console.history.filter import DIRECTIONS, FIELDS, FLAGS, Filter, typed_filter
from console.inspector.detail_view import Detail
from console.inspector.filtered_rows import Listing
from console.inspector.table_view import (
    FRAME_COLUMNS,
    LINK_COLUMNS,
    FrameRows,
    draw_link,
    size_text,
)
from console.pane import BasePane, Shell
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark
from widgets.charts import bar
from widgets.rows import MOVE_KEYS, Columns, Move, RowList
from widgets.surface import Span, Surface, width_of

View = Literal["frames", "detail", "links"]
SIDE_BY_SIDE = 120
ROOM_FOR_DETAIL = 12
SMALL_FRAME = 2048
REPLY_REACH = 20_000
# A search this far behind is worth a progress bar; less is just the tail being followed.
LONG_SEARCH = 3000


def complete_filter(browser: "Browser", typed: str) -> Candidates:
    done = typed[: typed.rfind(" ") + 1] + "!" * typed.rpartition(" ")[2].startswith("!")
    values = {"system": SYSTEMS, "dir": DIRECTIONS, "link": browser.shared.source.link_stats.links}
    name, colon, _ = typed[len(done) :].partition(":")
    if colon:
        return [(f"{done}{name}:{value}", FIELDS[name]) for value in values.get(name, ())]
    terms = [*FLAGS.items(), *((f"{name}:", about) for name, about in FIELDS.items())]
    return [(done + term, about) for term, about in terms]


class Browser(BasePane):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.view: View = "frames"
        self.typed_filter = ""
        self.hide_routine = False
        self._system = ""
        self._paused_on: int | None = None
        """The selected frame while the live tail is paused."""
        self._end_when_paused = 0
        self._drawn_on: int | None = None
        self._list, self._links = RowList(), RowList()
        self._rows = FrameRows(self.shared.source)
        self._listing = Listing(self.shared.source, Filter())
        self._search: asyncio.Task[None] | None = None
        self._detail: Detail | None = None
        self._detail_job: asyncio.Task[None] | None = None
        self._detail_top = 0

    @property
    def listing(self) -> Listing:
        if self._listing.source is not self.shared.source:
            self._refilter()
        return self._listing

    @property
    def searching(self) -> bool:
        return self.listing.behind > LONG_SEARCH and not self.listing.halted

    @property
    def tick(self) -> float | None:
        if self.listing.unfinished:
            return 0.1
        return 1 if self.view == "links" else None

    @property
    def selected(self) -> int | None:
        listing = self.listing
        if not len(listing):
            return None
        wanted = self.shared.past.target if self.shared.past else self._paused_on
        return listing[len(listing) - 1 if wanted is None else listing.index_of(wanted)]

    def selected_frame(self) -> Frame:
        if (seq := self.selected) is None:
            raise UsageError("No frame is selected.")
        return self.shared.source.frame(seq)

    def limit_to(self, system: str) -> None:
        if system != self._system:
            self._system = system
            self._refilter()

    def next_frame(self, seq: int, step: int) -> int | None:
        listing = self.listing
        index = listing.index_of(seq) + (step if step > 0 or listing.holds(seq) else 0)
        if len(listing) and seq < listing[0]:
            index = 0 if step > 0 else -1
        return listing[index] if 0 <= index < len(listing) else None

    @command("move", "Move the cursor; the end follows new frames", keys=MOVE_KEYS, view=True)
    def move(self, where: Move) -> None:
        listing = self.listing
        if self.view == "links":
            self._links.cursor = self._links.moved(where, len(self.shared.source.link_stats.links))
        elif self.view == "detail":
            pages = {"up": -1, "down": 1, "page-up": -self._list.page, "page-down": self._list.page}
            self._detail_top += pages.get(where, -self._detail_top if where == "top" else 2**30)
        elif (seq := self.selected) is not None:
            following = self._paused_on is None and not self.shared.past
            if following and where in ("up", "page-up") and listing.holds(self._drawn_on or -1):
                # Frames may have come since the person saw the list.
                seq = self._drawn_on or seq
            self._list.cursor = listing.index_of(seq)
            self._select_row(self._list.moved(where, len(listing)))

    @command("edit-filter", "Filter the frames", keys="/", footer="filter", view=True)
    def edit_filter(self) -> None:
        self.shell.open_prompt(f"filter {self.typed_filter}")

    @command(
        "filter",
        'Words, "a phrase", /regex/, !not, field:value',
        view=True,
        complete=complete_filter,
    )
    def filter_by(self, terms: str = "") -> None:
        self.typed_filter = typed_filter(terms).text
        self.view = "frames"
        self._refilter()

    @command(
        "open", "Show the frame alone, or the list again", keys="enter", footer="open", view=True
    )
    def open_row(self) -> None:
        links = list(self.shared.source.link_stats.links)
        if self.view == "links" and links:
            self.filter_by(f"link:{links[self._links.cursor]}")
        elif self.view == "frames":
            self._select(self.selected_frame().seq)
            self.view = "detail"
        else:
            self.view = "frames"

    @command("pair", "Jump between a request and its reply", keys="r", footer="reply", view=True)
    def pair(self) -> None:
        source, seq = self.shared.source, self.selected_frame().seq
        later = range(seq + 1, min(seq + REPLY_REACH, source.end))
        other = source.request_of(seq)
        if other is None:
            other = next((each for each in later if source.request_of(each) == seq), None)
        if other is None:
            raise UsageError("This frame has no request or reply here.")
        if not self.listing.holds(other):
            self.typed_filter, self.hide_routine = "", False
            self._refilter()
            self.show_notice("The filter hid the other frame, so it is cleared.")
        self._select(other)

    @command(
        "hide-routine", "Hide or show heartbeats and polling", keys="h", footer="polls", view=True
    )
    def toggle_routine(self) -> None:
        self.hide_routine = not self.hide_routine
        self._refilter()

    @command(
        "links", "Show each link's figures, or the frames", keys="s", footer="links", view=True
    )
    def toggle_links(self) -> None:
        self.view = "frames" if self.view == "links" else "links"

    @command("scroll", "Scroll the frame's detail by lines", keys={"J": "3", "K": "-3"}, view=True)
    def scroll_detail(self, lines: int) -> None:
        self._detail_top += lines

    @command("back", "Stop a search, clear the filter, or follow again", keys="escape", view=True)
    def back(self) -> None:
        if self.view != "frames":
            self.view = "frames"
        elif self.searching:
            self.listing.halted = True
        elif self.typed_filter or self.listing.halted:
            self.filter_by("")
        elif self._paused_on is not None:
            self._paused_on = None
        elif self._system:
            self.shell.run_line("drawer")
        elif self.shared.past and self.shared.mode != "replay":
            self.shell.run_line("now")

    def draw(self, surface: Surface) -> None:
        listing = self.listing
        if listing.unfinished and (not self._search or self._search.done()):
            self._search = self.spawn(listing.catch_up())
        if self.view == "links":
            self._draw_links(surface)
            return
        if self.view == "detail":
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

    def _refilter(self) -> None:
        if self._rows.source is not self.shared.source:
            self._rows, self._detail, self._paused_on = FrameRows(self.shared.source), None, None
        if self._search:
            self._search.cancel()
            self._search = None
        scope = [f"system:{self._system}"] * bool(self._system) + ["!routine"] * self.hide_routine
        self._listing = Listing(self.shared.source, Filter(" ".join([*scope, self.typed_filter])))

    def _select_row(self, index: int) -> None:
        listing = self.listing
        if index >= len(listing) - 1 and not self.shared.past:
            self._paused_on = None
        elif len(listing):
            self._select(listing[min(index, len(listing) - 1)])

    def _select(self, seq: int) -> None:
        self._detail_top = 0
        if self.shared.past:
            self.shell.run_line(f"frame {seq}")
            return
        if self._paused_on is None:
            self._end_when_paused = self.shared.source.end
        self._paused_on = seq

    def _draw_frames(self, surface: Surface) -> None:
        listing, rows = self.listing, self._list
        columns = Columns(FRAME_COLUMNS, surface.width - 2)
        columns.draw_header(surface)
        if (seq := self.selected) is None:
            nothing = "No frame matches; escape clears the filter." if self.typed_filter else ""
            surface.view(0, 1).message(
                "Searching…" if listing.behind else nothing or "No frames yet."
            )
            return
        cursor = listing.index_of(seq)
        if seq == self._paused_on == self._drawn_on:
            # Rows have left the ring above it; the paused row keeps its place on screen.
            rows.top += cursor - rows.cursor
        rows.cursor, self._drawn_on = cursor, seq
        rows.draw(
            surface.view(0, 1),
            len(listing),
            lambda row, index: columns.draw(row, self._rows.cells(listing[index])),
            self._select_row,
        )

    def _draw_summary(self, surface: Surface) -> None:
        listing, source = self.listing, self.shared.source
        surface.tint("surface")
        count = (
            f"{len(listing):,} of " * bool(listing.rule) + f"{source.end - source.first:,} frames"
        )
        right: list[Span] = [(count, "muted")]
        if self.searching:
            right = [*bar(listing.progress, 10, "accent"), (" esc stops  ", "accent"), *right]
        elif listing.halted:
            right.insert(0, (f"stopped at {listing.progress:.0%}  ", "warn"))
        elif self._paused_on is not None:
            new = len(listing) - 1 - listing.index_of(self._end_when_paused - 1)
            right.insert(0, (f"paused, {max(new, 0):,} new  ", "bold warn"))
        left, end = surface.split_x(-width_of(right) - 1, 1)
        end.line(0, right)
        hidden = [("polls hidden ", "info")] * self.hide_routine
        left.line(0, [" ", *hidden, (f"/{self.typed_filter}" * bool(self.typed_filter), "accent")])

    def _draw_detail(self, surface: Surface) -> None:
        if (seq := self.selected) is None:
            return
        source = self.shared.source
        frame = source.frame(seq)
        way = {"tx": "sent", "rx": "received", "note": "note"}[frame.dir]
        inside = surface.box(f"#{seq} {frame.link} {way}", size_text(len(frame.data)))
        inside = inside.view(1, 0)
        inside.on_scroll(lambda step: self.scroll_detail(3 * step))
        detail = self._detail
        if not detail or (detail.seq, detail.width) != (seq, inside.width):
            request = source.request_of(seq)
            parts = (frame, None if request is None else source.frame(request), source.mark(seq))
            if len(frame.data) <= SMALL_FRAME and len(str(frame.meta)) <= SMALL_FRAME:
                detail = self._detail = Detail.build(*parts, inside.width)
            else:
                if not self._detail_job or self._detail_job.done():
                    self._detail_job = self.spawn(self._build_detail(*parts, inside.width))
                inside.message("Decoding…", "faint")
                return
        self._detail_top = detail.draw(inside, self._detail_top, only_256=self.only_256)

    async def _build_detail(
        self, frame: Frame, request: Frame | None, mark: Mark | None, width: int
    ) -> None:
        self._detail = await asyncio.to_thread(Detail.build, frame, request, mark, width)

    def _draw_links(self, surface: Surface) -> None:
        links = list(self.shared.source.link_stats.links.items())
        columns = Columns(LINK_COLUMNS, surface.width - 2)
        columns.draw_header(surface)
        now = (
            self.shared.past.span[1]
            if self.shared.past and self.shared.recording
            else self.shared.journal.now()
        )
        self._links.draw(
            surface.view(0, 1), len(links), lambda row, i: draw_link(row, columns, *links[i], now)
        )
