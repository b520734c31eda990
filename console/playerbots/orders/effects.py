"""What each order should do to a bot, as the queries would show it."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from console.playerbots.fleet.bot import GHOST_HEALTH, Bot
from console.playerbots.fleet.habits import ROAMING, fresh_attempts
from console.playerbots.orders import catalogue, strategies, syntax
from console.playerbots.port.replies import Inventory, Point, Stats, Target, Travel

NEAR_YARDS = 5
HEALED = 90
# Percent a second, which is as fast as a bot that eats.
FASTEST_RECOVERY = 5
STRATEGY = ("state", "strategy")
WHEN = {"co": "in combat", "nc": "out of combat", "de": "while dead"}

Test = Callable[[Bot, Bot, float], bool | None]
"""Given the bot, the bot before the order, and the time since which readings count: whether the
effect shows, or None if it cannot show in the bot's present state."""


@dataclass(frozen=True)
class Effect:
    queries: tuple[str, ...]
    """The queries that show the effect. The first is enough to tell whether it held before."""
    test: Test
    seen: str
    action: str = ""
    """The order's name in the trace."""
    is_state: bool = True
    """Whether `test` looks only at the bot as it is, so that it may have held before the order."""
    compares: tuple[str, ...] = ()
    """Further queries to ask just before the order."""
    doubt: Callable[[Bot, Bot], str] | None = None
    """Given the bot now and before: what else may have caused the change, or ""."""
    shows: str = "out of combat"
    """When the effect can be seen, if not always."""
    may_come_late: bool = False
    """Whether only an order brings it about, so that it counts even long after."""


def gm_effect_of(text: str) -> Effect | None:
    """The effect of a remedy, `login`, `logout` or `invite`."""
    return _GM.get(text.partition(" ")[0])


def effect_of(part: str) -> Effect | None:
    """The effect of one simple order; None if no query shows it."""
    engine, terms = syntax.strategy_terms(part)
    changes = [term for term in terms if term[0] in "+-~"]
    if changes:
        return _strategy_change(engine, changes)
    verb, argument = catalogue.split_verb(part)
    if verb in ("do", "d") and argument:
        return _FIXED["attack"] if argument == "attack my target" else _traced(argument)
    if verb == "go" and (match := re.fullmatch(r"(-?\d+\.?\d*);(-?\d+\.?\d*)(;.*)?", argument)):
        return _going(float(match[1]), float(match[2]))
    return next((_FIXED[key] for key in _keys(verb, argument) if key in _FIXED), None)


def _keys(verb: str, argument: str) -> list[str]:
    if argument.endswith(("?", "list")):
        return []
    return [f"{verb} {argument.partition(' ')[0]}", verb]


def _seen_since(bot: Bot, engines: str, since: float) -> list[str] | None:
    lists = [bot.lists[engine] for engine in engines.split() if engine in bot.lists]
    seen_at, active = max(lists, default=(-math.inf, []))
    return active if seen_at >= since else None


def _strategy_change(engine: str, terms: list[str]) -> Effect:
    def test(bot: Bot, before: Bot, since: float) -> bool | None:
        active = _seen_since(bot, engine, since)
        if active is None or (flips and engine not in before.lists):
            return None
        wanted = wanted_changes(terms, bot.bot_class, before.active(engine))
        return all((name in active) == on for name, on in wanted.items())

    flips = any(term[0] == "~" for term in terms)
    state = strategies.ENGINES[engine]
    seen = f"its {state} strategies match"
    return Effect(STRATEGY, test, seen, compares=("who",), shows=WHEN[engine], may_come_late=True)


def wanted_changes(terms: list[str], bot_class: str, active: list[str]) -> strategies.Changes:
    """What `+a`, `-b` and `~c` ask of a list, in the names under which it shows them."""
    wanted: strategies.Changes = {}
    for term in terms:
        name = strategies.listed_name(term[1:], bot_class)
        if term[0] in "+-~":
            wanted[name] = name not in active if term[0] == "~" else term[0] == "+"
        if wanted.get(name):
            for rival in strategies.rivals(name, bot_class):
                wanted.pop(rival, None)
    return wanted


