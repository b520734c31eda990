"""Snapshots of the models along a stream, from which a seek folds only the rest."""

import bisect
import contextlib
import tempfile
import zlib

from console.history.models import Models
from console.wire.frame import Frame

MIN_FRAMES_APART = 500
FRAME_BYTES = 100


class Checkpoints:
    """Model snapshots for fast seeking. They are kept in a temporary file, to save memory."""

    def __init__(self, start: int, snapshot: bytes = b"") -> None:
        """`snapshot` is the state before frame `start`."""
        self._start = start
        self._origin = snapshot
        self._file = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115 (closed by `close`)
        self._next_frames: list[int] = []
        self._places: list[tuple[int, int]] = []
        self._seen = start
        self._frames_owed = MIN_FRAMES_APART
        self._bytes_owed = 0

    def offer(self, frame: Frame, models: Models) -> None:
        """`models` has just applied `frame`. Larger states are kept further apart."""
        if frame.seq < self._seen:
            return
        self._seen = frame.seq + 1
        self._frames_owed -= 1
        self._bytes_owed -= FRAME_BYTES + len(frame.data)
        if self._frames_owed <= 0 and self._bytes_owed <= 0:
            snapshot = models.snapshot()
            self._frames_owed, self._bytes_owed = MIN_FRAMES_APART, len(snapshot)
            # With the disk full, seeks are only slower.
            with contextlib.suppress(OSError):
                offset = self._file.seek(0, 2)
                # Pictures are most of a large snapshot, and they are compressed already.
                size = self._file.write(zlib.compress(snapshot, int(len(snapshot) < 2**18)))
                self._file.flush()
                self._places.append((offset, size))
                self._next_frames.append(self._seen)

    def nearest(self, next_frame: int) -> int:
        """The latest point, at or before `next_frame`, that `restore` can give."""
        index = bisect.bisect_right(self._next_frames, next_frame)
        return self._next_frames[index - 1] if index else self._start

    def restore(self, next_frame: int) -> Models:
        if next_frame == self._start:
            return Models(self._origin)
        offset, size = self._places[bisect.bisect_left(self._next_frames, next_frame)]
        self._file.seek(offset)
        return Models(zlib.decompress(self._file.read(size)))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()
