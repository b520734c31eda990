"""One Zappy player over asyncio."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Self

from console.errors import LinkError, Timeout, UsageError
from console.wire.address import Address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.zappy import protocol
from console.zappy.connection import Connection, check_team
from console.zappy.conversation import Outcome, Request
from console.zappy.player import Player
from console.zappy.protocol import Dead, Ejected, Level, Message, Value
from console.zappy.rules import QUEUE_LIMIT, RITUAL_UNITS

__all__ = ["Dead", "Ejected", "Level", "Message", "Reply", "ZappyClient"]

HELD_LIMIT = 10_000
_UNMEASURED_UNIT = 0.05
_STALL_SECONDS = 1.5
_FILLER = "Inventory"


class Reply(NamedTuple):
    command: str
    reply: str
    value: Value
    """A bool for ok and ko, tiles for Look, counts for Inventory, else a number or the level."""


class Refused(LinkError):
    """The server would not seat a player in the team."""


def _new_future() -> asyncio.Future[Reply]:
    future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
    # A caller who no longer waits must not leave an unread error behind.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


def _goes_alone(command: str) -> bool:
    """Some servers handle these on arrival: they overtake the queue, or lose what follows."""
    return command in ("Incantation", "Connect_nbr") or bool(protocol.mistake_in(command))


class ZappyClient(Connection):
    """`async with ZappyClient(address, team) as client: await client.request("Look")`.

    Up to ten commands are in flight and the rest are held back. A command is never sent twice.
    `on_event` gets what nobody asked for: a `Message`, `Ejected`, a bystander's `Level`, `Dead`.
    """

    def __init__(
        self,
        address: str | Address,
        team: str,
        *,
        timeout: float = 10,
        journal: Journal | None = None,
        on_event: Callable[[Message | Ejected | Level | Dead], object] | None = None,
    ) -> None:
        check_team(team)
        super().__init__(address, "zappy", timeout, journal)
        self.team = team
        self.player = Player()
        self.window = QUEUE_LIMIT
        self.on_change: Callable[[], object] | None = None
        self._on_event = on_event
        self._held: deque[tuple[str, asyncio.Future[Reply]]] = deque()
        self._waiting: dict[int, asyncio.Future[Reply]] = {}
        self._backlog = 0
        """Lines that the server sits on until another one arrives."""
        self._watchdog: asyncio.TimerHandle | None = None
        self._nudged = False
        self._suspect = False
        """A command has timed out, and nothing has been answered since."""
        self._pump_due = False

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def connect(self) -> None:
        try:
            await self.greet(self.team)
            await self._await_seat()
        except BaseException:
            self.close()
            raise
        torus = self.player.chart.torus
        size = {"width": torus.width, "height": torus.height}
        self.link.note("joined", f"joined {self.team}", lasting=True, team=self.team, **size)

    def request(self, command: str) -> asyncio.Future[Reply]:
        """Queues a command at once. A `ko` is a reply; no reply is a `LinkError`."""
        protocol.encode(command)
        if not self.player.alive:
            raise self.loss()
        if len(self._held) >= HELD_LIMIT:
            raise UsageError(f"{HELD_LIMIT} commands are waiting already.")
        future = _new_future()
        self._held.append((command, future))
        self._pump_soon()
        return future

    def poll(self, query: str) -> None:
        """Sends a query for the player's own knowledge, marked as routine, if there is room."""
        if self.player.alive and self._room() > 0:
            self._send([query], [_new_future()], routine=True)
            self._pump_soon()

    @property
    def unanswered(self) -> list[str]:
        """The commands in flight and held back, in order, less the client's own fillers."""
        held = [command for command, future in self._held if not future.done()]
        pending = self.player.talk.pending
        return [r.text for r in pending if r.seq in self._waiting or not r.routine] + held

    def cancel_held(self) -> int:
        """Drops what is not yet sent, and returns how many commands that was."""
        count = sum(future.cancel() for _, future in self._held)
        self._pump_soon()
        return count

    def loss(self) -> LinkError:
        if self.player.phase == "dead":
            return LinkError("the player starved")
        return LinkError(self.link.reason or "not connected")

    async def _await_seat(self) -> None:
        player = self.player

        def settled() -> bool:
            return player.from_start or player.phase == "refused" or player.faults > 0

        await self.until(settled, self.timeout)
        if player.from_start:
            return
        why = f"team {self.team!r} is unknown or has no free slot"
        if player.phase == "refused":
            raise Refused(f"refused: {why}")
        if player.faults:
            raise LinkError(f"{self.address} answered the team's name with nonsense")
        if self.link.closed:
            raise Refused(f"{self.link.reason} in the handshake: perhaps {why}")
        raise Timeout(f"no answer to the team's name in {self.timeout:g} s: perhaps {why}")

    def on_frame(self, frame: Frame) -> None:
        _, outcome = self.player.apply(frame)
        if outcome:
            self._settle(outcome, frame.text)
        if self.player.over:
            self._fail_all(self.loss())
        elif frame.kind == "clock":
            self._restart_watchdog()
        if self.on_change and (outcome or frame.kind == "closed"):
            self.on_change()

    def _settle(self, outcome: Outcome, line: str) -> None:
        event, request = outcome.event, outcome.request
        for skipped in outcome.skipped:
            if skipped.echoed:
                self._resolve(skipped, f"message 0, {skipped.argument}", True)
            elif (future := self._waiting.pop(skipped.seq, None)) and not future.done():
                future.set_exception(Timeout(f"the server never answered {skipped.text!r}"))
        if request and not isinstance(event, protocol.Underway):
            before = "Elevation underway\n" if outcome.ends_ritual else ""
            self._resolve(request, before + line, protocol.value_of(event))
        elif self._on_event and isinstance(event, Message | Ejected | Level | Dead):
            # Replies reach their callers on the loop's next turn; this keeps the wire's order.
            asyncio.get_running_loop().call_soon(self._on_event, event)
        if request or outcome.ends_ritual or isinstance(event, protocol.Underway):
            self._nudged = self._suspect = False
            self._backlog = min(self._backlog, len(self.player.talk.pending))
            self._restart_watchdog()
        if self._held or self._waiting:
            self._pump_soon()

    def _resolve(self, request: Request, line: str, value: Value) -> None:
        if (future := self._waiting.pop(request.seq, None)) and not future.done():
            future.set_result(Reply(request.text, line, value))

    def _fail_all(self, error: LinkError) -> None:
        for future in [*self._waiting.values(), *(future for _, future in self._held)]:
            if not future.done():
                future.set_exception(error)
        self._waiting.clear()
        self._held.clear()
        self._restart_watchdog()

    def _pump_soon(self) -> None:
        if not self._pump_due:
            self._pump_due = True
            asyncio.get_running_loop().call_soon(self._pump)

    def _pump(self) -> None:
        self._pump_due = False
        if not self.player.alive:
            return
        batch = self._take_batch()
        if batch:
            self._send([command for command, _ in batch], [future for _, future in batch])
        elif self._needs_filler():
            self._send([_FILLER], [], routine=True)
        if len(self._held) != self.player.held:
            self.link.note("held", f"{len(self._held)} held back", count=len(self._held))
        if not self._watchdog:
            self._restart_watchdog()

    def _room(self) -> int:
        return min(self.window + self._backlog, QUEUE_LIMIT) - self.player.talk.depth

    def _take_batch(self) -> list[tuple[str, asyncio.Future[Reply]]]:
        batch: list[tuple[str, asyncio.Future[Reply]]] = []
        ahead = [request.text for request in self.player.talk.pending[self._backlog :]]
        while self._held:
            command, future = self._held[0]
            if not future.done():
                blocked = ahead and (_goes_alone(command) or self._goes_last(ahead[-1]))
                if blocked or len(batch) >= self._room():
                    break
                batch.append((command, future))
                ahead.append(command)
            self._held.popleft()
        return batch

    def _goes_last(self, command: str) -> bool:
        """Whether nothing may follow a command until it is answered.

        One server confirms a Broadcast with its echo alone, which the first Broadcast finds out.
        """
        untried = self.player.talk.echo_confirms is None and command.startswith("Broadcast ")
        return untried or _goes_alone(command)

    def _needs_filler(self) -> bool:
        talk = self.player.talk
        if not (talk.pending and self._waiting) or self._room() <= 0:
            return False
        unconfirmed = talk.pending[-1].echoed and talk.echo_confirms is None
        return unconfirmed or (self._backlog > 0 and not talk.in_ritual)

    def _send(
        self, commands: list[str], futures: list[asyncio.Future[Reply]], **meta: bool
    ) -> None:
        try:
            self.link.send(*map(protocol.encode, commands), **meta)
        except LinkError as error:
            for future in futures:
                future.set_exception(error)
            return
        sent = self.player.talk.pending[-len(commands) :]
        self._waiting.update((request.seq, f) for request, f in zip(sent, futures, strict=False))

    def _restart_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None
        talk, pace = self.player.talk, self.player.pace
        if not (self._waiting or self._held or self._suspect) or not pace.running:
            return
        head = talk.pending[0] if talk.pending else None
        units = pace.last_cost + (RITUAL_UNITS if talk.in_ritual else head.cost if head else 0)
        working = 1.5 * units * (pace.unit or _UNMEASURED_UNIT)
        pipelined = head and head.sent < pace.last_reply
        if self._nudged or pace.told or talk.in_ritual or not (pipelined or pace.unit):
            wait, expire = working + self.timeout, self._timed_out
        else:
            wait = working + min(_STALL_SECONDS, self.timeout)
            expire = self._stalled if pipelined else self._nudge
        self._watchdog = asyncio.get_running_loop().call_later(wait, expire)

    def _stalled(self) -> None:
        if self.window > 1:
            self.window = 1
            text = "pipelined commands stalled, so they now go one at a time"
            self.link.note("timeout", text, window=1)
        self._backlog = len(self.player.talk.pending)
        self._nudge()

    def _timed_out(self) -> None:
        if self._suspect:
            self.link.close(f"{self.address} stopped answering", failed=True)
            return
        self._suspect = True
        talk = self.player.talk
        late = talk.incantation or (talk.pending[0] if talk.pending else None)
        what = repr(late.text[:40]) if late else "the ritual"
        text = f"no reply to {what} in {self.timeout:g} s more than it should take"
        self.link.note("timeout", text, ritual_lost=talk.in_ritual)
        self._fail_all(Timeout(text))
        self._nudge()

    def _nudge(self) -> None:
        """An Inventory's reply is like no other, so it shows which commands were dropped."""
        if self.player.talk.depth < QUEUE_LIMIT:
            self._send([_FILLER], [], routine=True)
        self._nudged = True
        self._restart_watchdog()
