"""Rules about a ritual whose stone is taken away."""

import asyncio
from typing import NamedTuple

from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import Line, RawClient
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.rules.rituals import (
    KO,
    at_level_two,
    begin,
    events_of,
    lay_linemate,
    reports_since,
    successful,
)
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Warn
from console.zappy.protocol import Underway
from console.zappy.rules import RITUAL_UNITS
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


async def _spoil(fixtures: Fixtures) -> Spoilt:
    context = fixtures.context
    await successful(fixtures)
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
    if events_of((await fixtures.once(_spoil)).caster) == [KO]:
        raise Fail("one player of level 1 and a linemate to be enough", "'ko' at once")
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


async def reported(fixtures: Fixtures) -> str:
    await fixtures.spectator()
    good, spoilt = await successful(fixtures), await fixtures.once(_spoil)
    if events_of(spoilt.caster) != [Underway(), KO]:
        raise Blocked("no ritual failed at its end", "ritual-end-check")
    ends = [[r for r in reports if r.word == "pie"] for reports in (good.reports, spoilt.reports)]
    shown = (" ".join(map(str, (*end.numbers, end.text))) for each in ends for end in each)
    fixtures.context.quote([f"spectator ← pie {line}" for line in shown])
    if not all(ends):
        raise Fail("'pie X Y R' at each ritual's end", "none")
    if good.place:
        expect_numbers(ends[0][0], good.place, "the ritual's tile")
    results = [each[0].text for each in ends]
    if results[0] == results[1] or results == ["0", "1"]:
        raise Fail("'pie' to tell a failure from a success", " and ".join(map(repr, results)))
    if results != ["1", "0"]:
        raise Warn("'pie' to say 1 for success and 0 for failure", " and ".join(map(repr, results)))
    return "'pie' tells how each ritual ended"
