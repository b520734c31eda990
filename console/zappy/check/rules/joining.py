"""Rules about the handshake, slots and death."""

import asyncio

from console.zappy import protocol
from console.zappy.check.fixtures import Bench, both
from console.zappy.check.raw_client import Line
from console.zappy.check.verdicts import Fail, Skip, Warn
from console.zappy.rules import COSTS, FOOD_UNITS, STARTING_FOOD

SLOTS_NEEDED = 4
FILLED_AT_MOST = 20


async def handshake(bench: Bench) -> str:
    await bench.player()
    answer = bench.handshakes["A"]
    bench.trial.transcript.clear()
    bench.trial.transcript.extend(["A ← WELCOME", f"A → {bench.teams[0]}"])
    bench.trial.transcript.extend(f"A ← {line.text}" for line in answer)
    match [line.event for line in answer]:
        case [protocol.Number(slots), protocol.Size(x, y)] if slots >= 0 and x > 0 and y > 0:
            return f"{slots} slots and a map of {x}x{y}"
    raise Fail("a slot count, then the map's width and height", _quoted(answer))


async def slot_count(bench: Bench) -> str:
    first = await bench.player()
    before = await first.free_slots()
    if first.slots - before not in (0, 1):
        raise Fail(f"the handshake's count to match Connect_nbr, {before}", first.slots)
    second = await bench.player("C", 0)
    if before and second.slots != first.slots - 1:
        raise Fail(f"the next player to be told {first.slots - 1}", second.slots)
    return "it counts the slots " + ("after yours" if first.slots == before else "with yours")


async def starvation(bench: Bench) -> str:
    starver = bench.players.get("C") or await bench.player("C", 0)
    if watcher := bench.watching:
        watcher.ask("sgt")
    await bench.outlive_starver()
    await starver.until(lambda: False, bench.trial.seconds(10))
    nominal = STARTING_FOOD * FOOD_UNITS
    seconds = (starver.died or starver.ended or bench.trial.journal.now()) - starver.hatched
    # The measured unit includes the network's delay, and the stated one leaves out a busy host.
    stated = bench.watcher and bench.watcher.world.frequency
    readings = seconds / bench.trial.unit, seconds * (stated or 1 / bench.trial.unit)
    lived = min(readings, key=lambda units: abs(units - nominal))
    lingers = not starver.link.closed
    starver.close()
    bench.trial.transcript.clear()
    ending = "dead" if starver.died is not None else "(closed)"
    bench.trial.transcript.extend([f"C → {starver.team}", f"C ← {ending} after {lived:.0f} units"])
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


async def fork(bench: Bench) -> str:
    await bench.dismiss_spectator()
    probe = await bench.player()
    before = await probe.free_slots()
    began = bench.trial.journal.now()
    await probe.expect("Fork", "ok")
    after = await probe.free_slots()
    took = (bench.trial.journal.now() - began) / bench.trial.unit
    if after != before + 1:
        raise Fail(f"Connect_nbr to go from {before} to {before + 1}", after)
    if took < COSTS["Fork"] / 2:
        raise Fail(f"Fork to take {COSTS['Fork']} units", f"{took:.0f}")
    return f"one more slot after {took:.0f} units"


async def eject_egg(bench: Bench) -> str:
    await bench.dismiss_spectator()
    probe = await bench.player()
    await probe.step_aside()
    bench.trial.transcript.clear()
    await probe.ask("Fork")
    before = await probe.free_slots()
    shown = await probe.count_here("egg")
    await probe.ask("Eject")
    after = await probe.free_slots()
    if not before:
        raise Skip("Fork gave no slot")
    if after >= before:
        # Where Look hides eggs they may be beyond harm, as on the reference server by default.
        verdict = Fail if shown else Warn
        raise verdict("Eject to destroy the egg and its slot", f"{before} slots, then {after}")
    return "Eject destroys the egg and its slot"


async def leaving(bench: Bench) -> str:
    stayer, leaver = await bench.player(), await bench.player("B", 0)
    before = await stayer.free_slots()
    leaver.close()
    await asyncio.sleep(bench.trial.seconds(2))
    if (after := await stayer.free_slots()) > before:
        raise Warn(f"a player's leaving to free no slot, so {before}", after)
    return "a player's leaving frees no slot"


async def unknown_team(bench: Bench) -> str:
    return _judge_refusal(*await _knock(bench, "no-such-team"), "an unknown team")


async def full_team(bench: Bench) -> str:
    member = await bench.player()
    await bench.dismiss_spectator()
    free = await member.free_slots()
    if free > FILLED_AT_MOST:
        raise Skip(
            f"it would take all {free} slots; start the server with -c {FILLED_AT_MOST} or less"
        )
    members = [member]
    for _ in range(free):
        probe = bench.stranger("E", member.team)
        if len(answer := await probe.knock()) < 2 or answer[0].event == protocol.Verdict(False):
            probe.close()
            raise Fail(f"room for the {free} that Connect_nbr counts", f"{len(members) - 1} seated")
        members.append(probe)
    refusal = await _knock(bench, member.team)
    exchange = list(bench.trial.transcript)
    # So that the check can be run again.
    await both(*(probe.ask("Fork") for probe in members[:SLOTS_NEEDED]))
    for _ in range(SLOTS_NEEDED - len(members)):
        await member.ask("Fork")
    bench.trial.transcript.clear()
    bench.trial.transcript.extend(exchange)
    return _judge_refusal(*refusal, "a full team")


async def _knock(bench: Bench, team: str) -> tuple[list[Line], bool]:
    probe = bench.stranger("X", team)
    answer = await probe.knock()
    closed = probe.link.closed
    probe.close()
    await asyncio.sleep(bench.trial.seconds(2))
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
