"""Rules about the handshake, slots and death."""

import asyncio

from console.zappy import protocol
from console.zappy.check.fixtures import Fixtures, both
from console.zappy.check.raw_client import Line
from console.zappy.check.verdicts import Fail, Skip, Warn
from console.zappy.rules import COSTS, FOOD_UNITS, STARTING_FOOD

SLOTS_NEEDED = 4
FILLED_AT_MOST = 20


async def handshake(fixtures: Fixtures) -> str:
    await fixtures.player()
    answer = fixtures.handshakes["A"]
    fixtures.context.transcript.clear()
    fixtures.context.transcript.extend(["A ← WELCOME", f"A → {fixtures.teams[0]}"])
    fixtures.context.transcript.extend(f"A ← {line.text}" for line in answer)
    match [line.event for line in answer]:
        case [protocol.Number(slots), protocol.Size(x, y)] if slots >= 0 and x > 0 and y > 0:
            return f"{slots} slots and a map of {x}x{y}"
    raise Fail("a slot count, then the map's width and height", _quoted(answer))


async def slot_count(fixtures: Fixtures) -> str:
    first = await fixtures.player()
    before = await first.free_slots()
    if first.slots - before not in (0, 1):
        raise Fail(f"the handshake's count to match Connect_nbr, {before}", first.slots)
    second = await fixtures.player("C", 0)
    if before and second.slots != first.slots - 1:
        raise Fail(f"the next player to be told {first.slots - 1}", second.slots)
    return "it counts the slots " + ("after yours" if first.slots == before else "with yours")


async def starvation(fixtures: Fixtures) -> str:
    starver = fixtures.players.get("C") or await fixtures.player("C", 0)
    if viewer := fixtures.watching:
        viewer.ask("sgt")
    await fixtures.outlive_starver()
    await starver.until(lambda: False, fixtures.context.seconds(10))
    nominal = STARTING_FOOD * FOOD_UNITS
    seconds = (starver.died or starver.ended or fixtures.context.journal.now()) - starver.hatched
    # The measured unit includes the network's delay, and the stated one leaves out a busy host.
    stated = fixtures.viewer and fixtures.viewer.world.frequency
    readings = seconds / fixtures.context.unit, seconds * (stated or 1 / fixtures.context.unit)
    lived = min(readings, key=lambda units: abs(units - nominal))
    lingers = not starver.link.closed
    starver.close()
    fixtures.context.transcript.clear()
    ending = "dead" if starver.died is not None else "(closed)"
    fixtures.context.transcript.extend(
        [f"C → {starver.team}", f"C ← {ending} after {lived:.0f} units"]
    )
    expected = f"'dead' after {nominal} units"
    if starver.died is None:
        living = starver.ended is None
        raise Fail(
            expected, f"it alive at {lived:.0f}" if living else f"a bare close at {lived:.0f}"
        )
    if lived < 0.84 * nominal and stated:
        raise Fail(expected, f"it at {lived:.0f}")
    if not 0.84 * nominal <= lived <= 1.08 * nominal:
        raise Warn(expected, f"it at {lived:.0f}")
    if lingers:
        raise Warn("the connection to close after 'dead'", "it stay open")
    return f"dead after {lived:.0f} units"


async def fork(fixtures: Fixtures) -> str:
    await fixtures.dismiss_spectator()
    client = await fixtures.player()
    before = await client.free_slots()
    began = fixtures.context.journal.now()
    await client.expect("Fork", "ok")
    after = await client.free_slots()
    took = (fixtures.context.journal.now() - began) / fixtures.context.unit
    if after != before + 1:
        raise Fail(f"Connect_nbr to go from {before} to {before + 1}", after)
    if took < COSTS["Fork"] / 2:
        raise Fail(f"Fork to take {COSTS['Fork']} units", f"{took:.0f}")
    return f"one more slot after {took:.0f} units"


async def eject_egg(fixtures: Fixtures) -> str:
    await fixtures.dismiss_spectator()
    client = await fixtures.player()
    await client.step_aside()
    fixtures.context.transcript.clear()
    await client.ask("Fork")
    before = await client.free_slots()
    shown = await client.count_here("egg")
    await client.ask("Eject")
    after = await client.free_slots()
    if not before:
        raise Skip("Fork gave no slot")
    if after >= before:
        # Where Look hides eggs they may be beyond harm, as on the reference server by default.
        verdict = Fail if shown else Warn
        raise verdict("Eject to destroy the egg and its slot", f"{before} slots, then {after}")
    return "Eject destroys the egg and its slot"


async def leaving(fixtures: Fixtures) -> str:
    stayer, leaver = await fixtures.player(), await fixtures.player("B", 0)
    before = await stayer.free_slots()
    leaver.close()
    await asyncio.sleep(fixtures.context.seconds(2))
    if (after := await stayer.free_slots()) > before:
        raise Warn(f"a player's leaving to free no slot, so {before}", after)
    return "a player's leaving frees no slot"


async def unknown_team(fixtures: Fixtures) -> str:
    return _judge_refusal(*await _try_login(fixtures, "no-such-team"), "an unknown team")


async def full_team(fixtures: Fixtures) -> str:
    member = await fixtures.player()
    await fixtures.dismiss_spectator()
    free = await member.free_slots()
    if free > FILLED_AT_MOST:
        raise Skip(
            f"it would take all {free} slots; start the server with -c {FILLED_AT_MOST} or less"
        )
    members = [member]
    for _ in range(free):
        client = fixtures.new_client("E", member.team)
        if len(answer := await client.log_in()) < 2 or answer[0].event == protocol.Verdict(False):
            client.close()
            raise Fail(f"room for the {free} that Connect_nbr counts", f"{len(members) - 1} joined")
        members.append(client)
    refusal = await _try_login(fixtures, member.team)
    exchange = list(fixtures.context.transcript)
    # So that the check can be run again.
    await both(*(client.ask("Fork") for client in members[:SLOTS_NEEDED]))
    for _ in range(SLOTS_NEEDED - len(members)):
        await member.ask("Fork")
    fixtures.context.transcript.clear()
    fixtures.context.transcript.extend(exchange)
    return _judge_refusal(*refusal, "a full team")


async def _try_login(fixtures: Fixtures, team: str) -> tuple[list[Line], bool]:
    client = fixtures.new_client("X", team)
    answer = await client.log_in()
    closed = client.link.closed
    client.close()
    await asyncio.sleep(fixtures.context.seconds(2))
    return answer, closed


def _judge_refusal(answer: list[Line], closed: bool, who: str) -> str:
    events = [line.event for line in answer]
    if any(isinstance(event, protocol.Size) for event in events):
        raise Fail(f"'ko' for {who}", f"it admitted: {_quoted(answer)}")
    if not (events or closed):
        raise Fail(f"'ko' for {who}", "silence")
    if events != [protocol.Verdict(False)]:
        raise Warn(f"one 'ko' for {who}", _quoted(answer) if answer else "a bare close")
    return f"{who} gets 'ko'"


def _quoted(lines: list[Line]) -> str:
    return ", ".join(repr(line.text[:40]) for line in lines) or "nothing"
