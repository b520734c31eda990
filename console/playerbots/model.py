"""The fleet and the fate of its orders, folded from the frames of all three routes."""

from collections import deque
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from console.playerbots.chat.channel import ChatChannel
from console.playerbots.fleet.bot import Bot, Order
from console.playerbots.fleet.census import Tally, tally
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.crowds import Spot
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.fleet.roster import Roster
from console.playerbots.orders.book import OrderBook
from console.playerbots.port.channel import PortChannel
from console.playerbots.soap.channel import SoapChannel
from console.wire.frame import Frame, Mark

MAX_LINKS = 256
TREND_SECONDS = 10
TREND_POINTS = 120

Channel = PortChannel | SoapChannel | ChatChannel
Kind = TypeVar("Kind", PortChannel, SoapChannel, ChatChannel)


@dataclass
class Model:
    record: FleetRecord = field(default_factory=FleetRecord)
    book: OrderBook = field(default_factory=OrderBook)
    scan: tuple[int, int, int] | None = None
    """GUIDs tried, GUIDs to try and bots found, while a scan runs."""
    listing: int | None = None
    """The bots found so far, while SOAP is asked for them."""
    trend: deque[Tally] = field(default_factory=lambda: deque(maxlen=TREND_POINTS))
    _channels: dict[str, Channel] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.book.fleet = self.record

    @property
    def bots(self) -> dict[str, Bot]:
        return self.record.bots

    def find(self, name: str) -> Bot | None:
        return self.record.find(name)

    def apply(self, frame: Frame) -> Mark | None:
        mark, record = self._fold(frame), self.record
        while record.changed:
            bot = record.changed.pop()
            if record.bots.get(bot.key) is bot:
                self.book.judge_orders(bot)
                record.judge_problems(bot, frame.t)
            else:
                self.book.drop_orders(bot)
                record.crowds.place(bot.key, None, False)
        return mark

    def _fold(self, frame: Frame) -> Mark | None:
        if self.bots and frame.t - (self.trend[-1].t if self.trend else 0) >= TREND_SECONDS:
            self.trend.append(tally(self.bots.values(), frame.t))
        if frame.dir == "note":
            try:
                self._noted(frame)
            except (msgspec.ValidationError, KeyError):
                return Mark(violation=f"a malformed {frame.kind} note")
            return Mark(routine=True) if frame.kind in ("scan", "listing") else None
        if "opcode" in frame.meta:
            try:
                return self._pass(self._channel(frame.link, ChatChannel), frame)
            except ValueError as error:
                return Mark(violation=str(error))
        if "id" in frame.meta:
            return self._pass(self._channel(frame.link, SoapChannel), frame)
        if "logon" in frame.meta:
            return None
        if not frame.meta.get("eol", True):
            return Mark(violation="the line was cut short")
        return self._pass(self._channel(frame.link, PortChannel), frame)

    def _pass(self, channel: Channel, frame: Frame) -> Mark | None:
        fold = channel.sent if frame.dir == "tx" else channel.received
        return fold(self.record, self.book, frame)

    def _channel(self, link: str, kind: type[Kind]) -> Kind:
        channel = self._channels.get(link)
        if not isinstance(channel, kind):
            if len(self._channels) >= MAX_LINKS:
                del self._channels[next(iter(self._channels))]
            channel = self._channels[link] = kind()
        return channel

    def _noted(self, frame: Frame) -> None:
        facts, record, book = frame.meta, self.record, self.book
        match frame.kind:
            case "connected":
                channel = self._channel(frame.link, PortChannel)
                channel.tapped = bool(facts.get("tap"))
                channel.whole |= not facts.get("repeat")
            case "closed":
                self._closed(frame.link)
            case "server":
                record.stock = bool(facts["stock"])
            case "routes":
                record.routes = msgspec.convert(facts["routes"], dict[str, str])
            case "roster":
                if record.server not in (facts["server"], None):
                    self.trend.clear()
                    self.book = OrderBook(record)
                record.fills_itself = not facts.get("only")
                roster = msgspec.convert(facts["roster"], Roster)
                record.use_roster(str(facts["server"]), roster, frame.t)
            case "characters":
                self._listed(msgspec.convert(facts["characters"], list[Character]), frame)
            case "queued":
                for name in msgspec.convert(facts["bots"], list[str]):
                    book.add(Order(name, str(facts["order"]), frame.t, gm="gm" in facts))
            case "unsent":
                order = book.queued(str(facts["bot"]), facts["order"], "gm" in facts)
                if order:
                    order.needless = bool(facts.get("needless"))
                    book.set_fate(
                        order, "unconfirmable" if order.needless else "failed", frame.text
                    )
            case "dropped":
                for order in book.orders:
                    if order.fate == "queued":
                        book.set_fate(order, "failed", frame.text)
            case "recalled":
                record.crowds.arrivals |= dict.fromkeys(
                    msgspec.convert(facts["arrivals"], list[Spot])
                )
                for key, ago, moved in msgspec.convert(
                    facts["bots"], list[tuple[str, float, bool]]
                ):
                    record.recall(record.bots[key], ago, moved, frame.t)
            case "scan":
                self.scan = msgspec.convert(facts["progress"], tuple[int, int, int] | None)
            case "listing":
                self.listing = msgspec.convert(facts["found"], int | None)

    def _listed(self, characters: list[Character], note: Frame) -> None:
        if note.meta.get("cached"):
            # Who was online then says nothing about now.
            characters = [msgspec.structs.replace(each, online=None) for each in characters]
        elif not note.meta.get("repeat"):
            # Each was taken in when its account's reply came.
            return
        self.record.identify(characters, note.t, add=self.record.fills_itself, fresh=False)

    def _closed(self, link: str) -> None:
        channel = self._channels.pop(link, None)
        if not channel:
            return
        for order in channel.orders.values():
            self.book.set_fate(order, "unknown", "its reply was lost, and it is not sent again")
        if not any(isinstance(other, PortChannel) for other in self._channels.values()):
            for order in self.book.orders:
                if order.fate == "delivered":
                    self.book.set_fate(order, "unconfirmable", "the connection closed")
            self.book.watched.clear()
