"""Cuts a tapped connection into HTTP messages, and after an upgrade into a WebSocket's."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from itertools import count

import h11
from websockets.frames import Frame as SocketFrame
from websockets.frames import Opcode
from websockets.protocol import OPEN, Protocol, Side

from console.tap.framing import ConnectionBarred, Framing, Message
from console.wire.frame import Direction, Party
from console.wire.lines import describe_size
from console.wire.link import Link
from console.wire.origins import OriginGuard
from console.wire.queries import mask_reply, mask_text, mask_url
from console.wire.web import MAX_BODY

Headers = Iterable[tuple[bytes, bytes]]
_LENGTHS = {b"content-length", b"transfer-encoding"}
# With the first two, what is said would be compressed. The last would wait for half a request.
_NOT_PASSED = {b"accept-encoding", b"sec-websocket-extensions", b"expect"}


@dataclass
class Talk:
    """What the two directions of one connection share."""

    link: Link
    guard: OriginGuard
    base_path: bytes
    base_query: str
    own_headers: dict[bytes, bytes]
    """`Host`, and any login, as the server must get them."""
    pending: deque[tuple[int, str]] = field(default_factory=deque)
    """The id and method of each request that has passed and has no reply."""
    ids: Iterator[int] = field(default_factory=lambda: count(1))
    upgraded: bool = False
    said_goodbye: bool = False


def _with_body(start: bytes, headers: Headers, body: bytes, *, sized: bool = True) -> bytes:
    lines = [start, *(b"%s: %s" % pair for pair in headers if pair[0].lower() not in _LENGTHS)]
    if sized or body:
        lines.append(b"Content-Length: %d" % len(body))
    return b"\r\n".join([*lines, b"", body])


def _refusal(status: HTTPStatus, why: str) -> ConnectionBarred:
    start = f"HTTP/1.1 {status.value} {status.phrase}".encode()
    headers = [(b"Content-Type", b"application/json"), (b"Connection", b"close")]
    reply = _with_body(start, headers, json.dumps({"detail": why}).encode())
    return ConnectionBarred("client", why, reply)


class _WebFraming(Framing):
    """Each HTTP message has a parser of its own, as a fault may lose or repeat the one before."""

    direction: Direction

    def __init__(self, talk: Talk) -> None:
        self._talk = talk
        self._parser: h11.Connection | None = None
        self._head: h11.Request | h11.Response | h11.InformationalResponse | None = None
        self._raw, self._body = bytearray(), bytearray()
        side = Side.SERVER if self.direction == "tx" else Side.CLIENT
        self._socket = Protocol(side, state=OPEN, max_size=MAX_BODY)
        self._opcode = Opcode.TEXT

    def cut(self, data: bytes) -> Iterator[Message]:
        while not self._talk.upgraded and (data or self._parser):
            parser = self._parser = self._parser or self._new_parser()
            self._raw += data
            try:
                if not self._completes(parser, data):
                    return
            except h11.ProtocolError as error:
                yield from self._unreadable(mask_text(str(error))[:120])
                return
            data = parser.trailing_data[0]
            raw, body = bytes(self._raw[: len(self._raw) - len(data)]), bytes(self._body)
            self._parser, self._raw, self._body = None, bytearray(), bytearray()
            yield self._message(raw, body)
        if data:
            yield from self._socket_messages(data)

    def passed(self, message: Message) -> None:
        if message.wrap:
            data = mask_reply(message.meta.get("status", 0), message.data)
            self._talk.link.record(self.direction, data, **message.meta)

    def _new_parser(self) -> h11.Connection:
        raise NotImplementedError

    def _message(self, raw: bytes, body: bytes) -> Message:
        raise NotImplementedError

    def _unreadable(self, why: str) -> Iterator[Message]:
        raise NotImplementedError

    def _completes(self, parser: h11.Connection, data: bytes) -> bool:
        parser.receive_data(data)
        if len(self._raw) > MAX_BODY:
            raise h11.RemoteProtocolError(f"it is over {describe_size(MAX_BODY)}")
        while True:
            match event := parser.next_event():
                case h11.Request() | h11.Response():
                    self._head = event
                case h11.InformationalResponse():
                    self._head = event
                    return True
                case h11.Data():
                    self._body += event.data
                case _:
                    return isinstance(event, h11.EndOfMessage)

    def _socket_messages(self, data: bytes) -> Iterator[Message]:
        socket, masked = self._socket, self.direction == "tx"
        socket.receive_data(data)
        # It would answer pings, but the other side does.
        socket.data_to_send()
        for frame in socket.events_received():
            assert isinstance(frame, SocketFrame)
            if frame.opcode not in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                self._talk.said_goodbye |= frame.opcode is Opcode.CLOSE
                yield Message(frame.serialize(mask=masked))
                continue
            if frame.opcode is not Opcode.CONT:
                self._opcode, self._body = frame.opcode, bytearray()
            self._body += frame.data
            if frame.fin:
                body, wrap = bytes(self._body), partial(_socket_frame, self._opcode, masked)
                yield Message(wrap(body), body, {"websocket": True}, wrap)
        if socket.parser_exc:
            party: Party = "client" if masked else "server"
            raise ConnectionBarred(
                party, f"the {party}'s WebSocket cannot be read: {socket.parser_exc}"
            )


def _socket_frame(opcode: Opcode, masked: bool, data: bytes) -> bytes:
    return SocketFrame(opcode, data).serialize(mask=masked)


class Requests(_WebFraming):
    direction = "tx"

    def passed(self, message: Message) -> None:
        if "method" in (meta := message.meta):
            number = next(self._talk.ids)
            self._talk.pending.append((number, meta["method"]))
            message = message._replace(meta={"id": number, **meta})
        super().passed(message)

    def _new_parser(self) -> h11.Connection:
        return h11.Connection(h11.SERVER)

    def _message(self, raw: bytes, body: bytes) -> Message:
        talk, head = self._talk, self._head
        assert isinstance(head, h11.Request)
        named = {name: value.decode("latin-1") for name, value in head.headers}
        if why := talk.guard.refusal(named.get(b"origin"), named.get(b"host")):
            raise _refusal(HTTPStatus.FORBIDDEN, why)
        left_out = _NOT_PASSED | {name.lower() for name in talk.own_headers}
        kept = [pair for pair in head.headers.raw_items() if pair[0].lower() not in left_out]
        target = talk.base_path + head.target
        if talk.base_query:
            target += (b"&" if b"?" in target else b"?") + talk.base_query.encode()
        start = b"%s %s HTTP/%s" % (head.method, target, head.http_version)
        sized = any(name in _LENGTHS for name, _ in head.headers)
        wrap = partial(_with_body, start, [*talk.own_headers.items(), *kept], sized=sized)
        meta = {"method": head.method.decode(), "path": mask_url(head.target.decode())}
        return Message(wrap(body), body, meta, wrap)

    def _unreadable(self, why: str) -> Iterator[Message]:
        # It cannot be checked, so it must not pass.
        raise _refusal(HTTPStatus.BAD_REQUEST, f"This is no whole HTTP request ({why})")


class Replies(_WebFraming):
    direction = "rx"
    _unread = False

    @property
    def expects_more(self) -> bool:  # type: ignore[override]
        talk = self._talk
        return not talk.said_goodbye if talk.upgraded else bool(talk.pending)

    def cut(self, data: bytes) -> Iterator[Message]:
        if not self._unread:
            yield from super().cut(data)
        elif data:
            yield Message(data)

    def _new_parser(self) -> h11.Connection:
        parser, pending = h11.Connection(h11.CLIENT), self._talk.pending
        # A parser must know the method, and takes a 101 only after an offer.
        offer = [("host", "tap"), ("connection", "upgrade"), ("upgrade", "websocket")]
        method = "HEAD" if pending and pending[0][1] == "HEAD" else "GET"
        parser.send(h11.Request(method=method, target="/", headers=offer))
        parser.send(h11.EndOfMessage())
        return parser

    def _message(self, raw: bytes, body: bytes) -> Message:
        talk, head = self._talk, self._head
        assert isinstance(head, h11.Response | h11.InformationalResponse)
        talk.upgraded = head.status_code == HTTPStatus.SWITCHING_PROTOCOLS
        if head.status_code < HTTPStatus.OK and not talk.upgraded:
            return Message(raw)
        number = talk.pending.popleft()[0] if talk.pending else 0
        start = b"HTTP/%s %d %s" % (head.http_version, head.status_code, head.reason)
        wrap = partial(_with_body, start, head.headers.raw_items(), sized=not talk.upgraded)
        return Message(raw, body, {"id": number, "status": head.status_code}, wrap)

    def _unreadable(self, why: str) -> Iterator[Message]:
        text = f"this is no whole HTTP reply ({why}); the rest passes unread"
        self._talk.link.note("unreadable", text, failed=True, party="server")
        self._unread = True
        yield Message(bytes(self._raw))
