"""The rows of the Wire list: a source's frames that pass a filter, found in the background."""

import bisect
from array import array
from collections.abc import Sequence

from console.history.filter import Filter, SlowPattern
from console.history.source import Source, in_slices

# Evicted rows are dropped in batches, since removing from the front copies the rest.
STALE_ROWS = 4096


class FilteredRows:
    def __init__(self, source: Source, rule: Filter) -> None:
        self.source = source
        self.rule = rule
        self.halted = False
        """The search was cancelled; what it found stays."""
        self.problem: SlowPattern | None = None
        """Why the search halted by itself."""
        self._found = array("q")
        self._scanned = source.first

    @property
    def behind(self) -> int:
        """Frames that the filter has yet to see."""
        return self.source.end - max(self._scanned, self.source.first) if self.rule else 0

    @property
    def unfinished(self) -> bool:
        return self.behind > 0 and not self.halted

    @property
    def progress(self) -> float:
        return 1 - self.behind / max(self.source.end - self.source.first, 1)

    def __len__(self) -> int:
        rows, skipped = self._rows()
        return len(rows) - skipped

    def __getitem__(self, index: int) -> int:
        rows, skipped = self._rows()
        return rows[skipped + index]

    def frames(self) -> Sequence[int]:
        """A copy of all rows."""
        rows, skipped = self._rows()
        return rows[skipped:]

    def index_of(self, seq: int) -> int:
        """The row of this frame, or of the last one before it."""
        rows, skipped = self._rows()
        return max(bisect.bisect_right(rows, seq) - 1 - skipped, 0)

    def holds(self, seq: int) -> bool:
        return len(self) > 0 and self[self.index_of(seq)] == seq

    async def catch_up(self) -> None:
        """Search the frames not yet seen. Raises `SlowPattern`, now and later, if it cannot."""
        try:
            await self._search()
        except SlowPattern as problem:
            self.halted, self.problem = True, problem
        if self.problem:
            raise self.problem

    async def _search(self) -> None:
        source = self.source
        while self.unfinished:
            async for seq in in_slices(range(max(self._scanned, source.first), source.end)):
                if self.halted:
                    return
                if seq >= source.first and self.rule.matches(source.frame(seq), source):
                    self._found.append(seq)
                self._scanned = seq + 1
            if (skipped := self._rows()[1]) > STALE_ROWS:
                del self._found[:skipped]

    def _rows(self) -> tuple[Sequence[int], int]:
        if not self.rule:
            return range(self.source.first, self.source.end), 0
        return self._found, bisect.bisect_left(self._found, self.source.first)
