"""What a game of a series comes to, and what the series comes to for one player."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ROUNDS = 8
ENOUGH_SETS = 10
KEPT_FAULTS = 10
_STUDENT = (12.71, 4.3, 3.18, 2.78)
"""The 95% points of the t distribution, for 1 to 4 degrees of freedom."""


@dataclass
class Tally:
    """Counts of the hands that a player finished itself."""

    hands: int = 0
    wins: int = 0
    deal_ins: int = 0


class GameResult(NamedTuple):
    """Each part is by seat."""

    scores: tuple[int, ...]
    places: tuple[int, ...]
    tallies: list[Tally]
    faults: dict[int, str]
    log: bytes


@dataclass
class Standing:
    """One player's results so far. A set is the four games on the same walls."""

    player: str
    sets: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    tallies: list[Tally] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, number: int, seat: int, result: GameResult) -> None:
        self.sets[number // 4].append(result.places[seat])
        self.tallies.append(result.tallies[seat])
        if seat in result.faults:
            self.faults.append(f"game {number + 1}, {result.faults[seat]}")

    def summary(self) -> dict[str, Any]:
        places = [place for each in self.sets.values() for place in each]
        mean, hands = statistics.fmean(places), sum(tally.hands for tally in self.tallies) or 1
        # Games on the same walls are not independent, so where there are enough, sets are counted.
        whole = [statistics.fmean(each) for each in self.sets.values() if len(each) == 4]
        margin = _margin(whole if len(whole) >= ENOUGH_SETS else list(map(float, places)))
        return {
            "player": self.player,
            "games": len(places),
            "mean_place": round(mean, 3),
            "interval": [round(max(mean - margin, 1.0), 3), round(min(mean + margin, 4.0), 3)],
            "win_rate": round(sum(tally.wins for tally in self.tallies) / hands, 4),
            "deal_in_rate": round(sum(tally.deal_ins for tally in self.tallies) / hands, 4),
            "faults": len(self.faults),
            "fault_messages": self.faults[:KEPT_FAULTS],
            "places": [places.count(place) for place in (1, 2, 3, 4)],
        }


def _margin(values: list[float]) -> float:
    """Half the width of the 95% interval of their mean."""
    freedom = len(values) - 1
    if not freedom or (len(values) < ENOUGH_SETS and len(set(values)) == 1):
        return 3
    factor = _STUDENT[freedom - 1] if freedom <= 4 else 1.96 + 2.4 / freedom + 3 / freedom**2
    return float(factor * statistics.stdev(values) / len(values) ** 0.5)
