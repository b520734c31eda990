"""Rules about single commands, and about the queue."""

import asyncio

from console.zappy import protocol
from console.zappy.check.fixtures import Bench
from console.zappy.check.raw_client import Probe
from console.zappy.check.verdicts import Fail, Silence, Skip, Warn
from console.zappy.rules import COSTS, QUEUE_LIMIT, RESOURCES, STEP_UNITS

_TIMED_ABOVE_SECONDS = 0.0015
_WORDS = {*RESOURCES, "player", "egg"}


async def _fresh(bench: Bench, name: str = "A") -> Probe:
    probe = await bench.player(name, 0 if name == "C" else 4)
    bench.trial.transcript.clear()
    return probe


async def inventory(bench: Bench) -> str:
    line = await (await _fresh(bench)).ask("Inventory")
    if not isinstance(line.event, protocol.Inventory) or set(line.event.counts) != set(RESOURCES):
        raise Fail("a count of each of the seven resources", repr(line.text))
    if not 7 <= line.event.counts["food"] <= 10 or any(line.event.stock[1:]):
        raise Warn("a new player to hold 10 food, or what is left of it", repr(line.text))
    return "seven counts, and the starting food"


async def look(bench: Bench) -> str:
    line = await (await _fresh(bench)).ask("Look")
    if not isinstance(line.event, protocol.Sight) or len(line.event.tiles) != 4:
        raise Fail("four tiles at level 1", repr(line.text))
    if "player" not in line.event.tiles[0]:
        raise Fail("the player itself on tile 0", repr(line.text))
    if strange := {word for tile in line.event.tiles for word in tile} - _WORDS:
        raise Fail("one word for each object", ", ".join(map(repr, sorted(strange))))
    return "four tiles, with the player on the first"


async def moves(bench: Bench) -> str:
    probe = await _fresh(bench)
    for command in ("Forward", "Right", "Left"):
        await probe.expect(command, "ok")
    return "Forward, Right and Left get 'ok'"


async def take_and_set(bench: Bench) -> str:
    probe = await bench.player()
    await probe.step_aside("food")
    bench.trial.transcript.clear()
    # The player eats meanwhile, now and then, so a count must be wrong twice.
    for last_try in (False, True):
        held = [(await probe.inventory()).get("food", 0)]
        await probe.expect("Set food", "ok")
        if not await probe.count_here("food"):
            raise Fail("food on the tile after Set", "none")
        held.append((await probe.inventory()).get("food", 0))
        await probe.expect("Take food", "ok")
        held.append((await probe.inventory()).get("food", 0))
        if held == [held[0], held[0] - 1, held[0]]:
            break
        if last_try:
            raise Fail("the count of food to fall by one and rise by one", held)
    return "food moves between the inventory and the tile"


async def take_absent(bench: Bench) -> str:
    probe = await bench.player()
    await probe.step_aside("thystame")
    bench.trial.transcript.clear()
    if (await probe.ask("Take thystame")).event != protocol.Verdict(False):
        await probe.expect("Take thystame", "ko")  # One may have grown since the Look.
    return "taking what is not there gets 'ko'"


async def set_unowned(bench: Bench) -> str:
    probe = await _fresh(bench)
    if (await probe.inventory()).get("phiras"):
        raise Skip("the player holds a phiras")
    await probe.expect("Set phiras", "ko")
    return "setting down what is not held gets 'ko'"


async def eject_nobody(bench: Bench) -> str:
    probe = await bench.player()
    await bench.dismiss_spectator()
    await probe.move("Forward")
    await probe.step_aside("egg")
    bench.trial.transcript.clear()
    await probe.ask("Eject")  # It may meet an egg that Look does not show.
    if (line := await probe.ask("Eject")).event != protocol.Verdict(False):
        # The reference server says 'ok' too, unless it runs with --display-eggs true.
        raise Warn("'ko' for Eject on an empty tile", repr(line.text))
    return "Eject on an empty tile gets 'ko'"


async def unknown_command(bench: Bench) -> str:
    probe = await _fresh(bench)
    await probe.expect("Dance", "ko")
    await probe.expect("Take rock", "ko")
    if (line := await probe.ask("look")).event != protocol.Verdict(False):
        raise Warn("'ko' for 'look', since commands are case-sensitive", repr(line.text))
    return "unknown commands and objects get 'ko'"


