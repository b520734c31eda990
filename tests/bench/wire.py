"""The debugger at scale: a million frames, a flood, and the tap's delay."""

import asyncio
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from console.history.playhead import Playhead
from console.history.recorded_source import RecordedSource
from console.recording.recorder import RecordingFile
from console.wire.frame import Frame
from tests.bench.pty import Terminal, minimal_key_to_paint, typing_paints
from tests.bench.report import heading, row
from tests.bench.screen import QUARTERDECK

FRAMES = 1_000_000
FLOOD_RATE = 10_000
FLOOD_SECONDS = 30
ROUND_TRIPS = 2000
PEER = [sys.executable, "-m", "tests.bench.wire_peers"]
EXCHANGES = (
    (b"Forward", b"ok"),
    (b"Right", b"ok"),
    (b"Look", b"[player food, linemate, , food sibur]"),
    (b"Take food", b"ko"),
    (b"Inventory", b"[food 9, linemate 1, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0]"),
)


def write_recording(path):
    """Six tapped Zappy players, walking and looking."""
    rng = random.Random(1)
    links = [f"tap-{number}" for number in range(1, 7)]
    with closing(RecordingFile(path)) as file:
        for link in links:
            facts = {"kind": "connected", "target": "127.0.0.1:4242", "tap": True}
            file.write([Frame(0.0, "zappy", link, "note", b"connected", facts)])
            for way, data in (("rx", b"WELCOME"), ("tx", b"red"), ("rx", b"0"), ("rx", b"20 20")):
                file.write([Frame(0.0, "zappy", link, way, data)])
        for number in range(FRAMES // 2 - 15):
            link, t = links[number % len(links)], number / 1000
            asked, answer = rng.choice(EXCHANGES)
            later = round(t + 0.0007, 4)
            file.write(
                [Frame(t, "zappy", link, "tx", asked), Frame(later, "zappy", link, "rx", answer)]
            )


def opening(path):
    figures = defaultdict(list)
    programs = {"Quarterdeck": [*QUARTERDECK, "replay", str(path)]}
    if shutil.which("tl"):
        programs["Toolong"] = ["tl", str(path)]
    for _ in range(5):
        for name, command in programs.items():
            with Terminal(command) as terminal:
                figures[name].append(terminal.wait("tap-[1-6]", window=1.5))
    for name in programs:
        row(f"{name}: first screen of frames", figures[name], "ms", figures.get("Toolong"))
    with Terminal(programs["Quarterdeck"]) as terminal:
        row("Background indexing, whole", [terminal.wait("1,000,000 frames", 300, 1)], "s")
        terminal.idle(1)
        terminal.run("filter linemate dir:rx")
        row(
            "First matches of a filter",
            [terminal.wait(r"[1-9][\d,]* of 1,000,000", window=0.3)],
            "ms",
        )
        row("Memory with the file indexed", [terminal.memory_mb()], "MB")


def seeking(path):
    with closing(RecordedSource(path)) as source:
        stamps = [
            time.process_time() for frame in source.index() if frame.seq % 100_000 in (0, 99_999)
        ]
        early, late = [(stamps[1] - stamps[0]) * 10], [(stamps[-1] - stamps[-2]) * 10]
        row("Cost of a frame, first 100,000", early, "µs")
        row("Cost of a frame, last 100,000", late, "µs", early)
        past, rng, seeks = Playhead(source, source.checkpoints), random.Random(1), []
        for _ in range(30):
            past.seek(rng.randrange(FRAMES))
            began = time.perf_counter()
            asyncio.run(past.catch_up())
            seeks.append(time.perf_counter() - began)
        fold = [stamps[-1] - stamps[0]]
        row("Folding from the start", fold, "s")
        row("Slowest of 30 random seeks", [max(seeks)], "ms", fold, 0.1)


@contextmanager
def serving(command, output=subprocess.PIPE):
    with subprocess.Popen(command, stdout=output, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def port_of(process):
    return int(re.findall(r"\d+", process.stdout.readline())[-1])


def flood(folder):
    baseline, path = [minimal_key_to_paint()], folder / "flood.jsonl"
    total = FLOOD_RATE * FLOOD_SECONDS
    with serving([*PEER, "flood", str(FLOOD_RATE), str(total)]) as server:
        flags = ["--zappy", str(port_of(server)), "--tab", "zappy", "--record", str(path)]
        with Terminal([*QUARTERDECK, *flags]) as terminal:
            terminal.wait("Level 1")
            began = time.perf_counter()
            terminal.send("5")
            terminal.wait("SUMMARY")
            terminal.send(":")
            paints, memory = [], []
            while time.perf_counter() - began < FLOOD_SECONDS - 2:
                paints += typing_paints(terminal, 4)
                memory.append(terminal.memory_mb())
            terminal.listen(4)
    row(f"Key to paint at {FLOOD_RATE:,} frames a second", paints, "ms", baseline, 3)
    row("Memory halfway through the flood", [memory[len(memory) // 2]], "MB")
    row("Memory at its end", memory[-1:], "MB")
    print(f"  Recorded {path.read_bytes().count(b'message 1, '):,} of {total:,} frames sent")


def round_trips(port):
    with (
        socket.create_connection(("127.0.0.1", port)) as connection,
        connection.makefile("rb") as lines,
    ):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        lines.readline()
        connection.sendall(b"red\n")
        lines.readline(), lines.readline()
        times = []
        for _ in range(ROUND_TRIPS):
            began = time.perf_counter()
            connection.sendall(b"Forward\n")
            lines.readline()
            times.append((time.perf_counter() - began) * 1e6)
        return statistics.median(times)


def tap_delay(folder):
    with ExitStack() as stack:
        direct = port_of(stack.enter_context(serving([*PEER, "answer"])))
        relay = port_of(stack.enter_context(serving([*PEER, "relay", str(direct)])))
        output = folder / "tap.jsonl"
        command = [*QUARTERDECK, "tap", "zappy", "--to", str(direct), "--json"]
        stack.enter_context(serving(command, stack.enter_context(output.open("w"))))
        while not (found := re.search(r':(\d+)"', output.read_text())):
            time.sleep(0.05)
        terminal = stack.enter_context(
            Terminal([*QUARTERDECK, "tap", "zappy", "--to", str(direct)])
        )
        terminal.wait(r"client at [\d.]+:\d+")
        on_screen = int(re.search(r"client at [\d.]+:(\d+)", terminal.text())[1])
        added = defaultdict(list)
        for _ in range(7):
            for name, port in (("relay", relay), ("json", int(found[1])), ("console", on_screen)):
                terminal.listen(0.3)
                added[name].append(round_trips(port) - round_trips(direct))
    row("Delay added by a bare asyncio relay", added["relay"], "µs")
    row("Delay added by tap --json", added["json"], "µs", added["relay"], 2)
    row("Delay added by the tap in the console", added["console"], "µs", added["relay"], 2)


def main(parts=("recording", "flood", "tap")):
    heading("The debugger at scale")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "recording" in parts:
            write_recording(path := folder / "million.jsonl")
            opening(path)
            seeking(path)
        if "flood" in parts:
            flood(folder)
        if "tap" in parts:
            tap_delay(folder)


if __name__ == "__main__":
    main(*filter(None, [sys.argv[1:]]))
