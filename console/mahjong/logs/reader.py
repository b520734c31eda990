"""A game log, walked hand by hand, and the results that it implies."""

from collections.abc import Iterable
from typing import NamedTuple

from console.mahjong.engine.scoring import win_value
from console.mahjong.engine.shanten import shanten
from console.mahjong.game import mjai
from console.mahjong.game.record import MAX_HANDS, MAX_STEPS
from console.mahjong.game.result import Result, Value, Win
from console.mahjong.game.table import Rules, Table, advance, deal, is_known, take_back_stick
from console.mahjong.protocol import MAX_NAME


class Hand(NamedTuple):
    start: mjai.StartKyoku
    moves: list[tuple[Table, mjai.Step]]
    """Each later step, with the table before it."""
    last: Table

    @property
    def steps(self) -> list[mjai.Step]:
        return [self.start, *(step for _, step in self.moves)]

    def result(self) -> Result | None:
        """None if the log stops before the hand's end."""
        ends = [(t, s) for t, s in self.moves if isinstance(s, mjai.Hora | mjai.Ryukyoku)]
        if not ends:
            return None
        table, end = ends[0]
        if isinstance(end, mjai.Hora):
            wins = tuple(_win(table, step) for _, step in ends if isinstance(step, mjai.Hora))
            return Result(take_back_stick(table), self.last.scores, wins)
        ready = (
            number
            for number, seat in enumerate(table.seats)
            if not table.left and is_known(seat) and shanten(seat.hand) == 0
        )
        reason = end.reason or ("aborted" if table.left else "wall_empty")
        return Result(table, self.last.scores, reason=reason, tenpai=tuple(ready))


class Log(NamedTuple):
    names: tuple[str, ...]
    hands: list[Hand]
    rounds: int = 8
    faults: tuple[str, ...] = ()
    """What went wrong with a bot, after which the built-in AI played its seat."""


def _win(table: Table, hora: mjai.Hora) -> Win:
    ura = hora.ura_markers or hora.uradora_markers or ()
    winner = table.seats[hora.actor]
    value = win_value(table, hora.actor, ura) if is_known(winner) else None
    return Win(hora.actor, hora.target, table.offer or winner.drawn, value or Value(), ura)


class Walk:
    """A log in the making, one step after another."""

    def __init__(self) -> None:
        self.hands: list[Hand] = []
        self._start, self._faults, self._ended = mjai.StartGame(), list[str](), False

    def add(self, step: mjai.Step) -> None:
        """Raises `ValueError` if the step cannot happen."""
        hands = self.hands
        if isinstance(step, mjai.StartGame):
            self._start = step
        elif isinstance(step, mjai.EndGame):
            self._faults += step.faults
            self._ended = True
        elif isinstance(step, mjai.StartKyoku):
            if len(hands) == MAX_HANDS:
                raise ValueError(f"a log has at most {MAX_HANDS} hands")
            if hands and len(step.scores) != hands[0].last.players:
                raise ValueError("the number of players changes")
            start = self._start
            rules = Rules(start.kuitan, start.aka_flag is not False, start.extension)
            hands.append(Hand(step, [], deal(step, rules)))
        elif not hands:
            raise ValueError("a move comes before any start_kyoku")
        elif len(hands[-1].moves) > MAX_STEPS:
            raise ValueError(f"a hand has at most {MAX_STEPS} events")
        else:
            dealt, moves, last = hands[-1]
            moves.append((last, step))
            hands[-1] = Hand(dealt, moves, advance(last, step))

    def log(self) -> Log:
        start = self._start
        given = (*start.names, "", "", "", "")
        players = self.hands[0].last.players if self.hands else 4
        names = tuple(given[seat][:MAX_NAME] or f"Seat {seat}" for seat in range(players))
        last = self.hands[-1].last if self.hands and self._ended else None
        ends_in_east = last and last.round == players and min(last.scores) >= 0
        east_only = ends_in_east if start.kyoku_first is None else start.kyoku_first == 4
        return Log(names, self.hands, 4 if east_only else 8, tuple(self._faults))


def walk(steps: Iterable[mjai.Step]) -> Log:
    """Raises `ValueError` at the first step that cannot happen."""
    walked = Walk()
    for step in steps:
        walked.add(step)
    return walked.log()
