"""Each capture of the real game, played back by a process, must have the right outcome."""

import json
import pickle
import uuid
from pathlib import Path

import pytest

from console.errors import UsageError
from console.mythril import protocol
from console.mythril.client import GameLost
from console.mythril.config import pipe_path
from console.mythril.describe import describe
from console.mythril.model import Model
from console.wire.frame import Frame
from tests.mythril.games import client_of, opened, program, survivors
from tests.platforms import WINDOWS
from tests.support import FIELD

CAPTURES = FIELD / "mythril" / "captures"
pytestmark = pytest.mark.skipif(not CAPTURES.exists(), reason="the captures are not here")

PLAYER = """\
import json, os, socket, sys, time
if os.name == "posix":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
here = os.path.dirname(os.path.abspath(__file__))
open(here + "/pids", "w").write(str(os.getpid()))
turns, stderr, port, pipe = json.load(open(here + "/capture.json"))
def crash():
    print(*stderr, sep="\\n", file=sys.stderr, flush=True)
    os.abort() if os.name == "posix" else os._exit(0xE0434352 - 2**32)
if stderr and not turns:
    crash()
source, answering = sys.stdin, True
if sys.argv[2] == "tcp":
    source = socket.create_server(("127.0.0.1", port)).accept()[0].makefile()
elif sys.argv[2] == "pipe" and os.name == "nt":
    import _winapi, contextlib, msvcrt
    handle = _winapi.CreateNamedPipe(pipe, 3, 0, 1, 0, 0, 0, 0)
    with contextlib.suppress(OSError):  # The client may be there already.
        _winapi.ConnectNamedPipe(handle)
    source = open(msvcrt.open_osfhandle(handle, 0))
elif sys.argv[2] == "pipe":
    source = socket.create_server(pipe, family=socket.AF_UNIX).accept()[0].makefile()
for line in source:
    if line == '{"action":"PING"}\\n':
        replies = ["PONG"] * answering
    elif turns and "first-frame" not in line:
        _, replies, answering = turns.pop(0)
    else:
        replies = []
    sys.stdout.writelines(reply + "\\n" for reply in replies)
    sys.stdout.flush()
    if "Exiting game..." in replies:
        sys.exit()
    if stderr and not turns:
        crash()
time.sleep(600)
"""


def records(name):
    return [json.loads(line) for line in (CAPTURES / f"{name}.jsonl").read_text().splitlines()]


def as_sent(line):
    """What the controller sends for a captured line; None if it refuses it."""
    try:
        return protocol.parse_command(line.encode())
    except UsageError as error:
        return None if isinstance(error, protocol.WouldJam) else line


def turns_of(name):
    """Each command but PING, with its replies, and whether the game went on answering after it."""
    turns, said = [], records(name)
    rx = [(at, each["data"]) for at, each in enumerate(said) if each["dir"] == "rx"]
    if name == "crash-fast-clicks":
        # The clicks went in one burst, so the replies say which click each belongs to.
        for _, text in rx[1:]:
            if (label := text.removeprefix("Clicking button: ")) != text:
                turns.append([json.dumps({"action": "CLICK_BUTTON", "target": label}), [], True])
            turns[-1][1].append(text)
        return turns
    replies = []
    for at, each in enumerate(said):
        if each["dir"] == "tx" and as_sent(each["data"]) != protocol.PING:
            alive = any(text in ("PONG", "Exiting game...") for later, text in rx if later > at)
            turns.append([each["data"], replies := [], alive])
        elif each["dir"] == "rx" and each["data"] != "PONG":
            replies.append(each["data"])
    return turns


def player(name, turns, folder, transport="stdio", port=0):
    stderr = [each["data"] for each in records(name) if each["dir"] == "stderr"]
    pipe = str(pipe_path(uuid.uuid4().hex)) if transport == "pipe" else ""
    (folder / "capture.json").write_text(json.dumps([turns, stderr, port, pipe]))
    settings = {"transport": transport, "tcp_port": port, "pipe_name": pipe}
    timeout = 0.7 if name in ("stalled-pause", "stalled-fullscreen") else 10
    return client_of(program(folder / "player.py", PLAYER), timeout, **settings)


async def play(name, folder, turns=None, **how):
    """The result of each command by its title, and why the game was lost, if it was."""
    turns = turns_of(name) if turns is None else turns
    results, lost = [], ""
    try:
        async with player(name, turns, folder, **how) as client:
            for line, _, _ in turns:
                command = as_sent(line)
                if isinstance(command, protocol.Command) and command.action == "WAIT":
                    command = protocol.Command("WAIT")
                send = client.send_raw(line.encode()) if command == line else client.send(command)
                results.append((str(command), await send))
    except GameLost as error:
        lost = str(error)
    assert not survivors(folder)
    return results, lost


