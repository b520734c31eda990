"""A link that carries lines over TCP or a named pipe."""

import asyncio
import contextlib
import socket
from pathlib import Path
from typing import Any, cast

from console.errors import LinkError, Timeout, UsageError
from console.platforms import native
from console.wire.address import Address
from console.wire.frame import Direction, Frame
from console.wire.lines import MAX_LINE, LineReader
from console.wire.link import Link

MAX_UNREAD = 2**20


def os_error_text(error: OSError) -> str:
    """An operating system's error in plain words."""
    if isinstance(error, ConnectionRefusedError | FileNotFoundError):
        return "connection refused: nothing is listening there"
    if isinstance(error, socket.gaierror):
        return "no such host"
    if error.errno:
        return native.describe_error(error)
    # A name with several addresses fails with one error for all of them.
    return "connection refused or no route to it"


class StreamLink(Link):
    """What sockets and pipes share: each line written or read is a frame."""

    _writer: asyncio.WriteTransport | None = None

    def send(self, *lines: bytes, **meta: Any) -> Frame:
        """Write whole lines in one write, and return the frame of the last."""
        if self.closed or self._writer is None or self._writer.is_closing():
            raise LinkError(self.reason or "the connection is closed")
        if any(b"\n" in line for line in lines):
            raise UsageError("a line break cannot be sent inside a line")
        if self._writer.get_write_buffer_size() > MAX_UNREAD:
            self.close("the peer stopped reading", failed=True)
            raise LinkError("the peer stopped reading")
        self._writer.write(b"\n".join(lines) + b"\n")
        frames = [self.record("tx", line, **meta) for line in lines]
        return frames[-1]

    def close(self, reason: str = "closed by us", *, failed: bool = False) -> None:
        raise NotImplementedError


def record_line(link: Link, direction: Direction, data: bytes, eol: bool) -> None:
    if eol:
        link.record(direction, data)
    else:
        link.record(direction, data, eol=False)


class LineLink(StreamLink, asyncio.Protocol):
    """`link = LineLink(journal, system, label, on_frame)`, then `await link.connect(...)`.

    A last piece with no LF is an `rx` frame whose `eol` is false: it is not a whole message.
    """

    acknowledges_at_once = False
    """For a server that holds each line until the last is acknowledged, which takes 40 ms."""
    _reader: LineReader | None = None

    async def connect(
        self, target: Address | Path, timeout: float, *, max_line: int = MAX_LINE, **facts: Any
    ) -> None:
        """Connect, or raise `LinkError`. `facts` go in the `connected` note."""
        self._target = str(target)
        self._facts = facts
        self._reader = LineReader(self._line_received, self._input_ended, self._overlong, max_line)
        self._lost = ""
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(timeout):
                if isinstance(target, Path):
                    await native.connect_pipe(self, target)
                else:
                    await loop.create_connection(lambda: self, *target)
        except OSError as error:
            timed_out = isinstance(error, TimeoutError)
            why = f"no answer in {timeout:g} s" if timed_out else os_error_text(error)
            raise self.unreachable(target, why, Timeout if timed_out else LinkError) from None

    def close(self, reason: str = "closed by us", *, failed: bool = False) -> None:
        if self._reader and self._writer:
            self._reader.stop()
            self._writer.abort()
            self.mark_closed(reason, failed=failed)

    async def catch_up(self) -> None:
        """Wait until each line that has arrived is a frame. `close` drops those that are not."""
        if self._reader:
            await self._reader.catch_up()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert self._reader
        native.send_at_once(transport)
        self._writer = self._reader.transport = cast(asyncio.Transport, transport)
        self.mark_connected(self._target, **self._facts)

    def data_received(self, data: bytes) -> None:
        assert self._reader
        if self.acknowledges_at_once and self._writer:
            with contextlib.suppress(OSError):
                native.acknowledge_at_once(self._writer.get_extra_info("socket"))
        self._reader.feed(data)

    def connection_lost(self, exc: Exception | None) -> None:
        assert self._reader
        if isinstance(exc, OSError):
            self._lost = f"lost the connection to {self._target}: {os_error_text(exc)}"
        elif exc:
            self._lost = f"could not handle what {self._target} sent: {exc!r}"
        self._reader.feed_end()

    def _line_received(self, data: bytes, eol: bool) -> None:
        record_line(self, "rx", data, eol)

    def _input_ended(self) -> None:
        self.close(self._lost or f"{self._target} closed the connection", failed=True)

    def _overlong(self, problem: str) -> None:
        self.close(f"{self._target} {problem}", failed=True)
