"""Rules that hold each GRAPHIC event against what a player did.

What a spectator can also ask for (`ppo`, `plv`, `pin`, `bct`) is a warning if it is not pushed.
"""

from collections.abc import Sequence

from console.zappy.check.fixtures import Fixtures
from console.zappy.check.rules import joining
from console.zappy.check.verdicts import Blocked, Fail, Flaw, Skip, Warn
from console.zappy.spectator.protocol import Report


def expect_numbers(
    report: Report, wanted: Sequence[int | None], meaning: str, verdict: type[Fail] = Fail
) -> None:
    """Fail unless the line's numbers start with these; None stands for any."""
    if any(w is not None and w != n for w, n in zip(wanted, report.numbers, strict=False)):
        shown = " ".join("_" if number is None else str(number) for number in wanted)
        seen = " ".join(map(str, report.numbers))
        raise verdict(f"'{report.word} {shown}': {meaning}", f"'{report.word} {seen}'")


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
        expected = f"'pnw' to end with the team, {second.team!r}"
        fixtures.context.note(Flaw(expected, repr(report.text)))
    # C has never walked, but may have turned.
    pose = await viewer.locate(second)
    x, y = pose[0] if pose else (None, None)
    facing = pose[1] if pose and not second.spent else None
    meaning = "the id, tile, facing and level of a newcomer"
    expect_numbers(report, (None, x, y, facing, 1), meaning, Flaw)
    return "'pnw' announces a newcomer"


async def broadcast(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        since = viewer.count
        if (reply := await client.say("word")) and reply.text.strip() == "ko":
            raise Blocked("'Broadcast word' got 'ko'", "broadcast")
        await client.move("Right")
        report = await viewer.event(since, "pbc", "a player broadcasts")
        with fixtures.context.part():
            expect_numbers(report, [client.number], "the speaker")
        if report.text.strip('"') != "word":
            raise Fail("'pbc #n word' on a line of its own", repr(report.text[:60]))
        since = viewer.count
        if fixtures.has_time and (reply := await client.say("two words")) and reply.text != "ko":
            spaced = await viewer.awaits(since, "pbc")
            if spaced and spaced.text.strip('"') != "two words":
                raise Warn("'pbc #n two words'", repr(spaced.text[:60]))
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
        pose, since = await viewer.locate(client), viewer.count
        eggs = set(viewer.world.eggs)
        await client.ask_each(["Fork", "Look"])  # A server may reply first, and lay afterwards.
        with fixtures.context.part():
            forks = await viewer.event(since, "pfk", "a player forks")
            expect_numbers(forks, [client.number], "the layer")
        laid = await viewer.event(since, "enw", "an egg is laid")
        if laid.numbers[0] in eggs:
            seen = f"#{laid.numbers[0]} twice"
            fixtures.context.note(Fail("an id of its own for each egg", seen))
        wanted = None, client.number, *(pose[0] if pose else ())
        expect_numbers(laid, wanted, "the egg, its layer and its tile")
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
        if eggs and eggs[used] != place:
            expected = f"'ebo' to name an egg on {place[0]},{place[1]}, where the player hatched"
            verdict = Fail if place in eggs.values() else Warn
            raise verdict(expected, f"#{used}, from {eggs[used][0]},{eggs[used][1]}")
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
                raise Fail("no 'edi' for an egg whose slot remains", "one", "fork")
            raise Skip("Eject destroyed no egg, as `eject-egg` says")
        await viewer.event(since, "edi", "Eject destroys an egg")
        if laid and not await viewer.awaits(since, "edi", about=laid.numbers[0]):
            raise Fail(f"'edi #{laid.numbers[0]}'", "another egg's id")
        return "'edi' names the egg that Eject destroyed"
