"""The moments of a logged hand at which a seat chose a discard, or answered an offer."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from console.mahjong.advice.values import Question
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP, open_moves
from console.mahjong.game.table import SEATS, Table, is_known
from console.mahjong.game.tiles import in_order, plain
from console.mahjong.logs.reader import Hand
from console.mahjong.protocol import Move


class Decision(NamedTuple):
    """A choice, with the table as its seat saw it just before. An answer's moves end in `SKIP`."""

    table: Table
    seat: int
    played: Move
    moves: tuple[Move, ...]
    steps_before: int
    """How many of the hand's steps came before it."""

    @property
    def turn(self) -> int:
        return len(self.table.seats[self.seat].river) + 1

    def question(self, rounds: int) -> Question:
        return Question(self.table, self.seat, self.moves, rounds=rounds)

    @property
    def forced(self) -> bool:
        """Whether there was no choice, as after riichi."""
        own = self.table.seats[self.seat]
        kinds = {(move.action, plain(move.tile)) for move in self.moves}
        return own.riichi or (is_known(own) and len(kinds) == 1)


def call_move(step: mjai.Chi) -> Move:
    """The move that a chi, pon or open kan was."""
    if type(step) is mjai.Chi:
        return Move("chi", tiles=in_order(step.consumed))
    action = "pon" if isinstance(step, mjai.Pon) else "kan"
    return Move(action, tiles=(step.pai, *in_order(step.consumed)))


def decisions(hand: Hand) -> Iterator[Decision]:
    """In the order of play. A log does not tell what a seat wanted whose call would have lost."""
    for before, (table, step) in enumerate(hand.moves, 1):
        if isinstance(step, mjai.Dahai):
            played = Move("riichi" if table.declaring else "discard", step.pai)
            # The word riichi is a step of its own, but part of the same decision.
            steps = before - 1 if table.declaring else before
            yield _decision(replace(table, declaring=False), step.actor, played, steps)
        elif isinstance(step, mjai.Chi) and is_known(table.seats[step.actor]):
            yield _decision(table, step.actor, call_move(step), _after_offer(hand, before))
        elif isinstance(step, mjai.Draw) and table.offer:
            for seat in SEATS:
                if is_known(table.seats[seat]) and SKIP in (moves := open_moves(table, seat))[1:]:
                    yield Decision(table, seat, SKIP, tuple(moves), _after_offer(hand, before))


def _after_offer(hand: Hand, steps: int) -> int:
    """Leave out what a log tells between a discard and the answers to it."""
    while steps > 1 and isinstance(hand.moves[steps - 2][1], mjai.ReachAccepted | mjai.Dora):
        steps -= 1
    return steps


def _decision(table: Table, seat: int, played: Move, steps: int) -> Decision:
    """Other rules may allow a move that ours do not."""
    made = [played, Move("discard", played.tile) if played.tile else SKIP]
    moves = open_moves(table, seat)
    listed = (*(move for move in dict.fromkeys(made) if move not in moves), *moves)
    return Decision(table, seat, played, listed, steps)
