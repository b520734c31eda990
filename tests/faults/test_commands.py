"""Every command that talks to a peer, against each kind of bad peer and under SIGTERM.

A new command needs an entry in `TALKERS`, or in `WITHOUT_A_PEER`.
"""

import asyncio
import json
import shlex
import sys
from contextlib import AsyncExitStack, suppress
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from console import cli
from console.mahjong.game import mjai
from console.processes.child import own_command
from tests.faults.bad_peers import WAYS, bad_server, program
from tests.mahjong.games import play_out
from tests.reenact.recordings import JOIN, frames, http, write
from tests.support import PATIENCE, sandbox, until

GREEN_JUNIT = '<testsuites><testsuite><testcase name="yesterday"/></testsuite></testsuites>'
LOGIN = "--soap {address} --account admin"
TIMEOUTS = ("--timeout", "--start-timeout")
STEPS = [{"action": "PING"}, {"action": "CLICK_BUTTON", "target": "Shop"}, {"action": "PING"}]
AI_THAT_DIES = """\
game = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
game.recv(99), game.sendall(b"red\\n"), game.recv(99), game.sendall(b"Look\\n"), game.recv(99)
raise KeyError("half way")
"""
BOT_THAT_DIES = """\
import itertools, runpy
sys.stdin = itertools.islice(sys.stdin, 12)
runpy.run_module("console.mahjong.example_bot", run_name="__main__")
sys.exit(1)
"""
MCP_CALL = [
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        },
    },
    {"method": "notifications/initialized"},
    {
        "id": 2,
        "method": "tools/call",
        "params": {"name": "click_button", "arguments": {"label": "Shop"}},
    },
]


class Talker(NamedTuple):
    words: str
    """After the command's name. `{address}` is the bad server, and `{program}` the bad program."""
    sandbox: str = ""
    """The system and flags of the real server, and after a `>` the word of its port."""
    half_way: str = ""
    """The request at which the server dies, or what the program does."""
    stdin: str = ""
    serves: bool = False


BOTS, SOAP = "playerbots --soap-port 0", "playerbots --soap-port 0 > soap"
GAME = "mythril --transport tcp"
RECORDED = (
    frames("zappy", "tap-1", *JOIN, "> Left", "< ok"),
    frames("playerbots", "tap-2", "> state,1", "< non-combat"),
    frames("mythril", "tap-3", f"> {json.dumps(STEPS[1])}", "< Clicking button: Shop", game=True),
    frames("mahjong", "tap-4", *http(1, "POST", "/games", "{}", 200, "{}"), target="http://x"),
)
TALKERS = {
    "zappy send": [Talker("{address} Look Left", "zappy", "Left")],
    "zappy auto": [Talker("{address}", "zappy", "Look")],
    "zappy check": [
        Talker("{address} --only handshake --only 'look*' --junit j.xml", "zappy", "Look"),
    ],
    "zappy check-ai": [
        Talker("'{program} {{port}}' --junit j.xml --only survival", "", AI_THAT_DIES)
    ],
    "zappy race": [
        Talker("--ai 'red={program} {{port}}' --games 1 --players 1 --limit 99", "", AI_THAT_DIES)
    ],
    "playerbots send": [Talker("{address} hp,1 state,1", BOTS, "state")],
    "playerbots list": [Talker(f"{{address}} {LOGIN}", SOAP, "lookup")],
    "playerbots status": [Talker("{address} --bot Xiara --problems", BOTS, "position")],
    "playerbots order": [
        Talker("{address} --master Deity --bot Xiara --confirm stay", BOTS, "stay")
    ],
    "playerbots remedy": [Talker(f"{{real}} {LOGIN} --bot Oddny --confirm revive", SOAP, "revive")],
    "playerbots doctor": [Talker("{address} --soap {real} --account admin", BOTS, ".")],
    "mythril run": [
        Talker("a.json --game tcp://{address} --junit j.xml --report r.html", GAME, "Shop"),
        Talker("a.json --game '{program}' --junit j.xml --report r.html", "", "input()"),
    ],
    "mythril agent": [
        Talker(
            "--agent jules --goal shop --game tcp://{address} --report r.html",
            GAME,
            "Shop",
            f"{json.dumps(STEPS[1])}\nDONE\nDONE\n",
        )
    ],
    "mcp": [
        Talker(
            "--game tcp://{address}",
            GAME,
            "Shop",
            "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in MCP_CALL),
            serves=True,
        )
    ],
    "mahjong auto": [Talker("{address} --rounds 1", "mahjong", "discard")],
    "mahjong arena": [Talker("--games 1 --player '0=mjai:{program}'", "", BOT_THAT_DIES)],
    "mahjong review": [Talker("game.jsonl --reviewer 'mjai:{program}'", "", BOT_THAT_DIES)],
    "resend zappy": [Talker("old --to {address} --junit j.xml", "zappy", "Left")],
    "resend playerbots": [Talker("old --to {address}", "playerbots", "state")],
    "resend mythril": [Talker("old --to tcp://{address}", GAME, "Shop")],
    "resend mahjong": [Talker("old --to {address}", "mahjong", "POST")],
    "tap zappy": [Talker("--json --to {address}", "zappy", "Look", serves=True)],
    "tap playerbots": [Talker("--json --to {address}", "playerbots", "Look", serves=True)],
    "tap mahjong": [Talker("--json --to {address}", "mahjong", "Look", serves=True)],
    "tap mythril": [Talker("--json --game '{program}'", "", "input()", serves=True)],
}
WITHOUT_A_PEER = {
    *("sandbox zappy", "sandbox playerbots", "sandbox mythril", "sandbox mahjong"),
    # The peer of `serve` is its client, and tests/reenact has those that go wrong.
    *("serve zappy", "serve playerbots", "serve mythril", "serve mahjong", "diff"),
    *(
        "zappy explain",
        "mythril read",
        "mahjong advise",
        "mahjong stats",
        "replay",
        "demo",
        "completion",
    ),
}


