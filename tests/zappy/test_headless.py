import asyncio
import json
import shlex
import sys
from xml.etree import ElementTree

import pytest

from console.processes.child import own_command
from console.zappy.sandbox.game import Game
from tests.peers import refusing, serve
from tests.support import run_cli
from tests.zappy import broken
from tests.zappy.servers import SpecOnly, answering, running


def zappy(verb, address, *arguments):
    return run_cli("zappy", verb, address, "--json", *arguments)


async def test_send_prints_each_reply_with_its_value():
    commands = "Left", "Take sibur", "Look", "Inventory", "Connect_nbr", "Incantation"
    async with serve(SpecOnly()) as address:
        run = await zappy("send", address, "--team", "blue", *commands)
    assert (run.status, run.err) == (0, "")
    assert tuple(each["command"] for each in run.objects) == commands
    left, take, look, inventory, slots, ritual = (each["value"] for each in run.objects)
    assert (left, take, look[1], inventory["food"], slots, ritual) == (1, 0, ["food"], 10, 2, 2)
    assert run.objects[-1]["reply"] == "Elevation underway\nCurrent level: 2"


async def test_send_prints_unasked_lines_and_a_death_is_status_3():
    unasked = ["message 2, a, b", "eject: 3", "Elevation underway", "Current level: 2"]
    async with answering({"Left": [*unasked, "ok"], "Fork": ["dead"]}) as address:
        run = await zappy("send", address, "Left", "Fork")
    assert run.status == 3
    assert run.objects == [
        {"event": "message", "direction": 2, "text": "a, b"},
        {"event": "eject", "direction": 3},
        {"event": "level", "level": 2},
        {"command": "Left", "reply": "ok", "value": True},
        {"event": "dead"},
    ]


async def test_a_line_break_is_refused_before_a_slot_is_taken():
    with refusing() as address:
        run = await zappy("send", address, "Look", "Broadcast a\nFork")
    assert run.status == 2
    assert "line break" in run.err


@pytest.mark.parametrize("arguments", [("send", "Look"), ("auto",), ("check",)])
async def test_a_refusal_is_status_3(arguments):
    async with running() as server:
        run = await zappy(arguments[0], server.address, "--team", "green", *arguments[1:])
    assert (run.status, run.out) == (3, "")
    assert "'green' is unknown or has no free slot" in run.err


async def test_auto_tells_its_progress_and_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(Game, "eat", lambda game, player: None)
    async with running(frequency=5000) as server:
        run = await zappy("auto", server.address, "--players", 1, "--record", tmp_path / "r.jsonl")
    assert run.status == 0
    *_, end = run.objects
    assert (end["event"], end["level"], end["won"]) == ("end", 2, False)
    assert end["why"] == "level 3 takes 2 players, and the team has 1 of that level"
    assert all(each["t"] <= end["t"] and each["units"] <= end["units"] for each in run.objects)
    assert all(each["why"] for each in run.objects if each["event"] == "goal")
    frames = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assert "GRAPHIC" not in {frame.get("data") for frame in frames}


async def test_check_prints_each_rule_and_a_failure_is_status_1(monkeypatch):
    broken.FAILS["set-unowned"](monkeypatch)
    monkeypatch.setattr(Game, "eat", lambda game, player: None)
    async with running(frequency=500) as server:
        good, bad, typo = await asyncio.gather(
            zappy("check", server.address, "--only", "look"),
            run_cli("zappy", "check", server.address, "--only", "set-unowned"),
            zappy("check", server.address, "--only", "vison"),
        )
    assert (good.status, bad.status, typo.status) == (0, 1, 2)
    assert [(each["rule"], each["result"]) for each in good.objects] == [("look", "pass")]
    assert "4 free slots" in good.err
    assert "expected 'ko' for 'Set phiras'; saw 'ok'" in bad.out
    assert "A → Set phiras" in bad.out
    assert "did you mean 'vision'" in typo.err


async def test_check_starts_the_server_itself_and_writes_junit(tmp_path):
    server, report = shlex.join(own_command("sandbox", "zappy")), tmp_path / "junit.xml"
    flags = (
        "--only",
        "handshake",
        "--only",
        "look",
        "--only",
        "look-after-*",
        "--skip",
        "look-after-move",
        "--junit",
        report,
    )
    good, dead, neither = await asyncio.gather(
        run_cli("zappy", "check", "--server", server, *flags),
        run_cli(
            "zappy",
            "check",
            "--server",
            f"{sys.executable} -I -c 'exit(\"no\")'",
            "--only",
            "look",
        ),
        run_cli("zappy", "check"),
    )
    assert (good.status, dead.status, neither.status) == (0, 3, 2)
    assert "a map of 12x10" in good.out
    cases = ElementTree.parse(report).iter("testcase")
    skipped = {case.get("name"): case.find("skipped") is not None for case in cases}
    assert skipped == {"handshake": False, "look": False, "look-after-move": True}
    assert (
        "did not listen on the port of -p: it exited with status 1 after printing 'no'" in dead.err
    )


async def test_the_summary_says_that_the_whole_game_was_left_out():
    async with running(hunger=False) as server:
        run = await run_cli("zappy", "check", server.address, "--skip", "[!h]*")
    assert "12 rules that take long were left out (--whole-game adds" in run.out