async def timing(bench: Bench) -> str:
    probe, unit = await _fresh(bench), bench.trial.unit
    stated = bench.watcher and bench.watcher.world.frequency
    if stated and unit * stated < 0.6:
        raise Fail(f"a turn to take 7 units at f={stated}", f"{STEP_UNITS * unit * stated:.1f}")
    if unit < _TIMED_ABOVE_SECONDS:
        raise Skip(f"at f≈{1 / unit:.0f} the network's delay hides the costs")
    early = False
    for command in ("Forward", "Left", "Look", "Inventory"):
        cost, tries = COSTS[command], list[float]()
        while len(tries) < 3 and not (tries and cost / 2 - 1 <= tries[-1] <= 2 * cost + 4):
            await probe.ask("Inventory")
            began = bench.trial.journal.now()
            answered = (await probe.ask(command)).t
            # Inventory waits out the cost on a server that replies first.
            tries.append(((await probe.ask("Inventory")).t - began) / unit - 1)
        if not cost / 2 - 1 <= tries[-1] <= 2 * cost + 4:
            raise Fail(f"{command} to take {cost} units", f"{min(tries):.1f}")
        early |= cost > 1 and (answered - began) / unit < cost / 2
    if early:
        raise Warn("each reply after its command's cost", "it before, delaying the next")
    if stated and unit * stated > 1.25:
        raise Warn(f"f={stated}, as the server says", f"f≈{1 / unit:.0f}; is its host busy?")
    return f"the costs hold, at f≈{1 / unit:.0f}"


async def _ten_at_once(bench: Bench) -> int:
    return await _count_replies(await _fresh(bench, "C"), QUEUE_LIMIT)


async def pipelining(bench: Bench) -> str:
    if (answered := await bench.once(_ten_at_once)) != QUEUE_LIMIT:
        raise Fail("ten replies to ten commands in one write", answered)
    return "ten commands in one write are all answered"


async def _count_replies(probe: Probe, commands: int) -> int:
    probe.send(*["Right"] * commands)
    lines = await probe.gather(commands, 4 * STEP_UNITS)
    if len(lines) < QUEUE_LIMIT:  # A busy host is no fault: give the missing ones longer.
        await probe.until(lambda: len(lines) + len(probe.replies) >= QUEUE_LIMIT, probe.timeout / 2)
        lines += await probe.gather(commands, STEP_UNITS)
    return sum(line.event == protocol.Verdict(True) for line in lines)


async def _pipelines(bench: Bench) -> Probe:
    if await bench.once(_ten_at_once) != QUEUE_LIMIT:
        raise Skip("the server does not take ten commands at once")
    return await _fresh(bench, "C")


async def order(bench: Bench) -> str:
    probe = await _pipelines(bench)
    commands = ("Right", "Right", "Dance", "Connect_nbr", "Inventory")
    probe.send(*commands)
    lines = [await probe.reply(command, STEP_UNITS) for command in commands]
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


async def queue_limit(bench: Bench) -> str:
    probe = await _pipelines(bench)
    at_once = await _count_replies(probe, 15)
    if at_once < QUEUE_LIMIT:
        raise Fail("the first ten of 15 commands answered", at_once)
    probe.send("Right")
    for _ in range(14):
        await asyncio.sleep(bench.trial.unit / 4)
        probe.link.send(b"Right")
    room = QUEUE_LIMIT + len(probe.replies)
    apart = len(await probe.gather(15, 4 * STEP_UNITS))
    if at_once > QUEUE_LIMIT or apart > room:
        seen = f"{at_once} answered from one write, and {apart} from separate writes"
        raise Warn("ten of 15 commands answered and the rest dropped", seen)
    return "commands past the tenth are dropped"


async def split_command(bench: Bench) -> str:
    probe = await _fresh(bench, "D")
    probe.link.send_piece(b"Inven")
    await asyncio.sleep(bench.trial.seconds(2))
    probe.link.send(b"tory")
    lines = [await probe.reply("Inventory", STEP_UNITS), *await probe.gather(1, STEP_UNITS)]
    if not isinstance(lines[0].event, protocol.Inventory):
        raise Fail("one command from two pieces", ", ".join(repr(line.text) for line in lines))
    return "a command may arrive in pieces"


async def empty_line(bench: Bench) -> str:
    probe = await _fresh(bench, "D")
    probe.send("")
    lines = await probe.gather(1, 2 * STEP_UNITS)
    await _still_answers(probe, "an empty line")
    if [line.event for line in lines] != [protocol.Verdict(False)]:
        raise Warn("'ko' for an empty line", repr(lines[0].text) if lines else "no reply")
    return "an empty line gets 'ko'"


async def crlf(bench: Bench) -> str:
    probe = await _fresh(bench, "D")
    probe.send("Right\r")
    lines = await probe.gather(1, 3 * STEP_UNITS)
    await _still_answers(probe, "a line that ends in CRLF")
    if not lines:
        raise Warn("'ok' or 'ko' for a line that ends in CRLF", "no reply")
    return f"a line that ends in CRLF gets {lines[0].text!r}"


async def _still_answers(probe: Probe, what: str) -> None:
    try:
        await probe.ask("Inventory")
    except Silence:
        probe.close()
        raise Silence(f"replies to go on after {what}", "none") from None


async def stray_lines(bench: Bench) -> str:
    probe = await _fresh(bench)
    await probe.ask("Forward")
    strays = [*bench.trial.strays, *(line.text for line in await probe.gather(1, STEP_UNITS))]
    if strays:
        seen = ", ".join(repr(text[:30]) for text in list(dict.fromkeys(strays))[:4])
        raise Fail("players to get no line that answers nothing", seen)
    return "players got no line that answers nothing"
