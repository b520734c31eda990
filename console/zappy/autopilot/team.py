"""Runs a team of autopilots: connects them, makes up for the dead, and knows when it is over.

The pilots share nothing; this only opens connections for them.
"""

import asyncio
import random
from collections.abc import Callable

from console.errors import LinkError, Timeout
from console.zappy.autopilot.pilot import Pilot
from console.zappy.autopilot.runner import AUTOPILOT, drive
from console.zappy.client import Refused, ZappyClient
from console.zappy.rules import TOP_LEVEL, WINNERS

_STUCK_UNITS = 1500
_SETTLED_UNITS = 400
_JOIN_TRIES = 3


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

    @property
    def level(self) -> int:
        return max((client.player.level for client in self.pilots), default=1)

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
        """Play until a win, or until no ritual has been possible for long.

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

    async def _supervise(self) -> None:
        stuck_since: tuple[ZappyClient, int] | None = None
        while not (self.won or self._bug):
            if not (living := self._living()):
                raise self._loss or next(iter(self.pilots)).loss()
            eldest = living[0]
            if not self.pilots[eldest].stuck:
                stuck_since = None
            elif stuck_since is None or stuck_since[0] is not eldest:
                stuck_since = eldest, eldest.player.spent
            elif (stuck_for := eldest.player.spent - stuck_since[1]) > _SETTLED_UNITS:
                if self._may_reinforce():
                    await self._join_another()
                    stuck_since = None
                elif stuck_for > _STUCK_UNITS:
                    return
            self._waiter.clear()
            await self._waiter.wait()

    def _may_reinforce(self) -> bool:
        """Whether to add a player. A newcomer needs company to catch up, up to as many again."""
        return self._size >= WINNERS and len(self.pilots) < 2 * self._size

    async def _join_another(self) -> None:
        for tries_left in reversed(range(_JOIN_TRIES)):
            if not (living := self._living()):
                raise self._loss or next(iter(self.pilots)).loss()
            parent = living[-1]
            if not (await parent.request("Connect_nbr")).value or tries_left < _JOIN_TRIES - 1:
                await parent.request("Fork")
            try:
                await self._join()
                return
            except (Refused, Timeout):
                if not tries_left:
                    raise

    async def _join(self) -> None:
        client = self._new_client()
        await client.connect()
        self.pilots[client] = Pilot(client.player, random.Random(self._rng.random()))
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
