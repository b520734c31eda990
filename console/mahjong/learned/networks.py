"""The fitted networks together, and what they make of positions. Training and play share this."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import IO, Self

import numpy as np
from msgspec.structs import replace

from console.mahjong.game.moves import SKIP, called, swap_bans
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import KINDS, in_order, is_red, plain
from console.mahjong.learned import position as at
from console.mahjong.learned import threat_features
from console.mahjong.learned.hand_features import Features, Threats
from console.mahjong.learned.network import Network, best_rows, sigmoid
from console.mahjong.learned.position import Array, Positions, columns, encode, one_of
from console.mahjong.protocol import Move

FORMAT = 1
WEIGHTS = "weights.npz"
_NAMES = ("ready", "wait", "discard", "riichi", "call")
_DEALT_READY = 0.0007
"""The chance for a seat that has not yet discarded, as beside a typed hand."""
_ANSWERS = ("skip", "chi", "pon", "kan")


def _unfitted() -> Network:
    return Network([])


@dataclass
class Networks:
    """Is an opponent ready; is this its wait; which discard; riichi or not; which call."""

    ready: Network = field(default_factory=_unfitted)
    wait: Network = field(default_factory=_unfitted)
    discard: Network = field(default_factory=_unfitted)
    riichi: Network = field(default_factory=_unfitted)
    call: Network = field(default_factory=_unfitted)
    calibration: Array = field(default_factory=lambda: np.eye(4)[0])

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            if arrays["format"] != FORMAT:
                raise ValueError(f"these weights are of format {arrays['format']}, not {FORMAT}")
            networks = {name: Network.stored(arrays, name) for name in _NAMES}
            return cls(**networks, calibration=arrays["calibration"])

    def save(self, file: IO[bytes]) -> None:
        arrays = {k: v for name in _NAMES for k, v in getattr(self, name).arrays(name).items()}
        np.savez_compressed(file, format=FORMAT, calibration=self.calibration, **arrays)

    def threats(self, positions: Positions) -> Threats:
        """By the rules, a seat in riichi is ready, and none wins on a tile that is furiten."""
        seats = threat_features.opponents(positions)
        about = threat_features.opponent_features(positions)
        ready = np.where(seats[:, at.FIRST_CUT].any(1), sigmoid(self.ready(about)), _DEALT_READY)
        ready = np.where(seats[:, at.SEAT_FACTS, at.RIICHI], 1, ready)
        against, kinds = threat_features.pairings(positions)
        scores = self.wait(threat_features.wait_features(positions, against, kinds), about[against])
        if_ready = np.where(seats[against, at.SAFE, kinds], 0, sigmoid(scores))
        return Threats(ready.reshape(-1, 3), if_ready.reshape(-1, 3))

    def dangers(self, positions: Positions, threats: Threats) -> Array:
        """For each candidate, its chance of dealing in to each opponent."""
        chances = sigmoid(calibration_inputs(positions, threats) @ self.calibration)
        return np.where(threats.if_ready > 0, chances, 0)

    def discard_scores(self, positions: Positions, found: Features) -> Array:
        return self.discard(found.candidates, found.context[positions.owners])

    def answer_rows(
        self, positions: Positions, found: Features, marks: Array, skips: Array
    ) -> Array:
        """The call network's row for each answer, with the discard that would follow it.

        `marks` come from `encode_answer`, and `skips` is the position of each answer's skip.
        """
        best = best_rows(self.discard_scores(positions, found), positions.starts)
        after = np.concatenate([found.candidates[best], found.context], 1)
        mark = columns(one_of(marks[:, 0], len(_ANSWERS)), marks[:, 1:])
        return np.concatenate([mark, after, after[skips]], 1)


def calibration_inputs(positions: Positions, threats: Threats) -> Array:
    """The log odds of dealing in and a constant, and both again against a riichi."""
    chance = (threats.ready[positions.owners] * threats.if_ready).clip(1e-7, 0.99)
    plain_inputs = np.stack([np.log(chance / (1 - chance)), np.ones_like(chance)], 2)
    riichi = positions.seats[positions.owners, 1:, at.SEAT_FACTS, at.RIICHI]
    return np.concatenate([plain_inputs, np.where(riichi[..., None], plain_inputs, 0)], 2)


def encode_answer(table: Table, seat: int, move: Move, rounds: int) -> tuple[bytes, Sequence[int]]:
    """An answer to an offer as a position with a discard to make, and what marks the answer.

    A skip is as if the tile were drawn and thrown, and a kan as a pon that throws the fourth.
    """
    if not table.offer:
        absent = (kind for kind in reversed(KINDS) if kind not in table.seats[seat].hand)
        table = replace(table, offer=next(absent))
    own, tiles = table.seats[seat], [table.offer]
    if move != SKIP:
        own = called(table, seat, move).seats[seat]
    if move.action in ("skip", "kan"):
        own = replace(own, hand=in_order((*own.hand, table.offer)))
    else:
        tiles = [tile for tile in own.hand if plain(tile) not in swap_bans(own.melds[-1].tiles)]
    marks = (
        _ANSWERS.index(move.action),
        (seat - table.turn) % 4,
        table.bonus(table.offer),
        sum(map(is_red, move.tiles)),
    )
    return encode(table, seat, tiles or own.hand, rounds, own), marks


@functools.cache
def shipped() -> Networks:
    with (resources.files(__package__) / WEIGHTS).open("rb") as file:
        return Networks.load(file)
