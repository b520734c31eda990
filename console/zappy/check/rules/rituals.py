"""Rules about a ritual that is refused, and one that succeeds with a bystander."""

import asyncio
import contextlib
from collections import Counter
from functools import partial
from typing import NamedTuple

from console.grammar import counted
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.raw_player import Line
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Flaw, Starved, Warn
from console.zappy.geometry import Point
from console.zappy.protocol import Event, Inventory, Level, Underway, Verdict
from console.zappy.rules import RITUAL_UNITS
from console.zappy.spectator.protocol import Report

KO = Verdict(False)
_SEARCH_STEPS = 30


class Refused(Blocked):
    def __init__(self) -> None:
        super().__init__("a player alone with a linemate did not reach level 2", "ritual")


class Shared(NamedTuple):
    began: float
    caster: list[Line]
    bystander: list[Line] | Blocked
    """The other player's lines, or why there was no other player."""
    stones: tuple[int, int]
    """Linemates on the tile before and after."""
    wanted_food: bool
    reports: list[Report]
    place: Point | None
    numbers: tuple[int | None, ...]
    """The players' ids."""
    tile_was_pushed: bool
    was_told_first: bool
    """Whether the caster knew of the start before the other player sent its command."""


def events_of(lines: list[Line]) -> list[Event]:
    return [line.event for line in lines]


async def lay_linemate(client: RawClient) -> None:
    """Have the player drop a linemate on an empty tile, or else go to one that lies somewhere.

    The map is over its quota after a drop, so none respawns there.
    """
    with contextlib.suppress(Blocked):
        await client.find("linemate")
        await client.step_aside("linemate", "deraumere")  # Nor can it serve for level 3.
        await client.ask("Set linemate")
    for step in range(1, _SEARCH_STEPS):
        if await client.count_here("linemate"):
            return
        await client.roam(step)
    raise Blocked("no linemate was found", "respawn")


async def begin(caster: RawClient) -> float:
    """Sends Incantation, and waits for its first answer. One server gives none until the end."""
    caster.context.transcript.clear()
    began = caster.send("Incantation")
    await caster.until(lambda: caster.replies, caster.context.seconds(30))
    return began


async def reports_since(fixtures: Fixtures, since: int) -> list[Report]:
    if not (viewer := fixtures.watching):
        return []
    exchange = list(fixtures.context.transcript)
    await viewer.catch_up()
    fixtures.context.quote(exchange)
    return viewer.reports(since, "pic", "pie", "plv")


async def at_level_two(fixtures: Fixtures, food: int = 4) -> RawClient:
    """A, who is raised by a ritual of its own if it is a newcomer."""
    client = await fixtures.player(food=food)
    if client.level == 1:
        await fixtures.player(food=food + 3)
        await lay_linemate(client)
        await begin(client)
        await client.ritual_end()
        await client.flush(RITUAL_UNITS)
    if client.level != 2:
        raise Refused
    return client


async def _share(fixtures: Fixtures) -> Shared:
    context = fixtures.context
    overheard: list[Line] | Blocked = []
    try:
        caster, *others = await fixtures.pair(food=8, level=1)
    except Blocked as alone:
        if isinstance(alone, Starved):
            raise
        fixtures.keep_only("A")
        caster, others, overheard = await fixtures.player(food=6, level=1), [], alone
    await lay_linemate(caster)
    await both(*(other.go(caster.place) for other in others))
    if others and await caster.count_here("player") < 2:
        others, overheard = [], Blocked("the other player lost its way", "wrap")
    before, viewer = await caster.count_here("linemate"), fixtures.watching
    place = ((viewer and await viewer.locate(caster)) or (None, 0))[0]
    since, known = (viewer.count, viewer.world.tiles) if viewer else (0, {})
    began = await begin(caster)
    if wanted_food := events_of(list(caster.replies)) == [KO]:
        caster.replies.clear()
        await caster.ask("Set food")
        began = await begin(caster)
    told = Underway() in events_of(list(caster.replies))
    if place:
        known.pop(place, None)
    for other in others:
        other.link.send(other.in_its_language("Inventory"))
    lines = await caster.ritual_end()
    for other in others:
        await other.until(partial(_has_counted, other), context.patience(10))
        await other.until(lambda: others[0].level > 1, context.seconds(10))
    # A server that ends the ritual at once may still charge for it.
    await asyncio.sleep(began + RITUAL_UNITS * context.unit - context.journal.now())
    overheard = others[0].drain() if others else overheard
    await caster.until(lambda: False, context.seconds(2))
    stones = before, await caster.count_here("linemate")
    reports = await reports_since(fixtures, since)
    numbers = tuple(each.number for each in (caster, *others))
    pushed = not place or place in known
    return Shared(
        began, lines, overheard, stones, wanted_food, reports, place, numbers, pushed, told
    )


