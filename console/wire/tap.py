"""A relay between somebody's client and their server. Bytes pass on first, then become frames."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, cast

from console.errors import UsageError
from console.wire.address import Address
from console.wire.frame import Direction, Frame
from console.wire.journal import Journal
from console.wire.lines import MAX_LINE, LineReader
from console.wire.link import Link, OnFrame
from console.wire.pacing import Chunk, Pacer
from console.wire.sandbox_process import listening
from console.wire.tcp import explain, record_line

HoldRule = Callable[[Frame, bool], bool]
"""Asked of each line before it is passed on (False), and again once it is a frame (True)."""
Shaper = Callable[[str, Direction, bytes], Iterable[Chunk]]
"""Given a link's name and bytes that travel on it, says in what pieces, and when, they go on."""
MAX_HELD_BYTES = 2**20
_PARTIES = {"tx": "the client", "rx": "the server"}


class _End(asyncio.Protocol):
    """One of a relay's two sockets. What it reads travels in `direction`."""

    def __init__(self, relay: "_Relay", direction: Direction) -> None:
        self.relay = relay
        self.direction = direction
        self.other = self
        self.transport: asyncio.Transport | None = None
        self.unfinished = b""
        """While there is a hold rule: the start of a line that has already been passed on."""
        self.read_all = False
        self._pauses: set[str] = set()
        self.reader = LineReader(self._framed, lambda: relay.end_framed(self), self._overlong)
        self.reader.transport = self
        self.pacer = Pacer(lambda data: relay.deliver(_Piece(self, data)))

    def throttle(self, reason: str, paused: bool) -> None:
        (self._pauses.add if paused else self._pauses.discard)(reason)
        if self.transport and not self.transport.is_closing() and not self.read_all:
            (self.transport.pause_reading if self._pauses else self.transport.resume_reading)()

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
        self.transport = cast(asyncio.Transport, transport)
        self.relay.end_connected(self)

    def data_received(self, data: bytes) -> None:
        self.relay.arrived(_Piece(self, data))

    def eof_received(self) -> bool:
        self.read_all = True
        self.relay.arrived(_Piece(self, b""))
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self.relay.arrived(_Piece(self, None))

    def _framed(self, data: bytes, eol: bool) -> None:
        record_line(self.relay.link, self.direction, data, eol)

    def _overlong(self, problem: str) -> None:
        self.relay.link.note("overlong", f"{_PARTIES[self.direction]} {problem}; it was passed on")


class _Piece(NamedTuple):
    origin: _End
    data: bytes | None
    """Empty for a half-close, and None once the socket has gone."""


