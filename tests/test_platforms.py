"""What differs between operating systems and shells."""

import asyncio
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from console.errors import UsageError
from console.mythril import pictures
from console.mythril.config import pipe_path
from console.mythril.protocol import read_reply
from console.output_files import OUR_OWN, write_output
from console.platforms import native
from console.platforms.shells import PosixShell, PowerShell
from console.processes.child import own_command, split_command
from console.shell.clipboard import copy_text
from tests.mythril.games import program
from tests.peers import serve, silent
from tests.platforms import WINDOWS, only_on_path, only_unix, only_windows, wrapper
from tests.support import PATIENCE, run_cli

AWKWARD = ["it's", "$(x) `y` $env:Z", "a’; b", "@all", "--", "-a.b", "1kb", "a,b", "C:\\a b\\é"]
SHELLS = [
    pytest.param(
        shell,
        command,
        id=command[0],
        marks=pytest.mark.skipif(not found, reason=f"{command[0]} is not this system's shell"),
    )
    for shell, command, found in (
        (PosixShell(), ["sh", "-c"], not WINDOWS),
        (PowerShell(), ["pwsh", "-NoProfile", "-Command"], shutil.which("pwsh")),
    )
]


@pytest.mark.parametrize(("shell", "command"), SHELLS)
def test_words_lines_and_variables_come_through_the_shell(shell, command, tmp_path, monkeypatch):
    show = "import json, sys; print(json.dumps([sys.argv[1:], sys.stdin.read().splitlines()]))"
    (tmp_path / "show.py").write_text(show)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SET", "a b")
    variables = f"{shell.variable('SET', 'red')} {shell.variable('UNSET', 'red')}"
    receiver = f"{Path(sys.executable).name} show.py {shell.join(AWKWARD)} {variables}"
    line = shell.piped([shell.quote("Look"), shell.quote('{"a": "it\'s"}')], receiver)
    shown = subprocess.check_output([*command, line], cwd=tmp_path, timeout=PATIENCE)
    assert json.loads(shown) == [[*AWKWARD, "a b", "red"], ["Look", '{"a": "it\'s"}']]


@pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed")
async def test_powershell_sends_lines_over_tcp():
    async def shout(reader, writer):
        writer.write((await reader.readuntil(b"$x\n")).upper().replace(b"\r", b"CR"))
        writer.close()

    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        shell, address = PowerShell(), server.sockets[0].getsockname()
        (line,) = shell.over_tcp(["red", shell.quote("it's $x")], *address, PATIENCE).values()
        shown = await asyncio.to_thread(subprocess.check_output, ["pwsh", "-nop", "-c", line])
    assert shown.splitlines() == [b"RED", b"IT'S $X"]


def test_stdin_may_be_a_file_or_the_null_device(tmp_path):
    (path := tmp_path / "s.json").write_text('{"action": "PING"}')
    command = own_command("mythril", "run", "-", "--sandbox", "--transport", "direct")
    for source, status, words in ((path, 0, b"PING"), (Path(os.devnull), 2, b"no steps")):
        with source.open("rb") as file:
            result = subprocess.run(command, stdin=file, capture_output=True, timeout=PATIENCE)
        assert (result.returncode, words in result.stdout + result.stderr) == (status, True)


async def test_an_error_is_utf_8_on_stderr_alone():
    result = await run_cli("mythril", "run", "東.json")
    assert (result.status, result.out, "東.json" in result.err) == (2, "", True)


async def test_a_socket_that_was_reset_is_closed_without_a_fault():
    class Reset(socket.socket):
        def shutdown(self, how):
            raise ConnectionResetError

    problems = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: problems.append(context))
    async with serve(silent) as address:
        with Reset() as connection:
            connection.connect(tuple(address))
            _, writer = await asyncio.open_connection(sock=connection)
            writer.close()
            await writer.wait_closed()
            assert (connection.fileno(), problems) == (-1, [])


