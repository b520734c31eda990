"""A program on a real pty. Output is timed as it arrives and parsed only afterwards."""

import contextlib
import os
import re
import select
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import SkipTest

import pyte

if sys.platform != "win32":
    import fcntl
    import termios

MINIMAL = [sys.executable, "-P", str(Path(__file__).with_name("minimal.py"))]
KEYS = {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "enter": "\r"}
KEYS |= {"escape": "\x1b", "backspace": "\x7f", "space": " ", "tab": "\t"}
KEYS |= {"pageup": "\x1b[5~", "pagedown": "\x1b[6~", "home": "\x1b[H", "end": "\x1b[F"}
KEYS |= {f"ctrl+{chr(96 + code)}": chr(code) for code in range(1, 27)}
_NOT_INHERITED = ("COLUMNS", "LINES", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")
# Keyboard-mode requests, whose tails pyte would print.
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=?][\d;]*u")


class Terminal:
    """It has settings and state folders of its own, under `home`."""

    def __init__(self, command, size=(120, 36), env=None):
        if sys.platform == "win32":
            raise SkipTest("needs a pty")
        self.screen = pyte.Screen(*size)
        self.raw = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._home = tempfile.TemporaryDirectory()
        self.home = Path(self._home.name)
        self.fd, child = os.openpty()
        self.resize(*size)
        own = {k: v for k, v in os.environ.items() if k not in _NOT_INHERITED}
        own |= {f"XDG_{n}_HOME": str(self.home / n.lower()) for n in ("CONFIG", "STATE", "DATA")}
        own |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.since = time.perf_counter()
        self.process = subprocess.Popen(
            command, env=own | (env or {}), preexec_fn=lambda: os.login_tty(child)
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for number in (signal.SIGTERM, signal.SIGKILL):
            self.process.send_signal(number)
            deadline = time.perf_counter() + 5
            while self.process.poll() is None and time.perf_counter() < deadline:
                self.listen(0.02)
        os.close(self.fd)
        self._home.cleanup()

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def send(self, key):
        self.since = time.perf_counter()
        os.write(self.fd, KEYS.get(key, key).encode())

    def listen(self, seconds):
        """What arrives in this time, unparsed, as pairs of arrival time and bytes."""
        chunks = []
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                # Reading fails once the program has gone.
                with contextlib.suppress(OSError):
                    chunks.append((time.perf_counter(), os.read(self.fd, 2**16)))
        return chunks

    def draw(self, data):
        self.raw += data
        del self.raw[: -(2**20)]
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data))

    def idle(self, seconds):
        for _, data in self.listen(seconds):
            self.draw(data)

    def text(self):
        rows, columns = self.screen.buffer, range(self.screen.columns)
        return "\n".join(
            "".join([rows[y][x].data for x in columns]) for y in range(self.screen.lines)
        )

    def wait(self, condition, timeout=30, window=0.1):
        """Seconds from the last key, or the launch, to the bytes that made `condition` true.

        `condition` is a regular expression or a function of the screen's text.
        """
        holds = condition if callable(condition) else re.compile(condition, re.M).search
        arrived = time.perf_counter() if holds(self.text()) else None
        deadline = time.perf_counter() + timeout
        while arrived is None:
            assert time.perf_counter() < deadline, f"never saw {condition}:\n{self.text()}"
            for when, data in self.listen(window):
                self.draw(data)
                if arrived is None and holds(self.text()):
                    arrived = when
        return arrived - self.since

    def paint(self, key, part=lambda text: text):
        """Seconds from a key until `part` of the screen's text has changed."""
        # Catching up costs time in which more arrives, so the last look is a short one.
        self.idle(0.03)
        self.idle(0.001)
        before = part(self.text())
        self.send(key)
        return self.wait(lambda text: part(text) != before)

    def run(self, line):
        self.send(f":{line}\r")

    def memory_mb(self):
        return memory_mb(self.process.pid)

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for task in tasks for pid in task.read_text().split()]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid):
    pages = Path(f"/proc/{pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def unshared_mb(pid):
    """Resident memory less the pages of files, whose eviction could hide a growth."""
    resident, shared = Path(f"/proc/{pid}/statm").read_text().split()[1:3]
    return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cursor_row(text):
    """The screen row of a list's cursor, as a `part` for `Terminal.paint`."""
    return text[: text.find("▌")].count("\n")


def typing_paints(terminal, count=20):
    """Key-to-paint times of a letter that nothing else on screen has, and of erasing it."""
    keys = ["ž", "backspace"] * (count // 2)
    return [terminal.paint(key, lambda text: text.count("ž")) for key in keys]


def minimal_key_to_paint(count=40):
    with Terminal(MINIMAL) as terminal:
        terminal.wait("ready")
        terminal.idle(0.3)
        return statistics.median(typing_paints(terminal, count))
