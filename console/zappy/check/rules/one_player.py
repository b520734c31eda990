"""Rules about single commands, and about the queue."""

import asyncio

from console.zappy import protocol
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Fail, Silence, Skip, Warn
from console.zappy.rules import COSTS, QUEUE_LIMIT, RESOURCES, STEP_UNITS

_TIMED_ABOVE_SECONDS = 0.0015
_WORDS = {*RESOURCES, "player", "egg"}


async def _fresh(fixtures: Fixtures, name: str = "A") -> RawClient:
    client = await fixtures.player(name, 0 if name == "C" else 4)
    fixtures.context.transcript.clear()
    return client


async def inventory(fixtures: Fixtures) -> str:
    line = await (await _fresh(fixtures)).ask("Inventory")
    if not isinstance(line.event, protocol.Inventory) or set(line.event.counts) != set(RESOURCES):
        raise Fail("a count of each of the seven resources", repr(line.text))
    if not 7 <= line.event.counts["food"] <= 10 or any(line.event.stock[1:]):
        raise Warn("a new player to hold 10 food, or what is left of it", repr(line.text))
    return "seven counts, and the starting food"


async def look(fixtures: Fixtures) -> str:
    line = await (await _fresh(fixtures)).ask("Look")
    if not isinstance(line.event, protocol.Sight) or len(line.event.tiles) != 4:
        raise Fail("four tiles at level 1", repr(line.text))
    if "player" not in line.event.tiles[0]:
        raise Fail("the player itself on tile 0", repr(line.text))
    if strange := {word for tile in line.event.tiles for word in tile} - _WORDS:
        raise Fail("one word for each object", ", ".join(map(repr, sorted(strange))))
    return "four tiles, with the player on the first"


async def moves(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures)
    for command in ("Forward", "Right", "Left"):
        await client.expect(command, "ok")
    return "Forward, Right and Left get 'ok'"


