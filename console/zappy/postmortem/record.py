"""What one player did with its life."""

from bisect import bisect_right
from collections import deque
from typing import NamedTuple

from msgspec import Struct, field

from console.zappy import protocol
from console.zappy.player.conversation import Outcome
from console.zappy.player.state import Player
from console.zappy.rules import FOOD_UNITS, STARTING_FOOD, STEP_UNITS

_REPORT_SECONDS = 0.25
_FOOD_SAMPLES = 256


class Sighting(NamedTuple):
    t: float
    underfoot: bool
    """There was food on its own tile, and it did not try to take any."""
    ahead: bool


class Record(Struct):
    """What one player did with its life. Times are seconds on the frames' clock."""

    team: str
    hatched: float
    last: float
    slots: int = 0
    number: int | None = None
    """The player's id for spectators, once that is known."""
    ending: str = ""
    fault: str = ""
    """The note of a fault that the tap has injected on its link, which excuses what follows."""
    unit: float | None = None
    levels: dict[int, float] = field(default_factory=dict)
    """When the player reached each level."""
    commands: int = 0
    wasted: dict[str, int] = field(default_factory=dict)
    """By verb, the commands that got `ko` or were dropped."""
    idle: float = 0.0
    resting: bool = True
    last_sent: float | None = None
    thawed: float | None = None
    acted: float = 0.0
    reported: float = 0.0
    """When it last moved or handled something, and when a spectator was last told of that."""
    eaten: int = 0
    food: list[tuple[float, int]] = field(default_factory=list)
    sightings: deque[Sighting] = field(default_factory=lambda: deque(maxlen=100))
    food_walked_on: deque[float] = field(default_factory=lambda: deque(maxlen=100))
    """When the player left a tile that in truth held food."""
    missed_meals: deque[float] = field(default_factory=lambda: deque(maxlen=100))

    @property
    def lived(self) -> float:
        return self.last - self.hatched

    def units(self, seconds: float) -> int:
        """Without a measured unit it has done next to nothing, and its food timed its life."""
        life = (STARTING_FOOD + self.eaten) * FOOD_UNITS
        return round(seconds / (self.unit or self.lived / life or 1))

    def span(self, seconds: float) -> str:
        known = self.unit or self.ending == "starved"
        return f"{self.units(seconds)} units" if known else f"{seconds:.1f} s"

    @property
    def spectator_lags(self) -> bool:
        """Whether the report of its latest action may still be on its way."""
        unreported = self.units(self.acted - self.reported) > STEP_UNITS // 2
        return unreported and self.last - self.acted < _REPORT_SECONDS

    def update(self, player: Player, t: float, sent: bool, outcome: Outcome | None) -> None:
        if self.resting:
            self.idle += t - self.last
        self.last, self.resting = t, player.conversation.idle and player.clock.running
        self.unit = player.clock.unit or self.unit
        if sent:
            self.commands, self.last_sent = self.commands + 1, t
        if outcome:
            self._answered(outcome, t)

    def count_food(self, t: float, food: int) -> None:
        if not self.food or self.food[-1][1] != food:
            self.food.append((t, food))
        if len(self.food) > _FOOD_SAMPLES:
            del self.food[1:-1:2]

    def food_curve(self, points: int) -> list[int]:
        """The player's food at evenly spaced moments of its life."""
        moments = (self.hatched + self.lived * n / max(points - 1, 1) for n in range(points))
        return [self._food_at(moment) for moment in moments]

    def _food_at(self, moment: float) -> int:
        """Between two counts it eats at an even pace, which an idle player's frames do not show."""
        known = bisect_right(self.food, moment + 1e-6, key=lambda count: count[0])
        if not known:
            return 0
        since, food = self.food[known - 1]
        if known == len(self.food) or self.food[known][1] > food:
            return food
        until, left = self.food[known]
        return food - int((food - left) * max(moment - since, 0) / (until - since))

    def _answered(self, outcome: Outcome, t: float) -> None:
        event, request = outcome.event, outcome.request
        lost = [
            *outcome.skipped,
            *([request] if request and event == protocol.Verdict(False) else []),
        ]
        for each in lost:
            verb = "unknown" if each.mistake else each.verb
            self.wasted[verb] = self.wasted.get(verb, 0) + 1
        if (
            request
            and request.verb in ("Forward", "Take", "Set")
            and event == protocol.Verdict(True)
        ):
            self.acted = t
        if outcome.ends_ritual:
            self.thawed = t
        match event:
            case protocol.Level(level) if len(self.levels) < 16:
                self.levels.setdefault(level, t)
            case protocol.Sight([here, *ahead]):
                self.sightings.append(Sighting(t, "food" in here, any("food" in n for n in ahead)))
            case protocol.Verdict(ok) if request and request.text == "Take food":
                if ok:
                    self.eaten += 1
                    self.sightings.clear()
                    self.food_walked_on.clear()
                else:
                    self.missed_meals.append(t)
                    if self.sightings:
                        self.sightings[-1] = self.sightings[-1]._replace(underfoot=False)
