"""Numbered frames with their marks, wherever they are kept."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from typing import TypeVar

from console import internal_errors
from console.history.link_stats import LinkStats
from console.history.models import Models
from console.systems import SYSTEMS
from console.wire.frame import Description, Frame, Mark
from console.wire.journal import Journal

T = TypeVar("T")
SLICE_SECONDS = 0.001
SUMMARY_BYTES = 400


async def in_slices(items: Iterable[T]) -> AsyncIterator[T]:
    """Iterate, giving the loop a turn every millisecond."""
    deadline = time.perf_counter() + SLICE_SECONDS
    for item in items:
        yield item
        if time.perf_counter() > deadline:
            await asyncio.sleep(0)
            deadline = time.perf_counter() + SLICE_SECONDS


def describe(frame: Frame, request: Frame | None) -> Description:
    """The system's reading of a frame, or its plain text if it has none."""
    plain = frame.data[:SUMMARY_BYTES].decode("utf-8", "replace") or frame.kind
    if frame.system not in SYSTEMS:
        return Description(plain)
    try:
        return SYSTEMS[frame.system].describe.describe(frame, request)
    except Exception as error:
        # A frame that its system cannot read is the very one that a person wants to see.
        return Description(f"{plain}  ({internal_errors.report(error)})")


class Source:
    """The frames from `first` up to `end`."""

    link_stats: LinkStats

    @property
    def first(self) -> int:
        raise NotImplementedError

    @property
    def end(self) -> int:
        raise NotImplementedError

    def frame(self, seq: int) -> Frame:
        raise NotImplementedError

    def mark(self, seq: int) -> Mark | None:
        raise NotImplementedError

    def time(self, seq: int) -> float:
        return self.frame(seq).t

    def request_of(self, seq: int) -> int | None:
        mark = self.mark(seq)
        known = mark and mark.answers is not None and self.first <= mark.answers < seq
        return mark.answers if mark and known else None

    def latency(self, seq: int) -> float | None:
        request = self.request_of(seq)
        return None if request is None else self.time(seq) - self.time(request)

    def describe(self, frame: Frame) -> Description:
        request = self.request_of(frame.seq)
        return describe(frame, None if request is None else self.frame(request))


class LiveSource(Source):
    """The journal's frames, folded as they come. What leaves the ring is folded into `base`."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.models = Models()
        self.base = Models()
        self.link_stats = LinkStats()
        self.marks: dict[int, Mark] = {}
        journal.subscribe(self._fold)
        journal.on_eviction(self._evict)

    @property
    def first(self) -> int:
        return self.journal.first

    @property
    def end(self) -> int:
        return self.journal.end

    def frame(self, seq: int) -> Frame:
        return self.journal[seq]

    def mark(self, seq: int) -> Mark | None:
        return self.marks.get(seq)

    def state_notes(self) -> Callable[[float], Iterable[Frame]]:
        """Freeze the models now. Turning them into notes is slow, and is left for a thread."""
        snapshot = self.models.snapshot()
        return lambda t: Models(snapshot).as_notes(t)

    def _fold(self, frame: Frame) -> None:
        mark = self.models.apply(frame)
        if mark:
            self.marks[frame.seq] = mark
        self.link_stats.count(frame, mark, self.latency(frame.seq) if mark else None)

    def _evict(self, frame: Frame) -> None:
        self.marks.pop(frame.seq, None)
        self.base.apply(frame)


class FrozenSource(Source):
    """The ring as it was at one moment, kept for looking back while the games go on."""

    def __init__(self, live: LiveSource) -> None:
        self.link_stats = live.link_stats
        self._first = live.first
        self._frames = live.journal.frames()
        self._marks = dict(live.marks)

    @property
    def first(self) -> int:
        return self._first

    @property
    def end(self) -> int:
        return self._first + len(self._frames)

    def frame(self, seq: int) -> Frame:
        return self._frames[seq - self._first]

    def mark(self, seq: int) -> Mark | None:
        return self._marks.get(seq)
