"""What orders do to a sandbox bot. As on the real server, one that makes no sense does nothing."""

import math
from collections.abc import Callable
from functools import partial

from console.playerbots.orders import catalogue, strategies, syntax
from console.playerbots.sandbox import characters
from console.playerbots.sandbox.actors import Bot, Spot
from console.playerbots.sandbox.world import World

SEPARATOR = "\\" * 4
AT_ONCE = ("reset", "logout", "do", "d")
# The changes that each shortcut makes out of combat, and in it.
SHORTCUTS = {
    "follow": ("+follow,-passive,-grind", "-stay,-follow,-passive,-grind"),
    "stay": ("+stay,-passive", "+stay,-follow,-passive"),
    "flee": ("+follow,+passive", "+follow,+passive"),
    "grind": ("+grind,-passive,-stay", "-passive,-stay"),
    "runaway": ("+runaway", "+runaway"),
    "warning": ("+runaway", "+runaway"),
    "move from group": ("+move from group", "+move from group"),
}
_REPLIES = {"follow": "Following", "stay": "Staying", "flee": "Fleeing", "grind": "Grinding"}


def hear(world: World, bot: Bot, order: str, debug: Callable[[str], None] | None = None) -> None:
    """`debug` answers a query to whoever sent it. Every bot takes `@tank` and its like as meant."""
    for part in order.split(SEPARATOR):
        verb, argument = catalogue.split_verb(syntax.bare(part))
        if verb == "debug" and debug:
            debug(argument)
        elif verb in AT_ONCE:
            _carry_out(world, bot, verb, argument)
        elif verb and "chat" in bot.lists[bot.engine]:
            bot.waiting[verb] = partial(_carry_out, world, bot, verb, argument)


def _carry_out(world: World, bot: Bot, verb: str, argument: str) -> None:
    if verb in strategies.ENGINES and argument == "?":
        world.tell_master(bot, f"Strategies: {', '.join(sorted(bot.lists[verb]))}")
    elif verb in strategies.ENGINES:
        _change(bot, verb, argument)
    elif verb in SHORTCUTS and bot.in_party:
        for engine, changes in zip(("nc", "co"), SHORTCUTS[verb], strict=True):
            _change(bot, engine, changes)
        if verb in ("follow", "flee"):
            bot.errand = False
        bot.log(f"{verb} chat shortcut")
        world.tell_master(bot, _REPLIES.get(verb, "Moving away"))
    elif verb in _EFFECTS:
        _EFFECTS[verb](world, bot, argument)


def _change(bot: Bot, engine: str, changes: str) -> None:
    bot_class = strategies.class_of(bot.description)
    active = bot.lists[engine]
    for term in changes.split(","):
        sign, name = term[:1], term[1:]
        listed = strategies.listed_name(name, bot_class)
        if sign == "-" or (sign == "~" and name in active):
            active.discard(name)
        elif sign in ("+", "~") and not strategies.lacks(bot_class, listed):
            active -= strategies.rivals(listed, bot_class)
            active.add(listed)


def _attack(world: World, bot: Bot, _: str) -> None:
    able = bot.in_party and bot.hp > 0 and world.sees_master(bot) and bot.part != "snagged"
    if able:
        bot.target = world.selection()
    else:
        world.tell_master(bot, "It is too far away", failed=True)
    bot.log("attack my target", "OK" if able else "FAILED")


def _do(world: World, bot: Bot, action: str) -> None:
    if action == "attack my target":
        _attack(world, bot, "")
    else:
        bot.log(action, "OK" if action in ("follow", "stay", "loot") else "UNKNOWN")


def _summon(world: World, bot: Bot, _: str) -> None:
    if bot.in_party:
        world.teleport(bot, world.home, world.place_by_master(bot))
        bot.hp, bot.durability = bot.hp or 100, 100
        bot.log("summon")


def _reset(world: World, bot: Bot, _: str) -> None:
    bot.target = bot.destination = None
    bot.errand, bot.travel_goal = False, ""


def _go(world: World, bot: Bot, where: str) -> None:
    if not bot.in_party:
        return
    if where.startswith("travel "):
        bot.travel_goal = where.removeprefix("travel ")
        return
    try:
        x, y, *_ = map(float, where.split(";"))
    except ValueError:
        return
    if math.isfinite(x + y) and bot.spot.distance(Spot(x, y)) < 1000:
        bot.destination, bot.errand = Spot(x, y), True
    bot.log("go", "OK" if bot.errand else "FAILED")


def _release(world: World, bot: Bot, _: str) -> None:
    if bot.hp <= 0:
        bot.spot = bot.spot.offset(0, 80)
    else:
        _change(bot, "nc", "-follow,+stay")


def _revive(world: World, bot: Bot, _: str) -> None:
    if bot.hp <= 0:
        bot.hp = 50


def _wipe(world: World, bot: Bot, _: str) -> None:
    if bot.in_party:
        bot.hp = 0
        _reset(world, bot, "")


def _sell(world: World, bot: Bot, what: str) -> None:
    text = characters.JUNK if what in ("gray", "*", "vendor") else what
    for name in [name for name in bot.bags if text and text.lower() in name.lower()]:
        bot.copper += 25 * bot.bags.pop(name)


def _buy(world: World, bot: Bot, what: str) -> None:
    if what == "vendor" and bot.copper >= 100:
        bot.copper -= 100
        bot.bags["Healing Draught"] = bot.bags.get("Healing Draught", 0) + 1


def _repair(world: World, bot: Bot, _: str) -> None:
    bot.durability = 100


def _accept(world: World, bot: Bot, _: str) -> None:
    bot.quests = dict.fromkeys(characters.QUESTS, False) | bot.quests


def _drop(world: World, bot: Bot, title: str) -> None:
    bot.quests.pop(title, None)


def _autogear(world: World, bot: Bot, _: str) -> None:
    bot.gearscore += 150


def _logout(world: World, bot: Bot, _: str) -> None:
    bot.online, bot.target = False, None


def _reset_strategies(world: World, bot: Bot, _: str) -> None:
    bot.reset_strategies()


def _stats(world: World, bot: Bot, _: str) -> None:
    world.tell_master(bot, f"{bot.bags_free} free slots, |cff00ff00{bot.durability:.0f}%|r gear")


_EFFECTS: dict[str, Callable[[World, Bot, str], None]] = {
    "stats": _stats,
    "attack": _attack,
    "do": _do,
    "d": _do,
    "summon": _summon,
    "reset": _reset,
    "reset botAI": _reset_strategies,
    "leave": lambda world, bot, _: world.leave_party(bot),
    "go": _go,
    "release": _release,
    "revive": _revive,
    "wipe": _wipe,
    "s": _sell,
    "b": _buy,
    "repair": _repair,
    "accept": _accept,
    "drop": _drop,
    "autogear": _autogear,
    "logout": _logout,
}
