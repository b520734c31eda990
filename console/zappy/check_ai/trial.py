"""One run of an AI: a sandbox of its own, and a tap between them that sees and shapes each line."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple

from console.tap.relay import Shaper
from console.tap.server import Tap
from console.wire.address import Address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.waiter import poll_until
from console.zappy.check.verdicts import Blocked, Fail
from console.zappy.geometry import Point
from console.zappy.player.state import Player
from console.zappy.programs import Program, filled_in
from console.zappy.rules import RITUAL_UNITS
from console.zappy.sandbox.board import Birth, Trantorian
from console.zappy.sandbox.headless import new_server
from console.zappy.sandbox.scenario import Scenario

_ANY_PORT = Address("127.0.0.1", 0)
_START_SECONDS = 20
_ENOUGH_COMMANDS = 20
_PAUSE = 0.01


class Setup(NamedTuple):
    command: Sequence[str]
    team: str
    frequency: int
    like: str | None
    seed: int
    timeout: float
    journal: Journal


class Trial:
    def __init__(self, setup: Setup, **scenario: Any) -> None:
        self.setup = setup
        teams = [setup.team, f"not-{setup.team}"]
        arranged = Scenario(teams=teams, frequency=setup.frequency, **scenario)
        self.server = new_server(arranged, setup.seed, setup.like)
        self.program = Program()
        self.players: dict[str, Player] = {}
        self.depths: dict[str, deque[int]] = {}
        """For each link's latest commands, how many before it were still unanswered."""
        self.commands = 0
        self.errors: list[str] = []
        self.deepest = 0
        self.mistakes: list[tuple[str, list[str]]] = []
        """The AI's first malformed commands, each with the exchange up to it."""
        self.transcript: deque[str] = deque(maxlen=64)

    @contextlib.asynccontextmanager
    async def running(self, shape: Shaper | None = None) -> AsyncIterator[None]:
        """Starts the AI, and waits for it to connect."""
        listener = await self.server.listen(*_ANY_PORT)
        target = Address(*listener.sockets[0].getsockname())
        self.tap = Tap(self.setup.journal, "zappy", target, self.setup.timeout)
        self.tap.shape, self.tap.on_frame = shape, self._on_frame
        try:
            address = await self.tap.listen(_ANY_PORT)
            await self.program.spawn(filled_in(self.setup.command, address, self.setup.team))
            if not await self.until(lambda: self.players, _START_SECONDS):
                raise Blocked(f"it never connected, and {self.program.describe_end()}", "joins")
            yield
        finally:
            # What it says and does on being stopped is no part of the trial.
            self.errors, self.tap.on_frame = self.program.stderr_tail, None
            await self.program.stop()
            self.tap.close()
            listener.close()
            self.server.stop(True)

    def seconds(self, units: float) -> float:
        return units / self.setup.frequency + self.setup.timeout

    async def until(self, reached: Callable[[], object], seconds: float) -> bool:
        """False if the time runs out, or the AI ends, first."""
        await poll_until(lambda: reached() or self.program.ended.is_set(), seconds, _PAUSE)
        if not reached():
            await asyncio.sleep(_PAUSE)  # The AI's last lines may still be on their way.
        return bool(reached())

    def living(self) -> list[Player]:
        return [player for player in self.players.values() if player.alive]

    def bodies(self) -> list[Trantorian]:
        return [p for p in self.server.game.players.values() if p.team == self.setup.team]

    def rival(self, place: Point) -> Trantorian:
        """A player of the other team, of a level that takes no part in the AI's rituals."""
        game = self.server.game
        self.server.catch_up()
        egg = game.lay_egg(f"not-{self.setup.team}", place, birth=Birth(0, 7))
        return game.hatch(egg, lambda line: None, lambda: None)

    def no_crash(self, when: str) -> None:
        if self.program.crashed:
            raise Fail(f"no crash {when}", f"that it {self.program.describe_end()}")

    async def joined(self, when: str) -> None:
        if not await self.until(self.living, self.seconds(0) + self.setup.timeout):
            self.no_crash(when)
            raise Fail(
                f"it to join {self.setup.team} {when}", f"that it {self.program.describe_end()}"
            )

    async def plays_on(self, when: str) -> None:
        """Fails unless it goes on sending commands, each within a ritual's time of the last."""
        enough = self.commands + _ENOUGH_COMMANDS
        while self.commands < enough:
            if not await self._sends_more():
                self.no_crash(when)
                state = (
                    "fall silent" if self.living() else f"leave; it {self.program.describe_end()}"
                )
                raise Fail(f"it to play on {when}", f"it {state}")
        self.no_crash(when)

    async def _sends_more(self) -> bool:
        count = self.commands
        return await self.until(lambda: self.commands > count, self.seconds(RITUAL_UNITS))

    def ahead(self) -> float:
        """The share of a player's latest commands that went before an earlier one's reply."""
        full = [each for each in self.depths.values() if len(each) == each.maxlen]
        return max((sum(map(bool, each)) / len(each) for each in full), default=0)

    def _on_frame(self, frame: Frame) -> None:
        if frame.link not in self.players:
            self.players[frame.link], self.depths[frame.link] = Player(), deque(maxlen=12)
        player, name = self.players[frame.link], f"AI{list(self.players).index(frame.link) + 1}"
        depth, playing = len(player.conversation.pending), player.alive
        mark, _ = player.apply(frame)
        if frame.dir != "note":
            self.transcript.append(f"{name} {'→' if frame.dir == 'tx' else '←'} {frame.text[:160]}")
        elif frame.kind == "closed":
            self.transcript.append(f"{name}: {frame.text}")
        if frame.dir == "tx" and playing:
            self.commands, self.deepest = self.commands + 1, max(self.deepest, depth + 1)
            self.depths[frame.link].append(depth)
            wrong = mark and player.conversation.pending and player.conversation.pending[-1].mistake
            if wrong and len(self.mistakes) < 10:
                self.mistakes.append((wrong, list(self.transcript)))
