"""The players and the spectator that rules work with, each connected when first needed."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from console.errors import LinkError
from console.zappy import protocol
from console.zappy.check import positioning
from console.zappy.check.raw_client import Line, Probe, Trial, Watcher
from console.zappy.check.verdicts import Skip, Verdict
from console.zappy.geometry import Torus
from console.zappy.remembered_map import SIDE_LIMIT
from console.zappy.rules import STEP_UNITS

T = TypeVar("T")
_STARVED_BY_UNITS = 1900
_SEAT_LIMIT = 7
_GRAZING_UNITS = 1260
_FEAST = 24


class NoSeat(Skip):
    pass


class Bench:
    """A and B are team-mates. C is left to starve, and D arrives late, still at level 1."""

    def __init__(self, trial: Trial, teams: Sequence[str]) -> None:
        self.trial, self.teams = trial, teams
        self.players: dict[str, Probe] = {}
        self.handshakes: dict[str, list[Line]] = {}
        self.watcher: Watcher | None = None
        self.measured = False
        self.aligned = False
        self._connections: list[Probe | Watcher] = []
        self._seats = 0
        self._cast: list[Probe] = []
        """The players that the running rule has asked for."""
        self._results: dict[object, tuple[Any, list[str]]] = {}

    def close(self) -> None:
        # The refused go first: one server crashes if a player leaves while they linger.
        for connection in reversed(self._connections):
            connection.close()

    def stranger(self, name: str, team: str) -> Probe:
        probe = Probe(self.trial, name, team)
        self._connections.append(probe)
        return probe

    async def unless_starving(self, work: Callable[["Bench"], Awaitable[T]]) -> T:
        """What happened while a player starved proves nothing about the server."""
        self._cast = []
        try:
            return await work(self)
        finally:
            if starved := [p.name for p in self._cast if p.starved and p.name != "C"]:
                raise Skip(f"player {starved[0]} starved")

    async def once(self, experiment: Callable[["Bench"], Awaitable[T]]) -> T:
        """Runs an experiment that several rules judge, and brings back its exchange for each."""
        transcript = self.trial.transcript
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

    async def spectator(self) -> Watcher:
        if not self.watcher or self.watcher.link.closed:
            watcher = Watcher(self.trial)
            self._connections.append(watcher)
            try:
                await watcher.connect(probe=True)
            except LinkError:
                raise Skip("the server takes no GRAPHIC spectator") from None
            self.watcher = watcher
            await watcher.catch_up()  # The greeting's `pnw` lines announce no newcomer.
        return self.watcher

    @property
    def watching(self) -> Watcher | None:
        return self.watcher if self.watcher and not self.watcher.link.closed else None

    async def dismiss_spectator(self) -> None:
        """One server crashes on a Fork while it has a spectator."""
        if watcher := self.watching:
            watcher.close()
            await asyncio.sleep(self.trial.seconds(2))

    async def player(self, name: str = "A", food: int = 4) -> Probe:
        """The named player, seated if need be, with at least this much food."""
        probe = self.players.get(name)
        if not (probe and probe.alive):
            probe = await self.seat(name)
        self._cast.append(probe)
        if not self.measured:
            await self._measure(probe)
        if food and (await probe.inventory()).get("food", 0) < food:
            await probe.graze(food + 3)
        return probe

    async def pair(self, food: int = 4) -> tuple[Probe, Probe]:
        """A and B on one tile and in one frame, at the map's corner if a spectator shows where."""
        await self.outlive_starver()
        host, guest = await self.player("A", 0), await self.player("B", 0)
        home = host.place
        await both(self.player("A", food), self.player("B", food))
        if self.aligned:
            await both(host.go(home), guest.go(home))
        else:
            watcher = self.watching
            if watcher:
                await both(*(positioning.walk_to_true(p, watcher, (0, 0)) for p in (host, guest)))
            if not await positioning.together(guest):
                await positioning.meet(guest, host, watcher)
            home = host.place
            await positioning.align(guest, host)
            await both(host.go(home), guest.go(home))
            self.aligned = True
        self.trial.transcript.clear()
        return host, guest

    async def outlive_starver(self) -> None:
        """A third player on the map could be taken for one of the two."""
        starver = self.players.get("C")
        if not (starver and starver.alive):
            return
        deadline = starver.hatched + self.trial.seconds(_STARVED_BY_UNITS)
        # The wait is spent on food, which spares the rules that follow the time to find it.
        enough = starver.hatched + _GRAZING_UNITS * self.trial.unit
        with contextlib.suppress(Verdict):
            host, guest = await self.player("A", 0), await self.player("B", 0)
            await both(host.graze(_FEAST, 2, enough), guest.graze(_FEAST, 0, enough))
        await starver.until(lambda: not starver.alive, deadline - self.trial.journal.now())
        if starver.died is None:
            starver.close()

    async def seat(self, name: str) -> Probe:
        if self._seats >= _SEAT_LIMIT:
            raise NoSeat("the server has dropped too many players")
        team = self.teams[-1] if name == "D" else self.teams[0]
        mates = [p for p in self.players.values() if p.team == team and p.alive]
        if mates and not await mates[0].free_slots():
            watched = self.watching
            await self.dismiss_spectator()
            await mates[0].ask("Fork")
            if watched:
                await self.spectator()
        probe, watcher = self.stranger(name, team), self.watching
        since = watcher.count if watcher else 0
        answer = self.handshakes[name] = await probe.knock()
        if not (answer and isinstance(answer[0].event, protocol.Number)):
            probe.close()
            raise NoSeat(f"team {team!r} is unknown or has no free slot")
        self._seats += 1
        probe.slots = answer[0].event.value
        size = answer[-1].event
        if (
            isinstance(size, protocol.Size)
            and min(size.width, size.height) > 0
            and max(size.width, size.height) <= SIDE_LIMIT
        ):
            probe.torus = Torus(size.width, size.height)
        if watcher and (joined := await watcher.awaits(since, "pnw")):
            probe.number = joined.numbers[0]
        self.players[name] = probe
        self.aligned &= name not in "AB"
        return probe

    async def _measure(self, probe: Probe) -> None:
        self.measured = True
        self.trial.unit = 1.0  # The slowest server, until its first turns are timed.
        times = []
        try:
            probe.send("Right")
            times.append((await probe.reply("Right", STEP_UNITS)).t)
            times += [(await probe.ask("Right")).t for _ in range(7)]
        finally:
            gaps = sorted(after - before for before, after in itertools.pairwise(times))
            self.trial.unit = max(gaps[len(gaps) // 3] / STEP_UNITS, 1e-5) if gaps else 0.02


async def both(*works: Awaitable[object]) -> None:
    """Runs them side by side, and lets all end before a verdict of one is raised."""
    for result in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
