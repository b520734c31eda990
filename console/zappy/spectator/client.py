"""A GRAPHIC connection that asks for whatever its server does not push."""

import asyncio
import itertools

from console.errors import LinkError, UsageError
from console.tap.server import Tap
from console.wire.address import Address
from console.wire.frame import Frame, Mark
from console.wire.journal import Journal
from console.zappy import protocol
from console.zappy.connection import ZappyConnection
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator.model import World
from console.zappy.spectator.protocol import SANDBOX_WORD

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 5
_TILES_A_POLL = 100


class Spectator(ZappyConnection):
    def __init__(
        self, address: str | Address, timeout: float = 10, journal: Journal | None = None
    ) -> None:
        super().__init__(address, "zappy-watch", timeout, journal)
        self.world = World(from_start=True)
        self._named = False
        self._arranged = ""

    def on_frame(self, frame: Frame) -> None:
        if frame.dir == "rx" and frame.text.startswith((f"smg {SANDBOX_WORD}", "suc")):
            self._arranged = frame.text
        if self._named:
            self.on_mark(frame, self.world.apply(frame))

    def on_mark(self, frame: Frame, mark: Mark | None) -> None:
        """Called with each frame after the login, and what the world made of it."""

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

    async def arrange(self, line: str) -> str:
        """Has the sandbox carry out a line, and returns what it did. Raises `UsageError`."""
        self.ask("msz")  # Whatever is still to come of the greeting goes first.
        await self.until(lambda: ("msz", None) not in self.world.asked, self.timeout)
        self._arranged = ""
        self.ask(f"{SANDBOX_WORD} {line}")
        await self.until(lambda: self._arranged, self.timeout)
        start, _, said = self._arranged.partition(": ")
        if start != f"smg {SANDBOX_WORD}":
            raise UsageError(said or "This server cannot be arranged; only a sandbox can.")
        return said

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


async def watch_beside(tap: Tap) -> None:
    """Keeps a spectator of the tap's own on its server: from the start, or once it has a client."""
    for turn in itertools.count():
        if tap.relays or not turn:
            spectator = Spectator(tap.target, tap.timeout, tap.journal)
            try:
                await spectator.connect()
                await spectator.keep_fresh()
                await spectator.link.wait_closed()
            except LinkError:
                await asyncio.sleep(_RETRY_SECONDS if turn else 0)
            finally:
                spectator.close()
        await asyncio.sleep(_POLL_SECONDS)
