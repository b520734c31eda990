import json
import os
import tempfile
from pathlib import Path

import pytest

from console.errors import Timeout, UsageError
from console.mythril.client import Config, GameLost, MythrilClient
from console.mythril.config import load_config
from console.mythril.options import LAUNCH, TRANSPORTS
from console.wire.address import Address
from tests.mythril.games import client_of, game, opened, survivors
from tests.peers import refusing
from tests.platforms import (
    wrapper,
)
from tests.support import PATIENCE, sandbox

# As the real game does it: one client, once, and a socket file that is left behind.
LISTENING = """
    assert sys.argv[1:] == ["--transport", "pipe"]
    time.sleep(0.15)
    if os.name == "nt":
        import _winapi, contextlib, msvcrt
        pipe = _winapi.CreateNamedPipe(os.path.normpath("//./pipe/mythril_ai"), 3, 0, 1, 0, 0, 0, 0)
        with contextlib.suppress(OSError):  # The client may be there already.
            _winapi.ConnectNamedPipe(pipe)
        peer = msvcrt.open_osfhandle(pipe, 0)
    else:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(os.environ["TMPDIR"] + "/CoreFxPipe_mythril_ai")
        listener.listen()
        peer = listener.accept()[0].detach()
        listener.close()
    source, print_line = open(peer), say
    def say(text):
        if "stdout" in {route!r}:
            print_line(text)
        if "socket" in {route!r}:
            os.write(peer, text.encode() + b"\\n")
"""


@pytest.fixture(autouse=True)
def pipes(monkeypatch):
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_all_six_commands_on_each_transport(transport, pipes):
    async with MythrilClient(Config(transport=transport)) as client:
        assert (await client.ping()).lines == ["PONG"]
        assert (await client.click("Next Day")).lines[-1] == "Gold: -5"
        assert (await client.click_at(400, 240)).lines == ["Clicking coordinates: (400, 240)"]
        assert (await client.wait(0.01)).lines == ["Waiting for 0.01 seconds..."]
        assert opened((await client.screenshot()).picture).size == (800, 480)
        assert await client.exit() == (["Exiting game..."], "", None)
        assert client.health == "ended"
    assert not list(pipes.iterdir())


@pytest.mark.parametrize("route", ["stdout", "socket", "stdout and socket"])
async def test_replies_may_come_on_the_socket_or_on_stdout(route, tmp_path, pipes):
    body = 'if target: time.sleep(0.05); say("Clicking button: " + target)'
    command = game(tmp_path, body, LISTENING.format(route=route))
    async with client_of(command, transport="pipe") as client:
        for label in "ABC":
            assert set((await client.click(label)).lines) == {f"Clicking button: {label}"}
    assert not survivors(tmp_path)
    assert not list(pipes.iterdir())


async def test_a_crash_behind_a_socket_gives_its_exit_status(tmp_path, monkeypatch):
    monkeypatch.setattr("console.mythril.transports.EXIT_STATUS_SECONDS", PATIENCE)
    command = game(tmp_path, "if target: sys.exit(9)", LISTENING.format(route="socket"))
    async with client_of(command, transport="pipe") as client:
        with pytest.raises(GameLost, match="status 9"):
            await client.click("Shop")


async def test_a_game_that_ignores_the_flag_is_explained_and_ended(tmp_path):
    with refusing() as address, pytest.raises(Timeout, match="hears only stdio"):
        settings = {"transport": "tcp", "tcp_port": address.port, "start_timeout": 0.3}
        await client_of(game(tmp_path), **settings).restart()
    assert not survivors(tmp_path)


async def test_an_attached_game_is_left_running():
    async with sandbox("mythril", "--transport", "tcp") as running:
        for target, gold in ((f"tcp://{running.address}", -5), (str(running.address.port), -10)):
            async with client_of(target) as client:
                assert (await client.click("Next Day")).lines[-1] == f"Gold: {gold}"


async def test_attaching_by_pipe():
    async with MythrilClient(Config(transport="pipe", pipe_name="shared")) as owner:
        await owner.click("Next Day")
        async with client_of("pipe://shared") as guest:
            assert (await guest.click("Next Day")).lines[-1] == "Gold: -10"


class Fragile:
    async def handle(self, line, say):
        assert b"PING" in line, "not a PING"
        say(b"PONG")
        return True


async def test_direct_calls_to_a_game_of_ones_own():
    async with client_of(f"{__name__}:Fragile", transport="direct") as client:
        assert (await client.ping()).ok
        with pytest.raises(GameLost, match="not a PING"):
            await client.click("Shop")
    with pytest.raises(UsageError, match="module:name"):
        await client_of("./Mythril", transport="direct").restart()


def config_with(target="", **flags):
    given = {name.replace("_", "-"): value for name, value in flags.items()}
    return load_config(target, {each.name: each.default for each in LAUNCH} | given, None)


def test_ai_config_is_honoured_with_flags_over_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert config_with() == Config()
    saved = {"Transport": "NamedPipe", "screenshotmode": "Path", "pipeName": "é", "tcpPort": 7000}
    text = json.dumps(saved | {"theme": "red"}, indent=4, ensure_ascii=False)
    (tmp_path / "game").mkdir()
    Path("game/ai_config.json").write_text(f"\n{text}\n", "utf-8-sig", newline="\r\n")
    assert config_with(game_dir="game") == Config("", Path("game"), "pipe", "path", 7000, "é")
    flagged = config_with(ai_config="game/ai_config.json", transport="tcp", tcp_port=1)
    assert (flagged.transport, flagged.tcp_port, flagged.screenshot_mode) == ("tcp", 1, "path")
    assert config_with("tcp://", game_dir="game").attach_to == Address("127.0.0.1", 7000)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('{"transport": "udp"}', "one of stdio"),
        ('{"tcpPort": 70000}', "at most 65535"),
        ('{"tcpPort": "many"}', '"tcpPort" must be a whole number'),
        ('{"transprot": "tcp"}', "did you mean 'transport'"),
        ('{"pipeName": "../x"}', "not a pipe's name"),
        ("{\n,", "ai_config.json, line 2"),
    ],
)
def test_a_mistake_in_ai_config_is_named(text, why, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ai_config.json").write_text(text)
    with pytest.raises(UsageError, match=why):
        config_with()


async def test_the_game_runs_in_its_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = wrapper(tmp_path / "run.sh", game(tmp_path, "if target: say(os.getcwd())"))
    (home := tmp_path / "my game").mkdir()
    async with client_of(f".{os.sep}{script.name}", directory=home) as client:
        assert (await client.click("Shop")).lines == [str(home)]
