"""This process's own standard input, read without blocking the loop."""

import asyncio
import os
from collections.abc import AsyncIterator


async def chunks() -> AsyncIterator[bytes]:
    while True:
        await _readable()
        if not (chunk := os.read(0, 2**16)):
            return
        yield chunk


async def lines(source: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    """The lines in a stream of chunks. One past the limit is cut to a byte more than it."""
    rest = b""
    async for chunk in source:
        *whole, rest = (line[: limit + 1] for line in (rest + chunk).split(b"\n"))
        for line in whole:
            yield line
    if rest:
        yield rest


async def _readable() -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(0, ready.set)
    except PermissionError:
        return  # A file cannot be watched, and is always ready.
    try:
        await ready.wait()
    finally:
        loop.remove_reader(0)
