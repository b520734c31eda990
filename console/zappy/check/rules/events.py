"""Rules that hold each GRAPHIC event against what a player did.

What a spectator can also ask for (`ppo`, `plv`, `pin`, `bct`) is a warning if it is not pushed.
"""

from collections.abc import Sequence

from console.zappy import protocol, rules
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.rules import joining
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Skip, Warn
from console.zappy.player.remembered_map import read_tiles
from console.zappy.rules import RESOURCES
from console.zappy.spectator.protocol import Report


def expect_numbers(report: Report, wanted: Sequence[int | None], meaning: str) -> None:
    """Fail unless the line's numbers start with these; None stands for any."""
    if any(w is not None and w != n for w, n in zip(wanted, report.numbers, strict=False)):
        shown = " ".join("_" if number is None else str(number) for number in wanted)
        seen = " ".join(map(str, report.numbers))
        raise Fail(f"'{report.word} {shown}': {meaning}", f"'{report.word} {seen}'")


async def join(fixtures: Fixtures) -> str:
    viewer = await fixtures.spectator()
    first, second = await fixtures.player(), fixtures.players.get("C")
    if not (second and second.alive):
        second = await fixtures.player("C", 0)
    fixtures.context.quote([f"spectator ← {s}" for s in viewer.lines if s.startswith("pnw")])
    if not (first.announced and (report := second.announced)):
        raise Fail("'pnw' when a player joins", "none")
    if first.number == second.number:
        raise Fail("an id of its own for each player", f"#{first.number} twice")
    if report.text != second.team:
        raise Fail(f"'pnw' to end with the team, {second.team!r}", repr(report.text))
    # C has turned, but never walked.
    pose = await viewer.locate(second)
    x, y = pose[0] if pose else (None, None)
    expect_numbers(report, (None, x, y, None, 1), "the id, tile, facing and level of a newcomer")
    return "'pnw' announces a newcomer"


async def _handled(fixtures: Fixtures, verb: str, word: str) -> str:
    await (await fixtures.player()).find("linemate")
    async with fixtures.watched() as (viewer, client):
        for name in ("food", "linemate"):
            for each in ("Set", "Take"):
                since = viewer.count
                await client.expect(f"{each} {name}", "ok")
                if each == verb:
                    report = await viewer.event(since, word, f"a player does {verb}")
                    wanted = client.number, RESOURCES.index(name)
                    expect_numbers(report, wanted, f"the player, and the number of {name}")
        since = viewer.count
        if verb == "Set" or not await client.count_here("thystame"):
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
    await (await fixtures.player()).find("linemate")
    async with fixtures.watched() as (viewer, client):
        assert client.number is not None
        await client.ask("Set food")
        await viewer.catch_up()
        since = viewer.count
        await client.ask("Take food")
        pushed = await viewer.awaits(since, "pin", about=client.number)
        held, place = await client.inventory(), await viewer.place_of(client)
        if not (asked := await viewer.query("pin", client.number)):
            raise Blocked("'pin' is not answered")
        for report in filter(None, (asked, pushed)):
            stones = [held.get(name, 0) for name in RESOURCES[1:]]
            expect_numbers(report, (client.number, *place, None, *stones), "its tile and Inventory")
            if abs(report.numbers[3] - held.get("food", 0)) > 1:
                raise Doubtful(f"'pin' to show {held.get('food')} food", report.numbers[3])
        if not pushed:
            raise Warn("'pin' unasked after a Take", "none")
        return "'pin' agrees with Inventory"


