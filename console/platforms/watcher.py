"""A script that ends process groups on Unix once its parent has ended, in any way at all.

It reads `+GROUP` and `-GROUP` lines until its stdin closes. It is started with `-I -S`, so it
imports only light parts of the standard library.
"""

import os
import signal
import sys
import time

assert sys.platform != "win32"

GRACE_SECONDS = 1.0


def signal_group(group: int, number: int) -> bool:
    """False if the group is already gone."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _watch() -> None:
    groups: set[int] = set()
    for line in sys.stdin.buffer:
        (groups.add if line.startswith(b"+") else groups.discard)(int(line[1:]))
    groups = {group for group in groups if signal_group(group, signal.SIGTERM)}
    deadline = time.monotonic() + GRACE_SECONDS
    while groups and time.monotonic() < deadline:
        time.sleep(0.02)
        groups = {group for group in groups if signal_group(group, 0)}
    for group in groups:
        signal_group(group, signal.SIGKILL)


if __name__ == "__main__":
    _watch()
