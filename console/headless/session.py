"""Runs a headless command: its journal, recording, output and signals."""

import argparse
import asyncio
import functools
import json
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from console.errors import UsageError
from console.grammar import counted
from console.headless.output import DRAINED, Output
from console.platforms import native
from console.wire.journal import Journal
from widgets.safe import safe_lines

if TYPE_CHECKING:
    from console.recording.recorder import Recorder

# Nothing looks back in a headless command, so its ring is small.
JOURNAL_BYTES = 2**16
LAST_WORDS_SECONDS = 1.0
READER_GONE = 141
"""The status that a shell gives a program which SIGPIPE has ended."""


@functools.cache
def _outputs() -> tuple[Output, Output]:
    """Stdout and stderr. If they are one file they share a queue, which keeps their order."""
    out = Output(sys.stdout)
    shared = sys.stdout and sys.stderr and native.same_file(1, 2)
    return out, out if shared else Output(sys.stderr)


def warn(text: str) -> None:
    """Print a line on stderr. It is never the cause of a failure."""
    _outputs()[1].write_line(f"quarterdeck: {safe_lines(text)}")


def print_line(line: str | bytes) -> None:
    """Print a line on stdout as it stands, without waiting for the reader."""
    out = _outputs()[0]
    if not out.write_line(line) and out.dropped == 1:
        warn("warning: the output is not being read; lines are dropped until it is")


class Session:
    """What a headless command works with. It raises `QuarterdeckError` or returns its status."""

    def __init__(self, as_json: bool) -> None:
        self.journal = Journal(JOURNAL_BYTES)
        self.as_json = as_json
        self.quiet = False
        """Set while stdout carries a protocol, which `emit` would spoil."""
        self.recorder: Recorder | None = None

    def emit(self, result: Mapping[str, Any] | None, text: str | None) -> None:
        """Print `result` under `--json`, and otherwise `text`. None prints nothing."""
        if self.quiet:
            return
        if self.as_json and result is not None:
            print_line(json.dumps(result))
        elif not self.as_json and text is not None:
            print_line(safe_lines(text))

    def record_to(self, path: Path, **header: Any) -> None:
        from console.recording.recorder import Recorder, RecordingFile

        self.recorder = Recorder(self.journal, RecordingFile(path, **header), self.warn)

    def warn(self, text: str) -> None:
        warn(f"warning: {text}")

    async def keep_pace(self) -> None:
        """Wait for a slow reader. A loop that prints much, and can wait, then drops nothing."""
        await _outputs()[0].drain(DRAINED)

    async def drain(self) -> None:
        """Wait until all that was printed has been written, as before a question."""
        for output in _outputs():
            await output.drain()


def run(args: argparse.Namespace) -> int:
    session = Session(args.json)
    native.prepare_sockets()
    out, err = _outputs()
    with ExitStack() as stack:
        for output in {out, err}:
            stack.callback(output.finish, LAST_WORDS_SECONDS)
        stack.callback(lambda: session.recorder.close() if session.recorder else None)
        # A copy of a recording takes its header from that.
        if args.record and args.screen != "replay":
            session.record_to(args.record)
        status = asyncio.run(_run_until_stopped(args, session))
        if out.dropped:
            warn(f"{counted(out.dropped, 'line')} of output had to be dropped")
    if out.error and not native.is_reader_gone(out.error):
        raise UsageError(f"cannot write the output: {out.error.strerror}")
    if session.recorder and session.recorder.stopped:
        raise UsageError(f"the recording in {args.record} is incomplete")
    return status or int(out.dropped > 0)


async def _run_and_drain(args: argparse.Namespace, session: Session) -> int:
    async def drain() -> None:
        # A reader that goes now only misses the last lines, and the status is known.
        _outputs()[0].on_error = lambda: None
        await session.drain()

    try:
        status: int = await pkgutil.resolve_name(args.run)(args, session)
    except Exception:
        await drain()
        raise
    await drain()
    return status


def _holds(args: argparse.Namespace, name: str) -> bool:
    """A command's default of that name, which may be a test of its arguments."""
    value = getattr(args, name, False)
    return bool(value(args) if callable(value) else value)


async def _run_until_stopped(args: argparse.Namespace, session: Session) -> int:
    """Run the command. A signal or a lost stdout cancels it, so its `finally` blocks tidy up."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(_run_and_drain(args, session))
    # A signal is how a server is meant to end, and `head` is how a listing is.
    serves, lists = (_holds(args, name) for name in ("serves", "lists"))
    statuses: list[int] = []

    def stop(status: int) -> None:
        statuses.append(status)
        task.cancel()

    def output_lost() -> None:
        with suppress(RuntimeError):  # The loop may have closed.
            loop.call_soon_threadsafe(stop, 0 if serves or lists else READER_GONE)

    _outputs()[0].on_error = output_lost
    native.on_exit_signal(loop, lambda number: stop(0 if serves else 128 + number))
    try:
        return await task
    except asyncio.CancelledError:
        if not statuses:
            raise
        return statuses[0]
