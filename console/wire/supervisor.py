"""Starts every child in a process group of its own, which ends when this process does."""

import asyncio
import contextlib
import functools
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from console.errors import LinkError, UsageError
from console.wire import posix


def own_command(*arguments: str) -> list[str]:
    """The command line of `quarterdeck`. Without -P, a `console/` here would run instead."""
    return [sys.executable, "-P", "-m", "console", *arguments]


def split_command(command: str) -> list[str]:
    """Split a command like a shell line; no shell ever runs it."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise UsageError("the command is empty")
    return words


@functools.cache
def _watcher() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", posix.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    )


def _tell_watcher(line: str) -> None:
    pipe = _watcher().stdin
    assert pipe
    with contextlib.suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())


class Child(asyncio.SubprocessProtocol):
    """A supervised process. Subclasses take its output in `pipe_data_received`."""

    status: int | None = None
    """The exit status, negative for a signal; None while it runs."""
    pid = 0
    transport: asyncio.SubprocessTransport

    async def spawn(
        self, argv: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        _watcher()
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *argv, cwd=cwd, env=env, start_new_session=True
            )
        except OSError as error:
            raise LinkError(f"cannot start {error.filename or argv[0]}: {error.strerror}") from None
        except ValueError as error:
            raise UsageError(f"cannot start {argv[0]!r}: {error}") from None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self.transport = transport
        self.pid = transport.get_pid()
        _tell_watcher(f"+{self.pid}")

    def process_exited(self) -> None:
        self.status = self.transport.get_returncode()
        # A wrapper script may leave the real program behind.
        posix.signal_group(self.pid, force=True)
        _tell_watcher(f"-{self.pid}")
        # Something that left the group could hold the pipes open for ever.
        asyncio.get_running_loop().call_later(posix.GRACE_SECONDS, self.transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.transport.close()

    def terminate(self) -> None:
        """Ask the group to end, and force it a second later."""
        if self.pid and self.status is None:
            posix.signal_group(self.pid)
            asyncio.get_running_loop().call_later(posix.GRACE_SECONDS, self._kill)

    def _kill(self) -> None:
        if self.status is None:
            posix.signal_group(self.pid, force=True)
