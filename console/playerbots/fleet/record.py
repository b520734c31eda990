"""The bots and their orders, and the ways in which a reply on any route changes them."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from console.playerbots import protocol
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot, Fate, Order
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.roster import MAX_BOTS, Roster
from console.playerbots.orders import fates, syntax
from console.playerbots.port.replies import Decoded, Refusal, decode
from console.playerbots.soap.protocol import ServerInfo

KEPT_ORDERS = 500
MAX_ORDERS = 2 * MAX_BOTS
MAX_OPEN_ORDERS = 32
# What a bot says this soon after an order is taken for its answer.
ANSWER_SECONDS = 10
MAX_ANSWERS = 40
# Long answers are kept only for the bots that were last asked for them.
LONG_ANSWERS = ("values", "spells", "inventory", "quests", "budget")
BOTS_WITH_LONG_ANSWERS = 64


@dataclass
class FleetRecord:
    bots: dict[str, Bot] = field(default_factory=dict)
    """By `Bot.key`: first the roster's, then those that the server listed."""
    server: str | None = None
    """Whose roster `bots` is. Without one, as on a tap, every bot that answers is listed."""
    fills_itself: bool = True
    """Whether the bots that the server lists join those of the roster."""
    master: str = ""
    prefix: str = ""
    stock: bool = False
    routes: dict[str, str] = field(default_factory=dict)
    """For `soap` and `chat`, if they were named: why each is closed, or "" while it is open."""
    info: ServerInfo | None = None
    places: list[str] = field(default_factory=list)
    orders: deque[Order] = field(default_factory=deque)
    troubled: set[str] = field(default_factory=set)
    watched: dict[str, None] = field(default_factory=dict)
    """The bots with a delivered order whose effect is looked for, longest waiting first."""
    suspects: dict[str, None] = field(default_factory=dict)
    """The bots whose health hints at a problem that takes another look to settle."""
    roster_changes: int = 0
    _aliases: dict[str, str] = field(default_factory=dict)
    """A bot's key, by its GUID and by its case-folded name."""
    _party: problems.PartyFix | None = None
    _long_answers: dict[str, None] = field(default_factory=dict)

    def find(self, name: str) -> Bot | None:
        """A bot by its name or GUID, whichever it was added by."""
        key = name.casefold()
        return self.bots.get(key) or self.bots.get(self._aliases.get(key, ""))

    def is_open(self, route: str) -> bool:
        return self.routes.get(route) == ""

    def asked_by_chat(self, bot: Bot) -> bool:
        """A stock port knows only random bots, and those only by GUID."""
        return self.stock and self.is_open("chat") and bot.named and not bot.on_port

    def use_roster(self, server: str, roster: Roster, t: float) -> None:
        listed = list(self.bots)
        if self.server not in (server, None):
            self.orders.clear()
            self.bots, self._aliases, self.places, self.routes = {}, {}, [], {}
            self._party, self.stock, self.info = None, False, None
        self.server, self.master, self.prefix = server, roster.master, roster.prefix
        bots: dict[str, Bot] = {}
        for member in roster.bots:
            bot = self.find(member.name) or Bot(member.name)
            bots[bot.key] = bot
            bot.in_roster, bot.given_role, bot.groups = True, member.role, member.groups
            if bot.wanted != member.strategies:
                bot.wanted = {engine: dict(names) for engine, names in member.strategies.items()}
                bot.wanted_since, bot.changed_map = t, False
                self.review(bot)
        for key, bot in self.bots.items():
            if key not in bots and bot.from_server:
                bot.in_roster, bot.given_role, bot.groups, bot.wanted = False, "", (), {}
                bots[key] = bot
            elif key not in bots:
                self._drop_orders(bot)
        # A bot keeps its row when it joins the roster, as it does on being given a role.
        self.bots = {key: bots[key] for key in listed if key in bots} | bots
        self.troubled = {key for key, bot in bots.items() if bot.problems}
        self.watched = {key: None for key in self.watched if key in bots}
        self.suspects = {key: None for key in self.suspects if key in bots}
        if listed != list(self.bots):
            self.roster_changes += 1

    def identify(self, characters: Iterable[Character], t: float, *, add: bool) -> None:
        """Join names to GUIDs. With `add`, a character that is not yet known becomes a bot."""
        for character in characters:
            guid, name = str(character.guid), character.name.casefold()
            named, numbered = self.find(name), self.find(guid)
            if named and numbered and named is not numbered and not numbered.named:
                self._remove(numbered)
            bot = named or numbered
            if not bot and add and len(self.bots) < MAX_BOTS:
                bot = self.bots[name] = Bot(character.name)
                self.roster_changes += 1
            if bot:
                self._aliases[guid] = self._aliases[name] = bot.key
                bot.from_server |= add
                bot.become(character, t)
                self.review(bot)

    def learn(self, bot: Bot, query: str, reply: bytes, t: float) -> Decoded:
        """Take a bot's answer to a query."""
        value, seen_before = decode(query, reply), query in bot.readings
        bot.learn(query, value, t)
        if query == "action" and not isinstance(value, Refusal):
            bot.learn_trace(reply.decode("utf-8", "replace"))
        elif query == "los":
            bot.in_party |= bot.sees(self.master)
        elif query == "position" and seen_before and bot.still_since == t:
            if bot.position and problems.is_following(bot):
                self._party = (t, bot.position)
        elif query in LONG_ANSWERS:
            self._keep_long_answers(bot)
        self.review(bot)
        return value

    def absent(self, bot: Bot, error: str, t: float) -> None:
        """The server denies knowing this bot, in these words."""
        bot.missing = (bot.missing[0] if bot.missing else t, t, error)
        self.review(bot)

    def answered(
        self, bot: Bot, text: str, t: float, *, to_master: bool = True, failed: bool = False
    ) -> None:
        """A bot said something, or the server said what it could not do."""
        bot.in_party |= to_master
        given = (o for o in (*reversed(bot.orders), bot.last_order) if o and o.fate != "queued")
        order = next(given, None)
        if order and order.by_chat and t - order.t < ANSWER_SECONDS:
            order.answers = [*order.answers[: MAX_ANSWERS - 1], text]
            if failed and order.fate != "confirmed":
                self.set_fate(order, "failed", "the bot could not")
        self.review(bot)

    def listed_bot(self, name: str) -> Bot | None:
        """Like `find`, but with no roster any bot that is named is taken in."""
        listable = self.server is None and 0 < len(name) <= protocol.MAX_NAME
        if not self.find(name) and listable and len(self.bots) < MAX_BOTS:
            self.bots[name.casefold()] = Bot(name)
            self.roster_changes += 1
        return self.find(name)

    def add_order(self, order: Order) -> Order:
        self.orders.append(order)
        while len(self.orders) > (MAX_ORDERS if self.orders[0].under_way else KEPT_ORDERS):
            self.orders.popleft()
        order.stock = self.stock
        if bot := self.listed_bot(order.bot):
            bot.last_order = order
            bot.orders = [*bot.orders, order]
            if len(bot.orders) > MAX_OPEN_ORDERS:
                self.set_fate(bot.orders[0], "unconfirmable", "later orders hide its effect")
        return order

    def queued_order(self, name: str, text: str, gm: bool) -> Order | None:
        bot = self.listed_bot(name)
        waiting = (order for order in (bot.orders if bot else ()) if order.fate == "queued")
        return next((order for order in waiting if (order.text, order.gm) == (text, gm)), None)

    def order_sent(self, name: str, text: str, t: float, *, gm: bool = False) -> Order:
        order = self.queued_order(name, text, gm) or self.add_order(Order(name, text, t, gm=gm))
        order.fate, order.t = "sent", t
        return order

    def delivered(self, order: Order, t: float) -> None:
        """The server took the order. From here on its effect is looked for."""
        if bot := self.find(order.bot):
            order.fate, order.t, order.before = "delivered", t, bot.snapshot(t)
            if not order.by_chat:
                bot.in_party |= "follow" in syntax.parts(order.text)
            self.review(bot)
        else:
            self.set_fate(order, "unconfirmable", "the bot is not in the roster")

    def set_fate(self, order: Order, fate: Fate, reason: str) -> None:
        order.fate, order.reason, order.before = fate, reason, None
        if bot := self.find(order.bot):
            bot.orders = [other for other in bot.orders if other is not order]

    def review(self, bot: Bot) -> None:
        """Judge a bot's open orders and its problems again."""
        for order in bot.orders:
            if order.before:
                order.fate, order.reason, may_change = fates.judge(order, bot, order.before)
                if not order.under_way and not may_change:
                    self.set_fate(order, order.fate, order.reason)
        key = bot.key
        _keep(self.watched, key, any(order.fate == "delivered" for order in bot.orders))
        bot.problems = problems.find(bot, self.master, self._party, self.info)
        _keep(self.suspects, key, problems.needs_another_look(bot))
        (self.troubled.add if bot.problems else self.troubled.discard)(key)

    def _drop_orders(self, bot: Bot) -> None:
        for order in bot.orders:
            if order.under_way:
                fate: Fate = "failed" if order.fate == "queued" else "unconfirmable"
                self.set_fate(order, fate, "the bot left the roster")

    def _remove(self, bot: Bot) -> None:
        self._drop_orders(bot)
        del self.bots[bot.key]
        self.troubled.discard(bot.key)
        self.watched.pop(bot.key, None)
        self.suspects.pop(bot.key, None)
        self.roster_changes += 1

    def _keep_long_answers(self, bot: Bot) -> None:
        self._long_answers.pop(bot.key, None)
        self._long_answers[bot.key] = None
        if len(self._long_answers) > BOTS_WITH_LONG_ANSWERS:
            del self._long_answers[oldest := next(iter(self._long_answers))]
            for query in LONG_ANSWERS if oldest in self.bots else ():
                self.bots[oldest].readings.pop(query, None)


def _keep(keys: dict[str, None], key: str, wanted: bool) -> None:
    if wanted:
        keys[key] = None
    else:
        keys.pop(key, None)
