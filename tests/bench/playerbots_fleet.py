"""The bot table with 5,000 sandbox bots at the default budget, and a small party's idle cost."""

import json
import os
import re
import statistics
import subprocess
import time
from collections import defaultdict
from itertools import pairwise

from console.processes.child import own_command
from tests.bench.pty import Terminal, cursor_row, minimal_key_to_paint

SIZES = ((80, 24), (140, 42))
WATCH_SECONDS = 12
IDLE_SECONDS = 15
ROW = re.compile(r"^.[● ][! ](\w+) .*[━─]{7}", re.M)


def rows(text):
    return ROW.findall(text.partition("\n─")[0])


def polling(recording, visible):
    """The longest that a visible row's health went unread, and the queries a second."""
    frames = [json.loads(line) for line in recording.read_text().splitlines()[1:-1]]
    end = frames[-1]["t"]
    sent, read, count = [], defaultdict(list), 0
    for frame in frames:
        data = frame.get("data", "")
        if "id" in frame:
            continue
        if frame["dir"] == "tx" and "," in data:
            sent.append(data)
            count += frame["t"] > end - WATCH_SECONDS
        elif frame["dir"] == "rx" and data.startswith("invalid request: sync"):
            read[sent.pop(0)].append(frame["t"])
    series = ([*read[f"hp,{name}"], end] for name in visible)
    gaps = (b - a for times in series for a, b in pairwise(times) if b > end - WATCH_SECONDS)
    assert all(read[f"hp,{name}"] for name in visible)
    return max(gaps), count / WATCH_SECONDS


def fleet(size):
    command = own_command("--tab", "playerbots", "--seed", "1", "--sandbox-bots", "5000")
    with Terminal(command, size) as terminal:
        terminal.wait("Xiara .*%")
        terminal.idle(1)
        steps = [terminal.paint(key, cursor_row) for key in (["down"] * 10 + ["up"] * 10) * 2]
        for _ in range(3):
            terminal.send("pagedown")
        terminal.idle(0.5)
        scrolls = [terminal.paint("down", lambda text: rows(text)[0]) for _ in range(30)]
        terminal.idle(2 + WATCH_SECONDS)
        visible = rows(terminal.text())
        recording = max(terminal.home.rglob("*.jsonl"), key=os.path.getmtime)
        return (
            statistics.median(steps),
            statistics.median(scrolls),
            len(visible),
            *polling(recording, visible),
        )


def idle_shares():
    with Terminal(own_command("--tab", "playerbots", "--seed", "1")) as terminal:
        terminal.wait("Xiara .*%")
        for key in ("2", "5"):
            terminal.send(key)
            terminal.idle(4)
            before = terminal.cpu_seconds()
            terminal.idle(IDLE_SECONDS)
            yield (terminal.cpu_seconds() - before) / IDLE_SECONDS


def status_seconds():
    """`status --problems` over 5,000 GUIDs of a stock sandbox, and how many it found dead."""
    command = own_command("sandbox", "playerbots", "--port=0", "--stock", "--bots=5000", "--seed=1")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        flags = "--problems", "--json", "--poll-budget=5000", "--bots-from=/dev/stdin"
        started = time.perf_counter()
        done = subprocess.run(
            own_command("playerbots", "status", address, *flags),
            input="\n".join(map(str, range(1, 5001))),
            capture_output=True,
            text=True,
        )
        server.terminate()
    return time.perf_counter() - started, done.stdout.count('"kind": "dead"')


def main():
    print("status --problems on 5,000 bots: {:.1f} s, {} dead".format(*status_seconds()))
    for size in SIZES:
        baseline = minimal_key_to_paint()
        step, scroll, visible, oldest, rate = fleet(size)
        print(
            f"{size[0]}x{size[1]}, {visible} rows: minimal app {baseline * 1000:.1f} ms, "
            f"cursor step {step / baseline:.2f}x, scroll {scroll / baseline:.2f}x, "
            f"oldest row {oldest:.2f} s, {rate:.1f} queries a second",
            flush=True,
        )
    shown, hidden = idle_shares()
    print(f"idle CPU with 10 bots: {shown:.1%} shown, {hidden:.1%} hidden")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
