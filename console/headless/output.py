"""A headless command's stdout or stderr, written from a thread so that the loop never waits."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import TextIO

from console.platforms import native

MAX_BACKLOG = 32 * 2**20
DRAINED = 2**18
POLL_SECONDS = 0.002


class Output:
    """Whole lines for one stream. Past `MAX_BACKLOG` unread bytes, new lines are dropped."""

    def __init__(self, stream: TextIO | None) -> None:
        self.error: OSError | None = None
        """Why nothing more can be written."""
        self.on_error: Callable[[], object] = lambda: None
        """Called from the thread, once `error` is set."""
        self.dropped = 0
        self._stream = stream
        self._lines: deque[bytes] = deque()
        self._taken = self._written = 0
        self._waiting = threading.Event()
        threading.Thread(target=self._write_for_ever, name="output", daemon=True).start()

    @property
    def backlog(self) -> int:
        return 0 if self.error else self._taken - self._written

    def write_line(self, line: str | bytes) -> bool:
        """Queue a line. False if it had to be dropped, because the reader is too far behind."""
        if self._stream is None or self.error:
            return True
        if self.backlog > MAX_BACKLOG:
            self.dropped += 1
            return False
        if isinstance(line, str):
            # A server's text may hold characters that the locale has not.
            line = line.encode(self._stream.encoding, "backslashreplace")
        self._taken += len(line) + 1
        self._lines.append(line + b"\n")
        if not self._waiting.is_set():
            self._waiting.set()
        return True

    async def drain(self, backlog: int = 0) -> None:
        """Wait until at most `backlog` bytes are unwritten."""
        pause = POLL_SECONDS
        while self.backlog > backlog:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.1)

    def finish(self, seconds: float) -> None:
        """Block until all is written, but no longer than `seconds`."""
        deadline = time.monotonic() + seconds
        while self.backlog and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _write_for_ever(self) -> None:
        try:
            while self._waiting.wait():
                self._waiting.clear()
                self._write(b"".join([self._lines.popleft() for _ in range(len(self._lines))]))
        except OSError as error:
            self.error = error
            self._lines.clear()
            self.on_error()

    def _write(self, data: bytes) -> None:
        assert self._stream
        rest = memoryview(data)
        while rest:
            try:
                # Not through the stream: its lock, held by a stuck thread, would abort the exit.
                count = native.write(self._stream.fileno(), rest[:DRAINED])
            except BlockingIOError:
                time.sleep(POLL_SECONDS)
            else:
                rest = rest[count:]
                self._written += count
