import asyncio
import contextlib
import json
import random

import pytest

from console.errors import UsageError
from console.history.filter import SlowPattern, typed_filter
from console.history.source import LiveSource
from console.inspector.filtered_rows import FilteredRows
from console.processes.child import own_command
from console.wire.frame import Frame, Mark
from console.wire.journal import Journal
from tests.peers import echo, serve

FRAMES = [
    (Frame(0.0, "zappy", "zappy-1", "tx", b"Take food", {}, 0), None),
    (Frame(0.3, "zappy", "zappy-1", "rx", b"ko", {}, 1), Mark(0, error="nothing there")),
    (Frame(1.0, "zappy", "zappy-12", "tx", b"Dance", {}, 2), Mark(violation="unknown command")),
    (Frame(2.0, "playerbots", "playerbots-1", "tx", b"hp,Xiara", {}, 3), Mark(routine=True)),
    (Frame(2.1, "mahjong", "http-1", "rx", b"{}", {"status": 409}, 4), Mark(3)),
    (Frame(3.0, "mahjong", "http-1", "note", b"bye", {"kind": "closed"}, 5), None),
]


class Listed(LiveSource):
    def frame(self, seq):
        return FRAMES[seq][0]

    def mark(self, seq):
        return FRAMES[seq][1]


def matching(text):
    rule, source = typed_filter(text), Listed(Journal())
    return [frame.seq for frame, _ in FRAMES if rule.matches(frame, source)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [0, 1, 2, 3, 4, 5]),
        ("xIARA", [3]),
        ('"take food" dir:tx', [0]),
        ("/^(ko|dance)$/", [1, 2]),
        ("!system:zappy -routine", [4, 5]),
        ("system:zappy dir:rx error slow:200ms", [1]),
        ("slow:0.05s", [1, 4]),
        ("error", [1, 2]),
        ("violation", [2]),
        ("link:zappy-1", [0, 1]),
        ("link:zappy,http kind:closed", [5]),
        ("status:4", [4]),
        ("after:1 before:3s", [2, 3, 4]),
        ("nothing", [1]),
        ("[food", []),
    ],
)
def test_terms(text, expected):
    assert matching(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sytem:zappy", "did you mean 'system'"),
        ("dir:up", "one of tx, rx, note"),
        ("slow:soon", "such as 200ms"),
        ("link:", "needs a value"),
        ("/(/", "not a regular expression"),
        ("/((a{300}){300}){300}/", "multiplies out"),
        ("/" + "(" * 30 + "a" + ")+" * 30 + "/", "multiplies out"),
        ("x" * 1001, "at most 1000"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(UsageError, match=words):
        typed_filter(text)


def test_any_text_is_a_filter_or_a_usage_error_and_negation_is_the_complement():
    rng = random.Random(6)
    pieces = ["/", '"', "\\", "(", "*", ":", "dir", "slow", "tx", "1", "ko", "error", ",", "é"]
    for _ in range(500):
        term = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        with contextlib.suppress(UsageError):
            assert sorted(matching(term) + matching(f"!{term}")) == matching("")


def test_a_leading_wildcard_on_a_long_line_is_answered():
    frame = Frame(0.0, "mythril", "mythril-1", "rx", b"A" * 46_000)
    assert not typed_filter("/.*error/").matches(frame)


@pytest.mark.parametrize("text", ["/^(a|aa)+$/", "!/^(a|aa)+$/"])
async def test_a_slow_pattern_halts_the_list_and_is_never_a_miss(text):
    journal = Journal()
    source = LiveSource(journal)
    journal.add("other", "other-1", "rx", b"a" * 80 + b"b")
    rows = FilteredRows(source, typed_filter(text))
    for _ in range(2):
        with pytest.raises(SlowPattern, match=r"took over 0\.1 s on a frame of other-1"):
            await rows.catch_up()
    assert (rows.halted, rows.behind, len(rows)) == (True, 1, 0)


async def test_a_headless_tap_prints_what_a_slow_pattern_cannot_judge():
    pipe, line = asyncio.subprocess.PIPE, "a" * 80 + "b"
    async with serve(echo) as target:
        flags = "--listen", "0", "--to", str(target), "--json", "--filter", "/^(a|aa)+$/"
        command = own_command("tap", "zappy", *flags)
        tap = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)
        try:
            address = json.loads(await tap.stdout.readline())["listening"]
            _, writer = await asyncio.open_connection(*address.split(":"))
            writer.write(f"{line}\n".encode())
            assert json.loads(await tap.stdout.readline())["data"] == line
            assert b"took over 0.1 s" in await tap.stderr.readline()
            writer.close()
        finally:
            tap.terminate()
            await tap.communicate()
