"""Every order given to a fleet, from being queued to its fate."""

from collections import deque
from dataclasses import dataclass, field

from console.playerbots.fleet.bot import Bot, Fate, Order
from console.playerbots.fleet.record import FleetRecord
from console.playerbots.fleet.roster import MAX_BOTS
from console.playerbots.orders import fates, syntax

KEPT_ORDERS = 500
MAX_ORDERS = 2 * MAX_BOTS
MAX_OPEN_ORDERS = 32
MAX_ANSWERS = 40


@dataclass
class OrderBook:
    fleet: FleetRecord = field(default_factory=FleetRecord, compare=False)
    orders: deque[Order] = field(default_factory=deque)
    watched: dict[str, None] = field(default_factory=dict)
    """The bots with a delivered order whose effect is looked for, longest waiting first."""

    def add(self, order: Order) -> Order:
        self.orders.append(order)
        while len(self.orders) > (MAX_ORDERS if self.orders[0].under_way else KEPT_ORDERS):
            self.orders.popleft()
        order.stock, bot = self.fleet.stock, self.fleet.listed_bot(order.bot)
        if bot:
            bot.last_order = order
            bot.orders = [*bot.orders, order]
            if len(bot.orders) > MAX_OPEN_ORDERS:
                self.set_fate(bot.orders[0], "unconfirmable", "later orders hide its effect")
        return order

    def queued(self, name: str, text: str, gm: bool) -> Order | None:
        bot = self.fleet.listed_bot(name)
        waiting = (order for order in (bot.orders if bot else ()) if order.fate == "queued")
        return next((order for order in waiting if (order.text, order.gm) == (text, gm)), None)

    def sent(self, name: str, text: str, t: float, *, gm: bool = False) -> Order:
        order = self.queued(name, text, gm) or self.add(Order(name, text, t, gm=gm))
        order.fate, order.t = "sent", t
        return order

    def delivered(self, order: Order, t: float) -> None:
        """The server took the order. From here on its effect is looked for."""
        bot = self.fleet.find(order.bot)
        if not bot:
            self.set_fate(order, "unconfirmable", "the bot is not in the roster")
            return
        for earlier in bot.orders:
            # From now on, a late effect may be this order's.
            if earlier.fate == "no-effect":
                self.set_fate(earlier, earlier.fate, earlier.reason)
        order.fate, order.t, order.before = "delivered", t, bot.snapshot(t)
        if not order.by_chat:
            bot.in_party |= "follow" in syntax.parts(order.text)
        self.fleet.changed.append(bot)

    def answered(
        self, bot: Bot, text: str, t: float, *, to_master: bool = True, failed: bool = False
    ) -> None:
        """A bot said something, or the server said what it could not do."""
        bot.in_party |= to_master
        given = (o for o in (*reversed(bot.orders), bot.last_order) if o and o.fate != "queued")
        order = next(given, None)
        # What a bot says this soon after an order is taken for its answer.
        if order and order.by_chat and t - order.t < fates.LONG_PATIENCE:
            order.answers = [*order.answers[: MAX_ANSWERS - 1], text]
            if failed and order.fate != "confirmed":
                self.set_fate(order, "failed", "the bot could not")
        self.fleet.changed.append(bot)

    def set_fate(self, order: Order, fate: Fate, reason: str) -> None:
        """Give an order its last fate."""
        order.fate, order.reason, order.before = fate, reason, None
        bot = self.fleet.find(order.bot)
        if bot:
            bot.orders = [other for other in bot.orders if other is not order]

    def judge_orders(self, bot: Bot) -> None:
        for order in bot.orders:
            if order.before:
                order.fate, order.reason, may_change = fates.judge(order, bot, order.before)
                if not order.under_way and not may_change:
                    self.set_fate(order, order.fate, order.reason)
        if any(map(fates.is_awaited, bot.orders)):
            self.watched[bot.key] = None
        else:
            self.watched.pop(bot.key, None)

    def drop_orders(self, bot: Bot) -> None:
        """End the orders of a bot that has left the fleet."""
        for order in bot.orders:
            if order.under_way:
                fate: Fate = "failed" if order.fate == "queued" else "unconfirmable"
                self.set_fate(order, fate, "the bot left the roster")
        self.watched.pop(bot.key, None)
