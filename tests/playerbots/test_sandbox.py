import asyncio

from console.playerbots.port.replies import decode
from console.playerbots.sandbox import characters
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from tests.playerbots.servers import world_server


class Game:
    def __init__(self, bots=10):
        self.t = 0
        self.world = World(bots, 1, lambda: self.t)

    def ask(self, query, bot="Xiara", after=0):
        self.t += after
        return decode(query, answer(self.world, f"{query},{bot}".encode(), False))

    def order(self, text, bot="Xiara"):
        assert answer(self.world, f"cmd,{bot},Deity,{text}".encode(), False) == b"ok"


def test_a_bot_follows_stays_fights_and_flees():
    game = Game()
    start = game.ask("position")
    assert game.ask("position", after=5).distance(start) > 10
    game.order("stay")
    assert game.ask("position", after=1) == game.ask("position", after=2)
    game.order("attack")
    assert game.ask("state", after=1).state == "combat"
    health = game.ask("hp", after=8)
    assert health.hp < 100 and health.target_hp < 100
    game.order("flee")
    assert game.ask("state", after=1).state == "non-combat"


def test_a_bot_can_die_fighting_and_be_revived():
    game = Game()
    game.world.bots[0].hp = 1
    game.order("nc -food\\\\\\\\attack")
    assert game.ask("state", after=10).state == "dead"
    game.order("revive")
    assert game.ask("state", after=1).state == "non-combat"


def test_the_real_servers_traps_are_reproduced():
    game = Game()
    before = game.ask("strategy")
    for ignored in ("nc -loot -gather", r"nc -loot\\stay", "Stay"):
        game.order(ignored)
        assert game.ask("strategy", after=1) == before
    game.order("nc -loot")
    game.order("nc -gather")
    assert set(before.strategies) - set(game.ask("strategy", after=1).strategies) == {"gather"}
    game.order("nc -chat")
    game.ask("hp", after=1)
    game.order("stay")
    assert "stay" not in game.ask("strategy", after=1).strategies


def test_a_change_of_map_resets_strategies():
    game = Game()
    game.order("nc -duel", "Wrenna")
    first_map = game.ask("position", "Wrenna", after=1).map
    assert "duel" not in game.world.by_name["wrenna"].lists["nc"]
    assert game.ask("position", "Wrenna", after=60).map != first_map
    assert "duel" in game.world.by_name["wrenna"].lists["nc"]


def test_a_seed_repeats_the_world_and_names_are_unique():
    assert Game(99).ask("position", 99, after=9) == Game(99).ask("position", 99, after=9)
    assert len({characters.character(guid).name for guid in range(1, 20_001)}) == 20_000


async def test_cr_joins_the_name_and_an_endless_line_is_dropped():
    async with world_server() as world:
        reader, writer = await asyncio.open_connection(*world.address.split(":"))
        writer.write(b"hp,Xiara\r\n")
        assert await reader.readline() == b"bot not found\n"
        writer.write(b"x" * (2**16 + 1))
        assert await reader.read() == b""
        writer.close()
