"""A GRAPHIC connection that asks for whatever its server does not push."""

import asyncio
import itertools

from console.errors import LinkError
from console.wire.address import Address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.zappy import protocol
from console.zappy.connection import Connection
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator_model import World

_POLL_SECONDS = 0.5
_TILES_A_POLL = 100


class Spectator(Connection):
    def __init__(
        self, address: str | Address, timeout: float = 10, journal: Journal | None = None
    ) -> None:
        super().__init__(address, "zappy-watch", timeout, journal)
        self.world = World(from_start=True)
        self._named = False

    def on_frame(self, frame: Frame) -> None:
        if self._named:
            self.world.apply(frame)

    async def connect(self, **facts: object) -> None:
        try:
            await self.greet(SPECTATOR_TEAM, spectator=True, **facts)
            self._named = True
            if not await self.until(lambda: self.world.torus, _POLL_SECONDS):
                self.ask("msz")
            if not await self.until(lambda: self.world.torus, self.timeout):
                raise LinkError(f"{self.address} tells a spectator nothing of its map")
        except BaseException:
            self.close()
            raise

    def ask(self, query: str) -> None:
        self.link.send(protocol.encode(query))

    def ask_about(self, word: str, number: int) -> None:
        self.ask(f"{word} {self.world.id_prefix or ''}{number}")

    async def keep_fresh(self) -> None:
        """Polls until the link closes."""
        world = self.world
        assert world.torus
        map_every = max(2, world.torus.width * world.torus.height // _TILES_A_POLL)
        for turn in itertools.count():
            await asyncio.sleep(_POLL_SECONDS if turn else 0.1)
            if self.link.closed or world.winner is not None:
                return
            if turn == 0:
                self.ask("tna")
                self.ask("sgt")
            # Few servers push the food and stones that grow back.
            if turn % map_every == 0 and (turn or not world.tiles):
                self.ask("mct")
            for number in list(world.players):
                if turn == 0 or not world.pushes_moves:
                    self.ask_about("ppo", number)
                if turn % 4 == 0:
                    self.ask_about("plv", number)
                    self.ask_about("pin", number)
