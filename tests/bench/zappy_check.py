"""How well `zappy check` does: the planted bugs that it finds, and its false alarms.

`bugs` runs every rule against each bug of tests/zappy/broken.py, as `--server` does, but with the
sandboxes in this process and on a clock that skips its waits. `sound` runs the real command.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections import Counter

import pytest

from console.processes.child import own_command
from console.wire.journal import Journal
from console.zappy.check.pool import run_check_afresh
from console.zappy.check.rule_table import ALL_RULES
from tests.bench.report import heading
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import sandboxes


def failures_with(bug, seed):
    failed = []

    @hurried
    async def run():
        journal = Journal(2**16)
        start = sandboxes(journal, seed)
        findings = await run_check_afresh(start, journal, list(ALL_RULES))
        failed.extend(finding for finding in findings if finding.result == "fail")

    with pytest.MonkeyPatch.context() as patch:
        bug(patch)
        run()
    return failed


def measure_bugs(args):
    heading("Planted bugs that `zappy check --server --crash-inputs` finds")
    names, counts = args.only or list(broken.FAILS), Counter()
    for name in names:
        failed = failures_with(broken.FAILS[name], args.seed)
        rules, wanted = [finding.rule for finding in failed], name.partition("/")[0]
        counts.update(caught=bool(rules), first=rules[:1] == [wanted], alone=rules == [wanted])
        if rules != [wanted]:
            print(f"  {name}: {[f'{f.rule}: {f.detail}' for f in failed]}", flush=True)
    print(f"  of {len(names)}: {counts['caught']} caught, {counts['first']} with the right rule")
    print(f"  first, {counts['alone']} with no other rule failed")


def measure_sound(args):
    server = args.server or shlex.join(own_command("sandbox", "zappy"))
    heading(f"`zappy check --server` on {server}, beside {args.busy} busy processes")
    spinners = [subprocess.Popen([sys.executable, "-c", "while 1: 0"]) for _ in range(args.busy)]
    seconds, clean = [], 0
    try:
        for _ in range(args.runs):
            began = time.monotonic()
            command = own_command("zappy", "check", "--json", "--server", server)
            run = subprocess.run(command, capture_output=True, text=True)
            seconds.append(time.monotonic() - began)
            findings = map(json.loads, run.stdout.splitlines())
            clean += run.returncode == 0
            failed = [finding for finding in findings if finding["result"] == "fail"]
            print(
                f"  {seconds[-1]:.1f} s, load {os.getloadavg()[0]:.1f}, status {run.returncode}",
                *failed,
                run.stderr,
                flush=True,
            )
    finally:
        for spinner in spinners:
            spinner.kill()
    print(f"  {clean} of {args.runs} clean; median {statistics.median(seconds):.1f} s,", end=" ")
    print(f"slowest {max(seconds):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("bugs", "sound"))
    parser.add_argument("--only", action="append", choices=broken.FAILS, metavar="BUG")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--server", help="a server's command (default: the sandbox)")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--busy", type=int, default=0, help="processes that spin meanwhile")
    args = parser.parse_args()
    (measure_bugs if args.what == "bugs" else measure_sound)(args)


if __name__ == "__main__":
    main()
