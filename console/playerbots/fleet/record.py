"""The bots of one server, and the ways in which a reply on any route changes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from console.playerbots import protocol
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.roster import MAX_BOTS, Roster
from console.playerbots.port.replies import Decoded, Refusal, decode
from console.playerbots.soap.protocol import ServerInfo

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
    troubled: set[str] = field(default_factory=set)
    suspects: dict[str, None] = field(default_factory=dict)
    """The bots whose health hints at a problem that takes another look to settle."""
    roster_changes: int = 0
    changed: list[Bot] = field(default_factory=list)
    """The bots that the present frame has changed or removed, which the model then judges again."""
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
                bot.set_character(character, t)
                self.changed.append(bot)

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

    def judge_problems(self, bot: Bot) -> None:
        bot.problems = problems.find(bot, self.master, self._party, self.info)
        keep(self.suspects, bot.key, problems.needs_another_look(bot))
        (self.troubled.add if bot.problems else self.troubled.discard)(bot.key)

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


def keep(keys: dict[str, None], key: str, wanted: bool) -> None:
    """Put a key in an ordered set, or take it out."""
    if wanted:
        keys[key] = None
    else:
        keys.pop(key, None)
