"""Inputs that are known to crash servers. The runner sees whether the server lives on."""

import asyncio

from console.zappy.check.fixtures import Bench
from console.zappy.check.verdicts import Warn


async def bare_broadcast(bench: Bench) -> str:
    probe = await bench.player()
    await probe.ask("Broadcast")
    return "it survives a Broadcast with no text"


async def tile_off_the_map(bench: Bench) -> str:
    probe, watcher = await bench.player(), await bench.spectator()
    since, watcher.quoted = watcher.count, True
    watcher.ask(f"bct {probe.torus.width + 89} {probe.torus.height + 89}")
    if not await watcher.awaits(since, "sbp"):
        raise Warn("'sbp' for a tile off the map", "no such answer")
    return "it refuses a tile off the map"


async def fork_while_watched(bench: Bench) -> str:
    probe = await bench.player()
    await bench.spectator()
    await probe.ask("Fork")
    return "it survives a Fork with a spectator on"


async def leave_after_refusal(bench: Bench) -> str:
    leaver = await bench.player("B", 0)
    await bench.stranger("X", "no-such-team").knock()
    leaver.close()
    bench.trial.last_input = "B's leaving, while a refused connection was open"
    await asyncio.sleep(bench.trial.seconds(10))
    return "it survives a player's leaving after a refused login"
