import asyncio
import random
from contextlib import asynccontextmanager

import pytest

from console.errors import UsageError
from console.history.filter import typed_filter
from console.tap import pacing
from console.tap.server import Tap
from console.wire.address import Address
from console.wire.journal import Journal
from tests.peers import echo, refusing, serve
from tests.support import until

ANY_PORT = Address("127.0.0.1", 0)


@asynccontextmanager
async def tapped(handler):
    async with serve(handler) as target:
        tap = Tap(Journal(), "zappy", target, 5)
        await tap.listen(ANY_PORT)
        yield tap
        tap.close()


def lines(tap, direction):
    return [frame.data for frame in tap.journal.frames() if frame.dir == direction]


async def test_bytes_pass_unchanged_on_many_connections_at_once():
    async def converse(address, data):
        reader, writer = await asyncio.open_connection(*address)
        writer.write(data)
        writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer

    rng = random.Random(2)
    sent = [rng.randbytes(rng.randrange(20_000)) for _ in range(20)] + [
        b"x" * 3 * 2**20 + b"\nend\n"
    ]
    async with tapped(echo) as tap:
        assert await asyncio.gather(*(converse(tap.address, data) for data in sent)) == sent
        await until(lambda: not tap.relays)
    assert b"end" in lines(tap, "rx")
    assert sum(frame.kind == "closed" for frame in tap.journal.frames()) == len(sent)


async def test_a_half_close_reaches_the_server_and_its_late_answer_comes_back():
    async def answer_at_the_end(reader, writer):
        writer.write((await reader.read()).upper())

    async with tapped(answer_at_the_end) as tap:
        reader, writer = await asyncio.open_connection(*tap.address)
        writer.write(b"one\ntw")
        writer.write_eof()
        assert await reader.read() == b"ONE\nTW"
        writer.close()
        await until(lambda: not tap.relays)
    pieces = [frame.data for frame in tap.journal.frames() if frame.meta.get("eol") is False]
    assert pieces == [b"tw", b"TW"]


async def test_a_hold_stops_before_the_line_and_a_step_passes_one():
    async with tapped(echo) as tap:
        tap.hold_when(lambda frame, sent: frame.dir == "tx" and frame.data == b"Fork")
        reader, writer = await asyncio.open_connection(*tap.address)
        writer.write(b"Look\nFork\nLeft\nRight\n")
        (link,) = await until(tap.held)
        assert lines(tap, "tx") == [b"Look"]
        tap.step(link)
        assert lines(tap, "tx") == [b"Look", b"Fork"]
        tap.release(link)
        assert await reader.readexactly(21) == b"Look\nFork\nLeft\nRight\n"
        writer.close()


async def test_a_line_that_a_slow_pattern_cannot_judge_is_held_with_the_reason():
    rule = typed_filter("/^(a|aa)+$/")
    async with tapped(echo) as tap:
        tap.hold_when(lambda frame, sent: rule.matches(frame))
        _, writer = await asyncio.open_connection(*tap.address)
        writer.write(b"a" * 80 + b"b\n")
        await until(tap.held)
        assert not lines(tap, "tx")
        assert "which may match: /^(a|aa)+$/ took over" in tap.journal.frames()[-1].text
        writer.close()


async def test_shaped_bytes_keep_their_order_and_a_half_close_waits_for_them():
    def shape(link, direction, data):
        return pacing.split(data, 0.0001) if direction == "tx" else pacing.joined(data, 0.01)

    async with tapped(echo) as tap:
        tap.shape = shape
        reader, writer = await asyncio.open_connection(*tap.address)
        writer.write(b"one\ntwo\n")
        writer.write_eof()
        assert await reader.read() == b"one\ntwo\n"
        writer.close()
    assert lines(tap, "tx") == lines(tap, "rx") == [b"one", b"two"]


async def test_a_pacer_splits_and_joins():
    writes, done = [], asyncio.Event()
    pacer = pacing.Pacer(writes.append)
    pacer.put(
        *pacing.split(b"ab"), *pacing.joined(b"c\n", 0.001), *pacing.joined(b"d\n", 9), done.set
    )
    await done.wait()
    assert (writes, pacer.waiting) == ([b"a", b"b", b"c\nd\n"], 0)


async def test_a_missing_server_is_noted_and_the_client_is_closed():
    with refusing() as target:
        tap = Tap(Journal(), "zappy", target, 5)
        reader, writer = await asyncio.open_connection(*await tap.listen(ANY_PORT))
        assert await reader.read() == b""
        writer.close()
        tap.close()
    assert "connection refused" in tap.journal.frames()[0].text


async def test_a_tap_never_relays_to_itself():
    with refusing() as address:
        pass
    with pytest.raises(UsageError, match="itself"):
        await Tap(Journal(), "zappy", address, 5).listen(address)
