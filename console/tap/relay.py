"""One tapped connection: its two sockets, and the messages that wait between them.

What an `End` reads goes straight to the other while nothing is held or spoiled. Otherwise its
framing cuts it into messages, which wait in one queue for both directions, so that a hold stops
the whole conversation. From there each goes through its end's pacer, which is where a fault's
delay is spent. A stream's end travels the same way, and so never overtakes a message.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, cast

from console.errors import LinkError, UsageError
from console.platforms import native
from console.tap.faults import InjectedFault, shaped
from console.tap.framing import END, PARTIES, ConnectionBarred, Framing, Message, closing_words
from console.tap.pacing import Chunk, Pacer
from console.wire.frame import Direction, Frame
from console.wire.lines import SLICE_SECONDS
from console.wire.link import Link, OnFrame

HoldRule = Callable[[Frame, bool], bool]
"""Asked of each message before it is passed on (False), and again once it is a frame (True)."""
Shaper = Callable[[str, Direction, bytes], Iterable[Chunk]]
"""Given a link's name and bytes that travel on it, says in what pieces, and when, they go on."""
MAX_HELD_BYTES = 2**20
QUOTED = 200
_UNREACHABLE = "unreachable"


class Listener(Protocol):
    """What a relay needs of its tap."""

    rule: HoldRule | None
    faults: Sequence[InjectedFault]
    shape: Shaper | None
    on_frame: OnFrame | None
    relays: dict[str, "Relay"]
    target_name: str

    def framings(self, relay: "Relay") -> tuple[Framing, Framing]: ...
    async def dial(self, end: "End") -> None: ...
    def facts(self) -> dict[str, Any]: ...


class End(asyncio.Protocol):
    """One of a relay's two sockets. What it reads travels in `direction`."""

    framing: Framing

    def __init__(self, relay: "Relay", direction: Direction) -> None:
        self.relay, self.direction, self.other = relay, direction, self
        self.transport: asyncio.Transport | None = None
        self.pacer = Pacer(self.write_onward)
        self.due = 0.0
        """When the last message that a fault has slowed will have gone."""
        self._read_all = False
        self._pauses: set[str] = set()

    def throttle(self, reason: str, paused: bool) -> None:
        (self._pauses.add if paused else self._pauses.discard)(reason)
        if self.transport and not self.transport.is_closing() and not self._read_all:
            (self.transport.pause_reading if self._pauses else self.transport.resume_reading)()

    def queue(self, *items: Chunk | Callable[[], object]) -> None:
        self.pacer.put(*items)
        self.throttle("paced", self.pacer.waiting > MAX_HELD_BYTES)

    def write_onward(self, data: bytes) -> None:
        if "paced" in self._pauses:
            self.throttle("paced", self.pacer.waiting > MAX_HELD_BYTES)
        onward = self.other.transport
        if onward and not onward.is_closing():
            onward.write(data)
        self.framing.written(data)

    def pause_reading(self) -> None:
        self.throttle("framing", True)

    def resume_reading(self) -> None:
        self.throttle("framing", False)

    def is_closing(self) -> bool:
        return False

    def pause_writing(self) -> None:
        self.other.throttle("slow reader", True)

    def resume_writing(self) -> None:
        self.other.throttle("slow reader", False)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        native.send_at_once(transport)
        self.transport = cast(asyncio.Transport, transport)
        self.relay.end_connected(self)

    def data_received(self, data: bytes) -> None:
        self.relay.arrived(self, data)

    def eof_received(self) -> bool:
        self._read_all = True
        self.relay.arrived(self, b"")
        return bool(self.transport and self.transport.can_write_eof())

    def connection_lost(self, exc: Exception | None) -> None:
        self.relay.arrived(self, b"", gone=True)


class _Waiting(NamedTuple):
    origin: End
    message: Message
    gone: bool = False
    """With `END`: the end is more than a half-close."""


