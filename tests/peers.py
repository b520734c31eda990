"""Small servers on loopback for tests to talk to."""

import asyncio
import contextlib
import socket
import sys

from console.wire.address import Address


@contextlib.asynccontextmanager
async def serve(handler, port=0):
    """Run `handler(reader, writer)` for each connection, and end them all afterwards."""
    running = {}

    async def handle(reader, writer):
        running[asyncio.current_task()] = writer
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await handler(reader, writer)
        writer.close()

    server = await asyncio.start_server(handle, "127.0.0.1", port, limit=2**24)
    try:
        yield Address(*server.sockets[0].getsockname())
    finally:
        server.close()
        for task, writer in running.items():
            task.cancel()
            writer.transport.abort()
        await asyncio.gather(*running, return_exceptions=True)


@contextlib.contextmanager
def refusing():
    """An address that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = Address(*held.getsockname())
        if sys.platform == "darwin":
            # There a port that is only bound does not answer at all.
            held.close()
        yield address


async def echo(reader, writer):
    while data := await reader.read(2**16):
        writer.write(data)
        await writer.drain()


async def silent(reader, writer):
    await asyncio.Event().wait()
