"""A player's sense of game time. Players are never told f, so it is measured from replies."""

from statistics import median

from msgspec import Struct, field

from console.zappy.player.conversation import Request
from console.zappy.rules import STEP_UNITS

_SAMPLES = 9
_AT_ONCE = 0.025
"""Seconds within which a line counts as following straight on another."""


class Timing(Struct):
    count: int = 0
    units: float = 0.0
    worst: float = 0.0


class GameClock(Struct):
    """Game time as one player can tell it, and what each command has taken."""

    unit: float | None = None
    """Seconds in a time unit."""
    running: bool = True
    exact: bool = False
    units: float = 0.0
    """Game time since the player hatched, as of `t`."""
    t: float | None = None
    unmeasured: float = 0.0
    last_reply: float = 0.0
    last_cost: int = 0
    samples: list[float] = field(default_factory=list)
    timings: dict[str, Timing] = field(default_factory=dict)

    @property
    def frequency(self) -> float | None:
        return 1 / self.unit if self.unit else None

    def at(self, now: float) -> float:
        if self.t is None or not (self.running and self.unit):
            return self.units
        return self.units + max(0.0, now - self.t) / self.unit

    def advance(self, t: float) -> None:
        if self.t is not None and self.running and not self.unit:
            self.unmeasured += t - self.t
        self.units, self.t = self.at(t), t

    def set_exactly(self, running: bool, frequency: float) -> None:
        """Take the speed as given, for the console's own sandbox, whose clock it sets."""
        self.running, self.unit, self.exact = running, 1 / frequency, True

    def started(self, request: Request) -> float:
        return max(request.sent, self.last_reply)

    def answered(self, request: Request, t: float, in_full: bool) -> None:
        """Time a reply. `in_full` is false if a server may give it before the cost has passed."""
        took = t - self.started(request)
        if in_full and not (request.disturbed or request.mistake):
            if request.cost == STEP_UNITS and not self.exact:
                self._sample(request, took)
            if self.unit:
                timing = self.timings.setdefault(request.verb, Timing())
                timing.count += 1
                timing.units += took / self.unit
                timing.worst = max(timing.worst, took / self.unit)
        self.last_reply, self.last_cost = t, request.cost if in_full else 0

    def _sample(self, request: Request, took: float) -> None:
        # Some servers reply first and charge afterwards. Between two steps in a row, a step's
        # time passes on either kind.
        in_a_row = request.sent - self.last_reply < _AT_ONCE
        if took > 0 and (self.last_cost == STEP_UNITS if in_a_row else took > 2 * _AT_ONCE):
            self.samples = [*self.samples[1 - _SAMPLES :], took / STEP_UNITS]
            self.unit = median(self.samples)
            self.units += self.unmeasured / self.unit
            self.unmeasured = 0.0