@only_windows
def test_backslashes_pipes_and_devices_on_windows():
    words = split_command(r'C:\Games\Mythril.exe "C:\My Saves\" \\host\#1')
    assert words == [r"C:\Games\Mythril.exe", "C:\\My Saves\\", r"\\host\#1"]
    assert str(pipe_path("")) == str(pipe_path(r"\\.\pipe\mythril_ai")) == r"\\.\pipe\mythril_ai"
    names = [pictures.file_name(name) for name in ("NUL", "con.a.png", "Com1 .png", "console")]
    assert names == ["_NUL.png", "_con.a.png", "_Com1.png", "console.png"]
    assert "0xE0434352 (unhandled .NET exception)" in native.describe_exit(3762504530)


@only_windows
def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    (path := tmp_path / "old").write_text("earlier")
    with path.open() as reader:
        monkeypatch.setattr(native, "REPLACE_SECONDS", 0.05)
        with pytest.raises(UsageError, match="another program has it open"):
            write_output(path, "later", OUR_OWN)
        monkeypatch.setattr(native, "REPLACE_SECONDS", PATIENCE)
        threading.Timer(0.1, reader.close).start()
        write_output(path, "later", OUR_OWN)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["later"]


@pytest.mark.parametrize("lead", ["Screenshot result: ", "Saved to "])
def test_a_windows_path_is_found_in_a_reply(lead):
    reply = read_reply(f"{lead}C:\\My Games\\a.png\r".encode(), wants_picture=True)
    assert (reply.kind, reply.content) == ("path", b"C:\\My Games\\a.png")


@only_unix("wslpath")
def test_under_wsl_a_windows_games_path_is_translated(tmp_path, monkeypatch):
    known = {("-u", r"C:\My Games\a.png"): "/mnt/c/My Games/a.png"}
    code = f"import sys; print({known!r}[tuple(sys.argv[1:])])"
    only_on_path(monkeypatch, tmp_path)
    assert pictures.named_file(r"shots\a.png", None) == Path(r"shots\a.png")
    wrapper(tmp_path / "wslpath", program(tmp_path / "wslpath.py", code))
    assert pictures.named_file(r"C:\My Games\a.png", tmp_path) == Path("/mnt/c/My Games/a.png")
    assert pictures.named_file(r"shots\a.png", tmp_path) == tmp_path / "shots" / "a.png"
    with pytest.raises(pictures.BadPicture, match="wslpath failed"):
        pictures.named_file(r"Q:\a.png", tmp_path)


@only_unix("pbcopy")
async def test_in_terminal_app_text_is_copied_by_pbcopy(tmp_path, monkeypatch):
    only_on_path(monkeypatch, tmp_path)
    through_terminal = []
    assert await copy_text("a", through_terminal.append) == "Copied, through the terminal"
    monkeypatch.setenv("TERM_PROGRAM", "Apple_Terminal")
    with pytest.raises(UsageError, match="Nothing was copied"):
        await copy_text("b", through_terminal.append)
    code = f"import sys; open({str(tmp_path / 'copied')!r}, 'wb').write(sys.stdin.buffer.read())"
    wrapper(tmp_path / "pbcopy", program(tmp_path / "pbcopy.py", code))
    assert await copy_text("東", through_terminal.append) == "Copied"
    assert ((tmp_path / "copied").read_bytes(), through_terminal) == ("東".encode(), ["a"])


@only_unix("a file of certificates")
def test_a_python_without_certificates_takes_those_of_macos(tmp_path, monkeypatch):
    (bundle := tmp_path / "cert.pem").touch()
    monkeypatch.setattr(native, "MACOS_CERTIFICATES", str(bundle))
    for folder, expected in ((str(tmp_path), None), (None, str(bundle))):
        paths = ssl.DefaultVerifyPaths(None, folder, "", "", "", "")
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda paths=paths: paths)
        assert native.certificate_file() == expected
