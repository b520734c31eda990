"""What SOAP's frames mean for the fleet."""

from dataclasses import dataclass, field
from http import HTTPStatus

from console.playerbots.fleet.bot import Order
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.orders.book import OrderBook
from console.playerbots.soap import protocol
from console.playerbots.soap.protocol import Command
from console.wire.frame import Frame, Mark

MAX_PLACES = 20_000
MAX_REASON = 200


@dataclass
class SoapChannel:
    """One link's command that awaits its reply."""

    orders: dict[int, Order] = field(default_factory=dict)
    command: Command | None = None
    seq: int = 0

    def sent(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        line = protocol.element(frame.data, "command") or ""
        self.command, self.seq = Command.parse(line), frame.seq
        if not self.command or self.command.kind not in protocol.REMEDIES:
            return Mark(routine=True)
        order = book.sent(self.command.subject, self.command.remedy, frame.t, gm=True)
        order.sent = line
        self.orders = {frame.seq: order}
        return None

    def received(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        command, self.command = self.command, None
        if command is None:
            return None
        text, ok = protocol.output(frame.data), frame.meta["status"] == HTTPStatus.OK
        order = self.orders.pop(self.seq, None)
        if text is None:
            if order:
                book.set_fate(order, "unknown", "the reply is in no known form")
            return Mark(self.seq, violation="the reply is in no known form")
        if not ok:
            if order:
                book.set_fate(order, "failed", _why_failed(command, text))
            # A listing ends by asking for accounts that do not exist.
            meant = command.kind == "account" and protocol.is_whole_listing(ok, text)
            return Mark(self.seq, "" if meant else _why_failed(command, text), routine=not order)
        if order:
            book.delivered(order, frame.t)
        else:
            _learn(fleet, command, text, frame.t)
        return Mark(self.seq, routine=not order)


def _learn(fleet: FleetRecord, command: Command, text: str, t: float) -> None:
    if command.kind == "account":
        fleet.identify(protocol.listed_characters(text), t, add=fleet.fills_itself)
    elif command.kind == "character" and (character := protocol.cached_character(text)):
        fleet.identify([character], t, add=False)
    elif command.kind == "info":
        fleet.info = protocol.server_info(text)
    elif command.kind == "places":
        fleet.places = sorted({*fleet.places, *protocol.places(text)})[:MAX_PLACES]


def _why_failed(command: Command, text: str) -> str:
    """Two remedies fail with no word of why, or with only their usage."""
    line = text.partition("\n")[0][:MAX_REASON]
    if "does not exist" in text or line.startswith("Error 40"):
        return next((each for each in text.split("\n") if "not exist" in each), line)[:MAX_REASON]
    reasons = {
        "unstuck": "the server refused it, as it does in combat and in flight",
        "refresh": "the server refused it: only a random bot that is online can be refreshed",
    }
    return reasons.get(command.kind) or line or "the server refused it"
