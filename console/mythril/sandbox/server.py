"""The sandbox as a process, on stdio, a TCP port or a named pipe."""

import argparse
import asyncio
import contextlib
from collections.abc import AsyncIterator

from console.errors import LinkError
from console.headless.session import Session, print_line
from console.mythril.config import pipe_path
from console.mythril.protocol import MAX_COMMAND
from console.mythril.sandbox.game import Game
from console.platforms import native
from console.processes import stdin
from console.processes.sandbox import BANNER, serve_streams
from console.wire.tcp import os_error_text


async def serve(args: argparse.Namespace, session: Session) -> int:
    game = Game(args.seed)
    if args.transport == "stdio":
        async for line in stdin.lines(stdin.chunks(), MAX_COMMAND):
            if not await game.handle(line, print_line):
                break
            await session.keep_pace()
    else:
        await _Listener(game).serve(args)
    return 0


async def _chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(2**16):
        yield chunk


class _Listener:
    """One game for every client. A reply goes to the socket that its command came from."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._lock = asyncio.Lock()
        self._exited = asyncio.Event()

    async def serve(self, args: argparse.Namespace) -> None:
        with contextlib.ExitStack() as stack:
            if args.transport == "tcp":
                await serve_streams(stack, args.host, args.port, self._talk)
            else:
                path = pipe_path(args.pipe)
                try:
                    stop_listening = await native.serve_pipe(self._talk, path)
                except OSError as error:
                    why = os_error_text(error) if error.errno else error
                    raise LinkError(f"cannot listen on {path}: {why}") from None
                stack.callback(native.remove_pipe, path)
                stack.callback(stop_listening)
                print_line(f"{BANNER}{path}")
            await self._exited.wait()

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            async for line in stdin.lines(_chunks(reader), MAX_COMMAND):
                async with self._lock:
                    running = await self._game.handle(line, lambda said: writer.write(said + b"\n"))
                if not running:
                    self._exited.set()
                    return
                await writer.drain()
