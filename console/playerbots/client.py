"""An asyncio client for the playerbots port, stock or extended."""

import asyncio
import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Self

from console.errors import LinkError, QuarterdeckError, Timeout
from console.playerbots import protocol
from console.playerbots.options import DEFAULT_PORT
from console.playerbots.orders import guards, syntax
from console.playerbots.port.replies import Decoded, Refusal, State, Strategies, decode
from console.playerbots.protocol import Conversation, Exchange, Request
from console.wire.address import parse_address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.tcp import LineLink

__all__ = ["PlayerbotsClient", "Refusal", "Refused", "Reply"]


class Refused(QuarterdeckError):
    """The server answered with one of its errors."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(protocol.refusal_text(refusal))
        self.refusal = refusal


@dataclass(frozen=True)
class Reply:
    """The answer to one request. `data` is all of it, less its last LF."""

    request: Request
    data: bytes

    @property
    def text(self) -> str:
        """The reply as text; a byte that is not UTF-8 becomes U+FFFD."""
        return self.data.decode("utf-8", "replace")

    @property
    def value(self) -> Decoded:
        """The reply as a typed value, which is a `Refusal` for an error. It never raises."""
        return decode(self.request.query, self.data)


class PlayerbotsClient:
    """One connection to the command port.

    Requests beyond the server's buffer wait here, and none is ever repeated. Each call
    that waits raises `LinkError` if the server is lost, or `Timeout` if it stays silent.
    """

    def __init__(
        self, address: str, *, timeout: float = 10, journal: Journal | None = None
    ) -> None:
        """`address` is `host:port`. `timeout` is for one reply, and `journal` gets the frames."""
        self._address = parse_address(address, DEFAULT_PORT)
        self._timeout = timeout
        self.link = LineLink(journal or Journal(2**14), "playerbots", on_frame=self._on_frame)
        self.link.acknowledges_at_once = True
        self._conversation = Conversation()
        self._token = random.getrandbits(24)
        self._held: deque[tuple[bytes, bool]] = deque()
        # One entry for each request, sent or held; None where nobody waits for the reply.
        self._waiters: deque[asyncio.Future[Reply] | None] = deque()
        self._watchdog: asyncio.TimerHandle | None = None
        self._waiting_since = 0.0
        self._timed_out = False

    async def connect(self) -> None:
        """Open the connection, or raise `LinkError`. `async with` does this and `close`."""
        await self.link.connect(self._address, self._timeout)

    def close(self) -> None:
        """Close the connection. Calls that still wait raise `LinkError`."""
        self.link.close()

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    async def request(self, line: str) -> Reply:
        """Send one line as it stands, and return its reply.

        An error reply is a `Refusal` in `Reply.value`. A line break or NUL raises `UsageError`,
        and so does a `wipe` that could crash the server.
        """
        request = Request.parse(protocol.encode(line))
        if syntax.wipes(request.order):
            await guards.require_master(request.bot, partial(self._look, request.bot))
        return await self.submit([line], routine=False)

    async def query(self, query: str, bot: str | int) -> Decoded:
        """The typed answer to a query about a bot, by name or GUID. An error raises `Refused`."""
        return await self._accepted(protocol.query_line(query, str(bot)))

    async def order(self, bot: str, master: str, order: str) -> None:
        """Deliver an order in `master`'s name, in the form that the server needs.

        Delivered is not yet obeyed. An error reply raises `Refused`, and a `wipe` that could
        crash the server `UsageError`.
        """
        syntax.wipes(order)
        for index, text in enumerate(syntax.prepare(order)):
            if index:
                await asyncio.sleep(syntax.SPACING)
            await self._accepted(protocol.order_line(bot, master, text))

    async def is_extended(self) -> bool:
        """Whether the server takes names and orders; a stock one takes only queries by GUID."""
        reply = await self.request(protocol.PROBE)
        value = reply.value
        if isinstance(value, Refusal) and value.error == "unreadable":
            self._give_up(f"is not a playerbots server: it said {reply.text[:40]!r}")
            raise LinkError(self.link.reason)
        return value != Refusal("invalid guid")

    def submit(self, lines: Sequence[str], routine: bool = True) -> "asyncio.Future[Reply]":
        """Send lines in order, in as few writes as may be. The future is the last one's reply.

        The Wire tab can hide `routine` queries, such as polls.
        """
        encoded = [protocol.encode(line) for line in lines]
        for line in encoded:
            if line.startswith(b"cmd,"):
                syntax.wipes(Request.parse(line).order)
        if self.link.closed:
            raise LinkError(self.link.reason)
        waiter: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        if not self._waiters:
            self._waiting_since = self.link.journal.now()
        self._held.extend((line, routine) for line in encoded)
        self._waiters.extend([None] * (len(encoded) - 1) + [waiter])
        try:
            self._send_held()
        except LinkError:
            waiter.cancel()
            raise
        if not self._watchdog:
            self._check_time()
        return waiter

    async def _look(self, bot: str) -> guards.Look:
        lines = (protocol.query_line(query, bot) for query in guards.MASTER_QUERIES)
        state, active, trace = await asyncio.gather(*(self.submit([line]) for line in lines))
        match state.value, active.value, trace.value:
            case State(name), Strategies(names), action if not isinstance(action, Refusal):
                return name, names, trace.text
        return "", [], ""

    async def _accepted(self, line: str) -> Decoded:
        value = (await self.request(line)).value
        if isinstance(value, Refusal):
            raise Refused(value)
        return value

    def _send_held(self) -> None:
        room = protocol.MAX_IN_FLIGHT - self._conversation.in_flight
        lines: list[tuple[bytes, bool]] = []
        while self._held:
            self._token = (self._token + 1) % 2**24
            sync = b"%s%06x" % (protocol.SYNC, self._token)
            room -= len(self._held[0][0]) + len(sync) + 2
            if room < 0:
                break
            line, routine = self._held.popleft()
            lines += ((line, routine), (sync, routine))
        for routine, run in groupby(lines, key=lambda entry: entry[1]):
            self.link.send(*(line for line, _ in run), **({} if routine else {"by_hand": True}))

    def _on_frame(self, frame: Frame) -> None:
        if frame.dir == "tx":
            self._conversation.sent(frame.data, frame.seq)
        elif frame.dir == "rx" and frame.meta.get("eol", True):
            exchange = self._conversation.received(frame.data)
            if exchange is None:
                self._give_up(f"is not a playerbots server: it sent {frame.text[:40]!r} unasked")
            elif exchange.overlong:
                self._give_up("sent a reply longer than 1 MiB")
            elif exchange.done:
                self._answered(exchange, frame.t)
        elif frame.kind == "closed":
            self._fail_waiters(frame.text)

    def _answered(self, exchange: Exchange, now: float) -> None:
        self._waiting_since = now
        waiter = self._waiters.popleft()
        if waiter and not waiter.done():
            waiter.set_result(Reply(exchange.request, bytes(exchange.reply or b"")))
        # Refilling at half empty makes a few large writes, where each reply would make one.
        if self._held and self._conversation.in_flight <= protocol.MAX_IN_FLIGHT // 2:
            try:
                self._send_held()
            except LinkError as error:
                self.link.close(f"lost {self._address}: {error}", failed=True)

    def _check_time(self) -> None:
        self._watchdog = None
        left = self._waiting_since + self._timeout - self.link.journal.now()
        if self._waiters and left > 0:
            self._watchdog = asyncio.get_running_loop().call_later(left, self._check_time)
        elif self._waiters:
            self._timed_out = True
            self._give_up(f"did not answer in {self._timeout:g} s")

    def _give_up(self, why: str) -> None:
        self.link.close(f"{self._address} {why}", failed=True)

    def _fail_waiters(self, reason: str) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        for waiter in self._waiters:
            if waiter and not waiter.done():
                waiter.set_exception((Timeout if self._timed_out else LinkError)(reason))
        self._waiters.clear()
        self._held.clear()
