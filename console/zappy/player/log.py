"""What a player keeps of what it was told: the broadcasts that it heard, and its messages."""

from collections import deque
from typing import Literal, NamedTuple

from console.zappy.autopilot.messages import Signal
from console.zappy.geometry import Point

Tone = Literal["info", "good", "message", "mistake", "fault"]


class Heard(NamedTuple):
    """A broadcast, with where the player stood and which neighbouring tile it came through."""

    direction: int
    text: str
    place: Point
    toward: Point
    units: float
    signal: Signal | None
    reckoned: tuple[Point, int]


class Entry(NamedTuple):
    tone: Tone
    text: str
    times: int = 1


def add_entry(log: deque[Entry], tone: Tone, text: str) -> Entry:
    """Appends a message, or counts it once more if it repeats the last."""
    entry = Entry(tone, text)
    if log and log[-1][:2] == entry[:2]:
        entry = entry._replace(times=log.pop().times + 1)
    log.append(entry)
    return entry
