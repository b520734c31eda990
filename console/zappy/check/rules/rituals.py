"""Rules about rituals. Two are held: one with a bystander, and one that loses its stone."""

import asyncio
from typing import NamedTuple

from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import Line, RawClient
from console.zappy.check.verdicts import Fail, Skip, Warn
from console.zappy.protocol import Event, Inventory, Level, Underway, Verdict
from console.zappy.rules import RITUAL_UNITS
from console.zappy.spectator_protocol import parse_report

_KO = Verdict(False)


class Shared(NamedTuple):
    began: float
    caster: list[Line]
    bystander: list[Line]
    stones: tuple[int, int]
    """Linemates on the tile before and after."""
    wanted_food: bool
    reports: list[str]


class Spoilt(NamedTuple):
    caster: list[Line]
    took: float
    stone_gone: bool
    thief_drawn_in: bool
    reports: list[str]


def _events(lines: list[Line]) -> list[Event]:
    return [line.event for line in lines]


def _ended(client: RawClient) -> bool:
    return any(isinstance(line.event, Level) or line.event == _KO for line in client.replies)


def _drain(client: RawClient) -> list[Line]:
    lines = list(client.replies)
    client.replies.clear()
    return lines


def _outcome(client: RawClient) -> list[Line]:
    """Its lines up to the ritual's end; any after that are left to count as stray."""
    lines = []
    while client.replies:
        lines.append(client.replies.popleft())
        if isinstance(lines[-1].event, Level) or lines[-1].event == _KO:
            break
    return lines


async def _lay_linemate(client: RawClient) -> None:
    """Sets its own on a bare tile. The map then has one to spare, so none grows back there."""
    await client.collect_food(5, linemates=1)
    await client.step_aside("linemate")
    if (await client.ask("Set linemate")).event != Verdict(True):
        raise Skip("no linemate was found")


async def _await_end(fixtures: Fixtures, caster: RawClient) -> None:
    await caster.until(
        lambda: _ended(caster), fixtures.context.seconds(RITUAL_UNITS) + caster.timeout
    )


async def _share_ritual(fixtures: Fixtures) -> Shared:
    context = fixtures.context
    caster, bystander = await fixtures.pair(food=6)
    await _lay_linemate(caster)
    await bystander.go(caster.place)
    before = await caster.count_here("linemate")
    since = fixtures.viewer.count if fixtures.viewer else 0
    context.transcript.clear()
    began = caster.send("Incantation")
    await asyncio.sleep(context.seconds(10) if context.unit > 0.002 else 30 * context.unit)
    if wanted_food := _events(list(caster.replies)) == [_KO]:
        _drain(caster)
        await caster.ask("Set food")
        began = caster.send("Incantation")
        await asyncio.sleep(30 * context.unit)
    bystander.link.send(b"Inventory")
    await _await_end(fixtures, caster)
    await bystander.until(lambda: len(bystander.replies) > 2, context.seconds(10))
    # A server that ends the ritual at once may still charge for it.
    await asyncio.sleep(began + RITUAL_UNITS * context.unit - context.journal.now())
    lines, overheard = _outcome(caster), _drain(bystander)
    await caster.until(lambda: False, context.seconds(2))
    stones = before, await caster.count_here("linemate")
    reports = fixtures.viewer.since(since) if fixtures.viewer else []
    return Shared(began, lines, overheard, stones, wanted_food, reports)


async def _successful(fixtures: Fixtures) -> Shared:
    shared = await fixtures.once(_share_ritual)
    if Level(2) not in _events(shared.caster):
        raise Skip("the ritual did not succeed")
    return shared


