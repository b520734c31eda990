"""A bug in one place is reported, with its traceback in a file, and the console goes on."""

import contextlib
import traceback
from collections import deque
from datetime import datetime

from console.errors import QuarterdeckError
from console.storage import state_folder

MAX_LOG_BYTES = 2**20

recent: deque[str] = deque(maxlen=20)
"""The tracebacks of this process's latest distinct faults."""


class InternalError(QuarterdeckError):
    """A bug that has been logged, and ends the program."""

    exit_status = 70


def report(error: BaseException) -> str:
    """Log an unexpected error, and return a sentence for the user."""
    log = state_folder() / "faults.log"
    trace = "".join(traceback.format_exception(error))
    if trace not in recent:
        recent.append(trace)
        with contextlib.suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            full = log.exists() and log.stat().st_size > MAX_LOG_BYTES
            with log.open("w" if full else "a", encoding="utf-8", errors="replace") as file:
                file.write(f"{datetime.now():%F %T}\n{trace}\n")
    return f"Internal error: {type(error).__name__}: {error}. The details are in {log}."


def error_text(error: BaseException) -> str:
    """An expected error's own words; anything else is logged as a fault."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) if isinstance(error, QuarterdeckError) else report(error)
