"""Cuts a byte stream into frames, a slice at a time so that a flood cannot hold the loop."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

MAX_LINE = 2**20
SLICE_SECONDS = 0.0005
KEPT_OF_LONG_LINE = 1024


def describe_size(size: int) -> str:
    return f"{size / 2**20:g} MiB" if size >= 2**20 else f"{size / 2**10:g} KiB"


class Throttle(Protocol):
    """The part of a read transport that stops input while a reader catches up."""

    def pause_reading(self) -> None: ...
    def resume_reading(self) -> None: ...
    def is_closing(self) -> bool: ...


class LineReader:
    """Calls `on_line(data, eol)` for each line, then `on_end()` once.

    Of a line past the limit it gives the start, calls `on_overlong(problem)` and skips the rest.
    """

    def __init__(
        self,
        on_line: Callable[[bytes, bool], None],
        on_end: Callable[[], None],
        on_overlong: Callable[[str], None],
        max_line: int = MAX_LINE,
    ) -> None:
        self.transport: Throttle | None = None
        self._on_line = on_line
        self._on_end = on_end
        self._on_overlong = on_overlong
        self._max_line = max_line
        self._buffer = bytearray()
        self._searched = 0
        self._skipping = False
        self._behind = False
        self._at_end = False
        self._stopped = False

    def feed(self, data: bytes) -> None:
        if not self._stopped:
            self._buffer += data
            if not self._behind:
                self._drain()

    def feed_end(self) -> None:
        self._at_end = True
        if not self._behind:
            self._drain()

    def stop(self) -> None:
        self._stopped = True
        self._buffer.clear()

    async def catch_up(self) -> None:
        """Wait until every whole line that has been fed is handed on."""
        while self._behind:
            await asyncio.sleep(0)

    def _drain(self) -> None:
        buffer = self._buffer
        deadline = time.perf_counter() + SLICE_SECONDS
        while not self._stopped:
            cut = buffer.find(b"\n", self._searched)
            if self._skipping and buffer:
                del buffer[: cut + 1 or None]
                self._searched, self._skipping = 0, cut < 0
            elif (len(buffer) if cut < 0 else cut) > self._max_line:
                self._skipping = True
                limit = describe_size(self._max_line)
                self._on_line(bytes(buffer[:KEPT_OF_LONG_LINE]), False)
                self._on_overlong(f"sent a line longer than {limit}")
            elif cut >= 0:
                line = bytes(buffer[:cut])
                del buffer[: cut + 1]
                self._searched = 0
                self._on_line(line, True)
                if buffer and time.perf_counter() > deadline:
                    self._set_behind(True)
                    asyncio.get_running_loop().call_soon(self._drain)
                    return
            elif self._at_end:
                self._finish()
            else:
                self._searched = len(buffer)
                break
        self._set_behind(False)

    def _set_behind(self, behind: bool) -> None:
        if behind != self._behind and self.transport and not self.transport.is_closing():
            (self.transport.pause_reading if behind else self.transport.resume_reading)()
        self._behind = behind

    def _finish(self) -> None:
        piece = bytes(self._buffer)
        self.stop()
        if piece:
            self._on_line(piece, False)
        self._on_end()
