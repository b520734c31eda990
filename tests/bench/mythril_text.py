"""Reading the real game's screen: `python -m tests.bench.mythril_text GAME GAME_DIR`.

The counter and the Log window are checked against the game's own log lines.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from console.mythril.client import Config, MythrilClient
from console.mythril.text.labels import as_text
from console.mythril.text.reader import TextReader
from console.processes.child import own_command
from tests.bench.pty import Terminal, cursor_row, memory_mb
from tests.bench.report import heading, row

BUTTONS = "Collect Next Day Fullscreen Settings Materia Jobs Shop Test Combat Pause Log"
CARDS = (
    "Forest Foraging Mine Exploration Gather herbs and berries from the forest. "
    "Explore the abandoned mine for valuable ores."
)


async def accuracy(config, days=40, logged_days=8):
    reader, wanted, missed = TextReader(), Counter(), Counter()

    async def check(words):
        await game.wait(0.1)
        read = as_text(await reader.read((await game.screenshot()).picture))
        expected = Counter(f"{words} Mana: 0 Faith: 0 {BUTTONS}".split())
        wanted.update(expected)
        missed.update(expected - Counter(read.split()))

    async with MythrilClient(config) as game:
        log = []
        for day in range(days):
            log += (await game.click("Next Day")).lines[1:]
            await check(f"{log[-1]} {CARDS}")
            if day < logged_days:
                await game.click("Log")
                await check(" ".join([log[-1], "Log", *log]))
                await game.click("Log")
    await reader.aclose()
    numbers = [word for word in wanted if word[-1].isdigit()]
    print(f"words: {wanted.total() - missed.total()} of {wanted.total()}; missed {dict(missed)}")
    print(f"numbers missed: {sum(map(missed.__getitem__, numbers))}", end=" ")
    print(f"of {sum(map(wanted.__getitem__, numbers))}")


def speed(game, folder, size):
    flags = ("--graphics", "blocks", "--mythril", game, "--game-dir", folder)
    label = "{}x{}".format(*size)
    with Terminal(own_command("--tab", "mythril", *flags), size) as terminal:
        terminal.wait("#1 start")
        row(f"{label} first picture to its text", [terminal.wait("Faith: 0")], "ms")
        terminal.idle(0.5)
        keys = [terminal.paint(key, cursor_row) for key in ("down", "up") * 10]
        row(f"{label} pick a button", keys, "ms")
        terminal.send("down")
        clicks = []
        for day in range(1, 13):
            terminal.idle(0.3)
            terminal.send("enter")
            clicks.append(terminal.wait(f"Gold: -{5 * day}▀+Mana", window=0.6))
        row(f"{label} click to the new counter's text", clicks, "ms")
        row(f"{label} the slowest of those", [max(clicks)], "ms")
        row(f"{label} the console's memory", [terminal.memory_mb()], "MB")
        for pid in terminal.children():
            if b"worker" in Path(f"/proc/{pid}/cmdline").read_bytes():
                row(f"{label} the engine's memory", [memory_mb(pid)], "MB")


def main(game, folder, part="all"):
    heading("Mythril's text")
    if part != "speed":
        asyncio.run(accuracy(Config(game, Path(folder))))
    if part != "accuracy":
        for size in ((80, 24), (140, 42)):
            speed(game, folder, size)


if __name__ == "__main__":
    main(*sys.argv[1:])
