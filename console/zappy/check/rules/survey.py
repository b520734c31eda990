"""Rules that hold a player's view, in all four facings, against what it finds on foot."""

from collections import Counter

from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.rules import rituals
from console.zappy.check.verdicts import Doubtful, Skip
from console.zappy.geometry import Point, cone
from console.zappy.rules import RESOURCES

_FACINGS = ("no turn", "one Right", "two Rights", "three Rights")


async def at_level_one(fixtures: Fixtures) -> str:
    return await _survey(fixtures, await fixtures.player(food=7, level=1))


async def at_level_two(fixtures: Fixtures) -> str:
    return await _survey(fixtures, await rituals.at_level_two(fixtures, food=9))


async def _survey(fixtures: Fixtures, client: RawClient) -> str:
    """The player looks from the map's corner, if a spectator shows where that is."""
    if min(client.torus.width, client.torus.height) < 3:
        raise Skip("it takes a map of at least 3 a side")
    if viewer := fixtures.watching:
        await positioning.walk_to_true(client, viewer, (0, 0))
    home, first, reach = client.place, client.facing, client.level
    before = await _look_round(client)
    found: dict[Point, Counter[str]] = {}
    for y in range(-reach, reach + 1):
        for x in range(-reach, reach + 1)[:: 1 if y % 2 else -1]:
            await client.go(client.plane.shift(home, (x, y)))
            found[x, y] = _things((await client.look())[0])
    await client.go(home)
    await client.face(first)
    fixtures.context.transcript.clear()
    after, wrong = await _look_round(client), []
    for turns, words in enumerate(_FACINGS):
        tiles = zip(cone(reach, (first + turns) % 4), before[turns], after[turns], strict=False)
        # Anything may grow meanwhile.
        places = [str(n) for n, (at, old, new) in enumerate(tiles) if not old <= found[at] <= new]
        wrong += [f"{', '.join(places)} after {words}"] if places else []
    if wrong:
        expected = f"Look at level {reach} to list what lies on each tile"
        raise Doubtful(expected, f"other things on tiles {'; '.join(wrong)}")
    return f"in each facing, Look at level {reach} lists what lies on each tile"


async def _look_round(client: RawClient) -> list[list[Counter[str]]]:
    views = []
    for _ in _FACINGS:
        views.append([_things(tile) for tile in await client.look()])
        await client.move("Right")
    return views


def _things(tile: list[str]) -> Counter[str]:
    return Counter(word for word in tile if word in RESOURCES)
