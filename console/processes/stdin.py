"""This process's own standard input, read without blocking the loop."""

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from queue import SimpleQueue

from console.platforms import native

POLL_SECONDS = 0.005


async def chunks() -> AsyncIterator[bytes]:
    """Yield standard input in chunks. A thread reads it, since no loop can watch every kind."""
    wanted: SimpleQueue[Future[bytes] | None] = SimpleQueue()
    # An executor's thread would hold up the exit until the read returned.
    threading.Thread(
        target=_read_each, args=(native.stdin_for_thread(), wanted), name="stdin", daemon=True
    ).start()
    try:
        while True:
            wanted.put(read := Future[bytes]())
            if not (chunk := await asyncio.wrap_future(read)):
                return
            yield chunk
    finally:
        wanted.put(None)


async def lines(source: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    """The lines in a stream of chunks. One past the limit is cut to a byte more than it."""
    rest = b""
    async for chunk in source:
        *whole, rest = (line[: limit + 1] for line in (rest + chunk).split(b"\n"))
        for line in whole:
            yield line
    if rest:
        yield rest


def _read_each(descriptor: int, wanted: SimpleQueue[Future[bytes] | None]) -> None:
    while (read := wanted.get()) and read.set_running_or_notify_cancel():
        try:
            read.set_result(_read(descriptor))
        except OSError as error:
            read.set_exception(error)


def _read(descriptor: int) -> bytes:
    while True:
        # Whoever shares the descriptor may have made it non-blocking.
        with contextlib.suppress(BlockingIOError):
            return os.read(descriptor, 2**16)
        time.sleep(POLL_SECONDS)
