"""What a headless command does when its output cannot be written, or is not read."""

import asyncio
import json
import signal
import subprocess
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from console import cli, internal_errors
from console.errors import UsageError
from console.headless.output import MAX_BACKLOG
from console.history.export import export_frames
from console.history.source import LiveSource
from console.processes.child import own_command
from console.storage import state_folder
from console.wire.journal import Journal
from console.wire.link import Link
from tests.platforms import (
    needs_signals,
)
from tests.support import PATIENCE
from tests.test_storage import disk_with_room_for

RECORDING = Path(__file__).parent / "recording" / "version-1.jsonl"
RUN = ("mythril", "run", "-", "--sandbox", "--transport", "direct")


def finished(*arguments, stdin=b"", **options):
    command = own_command(*map(str, arguments))
    return subprocess.run(command, input=stdin, stderr=PIPE, timeout=PATIENCE, **options)


@pytest.mark.parametrize("arguments", [("replay", RECORDING, "--json"), ("--help",)])
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_an_error(arguments):
    with Path("/dev/full").open("wb") as full:
        result = finished(*arguments, stdout=full)
    assert result.returncode == 2
    assert result.stderr == b"quarterdeck: cannot write the output: No space left on device\n"


async def test_a_run_whose_reader_goes_is_no_success():
    script = b'{"action": "PING"} {"action": "CLICK_BUTTON", "target": "No"}'
    command = subprocess.Popen(
        own_command(*RUN, "--keep-going"), stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    command.stdout.close()
    _, err = command.communicate(script + b'{"action": "WAIT", "args": {"seconds": 99}}', PATIENCE)
    assert (command.returncode, err) == (141, b"")


def test_a_report_that_does_not_fit_leaves_neither_it_nor_the_last_runs(tmp_path):
    report = tmp_path / "report.html"
    assert finished(*RUN, "--report", report, stdin=b'{"action": "PING"}', stdout=PIPE).stdout
    assert report.exists()
    with disk_with_room_for(500):
        result = finished(*RUN, "--report", report, stdin=b'{"action": "PING"}' * 9, stdout=PIPE)
    assert (result.returncode, b"cannot write" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("room", [10, 200])
def test_a_recording_that_does_not_fit_is_no_success(tmp_path, room):
    path = tmp_path / "r.jsonl"
    with disk_with_room_for(room):
        result = finished(*RUN, "--record", path, stdin=b'{"action": "PING"}', stdout=PIPE)
    assert (result.returncode, path.exists()) == (2, room == 200)


async def test_an_export_that_does_not_fit_leaves_nothing(tmp_path):
    source = LiveSource(journal := Journal(2**20))
    Link(journal, "zappy").record("tx", b"x" * 9000)
    with pytest.raises(UsageError, match="cannot write"), disk_with_room_for(500):
        await export_frames(source, [0], tmp_path / "x.jsonl")
    assert not list(tmp_path.iterdir())


def test_a_bug_is_logged_and_is_no_success(monkeypatch, capfd):
    monkeypatch.setattr(cli, "_dispatch", lambda args: 1 / 0)
    assert cli.main(["completion", "bash"]) == 70
    assert "Internal error: ZeroDivisionError" in capfd.readouterr().err
    assert "Traceback" in (state_folder() / "faults.log").read_text()
    internal_errors.recent.clear()


@needs_signals
async def test_a_tap_that_nobody_reads_relays_on_and_ends_on_a_signal():
    # JSON spells each of these bytes in six.
    line = b"\x01" * 60_000 + b"\n"
    count = MAX_BACKLOG // (6 * len(line)) + 20
    received = asyncio.get_running_loop().create_future()

    async def swallow(reader, writer):
        received.set_result(await reader.readexactly(count * len(line)))
        writer.close()

    async with await asyncio.start_server(swallow, "127.0.0.1", 0) as server:
        to = str(server.sockets[0].getsockname()[1])
        command = own_command("tap", "playerbots", "--to", to, "--json")
        tap = subprocess.Popen(command, stdout=PIPE, stderr=PIPE)
        try:
            host, port = json.loads(tap.stdout.readline())["listening"].split(":")
            _, writer = await asyncio.open_connection(host, port)
            writer.write(line * count)
            assert await asyncio.wait_for(received, PATIENCE) == line * count
            writer.close()
            tap.send_signal(signal.SIGTERM)
            assert await asyncio.to_thread(tap.wait, PATIENCE) == 1
        finally:
            tap.kill()
            _, err = tap.communicate()
    assert b"lines of output had to be dropped" in err
