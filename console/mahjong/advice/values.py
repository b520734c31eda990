"""What advice is asked, and what it answers. These are light enough for the console's process."""

import math
import statistics
from collections import Counter
from typing import NamedTuple

from console.mahjong.game.moves import DISCARDS, SKIP
from console.mahjong.game.result import Value
from console.mahjong.game.table import Table, is_known
from console.mahjong.game.tiles import Tile, plain
from console.mahjong.protocol import Move

SIDES = ("you", "right", "across", "left")
"""A seat, by how many turns it comes after the viewer's."""
ESTIMATE_HEADING = " win deal-in points place "
LEAST_NOISE = 0.01
"""In places: the error that all the networks share, which their spread cannot show."""


class Question(NamedTuple):
    """A seat at a table, with the moves that are open to it, if any."""

    table: Table
    seat: int
    moves: tuple[Move, ...] = ()
    strict: bool = True
    """False on MyMahjong, whose scoring has gaps."""
    rounds: int = 8

    @property
    def answerable(self) -> bool:
        """Whether the hand is known, could exist, and is of the size that its moves need."""
        own = self.table.seats[self.seat]
        if not is_known(own) or max(Counter(map(plain, own.hand)).values()) > 4:
            return False
        return not self.moves or (len(own.hand) % 3 == 1) == (SKIP in self.moves)


class Wait(NamedTuple):
    """A winning kind, and its worth on a discard; None where it has no yaku."""

    kind: Tile
    copies: int
    """The copies not yet seen."""
    without_riichi: Value | None
    with_riichi: Value | None

    @property
    def yaku_names(self) -> str:
        value = self.without_riichi or self.with_riichi
        return value.yaku_names if value else ""


class Waits(NamedTuple):
    """A ready hand."""

    each: tuple[Wait, ...]
    furiten: bool

    @property
    def no_yaku(self) -> tuple[Tile, ...]:
        """The kinds that would give no yaku on a discard, as the hand stands."""
        return tuple(wait.kind for wait in self.each if not wait.without_riichi)


class Danger(NamedTuple):
    """The chance that a tile deals in to one seat. It is 0 only where the rules forbid the win."""

    seat: int
    chance: float
    reason: str


class Threat(NamedTuple):
    """An opponent to beware of, with the chance that it is ready."""

    seat: int
    ready: float
    reason: str


class Estimate(NamedTuple):
    """What a move is worth: the chances that the hand is won and dealt into, and the means."""

    win: float
    deal_in: float
    points: float
    places: tuple[float, ...]
    """The final place, by each of the forecast's networks."""

    @property
    def place(self) -> float:
        return statistics.fmean(self.places)

    def sure_gain_over(self, other: "Estimate") -> float:
        """The places that this gains beyond the estimates' noise; 0 if it may gain nothing."""
        gains = [theirs - ours for ours, theirs in zip(self.places, other.places, strict=True)]
        mean = statistics.fmean(gains)
        spread = math.dist(gains, [mean] * len(gains)) / math.sqrt(len(gains) - 1)
        return max(mean - LEAST_NOISE - 2 * spread, 0)


class Option(NamedTuple):
    """The hand after one discard or, with "" for that, as it stands."""

    discard: Tile
    share: float
    shanten: int
    draws: dict[Tile, int]
    """The kinds that improve it, with the copies not yet seen."""
    waits: Waits | None
    dangers: tuple[Danger, ...]

    @property
    def improving(self) -> int:
        return sum(self.draws.values())

    @property
    def danger(self) -> float:
        """The chance that it deals in to any seat."""
        return 1 - math.prod(1 - each.chance for each in self.dangers)


class Advice(NamedTuple):
    """The options from the most advised to the least, and one move in words."""

    options: tuple[Option, ...]
    threats: tuple[Threat, ...]
    warnings: dict[Move | None, str]
    """About a move on offer; under None about the hand, after the advised discard."""
    shares: dict[Move, float]
    move: Move | None
    sentence: str
    estimates: dict[Move, Estimate]
    """Empty where the advice comes from the rules alone."""
    folding: bool = False
    remark: str = ""
    """In the last hand, what a win or a deal-in does to the places; or what the advice lacks."""

    @property
    def shanten(self) -> int:
        return min(option.shanten for option in self.options)

    @property
    def waits(self) -> dict[Tile, Waits]:
        """After each discard that leaves the hand ready; under "" as it stands."""
        return {option.discard: option.waits for option in self.options if option.waits}

    @property
    def further_remark(self) -> str:
        """The remark, unless the sentence holds it, with or without its capital."""
        return "" if self.remark[1:] in self.sentence else self.remark

    def estimate(self, discard: Tile) -> Estimate | None:
        """Of this discard as it is advised, with riichi or without; under "" as the hand stands."""
        moves = [Move(action, discard) for action in DISCARDS] if discard else [SKIP]
        return self.estimates.get(max(moves, key=lambda move: self.shares.get(move, 0)))

    def other_moves(self, question: Question) -> list[Move]:
        """The valued moves that no option stands for, and both sides of a choice of riichi."""
        tile = self.options[0].discard
        both = Move("riichi", tile) in question.moves
        valued = (move for move in question.moves if move in self.estimates)
        return [x for x in valued if x.action not in DISCARDS or (both and x.tile == tile)]

    def option(self, discard: Tile) -> Option | None:
        return next((option for option in self.options if option.discard == discard), None)


def estimate_row(estimate: Estimate | None) -> str:
    """Under `ESTIMATE_HEADING`."""
    if not estimate:
        return ""
    chances = f"{percent(estimate.win):>4}{percent(estimate.deal_in):>8}"
    return f"{chances}{round(estimate.points / 10) * 10:>+7}{estimate.place:>6.2f} "


def distance(shanten: int) -> str:
    return {-1: "complete", 0: "ready"}.get(shanten, f"{shanten} from ready")


def percent(chance: float) -> str:
    """At most four characters. Only nothing at all is "0%"."""
    if 0 < chance < 0.0095:
        return "<1%"
    return f"{chance:.0%}"
