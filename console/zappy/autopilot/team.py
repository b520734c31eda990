"""Runs a team of autopilots: connects them, makes up for the dead, and knows when it is over.

The pilots share nothing; this only opens connections for them.
"""

import asyncio
import contextlib
import random
from collections import Counter
from collections.abc import Callable

from console.errors import LinkError, Timeout
from console.grammar import counted
from console.zappy import french
from console.zappy.autopilot.defence import GUARDS
from console.zappy.autopilot.messages import GUARD
from console.zappy.autopilot.pilot import Pilot
from console.zappy.autopilot.runner import AUTOPILOT, drive
from console.zappy.client import Refused, ZappyClient
from console.zappy.rules import RITUAL_PLAYERS, TOP_LEVEL, WINNERS

_STUCK_UNITS = 1500
_SETTLED_UNITS = 400
_JOIN_TRIES = 3
_NO_PROGRESS_UNITS = 5000


class Team:
    """The connections of `zappy auto`, each with its pilot."""

    def __init__(
        self,
        new_client: Callable[[], ZappyClient],
        size: int,
        rng: random.Random,
        on_change: Callable[[ZappyClient], object] = lambda client: None,
    ) -> None:
        self._new_client, self._size, self._rng = new_client, size, rng
        self._on_change = on_change
        self.pilots: dict[ZappyClient, Pilot] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._waiter = asyncio.Event()
        self._loss: LinkError | None = None
        self._bug: Exception | None = None
        self._born: dict[ZappyClient, int] = {}
        self._guards_tried = self._reinforcements = 0
        self.why = ""
        """Why it gave up."""
        self.stalled = False
        """Whether the team gave up although it had the players to rise."""

    @property
    def level(self) -> int:
        return max((client.player.level for client in self.pilots), default=1)

    @property
    def units(self) -> int:
        """Time units since the first player joined, by the costs of what the players did."""
        return max((born + client.player.spent for client, born in self._born.items()), default=0)

    @property
    def won(self) -> bool:
        at_top = [client for client in self.pilots if client.player.level == TOP_LEVEL]
        # Hearsay counts only for team-mates that another program plays.
        others = {name for client in at_top for name in self.pilots[client].mates_at_top()}
        others -= {pilot.team_state.name for pilot in self.pilots.values()}
        # A server may hang up on the winners before it tells them their level.
        cut_off = [c.player for c in self.pilots if c.player.phase == "gone"]
        last_ritual = [p for p in cut_off if p.level == TOP_LEVEL - 1 and p.conversation.in_ritual]
        return bool(at_top) and len(at_top) + len(others) + len(last_ritual) >= WINNERS

    async def play(self) -> None:
        """Play until a win, or until nobody has risen for long, which `why` explains.

        Raises `LinkError` when the last player is lost, and a pilot's own error as it is.
        """
        try:
            await self._join()
            while len(self.pilots) < self._size and not self.won:
                await self._join_another()
            await self._supervise()
        except LinkError:
            if not self._bug:
                raise
        finally:
            for task in self._tasks:
                task.cancel()
            for client in self.pilots:
                client.close()
        if self._bug:
            raise self._bug

    def _living(self) -> list[ZappyClient]:
        return [client for client in self.pilots if client.player.alive]

    def _members(self) -> list[ZappyClient]:
        return [client for client in self._living() if not self.pilots[client].guards]

    def _eldest(self) -> ZappyClient:
        members = self._members()
        if not members:
            raise self._loss or next(iter(self.pilots)).loss()
        return members[0]

    async def _supervise(self) -> None:
        stuck_since: int | None = None
        best, progressed = 0, 0
        while not (self.won or self._bug):
            eldest, now = self._eldest(), self.units
            pilot, torus = self.pilots[eldest], eldest.player.map.torus
            # A newcomer's catching up is progress too.
            risen = sum(client.player.level - 1 for client in self.pilots)
            if risen > best:
                best, progressed = risen, now
            if now - progressed > _NO_PROGRESS_UNITS + 20 * (torus.width + torus.height):
                self.why = f"nobody has risen for {now - progressed} units: {self._obstacle()}"
                self.stalled = True
                return
            if pilot.defence.active and self._may_add_guard():
                self._guards_tried += 1
                with contextlib.suppress(LinkError):  # The rituals are tried without it.
                    await self._join_another(GUARD)
            if not pilot.stuck:
                stuck_since = None
            elif stuck_since is None:
                stuck_since = now
            elif now - stuck_since > _SETTLED_UNITS and self._may_reinforce():
                with contextlib.suppress(Refused, Timeout):  # Those who are there play on.
                    await self._reinforce(pilot)
                stuck_since = None
            elif now - stuck_since > _STUCK_UNITS:
                self.why = self._too_few(pilot)
                return
            self._waiter.clear()
            if self._living():
                await self._waiter.wait()

    def _too_few(self, pilot: Pilot) -> str:
        levels = list(pilot.team_state.levels().values())
        level = min(max(levels), TOP_LEVEL - 1)
        heard = f"the team has {levels.count(level)} of that level"
        if len(levels) < len(self._members()):
            heard = "the players do not hear each other's broadcasts"
        return f"level {level + 1} takes {RITUAL_PLAYERS[level]} players, and {heard}"

    def _obstacle(self) -> str:
        """The latest reason that the pilots have given."""
        pilots = [self.pilots[client] for client in self._members()]
        failures = Counter(filter(None, (p.defence.failure or p.failure for p in pilots)))
        waits = Counter(p.player.steering.why for p in pilots)
        pushes = sum(p.player.pushes for p in pilots)
        pushed = f"; its players were pushed {counted(pushes, 'time')}" if pushes else ""
        return (failures or waits).most_common(1)[0][0] + pushed

    async def _reinforce(self, pilot: Pilot) -> None:
        """Adds at once as many as can catch up together; one by one they would rise apart."""
        level = min(max(pilot.team_state.levels().values()), TOP_LEVEL - 1)
        for _ in range(RITUAL_PLAYERS.get(level - 1, 1)):
            if self._may_reinforce():
                self._reinforcements += 1
                await self._join_another()

    def _may_reinforce(self) -> bool:
        return self._size >= WINNERS and self._reinforcements < 2 * self._size

    def _may_add_guard(self) -> bool:
        guards = sum(self.pilots[client].guards for client in self._living())
        return self._size >= WINNERS and guards < GUARDS and self._guards_tried < 3 * GUARDS

    async def _join_another(self, role: str = "") -> None:
        for tries_left in reversed(range(_JOIN_TRIES)):
            self._eldest()
            parent = self._living()[-1]
            if not (await parent.request("Connect_nbr")).value or tries_left < _JOIN_TRIES - 1:
                await parent.request("Fork")
                until = parent.player.spent + french.EGG_PATIENCE_UNITS
                while parent.player.french and parent.player.spent < until:
                    if (await parent.request("Connect_nbr")).value:
                        break
            try:
                await self._join(role)
                return
            except (Refused, Timeout):
                if not tries_left:
                    raise

    async def _join(self, role: str = "") -> None:
        client = self._new_client()
        await client.connect()
        self._born[client] = self.units
        self.pilots[client] = Pilot(client.player, random.Random(self._rng.random()), role)
        client.on_change = lambda: self._changed(client)
        self._tasks.append(asyncio.create_task(self._run_pilot(client)))
        self._on_change(client)

    def _changed(self, client: ZappyClient) -> None:
        try:
            self._on_change(client)
        except Exception as error:
            self._bug = self._bug or error
        if self._bug or client.player.over or not client.unanswered:
            self._waiter.set()

    async def _run_pilot(self, client: ZappyClient) -> None:
        try:
            await drive(client, self.pilots[client].play(), AUTOPILOT)
        except LinkError as error:
            self._loss = error
        except Exception as error:
            self._bug = self._bug or error
        finally:
            client.close()
