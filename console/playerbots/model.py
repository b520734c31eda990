"""The fleet and the fate of its orders, folded from frames."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from console.playerbots import effects, orders, problems, protocol
from console.playerbots.bot import Bot, Fate, Order
from console.playerbots.protocol import Conversation, Exchange, Request
from console.playerbots.replies import Decoded, Refusal, decode, refusal
from console.playerbots.roster import MAX_BOTS, Roster
from console.wire.frame import Frame, Mark

KEPT_ORDERS = 500
MAX_ORDERS = 2 * MAX_BOTS
MAX_OPEN_ORDERS = 32
MAX_LINKS = 256
# Long answers are kept only for the bots that were last asked for them.
LONG_ANSWERS = ("values", "spells", "inventory", "quests", "budget")
BOTS_WITH_LONG_ANSWERS = 64
ABSENT = ("bot not found", "not a bot", "invalid guid")
_ROUTINE = Mark(routine=True)


@dataclass
class Channel:
    """One connection, and its orders that await their `ok`, by the `seq` that sent them."""

    conversation: Conversation = field(default_factory=Conversation)
    orders: dict[int, Order] = field(default_factory=dict)
    tapped: bool = False
    whole: bool = False
    """Whether it was seen from its start."""


@dataclass
class Model:
    bots: dict[str, Bot] = field(default_factory=dict)
    """By case-folded name."""
    server: str | None = None
    """Whose roster `bots` is. Without one, as on a tap, every bot that answers is listed."""
    master: str = ""
    prefix: str = ""
    stock: bool = False
    orders: deque[Order] = field(default_factory=deque)
    troubled: set[str] = field(default_factory=set)
    watched: dict[str, None] = field(default_factory=dict)
    """The bots with a delivered order whose effect is looked for, longest waiting first."""
    scan: tuple[int, int, int] | None = None
    """GUIDs tried, GUIDs to try and bots found, while a scan runs."""
    roster_changes: int = 0
    _party: problems.PartyFix | None = None
    _long_answers: dict[str, None] = field(default_factory=dict)
    _channels: dict[str, Channel] = field(default_factory=dict)

    def apply(self, frame: Frame) -> Mark | None:
        if frame.dir == "note":
            try:
                self._noted(frame)
            except (msgspec.ValidationError, KeyError):
                return Mark(violation=f"a malformed {frame.kind} note")
            return _ROUTINE if frame.kind == "scan" else None
        if not frame.meta.get("eol", True):
            return Mark(violation="the line was cut short")
        channel = self._channels.get(frame.link) or self._open(frame.link)
        return self._sent(channel, frame) if frame.dir == "tx" else self._received(channel, frame)

    def _open(self, link: str) -> Channel:
        if len(self._channels) >= MAX_LINKS:
            del self._channels[next(iter(self._channels))]
        return self._channels.setdefault(link, Channel())

    def _noted(self, frame: Frame) -> None:
        facts = frame.meta
        match frame.kind:
            case "connected":
                channel = self._open(frame.link)
                channel.tapped = bool(facts.get("tap"))
                channel.whole |= not facts.get("repeat")
            case "closed":
                self._closed(frame.link)
            case "server":
                self.stock = bool(facts["stock"])
            case "roster":
                self._use_roster(
                    str(facts["server"]), msgspec.convert(facts["roster"], Roster), frame.t
                )
            case "queued":
                self._queued(facts, frame.t)
            case "dropped":
                self._drop_queued(frame.text)
            case "scan":
                self.scan = msgspec.convert(facts["progress"], tuple[int, int, int] | None)

    def _use_roster(self, server: str, roster: Roster, t: float) -> None:
        listed = list(self.bots)
        known = self.bots if self.server in (server, None) else {}
        if known is not self.bots:
            self.orders.clear()
            self._party, self.stock = None, False
        self.server, self.master, self.prefix = server, roster.master, roster.prefix
        self.bots = {}
        for member in roster.bots:
            key = member.name.casefold()
            bot = self.bots[key] = known.get(key) or Bot(member.name)
            bot.given_role, bot.groups = member.role, member.groups
            if bot.wanted != member.strategies:
                bot.wanted = {engine: dict(names) for engine, names in member.strategies.items()}
                bot.wanted_since, bot.changed_map = t, False
                self._review(key, bot)
        for order in (o for key in known.keys() - self.bots.keys() for o in known[key].orders):
            if order.under_way:
                fate: Fate = "failed" if order.fate == "queued" else "unconfirmable"
                self._set_fate(order, fate, "the bot left the roster")
        self.troubled = {key for key, bot in self.bots.items() if bot.problems}
        self.watched = {key: None for key in self.watched if key in known and key in self.bots}
        if listed != list(self.bots):
            self.roster_changes += 1

    def _queued(self, facts: Mapping[str, Any], t: float) -> None:
        for name in msgspec.convert(facts["bots"], list[str]):
            self._add_order(Order(name, str(facts["order"]), t))

    def _add_order(self, order: Order) -> Order:
        self.orders.append(order)
        while len(self.orders) > (MAX_ORDERS if self.orders[0].under_way else KEPT_ORDERS):
            self.orders.popleft()
        if bot := self._bot(order.bot):
            bot.last_order = order
            bot.orders = [*bot.orders, order]
            if len(bot.orders) > MAX_OPEN_ORDERS:
                self._set_fate(bot.orders[0], "unconfirmable", "later orders hide its effect")
        return order

    def _drop_queued(self, reason: str) -> None:
        for order in self.orders:
            if order.fate == "queued":
                self._set_fate(order, "failed", reason)

    def _closed(self, link: str) -> None:
        channel = self._channels.pop(link, None)
        if not channel:
            return
        for order in channel.orders.values():
            self._set_fate(order, "unknown", "its reply was lost, and it is not sent again")
        if not self._channels:
            for order in self.orders:
                if order.fate == "delivered":
                    self._set_fate(order, "unconfirmable", "the connection closed")
            self.watched.clear()

    def _bot(self, name: str) -> Bot | None:
        key = name.casefold()
        listable = self.server is None and 0 < len(key) <= protocol.MAX_NAME
        if key not in self.bots and listable and len(self.bots) < MAX_BOTS:
            self.bots[key] = Bot(name)
            self.roster_changes += 1
        return self.bots.get(key)

    def _sent(self, channel: Channel, frame: Frame) -> Mark | None:
        exchange = channel.conversation.sent(frame.data, frame.seq)
        request = exchange.request
        if exchange.seq == frame.seq:
            deliberate = request.query in ("cmd", "values") or "by_hand" in frame.meta
            exchange.routine = not (deliberate or channel.tapped)
            if request.order:
                self._order_sent(channel, request, frame)
        if channel.tapped:
            if b"\r" in frame.data or b"\0" in frame.data:
                return Mark(violation="the server takes CR as part of a name, and stops at NUL")
            if channel.conversation.in_flight > protocol.MAX_IN_FLIGHT:
                return Mark(violation="over 1,024 unanswered bytes can overrun the server's buffer")
        return _ROUTINE if exchange.seq != frame.seq or exchange.routine else None

    def _order_sent(self, channel: Channel, request: Request, frame: Frame) -> None:
        if self.server is None:
            self.master = request.master
        text = orders.without_prefix(request.order, self.prefix)
        bot = self._bot(request.bot)
        queued = (o for o in (bot.orders if bot else ()) if (o.fate, o.text) == ("queued", text))
        order = next(queued, None) or self._add_order(Order(request.bot, text, frame.t))
        order.fate, order.t = "sent", frame.t
        if len(channel.orders) < protocol.MAX_PENDING:
            channel.orders[frame.seq] = order

    def _received(self, channel: Channel, frame: Frame) -> Mark | None:
        exchange = channel.conversation.received(frame.data)
        if exchange is None:
            return Mark(violation="the server spoke unasked") if channel.whole else None
        value = self._answered(channel, exchange, frame.t) if exchange.done else None
        if exchange.done and exchange.sync:
            unreadable = isinstance(value, Refusal) and value.error == "unreadable"
            fault = (
                f"the reply to {exchange.request.query} is in no known form" if unreadable else ""
            )
            return Mark(exchange.sync_seq, violation=fault, routine=not unreadable)
        return _reply_mark(exchange, frame, value)

    def _answered(self, channel: Channel, exchange: Exchange, t: float) -> Decoded:
        request, reply = exchange.request, bytes(exchange.reply or b"")
        value = decode(request.query, reply)
        error = value.error if isinstance(value, Refusal) else ""
        if request.query == "cmd":
            self.stock = error == "invalid guid"
            if order := channel.orders.pop(exchange.seq, None):
                self._acknowledged(order, value, t)
        elif request.query in protocol.QUERIES:
            key = request.bot.casefold()
            if bot := self.bots.get(key) or (None if error else self._bot(request.bot)):
                if error in ABSENT:
                    bot.missing = (bot.missing[0] if bot.missing else t, t, error)
                else:
                    self._learn(key, bot, request.query, value, t)
                    if request.query == "action" and not error:
                        bot.learn_trace(reply.decode("utf-8", "replace"))
                self._review(key, bot)
        return value

    def _learn(self, key: str, bot: Bot, query: str, value: Decoded, t: float) -> None:
        seen_before = query in bot.readings
        bot.learn(query, value, t)
        if query == "los":
            bot.in_party |= bot.sees(self.master)
        elif query == "position" and seen_before and bot.still_since == t:
            if bot.position and problems.is_following(bot):
                self._party = (t, bot.position)
        elif query in LONG_ANSWERS:
            self._long_answers.pop(key, None)
            self._long_answers[key] = None
            if len(self._long_answers) > BOTS_WITH_LONG_ANSWERS:
                self._forget_long_answers(next(iter(self._long_answers)))

    def _forget_long_answers(self, key: str) -> None:
        del self._long_answers[key]
        if bot := self.bots.get(key):
            for query in LONG_ANSWERS:
                bot.readings.pop(query, None)

    def _acknowledged(self, order: Order, value: Decoded, t: float) -> None:
        key = order.bot.casefold()
        bot = self.bots.get(key)
        if isinstance(value, Refusal):
            fate: Fate = "unknown" if value.error == "unreadable" else "failed"
            self._set_fate(order, fate, protocol.explain(value))
        elif bot:
            order.fate, order.t, order.before = "delivered", t, bot.snapshot()
            bot.in_party |= "follow" in orders.parts(order.text)
            self._review(key, bot)
        else:
            self._set_fate(order, "unconfirmable", "the bot is not in the roster")

    def _set_fate(self, order: Order, fate: Fate, reason: str) -> None:
        order.fate, order.reason, order.before = fate, reason, None
        if bot := self.bots.get(order.bot.casefold()):
            bot.orders = [other for other in bot.orders if other is not order]

    def _review(self, key: str, bot: Bot) -> None:
        for order in bot.orders:
            if order.before:
                order.fate, order.reason = effects.judge(order.text, bot, order.before, order.t)
                # An effect that the bot's state hides may yet show.
                if not order.under_way and not order.reason.startswith(effects.HIDDEN):
                    self._set_fate(order, order.fate, order.reason)
        if bot.orders and any(order.fate == "delivered" for order in bot.orders):
            self.watched[key] = None
        else:
            self.watched.pop(key, None)
        bot.problems = problems.find(bot, self.master, self._party)
        (self.troubled.add if bot.problems else self.troubled.discard)(key)


def _reply_mark(exchange: Exchange, frame: Frame, value: Decoded) -> Mark:
    # The probe and a sync line are meant to be refused.
    meant = exchange.request == Request("cmd") or exchange.request.query.startswith("sync-")
    if not meant and (refused := refusal(frame.text)):
        return Mark(exchange.seq, error=protocol.explain(refused), routine=exchange.routine)
    if isinstance(value, Refusal) and value.error == "unreadable":
        return Mark(exchange.seq, violation="the reply is in no known form")
    return Mark(exchange.seq, routine=exchange.routine)
