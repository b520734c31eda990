"""How long `diff` takes on two recordings of 100,000 frames, of each system's real traffic."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from console.processes.child import own_command
from tests.support import ROOT

FRAMES = 100_000
SOURCE = ROOT / "tests" / "recording" / "version-1.jsonl"


def repeated(path, system):
    """The system's frames again and again, each round on links of its own."""
    header, *lines = SOURCE.read_text("utf-8").splitlines()
    own = [frame for frame in map(json.loads, lines) if frame["system"] == system]
    with path.open("w") as file:
        print(header, file=file)
        for number in range(FRAMES):
            turn, at = divmod(number, len(own))
            frame = own[at] | {
                "t": own[at]["t"] + 100 * turn,
                "link": f"{own[at]['link']}{turn:05}",
            }
            print(json.dumps(frame), file=file)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for system in ("zappy", "playerbots", "mahjong"):
            repeated(path := Path(folder, system), system)
            began = time.perf_counter()
            done = subprocess.run(own_command("diff", str(path), str(path)), capture_output=True)
            seconds, size = time.perf_counter() - began, path.stat().st_size / 2**20
            print(
                f"{system}: {seconds:.1f} s for two of {size:.0f} MiB; {done.stdout.decode()}",
                end="",
            )


if __name__ == "__main__":
    main()
