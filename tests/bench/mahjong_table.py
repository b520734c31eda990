"""The mahjong tab on a real pty, with advice on: how fast a cursor step paints, and its memory."""

import statistics

from console.processes.child import own_command
from tests.bench.pty import Terminal, memory_mb, minimal_key_to_paint
from tests.bench.report import heading, row

TURNS = 8


def paints(size, baseline):
    label = "{}x{}".format(*size)
    with Terminal(own_command("--tab", "mahjong", "--seed", "5"), size) as terminal:
        terminal.wait("Your turn")
        for line in ("speed instant", "no-calls on", "advice on"):
            terminal.run(line)
        for _ in range(TURNS):
            terminal.wait("cut pick")
            terminal.send("f")
            terminal.idle(0.6)
        terminal.wait("Your turn")
        terminal.idle(0.5)
        keys = ["left"] * 13 + ["right"] * 13
        steps = [terminal.paint(key, cursor_column) for key in keys * 2]
        row(f"{label} a cursor step across the hand", steps, "ms", baseline, 1.3)
        row(f"{label} the console's memory", [terminal.memory_mb()], "MB")
        row(f"{label} its children's", [sum(map(memory_mb, terminal.children()))], "MB")


def cursor_column(text):
    return next((line.find("▲") for line in text.splitlines() if "▲" in line), None)


def main():
    heading("Mahjong table")
    for size in ((80, 24), (140, 42)):
        baseline = [statistics.median(minimal_key_to_paint() for _ in range(2))]
        row("minimal app, key to paint", baseline, "ms")
        paints(size, baseline)


if __name__ == "__main__":
    main()
