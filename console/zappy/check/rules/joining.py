"""Rules about the handshake, slots and death."""

import asyncio
import contextlib
import math
from typing import NamedTuple

from console.zappy import protocol
from console.zappy.check import positioning
from console.zappy.check.fixtures import STARVED_BY_UNITS, Fixtures, told_size
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_player import Line
from console.zappy.check.verdicts import Blocked, Fail, Flaw, Skip, Starved, Warn
from console.zappy.rules import COSTS, FOOD_UNITS, STARTING_FOOD

SLOTS_NEEDED = 4
FILLED_AT_MOST = 20
_AMPLE_FOOD = 24


async def handshake(fixtures: Fixtures) -> str:
    first = await fixtures.player(food=0)
    answer = first.handshake
    lines = ["A ← WELCOME", f"A → {first.team}", *(f"A ← {line.text}" for line in answer)]
    fixtures.context.quote(lines)
    size = told_size(first)
    if not (size and len(answer) == 2 and first.slots >= 0):
        raise Fail("a slot count, then the map's width and height", _quoted(answer))
    if (true := fixtures.map_size()) and size != true:
        raise Fail(f"the map's size, '{true.width} {true.height}'", repr(answer[-1].text))
    if not true and told_size(second := await fixtures.player("C", 0)) != size:
        seen = f"{answer[-1].text!r}, then {second.handshake[-1].text!r}"
        raise Fail("every player to be told the same size", seen)
    return f"{first.slots} slots and a map of {size.width}x{size.height}"


async def slot_count(fixtures: Fixtures) -> str:
    first = await fixtures.player()
    second = await fixtures.player("C", 0)
    left = await first.free_slots()
    context, given = fixtures.context, fixtures.context.slots
    if given >= fixtures.joined == 2:
        if given - first.slots not in (0, 1):
            context.note(Flaw(f"the first of {given} players to be told {given - 1}", first.slots))
        if left != given - 2:
            context.note(Fail(f"Connect_nbr to give {given - 2} with 2 of {given} in", left))
        if first.team != fixtures.teams[-1]:
            await _count_rivals_slots(fixtures, first, left)
    if second.slots - left not in (0, 1):
        context.note(Flaw(f"the handshake's count to match Connect_nbr, {left}", second.slots))
    elif first.slots > second.slots - left and second.slots != first.slots - 1:
        context.note(Flaw(f"the next player to be told {first.slots - 1}", second.slots))
    return "it counts the slots " + ("after yours" if second.slots == left else "with yours")


async def _count_rivals_slots(fixtures: Fixtures, first: RawClient, left: int) -> None:
    rival = await fixtures.player("D", 0)
    if rival.slots != first.slots:
        expected = f"the first of another team to be told {first.slots} too"
        fixtures.context.note(Flaw(expected, rival.slots))
    if (still := await first.free_slots()) != left:
        fixtures.context.note(
            Fail(f"Connect_nbr to stay {left} as another team's player joins", still)
        )
    rival.close()


async def starve(fixtures: Fixtures) -> RawClient:
    """C, once it has died or is long overdue. A's commands count the time by the server's clock."""
    starver = fixtures.players.get("C")
    if not starver or (starver.link.closed and starver.died is None and starver.ended is None):
        starver = await fixtures.player("C", 0)
    other = await fixtures.player()
    counts_at = other.spent + 3 * FOOD_UNITS if fixtures.has_time else math.inf
    first_count = await starver.food() if fixtures.has_time else 0
    overdue = other.spent + STARVED_BY_UNITS
    while starver.alive and other.spent < overdue:
        # The wait is spent on food, which spares the rules that follow the time to find it.
        await other.collect(_AMPLE_FOOD, steps=1)
        await other.ask("Look")
        if other.spent > counts_at and starver.alive:
            counts_at = math.inf
            with contextlib.suppress(Starved):
                if (count := await starver.food()) >= first_count:
                    expected = f"Inventory's food to fall from {first_count} as the player eats"
                    fixtures.context.note(Flaw(expected, f"{count} after three meals", "timing"))
    await starver.until(lambda: False, fixtures.context.seconds(10))
    return starver


