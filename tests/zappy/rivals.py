"""Players who are out to spoil a team's rituals. They feed themselves, and know no more than it."""

import contextlib
import random

from console.errors import LinkError
from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.client import ZappyClient
from console.zappy.player.remembered_map import Tile


async def rival(address, kind, senses, seed):
    """An `ejector` or a `thief`, who finds others by `sound`, by `sight` or by both."""
    rng, hungry, handled = random.Random(seed), False, 0
    with contextlib.suppress(LinkError):
        async with ZappyClient(address, "blue") as client:
            player, known = client.player, client.player.map
            while True:
                await client.request("Look")
                food = (await client.request("Inventory")).value["food"]
                hungry = food < (14 if hungry else 4)
                crowds = [
                    p for p in known.in_sight(player.level) if known.tiles.get(p, Tile()).others
                ]
                news, handled = player.heard_count > handled, player.heard_count
                stones = plans.taking((0, *known.here.stock[1:]))
                if hungry:
                    commands = plans.forage(player, plans.only(rules.FOOD, 9), rng)
                elif known.here.others and kind == "ejector":
                    commands = ["Eject"]
                elif known.here.others:
                    commands = stones[:3] or plans.taking(known.here.stock)[:1]
                elif crowds and "sight" in senses:
                    commands = known.route(max(crowds, key=lambda p: known.tiles[p].others))
                elif news and "sound" in senses:
                    heard = player.heard[-1]
                    commands = known.route(known.torus.shift(known.place, heard.toward))
                else:
                    eat = ["Take food"] * min(known.here.stock[rules.FOOD], 1)
                    commands = [*eat, *rng.choice([[], [], ["Left"], ["Right"]]), "Forward"]
                for command in commands:
                    await client.request(command)
