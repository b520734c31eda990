"""Through a tap, each side hears the very bytes and the very end that it would without one."""

import asyncio
import random
from unittest import mock

import pytest
from websockets.frames import Close, Frame, Opcode

from console.mythril.config import Config
from console.mythril.tap import GameTap
from console.tap.server import Tap
from console.tap.web import WebTap
from console.wire.journal import Journal
from tests.mythril.games import program
from tests.peers import echo, serve
from tests.support import PATIENCE, until
from tests.wire.test_tap import ANY_PORT
from tests.wire.test_web_tap import CHUNKED, GET, answering, exchange, tapping

LINES = [b"Look\n", b"hp,1\r\n", b"\n", b"\xff\0\x1b\n", b'{"action": 1}\n', b"x" * 70_000 + b"\n"]
POST = b"POST /a HTTP/1.1\r\nHost: HOST\r\n"
REQUESTS = [
    b"GET /games/1?a=b HTTP/1.1\r\nHost: HOST\r\nX-Odd: 1\r\n\r\n",
    POST + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n{}",
    POST + b"Transfer-Encoding: chunked\r\n\r\n1;x=y\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
]
REPLIES = [
    CHUNKED,
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No\r\n\r\n",
    b"HTTP/1.1 500 \r\nContent-Length: 1\r\n\r\nx",
]
LAST_REPLIES = [b"", b"HTTP/1.0 200 OK\r\n\r\nto the end", CHUNKED[:-9], b"nonsense\r\n\r\n\xff"]
UPGRADE = b"GET /ws/1 HTTP/1.1\r\nHost: HOST\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
UPGRADED = b"HTTP/1.1 101 Yes\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"


async def send_in_pieces(writer, data, rng):
    cuts = sorted(rng.choices(range(len(data) + 1), k=rng.choice([0, 3, 12])))
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        writer.write(data[start:end])
        await asyncio.sleep(0.001)


def socket_traffic(rng, masked):
    choices = [
        [Frame(Opcode.TEXT, b"hi")],
        [Frame(Opcode.BINARY, b"x" * 300, fin=False), Frame(Opcode.CONT, b"y")],
        [Frame(Opcode.PING, b"?")],
    ]
    good = b"".join(x.serialize(mask=masked) for each in rng.choices(choices, k=3) for x in each)
    return good + rng.choice([b"", b"\x83\x01x more", b"\x81\x7f" + b"\x7f" * 8, b"\x81\x05ab"])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("system", ["zappy", "playerbots", "mythril"])
async def test_lines(system, seed, tmp_path):
    rng = random.Random(seed)
    sent = b"".join(rng.choices(LINES, k=6)) + (b"no end" if system != "mythril" else b"")
    copier = "import os\nwhile data := os.read(0, 999): os.write(1, data)"
    async with serve(echo) as server:
        tap = Tap(Journal(), system, server, 5)
        if system == "mythril":
            tap = GameTap(Journal(), Config(program(tmp_path / "game.py", copier)), PATIENCE)
        reader, writer = await asyncio.open_connection(*await tap.listen(ANY_PORT), limit=2**20)
        await send_in_pieces(writer, sent, rng)
        writer.write_eof()
        heard = reader.readexactly(len(sent)) if system == "mythril" else reader.read()
        assert await asyncio.wait_for(heard, PATIENCE) == sent
        writer.close()
        tap.close()
        await tap.wait_closed()


@pytest.mark.parametrize("seed", range(30))
async def test_http_and_websockets(seed):
    """The client stops sending before it is answered, and the server may end in mid-reply."""
    rng, heard = random.Random(seed), []
    rounds = [(b"".join(rng.choices(REQUESTS, k=3)), b"".join(rng.choices(REPLIES, k=3)))]
    if seed % 2:
        rounds += [(UPGRADE, UPGRADED), (socket_traffic(rng, True), socket_traffic(rng, False))]
    else:
        rounds += [(REQUESTS[0], rng.choice(LAST_REPLIES))]

    async def handle(reader, writer):
        for request, reply in rounds:
            last = request is rounds[-1][0] and len(heard) == len(rounds) - 1
            heard.append(await (reader.read() if last else reader.readexactly(len(request))))
            await send_in_pieces(writer, reply, rng)

    async with serve(handle) as server, tapping(f"http://{server}") as tap:
        rounds = [(a.replace(b"HOST", str(server).encode()), b) for a, b in rounds]
        reader, writer = await asyncio.open_connection(*tap.address)
        async with asyncio.timeout(PATIENCE):
            for request, reply in rounds[:-1]:
                await send_in_pieces(writer, request, rng)
                assert await reader.readexactly(len(reply)) == reply
            await send_in_pieces(writer, rounds[-1][0], rng)
            writer.write_eof()
            assert await reader.read() == rounds[-1][1]
        writer.close()
    assert heard == [request for request, _ in rounds]


