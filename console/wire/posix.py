"""Every call that only Unix has. Run as a script, this is the supervisor's watcher.

The watcher reads `+GROUP` and `-GROUP` lines. When its stdin closes, which is when its parent
has ended in any way at all, it ends the process groups that are still listed. It is started
with `-I -S`, so this file imports only light parts of the standard library.
"""

import fcntl
import os
import signal
import struct
import sys
import termios
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Protocol, Server, StreamReader, StreamWriter
    from socket import socket

GRACE_SECONDS = 1.0
_EXIT_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGINT)


def on_exit_signal(loop: "AbstractEventLoop", handle: Callable[[int], object]) -> None:
    """Call `handle` with the number of any signal that asks this process to end."""
    for number in _EXIT_SIGNALS:
        loop.add_signal_handler(number, handle, number)


async def connect_pipe(loop: "AbstractEventLoop", protocol: "Protocol", path: str) -> None:
    await loop.create_unix_connection(lambda: protocol, path)


async def open_pipe(path: str) -> "tuple[StreamReader, StreamWriter]":
    from asyncio import open_unix_connection

    return await open_unix_connection(path)


async def serve_pipe(
    talk: "Callable[[StreamReader, StreamWriter], Awaitable[None]]", path: str
) -> "Server":
    from asyncio import start_unix_server

    return await start_unix_server(talk, path)


def acknowledge_at_once(connection: "socket") -> None:
    """Send the TCP acknowledgement that is being held back. Only Linux can."""
    from socket import IPPROTO_TCP

    if sys.platform == "linux":
        from socket import TCP_QUICKACK

        connection.setsockopt(IPPROTO_TCP, TCP_QUICKACK, 1)


def cell_pixels() -> tuple[int, int] | None:
    """The width and height of a cell of the terminal, if it tells."""
    try:
        size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
    except OSError:
        return None
    rows, columns, width, height = struct.unpack("4H", size)
    tells = 0 < columns <= width and 0 < rows <= height
    return (width // columns, height // rows) if tells else None


def signal_group(group: int, *, force: bool = False) -> bool:
    """Ask a process group to end, or force it to. False if it is already gone."""
    return _send(group, signal.SIGKILL if force else signal.SIGTERM)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def _send(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _watch() -> None:
    groups: set[int] = set()
    for line in sys.stdin.buffer:
        (groups.add if line.startswith(b"+") else groups.discard)(int(line[1:]))
    groups = {group for group in groups if signal_group(group)}
    deadline = time.monotonic() + GRACE_SECONDS
    while groups and time.monotonic() < deadline:
        time.sleep(0.02)
        groups = {group for group in groups if _send(group, 0)}
    for group in groups:
        signal_group(group, force=True)


if __name__ == "__main__":
    _watch()
