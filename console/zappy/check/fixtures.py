"""The players and the spectator that rules work with, each connected when first needed."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from console.errors import LinkError
from console.zappy import protocol
from console.zappy.check import positioning
from console.zappy.check.raw_client import CheckContext, Line, RawClient, RawSpectator
from console.zappy.check.verdicts import Skip, Verdict
from console.zappy.geometry import Torus
from console.zappy.remembered_map import SIDE_LIMIT
from console.zappy.rules import STEP_UNITS

T = TypeVar("T")
_STARVED_BY_UNITS = 1900
_JOIN_LIMIT = 7
_COLLECTING_UNITS = 1260
_AMPLE_FOOD = 24


class NoSlot(Skip):
    pass


class Fixtures:
    """A and B are team-mates. C is left to starve, and D arrives late, still at level 1."""

    def __init__(self, context: CheckContext, teams: Sequence[str]) -> None:
        self.context, self.teams = context, teams
        self.players: dict[str, RawClient] = {}
        self.handshakes: dict[str, list[Line]] = {}
        self.viewer: RawSpectator | None = None
        self.measured = False
        self.aligned = False
        self._connections: list[RawClient | RawSpectator] = []
        self._joined = 0
        self._in_use: list[RawClient] = []
        """The players that the running rule has asked for."""
        self._results: dict[object, tuple[Any, list[str]]] = {}

    def close(self) -> None:
        # The refused go first: one server crashes if a player leaves while they linger.
        for connection in reversed(self._connections):
            connection.close()

    def new_client(self, name: str, team: str) -> RawClient:
        client = RawClient(self.context, name, team)
        self._connections.append(client)
        return client

    async def unless_starving(self, work: Callable[["Fixtures"], Awaitable[T]]) -> T:
        """What happened while a player starved proves nothing about the server."""
        self._in_use = []
        try:
            return await work(self)
        finally:
            if starved := [p.name for p in self._in_use if p.starved and p.name != "C"]:
                raise Skip(f"player {starved[0]} starved")

    async def once(self, experiment: Callable[["Fixtures"], Awaitable[T]]) -> T:
        """Runs an experiment that several rules judge, and brings back its exchange for each."""
        transcript = self.context.transcript
        if experiment not in self._results:
            try:
                outcome: object = await self.unless_starving(experiment)
            except Verdict as verdict:
                skip = Skip(f"its experiment failed: {verdict}")
                self._results[experiment] = verdict if isinstance(verdict, Skip) else skip, []
                raise
            self._results[experiment] = outcome, list(transcript)
        result: T
        result, exchange = self._results[experiment]
        if isinstance(result, Skip):
            raise result
        transcript.clear()
        transcript.extend(exchange)
        return result

    async def spectator(self) -> RawSpectator:
        if not self.viewer or self.viewer.link.closed:
            viewer = RawSpectator(self.context)
            self._connections.append(viewer)
            try:
                await viewer.connect(probe=True)
            except LinkError:
                raise Skip("the server takes no GRAPHIC spectator") from None
            self.viewer = viewer
            await viewer.catch_up()  # The greeting's `pnw` lines announce no newcomer.
        return self.viewer

    @property
    def watching(self) -> RawSpectator | None:
        return self.viewer if self.viewer and not self.viewer.link.closed else None

    async def dismiss_spectator(self) -> None:
        """One server crashes on a Fork while it has a spectator."""
        if viewer := self.watching:
            viewer.close()
            await asyncio.sleep(self.context.seconds(2))

    async def player(self, name: str = "A", food: int = 4) -> RawClient:
        """The named player, joined if need be, with at least this much food."""
        client = self.players.get(name)
        if not (client and client.alive):
            client = await self.join(name)
        self._in_use.append(client)
        if not self.measured:
            await self._measure(client)
        if food and (await client.inventory()).get("food", 0) < food:
            await client.collect_food(food + 3)
        return client

    async def pair(self, food: int = 4) -> tuple[RawClient, RawClient]:
        """A and B on one tile and in one frame, at the map's corner if a spectator shows where."""
        await self.outlive_starver()
        host, guest = await self.player("A", 0), await self.player("B", 0)
        home = host.place
        await both(self.player("A", food), self.player("B", food))
        if self.aligned:
            await both(host.go(home), guest.go(home))
        else:
            viewer = self.watching
            if viewer:
                await both(*(positioning.walk_to_true(p, viewer, (0, 0)) for p in (host, guest)))
            if not await positioning.together(guest):
                await positioning.meet(guest, host, viewer)
            home = host.place
            await positioning.align(guest, host)
            await both(host.go(home), guest.go(home))
            self.aligned = True
        self.context.transcript.clear()
        return host, guest

    async def outlive_starver(self) -> None:
        """A third player on the map could be taken for one of the two."""
        starver = self.players.get("C")
        if not (starver and starver.alive):
            return
        deadline = starver.hatched + self.context.seconds(_STARVED_BY_UNITS)
        # The wait is spent on food, which spares the rules that follow the time to find it.
        enough = starver.hatched + _COLLECTING_UNITS * self.context.unit
        with contextlib.suppress(Verdict):
            host, guest = await self.player("A", 0), await self.player("B", 0)
            await both(
                host.collect_food(_AMPLE_FOOD, 2, enough),
                guest.collect_food(_AMPLE_FOOD, 0, enough),
            )
        await starver.until(lambda: not starver.alive, deadline - self.context.journal.now())
        if starver.died is None:
            starver.close()

    async def join(self, name: str) -> RawClient:
        if self._joined >= _JOIN_LIMIT:
            raise NoSlot("the server has dropped too many players")
        team = self.teams[-1] if name == "D" else self.teams[0]
        mates = [p for p in self.players.values() if p.team == team and p.alive]
        if mates and not await mates[0].free_slots():
            watched = self.watching
            await self.dismiss_spectator()
            await mates[0].ask("Fork")
            if watched:
                await self.spectator()
        client, viewer = self.new_client(name, team), self.watching
        since = viewer.count if viewer else 0
        answer = self.handshakes[name] = await client.log_in()
        if not (answer and isinstance(answer[0].event, protocol.Number)):
            client.close()
            raise NoSlot(f"team {team!r} is unknown or has no free slot")
        self._joined += 1
        client.slots = answer[0].event.value
        size = answer[-1].event
        if (
            isinstance(size, protocol.Size)
            and min(size.width, size.height) > 0
            and max(size.width, size.height) <= SIDE_LIMIT
        ):
            client.torus = Torus(size.width, size.height)
        if viewer and (joined := await viewer.awaits(since, "pnw")):
            client.number = joined.numbers[0]
        self.players[name] = client
        self.aligned &= name not in "AB"
        return client

    async def _measure(self, client: RawClient) -> None:
        self.measured = True
        self.context.unit = 1.0  # The slowest server, until its first turns are timed.
        times = []
        try:
            client.send("Right")
            times.append((await client.reply("Right", STEP_UNITS)).t)
            times += [(await client.ask("Right")).t for _ in range(7)]
        finally:
            gaps = sorted(after - before for before, after in itertools.pairwise(times))
            self.context.unit = max(gaps[len(gaps) // 3] / STEP_UNITS, 1e-5) if gaps else 0.02


async def both(*works: Awaitable[object]) -> None:
    """Runs them side by side, and lets all end before a verdict of one is raised."""
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
