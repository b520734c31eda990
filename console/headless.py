"""Runs a headless command: its journal, recording, output and signals."""

import argparse
import asyncio
import json
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

from console.wire.journal import Journal
from console.wire.posix import on_exit_signal
from widgets.safe import safe_lines

if TYPE_CHECKING:
    from io import TextIOWrapper

    from console.recording.recorder import Recorder

# Nothing looks back in a headless command, so its ring is small.
JOURNAL_BYTES = 2**16


def warn(text: str) -> None:
    print(f"quarterdeck: {safe_lines(text)}", file=sys.stderr, flush=True)


class Session:
    """What a headless command works with. It raises `QuarterdeckError` or returns its status."""

    def __init__(self, as_json: bool) -> None:
        self.journal = Journal(JOURNAL_BYTES)
        self.as_json = as_json
        self.recorder: Recorder | None = None

    def emit(self, result: Mapping[str, Any] | None, text: str | None) -> None:
        """Print `result` under `--json`, and otherwise `text`. None prints nothing."""
        if self.as_json and result is not None:
            print(json.dumps(result), flush=True)
        elif not self.as_json and text is not None:
            print(safe_lines(text), flush=True)

    def warn(self, text: str) -> None:
        warn(f"warning: {text}")


def run(args: argparse.Namespace) -> int:
    # A server's text may hold characters that the locale has not.
    cast("TextIOWrapper", sys.stdout).reconfigure(errors="backslashreplace")
    session = Session(args.json)
    with ExitStack() as stack:
        if args.record:
            from console.recording.recorder import Recorder, create_recording

            session.recorder = Recorder(
                session.journal, create_recording(args.record), session.warn
            )
            stack.callback(session.recorder.close)
        return asyncio.run(_run_until_signal(args, session))


async def _run_until_signal(args: argparse.Namespace, session: Session) -> int:
    """A signal cancels the command, so that its `finally` blocks end what it started."""
    task: asyncio.Task[int] = asyncio.create_task(pkgutil.resolve_name(args.run)(args, session))
    caught: list[int] = []

    def interrupt(number: int) -> None:
        caught.append(number)
        task.cancel()

    on_exit_signal(asyncio.get_running_loop(), interrupt)
    try:
        return await task
    except asyncio.CancelledError:
        if not caught:
            raise
        # A signal is how a server is meant to end.
        return 0 if getattr(args, "serves", False) else 128 + caught[0]
