"""Rules about taking things and setting them down."""

from collections import Counter

from console.zappy import protocol
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Doubtful, Fail
from console.zappy.rules import RESOURCES

_SAMPLING_STEPS = 30
_PILE_STEPS = 24


async def _change(client: RawClient, verb: str, name: str) -> tuple[int, dict[str, int]]:
    """What a command does to the count of a thing on the tile, and to the whole inventory."""
    counts = client.context.has_inventory
    lying, held = await client.count_here(name), await client.inventory() if counts else {}
    await client.expect(f"{verb} {name}", "ok")
    after = await client.inventory() if counts else {}
    gains = {each: after[each] - held.get(each, 0) for each in after}
    return await client.count_here(name) - lying, gains


async def _find_pile(client: RawClient, steps: int) -> str:
    """Walks to a tile with two or more of a thing, and returns that. Failing that, it makes one."""
    for step in range(1, steps + 1):
        here = Counter((await client.look())[0])
        if piled := next((name for name in RESOURCES if here[name] > 1), ""):
            return piled
        await client.roam(step)
    await client.ask_each(["Set food"] * 2)
    return "food"


async def set_tile(fixtures: Fixtures) -> str:
    client = await fixtures.fresh(food=5)
    if (change := (await _change(client, "Set", "food"))[0]) != 1:
        raise Doubtful("one more food on the tile after Set", f"{change:+}")
    return "Set puts one on the tile"


async def take_and_set(fixtures: Fixtures) -> str:
    client = await fixtures.fresh(food=5)
    await client.inventory()
    for verb, sign in (("Set", -1), ("Take", 1)):
        # The player eats meanwhile, now and then, but not twice running.
        for _ in range(2):
            if (change := (await _change(client, verb, "food"))[1].get("food", 0)) == sign:
                break
            await client.ask("Set food" if verb == "Take" else "Take food")
        else:
            seen = f"{change:+}"
            fixtures.context.note(Doubtful(f"{sign:+} food in the inventory after {verb}", seen))
    return "food moves between the inventory and the tile"


async def take_tile(fixtures: Fixtures) -> str:
    client = await fixtures.player(food=6)
    name = await _find_pile(client, _PILE_STEPS if fixtures.has_time else 0)
    fixtures.context.transcript.clear()
    if (change := (await _change(client, "Take", name))[0]) != -1:
        raise Doubtful(f"one {name} fewer on the tile after Take", f"{change:+}")
    await client.ask("Take food")
    return "Take removes one from the tile"


async def _search(fixtures: Fixtures) -> None:
    client = await fixtures.player()
    if fixtures.has_time:
        await client.collect(8, Counter(RESOURCES[1:]), _SAMPLING_STEPS)


async def samples(fixtures: Fixtures) -> list[str]:
    """The kinds of stone that A holds after a search: a linemate, and with time each other one."""
    await fixtures.once(_search)
    client = await fixtures.player()
    await client.find("linemate")
    fixtures.context.transcript.clear()
    return [name for name, count in zip(RESOURCES, client.stones, strict=True) if count]


async def take_stone(fixtures: Fixtures) -> str:
    context, names = fixtures.context, await samples(fixtures)
    client = await fixtures.player(food=0)
    for name in client.untakeable:
        context.note(Fail(f"'ok' for 'Take {name}' where Look shows one", "'ko', five times"))
    for name in names:
        client = await fixtures.fresh()
        with context.part():
            await _set_and_take(client, name)
    return f"{', '.join(names)}: each moves between the inventory and the tile"


async def _set_and_take(client: RawClient, name: str) -> None:
    for verb, sign in (("Set", 1), ("Take", -1)):
        lying, gains = await _change(client, verb, name)
        moved = {each: gain for each, gain in gains.items() if gain and each != "food"}
        if lying != sign or (gains and moved != {name: -sign}):
            held = ", ".join(f"{gain:+} {each}" for each, gain in moved.items()) or "no change"
            seen = f"{lying:+} on the tile and {held} in the inventory"
            raise Doubtful(f"{verb} to move one {name}", seen)


async def take_absent(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.step_aside("thystame")
    fixtures.context.transcript.clear()
    if (await client.ask("Take thystame")).event != protocol.Verdict(False):
        await client.expect("Take thystame", "ko")  # One may have grown since the Look.
    return "taking what is not there gets 'ko'"


async def set_unowned(fixtures: Fixtures) -> str:
    client = await fixtures.fresh()
    held = await client.inventory() if fixtures.context.has_inventory else {}
    await client.ask_each(["Set phiras"] * min(held.get("phiras", 0), 9))
    await client.expect("Set phiras", "ko")
    return "setting down what is not held gets 'ko'"
