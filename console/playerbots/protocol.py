"""Requests, and where each reply ends.

A reply may be empty or span lines, so the client follows every request with a comma-free sync
line. The server refuses that line, and its refusal marks the end of the reply.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from console.errors import UsageError
from console.playerbots.port.replies import Refusal

STOCK_QUERIES = (
    *("hp", "state", "position", "target", "tpos", "movement"),
    *("strategy", "action", "values", "travel", "budget"),
)
EXTENDED_QUERIES = ("stats", "who", "los", "quests", "inventory", "spells")
QUERIES = STOCK_QUERIES + EXTENDED_QUERIES

PROBE = "cmd,"
SYNC = b"sync-"
_SYNC_REFUSED = b"invalid request: " + SYNC
# A longer read overruns the real server's buffer.
MAX_IN_FLIGHT = 1024
MAX_REQUEST = 1000
MAX_NAME = 48
MAX_REPLY = 1 << 20
MAX_PENDING = 4096

EXPLANATIONS = {
    "bot not found": "no bot of that name is online",
    "not a bot": "that player is a person, not a bot",
    "master not found": "the master is not online",
    "invalid guid": "a stock server knows only the GUIDs of random bots that are online",
    "invalid command": "the server has no such query",
    "invalid request": "a request is QUERY,BOT",
    "usage": "an order is cmd,BOT,MASTER,ORDER",
    "unreadable": "the reply is in no known form",
    "no answer": "it ignores whispers: is the account a GM, and the command prefix right?",
}


def refusal_text(refused: Refusal) -> str:
    return f"{refused.error}: {EXPLANATIONS.get(refused.error, refused.detail)}"


def explain_words(error: str) -> str:
    """One of the errors above with its meaning; any other text as it is."""
    return refusal_text(Refusal(error)) if error in EXPLANATIONS else error


def encode(request: str) -> bytes:
    """The request's bytes, less the LF."""
    if re.search("[\r\n\0]", request):
        raise UsageError(f"{request[:60]!r} holds a line break or NUL, which cannot be sent")
    data = request.encode("utf-8", "replace")
    if len(data) > MAX_REQUEST:
        raise UsageError(f"a request may have {MAX_REQUEST} bytes, and this has {len(data)}")
    return data


def checked_name(name: str) -> str:
    """A bot's or master's name, or a GUID, that is safe to put in a request."""
    if re.search("[\r\n]", name):
        raise UsageError(f"the name {name[:MAX_NAME]!r} holds a line break")
    if not name or len(name) > MAX_NAME or "," in name or not name.isprintable():
        raise UsageError(
            f"{name[:MAX_NAME]!r} is not a name: "
            f"it needs 1 to {MAX_NAME} characters, and no comma or control character"
        )
    return name


def is_guid(name: str) -> bool:
    return name.isascii() and name.isdigit()


def is_sync(line: bytes) -> bool:
    return line.startswith(SYNC) and b"," not in line


def query_line(query: str, bot: str) -> str:
    return f"{query},{checked_name(bot)}"


def order_line(bot: str, master: str, order: str) -> str:
    return f"cmd,{checked_name(bot)},{checked_name(master)},{order}"


class Request(NamedTuple):
    """One line to the port. `query` is `cmd` for an order; otherwise `order` is empty."""

    query: str
    bot: str = ""
    master: str = ""
    order: str = ""

    @classmethod
    def parse(cls, line: bytes) -> "Request":
        text = line.decode("utf-8", "replace")
        return cls(*text.split(",", 3 if text.startswith("cmd,") else 1))


@dataclass(slots=True)
class Exchange:
    """A request that was sent, and as much of its reply as has come."""

    request: Request
    seq: int
    size: int
    sync: bytes = b""
    sync_seq: int = 0
    reply: bytearray | None = None
    done: bool = False
    routine: bool = False

    @property
    def overlong(self) -> bool:
        return len(self.reply or b"") > MAX_REPLY


@dataclass
class Conversation:
    """Matches the lines of one connection to its requests.

    With sync lines this is exact. Somebody else's client may send none, and then the end of a
    reply is judged by its shape.
    """

    pending: deque[Exchange] = field(default_factory=deque)
    in_flight: int = 0
    echoes_sync: bool = False

    def sent(self, line: bytes, seq: int) -> Exchange:
        self.in_flight += len(line) + 1
        if is_sync(line) and self.pending and not self.pending[-1].sync:
            exchange = self.pending[-1]
            exchange.sync, exchange.sync_seq = line, seq
            exchange.size += len(line) + 1
            return exchange
        if len(self.pending) >= MAX_PENDING:
            self.in_flight -= self.pending.popleft().size
        self.pending.append(Exchange(Request.parse(line[:MAX_IN_FLIGHT]), seq, len(line) + 1))
        return self.pending[-1]

    def received(self, line: bytes) -> Exchange | None:
        """The exchange that the line belongs to, or None if nothing was asked."""
        if not self.pending:
            return None
        exchange = self.pending[0]
        if exchange.sync and self._answers_sync(exchange, line):
            exchange.done = True
        elif exchange.sync and exchange.request.bot and line.startswith(_SYNC_REFUSED):
            # The stream was joined in the middle: all of that answered an earlier request.
            exchange.reply = None
        else:
            if exchange.reply is None:
                exchange.reply = bytearray(line)
            elif not exchange.overlong:
                exchange.reply += b"\n" + line
            exchange.done = not exchange.sync and _looks_whole(exchange, line)
        if exchange.done:
            self.in_flight -= self.pending.popleft().size
        return exchange

    def _answers_sync(self, exchange: Exchange, line: bytes) -> bool:
        if not line.startswith(b"invalid request"):
            return False
        if line.endswith(exchange.sync):
            self.echoes_sync = True
            return True
        # Not every server repeats the token. The first line is always the request's own reply.
        unechoed = not self.echoes_sync and not line.startswith(_SYNC_REFUSED)
        return unechoed and exchange.reply is not None


def _looks_whole(exchange: Exchange, line: bytes) -> bool:
    reply = exchange.reply or b""
    if exchange.overlong:
        return True
    if exchange.request.query == "budget" and b"free to use" in reply[:80]:
        return not line
    if exchange.request.query == "values":
        # A raw byte of 10 breaks the line just after its key.
        return not line.endswith(b"=")
    return True