def _shortcut(verb: str, engines: str, has: tuple[str, ...], lacks: tuple[str, ...] = ()) -> Effect:
    def test(bot: Bot, before: Bot, since: float) -> bool | None:
        active = _seen_since(bot, engines, since)
        return None if active is None else {*has} <= {*active} and {*lacks}.isdisjoint(active)

    seen = f"it has {' and '.join(has)}"
    return Effect(STRATEGY, test, seen, f"{verb} chat shortcut", may_come_late=True)


def _did(action: str, bot: Bot, before: Bot) -> bool:
    return (action, "OK") in fresh_attempts(before.trace, bot.trace)


def _traced(action: str) -> Effect:
    def test(bot: Bot, before: Bot, _: float) -> bool | None:
        return _did(action, bot, before) if bot.trace else None

    def doubt(_: Bot, before: Bot) -> str:
        return (
            f"{seen}, but it also does so by itself" if f"A:{action} - OK" in before.trace else ""
        )

    seen, shows = "its trace shows it done", "in a group with a person"
    return Effect((), test, seen, action, is_state=False, doubt=doubt, shows=shows)


def _going(x: float, y: float) -> Effect:
    def test(bot: Bot, *_: object) -> bool:
        points = (bot.read("movement", Point), bot.position)
        return any(point and math.hypot(point.x - x, point.y - y) < NEAR_YARDS for point in points)

    return Effect(("movement", "position"), test, "it heads there", "go", may_come_late=True)


def _jumped(bot: Bot, before: Bot, _: float) -> bool:
    """A second reading must show that the bot has landed, and is not on a flight path."""
    return bool(before.position) and before.read_at("position") < bot.jumped_at < bot.read_at(
        "position"
    )


def _summoned(bot: Bot, before: Bot, since: float) -> bool:
    return _jumped(bot, before, since) or _did("summon", bot, before)


def _fighting(bot: Bot, *_: object) -> bool:
    target = bot.read("target", Target)
    return bot.state == "combat" and target != Target(None)


def _cleared(bot: Bot, *_: object) -> bool:
    # Its destination is not checked: a follower has a new one on the next tick.
    travel = bot.read("travel", Travel)
    return bot.read("target", Target) == Target(None) and not (travel and travel.kind)


def _defaults(bot: Bot, before: Bot, since: float) -> bool | None:
    active = _seen_since(bot, "nc", since)
    if active is None:
        return None
    return {*strategies.NON_COMBAT_DEFAULTS} <= {*active} and {"stay", "passive"}.isdisjoint(active)


def _travelling(bot: Bot, before: Bot, _: float) -> bool:
    travel, earlier = bot.read("travel", Travel), before.read("travel", Travel)
    return bool(travel and travel.kind and (not earlier or earlier.title != travel.title))


def _repaired(bot: Bot, before: Bot, _: float) -> bool:
    stats, earlier = bot.read("stats", Stats), before.read("stats", Stats)
    now = stats.durability or 0 if stats else 0
    return now == 100 or bool(earlier and now > (earlier.durability or 0))


def _changing(seen: str, *queries: str) -> Effect:
    def test(bot: Bot, before: Bot, _: float) -> bool:
        known = (query for query in queries if query in before.readings)
        return any(bot.read(query, object) != before.read(query, object) for query in known)

    return Effect(queries, test, seen, is_state=False)


def _bags(seen: str, more: bool) -> Effect:
    def counts(bot: Bot) -> Counter[str]:
        bags = bot.read("inventory", Inventory)
        return Counter({item.name: item.count for item in bags.items} if bags else {})

    def test(bot: Bot, before: Bot, _: float) -> bool:
        change = counts(bot) - counts(before) if more else counts(before) - counts(bot)
        return all(each.read("inventory", Inventory) for each in (bot, before)) and bool(change)

    return _unless_roaming(Effect(("inventory",), test, seen, is_state=False))


