"""Rules about the map: what lies on its tiles, what grows back, and where a step leads."""

from collections import Counter
from collections.abc import Sequence

from console.zappy import protocol, rules
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Skip, Warn
from console.zappy.rules import DENSITIES, RESOURCES, RESPAWN_UNITS, STEP_UNITS, Stock

_MARK_FOOD = 3
_LONGEST_LAP = 50


async def _change(client: RawClient, verb: str, name: str) -> tuple[int, int]:
    """What a command does to the count of a thing on the tile, and in the inventory."""
    lying, held = await client.count_here(name), (await client.inventory()).get(name, 0)
    await client.expect(f"{verb} {name}", "ok")
    gained = (await client.inventory()).get(name, 0) - held
    return await client.count_here(name) - lying, gained


async def set_tile(fixtures: Fixtures) -> str:
    client = await fixtures.fresh(food=5)
    if (change := (await _change(client, "Set", "food"))[0]) != 1:
        raise Doubtful("one more food on the tile after Set", f"{change:+}")
    return "Set puts one on the tile"


async def take_and_set(fixtures: Fixtures) -> str:
    client = await fixtures.fresh(food=5)
    # The player eats meanwhile, now and then.
    changes = [(await _change(client, verb, "food"))[1] for verb in ("Set", "Take")]
    if changes != [-1, 1]:
        seen = " and ".join(f"{change:+}" for change in changes)
        raise Doubtful("the count of food to fall by one and rise by one", seen)
    return "food moves between the inventory and the tile"


async def take_tile(fixtures: Fixtures) -> str:
    client = await fixtures.fresh(food=6)
    await client.ask_each(["Set food"] * 2)
    if (change := (await _change(client, "Take", "food"))[0]) != -1:
        raise Doubtful("one food fewer on the tile after Take", f"{change:+}")
    await client.ask("Take food")
    return "Take removes one from the tile"


