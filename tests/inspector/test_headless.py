import asyncio
import json
import signal

from console.processes.child import own_command
from tests.platforms import (
    needs_signals,
)
from tests.support import run_cli, sandbox


async def test_a_recorded_command_replays_through_a_filter(tmp_path):
    path = tmp_path / "send.jsonl"
    async with sandbox("playerbots") as server:
        send = ("playerbots", "send", server.address, "hp,Xiara", "hp,Nobody")
        assert (await run_cli("--record", path, *send)).status == 1
        before = path.read_bytes()
        again = await run_cli(*send, "--record", path)
    assert (again.status, path.read_bytes()) == (2, before)
    everything = await run_cli("replay", path, "--json")
    recorded = [json.loads(line) for line in before.splitlines()[1:]]
    for printed, frame in zip(everything.objects, recorded, strict=True):
        assert printed.items() >= frame.items()
        assert ("problem" in printed) == (frame["data"] == "bot not found")
    errors = await run_cli("replay", path, "--json", "--filter", "system:playerbots dir:rx error")
    assert [frame["data"] for frame in errors.objects] == ["bot not found"]

    path.write_bytes(before[:-9])
    torn = await run_cli("replay", path, "--json")
    assert (torn.status, torn.objects) == (0, everything.objects[:-1])
    assert "cut short" in torn.err


async def test_bad_arguments_to_replay_are_exit_2(tmp_path):
    (path := tmp_path / "notes.txt").write_text("hello\n")
    for arguments, words in (
        ((tmp_path / "missing.jsonl",), "no such file"),
        ((path,), "not a Quarterdeck recording"),
        ((path, "--filter", "sytem:zappy"), "did you mean 'system'"),
    ):
        result = await run_cli("replay", "--json", *arguments)
        assert (result.status, result.out) == (2, "")
        assert words in result.err


@needs_signals
async def test_the_tap_prints_where_it_listens_and_then_frames():
    async with sandbox("playerbots") as server:
        command = own_command("tap", "playerbots", "--to", str(server.address), "--json")
        tap = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        try:
            address = json.loads(await tap.stdout.readline())["listening"]
            result = await run_cli("playerbots", "send", address, "--json", "state,Xiara")
        finally:
            tap.send_signal(signal.SIGINT)
            printed, _ = await tap.communicate()
    assert address.startswith("127.0.0.1:")
    assert tap.returncode == 0
    said = [(frame["dir"], frame["data"]) for frame in map(json.loads, printed.splitlines())]
    assert ("tx", "state,Xiara") in said
    assert ("rx", result.objects[0]["reply"]) in said
