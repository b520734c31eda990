"""The console as a process on a real terminal: how it starts and every way that it ends."""

import os
import signal
import subprocess
import sys
import time

import pytest

from console.processes.child import own_command
from tests.bench.pty import Terminal
from tests.platforms import WINDOWS, is_running
from tests.support import run_cli

if not WINDOWS:
    import termios

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="needs a pty and /proc")


def wait_until(terminal, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, terminal.text()
        terminal.idle(0.02)


@needs_proc
@pytest.mark.parametrize("ending", ["ctrl+q", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_child_is_left_and_the_terminal_is_restored(ending):
    with Terminal(own_command(), (80, 24)) as terminal:
        terminal.wait("● sandbox")
        terminal.send("3")
        wait_until(terminal, lambda: len(terminal.children()) >= 3)
        terminal.wait("Settings")
        children = terminal.children()
        if ending == "ctrl+q":
            terminal.send(ending)
        else:
            os.kill(terminal.process.pid, ending := signal.Signals[ending])
        wait_until(terminal, lambda: terminal.process.poll() is not None)
        wait_until(terminal, lambda: not any(map(is_running, children)))
        terminal.idle(0.05)
        if ending != signal.SIGKILL:
            assert terminal.process.returncode == (0 if ending == "ctrl+q" else 128 + ending)
            assert terminal.raw.rfind(b"\x1b[?1049l") > terminal.raw.rfind(b"\x1b[?1049h")
            assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
            assert b"Traceback" not in terminal.raw
            (part,) = terminal.home.glob("state/quarterdeck/recordings/*")
            assert b"WELCOME" in part.read_bytes()


def test_all_four_tabs_run_outside_the_checkout(tmp_path, monkeypatch):
    """`.ci/run` names the command of an installed wheel. A `console` folder here must not run."""
    (tmp_path / "console").mkdir()
    (tmp_path / "console" / "__init__.py").write_text("raise SystemExit('the wrong console')")
    monkeypatch.chdir(tmp_path)
    installed = os.environ.get("QUARTERDECK_INSTALLED")
    with Terminal([installed] if installed else own_command(), (80, 24)) as terminal:
        terminal.wait("Level 1")
        for key, sign in (("2", "Xiara +━"), ("3", "▀▀▀▀"), ("4", "East 1"), ("5", "SUMMARY")):
            terminal.send(key)
            terminal.wait(sign)
        assert not list(terminal.home.rglob("faults.log"))


def test_with_stderr_in_a_file_it_still_draws_on_the_terminal(tmp_path):
    command = ["sh", "-c", f'exec "$@" 2>{tmp_path}/log', "sh", *own_command("--tab", "wire")]
    with Terminal(command) as terminal:
        terminal.wait("SUMMARY")
    assert (tmp_path / "log").read_bytes() == b""


def test_no_input_ends_it():
    old_mouse_report, impossible_key = b"\x1b[M \xa5!", b"\x1b[99999999999u"
    no_size = b"\x1b[48;0;0;0;0t\x1b[<0;5;5M\x1b[48;24;80;0;0t"
    with Terminal(own_command("--tab", "wire"), (80, 24)) as terminal:
        terminal.wait("SUMMARY")
        os.write(terminal.fd, b":caf\xe9!" + old_mouse_report)
        terminal.wait(":caf\ufffd!")
        for junk in (impossible_key, no_size):
            os.write(terminal.fd, junk)
        # What arrives together with a broken sequence is lost with it.
        wait_until(terminal, lambda: terminal.send("#") or "#" in terminal.text())
        terminal.send("ctrl+q")
        wait_until(terminal, lambda: terminal.process.poll() is not None)
        assert terminal.process.returncode == 0
        assert not list(terminal.home.rglob("faults.log"))


def test_what_does_end_it_is_logged_and_is_a_failure():
    program = (
        "import sys, console.shell.app, console.cli\n"
        "def on_resize(self, secret='hunter' + '2'): 1 / 0\n"
        "console.shell.app.Quarterdeck.on_resize = on_resize\n"
        "sys.exit(console.cli.main(['--tab', 'wire']))"
    )
    with Terminal([sys.executable, "-c", program]) as terminal:
        terminal.wait("Internal error: ZeroDivisionError")
        wait_until(terminal, lambda: terminal.process.poll() is not None)
        assert terminal.process.returncode == 70
        assert b"hunter2" not in terminal.raw
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
        (log,) = terminal.home.rglob("faults.log")
        assert "in on_resize" in log.read_text()


async def test_without_a_terminal_it_points_to_the_headless_commands():
    result = await run_cli()
    assert (result.status, result.out) == (2, "")
    assert "needs a terminal" in result.err
    assert "zappy send" in result.err


async def test_a_group_with_no_command_lists_its_commands():
    result = await run_cli("playerbots")
    assert (result.status, result.out, "doctor" in result.err) == (2, "", True)


async def test_version_and_completion():
    assert (await run_cli("--version")).out.startswith("quarterdeck 1.")
    script = (await run_cli("completion", "bash")).out
    assert "--playerbots" in script
    assert WINDOWS or subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0


def test_the_command_line_loads_nothing_heavy():
    program = "import sys, console.cli; console.cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", program], text=True).split()
    assert not {"textual", "rich", "httpx", "PIL", "jansou", "asyncio"} & set(loaded)