def _roams(bot: Bot) -> bool:
    """Whether the bot lives its own life. A dead one shows that by following nobody."""
    dead_alone = "de" in bot.lists and "follow" not in bot.active("de")
    return dead_alone or not {"grind", *ROAMING}.isdisjoint(bot.active("nc"))


def _unless_roaming(effect: Effect) -> Effect:
    """The effect of something that a bot which lives its own life also does unasked."""

    def doubt(bot: Bot, before: Bot) -> str:
        unasked = _roams(before) and not _did(effect.action, bot, before)
        return f"{effect.seen}, but it also does so by itself" if unasked else ""

    return replace(effect, compares=STRATEGY, doubt=doubt)


def _revived(bot: Bot, *_: object) -> bool:
    """Health shows it at once, and the state only when the bot next thinks."""
    return bot.state != "dead" or (bot.hp or 0) > GHOST_HEALTH


def _healed(bot: Bot, *_: object) -> bool:
    return (bot.hp or 0) >= HEALED


def _own_recovery(bot: Bot, before: Bot) -> str:
    if _healed(before):
        return "it was not hurt, and no query shows the rest"
    seconds = bot.read_at("hp") - before.read_at("hp")
    slow = (bot.hp or 0) - (before.hp or 0) <= FASTEST_RECOVERY * seconds
    return "it is healed, but no faster than by itself" if slow else ""


LOGOUT = Effect(("hp",), lambda *_: False, "it is gone")
LOGIN = Effect(("hp",), lambda _, before, __: bool(before.missing), "it is online", is_state=False)
_TELEPORT = Effect(("position",), _jumped, "it teleported", is_state=False)
_ATTACK = _unless_roaming(Effect(("state", "target"), _fighting, "it fights", "attack my target"))
_FIXED = {
    "follow": _shortcut("follow", "nc", ("follow",), ("stay", "passive", "grind")),
    "stay": _shortcut("stay", "nc co", ("stay",), ("follow", "passive")),
    "flee": _shortcut("flee", "nc co", ("follow", "passive")),
    "grind": _shortcut("grind", "nc", ("grind",), ("stay", "passive")),
    **dict.fromkeys(("runaway", "warning"), _shortcut("runaway", "nc co", ("runaway",))),
    "move from group": _shortcut("move from group", "nc co", ("move from group",)),
    "attack": _ATTACK,
    "reset": _unless_roaming(Effect(("target", "travel"), _cleared, "it has no target or goal")),
    "reset botAI": Effect(STRATEGY, _defaults, "it has the defaults"),
    "go travel": _unless_roaming(
        Effect(("travel",), _travelling, "it has a new goal", is_state=False)
    ),
    "summon": _unless_roaming(
        replace(_TELEPORT, test=_summoned, action="summon", may_come_late=True)
    ),
    "release": _unless_roaming(_TELEPORT),
    "revive": _unless_roaming(
        Effect(("state",), lambda bot, *_: bot.state != "dead", "it is alive")
    ),
    "wipe": Effect(("state",), lambda bot, *_: bot.state == "dead", "it is dead"),
    "logout": LOGOUT,
    "repair": _unless_roaming(Effect(("stats",), _repaired, "its gear is mended")),
    **dict.fromkeys(("s", "e", "destroy"), _bags("its bags lost something", more=False)),
    **dict.fromkeys(("b", "ue"), _bags("its bags gained something", more=True)),
    **dict.fromkeys(("accept", "drop"), _unless_roaming(_changing("its quests changed", "quests"))),
    **dict.fromkeys(
        ("autogear", "talents spec", "trainer learn"),
        _changing("its build changed", "who", "spells"),
    ),
}
_GM = {
    "revive": Effect(("state", "hp"), _revived, "it is alive"),
    "unstuck": _TELEPORT,
    "teleport": _TELEPORT,
    "refresh": Effect(
        ("hp", "state"), _healed, "it is healed", is_state=False, doubt=_own_recovery
    ),
    "login": LOGIN,
    "logout": LOGOUT,
}
