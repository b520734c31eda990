"""Memory over a long run with every system on autopilot. The argument is minutes."""

import sys

from console.systems import SYSTEMS
from tests.bench.pty import Terminal, unshared_mb
from tests.bench.report import heading
from tests.bench.screen import QUARTERDECK, name_of


def main(minutes=60):
    heading(f"{minutes} minutes on autopilot, in the overview")
    with Terminal([*QUARTERDECK, "--seed", "1"], (160, 48)) as terminal:
        terminal.wait("● sandbox")
        for system in SYSTEMS.values():
            terminal.run(f"tab {system.name}")
            terminal.idle(3)
            terminal.wait("● sandbox")
            for line in system.tour.AUTOPILOT:
                terminal.run(line)
                terminal.idle(0.5)
        terminal.run("overview")
        for minute in range(1, minutes + 1):
            for _ in range(60):
                terminal.listen(1)
            children = {pid: unshared_mb(pid) for pid in terminal.children()}
            each = ", ".join(f"{name_of(pid)} {size:.1f}" for pid, size in children.items())
            recorded = sum(path.stat().st_size for path in terminal.home.rglob("*.jsonl")) / 2**20
            print(
                f"  minute {minute:2}: console {unshared_mb(terminal.process.pid):5.1f} MB "
                f"({terminal.memory_mb():.1f} resident), "
                f"children {sum(children.values()):5.1f} MB ({each}), recorded {recorded:5.1f} MB",
                flush=True,
            )
        for log in terminal.home.rglob("faults.log"):
            print(log.read_text())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