async def without_stones(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.step_aside("linemate")
    fixtures.context.transcript.clear()
    began = client.send("Incantation")
    first = await client.reply("Incantation", RITUAL_UNITS)
    if first.event == Underway():
        await client.reply("Incantation", RITUAL_UNITS)
    if first.event != _KO:
        raise Fail("'ko' on a tile with no linemate", repr(first.text))
    client.send("Inventory")
    if (second := await client.reply("Inventory", RITUAL_UNITS)).event == _KO:
        await client.reply("Inventory", RITUAL_UNITS)
        raise Fail(
            "one 'ko'", f"a second after {(second.t - began) / fixtures.context.unit:.0f} units"
        )
    if (took := (first.t - began) / fixtures.context.unit) > RITUAL_UNITS / 2:
        raise Warn("the 'ko' at once", f"it after {took:.0f} units")
    return "a ritual without its stone is refused at once"


async def success(fixtures: Fixtures) -> str:
    shared = await fixtures.once(_share_ritual)
    if shared.wanted_food:
        raise Fail("a linemate to be enough for level 2", "'ko'")
    if _events(shared.caster) != [Underway(), Level(2)]:
        seen = ", ".join(repr(line.text) for line in shared.caster) or "nothing"
        raise Fail("'Elevation underway', then 'Current level: 2'", seen)
    start, end = ((line.t - shared.began) / fixtures.context.unit for line in shared.caster)
    if end < RITUAL_UNITS / 2:
        raise Fail(f"the new level after {RITUAL_UNITS} units", f"it after {end:.0f}")
    if start > RITUAL_UNITS / 2:
        raise Warn("'Elevation underway' at the start", f"it after {start:.0f} units")
    return f"level 2 after {end:.0f} units"


async def bystander(fixtures: Fixtures) -> str:
    events = _events((await _successful(fixtures)).bystander)
    if Level(2) not in events:
        raise Fail("the other player on the tile to rise too", "no 'Current level: 2' for it")
    if Underway() not in events:
        raise Warn("the other player to get 'Elevation underway'", "only its new level")
    return "the other player on the tile rises too"


async def freeze(fixtures: Fixtures) -> str:
    shared = await _successful(fixtures)
    if Underway() not in _events(shared.bystander):
        raise Skip("the other player took no part")
    for line in shared.bystander:
        at = (line.t - shared.began) / fixtures.context.unit
        if isinstance(line.event, Inventory) and at < RITUAL_UNITS / 2:
            raise Fail(
                "a participant's command to wait for the end", f"its reply at {at:.0f} units"
            )
    return "a participant's commands wait for the end"


async def stones(fixtures: Fixtures) -> str:
    before, after = (await _successful(fixtures)).stones
    if after >= before:
        raise Fail(f"{before - 1} linemate left on the tile", after)
    return "the stone is used up"


async def wider_view(fixtures: Fixtures) -> str:
    await _successful(fixtures)
    client = await fixtures.player()
    fixtures.context.transcript.clear()
    if (count := len(await client.look())) != 9:
        raise Fail("nine tiles at level 2", count)
    return "level 2 sees nine tiles"


async def _spoil_ritual(fixtures: Fixtures) -> Spoilt:
    await _successful(fixtures)
    context = fixtures.context
    fixtures.players["B"].close()
    thief = await fixtures.player(food=7)
    await _lay_linemate(thief)
    caster = await fixtures.player("D", 0)
    await positioning.meet(caster, thief, fixtures.watching)
    if not await caster.count_here("linemate"):
        raise Skip("the second player did not find the stone")
    since = fixtures.viewer.count if fixtures.viewer else 0
    context.transcript.clear()
    began = caster.send("Incantation")
    await asyncio.sleep(20 * context.unit)
    gone = False
    if drawn_in := Underway() in _events(list(thief.replies)):
        await _await_end(fixtures, thief)
        _drain(thief)
    else:
        for _ in range(3):
            await thief.ask("Take linemate")
        in_time = context.journal.now() - began < RITUAL_UNITS * context.unit * 0.8
        gone = in_time and not await thief.count_here("linemate")
    await _await_end(fixtures, caster)
    lines = _outcome(caster)
    await caster.until(lambda: False, context.seconds(2))
    took = (lines[-1].t - began) / context.unit if lines else 0
    await asyncio.sleep(began + RITUAL_UNITS * context.unit - context.journal.now())
    return Spoilt(
        lines, took, gone, drawn_in, fixtures.viewer.since(since) if fixtures.viewer else []
    )


async def alone(fixtures: Fixtures) -> str:
    spoilt = await fixtures.once(_spoil_ritual)
    if _events(spoilt.caster) == [_KO] and spoilt.took < RITUAL_UNITS / 2:
        raise Fail("one player of level 1 and a linemate to be enough", "'ko' at once")
    return "one player is enough for level 2"


async def levels(fixtures: Fixtures) -> str:
    if (await fixtures.once(_spoil_ritual)).thief_drawn_in:
        raise Fail("a player of level 2 to take no part at level 1", "'Elevation underway' for it")
    return "a player of another level takes no part"


async def end_check(fixtures: Fixtures) -> str:
    spoilt = await fixtures.once(_spoil_ritual)
    events = _events(spoilt.caster)
    if events == [_KO] and spoilt.took < RITUAL_UNITS / 2:
        raise Skip("the ritual did not start")
    if not (spoilt.stone_gone or spoilt.took < RITUAL_UNITS / 2):
        raise Skip("the stone could not be taken away")
    if events[-1:] != [_KO]:
        seen = repr(spoilt.caster[-1].text) if events else "nothing"
        raise Fail("'ko' when the stone is taken during the ritual", seen)
    return "a ritual that loses its stone fails"


async def reported(fixtures: Fixtures) -> str:
    if not fixtures.watching:
        raise Skip("there is no spectator")
    good, spoilt = await _successful(fixtures), await fixtures.once(_spoil_ritual)
    results = [_result(good.reports)]
    if _events(spoilt.caster) == [Underway(), _KO]:
        results.append(_result(spoilt.reports))
    lines = [line for line in good.reports + spoilt.reports if line.startswith(("pic", "pie"))]
    fixtures.context.transcript.clear()
    fixtures.context.transcript.extend(f"spectator ← {line}" for line in lines)
    if None in results:
        raise Fail("'pie X Y R' at each ritual's end", "none")
    if len(set(results)) < len(results):
        raise Fail("'pie' to tell a failure from a success", f"{results[0]!r} for both")
    if results != ["1", "0"][: len(results)]:
        raise Warn("'pie' to say 1 for success and 0 for failure", " and ".join(map(repr, results)))
    return "'pie' tells how each ritual ended"


def _result(lines: list[str]) -> str | None:
    reports = filter(None, map(parse_report, lines))
    return next((report.text for report in reports if report.word == "pie"), None)
