"""How a hand will end, from the hand that a move leaves and never from the move itself.

People choose a tile with a plan, so a network that saw the choice would learn the plan's result and
not the move's. Several networks are fitted to different games, and their spread is the noise.
"""

import functools
from dataclasses import dataclass
from importlib import resources
from typing import IO, Any, Self

import numpy as np

from console.mahjong.learned import position as at
from console.mahjong.learned.hand_features import Features
from console.mahjong.learned.network import Network, row_softmax
from console.mahjong.learned.position import Array, Positions, columns, one_of
from console.mahjong.learned.threat_features import shown_dora

FORMAT = 1
FILE = "forecast.npz"
THREAT_CLASSES = 6


@dataclass
class Forecast:
    members: list[Network]
    sizes: Array
    """For each class of opponent, the share of its wins in each class of size."""
    rivalry: Array
    """The weights of `endings.rivalry`."""

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise ValueError(f"this forecast is of format {arrays['format']}, not {FORMAT}")
            members = [Network.stored(arrays, str(each)) for each in range(arrays["members"])]
            return cls(members, arrays["sizes"], arrays["rivalry"])

    def save(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = {
            k: v for n, x in enumerate(self.members) for k, v in x.arrays(str(n)).items()
        }
        arrays |= {"sizes": self.sizes, "rivalry": self.rivalry}
        np.savez_compressed(file, format=FORMAT, members=len(self.members), **arrays)

    def chances(self, rows: Array) -> Array:
        """By member, row and class of ending, if the discard does not itself deal in."""
        return row_softmax(np.stack([member.layers(rows)[-1] for member in self.members]))


@functools.cache
def shipped_forecast() -> Forecast:
    with (resources.files(__package__) / FILE).open("rb") as file:
        return Forecast.load(file)


def threat_classes(positions: Positions) -> Array:
    """For each opponent: 0 if closed and quiet, 1 in riichi, and from 2 open, by its dora."""
    facts = positions.seats[:, 1:, at.SEAT_FACTS]
    by_dora = 2 + np.minimum(shown_dora(positions)[:, 1:], 3)
    return np.where(facts[..., at.OPEN], by_dora, facts[..., at.RIICHI])


def forecast_rows(
    positions: Positions, found: Features, chosen: Array, declares: Array, turns_away: Array
) -> Array:
    """For the `chosen` candidates. `turns_away` is how many seats move before our next draw."""
    owners, kinds = positions.owners[chosen], positions.kinds[chosen]
    quiet, points, loud = (
        positions.planes[owners, x, kinds] for x in (at.WINNERS, at.POINTS, at.LOUD)
    )
    riichi = declares | (positions.seats[owners, 0, at.SEAT_FACTS, at.RIICHI] > 0)
    after = found.after[chosen]
    worth = np.sqrt(np.where(riichi, loud, points)) * 10
    winners = np.where(riichi, after[:, 0], quiet)
    return columns(after, riichi, winners, winners > 0, worth, one_of(turns_away, 3))
