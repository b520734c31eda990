"""What tests share: waiting, running the command, sandboxes, and driving the console."""

import asyncio
import json
import time
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from console.processes.child import own_command
from console.processes.sandbox import SandboxProcess

ROOT = Path(__file__).parent.parent
FIELD = ROOT.parent / "shared" / "field"
"""Captures of real servers. They are not part of the project: tests that read them skip."""
PATIENCE = 30


async def until(condition, describe=None, timeout=PATIENCE, pause=0.01):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, describe() if describe else "the condition never held"
        await asyncio.sleep(pause)
    return value


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


async def run_cli(*arguments, stdin=b"", cwd=None, timeout=90):
    """Run `quarterdeck` as a real process. A traceback fails the test."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *own_command(*map(str, arguments)), stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(stdin), timeout)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    assert b"Traceback" not in err, err.decode()
    return Finished(process.returncode, out.decode(), err.decode())


@asynccontextmanager
async def sandbox(system, *arguments):
    """A sandbox process on a free port; its `address` says where."""
    child = SandboxProcess(system, *map(str, arguments))
    try:
        await child.start()
        yield child
    finally:
        await child.stop()


class Driver:
    """A person at the console."""

    pause = 0.01

    def __init__(self, app, pilot):
        self.app, self.pilot, self.shared = app, pilot, app.shared

    @property
    def pane(self):
        return self.app.tab_area.focused

    def text(self):
        """The screen as it was last drawn."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        """Keys by name ("up", "ctrl+p") or as characters. It waits for no redraw: use `sees`."""
        from textual.events import Key
        from textual.keys import _character_to_key

        for key in keys:
            character = " " if key == "space" else key if len(key) == 1 else None
            self.app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, character))
            await self.handled()

    async def handled(self):
        done = asyncio.Event()
        if self.app.call_later(done.set):
            await until(
                lambda: (
                    (done.is_set() and not self.app.keyboard.holding) or not self.app.is_running
                ),
                pause=self.pause,
            )

    async def run(self, line):
        """Type a line on the `:` line."""
        from textual.events import Paste

        await self.press(":")
        self.app.post_message(Paste(line))
        await self.press("enter")

    async def until(self, condition, timeout=PATIENCE):
        return await until(condition, self.text, timeout)

    async def sees(self, words, timeout=PATIENCE):
        await self.until(lambda: words in self.text(), timeout)

    async def click(self, x, y):
        await self.pilot.click(offset=(x, y))

    async def click_on(self, words):
        """Click where these words first show."""
        await self.sees(words)
        lines = self.text().split("\n")
        y = next(y for y, line in enumerate(lines) if words in line)
        await self.click(lines[y].index(words), y)

    async def connected(self):
        await self.until(lambda: self.pane and self.pane.phase == "connected")


@asynccontextmanager
async def console(*arguments, size=(80, 24)):
    """The console in this process, as `quarterdeck ARGUMENTS` would open it."""
    from console import cli
    from console.shell import launch

    args = cli.parse([str(argument) for argument in arguments])
    with ExitStack() as stack:
        app = launch.build(args, launch.read_settings(args), stack)
        async with app.run_test(size=size) as pilot:
            driver = Driver(app, pilot)
            await driver.until(lambda: driver.pane and driver.pane.is_mounted)
            yield driver
