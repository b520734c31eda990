"""A link to a child process: stdin is `tx`, stdout is `rx`, and stderr is a link of its own."""

import asyncio
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from console.errors import LinkError
from console.platforms import native
from console.processes.child import Child
from console.wire.lines import MAX_LINE, LineReader
from console.wire.link import Link
from console.wire.tcp import StreamLink, record_line


class ProcessLink(StreamLink, Child):
    """A link to a child process, which `await link.start(argv)` starts.

    The `closed` note comes after the last output and carries the exit `status`. The link named
    `<label>-stderr-N` is announced by a `connected` note with `stderr_of`, and its frames do not
    reach `on_frame`.
    """

    async def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        max_line: int = MAX_LINE,
        **facts: Any,
    ) -> None:
        """Start the program, or raise `LinkError`. `facts` go in the `connected` note."""
        Child.__init__(self)
        self._target = shlex.join(argv)
        self._facts = facts
        self._closing: tuple[str, bool] | None = None
        self._stderr = Link(self.journal, self.system, f"{self.name.rpartition('-')[0]}-stderr")
        self._readers = {
            1: LineReader(
                partial(record_line, self, "rx"), self._output_ended, self._overlong, max_line
            ),
            2: LineReader(self._stderr_received, self._output_ended, lambda problem: None),
        }
        self._open_outputs = len(self._readers)
        try:
            await self.spawn(argv, cwd, env)
        except LinkError as error:
            self.reason = str(error)
            self.note("unreachable", self.reason, target=self._target)
            raise

    def close(self, reason: str = "stopped by us", *, failed: bool = False) -> None:
        """Signal the process group; the link closes once the process has gone."""
        if self.running and not self._closing:
            self._closing = (reason, failed)
            self.terminate()

    async def stop(self) -> None:
        """End the process group and wait until it has gone."""
        if self.pid:
            self.close()
            await self.wait_closed()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._writer = cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))
        for fd, reader in self._readers.items():
            reader.transport = cast(asyncio.ReadTransport, self.transport.get_pipe_transport(fd))
        self.mark_connected(self._target, **self._facts)
        self._stderr.mark_connected(self._target, stderr_of=self.name)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._readers[fd].feed(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd in self._readers:
            self._readers[fd].feed_end()

    def process_exited(self) -> None:
        super().process_exited()
        self._close_when_done()

    def _stderr_received(self, data: bytes, eol: bool) -> None:
        super().pipe_data_received(2, data + b"\n")
        record_line(self._stderr, "rx", data, eol)

    def _overlong(self, problem: str) -> None:
        self.close(f"the process {problem}", failed=True)

    def _output_ended(self) -> None:
        self._open_outputs -= 1
        self._close_when_done()

    def _close_when_done(self) -> None:
        if self.status is not None and not self._open_outputs:
            by_itself = (f"the process {native.describe_exit(self.status)}", self.status != 0)
            reason, failed = self._closing or by_itself
            self._stderr.mark_closed(reason, failed=False)
            self.mark_closed(reason, failed=failed, status=self.status)