def failures(results):
    return [(title, result.error) for title, result in results if not result.ok]


def picture_sizes(results):
    return [opened(result.picture).size for _, result in results if result.picture]


@pytest.mark.parametrize("name", [path.stem for path in sorted(CAPTURES.glob("*.jsonl"))])
def test_the_model_and_the_wire_tab_take_every_frame(name):
    model, pictures = Model(), 0
    for seq, each in enumerate(records(name)):
        link = "mythril-stderr-1" if each["dir"] == "stderr" else "mythril-1"
        direction = "tx" if each["dir"] == "tx" else "rx"
        frame = Frame(each["t"], "mythril", link, direction, each["data"].encode(), {}, seq)
        mark = model.apply(frame)
        assert not (mark and mark.violation and direction == "rx")
        pictures += describe(frame, None).picture is not None
    assert len(model.film) == pictures == sum("iVBOR" in each["data"] for each in records(name))
    assert pickle.loads(pickle.dumps(model)) == model


async def test_stdio_basic(tmp_path):
    results, lost = await play("stdio-basic", tmp_path)
    assert failures(results) == [
        ("CLICK_COORDS 400,240", protocol.COORDS_REFUSAL),
        ("CLICK_BUTTON Close", "Button not found: Close"),
    ]
    assert dict(results)["CLICK_BUTTON Next Day"].lines[-1] == "Gold: -5"
    assert (picture_sizes(results), lost) == ([(800, 480)] * 2, "")


async def test_long_line(tmp_path):
    results, lost = await play("long-line", tmp_path)
    assert (failures(results), picture_sizes(results), lost) == ([], [(800, 480)], "")


@pytest.mark.parametrize("transport", ["tcp", "pipe"])
async def test_sockets_with_replies_on_stdout(transport, tmp_path, unused_tcp_port):
    results, lost = await play(transport, tmp_path, transport=transport, port=unused_tcp_port)
    assert [title for title, _ in failures(results)] == ["not json"]
    assert (picture_sizes(results), lost) == ([(800, 480)], "")


async def test_early_patched(tmp_path):
    results, lost = await play("early-patched", tmp_path)
    assert [error for _, error in failures(results)] == [
        "Button not found: Settings",
        "SCREENSHOT command requires a 'filename' argument.",
        f"cannot read {Path('/opt/mythril/shot.png')}: No such file or directory",
    ]
    assert (picture_sizes(results), lost) == ([(800, 480)], "")


async def test_early_unpatched(tmp_path):
    results, lost = await play("early-unpatched", tmp_path)
    silent = "the game took the command but sent no screenshot"
    assert (failures(results)[-2:], lost) == ([("SCREENSHOT", silent)] * 2, "")


async def test_bad_input(tmp_path):
    turns = [turn for turn in turns_of("bad-input") if as_sent(turn[0]) is not None]
    results, lost = await play("bad-input", tmp_path, turns)
    assert [result.lines for _, result in results] == [replies for _, replies, _ in turns]
    for _, result in results:
        assert result.ok == (not result.lines or result.lines[0].startswith(("Waiting", "Exiting")))
    assert (len(failures(results)) > 20, lost) == (True, "")


@pytest.mark.parametrize("label", ["Pause", "Fullscreen"])
async def test_a_button_that_stalls(label, tmp_path):
    results, lost = await play(f"stalled-{label.lower()}", tmp_path)
    assert (results, lost) == (
        [],
        f"the game stalled after CLICK_BUTTON {label}: no answer in 0.7 s",
    )


@pytest.mark.parametrize("name", ["stalled-negative-wait", "stalled-null-action"])
async def test_a_jam_is_never_sent(name, tmp_path):
    jam = turns_of(name)[0]
    async with player(name, [["", ["Exiting game..."], False]], tmp_path) as client:
        with pytest.raises(protocol.WouldJam):
            await client.send_raw(jam[0].encode())
        assert (await client.ping()).lines == ["PONG"]


async def test_combat(tmp_path):
    answered = [turn for turn in turns_of("stalled-combat") if turn[1]]
    results, lost = await play("stalled-combat", tmp_path, answered)
    assert [result.lines for _, result in results] == [replies for _, replies, _ in answered]
    assert (len(results), failures(results), lost) == (11, [], "")


async def test_a_crash_in_play(tmp_path):
    results, lost = await play("crash-fast-clicks", tmp_path)
    assert len(results) > 20
    ending = "exited with status 0xE0434352" if WINDOWS else "was ended by signal 6"
    assert f"crashed during CLICK_BUTTON Progress: the process {ending}" in lost
    assert "Collection was modified" in lost


async def test_a_crash_at_the_start(tmp_path):
    _, lost = await play("crash-wrong-cwd", tmp_path)
    assert "crashed while starting" in lost
    assert "--game-dir" in lost
    assert "Data/cards.json" in lost
