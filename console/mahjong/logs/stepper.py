"""A place in a game log, for stepping through it on the table."""

from msgspec.structs import replace

from console.mahjong.game.moves import WINS
from console.mahjong.game.result import Result
from console.mahjong.game.table import is_known
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.reader import Log
from console.mahjong.logs.verdicts import MoveReview, rating

Moment = tuple[int, int, int]
"""A decision's hand, its `steps_before` and its seat."""


class Stepper:
    """A place in a log. It stops at each result, and each choice of `seat` (None is all)."""

    def __init__(self, log: Log, name: str, seat: int | None = None) -> None:
        self.log, self.name = log, name
        # A bot's own log hides the other hands.
        shown = (number for number, own in enumerate(log.hands[0].last.seats) if is_known(own))
        self.seat: int | None = next(shown, 0) if seat is None else seat
        self.verdicts: dict[Moment, MoveReview] = {}
        """The reviewer's, as far as they are known."""
        self.judged = 0
        """How many hands have theirs."""
        self.problem = ""
        """Why the judging stopped short."""
        self.moved = False
        self.hand = self._index = 0
        self._go_to_hand(0)

    @property
    def stop(self) -> Decision | Result:
        return self._stops[self._index]

    @property
    def moment(self) -> Moment | None:
        stop = self.stop
        return (self.hand, stop.steps_before, stop.seat) if isinstance(stop, Decision) else None

    @property
    def verdict(self) -> MoveReview | None:
        return self.verdicts.get(self.moment) if self.moment else None

    @property
    def rating(self) -> float | None:
        return rating(self.verdicts.values())

    @property
    def mistakes(self) -> list[Moment]:
        """The worst first."""
        wrong = (moment for moment, verdict in self.verdicts.items() if verdict.mistake)
        return sorted(wrong, key=lambda moment: -self.verdicts[moment].gravity)

    def choices(self, hand: int) -> list[Decision]:
        return list(decisions(self.log.hands[hand], self.seat))

    def step(self, by: int) -> None:
        self.moved = True
        if 0 <= self._index + by < len(self._stops):
            self._index += by
        elif 0 <= self.hand + by < len(self.log.hands):
            self._go_to_hand(self.hand + by)
            self._index = 0 if by > 0 else len(self._stops) - 1

    def turn_hand(self, by: int) -> None:
        self.moved = True
        self._go_to_hand(max(0, min(self.hand + by, len(self.log.hands) - 1)))

    def next_mistake(self, by: int) -> None:
        """From a mistake to the next in rank, and from anywhere else to the worst."""
        mistakes = self.mistakes
        self.go_to_mistake(mistakes.index(self.moment) + by if self.moment in mistakes else 0)

    def go_to_mistake(self, rank: int) -> None:
        self.moved = True
        if mistakes := self.mistakes:
            wanted = mistakes[rank % len(mistakes)]
            self._go_to_hand(wanted[0])
            while self.moment != wanted:
                self._index += 1

    def next_seat(self) -> None:
        """Each seat alone, then all; it stays at about the same moment."""
        progress = self.stop.table.progress
        self.seat = 0 if self.seat is None else self.seat + 1
        if self.seat == len(self.log.names):
            self.seat = None
        self.moved = True
        self._go_to_hand(self.hand)
        later = (i for i, stop in enumerate(self._stops) if stop.table.progress >= progress)
        self._index = next(later, len(self._stops) - 1)

    def _go_to_hand(self, number: int) -> None:
        def worth_a_stop(each: Decision) -> bool:
            verdict = self.verdicts.get((number, each.steps_before, each.seat))
            return each.played.action not in ("skip", *WINS) or bool(verdict and verdict.mistake)

        hand = self.log.hands[number]
        result = hand.result() or Result(hand.last, hand.last.scores, reason="The log stops here")
        # A double ron has a stop for each winner.
        ends = [replace(result, wins=(win,)) for win in result.wins] or [result]
        self._stops: list[Decision | Result] = [*filter(worth_a_stop, self.choices(number)), *ends]
        self.hand, self._index = number, 0
