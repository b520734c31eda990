"""Passes bytes on in other pieces, or later, than they came, as a network may."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

BYTE_SECONDS = 0.002
"""Long enough for most readers to have taken the byte before."""


class Chunk(NamedTuple):
    """One write, made `pause` seconds after the one before it."""

    data: bytes
    pause: float = 0.0
    joins: bool = False
    """The chunks like it that have queued up by then go in the same write."""


def split(data: bytes, pause: float = BYTE_SECONDS) -> list[Chunk]:
    """A byte at a time."""
    return [Chunk(data[at : at + 1], pause) for at in range(len(data))]


def joined(data: bytes, pause: float) -> list[Chunk]:
    """Held back, to go in one write with whatever follows meanwhile."""
    return [Chunk(data, pause, joins=True)]


class Pacer:
    """A queue of chunks for one direction of a connection. It keeps their order."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._queue: deque[Chunk | Callable[[], object]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self.waiting = 0
        """Bytes not yet written."""

    def __bool__(self) -> bool:
        return bool(self._queue)

    def put(self, *items: Chunk | Callable[[], object]) -> None:
        """Queue chunks, or something to call once those before it are written, such as a close."""
        self._queue.extend(items)
        self.waiting += sum(len(item.data) for item in items if isinstance(item, Chunk))
        if not self._timer:
            self._go_on(paused=False)

    def clear(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._queue.clear()
        self._timer, self.waiting = None, 0

    def _go_on(self, paused: bool = True) -> None:
        self._timer = None
        while self._queue:
            head = self._queue[0]
            if not isinstance(head, Chunk):
                self._queue.popleft()
                head()
            elif head.pause and not paused:
                self._timer = asyncio.get_running_loop().call_later(head.pause, self._go_on)
                return
            else:
                self._write(self._take(head))
            paused = False

    def _take(self, head: Chunk) -> bytes:
        self._queue.popleft()
        data = head.data
        while (
            head.joins and self._queue and isinstance(more := self._queue[0], Chunk) and more.joins
        ):
            data += more.data
            self._queue.popleft()
        self.waiting -= len(data)
        return data
