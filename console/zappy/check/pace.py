"""Decides how fast the check's servers run, and how many at once.

Many servers spin while they wait. A score of those on a small machine delay each other's replies
until players starve, so fewer are run as soon as one is slower than the first was alone.
"""

import math

MOST_AT_ONCE = 16
_FEWEST_AT_ONCE = 6
_CROWDED, _ROOMY = 1.7, 1.3
_LIVABLE_SLOWNESS = 3
"""Where commands take longer than this many times their cost, players cannot feed themselves."""


class Pace:
    def __init__(self) -> None:
        self.slowly = 0
        """The least number of times that a new server's frequency is halved."""
        self.at_once = 1
        """How many servers may run fixed rules."""
        self._unit_alone: float | None = None

    @property
    def scenes_at_once(self) -> float:
        return math.inf if self.at_once == MOST_AT_ONCE else self.at_once // 2

    def begin(self) -> None:
        """Let the others start, even if the first server could not be timed."""
        if self._unit_alone is None:
            self._unit_alone, self.at_once = 0, MOST_AT_ONCE

    def learn(self, unit: float, frequency: int | None, can_be_slowed: bool) -> None:
        """Take in the seconds that a time unit took on a server that has just started."""
        nominal = 1 / frequency if frequency else 0
        if self._unit_alone is None:
            self._unit_alone, self.at_once = unit, MOST_AT_ONCE
            if can_be_slowed and (excess := unit / nominal / _LIVABLE_SLOWNESS) > 1:
                self.slowly = math.ceil(math.log2(excess))
            return
        usual = max(self._unit_alone, nominal) or unit
        if unit > _CROWDED * usual:
            self.at_once = _FEWEST_AT_ONCE
        elif unit < _ROOMY * usual:
            self.at_once = min(self.at_once + 1, MOST_AT_ONCE)
