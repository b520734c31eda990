"""The players that the console holds: who drives each, their upkeep, and the sandbox's clock."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from console.errors import LinkError
from console.processes.sandbox import SandboxProcess
from console.wire.address import Address
from console.wire.journal import Journal
from console.zappy.autopilot import plans
from console.zappy.autopilot.pilot import Pilot
from console.zappy.autopilot.plans import Plan
from console.zappy.autopilot.runner import ASSIST, AUTOPILOT, announce_goal, drive
from console.zappy.client import ZappyClient
from console.zappy.rules import FOOD_UNITS, QUERIES, QUEUE_LIMIT

SANDBOX_FREQUENCY = 50
_UPDATE_SECONDS = 0.25
_REFRESH_SECONDS = 2
_IDLE_SECONDS = 1
_ASSIST_BELOW, _ASSIST_UP_TO = 5, 10
_MEASURING_LOOKS = 3


@dataclass(eq=False)
class HeldPlayer:
    """One connection of the tab's, and the plan that drives it, if any."""

    client: ZappyClient
    pilot: Pilot
    task: asyncio.Task[None] | None = None
    driver: str = ""
    touched: float = 0.0
    refreshed: float = 0.0

    @property
    def needs_time(self) -> bool:
        player = self.client.player
        commanded = any(command not in QUERIES for command in self.client.unanswered)
        return player.alive and bool(self.task or player.conversation.in_ritual or commanded)


