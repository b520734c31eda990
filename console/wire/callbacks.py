"""Runs the callbacks that a program gives to a client, and brings their errors back to it."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

UNCLAIMED_SECONDS = 1.0


class Callbacks:
    """A client's way to call its user's functions, plain or `async def`.

    They are called from a link's reader, which an error would end in silence. So the first error
    is kept, and raised by the next `check` or by `finish`; one that nobody has collected within a
    second is also logged by the event loop. `on_error` lets the client wake whoever is waiting.
    """

    def __init__(self, on_error: Callable[[], object] | None = None) -> None:
        self.on_error = on_error
        self.error: Exception | None = None
        self._running: set[asyncio.Task[None]] = set()

    def call(self, callback: Callable[..., object] | None, *arguments: Any) -> None:
        """Call it now, and never raise. An `async def` one starts as a task, in order."""
        try:
            result = callback(*arguments) if callback else None
        except Exception as error:
            self._keep(error)
            return
        if inspect.isawaitable(result):
            task = asyncio.create_task(self._await(result))
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    def check(self) -> None:
        """Raise the kept error, once. A client calls this in each of its public methods."""
        # Raised inside a callback that uses the client, it would not reach the program.
        if self.error and asyncio.current_task() not in self._running:
            error, self.error = self.error, None
            raise error

    async def finish(self, seconds: float) -> None:
        """On closing: give running callbacks this long, cancel the rest, and `check`."""
        if running := self._running - {asyncio.current_task()}:
            try:
                await asyncio.wait(running, timeout=seconds)
            finally:
                for task in running:
                    task.cancel()
        self.check()

    async def _await(self, result: Awaitable[object]) -> None:
        try:
            await result
        except Exception as error:
            self._keep(error)

    def _keep(self, error: Exception) -> None:
        if not self.error:
            self.error = error
            asyncio.get_running_loop().call_later(UNCLAIMED_SECONDS, self._log_unclaimed, error)
            if self.on_error:
                self.on_error()

    def _log_unclaimed(self, error: Exception) -> None:
        if self.error is error:
            context = {"message": "A client's callback raised an error", "exception": error}
            asyncio.get_running_loop().call_exception_handler(context)