async def starvation(fixtures: Fixtures) -> str:
    starver, context = await fixtures.once(starve), fixtures.context
    nominal = STARTING_FOOD * FOOD_UNITS
    seconds = (starver.died or starver.ended or context.journal.now()) - starver.hatched
    # The measured unit includes the network's delay, and the stated one leaves out a busy host.
    at_most = seconds / context.shortest_unit
    lived = min(at_most, seconds / context.unit, key=lambda units: abs(units - nominal))
    lingers = not starver.link.closed
    starver.close()
    ending = "dead" if starver.died is not None else "(closed)" if starver.ended else "nothing"
    context.quote([f"C → {starver.team}", f"C ← {ending} after {lived:.0f} units"])
    expected = f"'dead' after {nominal} units"
    if starver.died is None:
        living = starver.ended is None
        if living:
            raise Fail(expected, f"it alive at {lived:.0f}", "timing")
        raise Fail(expected, f"a bare close at {lived:.0f}")
    if lingers:
        context.note(Warn("the connection to close after 'dead'", "it stay open"))
    if at_most < 0.84 * nominal and context.stated:
        raise Fail(expected, f"it at {lived:.0f}")
    if not 0.84 * nominal <= lived <= 1.08 * nominal:
        raise Warn(expected, f"it at {lived:.0f}")
    return f"dead after {lived:.0f} units"


async def fork(fixtures: Fixtures) -> str:
    await fixtures.dismiss_spectator()
    client = await fixtures.player()
    before = await client.free_slots()
    began = fixtures.context.journal.now()
    await client.expect("Fork", "ok")
    after = await client.free_slots()
    await client.ask("Inventory")  # It waits out the cost on a server that replies first.
    took = (fixtures.context.journal.now() - began) / fixtures.context.shortest_unit
    if client.french and after == before:
        raise Skip("an egg of the French protocol is a slot only later, which `egg-hatch` tries")
    if after != before + 1:
        fixtures.context.note(Fail(f"Connect_nbr to go from {before} to {before + 1}", after))
    if took < COSTS["Fork"] / 2:
        raise Flaw(f"Fork to take {COSTS['Fork']} units", f"{took:.0f}", "timing")
    return f"one more slot after {took:.0f} units"


async def eject_egg(fixtures: Fixtures) -> str:
    await fixtures.dismiss_spectator()
    client = await fixtures.player()
    if client.french:
        raise Skip("Eject spares the eggs of the French protocol")
    await client.step_aside()
    fixtures.context.transcript.clear()
    unforked = await client.free_slots()
    await client.ask("Fork")
    await client.ask("Look")  # A server may reply first, and lay afterwards.
    before = await client.free_slots()
    shown = await client.count_here("egg")
    await client.ask("Eject")
    after = await client.free_slots()
    if shown and await client.count_here("egg"):
        fixtures.context.note(Fail("Look to show no egg after Eject", "one"))
    if before <= unforked:
        raise Blocked("Fork gave no slot", "fork")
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
        fixtures.context.note(Warn(f"a player's leaving to free no slot, so {before}", after))
    elif after < before:
        fixtures.context.note(Fail(f"a player's leaving to cost no slot, so {before}", after))
    if fixtures.has_time:
        await _leave_in_turn(fixtures, stayer)
    return "a player's leaving frees no slot"


async def _leave_in_turn(fixtures: Fixtures, eldest: RawClient) -> None:
    """The eldest and the last to leave are special cases of any list of players."""
    context = fixtures.context
    speaker, listener = await fixtures.player("B", 0), await fixtures.player("E", 0)
    heard_before = await positioning.direction_heard(listener, speaker) is not None
    with context.part(), contextlib.suppress(Blocked):  # Other rules say why two cannot meet.
        await positioning.meet(speaker, eldest, fixtures.watching)
        crowd, has_met = await speaker.count_here("player"), await positioning.together(eldest)
        eldest.close()
        await speaker.move("Right", "Left")
        if has_met and await speaker.count_here("player") >= crowd:
            raise Fail("a player who has disconnected to be gone from Look", "it still there")
    eldest.close()
    await speaker.move("Forward")
    if heard_before and await positioning.direction_heard(listener, speaker) is None:
        await speaker.move("Forward")  # Some servers lose what is said on the listener's tile.
        if await positioning.direction_heard(listener, speaker) is None:
            context.note(Fail("team-mates to hear each other after an elder has left", "nothing"))
    await fixtures.make_room(speaker.team)
    listener.send("Fork")
    await asyncio.sleep(context.unit)  # It leaves in the middle of a command.
    for client in (listener, speaker):
        client.close()
        await asyncio.sleep(context.seconds(COSTS["Fork"] / 2))
    await (await fixtures.player(food=0)).look()


