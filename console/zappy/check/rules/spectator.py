"""Rules about the GRAPHIC protocol."""

from collections import Counter

from console.errors import LinkError
from console.grammar import counted
from console.zappy.check.fixtures import Fixtures, told_size
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.verdicts import Blocked, Doubtful, Fail, Flaw, Warn
from console.zappy.geometry import HEADINGS, Point
from console.zappy.rules import SPECTATOR_TEAM, STEP_UNITS
from console.zappy.spectator.protocol import parse_report


async def greeting(fixtures: Fixtures) -> str:
    if fixtures.no_viewer:
        seen = "no map size; if GRAPHIC is not written yet, use --skip 'spectator-*'"
        fell = fixtures.context.spectator_crash
        raise Fail("GRAPHIC to be taken as a spectator", f"a crash: {fell}" if fell else seen)
    viewer, client = await fixtures.spectator(), await fixtures.player(food=0)
    world, context = viewer.world, fixtures.context
    context.quote(f"spectator ← {line}" for line in list(viewer.lines)[:8])
    size = fixtures.map_size() or told_size(client)
    if size and world.torus and world.torus != size:
        seen = f"'msz {world.torus.width} {world.torus.height}'"
        context.note(Fail(f"'msz {size.width} {size.height}'", seen))
    if world.frequency not in (None, context.stated):
        context.note(Flaw(f"'sgt {context.stated}', as -f said", f"'sgt {world.frequency}'"))
    if viewer.lines and not parse_report(viewer.lines[0]):
        context.note(Warn("'msz X Y' first", repr(viewer.lines[0])))
    eggs = Counter(report.numbers[0] for report in viewer.reports(0, "enw"))
    if len(eggs) < eggs.total() / 2:
        seen = f"{counted(len(eggs), 'id')} for {eggs.total()} eggs"
        context.note(Flaw("an id of its own for each egg at the start", seen))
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
        if len(set(names)) < len(names):
            fixtures.context.note(Warn("'tna' to list each team once", ", ".join(names)))
        if internal or not set(fixtures.teams) <= set(names):
            raise Fail("'tna' to list the teams and nothing else", ", ".join(names) or "none")
        return f"'tna' lists {', '.join(names)}"


async def queries(fixtures: Fixtures) -> str:
    context = fixtures.context
    async with fixtures.watched(by_id=False) as (viewer, client):
        with context.part():
            await viewer.tiles()
        for x, y in ((client.torus.width - 1, 0), (0, client.torus.height - 1)):
            viewer.world.tiles.pop((x, y), None)
            viewer.ask(f"bct {x} {y}")
            await viewer.catch_up()
            if (x, y) not in viewer.world.tiles:
                context.note(Flaw(f"an answer to 'bct {x} {y}'", "none for that tile"))
        since = viewer.count
        viewer.link.send(b"sgt", b"msz")
        if await viewer.awaits(since, "sgt") and not await viewer.until(
            lambda: viewer.reports(since, "msz"), context.patience(0) / 2
        ):
            context.note(Flaw("an answer to each of two queries in one write", "one"))
    async with fixtures.watched() as (viewer, client):
        assert client.number is not None
        for word, fields in (("ppo", 4), ("plv", 2), ("pin", 10)):
            since = viewer.count
            report = await viewer.query(word, client.number)
            answers = [line for line in viewer.since(since) if line.startswith(f"{word} ")]
            verdict = Fail if word == "ppo" else Flaw  # Other rules find players by `ppo` alone.
            if not answers:
                context.note(verdict(f"an answer to '{word}' for a living player", "none"))
            elif len(answers[-1].split()) != fields + 1:
                context.note(verdict(f"{fields} fields after '{word}'", repr(answers[-1])))
            elif not report:
                context.note(verdict(f"'{word}' of player {client.number}", repr(answers[-1])))
        if not viewer.world.id_prefix:
            raise Warn("ids written '#n'", "bare numbers")
        return "bct, mct, ppo, plv and pin are answered"


async def moves(fixtures: Fixtures) -> str:
    context = fixtures.context
    async with fixtures.watched() as (viewer, client):
        for command in ("Forward", "Left", "Right"):
            await viewer.catch_up()
            since = viewer.count
            await client.move(command)
            pushed = await viewer.awaits(since, "ppo", about=client.number)
            if not pushed:
                context.note(Warn(f"'ppo' unasked after {command}", "none"))
            elif pose := await viewer.locate(client):
                with context.part():
                    expect_numbers(pushed, (None, *pose[0], pose[1]), f"where {command} led")
        facings, steps = [], {}
        for _ in range(4):
            before = await viewer.locate(client)
            await client.move("Forward")
            after = await viewer.locate(client)
            if not (before and after):
                raise Blocked("'ppo' is not answered", "spectator-queries")
            facings.append(before[1])
            steps[before[1]] = client.torus.offset(before[0], after[0])
            await client.move("Right")
        if [(facings[0] + turn - 1) % 4 + 1 for turn in range(4)] != facings:
            raise Fail("facings from 1 to 4, rising with each Right", facings)
        if min(client.torus.width, client.torus.height) > 2:
            steps = dict(sorted(steps.items()))
            if sorted(steps.values()) != sorted(HEADINGS):
                raise Fail("one tile's step in each of four directions", steps)
            if list(steps.values()) != list(HEADINGS):
                raise Warn("facing 1 to step to y - 1, and 2 to x + 1", steps)
        return "moves and facings are reported rightly"


