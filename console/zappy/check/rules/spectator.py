"""Rules about the GRAPHIC protocol."""

import contextlib
from collections.abc import AsyncIterator

from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient, RawSpectator
from console.zappy.check.verdicts import Fail, Skip, Warn
from console.zappy.geometry import HEADINGS
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator_protocol import parse_report


@contextlib.asynccontextmanager
async def _watched(fixtures: Fixtures) -> AsyncIterator[tuple[RawSpectator, RawClient]]:
    if not fixtures.viewer:
        raise Skip("the server takes no GRAPHIC spectator")
    viewer, client = fixtures.viewer, await fixtures.player()
    if viewer.link.closed:
        raise Fail("the spectator to stay connected", "the server drop it")
    fixtures.context.transcript.clear()
    viewer.quoted = True
    try:
        yield viewer, client
    finally:
        viewer.quoted = False


async def greeting(fixtures: Fixtures) -> str:
    async with _watched(fixtures) as (viewer, client):
        world = viewer.world
        fixtures.context.transcript.extend(f"spectator ← {line}" for line in list(viewer.lines)[:8])
        if world.torus != client.torus:
            raise Fail(f"'msz {client.torus.width} {client.torus.height}'", "another size")
        if viewer.lines and not parse_report(viewer.lines[0]):
            raise Warn("'msz X Y' first", repr(viewer.lines[0]))
        tiles = client.torus.width * client.torus.height
        if len(world.tiles) < min(tiles, 40_000) or not world.frequency or not world.teams:
            seen = f"{len(world.tiles)} tiles, f={world.frequency} and {len(world.teams)} teams"
            raise Warn(f"{tiles} tiles, the frequency and the teams, unasked", seen)
        return "size, frequency, tiles and teams come unasked"


async def teams(fixtures: Fixtures) -> str:
    async with _watched(fixtures) as (viewer, _):
        since = viewer.count
        viewer.ask("tna")
        await viewer.catch_up()
        names = [r.text for r in map(parse_report, viewer.since(since)) if r and r.word == "tna"]
        internal = [name for name in names if name == SPECTATOR_TEAM or name.startswith("-")]
        if internal or not set(fixtures.teams) <= set(names):
            raise Fail("'tna' to list the teams and nothing else", ", ".join(names) or "none")
        return f"'tna' lists {', '.join(names)}"


async def queries(fixtures: Fixtures) -> str:
    async with _watched(fixtures) as (viewer, client):
        if client.number is None:
            raise Fail("'pnw' when a player joins", "none")
        for word, fields in (("ppo", 4), ("plv", 2), ("pin", 10)):
            since = viewer.count
            await viewer.query(word, client.number)
            answers = [line for line in viewer.since(since) if line.startswith(f"{word} ")]
            if not answers:
                raise Fail(f"an answer to '{word}' for a living player", "none")
            if len(answers[-1].split()) != fields + 1:
                raise Fail(f"{fields} fields after '{word}'", repr(answers[-1]))
        viewer.world.tiles.clear()
        viewer.ask("mct")
        tiles = min(client.torus.width * client.torus.height, 40_000)
        told, patience = viewer.world.tiles, fixtures.context.timeout
        if not (
            await viewer.until(lambda: told, patience / 3)
            and await viewer.until(lambda: len(told) >= tiles, patience)
        ):
            raise Fail(f"{tiles} tiles for 'mct'", len(told))
        if not viewer.world.id_prefix:
            raise Warn("ids written '#n'", "bare numbers")
        return "ppo, plv, pin and mct are answered"


async def moves(fixtures: Fixtures) -> str:
    async with _watched(fixtures) as (viewer, client):
        since, facings = viewer.count, []
        await client.move("Forward")
        pushed = await viewer.awaits(since, "ppo", about=client.number)
        steps = {}
        for _ in range(4):
            before = await viewer.locate(client)
            await client.move("Forward")
            after = await viewer.locate(client)
            if not (before and after):
                raise Skip("'ppo' is not answered")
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


async def lines(fixtures: Fixtures) -> str:
    async with _watched(fixtures) as (viewer, client):
        since = viewer.count
        await client.say("word")
        await client.move("Right")
        viewer.ask("sgt")
        spoken = await viewer.awaits(since, "pbc")
        if spoken and spoken.text.strip('"') != "word":
            raise Fail("'pbc #n word' on a line of its own", repr(spoken.text[:60]))
        await viewer.awaits(since, "sgt")
        if strange := [line for line in viewer.since(since) if not parse_report(line)]:
            raise Fail("only lines of the spectator protocol", repr(strange[0][:60]))
        if not spoken:
            raise Warn("'pbc' for a broadcast", "none")
        return "a broadcast is reported, and every line is well formed"
