"""One step of the demo. A system's `tour.py` is a sequence of them."""

from collections.abc import Callable
from typing import Any, NamedTuple


class TourStep(NamedTuple):
    """A caption, commands that run as if typed, and then a wait.

    A chapter starts on a fresh, connected sandbox with the tour's seed, 1 unless one is given.
    """

    caption: str
    """At most 150 characters: two lines of a small terminal."""
    commands: tuple[str, ...] = ()
    seconds: float = 3.0
    """The least time that the caption stays."""
    until: Callable[[Any], object] | None = None
    """A test of the system's model that must also hold before the next step."""
    patience: float = 30.0
    """How long to wait for `until`."""
    busy: Callable[[Any], object] | None = None
    """Whether the system's pane is still at work on what it shows. Only a film waits for that."""
