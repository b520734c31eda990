"""The sandbox's sockets and clock."""

import asyncio

import pytest

from console.zappy.sandbox import server as server_module
from tests.support import run_cli, sandbox
from tests.zappy.clock import hurried
from tests.zappy.servers import netcat, running


@hurried
async def test_left_and_right_in_one_write():
    async with running() as server, netcat(server.address, "red") as peer:
        peer.say("Left", "Right", "Inventory\r")
        assert (await peer.hear_until("["))[:4] == ["5", "10 10", "ok", "ok"]


@hurried
async def test_a_refused_client_may_try_again():
    async with running(slots=1) as server, netcat(server.address, "green") as peer:
        assert (await peer.hear(), await peer.ask("red")) == ("ko", "0")


@hurried
async def test_a_client_that_stops_writing_still_gets_its_replies():
    async with running() as server, netcat(server.address, "red") as peer:
        peer.say("Fork")
        peer.writer.write_eof()
        assert await peer.reader.read() == b"5\n10 10\nok\n"


@hurried
async def test_an_endless_line_ends_only_its_own_connection():
    async with (
        running() as server,
        netcat(server.address, "red") as rude,
        netcat(server.address, "red") as other,
    ):
        rude.writer.write(b"x" * (server_module.LINE_LIMIT + 1))
        assert b"ok" not in await rude.reader.read()
        other.say("Left")
        assert await other.hear_until("ok")


@hurried
async def test_a_spectator_that_never_reads_slows_nobody_and_is_dropped(monkeypatch):
    monkeypatch.setattr(server_module, "UNREAD_LIMIT", 2**16)
    loop = asyncio.get_running_loop()
    async with (
        running() as server,
        netcat(server.address, "GRAPHIC") as spectator,
        netcat(server.address, "red") as player,
    ):
        spectator.writer.transport.pause_reading()
        await player.hear_until("10 10")
        next(iter(server.game.players.values())).stock[0] = 10**6
        while server.game.spectators:
            began = loop.time()
            assert await player.ask("Broadcast " + "x" * 8000) == "ok"
            assert loop.time() - began == pytest.approx(0.07, abs=0.005)


@hurried
async def test_while_paused_queries_are_free_and_nobody_starves():
    async with running() as server, netcat(server.address, "red") as peer:
        await peer.hear_until("10 10")
        server.handle_console_line("pause 100")
        await asyncio.sleep(100)
        assert "food 10" in await peer.ask("Inventory")
        step = asyncio.create_task(peer.ask("Forward"))
        await asyncio.sleep(100)
        assert not step.done()
        server.handle_console_line("run 100")
        assert await step == "ok"


@hurried
async def test_a_spectator_is_greeted_with_the_game_and_sets_its_speed():
    async with running(side=3) as server, netcat(server.address, "GRAPHIC") as peer:
        peer.say("sst 7")
        words = [line.split()[0] for line in await peer.hear_until("sst 7")]
        assert words == ["msz", "sgt", *["bct"] * 9, "tna", "tna", *["enw"] * 12, "sgt", "sst"]
        assert (server.frequency, await peer.ask("sst 0")) == (7, "sbp")


async def test_the_standard_flags_and_the_seed():
    async def greeting(seed):
        flags = "-x", 12, "-y", 7, "-n", "a", "b", "c", "-c", 2, "-f", 1, "--seed", seed
        async with sandbox("zappy", *flags) as child, netcat(child.address, "GRAPHIC") as peer:
            return await peer.hear_until("enw #5")

    first, again, other = await asyncio.gather(*map(greeting, (1, 1, 2)))
    assert first == again != other
    assert {"msz 12 7", "sgt 1", "tna c"} <= set(first)


@pytest.mark.parametrize("flags", ["-n GRAPHIC", "-n a a", "-x 0"])
async def test_bad_flags_are_a_usage_error(flags):
    assert (await run_cli("sandbox", "zappy", "-p", 0, *flags.split())).status == 2
