import asyncio

import pytest

from console.errors import LinkError, Timeout, UsageError
from console.playerbots import protocol
from console.playerbots.client import PlayerbotsClient, Refused
from console.playerbots.model import Model
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from console.wire.journal import Journal
from tests.playerbots.servers import StandIn, scripted, world_server


async def test_all_queries_by_name_and_guid():
    async with world_server() as world, PlayerbotsClient(world.address) as client:
        assert await client.is_extended()
        values = {query: await client.query(query, "zOË") for query in protocol.QUERIES}
        assert values["who"] == await client.query("who", 3)
    assert len(values["budget"].rows) == 8
    assert [values["values"][f"{key}::self target"] for key in ("rage", "mana", "speed")] == [
        10,
        27,
        160,
    ]


async def test_every_error_and_the_stock_server():
    async with world_server() as world, PlayerbotsClient(world.address) as client:
        for line, error in {
            "hp,Nobody": "bot not found",
            "hp,Deity": "not a bot",
            "cmd,Xiara,Nobody,stay": "master not found",
            "cmd,Xiara": "usage",
            "HP,Xiara": "invalid command",
            "sync-1": "invalid request",
        }.items():
            assert (await client.request(line)).value.error == error
    async with world_server(stock=True) as world, PlayerbotsClient(world.address) as client:
        assert not await client.is_extended()
        assert (await client.query("hp", 1)).hp == 100
        for query, bot in (("hp", "Xiara"), ("hp", 11), ("stats", 1)):
            with pytest.raises(Refused):
                await client.query(query, bot)


async def test_a_server_that_does_only_what_the_spec_says():
    stand_in = StandIn()
    async with scripted(stand_in) as address, PlayerbotsClient(address) as client:
        assert await client.is_extended()
        values = {query: await client.query(query, "Xiara") for query in protocol.QUERIES}
        assert (await client.request("nonsense")).value.error == "invalid request"
        await client.order("Xiara", "Deity", "co +dps -tank")
        with pytest.raises(UsageError):
            await client.order("Xiara", "Deity", "stay\nlogout")
    assert values["action"].last_ok == "follow"
    assert values["budget"].rows[0].needed == 10_000
    assert (values["travel"].status, values["travel"].expires_s) == ("travel", 120)
    assert stand_in.texts == ["co +dps,-tank"]


async def test_no_more_than_the_servers_buffer_is_in_flight():
    reads, world = [], World(50, 1)

    async def converse(reader, writer):
        while data := await reader.read(65536):
            reads.append(len(data))
            writer.write(b"".join(answer(world, line, False) + b"\n" for line in data.splitlines()))

    async with scripted(converse) as address, PlayerbotsClient(address) as client:
        guids = [1 + index % 50 for index in range(500)]
        answers = await asyncio.gather(*(client.query("who", guid) for guid in guids))
    assert [who.gearscore for who in answers] == [world.bots[n - 1].gearscore for n in guids]
    assert 512 < max(reads) <= 1024


async def test_polls_are_routine_and_a_request_by_hand_is_not():
    journal, model = Journal(), Model()
    async with world_server() as world, PlayerbotsClient(world.address, journal=journal) as client:
        await client.submit(["hp,Xiara"])
        await client.request("hp,Borin")
    marks = [(frame, model.apply(frame)) for frame in journal.frames() if frame.dir != "note"]
    shown = [frame.data for frame, mark in marks if not (mark and mark.routine)]
    assert shown == [b"hp,Borin", b"100%"]


async def test_a_reply_that_comes_a_byte_at_a_time():
    async def converse(reader, writer):
        await reader.readline()
        for byte in b"Zo\xc3\xab\xff\ninvalid request: " + await reader.readline():
            writer.write(bytes([byte]))
            await asyncio.sleep(0.001)
        await reader.read()

    async with scripted(converse) as address, PlayerbotsClient(address) as client:
        assert (await client.query("target", "Xiara")).target == "Zoë\ufffd"


@pytest.mark.parametrize(
    ("sent", "then_close", "error", "words"),
    [
        (b"", False, Timeout, "did not answer"),
        (b"usage: cm", True, LinkError, "closed the connection"),
        (b"WELCOME\nko\nko\n", False, Timeout, "did not answer"),
        (b"\xff\xfe\ninvalid request\n", False, LinkError, "not a playerbots server"),
        (b"x" * 2**21, False, LinkError, "longer than 1 MiB"),
        ((b"x" * 999 + b"\n") * 2000, False, LinkError, "longer than 1 MiB"),
    ],
    ids=["silent", "cut", "wrong port", "garbage", "endless", "flood"],
)
async def test_faults_end_in_plain_words(sent, then_close, error, words):
    async def converse(reader, writer):
        await reader.readline()
        writer.write(sent)
        if not then_close:
            await reader.read()

    timeout = 0.1 if error is Timeout else 30
    async with scripted(converse) as address, PlayerbotsClient(address, timeout=timeout) as client:
        with pytest.raises(error, match=words):
            await client.is_extended()
        with pytest.raises(LinkError):
            await client.query("hp", "Xiara")


@pytest.mark.parametrize("order", ["wipe", "@80 wipe", "do wipe", r"stay\\#p d wipe"])
async def test_a_wipe_that_could_crash_the_server_never_leaves(order, monkeypatch):
    monkeypatch.setattr("console.playerbots.orders.guards.MASTER_PAUSES", (0, 0, 0))
    stand_in = StandIn(action="|--- AI Tick ---|A:follow - OK")
    async with scripted(stand_in) as address, PlayerbotsClient(address) as client:
        with pytest.raises(UsageError, match="crash"):
            await client.order("Xiara", "Deity", order)
        with pytest.raises(UsageError, match="crash"):
            await client.request(f"cmd,Xiara,Deity,{order}")
    assert stand_in.texts == []
