"""Rules that hold what a spectator is told of Take and Set against what the player sees."""

from console.zappy import protocol, rules
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.rules.objects import samples
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Warn
from console.zappy.geometry import Point
from console.zappy.player.remembered_map import read_tiles
from console.zappy.rules import RESOURCES

_VERBS = ("Set", "Take")


async def _do(client: RawClient, verb: str, name: str) -> None:
    if (line := await client.ask(f"{verb} {name}")).event != protocol.Verdict(True):
        raise Blocked(f"'{verb} {name}' got {line.text[:40]!r}", "take-stone")


async def _handled(fixtures: Fixtures, verb: str, word: str) -> str:
    names = ["food", *await samples(fixtures)]
    async with fixtures.watched() as (viewer, client):
        with fixtures.context.part():
            for name, each in ((name, each) for name in names for each in _VERBS):
                since = viewer.count
                await _do(client, each, name)
                if each == verb:
                    report = await viewer.event(since, word, f"a player does {verb}")
                    wanted = client.number, RESOURCES.index(name)
                    with fixtures.context.part():
                        expect_numbers(report, wanted, f"the player, and the number of {name}")
        if verb == "Take":
            await client.step_aside("thystame")
        elif client.stones[-1]:
            await client.ask_each(["Set thystame"] * client.stones[-1])
        await viewer.catch_up()
        since = viewer.count
        refused = (await client.ask(f"{verb} thystame")).event == protocol.Verdict(False)
        await viewer.catch_up()
        if refused and viewer.reports(since, word):
            raise Fail(f"no '{word}' for a {verb} that got 'ko'", "one")
        return f"'{word}' tells who did {verb}, and of what"


async def take(fixtures: Fixtures) -> str:
    return await _handled(fixtures, "Take", "pgt")


async def set_down(fixtures: Fixtures) -> str:
    return await _handled(fixtures, "Set", "pdr")


async def inventory(fixtures: Fixtures) -> str:
    names = await samples(fixtures)
    async with fixtures.watched(food=3 + len(names) // 2) as (viewer, client):
        pose = await viewer.locate(client)
        with fixtures.context.part():
            for name, verb in ((name, verb) for name in names for verb in _VERBS):
                await _compare_inventory(viewer, client, verb, name, pose[0] if pose else None)
        return "'pin' agrees with Inventory"


async def _compare_inventory(
    viewer: RawSpectator, client: RawClient, verb: str, name: str, place: Point | None
) -> None:
    assert client.number is not None
    since = viewer.count
    await _do(client, verb, name)
    held = await client.inventory()
    await viewer.catch_up()
    pushed = viewer.reports(since, "pin", about=client.number)[-1:]
    asked = await viewer.hint("pin", client.number)
    if not pushed:
        client.context.note(Warn(f"'pin' unasked after a {verb}", "none"))
    if not (asked or pushed):
        raise Blocked("'pin' is not answered", "spectator-queries")
    for report in filter(None, (asked, *pushed)):
        stones = [held.get(stone, 0) for stone in RESOURCES[1:]]
        wanted = client.number, *(place or (None, None)), None, *stones
        expect_numbers(report, wanted, f"its tile and Inventory after '{verb} {name}'")
        if abs(report.numbers[3] - held.get("food", 0)) > 1:
            raise Doubtful(f"'pin' to show {held.get('food')} food", report.numbers[3])


async def tiles(fixtures: Fixtures) -> str:
    names = await samples(fixtures)
    async with fixtures.watched(food=3 + len(names)) as (viewer, client):
        place = await viewer.place_of(client)
        if place[0] == place[1]:  # There, x and y could be swapped unseen.
            await client.move("Forward")
            place = await viewer.place_of(client)
        with fixtures.context.part():
            for name, verb in ((name, verb) for name in names for verb in _VERBS):
                await _compare_tile(viewer, client, verb, name, place)
        return "'bct' agrees with Look"


async def _compare_tile(
    viewer: RawSpectator, client: RawClient, verb: str, name: str, place: Point
) -> None:
    known, query = viewer.world.tiles, f"bct {place[0]} {place[1]}"
    before = read_tiles(await client.look(), 0)[0].stock
    known.pop(place, None)
    await _do(client, verb, name)
    await viewer.catch_up()
    pushed = known.pop(place, None)
    viewer.ask(query)
    await viewer.until(lambda: place in known, client.context.seconds(2))
    await viewer.catch_up()
    asked = known.get(place)
    most = read_tiles(await client.look(), 0)[0].stock
    if pushed is None:
        client.context.note(Warn(f"'bct' unasked after a {verb}", "none"))
    if asked is None and pushed is None:
        raise Blocked(f"{query!r} is not answered", "spectator-queries")
    # Anything may grow between the two Looks.
    gain = 1 if verb == "Set" else -1
    least = rules.common(most, rules.changed(before, RESOURCES.index(name), gain))
    for how, stock in (("asked for", asked), (f"sent after '{verb} {name}'", pushed)):
        if stock and (any(rules.lacking(least, stock)) or any(rules.lacking(stock, most))):
            expected = f"the {query!r} {how} to hold what Look shows: {rules.in_words(most)}"
            raise Doubtful(expected, rules.in_words(stock))
