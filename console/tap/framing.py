"""How a tap cuts one direction of a connection into messages, and makes frames of them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from console.wire.frame import Direction, Party
from console.wire.lines import LineReader, Throttle
from console.wire.link import Link
from console.wire.tcp import record_line

PARTIES = {"tx": "the client", "rx": "the server"}


class Message(NamedTuple):
    wire: bytes
    """What goes to the other side."""
    data: bytes = b""
    meta: Mapping[str, Any] = {}
    wrap: Callable[[bytes], bytes] | None = None
    """Makes `wire` for other `data`. Without it the bytes are no message, and always pass."""
    last: bool = False
    """Whether these bytes end an HTTP message, of which `data` is then the whole body."""


END = Message(b"")
"""Stands for the end of the stream."""


class ConnectionBarred(Exception):
    """The connection cannot go on. `reply` is the last that the client hears."""

    def __init__(self, party: Party, why: str, reply: bytes = b"") -> None:
        super().__init__(why)
        self.party, self.reply = party, reply


class Framing:
    @property
    def expects_more(self) -> bool:
        """Whether the server's closing now would be a failure."""
        return True

    @property
    def owes_reply(self) -> bool:
        """Whether the server is known to have a request that it has not answered."""
        return False

    @property
    def farewell(self) -> Mapping[str, Any]:
        """Facts for the `closed` note, if a party has said why it closes."""
        return {}

    def lets_through(self, data: bytes) -> bool:
        """Whether these bytes may pass uncut, as nothing is to be held or spoiled."""
        return False

    def cut(self, data: bytes) -> Iterator[Message]:
        """The messages that these bytes complete. No bytes means the end of the stream."""
        raise NotImplementedError

    def written(self, data: bytes) -> None:
        """These bytes have gone to the other side."""

    def passed(self, message: Message) -> None:
        """All of this message has gone."""

    def end(self, then: Callable[[], None]) -> None:
        """Call `then` once all that has gone is in the journal."""
        then()


def closing_words(facts: Mapping[str, Any]) -> str:
    reason = f": {facts['close_reason']}" if facts["close_reason"] else ""
    return f"the {facts['party']} closed the WebSocket with the code {facts['code']}{reason}"


def _with_line_end(line: bytes) -> bytes:
    return line + b"\n"


class Lines(Framing):
    """Lines become frames after they have passed, which keeps the tap's delay small."""

    def __init__(self, link: Link, direction: Direction, source: Throttle, max_line: int) -> None:
        self._link, self._direction, self._max_line = link, direction, max_line
        self._reader = LineReader(self._framed, self._ended, self._overlong, max_line)
        self._reader.transport = source
        self._unfinished = bytearray()
        self._begun = False
        """The start of the present line has passed already."""

    def lets_through(self, data: bytes) -> bool:
        if not self._unfinished:
            self._begun = not data.endswith(b"\n")
        return not self._unfinished

    def cut(self, data: bytes) -> Iterator[Message]:
        *lines, rest = data.split(b"\n")
        for end in lines:
            line, begun = bytes(self._unfinished + end), self._begun
            self._unfinished, self._begun = bytearray(), False
            yield Message(line + b"\n", line, {}, None if begun else _with_line_end)
        self._unfinished += rest
        if self._unfinished and (not data or len(self._unfinished) > self._max_line):
            start, self._unfinished, self._begun = bytes(self._unfinished), bytearray(), True
            yield Message(start)

    def written(self, data: bytes) -> None:
        self._reader.feed(data)

    def end(self, then: Callable[[], None]) -> None:
        self._then = then
        self._reader.feed_end()

    def _framed(self, data: bytes, eol: bool) -> None:
        record_line(self._link, self._direction, data, eol)

    def _ended(self) -> None:
        self._then()

    def _overlong(self, problem: str) -> None:
        self._link.note("overlong", f"{PARTIES[self._direction]} {problem}; it was passed on")
