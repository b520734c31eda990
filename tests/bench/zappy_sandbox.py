"""The sandbox with 200 players on 50x50 at f=1000: does it keep its clock?

The players walk, eat, look and broadcast without a break. The server's clock is read from further
players who join one after another and do nothing: each starves after exactly 1,260 time units.
"""

import asyncio
import itertools
import random
import time

from console.processes.child import own_command
from console.zappy.rules import COSTS, FOOD_UNITS, QUEUE_LIMIT, STARTING_FOOD
from tests.bench.pty import cpu_seconds
from tests.bench.report import heading

PLAYERS, SIDE, FREQUENCY = 200, 50, 1000
LIVES = 8
WALK = ["Forward", "Take food"] * 4 + ["Look", "Inventory"]
BROADCAST_EVERY = 250
"""Units between one player's broadcasts, each of which reaches the 199 others."""


def commands(rng):
    spent = rng.randrange(BROADCAST_EVERY)
    for command in itertools.cycle(WALK):
        spent += COSTS[command.split()[0]]
        yield command
        if command == "Look" and rng.random() < 0.3:
            yield rng.choice(("Left", "Right"))
        if spent > BROADCAST_EVERY:
            spent = 0
            yield "Broadcast hello"


class Player(asyncio.Protocol):
    def __init__(self, plan):
        self.plan, self.awaited = plan, 3  # The handshake's lines.
        self.replies = self.messages = 0
        self.alive, self.unfinished = True, b""

    def connection_made(self, transport):
        self.transport = transport
        transport.write(b"red\n")

    def data_received(self, data):
        lines, _, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        messages = lines.count(b"message ")
        replies = lines.count(b"\n") + bool(lines) - messages
        self.messages += messages
        self.replies += replies
        self.awaited -= replies
        if self.awaited <= QUEUE_LIMIT // 2:
            batch = itertools.islice(self.plan, QUEUE_LIMIT - self.awaited)
            self.awaited = QUEUE_LIMIT
            self.transport.write("\n".join([*batch, ""]).encode())

    def connection_lost(self, exc):
        self.alive = False


async def lifetime(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"red\n")
    await reader.readuntil(f"{SIDE} {SIDE}\n".encode())
    hatched = time.monotonic()
    await reader.read()
    writer.close()
    return time.monotonic() - hatched


async def measure():
    flags = f"-p 0 -x {SIDE} -y {SIDE} -n red -c {PLAYERS + LIVES} -f {FREQUENCY} --seed 1".split()
    pipe, loop = asyncio.subprocess.PIPE, asyncio.get_running_loop()
    server = await asyncio.create_subprocess_exec(
        *own_command("sandbox", "zappy", *flags), stdout=pipe
    )
    players = [Player(commands(random.Random(seed))) for seed in range(PLAYERS)]

    def reading():
        counts = [sum(p.replies for p in players), sum(p.messages for p in players)]
        return time.monotonic(), cpu_seconds(server.pid), *counts

    try:
        port = int((await server.stdout.readline()).rpartition(b":")[2])
        await asyncio.gather(
            *(loop.create_connection(lambda p=p: p, "127.0.0.1", port) for p in players)
        )
        await asyncio.sleep(1)
        before = reading()
        lived = sum([await lifetime(port) for _ in range(LIVES)])
        seconds, cpu, replies, messages = (b - a for a, b in zip(before, reading(), strict=True))
        print(
            f"  {sum(p.alive for p in players)} alive, "
            f"{LIVES * STARTING_FOOD * FOOD_UNITS / lived:.0f} units a second, "
            f"{replies / seconds:.0f} commands and {messages / seconds:.0f} messages a second, "
            f"{cpu / seconds:.0%} of a core"
        )
    finally:
        server.terminate()
        await server.wait()


def main():
    heading(f"The Zappy sandbox: {PLAYERS} players on {SIDE}x{SIDE} at f={FREQUENCY}")
    asyncio.run(measure())


if __name__ == "__main__":
    main()
