"""The players and the spectator that rules work with, each connected when first needed."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

from console.errors import LinkError
from console.zappy import french, protocol
from console.zappy.check import positioning
from console.zappy.check.context import CheckContext
from console.zappy.check.plan import Plan, Setup
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.raw_player import Line
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.verdicts import Blocked, RuleEnded, Skip
from console.zappy.connection import listed_teams, refusal, silence_at_login
from console.zappy.geometry import Torus
from console.zappy.player.remembered_map import SIDE_LIMIT
from console.zappy.rules import STEP_UNITS

T = TypeVar("T")
Start = Callable[[Setup], AbstractAsyncContextManager["Fixtures"]]
STARVED_BY_UNITS = 1900
_JOIN_LIMIT = 60


class NoSlot(Blocked):
    pass


class Fixtures:
    """A and B are team-mates. C is left to starve, and D is of the last team."""

    def __init__(self, context: CheckContext, teams: Sequence[str]) -> None:
        self.context, self.teams = context, teams
        self.plan = Plan()
        self.start_another: Start | None = None
        self.slowly = 0
        """By how many steps the server was started slower than usual."""
        self.rule = ""
        """The rule that is running."""
        self.players: dict[str, RawClient] = {}
        self.viewer: RawSpectator | None = None
        self.no_viewer = ""
        """Why the server takes no spectator."""
        self.aligned = False
        self.game_over = False
        self.spare_food = 0
        """More than a rule asks for, once a player has starved."""
        self._measured = False
        self._announces_players = True
        self._connections: list[RawClient | RawSpectator] = []
        self.joined = 0
        self._joined_unwatched: set[RawClient] = set()
        self._in_use: list[RawClient] = []
        self._results: dict[object, tuple[Any, list[str]]] = {}
        self._results_used: list[object] = []

    @property
    def has_time(self) -> bool:
        """Whether rules run side by side, and so can afford to try more cases."""
        return self.plan.afresh

    @property
    def was_cut_off(self) -> bool:
        """Whether the server has hung up on somebody who did nothing to deserve it."""
        program, viewer = self.context.program, self.viewer
        if (program and program.status is not None) or (viewer and viewer.ended):
            return True
        return any(each.ended is not None and not each.starved for each in self.players.values())

    def close(self) -> None:
        # The refused go first: one server crashes if a player leaves while they linger.
        for connection in reversed(self._connections):
            connection.close()

    def new_client(self, name: str, team: str) -> RawClient:
        client = RawClient(self.context, name, team)
        self._connections.append(client)
        return client

    async def run(self, name: str, rule: Callable[["Fixtures"], Awaitable[str]]) -> str:
        self.rule, self._in_use, self._results_used = name, [], []
        self.context.transcript.clear()
        try:
            return await rule(self)
        except (RuleEnded, LinkError) as ending:
            self._raise_starving(ending)
            raise

    def _raise_starving(self, then: Exception | None = None) -> None:
        for client in self._in_use:
            if client.starved and client.name != "C" and not self.game_over:
                raise client.starving(then) from None

    async def recover(self) -> None:
        """After a failure: drop the players whose replies no longer match their commands."""
        for client in dict.fromkeys(self._in_use):
            with contextlib.suppress(RuleEnded):
                await client.flush()
                if not await client.flush():
                    continue
            client.close()
        self.aligned = False

    def forget_experiments(self) -> None:
        """Let the last rule's experiments be run again."""
        for experiment in self._results_used:
            self._results.pop(experiment, None)

    async def once(self, experiment: Callable[["Fixtures"], Awaitable[T]]) -> T:
        """Runs an experiment that several rules judge, and brings back its exchange for each."""
        transcript = self.context.transcript
        self._results_used.append(experiment)
        if experiment not in self._results:
            try:
                outcome: object = await experiment(self)
                self._raise_starving()
            except RuleEnded as verdict:
                blocked = Blocked("its experiment failed", self.rule)
                self._results[experiment] = verdict if isinstance(verdict, Skip) else blocked, []
                raise
            self._results[experiment] = outcome, list(transcript)
        result: T
        result, exchange = self._results[experiment]
        if isinstance(result, RuleEnded):
            raise result
        transcript.clear()
        transcript.extend(exchange)
        return result

    async def new_spectator(self) -> RawSpectator:
        viewer = RawSpectator(self.context)
        # `spectator-several` reports players that a second one is not told of.
        viewer.world.from_start = not self.watching
        self._connections.append(viewer)
        await viewer.connect(probe=True)
        await viewer.catch_up()  # The greeting's `pnw` lines announce no newcomer.
        return viewer

    async def reach(self) -> bool:
        """Opens the spectator, first of all so that it learns each id. False if nothing listens."""
        if self.no_viewer:
            with contextlib.suppress(NoSlot, LinkError):
                await self.first_player()
            return bool(self.players) or self._connections[-1].link.closed
        with contextlib.suppress(Blocked):
            await self.spectator()
        if self._connections[-1].link.closed:
            return True
        if not self.viewer:  # Its link never opened.
            self.no_viewer = ""
        return bool(self.viewer)

    async def first_player(self) -> None:
        if not self.players:
            await self.join("A")

    async def spectator(self) -> RawSpectator:
        if not (self.watching or self.no_viewer):
            try:
                self.viewer = await self.new_spectator()
            except LinkError:
                self.no_viewer = "the server takes no GRAPHIC spectator"
        if viewer := self.watching:
            self.context.stated = self.context.stated or viewer.world.frequency
            return viewer
        raise Blocked(self.no_viewer, "spectator-greeting")

    @contextlib.asynccontextmanager
    async def watched(
        self, name: str = "A", *, by_id: bool = True, food: int = 4
    ) -> AsyncIterator[tuple[RawSpectator, RawClient]]:
        """The spectator, quoted in the exchange, and a player. With `by_id`, its id is known."""
        await self.spectator()
        if by_id and (unseen := self.players.get(name)) and unseen in self._joined_unwatched:
            await self.make_room(unseen.team)
            unseen.close()
        client = await self.player(name, food)
        viewer = await self.spectator()  # A Fork replaces it.
        if by_id and client.number is None:
            raise Blocked("no 'pnw' gave the player's id", "spectator-join")
        await viewer.catch_up()
        self.context.transcript.clear()
        viewer.quoted = True
        try:
            yield viewer, client
        finally:
            viewer.quoted = False

    @property
    def watching(self) -> RawSpectator | None:
        return self.viewer if self.viewer and not self.viewer.link.closed else None

    async def dismiss_spectator(self) -> None:
        """Close the spectator, since one server crashes on a Fork while it has one.

        Others crash as it leaves, so where a crash costs only a fresh server, it stays.
        """
        if not self.plan.afresh and (viewer := self.watching):
            viewer.close()
            await asyncio.sleep(self.context.seconds(2))

    async def player(self, name: str = "A", food: int = 4, level: int = 0) -> RawClient:
        """The named player with at least this much food. One of another `level` is replaced."""
        client = self.players.get(name)
        if client and level and client.level != level:
            client.close()
        if not (client and client.alive):
            client = await self.join(name)
        self._in_use.append(client)
        await self.measure(client)
        if food and await client.food() < food + self.spare_food:
            await client.collect(food + self.spare_food + 3)
        return client

    async def fresh(self, name: str = "A", food: int = 4) -> RawClient:
        """A player, with the exchange that fed it left out."""
        client = await self.player(name, food)
        self.context.transcript.clear()
        return client

    def keep_only(self, *names: str) -> None:
        """Close the other players, who could be taken for these."""
        for name, client in self.players.items():
            if name not in names:
                client.close()

    async def pair(self, food: int = 4, level: int = 0) -> tuple[RawClient, RawClient]:
        """A and B on one tile and in one frame, at the map's corner if a spectator shows where."""
        self.keep_only("A", "B")
        host, guest = await self.player("A", 0, level), await self.player("B", 0, level)
        home = host.place
        await both(self.player("A", food), self.player("B", food))
        if self.aligned:
            await both(host.go(home), guest.go(home))
        if not (self.aligned and await positioning.together(guest)):
            if viewer := self.watching:
                await both(*(positioning.walk_to_true(p, viewer, (0, 0)) for p in (host, guest)))
            if not await positioning.together(guest):
                await positioning.meet(guest, host, viewer)
            home = host.place
            await positioning.align(guest, host)
            await both(host.go(home), guest.go(home))
            self.aligned = True
        self.context.transcript.clear()
        return host, guest

    async def make_room(self, team: str, slots: int = 1, parent: RawClient | None = None) -> None:
        """Fork until the team has this many free slots, if it has a player to do it."""
        mates = [
            p for name, p in self.players.items() if p.team == team and p.alive and name != "C"
        ]
        mates = [parent] if parent else mates
        # A wrong reply is for `slot-count` to report.
        count = (await mates[0].ask("Connect_nbr")).event if mates else None
        missing = slots - count.value if isinstance(count, protocol.Number) else 0
        if missing <= 0:
            return
        watched = self.watching
        await self.dismiss_spectator()
        for _ in range(missing):
            await mates[0].ask("Fork")
        patience = mates[0].spent + french.EGG_PATIENCE_UNITS
        while mates[0].french and mates[0].spent < patience and await mates[0].free_slots() < slots:
            await mates[0].collect(1000, steps=1)
        if watched:
            await self.spectator()

    async def join(self, name: str, team: str = "", room_is_made: bool = False) -> RawClient:
        if self.joined >= _JOIN_LIMIT:
            raise NoSlot("the server has dropped too many players")
        team = team or self.teams[-1 if name == "D" else 0]
        taken = sum(isinstance(each, RawClient) and each.team == team for each in self._connections)
        if not room_is_made and taken >= self.context.slots:
            await self.make_room(team)
        client, viewer = self.new_client(name, team), self.watching
        since = viewer.count if viewer else 0
        answer = await client.log_in()
        if not (answer and isinstance(answer[0].event, protocol.Number)) or protocol.is_refusal(
            answer[-1].text
        ):
            why = self._why_refused(client, answer)
            client.close()
            if team != self.teams[0] and any(p.team == team for p in self.players.values()):
                return await self.join(name, self.teams[0])  # Nobody is left there to fork.
            raise NoSlot(why)
        self.joined += 1
        client.slots = answer[0].event.value
        if size := self.map_size() or told_size(client):
            client.torus = size
        if not viewer:
            self._joined_unwatched.add(client)
        elif self._announces_players:
            client.announced = await viewer.awaits(since, "pnw")
            self._announces_players = client.announced is not None
        self.players[name] = client
        self.aligned &= name not in "AB"
        return client

    def map_size(self) -> Torus | None:
        """The size that the server was started with, or that its spectator's tiles bear out."""
        world = self.viewer.world if self.viewer else None
        if self.context.size or not (world and world.torus):
            return self.context.size
        corner = world.torus.width - 1, world.torus.height - 1
        return world.torus if max(world.tiles, default=None) == corner else None

    def _why_refused(self, client: RawClient, answer: list[Line]) -> str:
        teams = self.viewer.world.teams if self.viewer else []
        if answer or client.link.closed:
            said = " ".join(line.text for line in answer)
            return f"refused: {refusal(client.team, said, teams)}"
        return silence_at_login(client.team, client.timeout) + listed_teams(teams)

    async def measure(self, client: RawClient) -> None:
        """Time the server's unit, once."""
        if self._measured:
            return
        context, self._measured = self.context, True
        context.unit = 1.0  # The slowest server, until its first turns are timed.
        times = []
        try:
            client.send("Right")
            times.append((await client.reply("Right", STEP_UNITS)).t)
            times += [(await client.ask("Right")).t for _ in range(7)]
        finally:
            gaps = sorted(after - before for before, after in itertools.pairwise(times))
            context.unit = max(gaps[len(gaps) // 3] / STEP_UNITS, 1e-5) if gaps else 0.02


def told_size(client: RawClient) -> Torus | None:
    """The map's size in a player's handshake, if it could be one."""
    match client.handshake[-1].event:
        case protocol.Size(x, y) if 0 < x <= SIDE_LIMIT and 0 < y <= SIDE_LIMIT:
            return Torus(x, y)
    return None