async def unknown_team(fixtures: Fixtures) -> str:
    known = fixtures.teams[0]
    near = {f"{known}x", known[:-1]} - {"", *fixtures.teams} if fixtures.has_time else set()
    seen = _judge_refusal(*await _try_login(fixtures, "no-such-team"), "an unknown team")
    for name in sorted(near.difference(fixtures.viewer.world.teams if fixtures.viewer else ())):
        _judge_refusal(*await _try_login(fixtures, name), f"the unknown team {name!r}")
    return seen


class Filled(NamedTuple):
    refusal: tuple[list[Line], bool]
    exchange: list[str]
    hatched: bool | None
    """Whether the next player stood on the one egg's tile; None if there was none."""
    left: int
    """What Connect_nbr gave once that player had joined."""


async def _fill_team(fixtures: Fixtures) -> Filled:
    fixtures.keep_only("A")
    member = await fixtures.player(food=6)
    await fixtures.dismiss_spectator()
    free = await member.free_slots()
    if free > FILLED_AT_MOST:
        raise Skip(
            f"it would take all {free} slots; start the server with -c {FILLED_AT_MOST} or less"
        )
    others = [fixtures.new_client("E", member.team) for _ in range(free + 1)]
    try:
        for count, client in enumerate(others[:free]):
            if not await _joins(client):
                raise Fail(f"room for the {free} that Connect_nbr counts", f"{count} joined")
        refusal = await _try_login(fixtures, member.team)
        exchange = list(fixtures.context.transcript)
        if _is_admitted(refusal[0]):
            return Filled(refusal, exchange, None, 0)
        await member.step_aside()
        fixtures.context.transcript.clear()
        await fixtures.make_room(member.team)
        await member.ask("Look")  # A server may reply to Fork first, and lay afterwards.
        hatched = await member.count_here("player") > 1 if await _joins(others[-1]) else None
        left = await member.free_slots()
        hatching = list(fixtures.context.transcript)
        await fixtures.make_room(member.team, SLOTS_NEEDED)  # For the rules that follow.
    finally:
        for client in others:
            client.close()
    fixtures.context.quote(hatching)
    return Filled(refusal, exchange, hatched, left)


async def _joins(client: RawClient) -> bool:
    answer = await client.log_in()
    return len(answer) > 1 and not any(protocol.is_refusal(line.text) for line in answer)


async def full_team(fixtures: Fixtures) -> str:
    filled = await fixtures.once(_fill_team)
    fixtures.context.quote(filled.exchange)
    return _judge_refusal(*filled.refusal, "a full team")


async def egg_hatch(fixtures: Fixtures) -> str:
    refusal, _, hatched, left = await fixtures.once(_fill_team)
    if _is_admitted(refusal[0]):
        raise Blocked("the team is never full", "full-team")
    if hatched is None:
        raise Fail("a full team to take one more after a Fork", "a refusal")
    if left:
        fixtures.context.note(Fail("Connect_nbr to give 0 once the only egg has hatched", left))
    if not hatched:
        # The older subject lets a newcomer start anywhere.
        verdict = Warn if fixtures.players["A"].french else Fail
        raise verdict("the newcomer on the tile of its team's only egg", "nobody there")
    return "a newcomer hatches where its egg was laid"


async def _try_login(fixtures: Fixtures, team: str) -> tuple[list[Line], bool]:
    client = fixtures.new_client("X", team)
    answer = await client.log_in()
    closed = client.link.closed
    client.close()
    await asyncio.sleep(fixtures.context.seconds(2))
    return answer, closed


def _is_admitted(answer: list[Line]) -> bool:
    return any(isinstance(line.event, protocol.Size) for line in answer)


def _judge_refusal(answer: list[Line], closed: bool, who: str) -> str:
    events = [line.event for line in answer]
    if _is_admitted(answer):
        raise Fail(f"'ko' for {who}", f"it admitted: {_quoted(answer)}")
    if not (events or closed):
        raise Fail(f"'ko' for {who}", "silence")
    if events != [protocol.Verdict(False)]:
        raise Warn(f"one 'ko' for {who}", _quoted(answer) if answer else "a bare close")
    return f"{who} gets 'ko'"


def _quoted(lines: list[Line]) -> str:
    return ", ".join(repr(line.text[:40]) for line in lines) or "nothing"
