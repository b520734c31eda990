"""What came of a script."""

from typing import NamedTuple, Self

from console.zappy.check.play.script import GATHERING, Part, Script
from console.zappy.check.play.transcript import Transcript
from console.zappy.check.verdicts import RuleEnded
from console.zappy.referee.records import Foul

CRASH = "crash"
"""Starts the name of each foul for which the server went down."""


class Acted(NamedTuple):
    script: Script
    fouls: dict[str, Foul]
    """The first of each rule."""
    upheld: dict[str, int]
    transcript: Transcript
    ending: RuleEnded | None
    """What kept the script from being acted to its end, if that was no foul."""
    untold: bool
    """Whether a failed ritual ended with no word to a participant."""
    is_whole: bool
    """Whether every step was taken and judged."""
    last_part: Part
    was_watched: bool

    @property
    def crash(self) -> Foul | None:
        return next((foul for rule, foul in self.fouls.items() if rule.startswith(CRASH)), None)

    @property
    def rest(self) -> Script:
        """The parts that were never begun, as a scene of their own."""
        later = [step for step in self.script if step.part > self.last_part]
        return later and [step for step in self.script if step.part == GATHERING] + later

    def about(self, rule: str) -> Self:
        return self._replace(fouls={rule: self.fouls[rule]})

    def up_to(self, rule: str) -> Script:
        """The steps that had begun when the foul was made."""
        beat = self.transcript.beat_at(self.fouls[rule].tick)
        return [step for step in self.script if step.beat <= beat]