async def take_stone(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.find("linemate")
    fixtures.context.transcript.clear()
    for verb, sign in (("Set", 1), ("Take", -1)):
        if (changes := await _change(client, verb, "linemate")) != (sign, -sign):
            seen = f"{changes[0]:+} on the tile and {changes[1]:+} in the inventory"
            raise Doubtful(f"{verb} to move one linemate", seen)
    return "a stone moves between the inventory and the tile"


async def take_absent(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await client.step_aside("thystame")
    fixtures.context.transcript.clear()
    if (await client.ask("Take thystame")).event != protocol.Verdict(False):
        await client.expect("Take thystame", "ko")  # One may have grown since the Look.
    return "taking what is not there gets 'ko'"


async def set_unowned(fixtures: Fixtures) -> str:
    client = await fixtures.fresh()
    await client.ask_each(["Set phiras"] * (await client.inventory()).get("phiras", 0))
    await client.expect("Set phiras", "ko")
    return "setting down what is not held gets 'ko'"


async def _marked(fixtures: Fixtures) -> tuple[RawClient, Counter[str]]:
    """A player on a tile that it will know again by the food that it has set down there."""
    client = await fixtures.player(food=_MARK_FOOD + 5)
    await client.ask_each(["Set food"] * _MARK_FOOD)
    fixtures.context.transcript.clear()
    return client, _things((await client.look())[0])


def _things(tile: list[str]) -> Counter[str]:
    return Counter(word for word in tile if word in RESOURCES)


async def _is_on(client: RawClient, mark: Counter[str]) -> bool:
    """Whether the player stands on the marked tile, where more may have grown."""
    return mark <= _things((await client.look())[0])


async def _leads_back(fixtures: Fixtures, way: Sequence[str], expected: str) -> None:
    client, mark = await _marked(fixtures)
    await client.move(*way)
    if not await _is_on(client, mark):
        raise Fail(expected, "another tile")
    await client.ask_each(["Take food"] * _MARK_FOOD)


async def look_after_move(fixtures: Fixtures) -> str:
    client, mark = await _marked(fixtures)
    if max(client.torus.width, client.torus.height) < 3:
        raise Skip("it takes a map of at least 3 a side")
    await client.move("Forward")
    if _things((await client.look())[0]) == mark:
        raise Doubtful("Look to show another tile after Forward", "the same")
    await client.move("Right", "Right")
    # A server that works out a Look on arrival gets only this one wrong.
    client.send("Forward", "Look")
    await client.reply("Forward", STEP_UNITS)
    client.reckon("Forward")
    line = await client.reply("Look", STEP_UNITS)
    if not (isinstance(line.event, protocol.Sight) and mark <= _things(line.event.tiles[0])):
        raise Fail("a Look sent with a step back to show the first tile", repr(line.text[:60]))
    await client.ask_each(["Take food"] * _MARK_FOOD)
    return "Look shows where the player stands after a step"


async def turns(fixtures: Fixtures) -> str:
    way = "Forward", "Left", "Right", "Right", "Right", "Forward"
    await _leads_back(fixtures, way, f"the first tile after {', '.join(way)}")
    return "Left undoes Right, and two turns face about"


async def wrap(fixtures: Fixtures) -> str:
    client, mark = await _marked(fixtures)
    short, long = sorted((client.torus.width, client.torus.height))
    if long > _LONGEST_LAP:
        raise Skip(f"it takes a map of at most {_LONGEST_LAP} a side")
    for _ in range(4):
        home = client.place
        if (await client.inventory()).get("food", 0) < 3 + long // 16:
            await client.collect(8 + long // 16)
            await client.go(home)
        await client.move("Right", "Forward")
        if short > 1 and _things((await client.look())[0]) == mark:
            raise Doubtful("a step in each direction to leave the tile", "the same tile")
        await client.move(*["Forward"] * (short - 1))
        # A player is not told which way it faces, so either side may be the lap.
        if short < long and not await _is_on(client, mark):
            await client.move(*["Forward"] * (long - short))
        if not await _is_on(client, mark):
            raise Doubtful(f"the first tile again after a lap of {long} steps", "another tile")
        client.place = home
    return "a lap in each direction leads back"


async def _totals(fixtures: Fixtures) -> Stock:
    return rules.total((await (await fixtures.spectator()).tiles()).values())


async def _let_it_grow(client: RawClient) -> None:
    """Passes three respawns by the server's own clock."""
    await client.ask_each(["Look"] * (3 * RESPAWN_UNITS // STEP_UNITS + 1))


def _due(client: RawClient) -> list[float]:
    if client.french:
        raise Skip("the French protocol leaves this to the server")
    return [client.torus.width * client.torus.height * share for share in DENSITIES]


async def respawn(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    due = _due(client)
    for index, name in enumerate(RESOURCES[:2]):
        before = (await _totals(fixtures))[index]
        # What lies there beyond the density need not grow back.
        wanted = 2 + min(max(0, round(before - due[index])), 10)
        left = Counter[str]({name: wanted})
        await client.collect(4, left)
        taken = wanted - left[name]
        await _let_it_grow(client)
        after = (await _totals(fixtures))[index]
        fixtures.context.quote([f"mct: {before} {name}", f"A took {taken}", f"mct: {after} {name}"])
        if after <= before - taken and after < due[index] - 1:
            expected = f"{name} to grow back every {RESPAWN_UNITS} units"
            raise Fail(expected, f"{after} on the map, after {taken} of {before} were taken")
        if not taken:
            raise Blocked(f"no {name} was found")
    return "food and stones grow back"


async def densities(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    due, first = _due(client), await _totals(fixtures)
    await _let_it_grow(client)
    totals = await _totals(fixtures)
    fixtures.context.quote([f"mct: {rules.in_words(each)}" for each in (first, totals)])
    for name, earlier, count, wanted in zip(RESOURCES, first, totals, due, strict=True):
        expected = f"about {wanted:.0f} {name} on the map"
        if count < min(0.85 * wanted, wanted - 1) or not count:
            raise Fail(expected, count)
        # The check's own players have set a few things down.
        if count > 1.15 * wanted + (12 if name == "food" else 3):
            if count - earlier >= wanted:  # The subject can be read as adding that many each time.
                raise Warn(expected, f"{count}, and more at each respawn")
            raise Fail(expected, count)
    return "each resource is at its density"
