"""The sandbox's socket."""

import argparse
import asyncio
from contextlib import suppress

from console.headless import Session
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from console.wire.sandbox_process import announce, listening

READ_BYTES = 1024
MAX_LINE = 2**16


async def start(world: World, host: str, port: int, stock: bool = False) -> asyncio.Server:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        rest = b""
        with suppress(OSError, asyncio.CancelledError):
            while len(rest) <= MAX_LINE and (data := await reader.read(READ_BYTES)):
                # The real server reads into a C string, so NUL loses the rest of that read.
                *lines, rest = (rest + data.partition(b"\0")[0]).split(b"\n")
                writer.write(b"".join(answer(world, line, stock) + b"\n" for line in lines))
                await writer.drain()
                # Neither call above yields while data is waiting, and others need their turn.
                await asyncio.sleep(0)
        writer.close()

    with listening(host, port):
        return await asyncio.start_server(converse, host, port)


async def serve(args: argparse.Namespace, session: Session) -> int:
    server = await start(World(args.bots, args.seed), args.host, args.port, args.stock)
    announce(args.host, server.sockets[0].getsockname()[1])
    try:
        return await asyncio.Future[int]()
    finally:
        server.close()
