"""A seeded monkey on a real pty. Its keys and clicks arrive together, as a slow link gives them."""

import os
import random
import string
import sys

from tests.bench.pty import KEYS, Terminal
from tests.shell.test_terminal import wait_until

BURSTS = int(os.environ.get("MONKEY_BURSTS", "48"))
SIZE = 100, 30
# The fence keeps typed nonsense from reaching a host, starting a program or writing elsewhere.
PROGRAM = """
import pathlib, sys, pytest, console.cli, console.shell.global_commands as commands
from tests.shell.test_monkey import fence_in
fence_in(pytest.MonkeyPatch(), pathlib.Path(sys.argv[1]))
object.__setattr__(commands.GlobalCommands.quit.command, "method", lambda self: None)
sys.exit(console.cli.main(["--seed", "1", "--no-text"]))
"""
TYPED = [
    *(each.encode() for each in string.ascii_letters + string.digits + ":/? é"),
    *(KEYS[name].encode() for name in ("up", "down", "left", "right", "enter", "backspace", "tab")),
    *(b"\xe9", b"\xff\xfe", b"\x1b[M \xa5!", b"\x1b[200~pasted\r\ntext\x1b[201~"),
]


def click(rng, margin):
    place = b"%d;%d" % tuple(rng.randint(1 + margin, side - margin) for side in SIZE)
    button = rng.choice((0, 0, 0, 64, 65))
    return b"\x1b[<%d;%sM\x1b[<%d;%sm" % (button, place, button, place)


def burst(rng, in_palette):
    if in_palette:
        return b"".join(rng.choices(TYPED[:26], k=rng.randint(1, 30))) + click(rng, 8)
    return b"".join(click(rng, 0) if rng.random() < 0.4 else rng.choice(TYPED) for _ in range(6))


def test_bursts_of_keys_and_clicks(tmp_path):
    rng = random.Random(int(os.environ.get("MONKEY_SEED", "1")))
    with Terminal([sys.executable, "-c", PROGRAM, str(tmp_path)], SIZE) as terminal:
        terminal.wait("Level 1")
        for number in range(BURSTS):
            if in_palette := number % 3 == 0:
                os.write(terminal.fd, b"\x1b[27u" * 2)
                terminal.send("ctrl+p")
                wait_until(terminal, lambda: "─ Commands" in terminal.text() or reopen(terminal))
            os.write(terminal.fd, burst(rng, in_palette))
            terminal.idle(0.05)
            assert terminal.process.poll() is None, terminal.text()
        assert [log.read_text() for log in terminal.home.rglob("faults.log")] == []


def reopen(terminal):
    """Another dialog, or the `:` line, took the key."""
    terminal.idle(0.2)
    if "─ Commands" not in terminal.text():
        assert terminal.process.poll() is None, terminal.text()
        os.write(terminal.fd, b"\x1b[27u" + KEYS["ctrl+p"].encode())
