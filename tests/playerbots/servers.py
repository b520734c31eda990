"""Servers for the tests, and a scribe that feeds a model without any."""

import asyncio
import json
import time
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import msgspec

from console.playerbots.fleet.roster import Member, Roster
from console.playerbots.model import Model
from console.playerbots.orders.strategies import NON_COMBAT_DEFAULTS
from console.playerbots.sandbox import server
from console.playerbots.sandbox.world import World
from console.wire.frame import Frame

DEFAULTS = "Strategies: " + ", ".join(sorted(NON_COMBAT_DEFAULTS))

SPEC_REPLIES = {
    "hp": "85% / 42%",
    "state": "non-combat",
    "position": "10355.3 -6365.5 35.4 530 -0.17 |Eversong Woods|",
    "target": "Manawraith",
    "tpos": "10360.1 -6370.2 35.0 530 2.1",
    "movement": "10355.0 -6365.0 35.4 530 0.0",
    "strategy": "Strategies: buff, dps assist, follow, nc",
    "action": "follow",
    "values": "(large key=value output)",
    "travel": "Destination = Grind: ... Status = travel Expire in 120s",
    "budget": "Current money: 1g 23s ... repair | 50s / 1g",
    "stats": "1g 23s 45c|8/20 bags|87% dur (3s 20c)|45%/120% xp",
    "who": "Blood Elf F Holy priest|80|4523|Eversong Woods",
    "los": "targets:Mana Wyrm|npcs:Innkeeper|gos:|players:Deity|corpses:",
    "quests": "The Dwarven Spy=incomplete|Delivering Daffodils=complete",
    "inventory": "Hearthstone x1 (soulbound)|Runecloth x12|Mana Potion x5",
    "spells": "Flash Heal|Greater Heal|Shadow Word: Pain|Smite",
}


def address_of(listener):
    return f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"


@asynccontextmanager
async def world_server(bots=10, stock=False):
    """The sandbox in this process, so that a test can reach into its world."""
    world = World(bots, 1)
    with ExitStack() as stack:
        ports = await server.listen(stack, world, "127.0.0.1", stock, 0, 0, 0)
        world.address = f"127.0.0.1:{ports['listening']}"
        world.soap_flags = ("--soap", ports["soap"], "--account", "admin")
        world.chat_flags = ("--realm", ports["realm"], "--account", "admin", "--character", "deity")
        yield world


@asynccontextmanager
async def scripted(converse):
    async def guarded(reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            await converse(reader, writer)
        writer.close()

    listener = await asyncio.start_server(guarded, "127.0.0.1", 0)
    try:
        yield address_of(listener)
    finally:
        listener.close()


class StandIn:
    """Does only what the written protocol says: one line a reply, and no echo of a bad request."""

    def __init__(self, **replies):
        self.replies = SPEC_REPLIES | replies
        self.orders = []
        self.queries = []
        self.hang_up_on_order = False

    async def __call__(self, reader, writer):
        async for data in reader:
            fields = data.decode().removesuffix("\n").split(",", 3)
            if len(fields) == 1:
                reply = "invalid request: ..."
            elif fields[0] != "cmd":
                self.queries.append(fields[0])
                reply = self.replies[fields[0]]
            elif len(fields) < 4:
                reply = "usage: cmd,BotName,MasterName,command"
            else:
                self.orders.append((time.monotonic(), *fields[1:]))
                if self.hang_up_on_order:
                    return
                reply = "ok"
            writer.write(reply.encode() + b"\n")

    @property
    def texts(self):
        return [order[-1] for order in self.orders]


class Scribe:
    """Writes a conversation straight into a model, on a clock of its own."""

    def __init__(self, *members, master="Deity"):
        self.model, self.t, self.seq = Model(), 0.0, 0
        self.note("connected", target="test", tap=not members)
        if members:
            bots = [Member(each) if isinstance(each, str) else each for each in members]
            roster = msgspec.json.decode(msgspec.json.encode(Roster(master=master, bots=bots)))
            self.note("roster", server="test", roster=roster)

    def frame(self, direction, data, meta=None):
        self.seq += 1
        frame = Frame(self.t, "playerbots", "link-1", direction, data, meta or {}, self.seq)
        return self.model.apply(frame)

    def note(self, kind, /, **facts):
        return self.frame("note", b"", {"kind": kind, **facts})

    def exchange(self, request, reply):
        self.frame("tx", request.encode())
        return [self.frame("rx", line) for line in reply.encode().split(b"\n")]

    def read(self, bot="Xiara", after=1.0, **replies):
        self.t += after
        for query, reply in replies.items():
            self.exchange(f"{query},{bot}", reply)
        return self.model.bots[bot.casefold()]

    def order(self, text, bot="Xiara", reply="ok"):
        self.exchange(f"cmd,{bot},Deity,{text}", reply)
        return self.model.book.orders[-1]

    def problems(self, bot="Xiara"):
        return {
            problem.kind: problem.detail for problem in self.model.bots[bot.casefold()].problems
        }


# Replies of a whole worldserver with mod-playerbots, in a world made up for it.
CAPTURED = json.loads(Path(__file__).with_name("worldserver.json").read_text("utf-8"))
