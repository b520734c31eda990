"""Servers for the Zappy tests: the sandbox in this process, scripts, and one true to the spec."""

import asyncio
import contextlib

from console.wire.address import Address
from console.zappy.check import own_server
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures
from console.zappy.sandbox.headless import new_server
from console.zappy.sandbox.scenario import Scenario
from tests.peers import serve

INVENTORY = "[food 10, linemate 0, deraumere 0, sibur 0, mendiane 0, phiras 0, thystame 0]"


@contextlib.asynccontextmanager
async def running(side=10, slots=6, frequency=100, seed=1, like=None, **scenario):
    """The sandbox, with teams red and blue; `address` and `listener` are added to it."""
    scenario = {"width": side, "height": side, "slots": slots, "frequency": frequency, **scenario}
    server = new_server(Scenario(**scenario), seed, like)
    server.listener = await server.listen("127.0.0.1", 0)
    server.address = Address(*server.listener.sockets[0].getsockname())
    try:
        yield server
    finally:
        server.set_clock(True, frequency)
        crash(server)
        await asyncio.sleep(0)


def sandboxes(journal, seed=1):
    """What `check --server` starts for each group of rules, in this process."""

    @contextlib.asynccontextmanager
    async def start(setup):
        size, (slots, frequency) = own_server.SIZE, own_server.settings(setup)
        options = {"width": size.width, "height": size.height, "seed": f"{seed}{setup.group}"}
        async with running(slots=slots, frequency=frequency, **options) as server:
            context = CheckContext(server.address, journal, 3, size, frequency)
            context.can_be_slowed = frequency > 50
            teams = own_server.teams_for(setup, ["red", "blue"])
            with contextlib.closing(Fixtures(context, teams)) as fixtures:
                context.slots, fixtures.no_viewer = slots, "" if setup.watched else "unwatched"
                yield fixtures

    return start


def crash(server):
    server.listener.close()
    for connection in list(server.connections):
        connection._transport.abort()


class Peer:
    """One end of a connection, a line at a time."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    def say(self, *lines):
        self.writer.write("".join(f"{line}\n" for line in lines).encode())

    async def hear(self):
        return (await self.reader.readuntil()).decode().removesuffix("\n")

    async def ask(self, line):
        self.say(line)
        return await self.hear()

    async def hear_until(self, start):
        lines = [await self.hear()]
        while not lines[-1].startswith(start):
            lines.append(await self.hear())
        return lines


@contextlib.asynccontextmanager
async def netcat(address, team):
    """A bare connection that has named its team, and has not read the answer."""
    peer = Peer(*await asyncio.open_connection(*address))
    try:
        assert await peer.hear() == "WELCOME"
        peer.say(team)
        yield peer
    finally:
        peer.writer.transport.abort()


def scripted(script, seat=("1", "10 10")):
    """A server that seats a player with these lines, runs `script(peer)`, and stays open."""

    async def handle(reader, writer):
        peer = Peer(reader, writer)
        await peer.ask("WELCOME")
        peer.say(*seat)
        await script(peer)
        await reader.read()

    return serve(handle)


def answering(replies, heard=None, **options):
    """A server that gives each command its lines, and any other 'ok' or an inventory."""

    async def script(peer):
        while True:
            command = await peer.hear()
            if heard is not None:
                heard.append(command)
            peer.say(*replies.get(command, [INVENTORY if command == "Inventory" else "ok"]))

    return scripted(script, **options)


class SpecOnly:
    """Does only what the client specification says, in the words of its examples.

    All its players share one tile. It has no GRAPHIC, its slot count includes the newcomer, a
    broadcast reaches the team alone, and a push is `eject K`.
    """

    UNITS = {"Inventory": 1, "Connect_nbr": 0, "Fork": 42, "Incantation": 0}

    def __init__(self, frequency=1000):
        self.unit, self.slots, self.players = 1 / frequency, {"red": 3, "blue": 3}, {}

    async def __call__(self, reader, writer):
        peer = Peer(reader, writer)
        team = await peer.ask("WELCOME")
        if not self.slots.get(team):
            return peer.say("ko")
        peer.say(self.slots[team], "10 10")
        self.slots[team] -= 1
        self.players[peer] = team
        queue, worker = [], None
        try:
            while True:
                command = await peer.hear()
                if len(queue) < 10:
                    queue.append(command)
                if len(queue) == 1:
                    worker = asyncio.create_task(self._work(peer, queue))
        finally:
            if worker:
                worker.cancel()
            del self.players[peer]

    async def _work(self, peer, queue):
        while queue:
            verb, _, argument = queue[0].partition(" ")
            await asyncio.sleep(self.UNITS.get(verb, 7) * self.unit)
            peer.say(await self._perform(peer, verb, argument))
            del queue[0]

    async def _perform(self, peer, verb, argument):
        team, others = self.players[peer], [other for other in self.players if other is not peer]
        match verb:
            case "Look":
                return "[player linemate, food, , thystame]"
            case "Inventory":
                return INVENTORY
            case "Connect_nbr":
                return self.slots[team]
            case "Fork":
                self.slots[team] += 1
            case "Broadcast":
                for other in others:
                    if self.players[other] == team:
                        other.say(f"message 1, {argument}")
            case "Eject":
                for other in others:
                    other.say("eject 5")
                return "ok" if others else "ko"
            case "Incantation":
                peer.say("Elevation underway")
                await asyncio.sleep(300 * self.unit)
                return "Current level: 2"
            case "Take" | "Set":
                return "ok" if argument in ("food", "linemate") else "ko"
            case _ if verb not in ("Forward", "Right", "Left"):
                return "ko"
        return "ok"
