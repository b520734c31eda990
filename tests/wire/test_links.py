import asyncio
import random
import sys

import pytest

from console.errors import LinkError, UsageError
from console.processes.link import ProcessLink
from console.wire.journal import Journal
from console.wire.lines import LineReader
from console.wire.safe_json import decode_json
from console.wire.tcp import LineLink
from tests.peers import echo, refusing, serve, silent
from tests.platforms import (
    needs_signals,
)
from tests.support import until


def traffic(journal):
    return [(frame.dir, frame.data) for frame in journal.frames() if frame.dir != "note"]


async def test_lines_are_the_same_however_reads_split_them():
    rng = random.Random(1)
    for _ in range(300):
        data = bytes(rng.choice(b"aaaa\n\xff") for _ in range(rng.randrange(60)))
        seen, ended, long = [], asyncio.Event(), []
        reader = LineReader(lambda *line, seen=seen: seen.append(line), ended.set, long.append, 8)
        at = 0
        while at < len(data):
            reader.feed(data[at : (at := at + rng.randint(1, 12))])
        reader.feed_end()
        await ended.wait()
        *whole, rest = data.split(b"\n")
        assert [line for line, eol in seen if eol] == [line for line in whole if len(line) <= 8]
        assert len(long) == sum(len(line) > 8 for line in [*whole, rest])
        if 0 < len(rest) <= 8:
            assert seen[-1] == (rest, False)


def test_the_ring_is_bounded_in_bytes_and_evicts_in_order():
    journal, evicted = Journal(10_000), []
    journal.on_eviction(evicted.append)
    for _ in range(100):
        journal.add("zappy", "a-1", "rx", b"x" * 800)
    assert (journal.first, journal.end) == (90, 100)
    assert [frame.seq for frame in evicted] == list(range(90))
    journal.add("zappy", "a-1", "rx", b"x" * 50_000)
    assert [frame.seq for frame in journal.frames()] == [100]


async def test_each_line_is_a_frame_and_names_are_never_reused():
    journal = Journal()
    async with serve(echo) as address:
        link = LineLink(journal, "zappy")
        await link.connect(address, 5)
        link.send(b"one", b"two")
        await until(lambda: len(traffic(journal)) == 4)
        with pytest.raises(UsageError, match="line break"):
            link.send(b"a\nb")
        link.close()
    assert traffic(journal) == [("tx", b"one"), ("tx", b"two"), ("rx", b"one"), ("rx", b"two")]
    assert [frame.kind for frame in journal.frames() if frame.kind] == ["connected", "closed"]
    assert (link.name, LineLink(journal, "zappy").name) == ("zappy-1", "zappy-2")


async def test_a_refused_connection_is_a_sentence():
    with refusing() as address, pytest.raises(LinkError, match=f"{address}: connection refused"):
        await LineLink(Journal(), "zappy").connect(address, 5)


async def test_a_peer_that_stops_reading_is_dropped():
    async with serve(silent) as address:
        link = LineLink(Journal(), "zappy")
        await link.connect(address, 5)
        with pytest.raises(LinkError, match="stopped reading"):
            for _ in range(1000):
                link.send(b"x" * 2**16)


async def test_a_flood_leaves_the_loop_turns():
    async def flood(reader, writer):
        writer.write(b"x\n" * 20_000)
        await writer.drain()

    journal, counts = Journal(), set()
    async with serve(flood) as address:
        link = LineLink(journal, "zappy")
        await link.connect(address, 5)
        while not link.closed:
            counts.add(journal.end)
            await asyncio.sleep(0)
    assert journal.end == 20_002
    assert len(counts) > 10


async def test_a_process_closes_after_its_last_output_with_its_status():
    journal = Journal()
    link = ProcessLink(journal, "mythril")
    program = "import sys; print(input()); print('oh', file=sys.stderr); sys.exit(7)"
    await link.start([sys.executable, "-c", program])
    link.send(b"hello")
    assert await link.wait_closed() == "the process exited with status 7"
    by_link = {(each.link, each.data.strip()) for each in journal.frames() if each.dir == "rx"}
    assert by_link == {("mythril-1", b"hello"), ("mythril-stderr-1", b"oh")}
    assert journal.frames()[-1].meta["status"] == 7


@needs_signals
async def test_a_process_that_ignores_the_request_to_end_is_killed():
    journal = Journal()
    link = ProcessLink(journal, "mythril")
    await link.start(["sh", "-c", "trap '' TERM; echo ready; sleep 60"])
    await until(lambda: traffic(journal))
    await link.stop()
    assert link.status == -9


async def test_a_missing_program_is_named():
    with pytest.raises(LinkError, match="cannot start no-such-game"):
        await ProcessLink(Journal(), "mythril").start(["no-such-game"])


def test_json_depth_counts_brackets_outside_strings():
    assert decode_json(b'["' + b"[" * 100 + b'\\""]') == ["[" * 100 + '"']
    assert len(decode_json(b"[" + b"[]," * 100 + b"[]]")) == 101
    with pytest.raises(ValueError, match="nested more than 64"):
        decode_json(b"[" * 100_000)