class _Relay:
    def __init__(self, tap: "Tap") -> None:
        self.tap = tap
        self.link = Link(tap.journal, tap.system, "tap", self._check_frame)
        self.client, self.server = _End(self, "tx"), _End(self, "rx")
        self.client.other, self.server.other = self.server, self.client
        self.held = False
        self._waiting: deque[_Piece] = deque()
        self._waiting_bytes = 0
        self._ended: list[_End] = []
        self._framed: set[_End] = set()
        self._dialling: asyncio.Task[None] | None = None

    def end_connected(self, end: _End) -> None:
        if end is self.client:
            self.tap.relays[self.link.name] = self
            self._dialling = asyncio.create_task(self._dial())
        else:
            self.link.mark_connected(str(self.tap.target), tap=True)
            self.pump()

    def end_framed(self, end: _End) -> None:
        self._framed.add(end)
        if len(self._framed) == 2:
            by_server = self._ended[0] is self.server
            party = _PARTIES[self._ended[0].direction]
            self.link.mark_closed(f"{party} closed the connection", failed=by_server)
            self.tap.relays.pop(self.link.name, None)

    def arrived(self, piece: _Piece) -> None:
        if self.tap.rule or self._waiting or self.held or not self.server.transport:
            self._waiting.append(piece)
            self._waiting_bytes += len(piece.data or b"")
            self.pump()
        else:
            self._pass_on(piece)

    def pump(self, *, step: bool = False) -> None:
        """Pass on what is waiting, a line at a time. A step passes one, whatever the rule."""
        while self._waiting and self.server.transport and (step or not self.held):
            origin, data = piece = self._waiting.popleft()
            if data and (self.tap.rule or self.held):
                line, eol, rest = data.partition(b"\n")
                if eol and not step and self._stops_at(origin, origin.unfinished + line):
                    self._waiting.appendleft(piece)
                    break
                if rest:
                    self._waiting.appendleft(_Piece(origin, rest))
                origin.unfinished = b"" if eol else (origin.unfinished + line)[:MAX_LINE]
                piece = _Piece(origin, line + eol)
            self._waiting_bytes -= len(piece.data or b"")
            self._pass_on(piece)
            step = False
        for end in (self.client, self.server):
            end.throttle("held", self._waiting_bytes > MAX_HELD_BYTES)

    def abort(self) -> None:
        if self._dialling:
            self._dialling.cancel()
        for end in (self.client, self.server):
            end.pacer.clear()
            if end.transport:
                end.transport.abort()

    def _stops_at(self, origin: _End, line: bytes) -> bool:
        tap = self.tap
        frame = Frame(tap.journal.now(), tap.system, self.link.name, origin.direction, line)
        where = f"before {_PARTIES[origin.direction]}'s line"
        try:
            if tap.rule and tap.rule(frame, False):
                self._hold(f"{where}: {frame.text[:200]}")
        except UsageError as error:
            self._hold(f"{where}, which may match: {error}")
        return self.held

    def _check_frame(self, frame: Frame) -> None:
        """Ask the rule again: some things, such as a violation, are known only afterwards."""
        if self.tap.on_frame:
            self.tap.on_frame(frame)
        rule = self.tap.rule
        if not rule or frame.dir == "note" or self.held:
            return
        where = f"after {_PARTIES[frame.dir]}'s line"
        try:
            if rule(frame, True) and not rule(frame, False):
                self._hold(f"{where}: {frame.text[:200]}")
        except UsageError as error:
            self._hold(f"{where}, which may match: {error}")

    def _hold(self, where: str) -> None:
        self.held = True
        self.link.note("tap-held", f"held {where}")

    def _pass_on(self, piece: _Piece) -> None:
        origin, data = piece
        if data and self.tap.shape:
            origin.pacer.put(*self.tap.shape(self.link.name, origin.direction, data))
        elif origin.pacer:
            origin.pacer.put(Chunk(data) if data else partial(self.deliver, piece))
        else:
            self.deliver(piece)
            return
        origin.throttle("paced", origin.pacer.waiting > MAX_HELD_BYTES)

    def deliver(self, piece: _Piece) -> None:
        origin, data = piece
        if self.tap.shape or origin.pacer:
            origin.throttle("paced", origin.pacer.waiting > MAX_HELD_BYTES)
        onward = origin.other.transport
        assert onward
        if data:
            if not onward.is_closing():
                onward.write(data)
            origin.reader.feed(data)
            return
        first_sign = origin not in self._ended
        if first_sign:
            self._ended.append(origin)
        if data is None or len(self._ended) == 2:
            onward.close()
            if origin.transport:
                origin.transport.close()
        elif not onward.is_closing():
            try:
                onward.write_eof()
            except OSError:
                onward.close()
        if first_sign:
            origin.reader.feed_end()

    async def _dial(self) -> None:
        tap = self.tap
        try:
            async with asyncio.timeout(tap.timeout):
                await asyncio.get_running_loop().create_connection(lambda: self.server, *tap.target)
        except OSError as error:
            why = "no answer" if isinstance(error, TimeoutError) else explain(error)
            problem = f"cannot connect to {tap.target}: {why}"
            self.link.note("unreachable", problem, target=str(tap.target))
            tap.relays.pop(self.link.name)
            assert self.client.transport
            self.client.transport.close()


class Tap:
    """A listening relay. Each client's connection is a link, on which it sends `tx`."""

    def __init__(self, journal: Journal, system: str, target: Address, timeout: float) -> None:
        self.journal, self.system, self.target, self.timeout = journal, system, target, timeout
        self.address = Address("", 0)
        self.rule: HoldRule | None = None
        self.shape: Shaper | None = None
        """A line becomes a frame when its last piece has been passed on."""
        self.on_frame: OnFrame | None = None
        self.relays: dict[str, _Relay] = {}

    async def listen(self, address: Address) -> Address:
        with listening(*address):
            self._server = await asyncio.get_running_loop().create_server(
                lambda: _Relay(self).client, *address
            )
        bound = self.address = Address(address.host, self._server.sockets[0].getsockname()[1])
        if bound.port == self.target.port and self.target.host in (bound.host, "localhost"):
            self.close()
            raise UsageError(f"the tap would connect to itself at {bound}: use two different ports")
        return bound

    def stop_listening(self) -> None:
        self._server.close()

    def close(self) -> None:
        self.stop_listening()
        for relay in list(self.relays.values()):
            relay.abort()

    def held(self) -> list[str]:
        return [name for name, relay in self.relays.items() if relay.held]

    def hold_when(self, rule: HoldRule | None) -> None:
        self.rule = rule
        for name in [] if rule else self.held():
            self.release(name)

    def step(self, link: str) -> None:
        self.relays[link].pump(step=True)

    def release(self, link: str) -> None:
        relay = self.relays[link]
        relay.link.note("tap-released", "released")
        relay.pump(step=True)
        relay.held = False
        relay.pump()