async def take_and_set(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.step_aside("food")
    fixtures.context.transcript.clear()
    # The player eats meanwhile, now and then, so a count must be wrong twice.
    for last_try in (False, True):
        held = [(await client.inventory()).get("food", 0)]
        await client.expect("Set food", "ok")
        if not await client.count_here("food"):
            raise Fail("food on the tile after Set", "none")
        held.append((await client.inventory()).get("food", 0))
        await client.expect("Take food", "ok")
        held.append((await client.inventory()).get("food", 0))
        if held == [held[0], held[0] - 1, held[0]]:
            break
        if last_try:
            raise Fail("the count of food to fall by one and rise by one", held)
    return "food moves between the inventory and the tile"


async def take_absent(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.step_aside("thystame")
    fixtures.context.transcript.clear()
    if (await client.ask("Take thystame")).event != protocol.Verdict(False):
        await client.expect("Take thystame", "ko")  # One may have grown since the Look.
    return "taking what is not there gets 'ko'"


async def set_unowned(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures)
    if (await client.inventory()).get("phiras"):
        raise Skip("the player holds a phiras")
    await client.expect("Set phiras", "ko")
    return "setting down what is not held gets 'ko'"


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
    client = await _fresh(fixtures)
    await client.expect("Dance", "ko")
    await client.expect("Take rock", "ko")
    if (line := await client.ask("look")).event != protocol.Verdict(False):
        raise Warn("'ko' for 'look', since commands are case-sensitive", repr(line.text))
    return "unknown commands and objects get 'ko'"


async def timing(fixtures: Fixtures) -> str:
    client, unit = await _fresh(fixtures), fixtures.context.unit
    stated = fixtures.viewer and fixtures.viewer.world.frequency
    if stated and unit * stated < 0.6:
        raise Fail(f"a turn to take 7 units at f={stated}", f"{STEP_UNITS * unit * stated:.1f}")
    if unit < _TIMED_ABOVE_SECONDS:
        raise Skip(f"at f≈{1 / unit:.0f} the network's delay hides the costs")
    early = False
    for command in ("Forward", "Left", "Look", "Inventory"):
        cost, tries = COSTS[command], list[float]()
        while len(tries) < 3 and not (tries and cost / 2 - 1 <= tries[-1] <= 2 * cost + 4):
            await client.ask("Inventory")
            began = fixtures.context.journal.now()
            answered = (await client.ask(command)).t
            # Inventory waits out the cost on a server that replies first.
            tries.append(((await client.ask("Inventory")).t - began) / unit - 1)
        if not cost / 2 - 1 <= tries[-1] <= 2 * cost + 4:
            raise Fail(f"{command} to take {cost} units", f"{min(tries):.1f}")
        early |= cost > 1 and (answered - began) / unit < cost / 2
    if early:
        raise Warn("each reply after its command's cost", "it before, delaying the next")
    if stated and unit * stated > 1.25:
        raise Warn(f"f={stated}, as the server says", f"f≈{1 / unit:.0f}; is its host busy?")
    return f"the costs hold, at f≈{1 / unit:.0f}"


async def _ten_at_once(fixtures: Fixtures) -> int:
    return await _count_replies(await _fresh(fixtures, "C"), QUEUE_LIMIT)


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
        raise Skip("the server does not take ten commands at once")
    return await _fresh(fixtures, "C")


async def order(fixtures: Fixtures) -> str:
    client = await _pipelines(fixtures)
    commands = ("Right", "Right", "Dance", "Connect_nbr", "Inventory")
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
    client.send("Right")
    for _ in range(14):
        await asyncio.sleep(fixtures.context.unit / 4)
        client.link.send(b"Right")
    room = QUEUE_LIMIT + len(client.replies)
    apart = len(await client.gather(15, 4 * STEP_UNITS))
    if at_once > QUEUE_LIMIT or apart > room:
        seen = f"{at_once} answered from one write, and {apart} from separate writes"
        raise Warn("ten of 15 commands answered and the rest dropped", seen)
    return "commands past the tenth are dropped"


async def split_command(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures, "D")
    client.link.send_piece(b"Inven")
    await asyncio.sleep(fixtures.context.seconds(2))
    client.link.send(b"tory")
    lines = [await client.reply("Inventory", STEP_UNITS), *await client.gather(1, STEP_UNITS)]
    if not isinstance(lines[0].event, protocol.Inventory):
        raise Fail("one command from two pieces", ", ".join(repr(line.text) for line in lines))
    return "a command may arrive in pieces"


async def empty_line(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures, "D")
    client.send("")
    lines = await client.gather(1, 2 * STEP_UNITS)
    await _still_answers(client, "an empty line")
    if [line.event for line in lines] != [protocol.Verdict(False)]:
        raise Warn("'ko' for an empty line", repr(lines[0].text) if lines else "no reply")
    return "an empty line gets 'ko'"


async def crlf(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures, "D")
    client.send("Right\r")
    lines = await client.gather(1, 3 * STEP_UNITS)
    await _still_answers(client, "a line that ends in CRLF")
    if not lines:
        raise Warn("'ok' or 'ko' for a line that ends in CRLF", "no reply")
    return f"a line that ends in CRLF gets {lines[0].text!r}"


async def _still_answers(client: RawClient, what: str) -> None:
    try:
        await client.ask("Inventory")
    except Silence:
        client.close()
        raise Silence(f"replies to go on after {what}", "none") from None


async def stray_lines(fixtures: Fixtures) -> str:
    client = await _fresh(fixtures)
    await client.ask("Forward")
    strays = [*fixtures.context.strays, *(line.text for line in await client.gather(1, STEP_UNITS))]
    if strays:
        seen = ", ".join(repr(text[:30]) for text in list(dict.fromkeys(strays))[:4])
        raise Fail("players to get no line that answers nothing", seen)
    return "players got no line that answers nothing"
