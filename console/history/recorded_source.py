"""A recording as a source: frames stay on disk, and memory holds 22 bytes for each."""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from console.history.blame import from_version_1
from console.history.checkpoints import Checkpoints
from console.history.link_stats import LinkStats
from console.history.models import Models
from console.history.source import Source
from console.recording.reader import Reader
from console.wire.frame import Frame, Mark, Party

MAX_VERDICTS = 2**16 - 4
FOLLOW_SECONDS = 0.1
Verdict = tuple[str, str, bool, Party | None, bool]
"""The fields of a mark after `answers`."""
_StoredMark = tuple[int | None, str, str, bool, Party | None, bool]


def stored_mark(mark: Mark | None, renumbered: dict[int, int]) -> dict[str, object]:
    """A mark as an export keeps it, since an excerpt cannot be folded to find it again."""
    if mark is None:
        return {}
    answers = renumbered.get(-1 if mark.answers is None else mark.answers)
    return {"mark": [answers, *_verdict(mark)]}


def _verdict(mark: Mark) -> Verdict:
    return mark.error, mark.violation, mark.routine, mark.party, mark.after_fault


def _read_stored_mark(frame: Frame) -> Mark | None:
    match frame.meta.get("mark"):
        case [int() | None as answers, str(error), str(violation), bool(routine)]:
            return from_version_1(Mark(answers, error, violation, routine))
        case [_, _, _, _, _, _] as fields:
            with suppress(msgspec.ValidationError):
                return Mark(*msgspec.convert(fields, _StoredMark))
    return None


class RecordedSource(Source):
    """A recording's frames, read from its file on need. It grows as `index` is run."""

    def __init__(self, path: Path) -> None:
        self.reader = Reader(path)
        self.excerpt = bool(self.reader.header.get("excerpt"))
        """A filtered export: its frames do not add up to a game."""
        self.indexed = False
        self.link_stats = LinkStats()
        self.checkpoints = Checkpoints(self.first)
        self._models = Models()
        self._offsets = array("Q")
        self._times = array("d")
        self._requests = array("i")
        self._verdict_numbers = array("H")
        self._verdicts: list[Verdict] = [_verdict(Mark())]
        self._numbers = {self._verdicts[0]: 0}

    @property
    def first(self) -> int:
        return self.reader.first

    @property
    def end(self) -> int:
        return self.first + len(self._offsets)

    @property
    def progress(self) -> float:
        return min(self.reader.offset / self.reader.size, 1)

    def frame(self, seq: int) -> Frame:
        return self.reader.frame_at(self._offsets[seq - self.first], seq)

    def time(self, seq: int) -> float:
        return self._times[seq - self.first]

    def mark(self, seq: int) -> Mark | None:
        request, number = self._requests[seq - self.first], self._verdict_numbers[seq - self.first]
        if request < 0 and not number:
            return None
        return Mark(None if request < 0 else self.first + request, *self._verdicts[number])

    def index(self, *, seekable: bool = True, growing: bool = False) -> Iterator[Frame]:
        """Read and fold the rest of the file, yielding each frame once it is in this source."""
        models, first = self._models, self.first
        for offset, frame in self.reader.frames(growing=growing):
            mark = _read_stored_mark(frame) if self.excerpt else models.apply(frame)
            if seekable and not self.excerpt:
                self.checkpoints.offer(frame, models)
            answers = -1 if mark is None or mark.answers is None else mark.answers
            answers = answers - first if first <= answers < frame.seq else -1
            self._offsets.append(offset)
            self._times.append(frame.t)
            self._requests.append(answers)
            self._verdict_numbers.append(self._number(mark) if mark else 0)
            self.link_stats.count(
                frame, mark, None if answers < 0 else frame.t - self._times[answers]
            )
            if mark and mark.error and frame.kind == "state":
                self.reader.warnings.append(f"{self.reader.path}: {frame.system}: {mark.error}")
            yield frame
        self.indexed = True

    def close(self) -> None:
        self.reader.close()
        self.checkpoints.close()

    def _number(self, mark: Mark) -> int:
        verdict = _verdict(mark)
        if verdict not in self._numbers and len(self._verdicts) >= MAX_VERDICTS:
            error, violation = mark.error and "error", mark.violation and "violation"
            verdict = (error, violation, False, mark.party, mark.after_fault)
        if verdict not in self._numbers:
            self._numbers[verdict] = len(self._verdicts)
            self._verdicts.append(verdict)
        return self._numbers[verdict]
