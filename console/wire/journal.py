"""The one ordered record of every frame, as a ring bounded in bytes."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from console.wire.frame import Direction, Frame

__all__ = ["Journal"]

Listener = Callable[[Frame], None]

CAPACITY = 6 * 2**20
# What a frame and its facts cost in memory beside its data.
FRAME_BYTES = 200
META_BYTES = 300
HEADER_BYTES = 200
_NO_META: Mapping[str, Any] = {}


def _weight(frame: Frame) -> int:
    facts = META_BYTES + HEADER_BYTES * len(frame.meta.get("headers", ())) if frame.meta else 0
    return FRAME_BYTES + len(frame.data) + facts


class Journal:
    """A ring of the frames from `first` up to `end`, which tells listeners of each new one."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        """`capacity` is in bytes. Past it, the oldest frames leave."""
        self.first = 0
        self.end = 0
        self._room = capacity
        # On Windows before Python 3.13, `monotonic` moves in steps of 16 ms.
        self._started = time.perf_counter()
        self._frames: dict[int, Frame] = {}
        self._links: Counter[str] = Counter()
        self._listeners: tuple[Listener, ...] = ()
        self._eviction_listeners: list[Listener] = []

    def now(self) -> float:
        """Seconds since the journal began: the clock of every frame."""
        return round(time.perf_counter() - self._started, 6)

    def name_link(self, label: str) -> str:
        """A name that no other link has: the label and a number."""
        self._links[label] += 1
        return f"{label}-{self._links[label]}"

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with each new frame, until the returned function is called."""
        self._listeners += (listener,)

        def unsubscribe() -> None:
            self._listeners = tuple(each for each in self._listeners if each is not listener)

        return unsubscribe

    def on_eviction(self, listener: Listener) -> None:
        """Call `listener` with each frame as it leaves the ring, oldest first."""
        self._eviction_listeners.append(listener)

    def add(
        self,
        system: str,
        link: str,
        direction: Direction,
        data: bytes = b"",
        meta: Mapping[str, Any] | None = None,
    ) -> Frame:
        """Make a frame at the present time, tell the listeners, and return it."""
        frame = Frame(self.now(), system, link, direction, data, meta or _NO_META, self.end)
        self._frames[self.end] = frame
        self.end += 1
        self._room -= _weight(frame)
        while self._room < 0 and self.first < frame.seq:
            oldest = self._frames.pop(self.first)
            self.first += 1
            self._room += _weight(oldest)
            for listener in self._eviction_listeners:
                listener(oldest)
        for listener in self._listeners:
            listener(frame)
        return frame

    def __getitem__(self, seq: int) -> Frame:
        """The frame with this number, or `KeyError` if the ring does not hold it."""
        return self._frames[seq]

    def frames(self) -> list[Frame]:
        """What the ring holds now, oldest first."""
        return list(self._frames.values())
