"""`status --problems` says "no problems" only of bots that it has read."""

import asyncio

import pytest

from console.playerbots.fleet.characters import directory_store
from console.playerbots.headless.memory import memory_store
from console.playerbots.sandbox import server, soap
from console.playerbots.sandbox.actors import Spot
from console.playerbots.soap import protocol
from tests.playerbots.servers import CAPTURED, world_server
from tests.support import run_cli


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")


def run(world, command, *flags):
    return run_cli("playerbots", command, world.address, *world.soap_flags, *flags)


def test_the_real_servers_listing_is_whole_and_a_fault_is_not():
    replies = {
        line: (status == 200, protocol.output(body.encode()))
        for line, (status, body) in CAPTURED["soap"].items()
    }
    _, text = full = replies["lookup player account RNDBOT0 -1"]
    assert len(protocol.listed_characters(text)) == 10 and protocol.is_whole_listing(*full)
    assert protocol.is_whole_listing(*replies["lookup player account RNDBOT99 -1"])
    assert not protocol.is_whole_listing(False, "Lost connection to the database")
    assert not protocol.is_whole_listing(True, text.replace("GUID 3", "Id 3"))
    assert not protocol.is_whole_listing(True, "")
    assert protocol.cached_character(replies["cache info 1"][1]).name == "Adelerita"
    assert protocol.server_info(replies["server info"][1]).update_ms == 50


async def test_a_fault_in_the_listing_is_status_3_and_nothing_is_cached(monkeypatch):
    account = soap._account

    def faulty(world, name):
        if name == "RNDBOT1":
            raise soap.Failed("Lost connection to the database")
        return account(world, name)

    monkeypatch.setattr(soap, "_account", faulty)
    async with world_server(30, stock=True) as world:
        done = await run(world, "list")
    assert (done.status, "Lost connection" in done.err) == (3, True)
    assert not directory_store(world.address).load().characters


async def test_nobody_online_is_a_problem_and_a_cached_listing_is_not_believed():
    async with world_server(20, stock=True) as world:
        for bot in world.bots:
            bot.online = False
        later, world.bots = world.bots[10:], world.bots[:10]
        assert (await run(world, "list")).status == 0
        world.bots += later
        done = await run(world, "status", "--problems", "--poll-budget", 1000)
    assert (done.status, done.out) == (
        1,
        "20 listed, 0 online, 0 read, 0 judged: nobody is online\n",
    )


async def test_a_bot_that_is_online_and_does_not_answer_is_status_3(monkeypatch):
    answer = server.answer

    def deaf(world, line, stock):
        return b"invalid guid" if line.endswith(b",2") else answer(world, line, stock)

    monkeypatch.setattr(server, "answer", deaf)
    async with world_server(2, stock=True) as world:
        done = await run(world, "status", "--problems")
    assert (done.status, "Borin: SOAP lists it as online" in done.err) == (3, True)
    assert done.out.startswith("2 listed, 2 online, 1 read")


async def test_the_next_run_judges_those_that_stood_still_and_a_teleport_frees_them():
    def five_minutes_pass(memory):
        for stand in memory.bots.values():
            stand.since, stand.until = stand.since - 300, stand.until - 300

    async with world_server(13, stock=True) as world:
        for bot in world.bots[10:]:
            bot.part = "frozen"
            bot.spot = bot.landing = Spot(bot.guid, 0)
        bots = [word for guid in (11, 12, 13) for word in ("--bot", guid)]
        first = await run(world, "status", "--problems", *bots)
        memory_store(world.address).update(five_minutes_pass)
        refused, freed = await asyncio.gather(
            run(world, "remedy", "--bot", 11, "unstuck"),
            run(world, "remedy", "--bot", 12, "--confirm", "teleport", "$home"),
        )
        second = await run(world, "status", "--problems", "--json", *bots)
    assert (first.status, refused.status, freed.status, second.status) == (0, 1, 0, 1)
    assert first.out == "3 listed, 3 online, 3 read, 0 judged: no problems in those judged\n"
    assert [each["guid"] for each in second.objects] == [11, 13]
    assert len(memory_store(world.address).load().arrivals) == 1


async def test_wipe_goes_to_a_bot_with_a_master_and_not_to_one_that_had():
    async with world_server() as world:
        world.bots[1].log("follow")
        world.leave_party(world.bots[1])
        order = "playerbots", "order", world.address, "--master", "Deity", "--yes", "--confirm"
        led, left = await asyncio.gather(
            run_cli(*order, "--bot", "Xiara", "wipe"), run_cli(*order, "--bot", "Borin", "wipe")
        )
    assert (led.status, "confirmed" in led.out, left.status, left.out) == (0, True, 2, "")
