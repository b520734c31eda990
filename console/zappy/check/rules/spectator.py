"""Rules about the GRAPHIC protocol."""

import contextlib
from collections.abc import AsyncIterator

from console.zappy.check.fixtures import Bench
from console.zappy.check.raw_client import Probe, Watcher
from console.zappy.check.verdicts import Fail, Skip, Warn
from console.zappy.geometry import HEADINGS
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator_protocol import parse_report


@contextlib.asynccontextmanager
async def _watched(bench: Bench) -> AsyncIterator[tuple[Watcher, Probe]]:
    if not bench.watcher:
        raise Skip("the server takes no GRAPHIC spectator")
    watcher, probe = bench.watcher, await bench.player()
    if watcher.link.closed:
        raise Fail("the spectator to stay connected", "the server drop it")
    bench.trial.transcript.clear()
    watcher.quoted = True
    try:
        yield watcher, probe
    finally:
        watcher.quoted = False


async def greeting(bench: Bench) -> str:
    async with _watched(bench) as (watcher, probe):
        world = watcher.world
        bench.trial.transcript.extend(f"spectator ← {line}" for line in list(watcher.lines)[:8])
        if world.torus != probe.torus:
            raise Fail(f"'msz {probe.torus.width} {probe.torus.height}'", "another size")
        if watcher.lines and not parse_report(watcher.lines[0]):
            raise Warn("'msz X Y' first", repr(watcher.lines[0]))
        tiles = probe.torus.width * probe.torus.height
        if len(world.tiles) < min(tiles, 40_000) or not world.frequency or not world.teams:
            seen = f"{len(world.tiles)} tiles, f={world.frequency} and {len(world.teams)} teams"
            raise Warn(f"{tiles} tiles, the frequency and the teams, unasked", seen)
        return "size, frequency, tiles and teams come unasked"


async def teams(bench: Bench) -> str:
    async with _watched(bench) as (watcher, _):
        since = watcher.count
        watcher.ask("tna")
        await watcher.catch_up()
        names = [r.text for r in map(parse_report, watcher.since(since)) if r and r.word == "tna"]
        internal = [name for name in names if name == SPECTATOR_TEAM or name.startswith("-")]
        if internal or not set(bench.teams) <= set(names):
            raise Fail("'tna' to list the teams and nothing else", ", ".join(names) or "none")
        return f"'tna' lists {', '.join(names)}"


async def queries(bench: Bench) -> str:
    async with _watched(bench) as (watcher, probe):
        if probe.number is None:
            raise Fail("'pnw' when a player joins", "none")
        for word, fields in (("ppo", 4), ("plv", 2), ("pin", 10)):
            since = watcher.count
            await watcher.query(word, probe.number)
            answers = [line for line in watcher.since(since) if line.startswith(f"{word} ")]
            if not answers:
                raise Fail(f"an answer to '{word}' for a living player", "none")
            if len(answers[-1].split()) != fields + 1:
                raise Fail(f"{fields} fields after '{word}'", repr(answers[-1]))
        watcher.world.tiles.clear()
        watcher.ask("mct")
        tiles = min(probe.torus.width * probe.torus.height, 40_000)
        told, patience = watcher.world.tiles, bench.trial.timeout
        if not (
            await watcher.until(lambda: told, patience / 3)
            and await watcher.until(lambda: len(told) >= tiles, patience)
        ):
            raise Fail(f"{tiles} tiles for 'mct'", len(told))
        if not watcher.world.id_prefix:
            raise Warn("ids written '#n'", "bare numbers")
        return "ppo, plv, pin and mct are answered"


async def moves(bench: Bench) -> str:
    async with _watched(bench) as (watcher, probe):
        since, facings = watcher.count, []
        await probe.move("Forward")
        pushed = await watcher.awaits(since, "ppo", about=probe.number)
        steps = {}
        for _ in range(4):
            before = await watcher.locate(probe)
            await probe.move("Forward")
            after = await watcher.locate(probe)
            if not (before and after):
                raise Skip("'ppo' is not answered")
            facings.append(before[1])
            steps[before[1]] = probe.torus.offset(before[0], after[0])
            await probe.move("Right")
        if [(facings[0] + turn - 1) % 4 + 1 for turn in range(4)] != facings:
            raise Fail("facings from 1 to 4, rising with each Right", facings)
        if min(probe.torus.width, probe.torus.height) > 2:
            if sorted(steps.values()) != sorted(HEADINGS):
                raise Fail("one tile's step in each of four directions", steps)
            if [steps[facing] for facing in (1, 2, 3, 4)] != list(HEADINGS):
                raise Warn("facing 1 to step to y - 1, and 2 to x + 1", steps)
        if not pushed:
            raise Warn("'ppo' unasked after a move", "none")
        return "moves and facings are reported rightly"


async def lines(bench: Bench) -> str:
    async with _watched(bench) as (watcher, probe):
        since = watcher.count
        await probe.say("word")
        await probe.move("Right")
        watcher.ask("sgt")
        spoken = await watcher.awaits(since, "pbc")
        if spoken and spoken.text.strip('"') != "word":
            raise Fail("'pbc #n word' on a line of its own", repr(spoken.text[:60]))
        await watcher.awaits(since, "sgt")
        if strange := [line for line in watcher.since(since) if not parse_report(line)]:
            raise Fail("only lines of the spectator protocol", repr(strange[0][:60]))
        if not spoken:
            raise Warn("'pbc' for a broadcast", "none")
        return "a broadcast is reported, and every line is well formed"
