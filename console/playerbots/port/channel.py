"""What the command port's frames mean for the fleet."""

from dataclasses import dataclass, field

from console.playerbots import protocol
from console.playerbots.fleet.bot import Fate, Order
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.orders import syntax
from console.playerbots.orders.book import OrderBook
from console.playerbots.port.replies import Decoded, Refusal, decode, refusal
from console.playerbots.protocol import Conversation, Exchange, Request
from console.wire.frame import Frame, Mark

ABSENT = ("bot not found", "not a bot", "invalid guid")
_ROUTINE = Mark(routine=True)


@dataclass
class PortChannel:
    """One connection, and its orders that await their `ok`, by the `seq` that sent them."""

    conversation: Conversation = field(default_factory=Conversation)
    orders: dict[int, Order] = field(default_factory=dict)
    tapped: bool = False
    whole: bool = False
    """Whether it was seen from its start."""

    def sent(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        exchange = self.conversation.sent(frame.data, frame.seq)
        request = exchange.request
        if exchange.seq == frame.seq:
            deliberate = request.query in ("cmd", "values") or "by_hand" in frame.meta
            exchange.routine = not (deliberate or self.tapped)
            if request.order:
                self._order_sent(fleet, book, request, frame)
        if self.tapped:
            if b"\r" in frame.data or b"\0" in frame.data:
                return Mark(violation="the server takes CR as part of a name, and stops at NUL")
            if self.conversation.in_flight > protocol.MAX_IN_FLIGHT:
                return Mark(violation="over 1,024 unanswered bytes can overrun the server's buffer")
        return _ROUTINE if exchange.seq != frame.seq or exchange.routine else None

    def received(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        exchange = self.conversation.received(frame.data)
        if exchange is None:
            return Mark(violation="the server spoke unasked") if self.whole else None
        value = self._answered(fleet, book, exchange, frame.t) if exchange.done else None
        unreadable = isinstance(value, Refusal) and value.error == "unreadable"
        if exchange.done and exchange.sync:
            fault = f"the reply to {exchange.request.query} is in no known form"
            return Mark(exchange.sync_seq, "", fault if unreadable else "", not unreadable)
        # The probe and a sync line are meant to be refused.
        meant = exchange.request == Request("cmd") or exchange.request.query.startswith("sync-")
        if not meant and (refused := refusal(frame.text)):
            return Mark(
                exchange.seq, error=protocol.refusal_text(refused), routine=exchange.routine
            )
        if unreadable:
            return Mark(exchange.seq, violation="the reply is in no known form")
        return Mark(exchange.seq, routine=exchange.routine)

    def _order_sent(
        self, fleet: FleetRecord, book: OrderBook, request: Request, frame: Frame
    ) -> None:
        if fleet.server is None:
            fleet.master = request.master
        text = syntax.without_prefix(request.order, fleet.prefix)
        order = book.sent(request.bot, text, frame.t)
        if len(self.orders) < protocol.MAX_PENDING:
            self.orders[frame.seq] = order

    def _answered(
        self, fleet: FleetRecord, book: OrderBook, exchange: Exchange, t: float
    ) -> Decoded:
        request, reply = exchange.request, bytes(exchange.reply or b"")
        if request.query not in protocol.QUERIES:
            value = decode(request.query, reply)
            if request.query == "cmd":
                fleet.stock = value == Refusal("invalid guid")
                order = self.orders.pop(exchange.seq, None)
                if order:
                    _acknowledge(book, order, value, t)
            return value
        bot, refused = fleet.find(request.bot), refusal(reply.decode("utf-8", "replace"))
        if bot and refused and refused.error in ABSENT:
            if bot.on_port and bot.named and bot.online and fleet.stock and fleet.is_open("chat"):
                # Listed as online, yet not a random bot: somebody has added it to their party.
                bot.off_port = True
            else:
                fleet.absent(bot, refused.error, t)
            return refused
        if not bot and not isinstance(decode(request.query, reply), Refusal):
            bot = fleet.listed_bot(request.bot)
        return fleet.learn(bot, request.query, reply, t) if bot else decode(request.query, reply)


def _acknowledge(book: OrderBook, order: Order, value: Decoded, t: float) -> None:
    if isinstance(value, Refusal):
        fate: Fate = "unknown" if value.error == "unreadable" else "failed"
        book.set_fate(order, fate, protocol.refusal_text(value))
    else:
        book.delivered(order, t)
