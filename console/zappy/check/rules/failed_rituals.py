"""Rules about a ritual that loses its stone, or its player."""

import asyncio
from typing import NamedTuple

from console.zappy.check import positioning
from console.zappy.check.context import Input
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_player import Line
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.rules.rituals import (
    KO,
    Refused,
    at_level_two,
    begin,
    events_of,
    lay_linemate,
    reports_since,
    successful,
)
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Warn
from console.zappy.geometry import Point
from console.zappy.rules import RITUAL_UNITS, STEP_UNITS
from console.zappy.spectator.protocol import Report


class Spoilt(NamedTuple):
    caster: list[Line]
    stone_gone: bool
    reports: list[Report]


async def _steal(thief: RawClient, caster: RawClient) -> bool:
    """Takes every linemate on the tile, and says whether that was before the ritual's end."""
    for _ in range(4):
        await thief.ask("Take linemate")
        if not await thief.count_here("linemate"):
            return not caster.ritual_over
    return False


async def _rise_alone(fixtures: Fixtures) -> tuple[list[Report], Point | None]:
    """What the spectator was told of a ritual that succeeded, and where that was."""
    if not fixtures.has_time:
        shared = await successful(fixtures)
        return shared.reports, shared.place
    await fixtures.player(level=1)  # On a second try, A has risen already.
    viewer = fixtures.watching
    since = viewer.count if viewer else 0
    client = await at_level_two(fixtures)
    pose = await viewer.locate(client) if viewer else None
    return await reports_since(fixtures, since), pose[0] if pose else None


async def _spoil(fixtures: Fixtures) -> Spoilt:
    context = fixtures.context
    await fixtures.once(_rise_alone)
    fixtures.keep_only("A", "D")
    thief = await at_level_two(fixtures, food=8)
    rituals_before = thief.rituals_joined
    caster = await fixtures.player("D", 6, level=1)
    await lay_linemate(thief)
    await positioning.meet(caster, thief, fixtures.watching)
    if not await caster.count_here("linemate"):
        raise Blocked("the second player did not find the stone")
    since = fixtures.viewer.count if fixtures.viewer else 0
    began = await begin(caster)
    await thief.until(lambda: thief.replies, 10 * context.unit)
    gone = not thief.replies and await _steal(thief, caster)
    drawn_in = thief.rituals_joined > rituals_before or thief.level > 2
    if thief.in_ritual:
        await thief.ritual_end()
    if drawn_in:
        raise Blocked("a player of level 2 was drawn into a ritual of level 1", "ritual-levels")
    lines = await caster.ritual_end()
    await asyncio.sleep(began + RITUAL_UNITS * context.unit - context.journal.now())
    await caster.until(lambda: False, context.seconds(2))
    gone = gone and not await thief.count_here("linemate")  # One may have grown back.
    return Spoilt(lines, gone, await reports_since(fixtures, since))


async def alone(fixtures: Fixtures) -> str:
    try:
        if fixtures.has_time:
            await fixtures.once(_rise_alone)
        elif events_of((await fixtures.once(_spoil)).caster) == [KO]:
            raise Refused
    except Refused:
        raise Fail("one player of level 1 and a linemate to be enough", "'ko'", "ritual") from None
    return "one player is enough for level 2"


async def end_check(fixtures: Fixtures) -> str:
    spoilt = await fixtures.once(_spoil)
    events = events_of(spoilt.caster)
    if events == [KO]:
        raise Blocked("the ritual did not start", "ritual-alone")
    if events[-1:] != [KO]:
        seen = repr(spoilt.caster[-1].text) if events else "nothing"
        # The tile is bare only if it was taken, so a slow thief is the one other reason.
        verdict = Fail if spoilt.stone_gone and not events else Doubtful
        raise verdict("'ko' when the stone is taken during the ritual", seen)
    return "a ritual that loses its stone fails"


async def deserted(fixtures: Fixtures) -> str:
    fixtures.keep_only("A", "B")
    caster = await fixtures.player("B", level=1)
    await lay_linemate(caster)
    witness = await fixtures.player(food=5)
    await witness.step_aside()
    await begin(caster)
    if events_of(list(caster.replies)) == [KO]:
        raise Refused
    caster.close()
    leaving = Input("a disconnection in mid-ritual", caster.name)
    until = witness.spent + RITUAL_UNITS + 3 * STEP_UNITS
    while witness.spent < until:  # The server's own clock says when the ritual is due.
        witness.send("Look")
        fixtures.context.last_input = leaving
        await witness.reply("Look", STEP_UNITS)
    return "the server goes on after a ritual whose only player has left"


async def reported(fixtures: Fixtures) -> str:
    await fixtures.spectator()
    reports, place = await fixtures.once(_rise_alone)
    good = _end_among(fixtures, reports, "succeeded")
    if good and place:
        with fixtures.context.part():
            expect_numbers(good, place, "the ritual's tile")
    if good and good.text != "1":
        verdict = Fail if good.text in ("", "0") else Warn
        fixtures.context.note(verdict("'pie' to say 1 for success", repr(good.text)))
    spoilt = await fixtures.once(_spoil)
    if events_of(spoilt.caster)[-1:] != [KO] or len(spoilt.caster) < 2:
        raise Blocked("no ritual failed at its end", "ritual-end-check")
    if (bad := _end_among(fixtures, spoilt.reports, "failed")) and bad.text != "0":
        verdict = Fail if good and bad.text == good.text else Warn
        raise verdict("'pie' to say 0 for failure", repr(bad.text))
    return "'pie' tells how each ritual ended"


def _end_among(fixtures: Fixtures, reports: list[Report], how: str) -> Report | None:
    ends = [report for report in reports if report.word == "pie"]
    shown = (" ".join(map(str, (*end.numbers, end.text))) for end in ends)
    fixtures.context.quote(f"spectator ← pie {line}" for line in shown)
    if len(ends) != 1:
        verdict = Warn if ends else Fail
        fixtures.context.note(verdict(f"one 'pie X Y R' for a ritual that {how}", len(ends)))
    return ends[0] if ends else None
