import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve as serve_sockets
from websockets.exceptions import InvalidStatus

from console.tap.flags import add_fault
from console.tap.web import WebTap
from console.wire.journal import Journal
from tests.peers import serve
from tests.support import until
from tests.wire.test_tap import ANY_PORT

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
GET = b"GET /games/1 HTTP/1.1\r\nHost: localhost\r\n\r\n"


@asynccontextmanager
async def tapping(url, *origins):
    tap = WebTap(Journal(), "mahjong", url, 5, origins)
    await tap.listen(ANY_PORT)
    yield tap
    tap.close()


def answering(reply, heard):
    async def handle(reader, writer):
        while True:
            heard.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(reply)

    return handle


async def exchange(tap, request):
    reader, writer = await asyncio.open_connection(*tap.address)
    writer.write(request)
    writer.write_eof()
    answer = await reader.read()
    writer.close()
    return answer


def traffic(tap):
    return [(f.dir, f.data, dict(f.meta)) for f in tap.journal.frames() if f.dir != "note"]


async def test_replies_pass_unchanged_and_the_server_gets_its_own_host_path_and_login():
    heard = []
    async with (
        serve(answering(CHUNKED, heard)) as server,
        tapping(f"http://me:s3cret@{server}/api") as tap,
    ):
        assert await exchange(tap, GET + GET) == CHUNKED * 2
        await until(lambda: not tap.relays)
    login = "authorization: Basic bWU6czNjcmV0"
    assert heard[0] == f"GET /api/games/1 HTTP/1.1\r\n{login}\r\nHost: {server}\r\n\r\n".encode()
    assert traffic(tap)[1:3] == [
        (
            "tx",
            b"",
            {"id": 2, "method": "GET", "path": "/games/1", "headers": [["Host", "localhost"]]},
        ),
        ("rx", b"hello", {"id": 1, "status": 200, "headers": [["Transfer-Encoding", "chunked"]]}),
    ]
    assert "s3cret" not in repr(tap.journal.frames())
    assert not tap.journal.frames()[-1].meta["failed"]


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (GET.replace(b"localhost", b"evil.example"), b"403"),
        (GET.replace(b"Host:", b"Origin: https://evil.example\r\nHost:"), b"403"),
        (GET.replace(b"Host:", b"Origin: null\r\nHost:"), b"403"),
        (b"\x16\x03\x01 nonsense\r\n\r\n", b"400"),
        (GET[:20], b"400"),
    ],
)
async def test_a_foreign_or_broken_request_is_refused_and_other_connections_go_on(request_, status):
    heard = []
    async with (
        serve(answering(CHUNKED, heard)) as server,
        tapping(f"http://{server}", "https://ours.example") as tap,
        httpx.AsyncClient(base_url=f"http://{tap.address}", trust_env=False) as other,
    ):
        await other.get("/")
        assert (await exchange(tap, request_)).split()[1] == status
        assert (await other.get("/", headers={"origin": "https://ours.example"})).text == "hello"
    assert len(heard) == 2
    assert [f.meta["party"] for f in tap.journal.frames() if f.kind == "refused"] == ["client"]


async def test_a_reply_that_is_not_http_is_noted_and_passed_on():
    async with serve(answering(b"WELCOME\n\n", [])) as server, tapping(f"http://{server}") as tap:
        assert await exchange(tap, GET) == b"WELCOME\n\n"
    assert any(frame.kind == "unreadable" for frame in tap.journal.frames())


async def test_a_held_reply_is_edited_with_its_length():
    async with (
        serve(answering(CHUNKED, [])) as server,
        tapping(f"http://{server}") as tap,
        httpx.AsyncClient(trust_env=False) as client,
    ):
        tap.hold_when(lambda frame, sent: frame.dir == "rx")
        reply = asyncio.create_task(client.get(f"http://{tap.address}/"))
        (link,) = await until(tap.held)
        tap.relays[link].replace_next(b"something else")
        assert (await reply).text == "something else"


async def test_a_websocket_passes_whole_messages_and_takes_faults():
    async def shout(socket):
        async for message in socket:
            await socket.send([message[:1], message[1:].upper()])

    async with serve_sockets(shout, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        async with tapping(f"http://127.0.0.1:{port}") as tap:
            add_fault(tap, "drop dir:rx two")
            add_fault(tap, "split dir:tx one")
            with pytest.raises(InvalidStatus, match="403"):
                await connect(f"ws://{tap.address}", origin="http://evil.example", proxy=None)
            async with connect(f"ws://{tap.address}/ws/1", proxy=None) as socket:
                for word in ("one", "two", "three"):
                    await socket.send(word)
                await (await socket.ping())
                assert [await socket.recv(), await socket.recv()] == ["oNE", "tHREE"]
            await until(lambda: not tap.relays)
    heard = [data for way, data, meta in traffic(tap) if way == "rx" and "websocket" in meta]
    assert heard == [b"oNE", b"tHREE"]
    assert not tap.journal.frames()[-1].meta["failed"]
