"""Ways to wait: for a change of state, for a condition, for tasks, and between tries."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any


class Waiter:
    """Lets a client wait for something about its state, which changes as frames arrive."""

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


async def poll_until(
    condition: Callable[[], object], seconds: float | None = None, pause: float = 0.02
) -> bool:
    """For a condition that no frame announces. False if the time runs out first."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(pause)
            return True
    return bool(condition())


@contextlib.asynccontextmanager
async def running(*work: Awaitable[Any]) -> AsyncIterator[asyncio.Future[list[Any]]]:
    """Run `work` beside the block, and cancel what is left. Gives the future of all its results."""
    tasks = [asyncio.ensure_future(each) for each in work]
    together = asyncio.gather(*tasks)
    try:
        yield together
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(together, *tasks, return_exceptions=True)


async def run_together(*work: Awaitable[Any]) -> list[Any]:
    """The results of all. The first error cancels the rest, and is raised as it stands."""
    async with running(*work) as together:
        return await together


async def run_until(stop: Callable[[], object], *work: Awaitable[Any]) -> None:
    """Like `run_together`, but cancels what is left soon after `stop()` comes true."""
    async with running(*work) as together:
        while not (stop() or (await asyncio.wait([together], timeout=0.25))[0]):
            pass
        if together.done():
            await together


def backoff(seconds: Sequence[float]) -> Iterator[float]:
    """The waits between tries: each of `seconds`, and then the last for ever."""
    return itertools.chain(seconds, itertools.repeat(seconds[-1]))
