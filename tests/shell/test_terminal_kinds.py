"""The console on a pty: as a shell's job, and in an old terminal."""

import os
import shlex

import pytest

from console.processes.child import own_command

Terminal = pytest.importorskip("tests.bench.pty", reason="needs a pty").Terminal


def test_it_is_suspended_resumed_and_killed_as_a_job():
    with Terminal(["bash", "--norc", "-b"], (80, 24), {"PS1": "ready> "}) as terminal:
        cursor = terminal.screen.cursor
        terminal.send(shlex.join(own_command("--tab", "wire")) + "\r")
        terminal.wait("SUMMARY")
        terminal.send(":abc\x02")
        terminal.wait(lambda _: (cursor.x, cursor.y, cursor.hidden) == (3, 23, False))
        terminal.send("ctrl+z")
        terminal.wait("Stopped")
        assert terminal.raw.rfind(b"\x1b[?1049l") > terminal.raw.rfind(b"\x1b[?1049h")
        terminal.send("bg; printf '\\033[2J'; echo $((6 * 7))nd\r")
        terminal.wait("42nd")
        assert "SUMMARY" not in terminal.text()
        terminal.send("fg\r")
        terminal.wait(lambda text: "SUMMARY" in text and ":abc" in text and not cursor.hidden)
        terminal.send("\x03")
        terminal.wait(lambda _: cursor.hidden)
        terminal.send("ctrl+z")
        terminal.wait("Stopped")
        terminal.send("kill %1\r")
        terminal.wait("Exit 143")
        terminal.send("exit\r")


def test_in_gnu_screen_with_a_latin_1_locale():
    env = {"TERM": "screen", "STY": "1.pts-0", "PYTHONIOENCODING": "latin-1"}
    with Terminal(own_command("--tab", "wire", "--theme", "light"), (80, 24), env) as terminal:
        terminal.wait("SUMMARY")
        terminal.send("ctrl+z")
        terminal.wait("No shell started this console")
        os.write(terminal.fd, b":caf\xe9!")
        terminal.wait(lambda _: b"caf\xe9!" in terminal.raw)
        assert b"enter runs" in terminal.raw
        for unwanted in (b"\\u", b"38;2;", b"38;5;", b"\x1b[?1000h"):
            assert unwanted not in terminal.raw
        assert terminal.screen.buffer[0][1].fg == "magenta"