@pytest.mark.parametrize("held", [False, True])
async def test_a_client_that_expects_100_gets_it_and_a_reply_streams(held):
    go_on = asyncio.Event()

    async def handle(reader, writer):
        if b"100-continue" in await reader.readuntil(b"\r\n\r\n"):
            writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        await reader.readexactly(2)
        writer.write(CHUNKED[:-9])
        await go_on.wait()
        writer.write(CHUNKED[-9:])

    async with (
        serve(handle) as server,
        tapping(f"http://{server}") as tap,
        asyncio.timeout(PATIENCE),
    ):
        if held:
            tap.hold_when(lambda *_: False)
            go_on.set()
        reader, writer = await asyncio.open_connection(*tap.address)
        writer.write(REQUESTS[1].replace(b"HOST", b"localhost")[:-2])
        assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
        writer.write(b"{}")
        await reader.readuntil(b"he\r\n")
        go_on.set()
        await reader.read()
        writer.close()
    assert [f.data for f in tap.journal.frames() if f.dir != "note"] == [b"{}", b"hello"]


async def test_a_bad_request_loses_no_earlier_reply_and_after_the_servers_end_only_closes():
    async def leave(reader, writer):
        pass

    async with serve(answering(CHUNKED, [])) as server, tapping(f"http://{server}") as tap:
        assert (await exchange(tap, GET + b"\x16 no\r\n\r\n")).startswith(CHUNKED + b"HTTP/1.1 400")
    async with serve(leave) as server, tapping(f"http://{server}") as tap:
        reader, writer = await asyncio.open_connection(*tap.address)
        assert await reader.read() == b""
        writer.write(b"\x16 no\r\n\r\n")
        await until(lambda: not tap.relays)
        writer.close()
    assert [f.kind for f in tap.journal.frames()] == ["connected", "refused", "closed"]


@pytest.mark.parametrize(("code", "failed"), [(1000, False), (1011, True)])
async def test_a_close_is_recorded_with_its_code_and_credentials_are_masked(code, failed):
    close = Frame(Opcode.CLOSE, Close(code, "why").serialize()).serialize(mask=False)
    reply = UPGRADED[:-2] + b"Set-Cookie: s3cret\r\n\r\n" + close
    secrets = b"Authorization: s3cret\r\nX-Api-Key: s3cret\r\nReferer: /?token=s3cret\r\n\r\n"
    heard = []
    async with serve(answering(reply, heard)) as server, tapping(f"http://{server}") as tap:
        await exchange(tap, UPGRADE.replace(b"HOST", b"localhost")[:-2] + secrets)
        await until(lambda: not tap.relays)
    facts = tap.journal.frames()[-1].meta
    assert (facts["code"], facts["close_reason"], facts["failed"]) == (code, "why", failed)
    assert heard[0].count(b"s3cret") == 3 and "s3cret" not in repr(tap.journal.frames())


async def test_a_half_close_loses_no_reply_of_a_server_that_has_none(monkeypatch):
    """As over TLS."""
    dial = WebTap.dial

    async def dial_without_half_close(tap, end):
        await dial(tap, end)
        end.transport = mock.Mock(wraps=end.transport, can_write_eof=lambda: False)

    monkeypatch.setattr(WebTap, "dial", dial_without_half_close)
    async with serve(answering(CHUNKED, [])) as server, tapping(f"http://{server}") as tap:
        assert await exchange(tap, GET + GET) == CHUNKED * 2
