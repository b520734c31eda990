"""One Zappy player over asyncio."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

from console.errors import LinkError, Timeout, UsageError
from console.wire.address import Address
from console.wire.callbacks import Callbacks
from console.wire.frame import Frame, Mark
from console.wire.journal import Journal
from console.zappy import french, protocol
from console.zappy.connection import ZappyConnection, check_team, refusal, silence_at_login
from console.zappy.player.conversation import Outcome, Request
from console.zappy.player.state import Player
from console.zappy.protocol import Dead, Ejected, Level, Message, Value
from console.zappy.rules import QUEUE_LIMIT, RITUAL_UNITS

__all__ = ["Dead", "Ejected", "Level", "Message", "Refused", "Reply", "ZappyClient"]

HELD_LIMIT = 10_000
_UNMEASURED_UNIT = 0.05
_STALL_SECONDS = 1.5
_FILLER = "Inventory"


class Reply(NamedTuple):
    """A command, the server's answer to it, and what that means."""

    command: str
    reply: str
    value: Value
    """A bool for ok and ko, tiles for Look, counts for Inventory, else a number or the level."""


class Refused(LinkError):
    """The server would not let a player join the team."""


def _new_future() -> asyncio.Future[Reply]:
    future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
    # A caller who no longer waits must not leave an unread error behind.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


def _goes_alone(command: str) -> bool:
    """Whether some servers handle it on arrival: it overtakes the queue, or loses the rest."""
    return command in ("Incantation", "Connect_nbr") or bool(protocol.mistake_in(command))


