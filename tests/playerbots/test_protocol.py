import json
import random

import msgspec
import pytest

from console.errors import UsageError
from console.playerbots import protocol
from console.playerbots.describe import describe, reproduce
from console.playerbots.port.replies import Refusal, decode
from console.playerbots.protocol import Conversation, Request
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from console.wire.frame import Frame
from tests.playerbots.servers import SPEC_REPLIES
from tests.support import FIELD

SAMPLES = FIELD / "playerbots" / "replies.jsonl"


def meaning(query, reply):
    return msgspec.to_builtins(decode(query, reply))


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample replies are not here")
@pytest.mark.parametrize("sync", [True, False])
def test_every_sample_reply_gives_its_meaning(sync):
    for sample in map(json.loads, SAMPLES.read_text("utf-8").splitlines()):
        reply = bytes.fromhex(sample.get("reply_hex", "")) or sample["reply"].encode()
        conversation = Conversation()
        exchange = conversation.sent(sample["request"].encode(), 0)
        if sync:
            conversation.sent(b"sync-1", 1)
            reply += b"invalid request: sync-1\n"
        for line in reply.split(b"\n")[:-1]:
            assert conversation.received(line) is exchange
        assert exchange.done
        assert meaning(exchange.request.query, bytes(exchange.reply)) == sample["means"]


@pytest.mark.parametrize(
    ("query", "reply", "expected"),
    [
        ("hp", b"85% / 42%", {"hp": 85, "target_hp": 42}),
        ("movement", b"0 0 0 4294967295 0", None),
        ("strategy", b"Strategies: ", {"strategies": []}),
        ("action", b"follow", {"last_ok": "follow", "failed": []}),
        ("action", b"|A:a - b - OK|A:c - FAILED", {"last_ok": "a - b", "failed": ["c"]}),
        ("values", b"{health=}}|{mana=|}||{rage=\n}|", {"health": 125, "mana": 124, "rage": 10}),
        (
            "values",
            b"{durability=d}|{bag space=A}|{free quest log slots=0}|{aoe heal::low=a}|",
            {"durability": 100, "bag space": 65, "free quest log slots": 48, "aoe heal::low": 97},
        ),
        ("values", b"{mana=5}|{range=5}|{a={1,2,}}|", {"mana": 53, "range": 5, "a": [1, 2]}),
        ("quests", b"a=b=complete", {"quests": [{"title": "a=b", "complete": True}]}),
        (
            "inventory",
            b"Axe x2 x3",
            {"items": [{"name": "Axe x2", "count": 3, "soulbound": False}]},
        ),
        ("stats", b"invalid command: stats", {"error": "invalid command", "detail": "stats"}),
        ("position", b"nan 0 0 0 0", {"error": "unreadable", "detail": "nan 0 0 0 0"}),
        (
            "budget",
            SPEC_REPLIES["budget"].encode(),
            {
                "copper": 12300,
                "free_copper": None,
                "rows": [{"purpose": "repair", "available": 5000, "needed": 10000}],
            },
        ),
    ],
)
def test_awkward_replies(query, reply, expected):
    assert meaning(query, reply) == expected


def test_damaged_replies_decode_to_json_and_never_raise():
    dice, world = random.Random(1), World(10, 1)
    for _ in range(4000):
        query = dice.choice(protocol.QUERIES)
        reply = bytearray(answer(world, f"{query},{dice.randint(1, 10)}".encode(), False))
        for _ in range(dice.randint(1, 4)):
            at = dice.randint(0, len(reply))
            reply[at : at + dice.randint(0, 6)] = dice.choice([dice.randbytes(2), b"9" * 30, b"|"])
        json.dumps(meaning(query, bytes(reply)), allow_nan=False)


@pytest.mark.parametrize("sync", [b"", b"echoed", b"silent"])
def test_pipelined_replies_are_matched(sync):
    dice, world, conversation = random.Random(2), World(10, 1, lambda: 0), Conversation()
    names = ("Xiara", "Nobody", "Deity", "7")
    requests = [f"{dice.choice(protocol.QUERIES)},{dice.choice(names)}" for _ in range(300)]
    stream, expected = b"", []
    for request in map(str.encode, [*requests, "no comma", "", "hp,Xiara"]):
        reply = answer(world, request, False)
        expected.append((conversation.sent(request, 0), reply))
        stream += reply + b"\n"
        if sync:
            conversation.sent(b"sync-1", 0)
            stream += b"invalid request: sync-1\n" if sync == b"echoed" else b"invalid request:\n"
    for line in stream.split(b"\n")[:-1]:
        conversation.received(line)
    assert all(exchange.done and exchange.reply == reply for exchange, reply in expected)
    assert conversation.in_flight == 0


@pytest.mark.parametrize("name", ["a\nb", "a\r", "a,b", "", "a\0", "\x1b[2J", "x" * 49])
def test_bad_names_are_refused(name):
    with pytest.raises(UsageError):
        protocol.query_line("hp", name)


def test_an_order_keeps_its_commas():
    assert Request.parse(b"cmd,A,B,co +x,-y") == Request("cmd", "A", "B", "co +x,-y")


@pytest.mark.usefixtures("posix_shell")
def test_frames_are_described_and_reproduced():
    request = Frame(0, "playerbots", "l", "tx", b"hp,Xiara")
    assert describe(Frame(1, "playerbots", "l", "rx", b"7%"), request).value.hp == 7
    refused = describe(Frame(1, "playerbots", "l", "rx", b"not a bot"), request)
    assert refused.value == Refusal("not a bot")
    order = Frame(0, "playerbots", "l", "tx", b"cmd,A,B,say $(x)")
    assert describe(order, None).summary == "B orders A: say $(x)"
    lines = reproduce(order, "localhost:8888")
    assert lines["quarterdeck"].endswith("localhost:8888 'cmd,A,B,say $(x)'")
    assert "'cmd,A,B,say $(x)' | nc" in lines["nc"]