def _has_counted(client: RawClient) -> bool:
    return any(isinstance(line.event, Inventory) for line in client.replies)


async def _overheard(fixtures: Fixtures) -> list[Line]:
    if isinstance(lines := (await successful(fixtures)).bystander, Blocked):
        raise lines
    return lines


async def successful(fixtures: Fixtures) -> Shared:
    shared = await fixtures.once(_share)
    if Level(2) not in events_of(shared.caster):
        raise Blocked("the ritual did not succeed", "ritual")
    return shared


async def without_stones(fixtures: Fixtures) -> str:
    client = await fixtures.player(level=1)
    await client.step_aside("linemate")
    began = await begin(client)
    first, *_ = await client.ritual_end() or [await client.reply("Incantation", 0)]
    if first.event != KO:
        raise Doubtful("'ko' on a tile with no linemate", repr(first.text))  # One may have grown.
    if extra := await client.flush(RITUAL_UNITS):
        after = (extra[0].t - began) / fixtures.context.unit
        raise Fail("one 'ko'", f"{extra[0].text[:40]!r} after {after:.0f} units")
    if (took := (first.t - began) / fixtures.context.unit) > RITUAL_UNITS / 2:
        raise Warn("the 'ko' at once", f"it after {took:.0f} units")
    return "a ritual without its stone is refused at once"


async def success(fixtures: Fixtures) -> str:
    shared, context = await fixtures.once(_share), fixtures.context
    if shared.wanted_food:
        raise Fail("a linemate to be enough for level 2", "'ko'")
    if events_of(shared.caster) != [Underway(), Level(2)]:
        seen = ", ".join(repr(line.text) for line in shared.caster) or "nothing"
        verdict = Flaw if Level(2) in events_of(shared.caster) else Fail
        raise verdict("'Elevation underway', then 'Current level: 2'", seen)
    start, end = (line.t - shared.began for line in shared.caster)
    expected = f"the new level after {RITUAL_UNITS} units"
    if end / context.shortest_unit < 0.8 * RITUAL_UNITS:
        raise Flaw(expected, f"it after {end / context.shortest_unit:.0f}", "timing")
    if end / context.unit > 1.6 * RITUAL_UNITS:
        raise Doubtful(expected, f"it after {end / context.unit:.0f}", "timing")
    if start > end / 2:
        raise Warn(
            "'Elevation underway' at the start", f"it after {start / context.unit:.0f} units"
        )
    return f"level 2 after {end / context.unit:.0f} units"


async def bystander(fixtures: Fixtures) -> str:
    events = events_of(await _overheard(fixtures))
    if Level(2) not in events:
        raise Fail("the other player on the tile to rise too", "no 'Current level: 2' for it")
    if (count := sum(isinstance(event, Level) for event in events)) > 1:
        raise Flaw("the other player to be told its new level once", f"it {count} times")
    if Underway() not in events:
        raise Warn("the other player to get 'Elevation underway'", "only its new level")
    return "the other player on the tile rises too"


async def freeze(fixtures: Fixtures) -> str:
    shared, overheard = await successful(fixtures), await _overheard(fixtures)
    if Level(2) not in events_of(overheard):
        raise Blocked("the other player took no part", "ritual-bystander")
    for line in overheard:
        at = (line.t - shared.began) / fixtures.context.shortest_unit
        if isinstance(line.event, Inventory) and at < RITUAL_UNITS / 2:
            expected = "a participant's command to wait for the end"
            # It may have run before the ritual began, unless the caster had been told by then.
            verdict = Fail if shared.was_told_first else Doubtful
            raise verdict(expected, f"its reply at {at:.0f} units")
    if not any(isinstance(line.event, Inventory) for line in overheard):
        raise Warn("a participant's Inventory to be answered after the end", "no such reply")
    return "a participant's commands wait for the end"


