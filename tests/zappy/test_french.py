"""Servers that greet with BIENVENUE. The lines are as one such server sent them."""

import asyncio
import random

from console.zappy.autopilot.team import Team
from console.zappy.client import Dead, Ejected, Message, ZappyClient
from tests.peers import serve
from tests.zappy.clock import hurried
from tests.zappy.servers import Peer, running
from tests.zappy.test_model import Script

REPLIES = {
    "voir": ["{phiras joueur,sibur nourriture linemate,sibur sibur deraumere,phiras}"],
    "inventaire": [
        "{nourriture 10, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0}"
    ],
    "incantation": ["elevation en cours", "niveau actuel : 2"],
    "expulse": ["message 3,food mort", "deplacement: 5", "deplacement 1", "ko", "mort"],
}


@hurried
async def test_commands_go_in_either_language_and_values_come_in_english():
    heard, events = [], []

    async def server(reader, writer):
        peer = Peer(reader, writer)
        await peer.ask("BIENVENUE")
        peer.say("1", "10 10")
        while True:
            heard.append(await peer.hear())
            peer.say(*REPLIES.get(heard[-1], ["ok"]))

    typed = [
        "Look",
        "voir",
        "Take food",
        "pose nourriture",
        "Broadcast food",
        "Inventory",
        "Incantation",
        "Eject",
    ]
    async with (
        serve(server) as address,
        ZappyClient(address, "red", on_event=events.append) as client,
    ):
        replies = await asyncio.gather(*map(client.request, typed))
        await client.until(lambda: client.player.over)
    assert [reply.command for reply in replies] == typed
    assert heard[:5] == ["voir", "voir", "prend nourriture", "pose nourriture", "broadcast food"]
    assert replies[0].value == replies[1].value
    assert replies[0].value[:2] == [["phiras", "player"], ["sibur", "food", "linemate"]]
    assert (replies[5].value["food"], replies[6][1:]) == (
        10,
        ("elevation en cours\nniveau actuel : 2", 2),
    )
    assert events == [Message(3, "food mort"), Ejected(5), Ejected(1), Dead()]
    assert (client.player.diagnostics.faults, client.player.diagnostics.mistakes) == (0, 0)


def test_a_tap_follows_french_and_flags_the_other_language():
    script = Script("< BIENVENUE|> red|< 1|< 10 10")
    script("> avance|< ok|> prend sibur|< ok|> Forward")
    assert (script.player.map.place, script.player.stock[3]) == ((0, 9), 1)
    assert script.violations == ["client: 'Forward' is English, and this server speaks French"]
    assert Script()("> avance")[0].shown == "client: unknown command 'avance'"


@hurried
async def test_the_autopilot_plays_in_french():
    async with running(like="french") as server:
        team = Team(lambda: ZappyClient(server.address, "red"), 1, random.Random(1))
        await team.play()
    assert team.level == 2