async def tiles(fixtures: Fixtures) -> str:
    await (await fixtures.player()).find("linemate")
    async with fixtures.watched() as (viewer, client):
        place, known = await viewer.place_of(client), viewer.world.tiles
        known.pop(place, None)
        await client.ask_each(["Set food", "Set linemate"])
        await viewer.catch_up()
        pushed = known.pop(place, None)
        seen = read_tiles(await client.look(), 0)[0].stock
        viewer.ask(f"bct {place[0]} {place[1]}")
        await viewer.catch_up()
        asked = known.get(place)
        await client.ask_each(["Take food", "Take linemate"])
        if asked is None:
            raise Fail(f"an answer to 'bct {place[0]} {place[1]}'", "none for that tile")
        for stock in (asked, pushed or asked):
            if stock != seen:
                expected = f"'bct' to hold what Look shows: {rules.in_words(seen)}"
                raise Doubtful(expected, rules.in_words(stock))
        if pushed is None:
            raise Warn("'bct' unasked after a Set", "none")
        return "'bct' agrees with Look"


async def broadcast(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        since = viewer.count
        await client.say("word")
        await client.move("Right")
        report = await viewer.event(since, "pbc", "a player broadcasts")
        expect_numbers(report, [client.number], "the speaker")
        if report.text.strip('"') != "word":
            raise Fail("'pbc #n word' on a line of its own", repr(report.text[:60]))
        return "'pbc' tells who said what"


async def death(fixtures: Fixtures) -> str:
    viewer = await fixtures.spectator()
    starver = await fixtures.once(joining.starve)
    if starver.number is None:
        raise Blocked("no 'pnw' gave the player's id", "spectator-join")
    if starver.died is None and starver.ended is None:
        raise Blocked("the player did not starve", "starvation")
    if not await viewer.awaits(0, "pdi", about=starver.number):
        raise Fail(f"'pdi #{starver.number}' when it starves", "none")
    return "'pdi' tells of a death"


async def leave(fixtures: Fixtures) -> str:
    async with fixtures.watched("B") as (viewer, client):
        since = viewer.count
        client.close()
        await (await fixtures.player(food=0)).ask("Look")
        if not await viewer.awaits(since, "pdi", about=client.number):
            raise Fail(f"'pdi #{client.number}' when it disconnects", "none")
        return "'pdi' tells of a player's leaving"


async def fork(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        place, since = await viewer.place_of(client), viewer.count
        eggs = set(viewer.world.eggs)
        await client.ask_each(["Fork", "Look"])  # A server may reply first, and lay afterwards.
        expect_numbers(
            await viewer.event(since, "pfk", "a player forks"), [client.number], "the layer"
        )
        laid = await viewer.event(since, "enw", "an egg is laid")
        expect_numbers(laid, (None, client.number, *place), "the egg, its layer and its tile")
        if laid.numbers[0] in eggs:
            raise Fail("an id of its own for each egg", f"#{laid.numbers[0]} twice")
        return "'pfk' and 'enw' tell of an egg"


async def hatch(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        await fixtures.make_room(client.team)
    async with fixtures.watched() as (viewer, client):
        since, eggs = viewer.count, dict(viewer.world.eggs)
        newcomer = await fixtures.join("E")
        try:
            used = (await viewer.event(since, "ebo", "a player hatches")).numbers[0]
            place = await viewer.place_of(newcomer)
        finally:
            newcomer.close()
        if eggs and used not in eggs:
            raise Warn("'ebo' to name an egg that 'enw' announced", f"#{used}")
        if eggs and eggs[used] != place and place in eggs.values():
            raise Fail(f"'ebo' to name an egg on {place[0]},{place[1]}", f"#{used}, from elsewhere")
        return "'ebo' names the egg that hatched"


async def egg_destroyed(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        since = viewer.count
        await client.ask_each(["Fork", "Look"])
        laid = await viewer.awaits(since, "enw")
        before = await client.free_slots()
        await client.ask("Eject")
        if await client.free_slots() >= before:
            await viewer.catch_up()
            if viewer.reports(since, "edi"):
                raise Fail("no 'edi' for an egg whose slot remains", "one")
            raise Skip("Eject destroyed no egg, as `eject-egg` says")
        await viewer.event(since, "edi", "Eject destroys an egg")
        if laid and not await viewer.awaits(since, "edi", about=laid.numbers[0]):
            raise Fail(f"'edi #{laid.numbers[0]}'", "another egg's id")
        return "'edi' names the egg that Eject destroyed"
