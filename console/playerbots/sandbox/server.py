"""The sandbox's sockets."""

import argparse
import asyncio
import socket
from contextlib import ExitStack, suppress
from functools import partial

from console.headless.session import Session
from console.playerbots.sandbox import soap
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.realm import Realm
from console.playerbots.sandbox.world import World
from console.processes.sandbox import Talk, announce, serve_streams

READ_BYTES = 1024
MAX_LINE = 2**16


async def converse(
    world: World, stock: bool, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Serve the command port. The real one leaves Nagle on, and writes each reply apart."""
    rest = b""
    with suppress(OSError, asyncio.CancelledError):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 0)
        while len(rest) <= MAX_LINE and (data := await reader.read(READ_BYTES)):
            # The real server reads into a C string, so NUL loses the rest of that read.
            *lines, rest = (rest + data.partition(b"\0")[0]).split(b"\n")
            for line in lines:
                writer.write(answer(world, line, stock) + b"\n")
                await writer.drain()
            # Neither call above yields while data is waiting, and others need their turn.
            await asyncio.sleep(0)
    writer.close()


async def listen(
    stack: ExitStack,
    world: World,
    host: str,
    stock: bool,
    port: int,
    soap_port: int | None,
    realm_port: int | None,
) -> dict[str, int]:
    """Serve until `stack` closes. Returns each route's port, by the word that announces it."""

    async def bind(talk: Talk, port: int) -> int:
        return await serve_streams(stack, host, port, talk, word=None)

    ports = {"listening": await bind(partial(converse, world, stock), port)}
    if soap_port is not None:
        ports["soap"] = await bind(partial(soap.converse, world), soap_port)
    if realm_port is not None:
        realm = Realm(world)
        ports["realm"] = await bind(realm.log_on, realm_port)
        realm.world_port = await bind(realm.visit, 0)
    return ports


async def serve(args: argparse.Namespace, session: Session) -> int:
    world = World(args.bots, args.seed)
    with ExitStack() as stack:
        wanted = args.port, args.soap_port, args.realm_port
        for word, port in (await listen(stack, world, args.host, args.stock, *wanted)).items():
            announce(args.host, port, word)
        return await asyncio.Future[int]()
