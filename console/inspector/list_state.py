"""What the Wire tab lists, and where its cursor is."""

import asyncio
from typing import Literal

from console.errors import UsageError
from console.history.filter import Filter
from console.inspector.filtered_rows import FilteredRows
from console.shell.pane import Host
from console.wire.frame import Frame
from widgets.rows import RowList

View = Literal["frames", "detail", "links", "diff"]
# A search this far behind is worth a progress bar; less is just the tail being followed.
LONG_SEARCH = 3000


class ListState:
    """The Wire list's filter and cursor, which its commands and its layout share."""

    def __init__(self, host: Host) -> None:
        self._host, self._shared = host, host.shared
        self.view: View = "frames"
        self.typed_filter = ""
        self.hide_routine = False
        self.system = ""
        """The system whose drawer this is, if it is one."""
        self.paused_on: int | None = None
        """The selected frame while the live tail is paused."""
        self.end_when_paused = 0
        self.drawn_on: int | None = None
        self.frame_list, self.link_list = RowList(), RowList()
        self.diff_list = RowList()
        self.detail_top = 0
        self._rows = FilteredRows(self._shared.source, Filter())
        self._search: asyncio.Task[None] | None = None

    @property
    def rows(self) -> FilteredRows:
        if self._rows.source is not self._shared.source:
            self.refilter()
        return self._rows

    @property
    def searching(self) -> bool:
        return self.rows.behind > LONG_SEARCH and not self.rows.halted

    @property
    def selected(self) -> int | None:
        rows = self.rows
        if not len(rows):
            return None
        wanted = self._shared.past.target if self._shared.past else self.paused_on
        return rows[len(rows) - 1 if wanted is None else rows.index_of(wanted)]

    def selected_frame(self) -> Frame:
        if (seq := self.selected) is None:
            raise UsageError("No frame is selected.")
        return self._shared.source.frame(seq)

    def next_frame(self, seq: int, step: int) -> int | None:
        rows = self.rows
        index = rows.index_of(seq) + (step if step > 0 or rows.holds(seq) else 0)
        if len(rows) and seq < rows[0]:
            index = 0 if step > 0 else -1
        return rows[index] if 0 <= index < len(rows) else None

    def keep_searching(self) -> None:
        if self.rows.unfinished and (not self._search or self._search.done()):
            self._search = self._host.spawn(self.rows.catch_up())

    def refilter(self) -> None:
        if self._rows.source is not self._shared.source:
            self.paused_on = None
        if self._search:
            self._search.cancel()
            self._search = None
        terms = [f"system:{self.system}"] if self.system else []
        if self.hide_routine:
            terms.append("!routine")
        self._rows = FilteredRows(
            self._shared.source, Filter(" ".join([*terms, self.typed_filter]))
        )

    def select_row(self, index: int) -> None:
        rows = self.rows
        if index >= len(rows) - 1 and not self._shared.past:
            self.paused_on = None
        elif len(rows):
            self.select(rows[min(index, len(rows) - 1)])

    def select(self, seq: int) -> None:
        self.detail_top = 0
        if self._shared.past:
            self._host.shell.run_line(f"frame {seq}")
            return
        if self.paused_on is None:
            self.end_when_paused = self._shared.source.end
        self.paused_on = seq
