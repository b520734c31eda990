"""Lets a client wait for something about its state, which changes as frames arrive."""

import asyncio
import contextlib
from collections.abc import Callable


class Waiter:
    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def notify(self) -> None:
        """The state has changed, so those who wait look again."""
        self._changed.set()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """False if the time runs out first."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
        return bool(condition())
