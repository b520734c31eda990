"""Inputs that are known to crash servers. The runner sees whether the server lives on."""

import asyncio

from console.zappy.check.context import Input
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.rules.spectator import expect_refusal
from console.zappy.check.verdicts import Warn
from console.zappy.rules import STEP_UNITS

_LONG_LINES = (300, 1100, 5000)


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
    await _bare(fixtures, "Take", "Set", "Take ", " ")
    return "it survives a Take and a Set with no object"


async def long_line(fixtures: Fixtures) -> str:
    await fixtures.player()  # It can fork for the players who come later.
    client = await fixtures.player("B", 0)
    for length in _LONG_LINES:
        client.link.send(client.in_its_language("Broadcast x").ljust(length, b"x"))
        await client.until(lambda: client.replies, fixtures.context.seconds(2 * STEP_UNITS))
    client.close()  # A server may well hang up on such a player.
    fixtures.context.last_input = Input(f"a Broadcast of up to {length} bytes", client.name)
    return "it survives a Broadcast of thousands of bytes"


async def _refuses(fixtures: Fixtures, *queries: str) -> None:
    viewer = await fixtures.spectator()
    viewer.quoted = True
    for query in queries:
        await expect_refusal(viewer, query, "sbp", Warn)
        if viewer.link.closed:
            raise Warn(f"the spectator to be kept after {query!r}", "its connection close")


async def bad_query(fixtures: Fixtures) -> str:
    await fixtures.player()
    leaver = await fixtures.player("B", 0)
    prefix = (await fixtures.spectator()).world.id_prefix or ""
    leaver.close()
    await asyncio.sleep(fixtures.context.seconds(STEP_UNITS))
    gone = [] if leaver.number is None else [f"ppo {prefix}{leaver.number}"]
    await _refuses(fixtures, *gone, "bct", "bct 1", "bct x y", "ppo", "plv", "pin", "pin #x", "sst")
    if viewer := fixtures.watching:
        for line in (b"", b" ", b"x" * _LONG_LINES[-1]):
            viewer.link.send(line)
            await asyncio.sleep(fixtures.context.seconds(2))
    return "it refuses queries with missing or senseless arguments"


async def tile_off_the_map(fixtures: Fixtures) -> str:
    torus = (await fixtures.player()).torus
    places = (torus.width, 0), (0, torus.height), (-1, -1), (torus.width + 89, torus.height + 89)
    await _refuses(fixtures, *(f"bct {x} {y}" for x, y in places))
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


async def leave_at_login(fixtures: Fixtures) -> str:
    for said in (b"", fixtures.teams[0].encode()[:1], b"\n"):
        client = fixtures.new_client("X", "")
        await client.be_greeted()
        if said:
            client.link.send_piece(said)
        client.close()
        await asyncio.sleep(fixtures.context.seconds(2))
    await (await fixtures.player(food=0)).ask("Look")
    return "it survives a connection that leaves before it has named a team"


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
