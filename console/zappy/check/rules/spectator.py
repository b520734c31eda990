"""Rules about the GRAPHIC protocol."""

from itertools import takewhile

from console.errors import LinkError
from console.zappy.check.fixtures import Fixtures, told_size
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Flaw, Warn
from console.zappy.geometry import HEADINGS
from console.zappy.rules import SPECTATOR_TEAM, STEP_UNITS
from console.zappy.spectator.protocol import parse_report


async def greeting(fixtures: Fixtures) -> str:
    if fixtures.no_viewer:
        seen = "no map size; if GRAPHIC is not written yet, use --skip 'spectator-*'"
        fell = fixtures.context.spectator_crash
        raise Fail("GRAPHIC to be taken as a spectator", f"a crash: {fell}" if fell else seen)
    viewer, client = await fixtures.spectator(), await fixtures.player()
    world, context = viewer.world, fixtures.context
    context.quote(f"spectator ← {line}" for line in list(viewer.lines)[:8])
    size = fixtures.map_size() or told_size(client)
    if size and world.torus and world.torus != size:
        seen = f"'msz {world.torus.width} {world.torus.height}'"
        raise Fail(f"'msz {size.width} {size.height}'", seen)
    if world.frequency not in (None, context.stated):
        raise Fail(f"'sgt {context.stated}', as -f said", f"'sgt {world.frequency}'")
    if viewer.lines and not parse_report(viewer.lines[0]):
        raise Warn("'msz X Y' first", repr(viewer.lines[0]))
    tiles = client.torus.width * client.torus.height
    if len(world.tiles) < min(tiles, 40_000) or not world.frequency or not world.teams:
        seen = f"{len(world.tiles)} tiles, f={world.frequency} and {len(world.teams)} teams"
        raise Warn(f"{tiles} tiles, the frequency and the teams, unasked", seen)
    return "size, frequency, tiles and teams come unasked"


async def teams(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, _):
        since = viewer.count
        viewer.ask("tna")
        await viewer.catch_up()
        names = [r.text for r in map(parse_report, viewer.since(since)) if r and r.word == "tna"]
        internal = [name for name in names if name == SPECTATOR_TEAM or name.startswith("-")]
        if internal or not set(fixtures.teams) <= set(names):
            raise Fail("'tna' to list the teams and nothing else", ", ".join(names) or "none")
        return f"'tna' lists {', '.join(names)}"


async def queries(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        assert client.number is not None
        for word, fields in (("ppo", 4), ("plv", 2), ("pin", 10)):
            since = viewer.count
            await viewer.query(word, client.number)
            answers = [line for line in viewer.since(since) if line.startswith(f"{word} ")]
            verdict = Fail if word == "ppo" else Flaw  # Other rules find players by `ppo` alone.
            if not answers:
                raise verdict(f"an answer to '{word}' for a living player", "none")
            if len(answers[-1].split()) != fields + 1:
                raise verdict(f"{fields} fields after '{word}'", repr(answers[-1]))
        await viewer.tiles()
        if not viewer.world.id_prefix:
            raise Warn("ids written '#n'", "bare numbers")
        return "ppo, plv, pin and mct are answered"


async def moves(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (viewer, client):
        since, facings = viewer.count, []
        await client.move("Forward")
        pushed = await viewer.awaits(since, "ppo", about=client.number)
        if pushed and (pose := await viewer.locate(client)):
            expect_numbers(pushed, (None, *pose[0], pose[1]), "where the step led")
        steps = {}
        for _ in range(4):
            before = await viewer.locate(client)
            await client.move("Forward")
            after = await viewer.locate(client)
            if not (before and after):
                raise Blocked("'ppo' is not answered")
            facings.append(before[1])
            steps[before[1]] = client.torus.offset(before[0], after[0])
            await client.move("Right")
        if [(facings[0] + turn - 1) % 4 + 1 for turn in range(4)] != facings:
            raise Fail("facings from 1 to 4, rising with each Right", facings)
        if min(client.torus.width, client.torus.height) > 2:
            if sorted(steps.values()) != sorted(HEADINGS):
                raise Fail("one tile's step in each of four directions", steps)
            if [steps[facing] for facing in (1, 2, 3, 4)] != list(HEADINGS):
                raise Warn("facing 1 to step to y - 1, and 2 to x + 1", steps)
        if not pushed:
            raise Warn("'ppo' unasked after a move", "none")
        return "moves and facings are reported rightly"


async def several(fixtures: Fixtures) -> str:
    async with fixtures.watched() as (first, client):
        try:
            second = await fixtures.new_spectator()
        except LinkError:
            raise Fail("a second spectator to be taken", "no map size for it") from None
        try:
            if client.number not in second.world.players:
                raise Fail("a late spectator to get 'pnw' for those who play", "none")
            await _all_hear(client, {"first": first, "second": second})
        finally:
            second.close()
        await client.ask("Look")
        await _all_hear(client, {"remaining": first})
        return "two spectators are told the same, and one may leave"


async def _all_hear(client: RawClient, viewers: dict[str, RawSpectator]) -> None:
    marks = {name: viewer.count for name, viewer in viewers.items()}
    await client.say("both")
    for name, viewer in viewers.items():
        if not await viewer.awaits(marks[name], "pbc"):
            seen = "its connection close" if viewer.link.closed else "none"
            raise Fail(f"'pbc' for the {name} spectator", seen)


async def speed(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, client):
        usual = viewer.world.frequency or round(1 / fixtures.context.unit)
        # Slower, so that nobody starves and a busy machine cannot be the reason.
        slower = usual // 4 or 2
        try:
            since = viewer.count
            viewer.ask(f"sst {slower}")
            confirmed = await viewer.awaits(since, "sst", "sgt")
            await viewer.catch_up()
            since = viewer.count
            viewer.ask("sgt")
            told = await viewer.event(since, "sgt", "it is asked for")
            began = fixtures.context.journal.now()
            await client.ask_each(["Look"] * 4)
            took = (fixtures.context.journal.now() - began) * slower
        finally:
            if not viewer.link.closed:
                viewer.ask(f"sst {usual}")
                await viewer.catch_up()
        if not confirmed:
            raise Fail(f"'sst {slower}' to be answered", "no 'sst' or 'sgt'")
        for report in (confirmed, told):
            expect_numbers(report, [slower], "the frequency that was set")
        if took < 2.4 * STEP_UNITS:
            raise Doubtful(f"the game to run at f={slower}", f"four commands in {took:.0f} units")
        return "'sst' changes the speed"


async def errors(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, _):
        for query, word in (("dance", "suc"), (f"ppo {viewer.world.id_prefix or ''}9999", "sbp")):
            since = viewer.count
            viewer.ask(query)
            if not (report := await viewer.awaits(since, "suc", "sbp")):
                raise Fail(f"{word!r} for {query!r}", "no refusal")
            if report.word != word:
                raise Warn(f"{word!r} for {query!r}", repr(report.word))
        return "an unknown query gets 'suc', and a bad argument 'sbp'"


async def lines(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, client):
        await client.say("word")
        await client.move("Right")
        await viewer.catch_up()
        # `spectator-greeting` has judged what came before the map's size.
        early = set(takewhile(lambda line: not line.startswith("msz"), viewer.lines))
        if wrong := [(line, why) for line, why in viewer.violations if line not in early]:
            fixtures.context.quote(f"spectator ← {line}" for line, _ in wrong)
            raise Fail("only lines that can be true", wrong[0][1])
        return "every line is well formed, and can be true"
