"""The other processes of the wire benchmark. Each prints its port, then serves until ended."""

import asyncio
import contextlib
import sys
import time

INVENTORY = b"[food 9, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0]\n"
ANSWERS = {b"Look\n": b"[player,,,]\n", b"Inventory\n": INVENTORY, b"Connect_nbr\n": b"0\n"}


async def greet(reader, writer):
    writer.write(b"WELCOME\n")
    await reader.readline()
    writer.write(b"0\n10 10\n")


async def reply(reader, writer):
    async for line in reader:
        writer.write(ANSWERS.get(line, b"ok\n"))


async def answer(reader, writer):
    """A Zappy server that answers at once."""
    await greet(reader, writer)
    await reply(reader, writer)


async def flood(reader, writer, rate, total):
    """The same, while `total` broadcasts arrive at `rate` a second."""
    await greet(reader, writer)
    replying = asyncio.create_task(reply(reader, writer))
    began, sent = time.perf_counter(), 0
    while sent < total and not writer.is_closing():
        await asyncio.sleep(0.005)
        due = min(int((time.perf_counter() - began) * rate), total)
        writer.write(b"".join(b"message 1, n%d\n" % number for number in range(sent, due)))
        sent = due
    await replying


async def relay(reader, writer, port):
    """The baseline: asyncio's streams, copying bytes both ways."""

    async def copy(source, sink):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()
        sink.close()

    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


async def main(name, *numbers):
    handler = {"answer": answer, "flood": flood, "relay": relay}[name]

    async def handle(*ends):
        with contextlib.suppress(ConnectionError):
            await handler(*ends, *map(int, numbers))

    server = await asyncio.start_server(handle, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
