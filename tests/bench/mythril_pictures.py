"""The Mythril tab on a real pty: how fast it paints, and its memory over thousands of shots."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from console.processes.child import own_command
from tests.bench.pty import Terminal, cursor_row, minimal_key_to_paint
from tests.bench.report import heading, row

IDLE_SECONDS = 9
BATCH = 500


def tab(size):
    terminal = Terminal(own_command("--tab", "mythril", "--graphics", "blocks", "--no-text"), size)
    terminal.wait("#1 start")
    terminal.idle(0.5)
    return terminal


def paints(size, baseline):
    label = "{}x{}".format(*size)
    with tab(size) as terminal:
        steps = [terminal.paint(key, cursor_row) for key in ("down", "up") * 10]
        row(f"{label} pick a button", steps, "ms", baseline, 2)
        clicks = []
        for number in range(2, 14):
            terminal.idle(0.1)
            terminal.send("enter")
            clicks.append(terminal.wait(f"#{number} Collect", window=0.3))
        row(f"{label} click to the new picture", clicks, "ms")
        terminal.send("tab")
        terminal.wait("┼")
        moves = [terminal.paint(key, lambda text: text.find("┼")) for key in ("left", "right") * 10]
        row(f"{label} move the crosshair", moves, "ms", baseline, 2)
        before = terminal.cpu_seconds()
        terminal.listen(IDLE_SECONDS)
        row(f"{label} idle CPU", [100 * (terminal.cpu_seconds() - before) / IDLE_SECONDS], "%")


def memory(batches):
    with tempfile.TemporaryDirectory() as folder, tab((80, 24)) as terminal:
        script = Path(folder, "days.json")
        script.write_text(json.dumps([{"action": "CLICK_BUTTON", "target": "Next Day"}] * BATCH))
        row("memory with one shot", [terminal.memory_mb()], "MB")
        for batch in range(1, batches + 1):
            terminal.run(f"run {script}")
            deadline = time.monotonic() + 600
            done = f"#{batch * BATCH + 1} ".encode()
            while not any(done in data for _, data in terminal.listen(1)):
                assert time.monotonic() < deadline, "the script did not end"
            terminal.listen(0.5)
            row(f"memory after {batch * BATCH:,} shots", [terminal.memory_mb()], "MB")


def main(batches=6):
    heading("Mythril pictures")
    baseline = [statistics.median(minimal_key_to_paint() for _ in range(3))]
    row("minimal app, key to paint", baseline, "ms")
    for size in ((80, 24), (140, 42)):
        paints(size, baseline)
    memory(batches)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
