"""Starts every child in a process group of its own, which ends when this process does."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from console.errors import LinkError, UsageError
from console.platforms import native

GRACE_SECONDS = 1.0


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
    """A supervised process. Subclasses take its output in `pipe_data_received`."""

    status: int | None = None
    """The exit status, negative for a signal; None while it runs."""
    pid = 0
    transport: asyncio.SubprocessTransport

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

    def process_exited(self) -> None:
        self.status = self.transport.get_returncode()
        # A wrapper script may leave the real program behind.
        self._group.close()
        # Something that left the group could hold the pipes open for ever.
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self.transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.transport.close()

    def terminate(self) -> None:
        """Ask the group to end, and force it a second later."""
        if self.pid and self.status is None:
            self._group.ask_to_end()
            asyncio.get_running_loop().call_later(GRACE_SECONDS, self._kill)

    def _kill(self) -> None:
        if self.status is None:
            self._group.kill()
