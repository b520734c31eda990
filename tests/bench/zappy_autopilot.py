"""Whole games by the autopilot over TCP: how many it wins, and in how many time units.

A game is timed on the wall clock from the first connection to the win, and multiplied by f, so
every delay of the network and of this process counts against the autopilot.
"""

import argparse
import asyncio
import contextlib
import random
import shlex
import socket
import statistics
import time

from console.errors import LinkError
from console.processes.child import own_command
from console.processes.link import ProcessLink
from console.wire.journal import Journal
from console.zappy.autopilot.team import Team
from console.zappy.client import ZappyClient
from tests.bench.report import heading
from tests.zappy.rivals import rival

GIVE_UP_UNITS = 20_000
SPOILERS = ("ejector", "ejector", "thief")
# The map's side; the teams that play, of which either may win; and how spoilers find them.
SETTINGS = {
    "10x10": (10, ["red"], ""),
    "30x30": (30, ["red"], ""),
    "rival": (10, ["red", "blue"], ""),
    "spoilers": (10, ["red"], "sound sight"),
}


@contextlib.asynccontextmanager
async def serving(command, side, frequency):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    flags = f"-p {port} -x {side} -y {side} -n red blue -c 6 -f {frequency}".split()
    server = ProcessLink(Journal(2**14), "zappy")
    await server.start([*command, *flags])
    try:
        while not server.closed:
            with contextlib.suppress(ConnectionRefusedError):
                _, writer = await asyncio.open_connection("127.0.0.1", port)
                break
            await asyncio.sleep(0.05)
        else:
            raise SystemExit(f"the server did not start: {server.reason}")
        yield f"127.0.0.1:{port}"
        writer.close()
    finally:
        await server.stop()


async def play(team):
    with contextlib.suppress(LinkError):
        await team.play()


async def game(command, side, teams, senses, frequency, seed):
    """The time units to the win, or None."""
    async with serving(command, side, frequency) as address:
        rng = random.Random(seed)
        playing = [Team(lambda team=team: ZappyClient(address, team), 6, rng) for team in teams]
        began = time.monotonic()
        kinds = enumerate(SPOILERS if senses else ())
        spoiling = asyncio.gather(
            *(rival(address, kind, senses, 9 * seed + n) for n, kind in kinds)
        )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GIVE_UP_UNITS / frequency):
                await asyncio.gather(*map(play, playing))
        spoiling.cancel()
        await asyncio.gather(spoiling, return_exceptions=True)
        won = any(team.won for team in playing)
        if not won:
            print(f"    seed {seed}: level {playing[0].level}; {playing[0].why}", flush=True)
        return round((time.monotonic() - began) * frequency) if won else None


async def measure(args):
    command = shlex.split(args.server) if args.server else own_command("sandbox", "zappy")
    for name in args.only or SETTINGS:
        results = []
        for first in range(0, args.games, args.at_once):
            seeds = range(first, min(first + args.at_once, args.games))
            games = (game(command, *SETTINGS[name], args.frequency, seed) for seed in seeds)
            results += await asyncio.gather(*games)
        wins = sorted(filter(None, results))
        median = f", median {statistics.median(wins):.0f} units: {wins}" if wins else ""
        print(f"  {name}: {len(wins)} of {args.games} won{median}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", help="a server's command; the standard flags are added")
    parser.add_argument("--only", action="append", choices=SETTINGS)
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=5)
    parser.add_argument("--frequency", type=int, default=100)
    args = parser.parse_args()
    heading(f"The Zappy autopilot on {args.server or 'the sandbox'} at f={args.frequency}")
    asyncio.run(measure(args))


if __name__ == "__main__":
    main()
