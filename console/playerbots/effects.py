"""Whether an order worked. The server says `ok` to anything, so only an effect can tell."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from console.playerbots import catalogue, orders, strategies
from console.playerbots.bot import Bot, Fate, fresh_attempts
from console.playerbots.replies import Attempt, Point, Stats, Target, Travel, attempts

# A bot acts on its next AI tick, so a reading sooner than this shows nothing.
TICK_SECONDS = 0.3
PATIENCE = 7
JUMP_YARDS = 20
FASTEST_RUN = 14
NEAR_YARDS = 5
STRATEGY = ("state", "strategy")
HIDDEN = "shows only "
WHEN = {"co": "in combat", "nc": "out of combat", "de": "while dead"}

Test = Callable[[Bot, Bot, float], bool | None]
"""Given the bot, the bot before the order, and the time since which readings count: whether the
effect shows, or None if it cannot show in the bot's present state."""


@dataclass(frozen=True)
class Effect:
    queries: tuple[str, ...]
    test: Test
    seen: str
    compares: tuple[str, ...] = ()
    """The queries to ask just before the order."""
    action: str = ""
    """The order's name in the trace."""
    shows: str = "out of combat"
    """When it can be seen, if not always."""


@lru_cache(maxsize=256)
def effects_of(order: str) -> tuple[Effect | None, ...]:
    """For each part of the order, the effect to look for; None where there is none to see."""
    return tuple(_effect(part) for part in orders.parts(order))


@lru_cache(maxsize=256)
def queries_after(order: str) -> tuple[str, ...]:
    effects = [effect for effect in effects_of(order) if effect]
    traced = ["action"] if any(effect.action for effect in effects) else []
    queries = [query for effect in effects for query in effect.queries]
    return tuple(dict.fromkeys(queries + traced))


def queries_before(order: str) -> list[str]:
    effects = [effect for effect in effects_of(order) if effect]
    return list(dict.fromkeys(query for effect in effects for query in effect.compares))


def judge(order: str, bot: Bot, before: Bot, delivered: float) -> tuple[Fate, str]:
    """The fate so far of a delivered order, and the reason for it."""
    effects = [effect for effect in effects_of(order) if effect]
    if not effects:
        why = (
            "a verb that the catalogue lacks"
            if orders.unknown_parts(order)
            else "no query shows it"
        )
        return "unconfirmable", why
    since = delivered + TICK_SECONDS
    read = min(bot.read_at(query) for query in queries_after(order))
    overdue = read >= delivered + PATIENCE
    # A failure that came long after the order is not its doing.
    prompt = bot.trace != before.trace and bot.read_at("action") < delivered + 2 * PATIENCE
    if prompt and (failure := _failure(effects, fresh_attempts(before.trace, bot.trace))):
        return "failed", failure
    if bot.missing and _FIXED["logout"] in effects:
        return "confirmed", _FIXED["logout"].seen
    if bot.missing and bot.missing[1] >= delivered + PATIENCE:
        return "unconfirmable", "the bot went offline"
    if read < since:
        return "delivered", ""
    results = [effect.test(bot, before, since) for effect in effects]
    if False in results:
        if not overdue:
            return "delivered", ""
        if failure := _failure(effects, attempts(bot.trace)):
            return "failed", failure
        return "no-effect", f"not seen: {effects[results.index(False)].seen}"
    if None in results:
        hidden = HIDDEN + effects[results.index(None)].shows
        if True in results:
            hidden += "; the rest took effect"
        return "unconfirmable" if overdue else "delivered", hidden
    if len(effects) < len(effects_of(order)):
        return "unconfirmable", f"{effects[0].seen}, but no query shows the rest"
    return "confirmed", "; ".join(effect.seen for effect in effects)


def _failure(effects: list[Effect], tried: list[Attempt]) -> str:
    latest = dict(tried)
    for effect in effects:
        if latest.get(effect.action) in ("FAILED", "IMPOSSIBLE", "UNKNOWN"):
            return f"{effect.action} - {latest[effect.action]}"
    return ""


def _effect(part: str) -> Effect | None:
    engine, terms = orders.strategy_terms(part)
    if changes := [term for term in terms if term[0] in "+-~"]:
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
    compares = ("who", *STRATEGY) if flips else ("who",)
    return Effect(STRATEGY, test, f"its {state} strategies match", compares, shows=WHEN[engine])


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
    return Effect(STRATEGY, test, seen, ("action",), f"{verb} chat shortcut")


def _did(action: str, bot: Bot, before: Bot) -> bool:
    return (action, "OK") in fresh_attempts(before.trace, bot.trace)


def _traced(action: str) -> Effect:
    def test(bot: Bot, before: Bot, _: float) -> bool | None:
        return _did(action, bot, before) if bot.trace else None

    seen = "its trace shows it done"
    return Effect((), test, seen, ("action",), action, "in a group with a person")


def _going(x: float, y: float) -> Effect:
    def test(bot: Bot, *_: object) -> bool:
        points = (bot.read("movement", Point), bot.position)
        return any(point and math.hypot(point.x - x, point.y - y) < NEAR_YARDS for point in points)

    return Effect(("movement", "position"), test, "it heads there", ("action",), "go")


def _jumped(bot: Bot, before: Bot, _: float) -> bool:
    start, end = before.position, bot.position
    seconds = bot.read_at("position") - before.read_at("position")
    return bool(start and end and start.distance(end) > JUMP_YARDS + FASTEST_RUN * seconds)


def _summoned(bot: Bot, before: Bot, since: float) -> bool:
    return _jumped(bot, before, since) or _did("summon", bot, before)


def _fighting(bot: Bot, *_: object) -> bool:
    target = bot.read("target", Target)
    return bot.state == "combat" and bool(target and target.target)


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

    return Effect(queries, test, seen, queries)


_ATTACK = Effect(("state", "target"), _fighting, "it fights", ("action",), "attack my target")
_FIXED = {
    "follow": _shortcut("follow", "nc", ("follow",), ("stay", "passive", "grind")),
    "stay": _shortcut("stay", "nc co", ("stay",), ("follow", "passive")),
    "flee": _shortcut("flee", "nc co", ("follow", "passive")),
    "grind": _shortcut("grind", "nc", ("grind",), ("stay", "passive")),
    **dict.fromkeys(("runaway", "warning"), _shortcut("runaway", "nc co", ("runaway",))),
    "move from group": _shortcut("move from group", "nc co", ("move from group",)),
    "attack": _ATTACK,
    "reset": Effect(("target", "travel"), _cleared, "it has no target or goal"),
    "reset botAI": Effect(STRATEGY, _defaults, "it has the defaults"),
    "go travel": Effect(("travel",), _travelling, "it has a new goal", ("travel",)),
    "summon": Effect(("position",), _summoned, "it teleported", ("position", "action"), "summon"),
    "release": Effect(("position",), _jumped, "it teleported", ("position",)),
    "revive": Effect(("state",), lambda bot, *_: bot.state != "dead", "it is alive"),
    "wipe": Effect(("state",), lambda bot, *_: bot.state == "dead", "it is dead"),
    "logout": Effect(("hp",), lambda *_: False, "it is gone"),
    "repair": Effect(("stats",), _repaired, "its gear is mended", ("stats",)),
    **dict.fromkeys(("s", "b", "e", "ue", "destroy"), _changing("its bags changed", "inventory")),
    **dict.fromkeys(("accept", "drop"), _changing("its quests changed", "quests")),
    **dict.fromkeys(
        ("autogear", "talents spec", "trainer learn"),
        _changing("its build changed", "who", "spells"),
    ),
}
