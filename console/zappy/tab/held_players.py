"""The players that the console holds: who drives each, their upkeep, and the sandbox's clock."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from console.errors import LinkError
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.sandbox_process import SandboxProcess
from console.zappy.autopilot import plans
from console.zappy.autopilot.pilot import Pilot
from console.zappy.autopilot.plans import Plan
from console.zappy.autopilot.runner import ASSIST, AUTOPILOT, announce_goal, drive
from console.zappy.client import ZappyClient
from console.zappy.rules import FOOD_UNITS, QUERIES, QUEUE_LIMIT

SANDBOX_FREQUENCY = 50
_TEND_SECONDS = 0.25
_REFRESH_SECONDS = 2
_IDLE_SECONDS = 1
_ASSIST_BELOW, _ASSIST_UP_TO = 5, 10
_MEASURING_LOOKS = 3


@dataclass(eq=False)
class Seat:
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
        return player.alive and bool(self.task or player.talk.in_ritual or commanded)


class Party:
    def __init__(
        self,
        address: Address,
        team: str,
        timeout: float,
        journal: Journal,
        sandbox: SandboxProcess | None,
        seed: int | None,
        spawn: Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]],
        tell: Callable[[str], None],
    ) -> None:
        self.address, self.team, self.sandbox = address, team, sandbox
        self.seats: dict[str, Seat] = {}
        self.rng = random.Random(seed)
        self.frequency = SANDBOX_FREQUENCY
        self.running = False
        self.real_time = False
        self.watching = False
        self.attended = True
        """Whether the tab is on screen; real time and watching pause when it is not."""
        self.assisted = False
        self.in_hand = ""
        self.lost: asyncio.Future[LinkError] = asyncio.get_running_loop().create_future()
        self._timeout, self._journal, self._spawn, self._tell = timeout, journal, spawn, tell
        self._hatched = 0
        self._waits_until = 0.0
        self._clock_told: tuple[bool, int] | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def eggs_waiting(self) -> int:
        return sum(seat.client.player.eggs_laid for seat in self.seats.values()) - self._hatched

    async def join(self) -> Seat:
        client = ZappyClient(self.address, self.team, timeout=self._timeout, journal=self._journal)
        client.window = min((s.client.window for s in self.seats.values()), default=QUEUE_LIMIT)
        await client.connect()
        seat = Seat(client, Pilot(client.player, random.Random(self.rng.random())))
        seat.touched = self._journal.now()
        for link in [link for link, old in self.seats.items() if old.client.player.over]:
            self._hatched -= self.seats.pop(link).client.player.eggs_laid
        self._hatched += self.eggs_waiting > 0
        self.seats[client.link.name] = seat
        client.on_change = self.tend
        self._clock_told = None
        self.tend()
        return seat

    def close(self) -> None:
        seats, self.seats = self.seats, {}
        self.lost.cancel()
        for seat in seats.values():
            seat.client.on_change = None
            seat.client.close()
        if self._timer:
            self._timer.cancel()

    def order(self, seat: Seat, *commands: str) -> asyncio.Future[Any]:
        """A person's commands, which take the player back from whatever drives it."""
        self.release(seat)
        replies = [seat.client.request(command) for command in commands]
        self.tend()
        return replies[-1]

    def start(self, seat: Seat, plan: Plan, driver: str) -> asyncio.Task[None]:
        self.release(seat)
        task = self._spawn(self._drive(seat, plan, driver))
        seat.driver, seat.task = driver, task
        self.tend()
        return task

    def release(self, seat: Seat) -> None:
        seat.touched = self._journal.now()
        if seat.task:
            seat.task.cancel()
            seat.task, seat.driver = None, ""
            announce_goal(seat.client)

    def wait(self, units: int) -> None:
        self._waits_until = max(self._waits_until, self._journal.now()) + units / self.frequency
        self.tend()

    def stop_waiting(self) -> None:
        self._waits_until = 0.0

    def tend(self) -> None:
        """Called after every line and order, and now and then while time passes."""
        if self.lost.done():
            return
        seats = list(self.seats.values())
        if self.sandbox:
            self._set_clock(self.sandbox, seats)
        for seat in seats:
            client = seat.client
            if client.player.free(self._journal.now()) and not (seat.task or client.unanswered):
                self._look_after(seat)
        players = [seat.client.player for seat in seats]
        if players and all(p.phase == "gone" and not p.has_won for p in players):
            self.lost.set_result(seats[-1].client.loss())
        elif not self._timer and (self.running or not self.sandbox):
            self._timer = asyncio.get_running_loop().call_later(_TEND_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self.tend()

    def _set_clock(self, sandbox: SandboxProcess, seats: list[Seat]) -> None:
        self.running = (
            (self.attended and (self.real_time or self.watching))
            or self._journal.now() < self._waits_until
            or any(seat.needs_time for seat in seats)
        )
        if self._clock_told != (self.running, self.frequency):
            self._clock_told = self.running, self.frequency
            sandbox.control(f"{'run' if self.running else 'pause'} {self.frequency}")
            text = f"the clock runs at f={self.frequency}" if self.running else "the clock stops"
            facts = {"running": self.running, "frequency": self.frequency}
            for seat in seats:
                if seat.client.player.alive:
                    seat.client.link.note("clock", text, lasting=True, **facts)

    def _look_after(self, seat: Seat) -> None:
        player, now = seat.client.player, self._journal.now()
        hungry = player.life(now) < _ASSIST_BELOW * FOOD_UNITS
        if hungry and self._assists(seat, now):
            self.start(seat, plans.feed(player, _ASSIST_UP_TO, self.rng), ASSIST)
            return
        units, looked = player.pace.at(now), player.chart.looked
        rested = now - seat.refreshed > _REFRESH_SECONDS or not player.pace.running
        measuring = not player.pace.unit and player.spent < 7 * _MEASURING_LOOKS
        if player.counted is None or (rested and units - player.counted > FOOD_UNITS):
            query = "Inventory"
        elif looked is None or measuring or (rested and units - looked > FOOD_UNITS):
            query = "Look"
        else:
            return
        # A server that refuses these must not be asked in a tight loop.
        if rested or player.last_refused != query:
            seat.refreshed = now
            seat.client.poll(query)

    def _assists(self, seat: Seat, now: float) -> bool:
        if self.sandbox and not self.running:
            return False
        in_hand = seat.client.link.name == self.in_hand and not self.watching
        idle = now - seat.touched > _IDLE_SECONDS or not in_hand
        flown = any(other.driver == AUTOPILOT for other in self.seats.values())
        # In the sandbox nobody starves of time that passes for somebody else's sake.
        return idle and (self.assisted or bool(self.sandbox and (flown or not in_hand)))

    async def _drive(self, seat: Seat, plan: Plan, driver: str) -> None:
        client = seat.client
        try:
            # A plan reckons from where the player stands, so what is in flight must land first.
            await client.until(lambda: not client.unanswered, client.timeout)
            if shortfall := await drive(client, plan, driver):
                self._tell(shortfall)
        except LinkError as error:
            if client.player.alive:
                self._tell(f"Stopped: {error}.")
        finally:
            if seat.task is asyncio.current_task():
                seat.task, seat.driver = None, ""
                announce_goal(client)
                self.tend()