class HeldPlayers:
    """The tab's players in one game. It keeps their views fresh and runs the sandbox's clock."""

    def __init__(
        self,
        address: Address,
        team: str,
        timeout: float,
        journal: Journal,
        sandbox: SandboxProcess | None,
        seed: int | None,
        spawn: Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]],
        warn: Callable[[str], None],
    ) -> None:
        self.address, self.team, self.sandbox = address, team, sandbox
        self.members: dict[str, HeldPlayer] = {}
        self.rng = random.Random(seed)
        self.frequency = SANDBOX_FREQUENCY
        self.running = False
        self.real_time = False
        self.for_guests = False
        """A scenario or a race, whose clock runs for other programs."""
        self.absent: dict[str, str] = {}
        """By team, why an AI of the race is not in the game."""
        self.stopped = False
        """`:pause` has stopped the sandbox."""
        self.watching = False
        self.attended = True
        """Whether the tab is on screen; real time and watching pause when it is not."""
        self.assisted = False
        self.selected = ""
        self.lost: asyncio.Future[LinkError] = asyncio.get_running_loop().create_future()
        self._timeout, self._journal, self._spawn, self._warn = timeout, journal, spawn, warn
        self._hatched = 0
        self._waits_until = 0.0
        self._clock_sent: tuple[bool, int] | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def eggs_waiting(self) -> int:
        return (
            sum(member.client.player.eggs_laid for member in self.members.values()) - self._hatched
        )

    async def join(self) -> HeldPlayer:
        client = ZappyClient(self.address, self.team, timeout=self._timeout, journal=self._journal)
        client.window = min((s.client.window for s in self.members.values()), default=QUEUE_LIMIT)
        await client.connect()
        member = HeldPlayer(client, Pilot(client.player, random.Random(self.rng.random())))
        member.touched = self._journal.now()
        for link in [link for link, old in self.members.items() if old.client.player.over]:
            self._hatched -= self.members.pop(link).client.player.eggs_laid
        if self.eggs_waiting > 0:
            self._hatched += 1
        self.members[client.link.name] = member
        client.on_change = self.update
        self._clock_sent = None
        self.update()
        return member

    def close(self) -> None:
        members, self.members = self.members, {}
        self.lost.cancel()
        for member in members.values():
            member.client.on_change = None
            member.client.close()
        if self._timer:
            self._timer.cancel()

    def order(self, member: HeldPlayer, *commands: str) -> asyncio.Future[Any]:
        """Send a person's commands, which take the player back from whatever drives it."""
        self.release(member)
        replies = [member.client.request(command) for command in commands]
        self.update()
        return replies[-1]

    def start(self, member: HeldPlayer, plan: Plan, driver: str) -> asyncio.Task[None]:
        self.release(member)
        task = self._spawn(self._drive(member, plan, driver))
        member.driver, member.task = driver, task
        self.update()
        return task

    def release(self, member: HeldPlayer) -> None:
        member.touched = self._journal.now()
        if member.task:
            member.task.cancel()
            member.task, member.driver = None, ""
            announce_goal(member.client)

    def look_again(self) -> None:
        """The game has been arranged, so what the players saw may be wrong."""
        self.update()
        for member in self.members.values():
            if not (self.stopped or member.task):
                member.client.poll("Look")
                member.client.poll("Inventory")

    def wait(self, units: int) -> None:
        self._waits_until = max(self._waits_until, self._journal.now()) + units / self.frequency
        self.update()

    def stop_waiting(self) -> None:
        self._waits_until = 0.0

    def update(self) -> None:
        """Set the clock and see to idle players: after every line and order, and on a timer."""
        if self.lost.done():
            return
        members = list(self.members.values())
        if self.sandbox:
            self._set_clock(self.sandbox, members)
        for member in members:
            client = member.client
            if client.player.free(self._journal.now()) and not (member.task or client.unanswered):
                self._refresh_or_feed(member)
        players = [member.client.player for member in members]
        if players and all(p.phase == "gone" and not p.has_won for p in players):
            self.lost.set_result(members[-1].client.loss())
        elif not self._timer and (self.running or not self.sandbox):
            self._timer = asyncio.get_running_loop().call_later(_UPDATE_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self.update()

    def _set_clock(self, sandbox: SandboxProcess, members: list[HeldPlayer]) -> None:
        self.running = not self.stopped and (
            self.for_guests
            or (self.attended and (self.real_time or self.watching))
            or self._journal.now() < self._waits_until
            or any(member.needs_time for member in members)
        )
        if self._clock_sent != (self.running, self.frequency):
            self._clock_sent = self.running, self.frequency
            sandbox.control(f"{'run' if self.running else 'pause'} {self.frequency}")
            text = f"the clock runs at f={self.frequency}" if self.running else "the clock stops"
            facts = {"running": self.running, "frequency": self.frequency}
            for member in members:
                if member.client.player.alive:
                    member.client.link.note("clock", text, lasting=True, **facts)

    def _refresh_or_feed(self, member: HeldPlayer) -> None:
        player, now = member.client.player, self._journal.now()
        hungry = player.life(now) < _ASSIST_BELOW * FOOD_UNITS
        if hungry and self._assists(member, now):
            self.start(member, plans.feed(player, _ASSIST_UP_TO, self.rng), ASSIST)
            return
        units, looked = player.clock.at(now), player.map.looked
        rested = now - member.refreshed > _REFRESH_SECONDS or not player.clock.running
        measuring = not player.clock.unit and player.spent < 7 * _MEASURING_LOOKS
        if player.counted is None or (rested and units - player.counted > FOOD_UNITS):
            query = "Inventory"
        elif looked is None or measuring or (rested and units - looked > FOOD_UNITS):
            query = "Look"
        else:
            return
        # A server that refuses these must not be asked in a tight loop.
        if rested or player.last_refused != query:
            member.refreshed = now
            member.client.poll(query)

    def _assists(self, member: HeldPlayer, now: float) -> bool:
        if self.sandbox and not self.running:
            return False
        selected = member.client.link.name == self.selected and not self.watching
        idle = now - member.touched > _IDLE_SECONDS or not selected
        on_autopilot = any(other.driver == AUTOPILOT for other in self.members.values())
        # In the sandbox nobody starves of time that passes for somebody else's sake.
        return idle and (self.assisted or bool(self.sandbox and (on_autopilot or not selected)))

    async def _drive(self, member: HeldPlayer, plan: Plan, driver: str) -> None:
        client = member.client
        try:
            # A plan reckons from where the player stands, so what is in flight must land first.
            await client.until(lambda: not client.unanswered, client.timeout)
            if shortfall := await drive(client, plan, driver):
                self._warn(shortfall)
        except LinkError as error:
            if client.player.alive:
                self._warn(f"Stopped: {error}.")
        finally:
            if member.task is asyncio.current_task():
                member.task, member.driver = None, ""
                announce_goal(client)
                self.update()
