"""Keeps a tab's session running: it starts again, with growing waits, when the link is lost."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal

from console.errors import UsageError
from console.internal_errors import error_text
from console.wire.waiter import backoff

Phase = Literal["connecting", "connected", "retrying", "offline"]
BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 15)
# A connection that lasted this long starts the backoff afresh.
STEADY_SECONDS = 5


class Reconnector:
    def __init__(self, now: Callable[[], float], on_change: Callable[[], object]) -> None:
        self.phase: Phase = "connecting"
        self.problem = ""
        self._now, self._on_change = now, on_change
        self._retry_at = 0.0
        self._connected_at: float | None = None

    @property
    def seconds_to_retry(self) -> float:
        return max(self._retry_at - self._now(), 0) if self.phase == "retrying" else 0

    def connected(self) -> None:
        self.phase, self.problem, self._connected_at = "connected", "", self._now()
        self._on_change()

    async def run(self, session: Callable[[], Awaitable[None]], *, retries: bool) -> None:
        """Returns only when it gives up: without `retries`, or after a `UsageError`."""
        waits = backoff(BACKOFF_SECONDS)
        while True:
            self._connected_at = None
            try:
                await session()
                self.problem, fixable = "the connection ended", True
            except Exception as error:
                self.problem, fixable = error_text(error), not isinstance(error, UsageError)
            self.phase = "retrying" if retries and fixable else "offline"
            self._on_change()
            if self.phase == "offline":
                return
            if self._connected_at is not None and self._now() - self._connected_at > STEADY_SECONDS:
                waits = backoff(BACKOFF_SECONDS)
            self._retry_at = self._now() + next(waits)
            while self.seconds_to_retry:
                await asyncio.sleep(min(self.seconds_to_retry, 1))
                self._on_change()