COMMANDS = {
    parser.words: parser for parser in cli.build_parser().walk() if len(list(parser.walk())) == 1
}


def test_every_command_has_an_entry():
    assert COMMANDS.keys() == TALKERS.keys() | WITHOUT_A_PEER


async def use_server(name, process):
    """Be the client of a command that only serves, until it has met its peer."""
    if name == "mcp":
        while (reply := json.loads(await process.stdout.readline())).get("id") != 2:
            pass
        assert reply["result"]["isError"], reply
        return
    while "listening" not in (line := json.loads(await process.stdout.readline())):
        pass
    host, _, port = line["listening"].rpartition(":")
    _, writer = await asyncio.open_connection(host, port)
    writer.write(b"GET /Look HTTP/1.1\r\nHost: localhost\r\n\r\n")
    await process.stdout.readline()
    writer.close()


async def run_against(name, talker, way, folder, server):
    folder.mkdir()
    (folder / "a.json").write_text(json.dumps(STEPS))
    (folder / "j.xml").write_text(GREEN_JUNIT)
    write(folder / "old", *RECORDED)
    if name == "mahjong review":
        (folder / "game.jsonl").write_bytes(mjai.to_lines(play_out(1, rounds=1).log()))
    terminated, way = way == "SIGTERM", "is silent" if way == "SIGTERM" else way
    real = server and server.addresses[talker.sandbox.partition("> ")[2] or "listening"]
    async with bad_server(way, real, talker.half_way.encode()) as peer:
        places = {"address": peer.address, "real": server and server.address}
        places["program"] = program(folder, way, talker.half_way)
        words = [word.format(**places) for word in shlex.split(f"{name} {talker.words}")]
        patience = "600" if terminated else "20" if way == "dies half way" else "0.5"
        words += [x for flag in TIMEOUTS if flag in COMMANDS[name].flags for x in (flag, patience)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(*own_command(*words), cwd=folder, **pipes)
        try:
            process.stdin.write(talker.stdin.encode())
            async with asyncio.timeout(2 * PATIENCE):
                if talker.serves and not (terminated and name == "mcp"):
                    await use_server(name, process)
                elif terminated:
                    await until(lambda: peer.connections or (folder / "started").exists())
                if talker.serves or terminated:
                    process.terminate()
                process.stdin.close()
                out, err = map(bytes.decode, await process.communicate())
        finally:
            with suppress(ProcessLookupError):
                process.kill()
    told = f"{way}{' and SIGTERM' * terminated}: status {process.returncode}\n{out[-900:]}\n{err}"
    assert "Traceback" not in err and "Internal error" not in err, told
    allowed = (0, 143) if talker.serves else (143,) if terminated else (1, 3)
    assert process.returncode in allowed, told
    if way == "dies half way" and talker.sandbox and not name.startswith("tap"):
        assert peer.dead, told
    if "--junit" in words and (folder / "j.xml").exists():
        assert {"error", "failure"} & {
            each.tag for each in ElementTree.parse(folder / "j.xml").iter()
        }, told
    if (folder / "r.html").exists():
        assert 'class="verdict passed"' not in (folder / "r.html").read_text("utf-8"), told


@pytest.mark.parametrize(
    ("name", "talker"),
    [pytest.param(name, each, id=name) for name, talkers in TALKERS.items() for each in talkers],
)
async def test_no_bad_peer_gives_a_pass_or_a_traceback(name, talker, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTERDECK_PASSWORD", "admin")
    # Windows has no SIGTERM that a program can catch.
    ways = (*WAYS, "SIGTERM") if sys.platform != "win32" else WAYS
    async with AsyncExitStack() as stack:
        server = None
        if talker.sandbox:
            words = talker.sandbox.partition(" >")[0].split()
            server = await stack.enter_async_context(sandbox(*words))
            if "--soap-port" in words:
                await server.announced("soap")
        runs = (run_against(name, talker, way, tmp_path / way, server) for way in ways)
        problems = await asyncio.gather(*runs, return_exceptions=True)
    assert {way: repr(each) for way, each in zip(ways, problems, strict=True) if each} == {}
