"""Start-up, key to paint, memory and idle CPU, interleaved with a minimal app and the peers."""

import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from tests.bench.pty import MINIMAL, Terminal, cursor_row, memory_mb, typing_paints
from tests.bench.report import heading, row

ROUNDS = 5
IDLE_SECONDS = 10
QUARTERDECK = [str(Path(sys.executable).with_name("quarterdeck"))]
# What each peer shows once it is up. Both start with the focus in a text box.
PEERS = {"posting": "Send", "harlequin": "Query Editor"}
TABS = {"2": "Xiara", "3": "▀▀▀▀", "4": "East 1", "5": "SUMMARY", "1": "Level 1"}


def body(text):
    """The screen without its top line, where the latency changes by itself."""
    return text.partition("\n")[2]


def footer(text):
    return text.rpartition("\n")[2]


def open_all_tabs(terminal):
    for key, sign in TABS.items():
        terminal.send(key)
        terminal.wait(sign)


def measure_other(name, command, sign, figures):
    with Terminal(command) as terminal:
        figures[name, "first"].append(terminal.wait(sign, window=1))
        terminal.idle(1)
        figures[name, "key"] += typing_paints(terminal)
        figures[name, "memory"].append(terminal.memory_mb())


def measure_ours(figures, *, idle):
    with Terminal([*QUARTERDECK, "--seed", "1"]) as terminal:
        # All is read before anything is parsed, so that parsing delays no arrival.
        for when, data in terminal.listen(2.5):
            terminal.draw(data)
            for name, sign in (("first", "1 Zappy"), ("live", r"● sandbox[\s\S]*Level 1")):
                if len(figures["ours", name]) < len(figures["minimal", "first"]) and re.search(
                    sign, terminal.text()
                ):
                    figures["ours", name].append(when - terminal.since)
        open_all_tabs(terminal)
        terminal.idle(1)
        terminal.send(":")
        terminal.wait("tab completes")
        figures["ours", "key"] += typing_paints(terminal)
        terminal.send("escape")
        terminal.idle(0.3)
        figures["ours", "map"] += [terminal.paint(key, body) for key in "z" * 10]
        for key in "2345" + "12345" * 2:
            figures["ours", "switch"].append(terminal.paint(key, footer))
        figures["ours", "wire"] += [terminal.paint("up", cursor_row) for _ in range(10)]
        terminal.paint("2", footer)
        figures["ours", "bots"] += [terminal.paint(key, cursor_row) for key in ["down", "up"] * 5]
        terminal.paint("4", footer)
        figures["ours", "memory"].append(terminal.memory_mb())
        if idle:
            measure_idle(terminal, figures)


def measure_idle(terminal, figures):
    for key in sorted(TABS):
        terminal.send(key)
        terminal.idle(2)
        before = terminal.cpu_seconds()
        terminal.listen(IDLE_SECONDS)
        figures["idle", key].append((terminal.cpu_seconds() - before) * 100 / IDLE_SECONDS)
    for pid in terminal.children():
        figures["child", name_of(pid)].append(memory_mb(pid))


def name_of(pid):
    """What a child of the console is, by its command line."""
    words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    if "sandbox" in words:
        return f"{words[words.index('sandbox') + 1]} sandbox"
    return words[words.index("-m") + 1].removeprefix("console.") if "-m" in words else "watcher"


def measure_sends(figures):
    for system, flags, request in (
        ("zappy", ["-n", "red", "-c", "9", "-f", "1000"], ["--team", "red", "Inventory"]),
        ("playerbots", [], ["hp,Xiara"]),
    ):
        command = [*QUARTERDECK, "sandbox", system, "--port", "0", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address = server.stdout.readline().split()[-1]
            began = time.perf_counter()
            subprocess.run(
                [*QUARTERDECK, system, "send", address, *request], check=True, capture_output=True
            )
            figures["send", system].append(time.perf_counter() - began)
            server.terminate()


def main():
    heading(f"The console in a 120x36 pty, medians of {ROUNDS} interleaved rounds")
    figures = defaultdict(list)
    peers = {name: sign for name, sign in PEERS.items() if shutil.which(name)}
    for number in range(ROUNDS):
        measure_other("minimal", MINIMAL, "ready", figures)
        measure_ours(figures, idle=number == ROUNDS - 1)
        measure_sends(figures)
        for name, sign in peers.items():
            measure_other(name, [name], sign, figures)
    first, key, memory = (figures["minimal", name] for name in ("first", "key", "memory"))
    for name in ("minimal", *peers):
        row(f"{name}: first frame", figures[name, "first"], "ms", first)
        row(f"{name}: key to paint", figures[name, "key"], "ms", key)
        row(f"{name}: memory", figures[name, "memory"], "MB", memory)
    row("First frame", figures["ours", "first"], "ms", first, 1.2)
    row("First tab live on its sandbox", figures["ours", "live"], "ms", first, 3)
    row("Key to paint on the : line", figures["ours", "key"], "ms", key, 1.25)
    row("Zappy map redraw (zoom)", figures["ours", "map"], "ms", key, 1.5)
    row("Cursor step, bots", figures["ours", "bots"], "ms", key, 1.3)
    row("Cursor step, wire", figures["ours", "wire"], "ms", key, 1.3)
    row("Switch to a visited tab", figures["ours", "switch"], "ms", key, 8)
    row("Memory, all tabs live", figures["ours", "memory"], "MB", memory, 2.1)
    for (kind, name), values in figures.items():
        if kind == "send":
            row(f"Headless {name} send", values, "ms", first, 1)
        elif kind == "idle":
            row(f"Idle CPU, all tabs opened, showing tab {name}", values, "%")
        elif kind == "child":
            row(f"Memory of the {name}", values, "MB")


if __name__ == "__main__":
    main()
