"""Game logs: reading MJAI, walking a log hand by hand, and the results that it implies."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec

from console.errors import UsageError
from console.mahjong import mjai
from console.mahjong.engine.efficiency import shanten
from console.mahjong.engine.scoring import win_value
from console.mahjong.result import Result, Value, Win
from console.mahjong.table import Table, advance, deal, is_known, take_back_stick
from console.storage import read_text
from console.wire.safe_json import decode_json

_TYPES = {step.__struct_config__.tag for step in get_args(mjai.Step)}
_NO_MOVES = {"none", "hello", "join"}
_FORM = "an MJAI log has one JSON object with a `type` on each line"


class Hand(NamedTuple):
    start: mjai.StartKyoku
    moves: list[tuple[Table, mjai.Step]]
    """Each later step, with the table before it."""
    last: Table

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


def _win(table: Table, hora: mjai.Hora) -> Win:
    ura = hora.ura_markers or hora.uradora_markers or ()
    winner = table.seats[hora.actor]
    value = win_value(table, hora.actor, ura) if is_known(winner) else None
    return Win(hora.actor, hora.target, table.offer or winner.drawn, value or Value(), ura)


def walk(steps: Iterable[mjai.Step]) -> Log:
    """Raises `ValueError` at the first step that cannot happen."""
    names, hands = tuple(f"Seat {seat}" for seat in range(4)), list[Hand]()
    for step in steps:
        if isinstance(step, mjai.StartGame):
            names = (*step.names[:4], *names[len(step.names) :])
        elif isinstance(step, mjai.StartKyoku):
            hands.append(Hand(step, [], deal(step)))
        elif hands:
            hands[-1].moves.append((hands[-1].last, step))
            hands[-1] = hands[-1]._replace(last=advance(hands[-1].last, step))
        elif not isinstance(step, mjai.EndGame):
            raise ValueError("a move comes before any start_kyoku")
    return Log(names, hands)


def read_log(path: Path) -> Log:
    """Read MJAI events, one or an array of them to a line. Blocks: use a thread."""
    text, number = read_text(path), 0

    def steps() -> Iterator[mjai.Step]:
        nonlocal number
        for number, line in enumerate(text.split("\n"), 1):  # noqa: B007 (read by the error below)
            try:
                found = decode_json(line.encode()) if line.strip() else []
            except ValueError as error:
                raise ValueError(f"{error}; {_FORM}") from None
            for event in found if isinstance(found, list) else [found]:
                yield from _read_step(event)

    try:
        log = walk(steps())
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}, line {number}: {error}") from None
    if not log.hands:
        raise UsageError(f"{path} holds no hand: an MJAI log has a start_kyoku event for each")
    return log


def _read_step(event: Any) -> Iterator[mjai.Step]:
    if not isinstance(event, dict) or not isinstance(event.get("type"), str):
        raise ValueError(_FORM)
    if event["type"] in _TYPES:
        yield msgspec.convert({"tsumogiri": False} | event, mjai.Step)
    elif event["type"] not in _NO_MOVES:
        raise ValueError(f"{event['type'][:40]!r} is no event of four-player MJAI")