class ZappyClient(ZappyConnection):
    """One player: `async with ZappyClient(address, team) as client: await client.request("Look")`.

    On a server that greets with BIENVENUE, commands may be in either language.
    Up to ten commands are in flight and the rest are held back. A command is never sent twice.
    `on_event` gets what nobody asked for: a `Message`, `Ejected`, a bystander's `Level`, `Dead`.
    It may be an `async def`. An error that it raises is raised by the requests that are waiting,
    or else by the next `request` or on leaving the `with` block.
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
        self.on_applied: Callable[[Frame, Mark | None, Outcome | None], object] | None = None
        self._on_event = on_event
        self._callbacks = Callbacks(self._callback_failed)
        self._held: deque[tuple[str, asyncio.Future[Reply]]] = deque()
        self._waiting: dict[int, asyncio.Future[Reply]] = {}
        self._as_typed: WeakKeyDictionary[asyncio.Future[Reply], str] = WeakKeyDictionary()
        self._backlog = 0
        """Lines that the server sits on until another one arrives."""
        self._watchdog: asyncio.TimerHandle | None = None
        self._resyncing = False
        self._suspect = False
        """A command has timed out, and nothing has been answered since."""
        self._pump_due = False

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.link.catch_up()
            await asyncio.sleep(0)  # Events that have arrived reach `on_event` first.
            await self._callbacks.finish(self.timeout)
        finally:
            self.close()

    async def connect(self) -> None:
        """Connect and join the team, which takes one of its slots for good.

        Raises `Refused` if the team is unknown or full, `Timeout` if the server stays silent, and
        `LinkError` if it cannot be reached or is not a Zappy server.
        """
        try:
            await self.greet(self.team)
            await self._await_handshake()
        except BaseException:
            self.close()
            raise
        torus = self.player.map.torus
        facts = {"width": torus.width, "height": torus.height, "french": self._french}
        self.link.note("joined", f"joined {self.team}", lasting=True, team=self.team, **facts)

    def request(self, command: str) -> asyncio.Future[Reply]:
        """Queue a command at once, and return a future of its `Reply`. A `ko` is a reply.

        Raises `UsageError` for a line break or too long a command, and `LinkError` once the player
        is dead or cut off. The future raises `LinkError` or `Timeout` if no reply comes.
        """
        self._callbacks.check()
        protocol.encode(command)
        if not self.player.alive:
            raise self.loss()
        if len(self._held) >= HELD_LIMIT:
            raise UsageError(f"{HELD_LIMIT} commands are waiting already.")
        future = _new_future()
        if self._french:
            self._as_typed[future] = command
            command = french.command_in_english(command)
        self._held.append((command, future))
        self._pump_soon()
        return future

    def poll(self, query: str) -> None:
        """Send `query` as a routine frame if the queue has room. Its reply is not returned."""
        if self.player.alive and self._room() > 0:
            self._send([query], [_new_future()], routine=True)
            self._pump_soon()

    @property
    def unanswered(self) -> list[str]:
        """The commands in flight and held back, in order, less the client's own fillers."""
        held = [command for command, future in self._held if not future.done()]
        pending = self.player.conversation.pending
        return [r.text for r in pending if r.seq in self._waiting or not r.routine] + held

    def cancel_held(self) -> int:
        """Drop what is not yet sent, and return how many commands that was."""
        count = sum(future.cancel() for _, future in self._held)
        self._pump_soon()
        return count

    def loss(self) -> LinkError:
        """Return, without raising it, the error that says why the player cannot play."""
        if self.player.phase == "dead":
            return LinkError("the player starved")
        return LinkError(self.link.reason or "not connected")

    async def _await_handshake(self) -> None:
        player = self.player

        def settled() -> bool:
            return player.from_start or player.phase == "refused" or player.diagnostics.faults > 0

        await self.until(settled, self.timeout)
        if player.from_start:
            return
        if player.phase == "refused":
            raise Refused(f"refused: {refusal(self.team, player.login_answer)}")
        if player.diagnostics.faults:
            said = player.login_answer[:80]
            raise LinkError(f"{self.address} answered the team's name {self.team!r} with {said!r}")
        if self.link.closed:
            raise Refused(f"refused: {refusal(self.team, '')}")
        raise Timeout(silence_at_login(self.team, self.timeout))

    def on_frame(self, frame: Frame) -> None:
        """Take in one frame of this client's link. The link calls it."""
        mark, outcome = self.player.apply(frame)
        if self.on_applied:
            self.on_applied(frame, mark, outcome)
        if outcome:
            self._settle(outcome, frame.text)
        if self.player.over:
            self._fail_all(self.loss())
        elif frame.kind == "clock":
            self._restart_watchdog()
        if self.on_change and (outcome or frame.kind == "closed"):
            self._callbacks.call(self.on_change)

    def _callback_failed(self) -> None:
        """Hand a callback's error to those who wait for a reply, if anybody does."""
        polls = {request.seq for request in self.player.conversation.pending if request.routine}
        waiting = [future for seq, future in self._waiting.items() if seq not in polls]
        waiting += [future for _, future in self._held]
        error = self._callbacks.error
        if error and not all(future.done() for future in waiting):
            self._callbacks.error = None
            self._fail_all(error)

    def _settle(self, outcome: Outcome, line: str) -> None:
        event, request = outcome.event, outcome.request
        overtaken = (
            not (each.echoed or each.surplus or each.disturbed) for each in outcome.skipped
        )
        if request and not request.routine and any(overtaken):
            self._go_singly("a reply passed over earlier commands")
        for skipped in outcome.skipped:
            if skipped.echoed:
                self._resolve(skipped, f"message 0, {skipped.argument}", True)
            elif (future := self._waiting.pop(skipped.seq, None)) and not future.done():
                future.set_exception(Timeout(f"the server never answered {skipped.text!r}"))
        if request and not isinstance(event, protocol.Underway):
            began = "elevation en cours" if self._french else "Elevation underway"
            before = f"{began}\n" if outcome.ends_ritual else ""
            self._resolve(request, before + line, protocol.value_of(event))
        elif self._on_event and isinstance(event, Message | Ejected | Level | Dead):
            # Replies reach their callers on the loop's next turn; this keeps the wire's order.
            asyncio.get_running_loop().call_soon(self._callbacks.call, self._on_event, event)
        if request or outcome.ends_ritual or isinstance(event, protocol.Underway):
            self._resyncing = self._suspect = False
            self._backlog = min(self._backlog, len(self.player.conversation.pending))
            self._restart_watchdog()
        if self._held or self._waiting:
            self._pump_soon()

    def _resolve(self, request: Request, line: str, value: Value) -> None:
        if (future := self._waiting.pop(request.seq, None)) and not future.done():
            future.set_result(Reply(self._as_typed.get(future, request.text), line, value))

    def _fail_all(self, error: Exception) -> None:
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
        return min(self.window + self._backlog, QUEUE_LIMIT) - self.player.conversation.depth

    def _take_batch(self) -> list[tuple[str, asyncio.Future[Reply]]]:
        batch: list[tuple[str, asyncio.Future[Reply]]] = []
        ahead = [request.text for request in self.player.conversation.pending[self._backlog :]]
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
        untried = self.player.conversation.echo_confirms is None and command.startswith(
            "Broadcast "
        )
        return untried or _goes_alone(command)

    def _needs_filler(self) -> bool:
        conversation = self.player.conversation
        if not (conversation.pending and self._waiting) or self._room() <= 0:
            return False
        unconfirmed = conversation.pending[-1].echoed and conversation.echo_confirms is None
        return unconfirmed or (self._backlog > 0 and not conversation.in_ritual)

    def _send(
        self, commands: list[str], futures: list[asyncio.Future[Reply]], **meta: bool
    ) -> None:
        try:
            self.link.send(
                *(self._in_its_language(c).encode("utf-8", "replace") for c in commands), **meta
            )
        except LinkError as error:
            for future in futures:
                future.set_exception(error)
            return
        sent = self.player.conversation.pending[-len(commands) :]
        self._waiting.update((request.seq, f) for request, f in zip(sent, futures, strict=False))

    def _restart_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None
        conversation, clock = self.player.conversation, self.player.clock
        if not (self._waiting or self._held or self._suspect) or not clock.running:
            return
        head = conversation.pending[0] if conversation.pending else None
        units = clock.last_cost + (
            RITUAL_UNITS if conversation.in_ritual else head.cost if head else 0
        )
        working = 1.5 * units * (clock.unit or _UNMEASURED_UNIT)
        pipelined = head and head.sent < clock.last_reply
        if (
            self._resyncing
            or clock.exact
            or conversation.in_ritual
            or not (pipelined or clock.unit)
        ):
            wait, expire = working + self.timeout, self._timed_out
        else:
            wait = working + min(_STALL_SECONDS, self.timeout)
            expire = self._stalled if pipelined else self._resync
        self._watchdog = asyncio.get_running_loop().call_later(wait, expire)

    def _go_singly(self, why: str) -> None:
        if self.window > 1:
            self.window = 1
            self.link.note("timeout", f"{why}, so they now go one at a time", window=1)

    def _stalled(self) -> None:
        self._go_singly("pipelined commands stalled")
        self._backlog = len(self.player.conversation.pending)
        self._resync()

    def _timed_out(self) -> None:
        if self._suspect:
            self.link.close(f"{self.address} stopped answering", failed=True)
            return
        self._suspect = True
        conversation = self.player.conversation
        late = conversation.incantation or (
            conversation.pending[0] if conversation.pending else None
        )
        what = repr(late.text[:40]) if late else "the ritual"
        text = f"no reply to {what} in {self.timeout:g} s more than it should take"
        self.link.note("timeout", text, ritual_lost=conversation.in_ritual)
        self._fail_all(Timeout(text))
        self._resync()

    def _resync(self) -> None:
        """Send an Inventory, whose reply is like no other and shows what was dropped."""
        if self.player.conversation.depth < QUEUE_LIMIT:
            self._send([_FILLER], [], routine=True)
        self._resyncing = True
        self._restart_watchdog()
