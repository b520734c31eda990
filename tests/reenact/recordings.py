"""Small recordings, written out line by line."""

import asyncio
import json
from contextlib import asynccontextmanager

from console.processes.child import own_command
from console.wire.address import parse_address
from tests.support import PATIENCE

JOIN = ("< WELCOME", "> red", "< 5", "< 10 10")


def frames(system, link, *lines, step=0.01, target="127.0.0.1:1", **facts):
    """A line is `> sent`, `< received`, or a frame's own keys."""
    made = [{"dir": "note", "kind": "connected", "target": target, "tap": True, **facts}]
    for line in lines:
        way = isinstance(line, str) and {">": "tx", "<": "rx"}[line[0]]
        made.append({"dir": way, "data": line[2:]} if way else line)
    return [{"t": at * step, "system": system, "link": link} | x for at, x in enumerate(made)]


def write(path, *links):
    header = {"format": "quarterdeck-recording", "version": 1}
    lines = (header, *(frame for link in links for frame in link))
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def zappy(path, *lines):
    return write(path, frames("zappy", "tap-1", *JOIN, *lines))


def http(number, method, path, body, status, reply, **facts):
    return (
        {"dir": "tx", "id": number, "method": method, "path": path, "data": body, **facts},
        {"dir": "rx", "id": number, "status": status, "data": reply},
    )


def closed(t, failed=False):
    return {"t": t, "dir": "note", "kind": "closed", "failed": failed}


@asynccontextmanager
async def listening(*arguments):
    """A command that prints where it listens. `await process.ended()` gives how it ended."""
    pipe = asyncio.subprocess.PIPE
    command = own_command(*map(str, arguments))
    process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)

    async def ended():
        out, err = await asyncio.wait_for(process.communicate(), PATIENCE)
        assert b"Traceback" not in err, err.decode()
        return process.returncode, out.decode() + err.decode()

    try:
        first = (await asyncio.wait_for(process.stdout.readline(), PATIENCE)).decode()
        assert first.startswith("listening on "), await ended()
        process.address, process.ended = parse_address(first.split()[-1], 0), ended
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def talk(address, text):
    """Send it all, stop sending, and return the lines that come."""
    reader, writer = await asyncio.open_connection(*address)
    writer.write(text.encode())
    writer.write_eof()
    heard = await asyncio.wait_for(reader.read(), PATIENCE)
    writer.close()
    return heard.decode().splitlines()
