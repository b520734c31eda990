"""Serves the sandbox on a port."""

import argparse
import asyncio
import socket
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from console.headless.session import Session
from console.mahjong.sandbox.routes import MAX_BODY, Lobby
from console.processes.sandbox import announce, listening
from console.wire.origins import OriginGuard

STOP_SECONDS = 1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever runs the server."""
        yield


@asynccontextmanager
async def serving(
    app: ASGIApp, host: str, port: int, origins: Iterable[str] = ()
) -> AsyncIterator[int]:
    """Serve while the block runs, and give it the port. `origins` are the foreign pages allowed."""
    # Only the pages that the guard admits get this far.
    app = CORSMiddleware(
        app, allow_origin_regex=".*", allow_methods=("GET", "POST"), allow_headers=("*",)
    )
    app = OriginGuard(host, origins).around(app)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with listening(host, port):
        listener = socket.create_server((host, port), family=family)
    # Headers and body are written apart, and the body would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        ws_max_size=MAX_BODY,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield listener.getsockname()[1]
    finally:
        server.should_exit = True
        await running


async def run(args: argparse.Namespace, _: Session) -> int:
    lobby = Lobby(args.seed, seats=args.players)
    async with serving(lobby.app(), args.host, args.port, args.allow_origin) as port:
        announce(args.host, port)
        await asyncio.Event().wait()
    return 0
