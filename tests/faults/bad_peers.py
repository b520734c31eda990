"""Peers that go wrong for good, as servers and as programs that a command starts."""

import asyncio
import contextlib
import re
import shlex
import sys
from dataclasses import dataclass, field

from tests.faults.saboteur import GARBAGE
from tests.peers import refusing, serve

WAYS = ("refuses", "is silent", "closes at once", "dies half way", "answers garbage")
PROGRAMS = {
    "refuses": "sys.exit('it will not start')",
    "is silent": "time.sleep(600)",
    "closes at once": "",
    "answers garbage": f"os.write(1, {GARBAGE!r}); time.sleep(600)",
}


@dataclass
class Peer:
    address: str = ""
    command: str = ""
    """A program that goes wrong in the same way."""
    connections: list = field(default_factory=list)
    dead: bool = False


def program(folder, way, half_way):
    """`half_way` is the Python that it runs in order to die half way."""
    head = f"import os, socket, sys, time\nopen({str(folder / 'started')!r}, 'w').close()\n"
    (folder / "peer.py").write_text(head + PROGRAMS.get(way, half_way), "utf-8")
    return shlex.join([sys.executable, "-I", str(folder / "peer.py")])


@contextlib.asynccontextmanager
async def bad_server(way, real, last_request):
    """One that dies half way is `real` until it hears `last_request`, on any connection."""
    peer = Peer()

    async def pump(reader, writer, fatal=None):
        while data := await reader.read(2**16):
            if fatal and re.search(fatal, data):
                peer.dead = True
                for each in peer.connections:
                    each.transport.abort()
                break
            writer.write(data)
        writer.close()

    async def handle(reader, writer):
        peer.connections.append(writer)
        if way == "dies half way" and not peer.dead:
            far_reader, far_writer = await asyncio.open_connection(*real)
            with contextlib.closing(far_writer):
                ends = pump(reader, far_writer, last_request), pump(far_reader, writer)
                await asyncio.gather(*ends, return_exceptions=True)
        elif way in ("is silent", "answers garbage"):
            answer = GARBAGE if way == "answers garbage" else b""
            writer.write(answer)
            while await reader.read(2**16):
                writer.write(answer)

    async with contextlib.AsyncExitStack() as stack:
        if way == "refuses":
            peer.address = str(stack.enter_context(refusing()))
        else:
            peer.address = str(await stack.enter_async_context(serve(handle)))
        yield peer
