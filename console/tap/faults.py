"""The faults that a tap injects on purpose."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from console.tap.pacing import Chunk, split
from console.wire.frame import Frame

KINDS = {
    "delay": "pass it on later: delay=200ms",
    "split": "pass it on a byte at a time",
    "drop": "lose it",
    "repeat": "pass it on twice",
    "cut": "close the connection in its place",
}
# At a byte a time, a screenshot would take minutes.
MAX_SPLIT = 2048


class InjectedFault(NamedTuple):
    kind: str
    matches: Callable[[Frame], bool]
    text: str
    """As it was typed."""
    seconds: float = 0.0

    def how(self, size: int) -> str:
        """What a note adds to the kind, for a message of this size."""
        if self.kind == "split" and size > MAX_SPLIT:
            return f"of the first {MAX_SPLIT:,} bytes"
        return f"of {self.seconds * 1000:g} ms" if self.seconds else ""


def shaped(wire: bytes, faults: list[InjectedFault], queued_for: float) -> Iterator[list[Chunk]]:
    """The writes of each copy of a message, which is behind `queued_for` seconds of others."""
    kinds = [fault.kind for fault in faults]
    chunks = [Chunk(wire)]
    if "split" in kinds:
        chunks = split(wire[:MAX_SPLIT]) + ([Chunk(rest)] if (rest := wire[MAX_SPLIT:]) else [])
    delay = max(sum(fault.seconds for fault in faults) - queued_for, 0)
    yield [chunks[0]._replace(pause=chunks[0].pause + delay), *chunks[1:]]
    for _ in range(kinds.count("repeat")):
        yield chunks
