"""Cuts a tapped connection into HTTP messages, and after an upgrade into a WebSocket's.

Bytes pass as they come, but for a request's head, which is checked and rewritten. Only while a hold
or a fault is set does a message wait for its end. Its frame is made when all of it has passed.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import Any

import h11

from console.tap.framing import ConnectionBarred, Framing, Message
from console.tap.websocket_framing import SocketCutter
from console.wire.frame import Direction, Party
from console.wire.headers import recorded
from console.wire.lines import describe_size
from console.wire.link import Link
from console.wire.origins import OriginGuard
from console.wire.queries import mask_reply, mask_text, mask_url
from console.wire.web import MAX_BODY, closing_facts

Headers = Iterable[tuple[bytes, bytes]]
_LENGTHS = {b"content-length", b"transfer-encoding"}
_COMPRESSING = {b"accept-encoding", b"sec-websocket-extensions"}
_CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"


@dataclass
class Talk:
    """What the two directions of one connection share."""

    link: Link
    guard: OriginGuard
    tell_client: Callable[[bytes], object]
    wants_whole: Callable[[], object]
    """Whether a message must wait for its end, because it may be held or spoiled."""
    base_path: bytes = b""
    base_query: str = ""
    own_headers: Mapping[bytes, bytes] = field(default_factory=dict)
    """`Host`, and any login, as the server must get them."""
    pending: deque[tuple[int, str]] = field(default_factory=deque)
    """The id and method of each request that has begun to pass, and whose reply has not come."""
    unanswered: int = 0
    """Requests whose reply has not passed."""
    record_request: Callable[[], object] | None = None
    """Makes the frame of a request whose body is still passing, for a reply that does not wait."""
    ids: Iterator[int] = field(default_factory=lambda: count(1))
    upgraded: bool = False
    farewell: dict[str, Any] = field(default_factory=dict)


def _head(start: bytes, headers: Headers) -> bytes:
    return b"\r\n".join([start, *(b"%s: %s" % pair for pair in headers), b"", b""])


def with_body(start: bytes, headers: Headers, body: bytes, *, sized: bool = True) -> bytes:
    kept = [pair for pair in headers if pair[0].lower() not in _LENGTHS]
    length = [(b"Content-Length", b"%d" % len(body))] if sized or body else []
    return _head(start, kept + length) + body


def _refusal(status: HTTPStatus, why: str) -> ConnectionBarred:
    start = f"HTTP/1.1 {status.value} {status.phrase}".encode()
    headers = [(b"Content-Type", b"application/json"), (b"Connection", b"close")]
    return ConnectionBarred(
        "client", why, with_body(start, headers, json.dumps({"detail": why}).encode())
    )


@dataclass
class _Arriving:
    """One HTTP message so far. Each has a parser of its own, as a fault may lose the one before."""

    parser: h11.Connection
    whole: bool
    head: h11.Request | h11.Response | h11.InformationalResponse | None = None
    head_size: int = 0
    kept: bytearray = field(default_factory=bytearray)
    """The bytes that have not been given on."""
    body: bytearray = field(default_factory=bytearray)
    begun: bool = False
    """Some of it has been given on."""

    def completed_by(self, data: bytes) -> bool:
        self.kept += data
        self.parser.receive_data(data)
        while True:
            match event := self.parser.next_event():
                case h11.Request() | h11.Response() | h11.InformationalResponse():
                    self.head = event
                    self.head_size = len(self.kept) - len(self.parser.trailing_data[0])
                    if isinstance(event, h11.InformationalResponse):
                        return True
                case h11.Data():
                    self.body += event.data
                    if len(self.body) > MAX_BODY:
                        raise h11.RemoteProtocolError(f"it is over {describe_size(MAX_BODY)}")
                case _:
                    return isinstance(event, h11.EndOfMessage)

    def take(self, all_but: int = 0) -> bytes:
        taken = bytes(self.kept[: len(self.kept) - all_but])
        self.kept.clear()
        return taken


class _WebFraming(Framing):
    direction: Direction
    party: Party

    def __init__(self, talk: Talk) -> None:
        self._talk = talk
        self._arriving: _Arriving | None = None
        self._socket = SocketCutter(self.party, partial(self._stop_reading, "WebSocket message"))
        self._unread = False

    @property
    def farewell(self) -> Mapping[str, Any]:
        return self._talk.farewell

    def cut(self, data: bytes) -> Iterator[Message]:
        talk, at_end = self._talk, not data
        while not (talk.upgraded or self._unread) and (data or self._arriving):
            arriving = self._arriving or _Arriving(self._new_parser(), bool(talk.wants_whole()))
            self._arriving = None
            try:
                complete = arriving.completed_by(data)
            except h11.ProtocolError as error:
                yield from self._unreadable(arriving, mask_text(str(error))[:120])
                return
            if not complete:
                self._arriving = arriving
                yield from self._part(arriving)
                return
            data = arriving.parser.trailing_data[0]
            yield self._message(arriving, arriving.take(len(data)))
        if self._unread:
            yield from [Message(data)] if data else []
        elif talk.upgraded and (data or at_end):
            yield from self._socket.cut(data)
            if self._socket.close and not talk.farewell:
                talk.farewell = closing_facts(self.party, self._socket.close)

    def passed(self, message: Message) -> None:
        if "websocket" in message.meta:
            self._talk.link.record(self.direction, message.data, **message.meta)

    def _stop_reading(self, what: str, why: str) -> None:
        self._unread = True
        text = f"this is no whole {what} ({why}); the rest passes unread"
        self._talk.link.note("unreadable", text, failed=True, party=self.party)

    def _new_parser(self) -> h11.Connection:
        raise NotImplementedError

    def _part(self, arriving: _Arriving) -> Iterator[Message]:
        """What may pass of a message that has not ended."""
        raise NotImplementedError

    def _message(self, arriving: _Arriving, raw: bytes) -> Message:
        """A message that has ended. `raw` is what is left to pass of it."""
        raise NotImplementedError

    def _unreadable(self, arriving: _Arriving, why: str) -> Iterator[Message]:
        raise NotImplementedError


class Requests(_WebFraming):
    direction, party = "tx", "client"

    def passed(self, message: Message) -> None:
        talk, meta = self._talk, message.meta
        if "method" in meta:
            number = next(talk.ids)
            talk.pending.append((number, meta["method"]))
            talk.unanswered += 1
            self._body = message.data
            talk.record_request = partial(self._record, {"id": number, **meta})
        if message.last and talk.record_request:
            self._body = message.data
            talk.record_request()
        super().passed(message)

    def _record(self, meta: Mapping[str, Any]) -> None:
        self._talk.record_request = None
        self._talk.link.record("tx", self._body, **meta)

    def _new_parser(self) -> h11.Connection:
        return h11.Connection(h11.SERVER)

    def _part(self, arriving: _Arriving) -> Iterator[Message]:
        if not arriving.head:
            return
        if arriving.begun:
            yield from () if arriving.whole else [Message(arriving.take())]
            return
        start, headers, meta = self._rewritten(arriving)
        arriving.begun = True
        if not arriving.whole:
            wire = _head(start, headers) + arriving.take()[arriving.head_size :]
            yield Message(wire, bytes(arriving.body), meta)
        elif arriving.parser.they_are_waiting_for_100_continue:
            self._talk.tell_client(_CONTINUE)

    def _message(self, arriving: _Arriving, raw: bytes) -> Message:
        body = bytes(arriving.body)
        if arriving.begun and not arriving.whole:
            return Message(raw, body, last=True)
        start, headers, meta = self._rewritten(arriving)
        sized = any(name.lower() in _LENGTHS for name, _ in headers)
        unexpecting = [pair for pair in headers if pair[0].lower() != b"expect"]
        wrap = partial(with_body, start, unexpecting, sized=sized)
        wire = wrap(body) if arriving.whole else _head(start, headers) + raw[arriving.head_size :]
        return Message(wire, body, meta, wrap, last=True)

    def _rewritten(
        self, arriving: _Arriving
    ) -> tuple[bytes, list[tuple[bytes, bytes]], dict[str, object]]:
        """The first line and headers for the server, and the facts for the frame."""
        talk, head = self._talk, arriving.head
        assert isinstance(head, h11.Request)
        named = {name: value.decode("latin-1") for name, value in head.headers}
        if why := talk.guard.refusal(named.get(b"origin"), named.get(b"host")):
            raise _refusal(HTTPStatus.FORBIDDEN, why)
        left_out = _COMPRESSING | {name.lower() for name in talk.own_headers}
        kept = [pair for pair in head.headers.raw_items() if pair[0].lower() not in left_out]
        target = talk.base_path + head.target
        if talk.base_query:
            target += (b"&" if b"?" in target else b"?") + talk.base_query.encode()
        meta: dict[str, object] = {"method": head.method.decode()}
        meta["path"] = mask_url(head.target.decode())
        meta["headers"] = recorded(head.headers.raw_items())
        start = b"%s %s HTTP/%s" % (head.method, target, head.http_version)
        return start, [*talk.own_headers.items(), *kept], meta

    def _unreadable(self, arriving: _Arriving, why: str) -> Iterator[Message]:
        self._talk.unanswered -= arriving.begun and not arriving.whole
        # It cannot be checked, so it must not pass.
        raise _refusal(HTTPStatus.BAD_REQUEST, f"This is no whole HTTP request ({why})")


class Replies(_WebFraming):
    direction, party = "rx", "server"

    @property
    def expects_more(self) -> bool:
        return self._talk.upgraded or self.owes_reply

    @property
    def owes_reply(self) -> bool:
        return self._talk.unanswered > 0

    def passed(self, message: Message) -> None:
        talk = self._talk
        if message.last:
            if talk.record_request and not talk.pending:
                talk.record_request()
            talk.unanswered = max(talk.unanswered - 1, 0)
            talk.link.record("rx", mask_reply(message.meta["status"], message.data), **message.meta)
        super().passed(message)

    def _new_parser(self) -> h11.Connection:
        parser, pending = h11.Connection(h11.CLIENT), self._talk.pending
        # A parser must know the method, and takes a 101 only after an offer.
        offer = [("host", "tap"), ("connection", "upgrade"), ("upgrade", "websocket")]
        method = "HEAD" if pending and pending[0][1] == "HEAD" else "GET"
        parser.send(h11.Request(method=method, target="/", headers=offer))
        parser.send(h11.EndOfMessage())
        return parser

    def _part(self, arriving: _Arriving) -> Iterator[Message]:
        if not arriving.whole:
            arriving.begun = True
            yield Message(arriving.take())

    def _message(self, arriving: _Arriving, raw: bytes) -> Message:
        talk, head = self._talk, arriving.head
        assert isinstance(head, h11.Response | h11.InformationalResponse)
        talk.upgraded = head.status_code == HTTPStatus.SWITCHING_PROTOCOLS
        if head.status_code < HTTPStatus.OK and not talk.upgraded:
            return Message(raw)
        headers = head.headers.raw_items()
        number = talk.pending.popleft()[0] if talk.pending else 0
        meta = {"id": number, "status": head.status_code, "headers": recorded(headers)}
        start = b"HTTP/%s %d %s" % (head.http_version, head.status_code, head.reason)
        wrap = partial(with_body, start, headers, sized=not talk.upgraded)
        return Message(raw, bytes(arriving.body), meta, None if arriving.begun else wrap, last=True)

    def _unreadable(self, arriving: _Arriving, why: str) -> Iterator[Message]:
        self._stop_reading("HTTP reply", why)
        yield Message(arriving.take())
