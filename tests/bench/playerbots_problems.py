"""How many of the problems that `status --problems` reports are real, and how many it finds.

Two runs, five minutes apart, read 5,000 sandbox bots with planted troubles. With `--vary`, the
sound bots' habits are drawn anew from the seed, so that they are not those the rules were made for.
"""

import argparse
import asyncio
import json
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack

from console.playerbots.sandbox import characters, roaming, server
from console.playerbots.sandbox.world import World
from console.processes.child import own_command

BOTS = 5000
WARM_SECONDS = 600
# The problems that a stock server can show. A laden bot's need the extended queries.
PLANTED = dict.fromkeys((*characters.STUCK, "snagged"), ("stuck",))
PLANTED |= {"dead": ("dead",), "fumbling": ("low health", "failing")}


def vary(dice):
    for doing in roaming.SECONDS:
        roaming.SECONDS[doing] *= dice.uniform(0.5, 1.7)
    for doing in roaming.CHOICES:
        roaming.CHOICES[doing] *= dice.uniform(0.3, 3)
    roaming.AMBUSH_CHANCE *= dice.uniform(1, 3)


async def status(world, ports, home, budget):
    flags = f"--soap={ports['soap']}", "--account=admin", f"--poll-budget={budget}"
    started = time.perf_counter()
    child = await asyncio.create_subprocess_exec(
        *own_command(
            "playerbots", "status", str(ports["listening"]), *flags, "--problems", "--json"
        ),
        env=os.environ | {"QUARTERDECK_PASSWORD": "admin", "XDG_STATE_HOME": home},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    out, err = await child.communicate()
    reported = {
        (row["guid"], problem["kind"])
        for row in map(json.loads, out.splitlines())
        for problem in row["problems"]
    }
    planted = {(bot.guid, kind) for bot in world.bots for kind in PLANTED.get(bot.part, ())}
    # True, but not planted, so they count neither way: a passing death, and a fumbler's standing.
    aside = {(bot.guid, "stuck" if bot.part == "fumbling" else "dead") for bot in world.bots}
    lasting = reported - (aside - planted)
    real = len(lasting & planted)
    print(
        f"{time.perf_counter() - started:.0f} s: {real} of {len(lasting)} real "
        f"({real / len(lasting):.1%}), {real} of {len(planted)} found ({real / len(planted):.1%}); "
        f"false {dict(Counter(world.bots[guid - 1].part for guid, _ in lasting - planted))}, "
        f"missed {dict(Counter(world.bots[guid - 1].part for guid, _ in planted - lasting))}\n"
        f"  {err.decode().splitlines()[-1]}",
        flush=True,
    )


async def measure(seed, budget):
    skipped = 0
    world = World(BOTS, seed, lambda: time.monotonic() + skipped)
    for skipped in range(0, WARM_SECONDS + 1, 60):  # noqa: B007
        for bot in world.bots:
            world.catch_up(bot)
    with ExitStack() as stack, tempfile.TemporaryDirectory() as home:
        ports = await server.listen(stack, world, "127.0.0.1", True, 0, 0, None)
        await status(world, ports, home, budget)
        await asyncio.sleep(300)
        await status(world, ports, home, budget)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--vary", action="store_true")
    parser.add_argument("--poll-budget", type=int, default=5000)
    args = parser.parse_args()
    if args.vary:
        vary(random.Random(args.seed))
    asyncio.run(measure(args.seed, args.poll_budget))


if __name__ == "__main__":
    main()
