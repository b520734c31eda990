"""Inputs that are known to crash servers. The runner sees whether the server lives on."""

import asyncio

from console.zappy.check.context import Input
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.verdicts import Warn
from console.zappy.rules import STEP_UNITS


async def _bare(fixtures: Fixtures, *verbs: str) -> None:
    client = await fixtures.player()
    for verb in verbs:
        client.send(verb)
        await client.until(lambda: client.replies, fixtures.context.seconds(2 * STEP_UNITS))
        await client.flush()


async def bare_broadcast(fixtures: Fixtures) -> str:
    await _bare(fixtures, "Broadcast")
    return "it survives a Broadcast with no text"


async def bare_take(fixtures: Fixtures) -> str:
    await _bare(fixtures, "Take", "Set")
    return "it survives a Take and a Set with no object"


async def tile_off_the_map(fixtures: Fixtures) -> str:
    client, viewer = await fixtures.player(), await fixtures.spectator()
    since, viewer.quoted = viewer.count, True
    viewer.ask(f"bct {client.torus.width + 89} {client.torus.height + 89}")
    if not await viewer.awaits(since, "sbp"):
        raise Warn("'sbp' for a tile off the map", "no such answer")
    return "it refuses a tile off the map"


async def fork_while_watched(fixtures: Fixtures) -> str:
    client = await fixtures.player()
    await fixtures.spectator()
    await client.ask("Fork")
    return "it survives a Fork with a spectator on"


async def leave_after_refusal(fixtures: Fixtures) -> str:
    leaver = await fixtures.player("B", 0)
    await fixtures.new_client("X", "no-such-team").log_in()
    leaver.close()
    fixtures.context.last_input = Input("B's leaving, while a refused connection was open")
    await asyncio.sleep(fixtures.context.seconds(10))
    return "it survives a player's leaving after a refused login"


async def speed_zero(fixtures: Fixtures) -> str:
    client, viewer = await fixtures.player(), await fixtures.spectator()
    since, viewer.quoted = viewer.count, True
    viewer.ask("sst 0")
    refused = await viewer.awaits(since, "sbp", "suc")
    try:
        client.send("Look")
        fixtures.context.last_input = Input("'sst 0'", "the spectator")
        await client.reply("Look, after 'sst 0'", STEP_UNITS)
    finally:
        if not (refused or viewer.link.closed) and fixtures.context.stated:
            viewer.link.send(f"sst {fixtures.context.stated}".encode())
            fixtures.context.last_input = Input("'sst 0'", "the spectator")
    if not refused:
        raise Warn("'sbp' for 'sst 0'", "no such answer")
    return "it refuses a speed of 0"
