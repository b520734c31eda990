"""What the chat route's frames mean for the fleet."""

import re
from dataclasses import dataclass, field

from console.playerbots import protocol
from console.playerbots.chat import packets
from console.playerbots.chat.conversation import Exchange
from console.playerbots.chat.packets import Message, Opcode, Reader
from console.playerbots.fleet.bot import ALREADY_SO, Order
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.orders import syntax
from console.playerbots.orders.book import OrderBook
from console.wire.frame import Frame, Mark

_HOUSEKEEPING = (Opcode.ASK_TIME, Opcode.TIME, Opcode.KEEP_ALIVE, Opcode.PING, Opcode.PONG)
# How the server tells a master what its bots could not do: their names, a colour, the reason.
_BOTS_ERROR = re.compile(rb"(.{1,2000}?)\|cfff00000: (.*)", re.DOTALL)


@dataclass
class ChatChannel:
    """One link's exchange that is under way. The client starts no second one meanwhile."""

    orders: dict[int, Order] = field(default_factory=dict)
    exchange: Exchange | None = None
    characters: list[Character] = field(default_factory=list)

    def sent(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        opcode = frame.meta["opcode"]
        if opcode == Opcode.ENTER_WORLD:
            (own,) = Reader(frame.data).unpack("Q")
            others = [each for each in self.characters if each.guid != own]
            fleet.identify(others, frame.t, add=fleet.fills_itself)
        exchange = Exchange.begun_by(opcode, frame.data, frame.seq)
        if exchange:
            self.exchange = exchange
            if exchange.order:
                text = syntax.without_prefix(exchange.order, fleet.prefix)
                order = book.sent(exchange.bot, text, frame.t, gm=exchange.gm)
                order.by_chat = True
                self.orders = {frame.seq: order}
                return None
            return Mark(routine=True)
        return Mark(routine=opcode in (Opcode.ASK_NAME, *_HOUSEKEEPING))

    def received(self, fleet: FleetRecord, book: OrderBook, frame: Frame) -> Mark | None:
        opcode, exchange = frame.meta["opcode"], self.exchange
        if opcode == Opcode.CHARACTERS:
            self.characters = [each for each, _ in packets.account_characters(frame.data)]
        if opcode in _HOUSEKEEPING:
            return Mark(routine=True)
        if exchange is None:
            if opcode in (Opcode.CHAT, Opcode.GM_CHAT):
                _overhear(fleet, book, Message.parse(opcode, frame.data), frame.t)
            return None
        if packets.is_sync(opcode, frame.data):
            self.exchange = None
            self._finish(fleet, book, exchange, frame.t)
            return Mark(exchange.seq, routine=True)
        before = exchange.error
        exchange.hear(opcode, frame.data)
        error = "" if exchange.error == before else protocol.explain_words(exchange.error)
        return Mark(exchange.seq, error, routine=not exchange.order)

    def _finish(self, fleet: FleetRecord, book: OrderBook, exchange: Exchange, t: float) -> None:
        bot = fleet.find(exchange.bot)
        order = self.orders.pop(exchange.seq, None)
        if order:
            _acknowledge(book, order, exchange, t)
        elif bot and (answers := exchange.take_answers()):
            if not bot.guid:
                fleet.identify([Character(bot.name, answers[0].sender)], t, add=False)
            for query, answer in zip(exchange.queries, answers, strict=True):
                fleet.learn(bot, query, answer.data, t)
        elif bot:
            fleet.absent(bot, exchange.error or "no answer", t)
        for message in exchange.heard:
            _overhear(fleet, book, message, t)


def _acknowledge(book: OrderBook, order: Order, exchange: Exchange, t: float) -> None:
    error = exchange.error
    if exchange.gm and exchange.order != "invite":
        said = [each.text for each in exchange.heard if each.kind == packets.SYSTEM]
        result = next((text for text in said if order.bot.casefold() in text.casefold()), "")
        result = (result or "".join(said[:1])).rpartition(" - ")[2]
        if result in ("player already logged in", "player is offline"):
            book.set_fate(order, "unconfirmable", ALREADY_SO)
            return
        if result != "ok":
            error = result or "the server did not answer the command"
    if error:
        book.set_fate(order, "failed", protocol.explain_words(error))
    else:
        book.delivered(order, t)


def _overhear(fleet: FleetRecord, book: OrderBook, message: Message, t: float) -> None:
    if message.kind == packets.SYSTEM:
        error = _BOTS_ERROR.fullmatch(message.data)
        if error:
            for name in message._replace(data=error[1]).text.split(", "):
                bot = fleet.find(name)
                if bot:
                    book.answered(bot, message._replace(data=error[2]).text, t, failed=True)
    elif message.data and (bot := fleet.find(str(message.sender))):
        book.answered(bot, message.text, t, to_master=message.kind == packets.WHISPER)