class Relay:
    def __init__(self, tap: Listener, link: Link) -> None:
        self.tap, self.link = tap, link
        link.on_frame = self._check_frame
        self.client, self.server = End(self, "tx"), End(self, "rx")
        self.client.other, self.server.other = self.server, self.client
        self.client.framing, self.server.framing = tap.framings(self)
        self.held = False
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._held_at: _Waiting | None = None
        self._ended: list[End] = []
        self._framed: set[End] = set()
        self._stopped_for = ""
        self._refusal: ConnectionBarred | None = None
        self._once_answered: Callable[[], None] | None = None
        self._dialling: asyncio.Task[None] | None = None
        self._next_turn: asyncio.Handle | None = None

    @property
    def next_frame(self) -> Frame | None:
        """The message that would pass next."""
        head = self._waiting[0] if self._waiting else None
        return self._as_frame(head) if head and head.message.wrap else None

    def end_connected(self, end: End) -> None:
        if end is self.client:
            self.tap.relays[self.link.name] = self
            self._dialling = asyncio.create_task(self._dial())
        else:
            self.link.mark_connected(self.tap.target_name, tap=True, **self.tap.facts())
            self.pump()

    def arrived(self, origin: End, data: bytes, *, gone: bool = False) -> None:
        tap = self.tap
        if self._stopped_for or (self._refusal and origin is self.client and not gone):
            return
        waits = tap.rule or tap.faults or self._waiting or self.held or not self.server.transport
        if data and not waits and origin.framing.lets_through(data):
            self._send(origin, data)
            return
        try:
            for message in origin.framing.cut(data):
                self._waiting.append(_Waiting(origin, message))
                self._waiting_bytes += len(message.wire)
        except ConnectionBarred as refusal:
            self._refusal = refusal
            if not self._waiting and not self.server.transport:
                self._refuse()
                return
        if not data or (self._refusal and origin is self.client):
            self._waiting.append(_Waiting(origin, END, gone))
        self.pump()

    def pump(self, *, step: bool = False) -> None:
        """Pass on what is waiting. A step passes one message, whatever the rule."""
        deadline = time.perf_counter() + SLICE_SECONDS
        if self._next_turn:
            self._next_turn.cancel()
        while self._waiting and self.server.transport and (step or not self.held):
            if not step and self._stops_at(self._waiting[0]):
                break
            self._pass_on(self._take())
            step = False
            if self._waiting and time.perf_counter() > deadline:
                self._next_turn = asyncio.get_running_loop().call_soon(self.pump)
                break
        if self.held and self._waiting and self._waiting[0] is not self._held_at:
            self._stops_at(self._waiting[0])
        for end in (self.client, self.server):
            end.throttle("held", self._waiting_bytes > MAX_HELD_BYTES)

    def release(self) -> None:
        self.link.note("tap-released", "released")
        self.held = False
        self.pump(step=True)

    def replace_next(self, data: bytes | None) -> None:
        """Pass other data in place of the waiting message, or with None drop it."""
        origin, message, _ = old = self._take()
        assert message.wrap
        self._note_fault("drop" if data is None else "edit", "by hand", self._as_frame(old))
        if data is not None:
            self._deliver(origin, message._replace(wire=message.wrap(data), data=data))
        self.pump()

    def stop(self, reason: str) -> None:
        """Close both sockets. What has been passed on still arrives, and nothing else does."""
        self._stopped_for, self.held = reason, False
        self._waiting.clear()
        if self._dialling:
            self._dialling.cancel()
        for end in (self.client, self.server):
            end.pacer.clear()
            if end.transport:
                end.transport.close()
            self._end_framing(end)

    def abort(self) -> None:
        for end in (self.client, self.server):
            if end.transport:
                end.transport.abort()
        self.stop("the tap was closed")

    def _take(self) -> _Waiting:
        self._waiting_bytes -= len(self._waiting[0].message.wire)
        return self._waiting.popleft()

    def _as_frame(self, waiting: _Waiting) -> Frame:
        link, (origin, message, _) = self.link, waiting
        now = link.journal.now()
        return Frame(now, link.system, link.name, origin.direction, message.data, message.meta)

    def _stops_at(self, waiting: _Waiting) -> bool:
        if (rule := self.tap.rule) and waiting.message.wrap:
            frame, self._held_at = self._as_frame(waiting), waiting
            self._hold_if(lambda: self.held or rule(frame, False), "before", frame)
        return self.held

    def _check_frame(self, frame: Frame) -> None:
        """Ask the rule again: some things, such as a violation, are known only afterwards."""
        if self.tap.on_frame:
            self.tap.on_frame(frame)
        if (rule := self.tap.rule) and frame.dir != "note" and not self.held:
            self._hold_if(lambda: rule(frame, True) and not rule(frame, False), "after", frame)

    def _hold_if(self, matches: Callable[[], bool], when: str, frame: Frame) -> None:
        try:
            if not matches():
                return
            where = _named(frame)
        except UsageError as error:
            where = f"{PARTIES[frame.dir]}'s line, which may match: {error}"
        self.held = True
        self.link.note("tap-held", f"held {when} {where}")

    def _pass_on(self, waiting: _Waiting) -> None:
        origin, message, gone = waiting
        if message is END:
            origin.queue(partial(self._pass_end, origin, gone))
        elif self.tap.faults and message.wrap and (faults := self._faults_on(waiting)):
            self._spoil(origin, message, faults)
        else:
            self._deliver(origin, message)

    def _faults_on(self, waiting: _Waiting) -> list[InjectedFault]:
        frame, found = self._as_frame(waiting), []
        for fault in self.tap.faults:
            try:
                if fault.matches(frame):
                    found.append(fault)
            except UsageError as error:
                self.link.note("fault-skipped", f"{fault.text} was not applied: {error}")
        found = [fault for fault in found if fault.kind in ("drop", "cut")][:1] or found
        for fault in found:
            self._note_fault(fault.kind, fault.how(len(waiting.message.wire)), frame)
        return found

    def _note_fault(self, kind: str, how: str, frame: Frame) -> None:
        text = f"injected {kind}{how and ' ' + how} on {_named(frame)}"
        # A peer must cope with a late or split message. After the others, nobody can be blamed.
        self.link.note("fault", text, lasting=kind not in ("delay", "split"), fault=kind)

    def _spoil(self, origin: End, message: Message, faults: list[InjectedFault]) -> None:
        if faults[0].kind == "cut":
            origin.queue(partial(self.stop, "cut by an injected fault"))
        elif faults[0].kind != "drop":
            # A delay counts from the arrival, as a network's does, so delays do not add up.
            now = time.monotonic()
            start = max(origin.due, now)
            for chunks in shaped(message.wire, faults, start - now):
                origin.due = start = start + sum(chunk.pause for chunk in chunks)
                origin.queue(*chunks, partial(self._passed, origin, message))

    def _deliver(self, origin: End, message: Message) -> None:
        if message.wire:
            self._send(origin, message.wire)
        origin.pacer.put(partial(self._passed, origin, message))

    def _passed(self, origin: End, message: Message) -> None:
        origin.framing.passed(message)
        self._act_if_answered()

    def _when_answered(self, act: Callable[[], None]) -> None:
        """Let the replies to earlier requests pass first, as they would with no tap."""
        self._once_answered = act
        self._act_if_answered()

    def _act_if_answered(self) -> None:
        owed = self.server.framing.owes_reply and self.server not in self._ended
        if self._once_answered and not owed:
            act, self._once_answered = self._once_answered, None
            act()

    def _refuse(self) -> None:
        assert self._refusal
        self.link.note("refused", str(self._refusal), failed=True, party=self._refusal.party)
        self.tell_client(self._refusal.reply)
        self.stop("closed by the tap")

    def tell_client(self, data: bytes) -> None:
        if self.server not in self._ended:
            self.server.write_onward(data)

    def _send(self, origin: End, data: bytes) -> None:
        if self.tap.shape:
            origin.queue(*self.tap.shape(self.link.name, origin.direction, data))
        elif origin.pacer:
            origin.queue(Chunk(data))
        else:
            origin.write_onward(data)

    def _pass_end(self, origin: End, gone: bool) -> None:
        onward = origin.other.transport
        assert onward and origin.transport
        if self._refusal and not gone and origin is self.client:
            self._when_answered(self._refuse)
            return
        if gone or origin.other in self._ended:
            onward.close()
            origin.transport.close()
        elif not onward.can_write_eof():
            # TLS has no half-close.
            self._when_answered(onward.close)
        elif not onward.is_closing():
            try:
                onward.write_eof()
            except OSError:
                onward.close()
        self._end_framing(origin)
        self._act_if_answered()

    def _end_framing(self, end: End) -> None:
        if end not in self._ended:
            self._ended.append(end)
            end.framing.end(partial(self._end_framed, end))

    def _end_framed(self, end: End) -> None:
        self._framed.add(end)
        if len(self._framed) == 2:
            first = self._ended[0]
            failed = first is self.server and first.framing.expects_more and not self._stopped_for
            reason = self._stopped_for or f"{PARTIES[first.direction]} closed the connection"
            if facts := first.framing.farewell:
                reason = closing_words(facts)
            if self._stopped_for != _UNREACHABLE:
                self.link.mark_closed(reason, **{"failed": failed, **facts})
            self.tap.relays.pop(self.link.name, None)

    async def _dial(self) -> None:
        try:
            await self.tap.dial(self.server)
        except (LinkError, UsageError) as error:
            self.link.note("unreachable", str(error), target=self.tap.target_name)
            self.stop(_UNREACHABLE)


def _named(frame: Frame) -> str:
    route = [str(frame.meta[key]) for key in ("method", "path", "status") if key in frame.meta]
    start = " ".join([*route, frame.data[:QUOTED].decode("utf-8", "replace")]).strip()
    return f"{PARTIES[frame.dir]}'s {'message' if frame.meta else 'line'}: {start}"
