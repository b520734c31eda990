"""Shrinks a script to the fewest players and steps that still show a foul."""

import math
from collections.abc import Awaitable, Callable, Hashable

from console.wire.waiter import run_together
from console.zappy.check.play.acted import Acted
from console.zappy.check.play.script import Script, Step

Replay = Callable[[Script], Awaitable[Acted]]
_AT_ONCE = 5
_UNITS: tuple[Callable[[Step], Hashable], ...] = (
    lambda step: step.part,
    lambda step: step.who,
    lambda step: step.action.partition(" ")[0],
    lambda step: step,
)
"""What is left out at a time, from the largest to the smallest."""


class Shrinker:
    """`best` is the shortest run so far, so the work can be cancelled at any time."""

    def __init__(self, acted: Acted, rule: str, replay: Replay) -> None:
        self.best, self._rule, self._replay = acted, rule, replay
        self._script = acted.up_to(rule)

    async def run(self) -> None:
        if not self._script:  # It went wrong as the players gathered.
            return
        part = [step for step in self._script if step.part == self._script[-1].part]
        alone = await self._shows(part)
        for unit in _UNITS[alone:]:
            await self._leave_out(unit)
        size = math.inf
        while len(self._script) < size:  # One cut can make room for another.
            size = len(self._script)
            await self._leave_out(_UNITS[-1])

    async def _leave_out(self, unit: Callable[[Step], Hashable]) -> None:
        """Tries several cuts side by side, and then all those that worked together."""
        keys = list(dict.fromkeys(map(unit, self._script)))
        for start in range(0, len(keys), _AT_ONCE):
            script = self._script
            present = [key for key in keys[start : start + _AT_ONCE] if key in map(unit, script)]
            cuts = ([step for step in script if unit(step) != key] for key in present)
            shown = await run_together(*map(self._shows, cuts))
            spare = [key for key, shows in zip(present, shown, strict=True) if shows]
            if len(spare) > 1 and not await self._shows(
                [s for s in script if unit(s) not in spare]
            ):
                for key in spare:
                    if key in map(unit, self._script):
                        await self._shows([step for step in self._script if unit(step) != key])

    async def _shows(self, script: Script) -> bool:
        if not script:
            return False
        acted = await self._replay(script)
        if self._rule not in acted.fouls:
            return False
        if len(acted.up_to(self._rule)) <= len(self._script):
            self.best, self._script = acted, acted.up_to(self._rule)
        return True
