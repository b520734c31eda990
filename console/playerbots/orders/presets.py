"""What a bot's strategies should be, and the orders that make them so."""

from collections.abc import Iterable, Mapping

from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.orders import catalogue, effects, strategies, syntax
from console.playerbots.orders.strategies import Changes, Preset

Wanted = dict[str, Changes]

_RESETTING = ("reset botAI", "leave")
_ENDING_GRIND = ("follow", "stay", "flee", "grind")


def preset_for(bot: Bot, saved: Mapping[str, Preset]) -> Preset | None:
    """The last one saved for the bot's class and role, or else the built-in one."""
    fitting = (
        p
        for p in reversed(list(saved.values()))
        if (p.bot_class, p.role) == (bot.bot_class, bot.role)
    )
    saved_preset = next(fitting, None)
    preset = strategies.standard_preset(bot.description, bot.role)
    if saved_preset or not preset:
        return saved_preset
    if bot.role == "damage" and bot.description == bot.bot_class and not bot.given_role:
        # Its talents are not known, so the way it fights is left as it is.
        specs = strategies.class_specs(bot.bot_class)
        combat = {name: on for name, on in preset.co.items() if name not in specs}
        return Preset(preset.bot_class, preset.role, combat, preset.nc)
    return preset


def capture(bot: Bot) -> Preset:
    """The bot's lists as last seen, with whatever has been ordered since."""
    lists = {}
    for engine in ("co", "nc"):
        seen = strategies.captured(engine, bot.bot_class, bot.active(engine))
        pending = engine not in bot.lists or bot.lists[engine][0] <= bot.wanted_since
        wanted = bot.wanted.get(engine, {}) if pending else {}
        lists[engine] = (seen if engine in bot.lists else {}) | wanted
    return Preset(bot.bot_class, bot.role, lists["co"], lists["nc"])


def wanted_by(preset: Preset) -> Wanted:
    return {
        engine: dict(names) for engine, names in (("co", preset.co), ("nc", preset.nc)) if names
    }


def restoring(bot: Bot, saved: Mapping[str, Preset]) -> Wanted | None:
    """What one key should apply: what the bot has drifted from, or else its preset."""
    if problems.drift(bot):
        return bot.wanted
    preset = preset_for(bot, saved)
    return wanted_by(preset) if preset else None


def order_for(bot: Bot, wanted: Wanted) -> str:
    """One compound order; empty if the bot needs no change."""
    lists = {engine: strategies.possible(names, bot.bot_class) for engine, names in wanted.items()}
    for engine, names in lists.items():
        # Turning one on turns its rivals off, and a whisper has room for few names.
        ousted = {
            rival
            for name in names
            if names[name]
            for rival in strategies.rivals(name, bot.bot_class)
        }
        lists[engine] = {name: on for name, on in names.items() if on or name not in ousted}
    if "nc" in lists and "nc" in bot.lists:
        # A random bot refuses a whole order that so much as mentions loot or gather.
        active = bot.active("nc")
        lists["nc"] = {name: on for name, on in lists["nc"].items() if (name in active) != on}
    parts = (strategies.as_order(engine, names) for engine, names in lists.items() if names)
    return syntax.SEPARATOR.join(parts)


def why_ignored(bots: Iterable[Bot], order: str) -> str:
    """A warning if the order turns on a strategy that a bot's class lacks; else ""."""
    terms = [t for part in syntax.parts(order) for t in syntax.strategy_terms(syntax.bare(part))[1]]
    for bot_class in dict.fromkeys(bot.bot_class for bot in bots):
        for term in terms:
            if term[0] in "+~" and strategies.lacks(bot_class, term[1:]):
                whose = f"a {bot_class} has no" if bot_class else "no class has a"
                return f"{whose} strategy {term[1:]!r}, so the server ignores that"
    return ""


def wanted_after(bot: Bot, sent: list[str]) -> Wanted:
    """A person's own changes are not drift. Movement is not tracked, nor are unknown names."""
    wanted = {engine: dict(names) for engine, names in bot.wanted.items()}
    for part in (part for text in sent for part in syntax.parts(text)):
        verb = catalogue.split_verb(part)[0]
        engine, terms = syntax.strategy_terms(part)
        if verb in _RESETTING:
            wanted = {}
        elif verb in _ENDING_GRIND:
            wanted.get("nc", {}).pop("grind", None)
        elif terms:
            names, bot_class = wanted.setdefault(engine, {}), bot.bot_class
            tracked = {*strategies.captured(engine, bot_class, bot.active(engine)), *names}
            for name, on in effects.wanted_changes(terms, bot_class, bot.active(engine)).items():
                if name in tracked:
                    for rival in strategies.rivals(name, bot_class) if on else ():
                        names.pop(rival, None)
                    names[name] = on
    return {engine: names for engine, names in wanted.items() if names}
