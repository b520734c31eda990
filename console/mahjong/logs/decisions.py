"""The moments of a logged hand at which a seat chose a move on its turn, or answered an offer."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from console.mahjong.advice.values import Question
from console.mahjong.game import mjai
from console.mahjong.game.moves import NUKIDORA, SKIP, WINS, open_moves, rare_moves
from console.mahjong.game.table import Table, is_known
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
        return len(kinds) == 1 if is_known(own) else own.riichi


def call_move(step: mjai.Chi) -> Move:
    """The move that a chi, pon or open kan was."""
    if type(step) is mjai.Chi:
        return Move("chi", tiles=in_order(step.consumed))
    action = "pon" if isinstance(step, mjai.Pon) else "kan"
    return Move(action, tiles=(step.pai, *in_order(step.consumed)))


def decisions(hand: Hand, seat: int | None = None) -> Iterator[Decision]:
    """In the order of play. A log does not tell what a seat wanted whose call would have lost."""
    return (each for each in _every_decision(hand) if seat in (None, each.seat))


def _every_decision(hand: Hand) -> Iterator[Decision]:
    for before, (table, step) in enumerate(hand.moves, 1):
        if isinstance(step, mjai.Dahai):
            played = Move("riichi" if table.declaring else "discard", step.pai)
            # The word riichi is a step of its own, but part of the same decision.
            steps = before - 1 if table.declaring else before
            yield _decision(replace(table, declaring=False), step.actor, played, steps)
        elif table.offer and isinstance(step, mjai.Draw | mjai.Chi | mjai.Ryukyoku):
            yield from _answers(table, step, _after_offer(hand, before))
        elif isinstance(step, mjai.Hora | mjai.Ankan | mjai.Kakan | mjai.Nukidora):
            for move in rare_moves(table, step.actor):
                if _is_step(move, step):
                    steps = _after_offer(hand, before) if table.offer else before
                    yield _decision(table, step.actor, move, steps)


def _is_step(move: Move, step: mjai.Step) -> bool:
    if isinstance(step, mjai.Ankan | mjai.Kakan):
        kind = plain(step.pai if isinstance(step, mjai.Kakan) else step.consumed[0])
        return move.action == "kan" and plain(move.tiles[0]) == kind
    return move.action in WINS if isinstance(step, mjai.Hora) else move == NUKIDORA


def _answers(table: Table, step: mjai.Step, steps: int) -> Iterator[Decision]:
    """A ron goes before all else, so one that was let go is known whatever followed."""
    answering = [seat for seat in range(table.players) if is_known(table.seats[seat])]
    rons = [seat for seat in answering if rare_moves(table, seat)]
    for seat in answering if len(rons) < 3 else ():
        if isinstance(step, mjai.Chi) and step.actor == seat:
            yield _decision(table, seat, call_move(step), steps)
        elif seat in rons or (isinstance(step, mjai.Draw) and SKIP in open_moves(table, seat)[1:]):
            yield _decision(table, seat, SKIP, steps)


def _after_offer(hand: Hand, steps: int) -> int:
    """Leave out what a log tells between a discard and the answers to it."""
    while steps > 1 and isinstance(
        hand.moves[steps - 2][1], mjai.ReachAccepted | mjai.Dora | mjai.Hora
    ):
        steps -= 1
    return steps


def _decision(table: Table, seat: int, played: Move, steps: int) -> Decision:
    """Other rules may allow a move that ours do not."""
    moves = [*rare_moves(table, seat), *open_moves(table, seat)]
    made = [played, Move("discard", played.tile)] if played.action == "riichi" else [played]
    listed = [*(move for move in made if move not in moves), *moves]
    if table.offer:
        listed = [*(move for move in listed if move != SKIP), SKIP]
    return Decision(table, seat, played, tuple(listed), steps)
