"""Rules about single commands, and about the queue."""

import asyncio
import math

from console.zappy import protocol
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_player import Line
from console.zappy.check.verdicts import (
    Blocked,
    Doubtful,
    Fail,
    Flaw,
    Silence,
    Skip,
    Unjudged,
    Warn,
)
from console.zappy.check.wrong_lines import respelled
from console.zappy.rules import COSTS, QUEUE_LIMIT, RESOURCES, STEP_UNITS

_TIMED_ABOVE_SECONDS = 0.0015
_TIMED_TRIES = 6
_BEFOREHAND = {"Take food": "Set food", "Set food": "Take food"}
_WORDS = {*RESOURCES, "player", "egg"}


async def inventory(fixtures: Fixtures) -> str:
    line = await (await fixtures.fresh(food=0)).ask("Inventory")
    if not isinstance(line.event, protocol.Inventory) or set(line.event.counts) != set(RESOURCES):
        raise Fail("a count of each of the seven resources", repr(line.text))
    if respelled(line.text):
        fixtures.context.note(Flaw("'[food 10, linemate 0, ...]'", repr(line.text)))
    if not 7 <= line.event.counts["food"] <= 10 or any(line.event.stock[1:]):
        raise Warn("a new player to hold 10 food, or what is left of it", repr(line.text))
    return "seven counts, and the starting food"


async def look(fixtures: Fixtures) -> str:
    line = await (await fixtures.fresh()).ask("Look")
    if not isinstance(line.event, protocol.Sight) or len(line.event.whole_rows) != 4:
        raise Fail("four tiles at level 1", repr(line.text))
    if "player" not in line.event.tiles[0]:
        fixtures.context.note(Fail("the player itself on tile 0", repr(line.text)))
    if strange := {word for tile in line.event.tiles for word in tile} - _WORDS:
        seen = ", ".join(map(repr, sorted(strange)))
        fixtures.context.note(Fail("one word for each object", seen))
    if len(line.event.tiles) != 4:
        raise Flaw("no comma after the last tile", repr(line.text))
    return "four tiles, with the player on the first"


async def moves(fixtures: Fixtures) -> str:
    client = await fixtures.fresh()
    for command in ("Forward", "Right", "Left"):
        with fixtures.context.part():
            await client.expect(command, "ok")
        client.reckon(command)
    return "Forward, Right and Left get 'ok'"


