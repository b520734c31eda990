"""A place in a game log, for stepping through it on the table."""

from msgspec.structs import replace

from console.mahjong.logs.reader import Log
from console.mahjong.logs.review import Decision, decisions
from console.mahjong.result import Result
from console.mahjong.table import is_known


class Stepper:
    """A place in a log. It stops at each result, and each discard of `seat` (None is all)."""

    def __init__(self, log: Log, name: str) -> None:
        self.log, self.name = log, name
        # A bot's own log hides the other hands.
        shown = (seat for seat, own in enumerate(log.hands[0].last.seats) if is_known(own))
        self.seat: int | None = next(shown, 0)
        self.hand = 0
        self._index = 0
        self._stops = self._stops_of(0)

    @property
    def stop(self) -> Decision | Result:
        return self._stops[self._index]

    @property
    def place(self) -> str:
        return (
            f"hand {self.hand + 1}/{len(self.log.hands)}, step {self._index + 1}/{len(self._stops)}"
        )

    def step(self, by: int) -> None:
        if 0 <= self._index + by < len(self._stops):
            self._index += by
        elif 0 <= self.hand + by < len(self.log.hands):
            self.turn_hand(by)
            self._index = 0 if by > 0 else len(self._stops) - 1

    def turn_hand(self, by: int) -> None:
        self.hand = max(0, min(self.hand + by, len(self.log.hands) - 1))
        self._stops, self._index = self._stops_of(self.hand), 0

    def next_seat(self) -> None:
        """Each seat alone, then all four; it stays at about the same moment."""
        moment = self.stop.table.progress
        self.seat = 0 if self.seat is None else self.seat + 1 if self.seat < 3 else None
        self._stops = self._stops_of(self.hand)
        later = (i for i, stop in enumerate(self._stops) if stop.table.progress >= moment)
        self._index = next(later, len(self._stops) - 1)

    def _stops_of(self, number: int) -> list[Decision | Result]:
        hand = self.log.hands[number]
        unfinished = Result(hand.last, hand.last.scores, reason="The log stops here")
        own = [each for each in decisions(hand) if self.seat in (None, each.seat)]
        result = hand.result() or unfinished
        # A double ron has a stop for each winner.
        return [*own, *([replace(result, wins=(win,)) for win in result.wins] or [result])]
