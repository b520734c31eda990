"""Writes a journal to disk from a thread, so that a slow disk never holds the loop."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from console.errors import UsageError
from console.output_files import naming_errors, open_output
from console.recording.format import encode_frame, encode_header
from console.wire.frame import Frame
from console.wire.journal import Journal

FLUSH_SECONDS = 0.25
# Small batches hand the interpreter back to the screen between writes.
BATCH = 200
MAX_BACKLOG = 500_000


class Sink(Protocol):
    path: Path

    def write(self, frames: list[Frame]) -> None: ...

    def flush(self) -> None: ...

    def close(self) -> None: ...


class RecordingFile:
    """A new recording that only its owner can read. An existing one is never overwritten."""

    def __init__(self, path: Path, **header: Any) -> None:
        self.path = path
        self._open = contextlib.ExitStack()
        self._file = self._open.enter_context(open_output(path, private=True, growing=True))
        try:
            with naming_errors(path):
                self.size = self._file.write(encode_header(**header))
                self._file.flush()
        except UsageError:
            # An empty file would block the next try.
            with contextlib.suppress(UsageError):
                self.close()
            path.unlink()
            raise

    def write(self, frames: list[Frame]) -> None:
        self.size += self._file.write(b"".join(map(encode_frame, frames)))

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._open.close()


class Recorder:
    """Copies each new frame to `sink`. `warn` is called, from the thread, if that has to stop."""

    def __init__(self, journal: Journal, sink: Sink, warn: Callable[[str], None]) -> None:
        self.sink = sink
        self.stopped = False
        self._warn = warn
        self._backlog: deque[Frame] = deque()
        self._closing = threading.Event()
        self.add = self._backlog.append
        self._unsubscribe = journal.subscribe(self.add)
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Write what is left and close the file."""
        self._unsubscribe()
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._closing.wait(FLUSH_SECONDS):
                self._flush()
            self._flush()
        except (OSError, UsageError, TypeError, ValueError) as error:
            self._unsubscribe()
            self._backlog.clear()
            self.stopped = True
            self._warn(f"Recording stopped: {getattr(error, 'strerror', None) or error}")
        with contextlib.suppress(UsageError):
            self.sink.close()

    def _flush(self) -> None:
        while waiting := len(self._backlog):
            if waiting > MAX_BACKLOG:
                raise OSError("the disk does not keep up")
            self.sink.write([self._backlog.popleft() for _ in range(min(waiting, BATCH))])
        self.sink.flush()
