import asyncio
import random
from contextlib import asynccontextmanager

import pytest

from console.errors import UsageError
from console.tap.faults import shaped
from console.tap.flags import add_fault, typed_fault
from console.tap.framing import Lines
from console.tap.pacing import Chunk
from console.wire.journal import Journal
from console.wire.link import Link
from tests.peers import echo
from tests.support import until
from tests.wire.test_tap import lines, tapped


@asynccontextmanager
async def spoiled(*faults, handler=echo):
    async with tapped(handler) as tap:
        for fault in faults:
            add_fault(tap, fault)
        reader, writer = await asyncio.open_connection(*tap.address)
        yield tap, reader, writer
        writer.close()


def injected(tap):
    return [frame.text for frame in tap.journal.frames() if frame.kind == "fault"]


@pytest.mark.parametrize(
    ("faults", "answer"),
    [
        (["drop dir:rx two"], b"one\nthree\nend"),
        (["DROP dir:tx !one"], b"one\nend"),
        (["repeat dir:tx two"], b"one\ntwo\ntwo\nthree\nend"),
        (["repeat one"], b"one\n" * 4 + b"two\nthree\nend"),
        (["cut dir:rx two"], b"one\n"),
        (["delay=30ms one", "split dir:rx"], b"one\ntwo\nthree\nend"),
    ],
)
async def test_a_fault_does_what_it_says_and_is_noted(faults, answer):
    async with spoiled(*faults) as (tap, reader, writer):
        writer.write(b"one\ntwo\nthree\nend")
        writer.write_eof()
        assert await reader.read() == answer
        await until(lambda: not tap.relays)
    assert b"\n".join(lines(tap, "rx")) == answer.removesuffix(b"\n")
    assert injected(tap)[0].startswith(f"injected {faults[0].lower().split()[0].split('=')[0]}")
    if "cut" in faults[0]:
        closed = tap.journal.frames()[-1]
        assert (closed.text, closed.meta["failed"]) == ("cut by an injected fault", False)


async def test_a_split_line_comes_in_pieces_and_is_one_frame():
    async with spoiled("split dir:rx") as (tap, reader, writer):
        writer.write(line := b"0123456789" * 5 + b"\n")
        pieces = []
        while b"".join(pieces) != line:
            pieces.append(await reader.read(100))
    assert len(pieces) > 10
    assert lines(tap, "rx") == [line[:-1]]


async def test_a_delayed_line_is_framed_when_it_goes():
    async with spoiled("delay=50ms dir:tx") as (tap, reader, writer):
        writer.write(b"a\n")
        await reader.readline()
    _, note, sent, _ = tap.journal.frames()[:4]
    assert note.text == "injected delay of 50 ms on the client's line: a"
    assert sent.t - note.t > 0.03


async def test_a_line_that_has_begun_to_pass_is_not_spoiled():
    async with spoiled() as (tap, reader, writer):
        await until(lambda: tap.journal.end)
        writer.write(b"Lo")
        await reader.readexactly(2)
        add_fault(tap, "drop")
        writer.write(b"ok\nLook\n")
        writer.write_eof()
        assert await reader.read() == b"ok\n"


async def test_a_held_line_is_edited_or_dropped():
    async with spoiled() as (tap, reader, writer):
        tap.hold_when(lambda frame, sent: frame.data == b"Fork")
        writer.write(b"Fork\nLeft\nRight\n")
        (link,) = await until(tap.held)
        tap.relays[link].replace_next(b"Look")
        tap.relays[link].replace_next(None)
        tap.release(link)
        assert await reader.readexactly(11) == b"Look\nRight\n"
    assert injected(tap) == [
        "injected edit by hand on the client's line: Fork",
        "injected drop by hand on the client's line: Left",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dorp Look", "did you mean 'drop'"),
        ("", "a fault starts with"),
        ("delay", "delay= takes a time"),
        ("delay=99999s", "at most"),
        ("drop=3", "takes no value"),
        ("drop violation", "only once a frame has passed"),
        ("cut dri:rx /(/", "not a regular expression"),
    ],
)
def test_a_bad_fault_is_named(text, words):
    with pytest.raises(UsageError, match=f"(?i){words}"):
        typed_fault(text)


def test_lines_cut_any_stream_without_loss():
    rng = random.Random(5)
    for _ in range(200):
        framing = Lines(Link(Journal(), "zappy"), "tx", None, 8)
        pieces = [bytes(rng.choices(b"ab\n", k=rng.randint(1, 12))) for _ in range(6)]
        passed = b""
        for piece in pieces:
            uncut = rng.random() < 0.3 and framing.lets_through(piece)
            for message in [] if uncut else framing.cut(piece):
                assert not message.wrap or passed[-1:] in (b"", b"\n")
                passed += message.wire
            passed += piece if uncut else b""
        assert passed + b"".join(m.wire for m in framing.cut(b"")) == b"".join(pieces)


@pytest.mark.parametrize(("queued_for", "pause"), [(0, 0.5), (0.125, 0.375), (2, 0)])
def test_a_delay_counts_the_time_that_a_message_has_queued(queued_for, pause):
    assert list(shaped(b"a\n", [typed_fault("delay=500ms")], queued_for)) == [
        [Chunk(b"a\n", pause)]
    ]
