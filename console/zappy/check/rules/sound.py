"""Rules about the direction from which a broadcast is heard."""

from collections.abc import Iterable
from typing import NamedTuple

from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.rules.two_players import roomy_pair
from console.zappy.check.verdicts import Blocked, Fail, Proved, Skip
from console.zappy.geometry import SIDES, Point, direction_of
from console.zappy.referee.knowledge import sounds

_HERE = (0, 0)
_LAP = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
_FAR = 4
_CASES_NAMED = 10
_UNHEARD = "no message"


class _Call(NamedTuple):
    offset: Point
    """Where the speaker stands, from the listener."""
    turns: int = 0
    listener: Point = _HERE


class _Wrong(NamedTuple):
    due: int
    seen: str
    exchange: tuple[str, ...]


async def near(fixtures: Fixtures) -> str:
    listener, speaker = await roomy_pair(fixtures)
    if fixtures.has_time:
        calls = [_Call(at, turns) for at in (_HERE, *_LAP) for turns in range(4)]
    else:
        calls = [*map(_Call, (_HERE, *_LAP)), *(_Call((-2, -2), turns) for turns in (1, 2, 3))]
    await _judge(listener, speaker, calls)
    return "every direction is right, whichever way the listener faces"


async def far(fixtures: Fixtures) -> str:
    """Two rings, half the map apart, so that some calls cross each edge wherever that lies."""
    listener, speaker = await roomy_pair(fixtures, food=11)
    side = min(listener.torus.width, listener.torus.height)
    if side <= 2 * _FAR:
        raise Skip(f"it takes a map of at least {2 * _FAR + 1} a side")
    # The two have met on the corner, where `near` tries the edges.
    calls = [_Call(at, 0, (2, 2)) for at in _ring(_FAR)]
    calls += [_Call(at, 1, (2 + side // 2, 2 + side // 2)) for at in _ring(_FAR - 1)]
    await _judge(listener, speaker, calls)
    return "calls from far off, and over the map's edges, come by the shortest way"


def _ring(radius: int) -> Iterable[Point]:
    for turn in range(4):
        for along in range(-radius, radius):
            x, y = along, -radius
            for _ in range(turn):
                x, y = -y, x
            yield x, y


async def _judge(listener: RawClient, speaker: RawClient, calls: list[_Call]) -> None:
    home, facing, plane = listener.place, listener.facing, listener.plane
    wrong: list[_Wrong] = []
    tried = 0

    async def stand(call: _Call) -> None:
        await listener.go(plane.shift(home, call.listener))
        await listener.face((facing + call.turns) % 4)

    try:
        for call in calls:
            place = plane.shift(plane.shift(home, call.listener), call.offset)
            await both(speaker.go(place), stand(call))
            heard = await positioning.direction_heard(listener, speaker)
            if heard is None and not listener.alive:
                raise listener.starving()
            tried += 1
            if heard not in sounds(listener.torus, call.offset, _HERE, listener.facing):
                due = direction_of(call.offset, listener.facing)
                seen = _UNHEARD if heard is None else str(heard)
                wrong.append(_Wrong(due, seen, listener.context.exchange[-6:]))
            if tried == len(_LAP) and [each.seen for each in wrong] == [_UNHEARD] * tried:
                wrong.clear()
                raise Blocked("the listener heard nothing")
    finally:
        if wrong:
            listener.context.note(_failure(wrong, tried))


def _failure(wrong: list[_Wrong], tried: int) -> Fail:
    first, *rest = wrong
    others = [
        f"{seen} for {due}" for due, seen in sorted({each[:2] for each in rest} - {first[:2]})
    ]
    also = f": also {', '.join(others[:_CASES_NAMED])}" if others else ""
    tally = f"{len(wrong)} of {tried} cases wrong{also}"
    verdict = Fail if all(each.seen == _UNHEARD for each in wrong) else Proved
    failure = verdict(f"direction {first.due} from {SIDES[first.due]}", f"{first.seen} ({tally})")
    failure.exchange = first.exchange
    return failure
