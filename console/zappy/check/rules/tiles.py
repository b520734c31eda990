"""Rules about the map: where a step leads, and what grows on it."""

from collections import Counter

from console.grammar import counted
from console.zappy import protocol, rules
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Flaw, Skip, Warn
from console.zappy.geometry import Point
from console.zappy.rules import DENSITIES, RESOURCES, RESPAWN_UNITS, STEP_UNITS, Stock

Mark = Counter[tuple[int, str]]
"""The things in a view, by tile."""
_MARK_THINGS, _MARK_STEPS, _MARK_FOOD = 4, 8, 3
_ROUND_TRIPS = ("Left Right", "Left Left Left Left", "Forward Left Left Forward Right Right")
_LONGEST_LAP = 50
_THINGS_A_ROW = 12
"""With so many, chance leaves a row bare on about one map in 20,000."""


def _things(view: list[list[str]]) -> Mark:
    return Counter((at, word) for at, tile in enumerate(view) for word in tile if word in RESOURCES)


async def _marked(fixtures: Fixtures, food: int = 4) -> tuple[RawClient, Mark]:
    """A player that will know its place and facing again by the things that it sees from there."""
    client = await fixtures.player(food=food)
    for _ in range(_MARK_STEPS):
        fixtures.context.transcript.clear()
        if len(mark := _things(await client.look())) >= _MARK_THINGS:
            return client, mark
        await client.move("Forward")
    await client.ask_each(["Set food"] * _MARK_FOOD)
    if not (mark := _things(await client.look())):
        raise Blocked("Look shows nothing by which to know a place again", "set-tile")
    return client, mark


async def _is_on(client: RawClient, mark: Mark) -> bool:
    """Whether the player has the marked view again, where more may have grown."""
    return mark <= _things(await client.look())


async def look_after_move(fixtures: Fixtures) -> str:
    client, mark = await _marked(fixtures)
    if max(client.torus.width, client.torus.height) < 3:
        raise Skip("it takes a map of at least 3 a side")
    await client.move("Forward")
    if await _is_on(client, mark):
        raise Doubtful("Look to show other tiles after Forward", "the same")
    await client.move("Right", "Right", "Forward", "Forward", "Right", "Right")
    # A server that works out a Look on arrival gets only this one wrong.
    client.send("Forward", "Look")
    await client.reply("Forward", STEP_UNITS)
    client.reckon("Forward")
    line = await client.reply("Look", STEP_UNITS)
    if not (isinstance(line.event, protocol.Sight) and mark <= _things(line.event.tiles)):
        if await _is_on(client, mark):
            raise Flaw("a Look sent with a step to show where that led", repr(line.text[:60]))
        raise Doubtful("the first tiles again after two steps on and two back", "others")
    return "Look shows where the player stands after a step"


async def turns(fixtures: Fixtures) -> str:
    client, mark = await _marked(fixtures)
    for way in _ROUND_TRIPS:
        await client.move(*way.split())
        if not await _is_on(client, mark):
            raise Doubtful(f"the first tiles again after {way.replace(' ', ', ')}", "others")
    return "Left undoes Right, and four turns either way lead round"


async def wrap(fixtures: Fixtures) -> str:
    client = await fixtures.player(food=6)
    short, long = sorted((client.torus.width, client.torus.height))
    if long > _LONGEST_LAP:
        raise Skip(f"it takes a map of at most {_LONGEST_LAP} a side")
    for facing in range(4):
        await fixtures.player(food=3 + long // 16)
        await client.face(facing)
        client, mark = await _marked(fixtures, food=0)
        home = client.place
        await client.move("Forward")
        if short > 1 and await _is_on(client, mark):
            raise Doubtful("a step in each direction to leave the tile", "the same tile")
        await client.move(*["Forward"] * (short - 1))
        # A player is not told which way it faces, so either side may be the lap.
        if short < long and not await _is_on(client, mark):
            await client.move(*["Forward"] * (long - short))
        if not await _is_on(client, mark):
            raise Doubtful(f"the first tile again after a lap of {long} steps", "another tile")
        client.place = home
    return "a lap in each direction leads back"


async def _map(fixtures: Fixtures) -> dict[Point, Stock]:
    try:
        return await (await fixtures.spectator()).tiles()
    except Fail as failure:
        raise Blocked(str(failure), "spectator-queries") from None


async def _totals(fixtures: Fixtures) -> Stock:
    return rules.total((await _map(fixtures)).values())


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
    tiles = await _map(fixtures)
    totals = rules.total(tiles.values())
    fixtures.context.quote([f"mct: {rules.in_words(each)}" for each in (first, totals)])
    for name, earlier, count, wanted in zip(RESOURCES, first, totals, due, strict=True):
        expected = f"about {wanted:.0f} {name} on the map"
        if count < min(0.85 * wanted, wanted - 1) or not count:
            fixtures.context.note(Fail(expected, count))
        # The check's own players have set a few things down.
        if count > 1.15 * wanted + (12 if name == "food" else 3):
            if count - earlier >= wanted:  # The subject can be read as adding that many each time.
                raise Warn(expected, f"{count}, and more at each respawn")
            fixtures.context.note(Fail(expected, count))
    for axis, side in enumerate((client.torus.width, client.torus.height)):
        bare = side - len({place[axis] for place, stock in tiles.items() if any(stock)})
        if bare and sum(totals) >= _THINGS_A_ROW * side:
            seen = f"nothing in {counted(bare, ('column', 'row')[axis])}"
            raise Warn("resources to be spread over the whole map", seen)
    return "each resource is at its density"