async def stones(fixtures: Fixtures) -> str:
    before, after = (await successful(fixtures)).stones
    if after != before - 1:
        raise Doubtful(f"{before - 1} linemate left on the tile", after)
    return "the stone is used up"


async def surplus(fixtures: Fixtures) -> str:
    client = await fixtures.player(food=8, level=1)
    await client.find("linemate", 2)
    await client.find("sibur")
    far_off = await fixtures.player("B", 0, level=1)
    await client.step_aside()
    await client.ask_each(["Set linemate", "Set linemate", "Set sibur"])
    before = Counter((await client.look())[0])
    if before["linemate"] < 2 or not before["sibur"]:
        raise Blocked("the stones could not be laid", "take-stone")
    await begin(client)
    if Level(2) not in events_of(await client.ritual_end()):
        raise Fail("a ritual with more stones than it needs to succeed", "no new level")
    await client.flush(RITUAL_UNITS)
    after = Counter((await client.look())[0])
    await far_off.flush()
    if far_off.level > 1:
        expected = "no new level for a player on another tile"
        fixtures.context.note(Fail(expected, f"level {far_off.level}", "ritual-levels"))
    if (used := before - after) != Counter(linemate=1):
        seen = ", ".join(f"{count} {name}" for name, count in used.items()) or "nothing"
        raise Doubtful("a ritual to use one linemate, and leave the rest", f"{seen} used")
    return "stones beyond those needed are left on the tile"


async def wider_view(fixtures: Fixtures) -> str:
    client = await at_level_two(fixtures)
    fixtures.context.transcript.clear()
    if (count := len(await client.look())) != 9:
        raise Fail("nine tiles at level 2", count)
    return "level 2 sees nine tiles"


async def _reported(fixtures: Fixtures, word: str) -> tuple[Shared, list[Report]]:
    await fixtures.spectator()
    shared = await successful(fixtures)
    if None in shared.numbers:
        raise Blocked("no 'pnw' gave the players' ids", "spectator-join")
    reports = [report for report in shared.reports if report.word == word]
    lines = [f"spectator ← {word} {' '.join(map(str, report.numbers))}" for report in reports]
    fixtures.context.transcript.extend(lines)
    return shared, reports


async def reported_start(fixtures: Fixtures) -> str:
    shared, reports = await _reported(fixtures, "pic")
    if not reports:
        raise Fail("'pic' when a ritual starts", "none")
    x, y = shared.place or (None, None)
    with fixtures.context.part():
        expect_numbers(reports[0], (x, y), "the ritual's tile")
    level, *players = reports[0].numbers[2:]
    if Counter(players) != Counter(shared.numbers):
        expected = f"'pic' to list its players, {shared.numbers}"
        fixtures.context.note(Fail(expected, tuple(players), "ritual-bystander"))
    if len(reports) > 1:
        fixtures.context.note(Warn("one 'pic' for a ritual", len(reports)))
    if level != 1:
        # The subject does not say whether it is the level before or after.
        raise (Warn if level == 2 else Fail)("'pic' to give the players' level, 1", level)
    return "'pic' tells the tile, the level and the players"


async def reported_level(fixtures: Fixtures) -> str:
    shared, reports = await _reported(fixtures, "plv")
    with fixtures.context.part():
        for report in reports:
            expect_numbers(report, (None, 2), "the new level")
    if {report.numbers[0] for report in reports} != set(shared.numbers):
        seen = counted(len(reports), "such line")
        fixtures.context.note(Warn("'plv' unasked for each player who rose", seen))
    if not shared.tile_was_pushed:
        fixtures.context.note(Warn("'bct' unasked for the tile whose stones were used", "none"))
    viewer, client = await fixtures.spectator(), await at_level_two(fixtures)
    if client.number is not None and (asked := await viewer.hint("plv", client.number)):
        expect_numbers(asked, (client.number, 2), "the level that it has reached")
    return "'plv' tells each new level"
