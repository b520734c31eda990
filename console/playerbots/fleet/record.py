"""The bots of one server, and the ways in which a reply on any route changes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from console.playerbots import protocol
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.census import place_name
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.crowds import Crowds, spot_of
from console.playerbots.fleet.habits import FASTEST_RIDE
from console.playerbots.fleet.roster import MAX_BOTS, Roster
from console.playerbots.port.replies import Decoded, Point, Refusal, decode
from console.playerbots.soap.protocol import ServerInfo

# Long answers are kept only for the bots that were last asked for them.
LONG_ANSWERS = ("values", "spells", "inventory", "quests", "budget")
BOTS_WITH_LONG_ANSWERS = 64
# A bot found further off than this may have been teleported, however long it had to walk.
LONGEST_WALK = 200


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
    troubled: set[str] = field(default_factory=set)
    suspects: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The bots whose readings hint at a problem, each with the queries that would settle it."""
    crowds: Crowds = field(default_factory=Crowds)
    roster_changes: int = 0
    changed: list[Bot] = field(default_factory=list)
    """The bots that the present frame has changed or removed, which the model then judges again."""
    _aliases: dict[str, str] = field(default_factory=dict)
    """A bot's key, by its GUID and by its case-folded name."""
    _parties: dict[int, problems.PartyFix] = field(default_factory=dict)
    """By the group in the game, or 0 where that is not known."""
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
            self.bots, self._aliases, self.places, self.routes = {}, {}, [], {}
            self._parties, self.stock, self.info, self.crowds = {}, False, None, Crowds()
        self.server, self.master, self.prefix = server, roster.master, roster.prefix
        bots: dict[str, Bot] = {}
        for member in roster.bots:
            bot = self.find(member.name) or Bot(member.name)
            bots[bot.key] = bot
            bot.in_roster, bot.given_role, bot.groups = True, member.role, member.groups
            if bot.wanted != member.strategies:
                bot.wanted = {engine: dict(names) for engine, names in member.strategies.items()}
                bot.wanted_since, bot.changed_map = t, False
                self.changed.append(bot)
        for key, bot in self.bots.items():
            if key not in bots and bot.from_server:
                bot.in_roster, bot.given_role, bot.groups, bot.wanted = False, "", (), {}
                bots[key] = bot
            elif key not in bots:
                self.changed.append(bot)
        # A bot keeps its row when it joins the roster, as it does on being given a role.
        self.bots = {key: bots[key] for key in listed if key in bots} | bots
        self.troubled = {key for key, bot in bots.items() if bot.problems}
        self.suspects = {key: asks for key, asks in self.suspects.items() if key in bots}
        if listed != list(self.bots):
            self.roster_changes += 1

    def identify(
        self, characters: Iterable[Character], t: float, *, add: bool, fresh: bool = True
    ) -> None:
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
                bot.set_character(character, t)
                if fresh and character.level:
                    bot.progress.see_level(character.level, t)
                self.changed.append(bot)

    def learn(self, bot: Bot, query: str, reply: bytes, t: float) -> Decoded:
        """Take a bot's answer to a query."""
        value, was_at = decode(query, reply), bot.position
        bot.learn(query, value, t)
        if query == "action" and not isinstance(value, Refusal):
            bot.learn_trace(reply.decode("utf-8", "replace"), t)
        elif query == "los":
            bot.in_party |= bot.sees(self.master)
        elif isinstance(value, Point) and query == "position" and was_at and bot.moving:
            self._moved(bot, was_at, value, t)
        elif query in LONG_ANSWERS:
            self._keep_long_answers(bot)
        self.changed.append(bot)
        return value

    def absent(self, bot: Bot, error: str, t: float) -> None:
        """The server denies knowing this bot, in these words."""
        bot.missing = (bot.missing[0] if bot.missing else t, t, error)
        self.changed.append(bot)

    def listed_bot(self, name: str) -> Bot | None:
        """Like `find`, but with no roster any bot that is named is taken in."""
        listable = self.server is None and 0 < len(name) <= protocol.MAX_NAME
        if not self.find(name) and listable and len(self.bots) < MAX_BOTS:
            self.bots[name.casefold()] = Bot(name)
            self.roster_changes += 1
        return self.find(name)

    def judge_problems(self, bot: Bot, t: float) -> None:
        key, at = bot.key, bot.position
        spot = spot_of(at) if at and problems.is_aimless(bot) else None
        self._change(self.crowds.place(key, spot, bot.idle_for >= problems.STUCK_SECONDS))
        party = self._parties.get(_group(bot))
        around = problems.Surroundings(self.master, party, self.info, self.crowds.hangs(key))
        bot.problems = problems.find(bot, around)
        (self.troubled.add if bot.problems else self.troubled.discard)(key)
        self.suspects[key] = problems.next_look(bot, self.crowds.may_hang(key))
        if not self.suspects[key]:
            del self.suspects[key]
        settled = at and key not in self.suspects and not problems.is_unsettled(bot)
        bot.judged = bool(bot.problems or settled)
        if bot.missing:
            bot.progress.gained_at = None
        elif bot.likely_state:
            trouble = next((p.kind for p in bot.problems if p.kind in ("dead", "stuck")), "")
            bot.progress.see_trouble(trouble, place_name(bot, trouble) if trouble else "", t)

    def recall(self, bot: Bot, ago: float, moved: bool, t: float) -> None:
        """Take what an earlier run saw: that the bot stood here, or elsewhere, so long ago."""
        if moved:
            bot.moved_after = max(bot.moved_after, t - ago)
        else:
            bot.still_since, bot.moving = t - ago, False
        self.changed.append(bot)

    def _moved(self, bot: Bot, start: Point, end: Point, t: float) -> None:
        order = bot.last_order
        if problems.is_following(bot):
            self._parties[_group(bot)] = (t, end)
        if bot.jumped_at == t and order and order.gm and order.fate == "delivered":
            self._change(self.crowds.add_arrival(spot_of(end)))
        walked = bot.speed <= FASTEST_RIDE and start.distance(end) < LONGEST_WALK
        if walked and self.crowds.size(bot.key) > 1:
            self._change(self.crowds.add_arrival(spot_of(start)))

    def _change(self, keys: Iterable[str]) -> None:
        self.changed += (self.bots[key] for key in keys if key in self.bots)

    def _remove(self, bot: Bot) -> None:
        del self.bots[bot.key]
        self.changed.append(bot)
        self.troubled.discard(bot.key)
        self.suspects.pop(bot.key, None)
        self.roster_changes += 1

    def _keep_long_answers(self, bot: Bot) -> None:
        self._long_answers.pop(bot.key, None)
        self._long_answers[bot.key] = None
        if len(self._long_answers) > BOTS_WITH_LONG_ANSWERS:
            oldest = next(iter(self._long_answers))
            del self._long_answers[oldest]
            for query in LONG_ANSWERS if oldest in self.bots else ():
                self.bots[oldest].readings.pop(query, None)


def _group(bot: Bot) -> int:
    return (bot.character and bot.character.group) or 0
