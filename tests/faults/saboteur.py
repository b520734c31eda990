"""A relay in front of a sandbox that goes wrong once, in a chosen way, and then behaves."""

import asyncio
import random
import re

NOISE = random.Random(1)
GARBAGE = b"".join(bytes(NOISE.choices(b"[]{}:,/ \x1b\0abc019", k=40)) + b"\n" for _ in range(30))
DRIBBLED_BYTES = 400


async def forever():
    await asyncio.Event().wait()


async def silent(client, reply):
    await forever()


async def stops_reading(client, reply):
    client.transport.pause_reading()
    await forever()


async def closed_mid_message(client, reply):
    client.write(reply[: min(len(reply) // 2, 20)])


async def garbage(client, reply):
    client.write(GARBAGE)


async def invalid_utf8(client, reply):
    client.write(b"\xff\xfe\xc3(\xed\xa0\x80\n" * 3)


async def endless_line(client, reply):
    while True:
        client.write(b"x" * 2**16)
        await client.drain()


async def flood(client, reply):
    while True:
        client.write(b"message 1, flood\n" * 500)
        await client.drain()
        await asyncio.sleep(0.05)


FAULTS = (silent, stops_reading, closed_mid_message, garbage, invalid_utf8, endless_line, flood)
"""Each is given the client's socket, and what the server really said. The socket then closes."""


class Saboteur:
    """`fault` replaces the answer to the first bytes that match `order`, or to a connection."""

    def __init__(self, server, fault=None, order=None, dribble=False):
        self.server, self.fault, self.order, self.dribble = server, fault, order, dribble
        self.heard = bytearray()
        self.struck = asyncio.Event()
        self._clients = set()

    @property
    def orders(self):
        return len(re.findall(self.order, self.heard))

    def drop_all(self):
        for client in self._clients:
            client.transport.abort()

    async def handle(self, reader, client):
        self._clients.add(client)
        if self.fault and not self.order:
            self.struck.set()
            await self.fault(client, b"HTTP/1.1 200 OK\r\n\r\n")
            return
        far_reader, server = await asyncio.open_connection(*self.server)
        doomed = asyncio.Event()
        ends = [
            asyncio.create_task(self._requests(reader, server, doomed)),
            asyncio.create_task(self._replies(far_reader, client, doomed)),
        ]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            server.close()
            for end in ends:
                end.cancel()
            await asyncio.gather(*ends, return_exceptions=True)

    async def _requests(self, reader, server, doomed):
        while data := await reader.read(2**16):
            self.heard += data
            if self.fault and self.orders and not self.struck.is_set():
                self.struck.set()
                doomed.set()
            server.write(data)

    async def _replies(self, reader, client, doomed):
        slow = DRIBBLED_BYTES * self.dribble
        while data := await reader.read(2**16):
            if doomed.is_set():
                await self.fault(client, data)
                return
            for at in range(min(slow, len(data))):
                client.write(data[at : at + 1])
                await asyncio.sleep(0)
            client.write(data[slow:])
            slow = max(slow - len(data), 0)
            await client.drain()
