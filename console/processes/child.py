"""Starts every child in a process group of its own, which ends when this process does."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from console.errors import LinkError, UsageError
from console.platforms import native

GRACE_SECONDS = 1.0
STDERR_BYTES, STDERR_LINES = 8192, 20
QUOTED_CHARACTERS = 200


def own_command(*arguments: str) -> list[str]:
    """The command line of `quarterdeck`. Without -P, a `console/` here would run instead."""
    return [sys.executable, "-P", "-m", "console", *arguments]


def split_command(command: str) -> list[str]:
    """Split a command like a shell line; no shell ever runs it."""
    try:
        words = native.split_words(command)
    except ValueError as error:
        raise UsageError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise UsageError("the command is empty")
    return words


class Child(asyncio.SubprocessProtocol):
    """A supervised process. It keeps the tail of stderr, and hands stdout to `output_received`."""

    status: int | None = None
    """The exit status, negative for a signal; None while it runs."""
    pid = 0
    transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        """Set once the process has gone and its output has been read."""
        self._stderr_bytes = b""

    @property
    def running(self) -> bool:
        return bool(self.pid) and self.status is None

    @property
    def stderr_tail(self) -> list[str]:
        """The last lines on stderr that are not blank."""
        lines = self._stderr_bytes.decode("utf-8", "replace").splitlines()
        return [line for line in lines if line.strip()][-STDERR_LINES:]

    def describe_end(self) -> str:
        """How it ended, or that it has not, with its last line on stderr."""
        how = "is still running" if self.status is None else native.describe_exit(self.status)
        tail = self.stderr_tail
        return f"{how} after printing {tail[-1][:QUOTED_CHARACTERS]!r}" if tail else how

    async def spawn(
        self, argv: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        try:
            await native.start_process(self, argv, cwd, env)
        except OSError as error:
            raise LinkError(f"cannot start {error.filename or argv[0]}: {error.strerror}") from None
        except ValueError as error:
            raise UsageError(f"cannot start {argv[0]!r}: {error}") from None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self.transport = transport
        self.pid = transport.get_pid()
        self._group = native.ProcessGroup(self.pid)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr_bytes = (self._stderr_bytes + data)[-STDERR_BYTES:]
        else:
            self.output_received(data)

    def output_received(self, data: bytes) -> None:
        """A piece of stdout. Unless overridden it is discarded, so that the child never blocks."""

    def send_input(self, data: bytes) -> None:
        """Send to stdin, unless it has closed."""
        stdin = cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))
        if not stdin.is_closing():
            stdin.write(data)

    def process_exited(self) -> None:
        self.status = self.transport.get_returncode()
        # A wrapper script may leave the real program behind.
        self._group.close()
        # Something that left the group could hold the pipes open for ever.
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self.transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.transport.close()
        self.ended.set()

    async def stop(self) -> None:
        """End the process group, and wait until it has gone."""
        if self.pid:
            self.terminate()
            await self.ended.wait()

    def terminate(self) -> None:
        """Ask the group to end, and force it a second later."""
        if self.running:
            self._group.ask_to_end()
            asyncio.get_running_loop().call_later(GRACE_SECONDS, self._kill)

    def _kill(self) -> None:
        if self.status is None:
            self._group.kill()