async def several(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (first, client):
        await client.move("Forward")
        pose = await first.locate(client)
        try:
            second = await fixtures.new_spectator()
        except LinkError:
            raise Fail("a second spectator to be taken", "no map size for it") from None
        try:
            with fixtures.context.part():
                _judge_late_greeting(first, second, client, pose)
            await _all_hear(client, {"first": first, "second": second})
        finally:
            since = first.count
            second.close()
        await client.ask("Look")
        await _all_hear(client, {"remaining": first})
        if first.reports(since, "pdi", about=client.number) and client.alive:
            raise Fail("no 'pdi' for a living player when a spectator leaves", "one")
        return "two spectators are told the same, and one may leave"


def _judge_late_greeting(
    first: RawSpectator, late: RawSpectator, client: RawClient, pose: tuple[Point, int] | None
) -> None:
    if client.number is None:
        raise Blocked("no 'pnw' gave the player's id", "spectator-join")
    if missing := first.world.eggs.keys() - late.world.eggs.keys():
        seen = f"none for {len(missing)} of {len(first.world.eggs)}"
        client.context.note(Warn("a late spectator to get 'enw' for each egg", seen))
    if not (told := late.reports(0, "pnw", about=client.number)):
        raise Fail("a late spectator to get 'pnw' for those who play", "none")
    if pose and client.announced and client.announced.numbers[4] == 1:
        wanted = None, *pose[0], None, client.level
        expect_numbers(told[0], wanted, "for a late spectator, where the player is by now")


async def _all_hear(client: RawClient, viewers: dict[str, RawSpectator]) -> None:
    """Each must hear of something that the player does. Which events there are is for others."""
    marks = {name: viewer.count for name, viewer in viewers.items()}
    await client.say("both")
    await client.move("Forward")
    for name, viewer in viewers.items():
        if not await viewer.awaits(marks[name], "pbc", "ppo"):
            seen = "its connection close" if viewer.link.closed else "none"
            cause = "spectator-broadcast" if name == "first" else ""
            raise Fail(f"'pbc' for the {name} spectator", seen, cause)


async def speed(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, client):
        usual = fixtures.context.stated or round(1 / fixtures.context.unit)
        # Slower, so that nobody starves and a busy machine cannot be the reason.
        slower = usual // 4 or 2
        try:
            since = viewer.count
            viewer.ask(f"sst {slower}")
            confirmed = await viewer.awaits(since, "sst", "sgt")
            await viewer.catch_up()
            since = viewer.count
            viewer.ask("sgt")
            told = await viewer.awaits(since, "sgt")
            if not confirmed:
                fixtures.context.note(Fail(f"'sst {slower}' to be answered", "no 'sst' or 'sgt'"))
            if not told:
                fixtures.context.note(Fail("'sgt' when it is asked for", "none"))
            for report in filter(None, (confirmed, told)):
                with fixtures.context.part():
                    expect_numbers(report, [slower], "the frequency that was set")
            began = fixtures.context.journal.now()
            await client.ask_each(["Look"] * 4)
            took = (fixtures.context.journal.now() - began) * slower
        finally:
            if not viewer.link.closed:
                viewer.ask(f"sst {usual}")
                await viewer.catch_up()
        if took < 2.4 * STEP_UNITS:
            seen = f"four commands in {took:.0f} units"
            raise Doubtful(f"the game to run at f={slower}", seen, "timing")
        return "'sst' changes the speed"


async def errors(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, _):
        nobody = f"{viewer.world.id_prefix or ''}9999"
        for query in ("dance", f"ppo {nobody}", f"plv {nobody}", f"pin {nobody}"):
            await expect_refusal(viewer, query, "suc" if query == "dance" else "sbp", Fail)
        if fixtures.has_time:  # It crashes some servers.
            await expect_refusal(viewer, "", "suc", Warn)
        return "an unknown query gets 'suc', and a bad argument 'sbp'"


async def expect_refusal(viewer: RawSpectator, query: str, word: str, verdict: type[Fail]) -> None:
    """Notes `verdict` if the query is not refused, and a warning for the other word of refusal."""
    since = viewer.count
    viewer.ask(query)
    if not (report := await viewer.awaits(since, "suc", "sbp")):
        viewer.context.note(verdict(f"{word!r} for {query[:40]!r}", "no refusal"))
    elif report.word != word:
        viewer.context.note(Warn(f"{word!r} for {query[:40]!r}", repr(report.word)))


async def lines(fixtures: Fixtures) -> str:
    async with fixtures.watched(by_id=False) as (viewer, client):
        await client.say("word")
        await client.move("Right")
        await viewer.catch_up()
    fixtures.context.transcript.clear()
    for wrong in fixtures.context.wrong_lines.against_spectators():
        fixtures.context.note(wrong)
    return "every line is well formed, and can be true"