async def eject_nobody(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await fixtures.dismiss_spectator()
    await client.move("Forward")
    await client.step_aside("egg")
    fixtures.context.transcript.clear()
    await client.ask("Eject")  # It may meet an egg that Look does not show.
    if (line := await client.ask("Eject")).event != protocol.Verdict(False):
        # The reference server says 'ok' too, unless it runs with --display-eggs true.
        raise Warn("'ko' for Eject on an empty tile", repr(line.text))
    return "Eject on an empty tile gets 'ko'"


async def unknown_command(fixtures: Fixtures) -> str:
    client = await fixtures.fresh()
    near = ("Voir",) if client.french else ("look", "Lookout", "Set foo")
    for command in ("Dance", "Take rock", "Set rock", *near[: 3 if fixtures.has_time else 1]):
        client.send(command)
        await client.until(lambda: client.replies, fixtures.context.seconds(STEP_UNITS))
        lines = await client.flush()
        if len(lines) > 1:
            raise Fail(f"one 'ko' for {command!r}", f"{len(lines)} lines")
        if [line.event for line in lines] != [protocol.Verdict(False)]:
            # The French protocol does not say what an unknown command gets.
            verdict: type[Fail] = Fail if lines else Silence
            if command in near or (client.french and not lines):
                verdict = Warn
            seen = repr(lines[0].text) if lines else "no reply"
            with fixtures.context.part():
                raise verdict(f"'ko' for {command!r}", seen)
    return "unknown commands and objects get 'ko'"


async def _timed(client: RawClient, command: str) -> tuple[float, float]:
    """Seconds to a command's reply, and to that of an Inventory sent after it.

    The Inventory waits out the cost on a server that replies first.
    """
    if command in _BEFOREHAND:
        await client.ask(_BEFOREHAND[command])
    await client.ask("Inventory")
    began = client.context.journal.now()
    return (await client.ask(command)).t - began, (await client.ask("Inventory")).t - began


async def _own_lateness(unit: float) -> float:
    """By how many seconds, on average, a wait of one unit overruns here, whatever the server."""
    loop, waits = asyncio.get_running_loop(), 10
    began = loop.time()
    for _ in range(waits):
        await asyncio.sleep(unit)
    return (loop.time() - began) / waits - unit


async def timing(fixtures: Fixtures) -> str:
    """A busy machine only lengthens what is measured, so each command is judged by its best try."""
    client, context = await fixtures.fresh(), fixtures.context
    if (
        context.unit < _TIMED_ABOVE_SECONDS
        and (context.stated or math.inf) > 1 / _TIMED_ABOVE_SECONDS
    ):
        raise Skip(f"at f≈{1 / context.unit:.0f} the network's delay hides the costs")
    unit = 1 / context.stated if context.stated else context.unit
    early, best_turn = False, math.inf
    handling = ("Set food", "Take food") if fixtures.has_time else ()
    for command in ("Right", "Forward", "Left", "Look", "Inventory", *handling):
        cost, best, idle = COSTS[command.partition(" ")[0]], math.inf, math.inf
        for _ in range(_TIMED_TRIES):
            answered, charged = await _timed(client, command)
            best, idle = min(best, charged), min(idle, (await _timed(client, "Connect_nbr"))[1])
            # Other commands are held against a turn, as a server may run slower than it says.
            turn = best - idle if command == "Right" else best_turn
            took = (best - idle) / max(turn / STEP_UNITS, unit)
            if took <= 1.4 * cost + 2 and turn < 1.25 * STEP_UNITS * unit:
                break
        best_turn = turn
        expected = f"{command} to take {cost} units at f={1 / unit:.0f}"
        if best / unit - 1 < 0.6 * cost - 1:
            raise Doubtful(expected, f"{best / unit - 1:.1f}")
        if took > 1.4 * cost + 2 or turn > 3 * STEP_UNITS * unit:
            if (late := await _own_lateness(unit)) > unit:
                raise Unjudged(
                    f"this machine wakes the check {late * 1000:.0f} ms late: it is too busy"
                )
            raise Doubtful(expected, f"{(best - idle) / unit:.1f}")
        fixtures.aligned = False
        early |= cost > 1 and answered / unit < cost / 2
    if early:
        raise Warn("each reply after its command's cost", "it before, delaying the next")
    if best_turn > 1.25 * STEP_UNITS * unit:
        seen = f"f≈{STEP_UNITS / best_turn:.0f}; is its host busy?"
        raise Warn(f"f={context.stated}, as the server says", seen)
    return f"the costs hold, at f≈{1 / unit:.0f}"


async def _ten_at_once(fixtures: Fixtures) -> int:
    return await _count_replies(await fixtures.fresh("C", 0), QUEUE_LIMIT)


async def pipelining(fixtures: Fixtures) -> str:
    if (answered := await fixtures.once(_ten_at_once)) != QUEUE_LIMIT:
        raise Fail("ten replies to ten commands in one write", answered)
    return "ten commands in one write are all answered"


async def _count_replies(client: RawClient, commands: int) -> int:
    client.send(*["Right"] * commands)
    lines = await client.gather(commands, 4 * STEP_UNITS)
    if len(lines) < QUEUE_LIMIT:  # A busy host is no fault: give the missing ones longer.
        await client.until(
            lambda: len(lines) + len(client.replies) >= QUEUE_LIMIT, client.timeout / 2
        )
        lines += await client.gather(commands, STEP_UNITS)
    return sum(line.event == protocol.Verdict(True) for line in lines)


async def _pipelines(fixtures: Fixtures) -> RawClient:
    if await fixtures.once(_ten_at_once) != QUEUE_LIMIT:
        raise Blocked("the server does not take ten commands at once", "pipelining")
    return await fixtures.fresh("C", 0)


async def order(fixtures: Fixtures) -> str:
    client = await _pipelines(fixtures)
    refused = "Set thystame" if client.french else "Dance"
    commands = ("Right", "Right", refused, "Connect_nbr", "Inventory")
    client.send(*commands)
    lines = [await client.reply(command, STEP_UNITS) for command in commands]
    match [line.event for line in lines]:
        case [
            protocol.Verdict(True),
            protocol.Verdict(True),
            protocol.Verdict(False),
            protocol.Number(),
            protocol.Inventory(),
        ]:
            return "replies keep the order of the commands"
    raise Fail(
        "ok, ok, ko, a number and the inventory", ", ".join(line.text[:12] for line in lines)
    )


async def queue_limit(fixtures: Fixtures) -> str:
    client = await _pipelines(fixtures)
    at_once = await _count_replies(client, 15)
    if at_once < QUEUE_LIMIT:
        raise Fail("the first ten of 15 commands answered", at_once)
    at_once += len(await client.flush())
    began, step = client.send("Right"), STEP_UNITS * client.context.shortest_unit
    for _ in range(14):
        await asyncio.sleep(fixtures.context.unit / 4)
        client.link.send(client.in_its_language("Right"))
    # Each command that had time to end while these were sent made room for one more.
    room = QUEUE_LIMIT + 1 + int((client.context.journal.now() - began) / step)
    apart = len(await client.gather(15, 4 * STEP_UNITS))
    apart += len(await client.flush())
    if at_once > QUEUE_LIMIT or apart > room:
        seen = f"{at_once} answered from one write, and {apart} from separate writes"
        raise Warn("ten of 15 commands answered and the rest dropped", seen)
    return "commands past the tenth are dropped"


async def split_command(fixtures: Fixtures) -> str:
    client = await fixtures.fresh("D")
    whole = client.in_its_language("Inventory")
    client.link.send_piece(whole[:5])
    await asyncio.sleep(fixtures.context.seconds(2))
    client.link.send(whole[5:])
    lines = [await client.reply("Inventory", STEP_UNITS), *await client.gather(1, STEP_UNITS)]
    if not isinstance(lines[0].event, protocol.Inventory):
        raise Fail("one command from two pieces", ", ".join(repr(line.text) for line in lines))
    return "a command may arrive in pieces"


async def empty_line(fixtures: Fixtures) -> str:
    client = await fixtures.fresh("D")
    client.send("")
    lines = await _answers_to(client, "an empty line")
    if [line.event for line in lines] != [protocol.Verdict(False)]:
        raise Warn("'ko' for an empty line", repr(lines[0].text) if lines else "no reply")
    return "an empty line gets 'ko'"


async def crlf(fixtures: Fixtures) -> str:
    client = await fixtures.fresh("D")
    client.link.send(client.in_its_language("Right") + b"\r")
    lines = await _answers_to(client, "a line that ends in CRLF")
    if not lines:
        raise Warn("'ok' or 'ko' for a line that ends in CRLF", "no reply")
    return f"a line that ends in CRLF gets {lines[0].text!r}"


async def _answers_to(client: RawClient, what: str) -> list[Line]:
    await client.until(lambda: client.replies, client.context.seconds(2 * STEP_UNITS))
    try:
        return await client.flush()
    except Silence:
        client.close()
        raise Silence(f"replies to go on after {what}", "none") from None


async def stray_lines(fixtures: Fixtures) -> str:
    client = await fixtures.fresh()
    await client.move("Forward")
    wrong_lines = fixtures.context.wrong_lines
    for text in (
        *fixtures.context.strays,
        *(line.text for line in await client.gather(1, STEP_UNITS)),
    ):
        wrong_lines.add_stray(text)
    fixtures.context.transcript.clear()
    for wrong in wrong_lines.against_players():
        fixtures.context.note(wrong)
    return "players got no line that answers nothing"
