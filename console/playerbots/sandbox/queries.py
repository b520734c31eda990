"""Requests answered in the real server's words."""

from collections.abc import Callable

from console.playerbots.orders.strategies import ENGINES
from console.playerbots.protocol import EXTENDED_QUERIES, STOCK_QUERIES, Request, is_guid
from console.playerbots.sandbox import characters
from console.playerbots.sandbox.actors import BAG_SLOTS, Bot, Spot
from console.playerbots.sandbox.orders import hear
from console.playerbots.sandbox.world import SIGHT, World

GROUND, SKY = 35.4, 180.5


def answer(world: World, line: bytes, stock: bool) -> bytes:
    """The reply to one line, less its last LF."""
    if b"," not in line:
        return b"invalid request: " + line
    request = Request.parse(line)
    ordering = request.query == "cmd"
    if stock and ordering:
        return b"invalid guid"
    if ordering and line.count(b",") < 3:
        return b"usage: cmd,BotName,MasterName,command"
    bot = None if stock else world.by_name.get(request.bot.casefold())
    if not ordering and is_guid(request.bot) and 0 < int(request.bot[:12]) <= len(world.bots):
        bot = world.bots[int(request.bot[:12]) - 1]
    if bot is None or not bot.online:
        if stock:
            return b"invalid guid"
        return b"not a bot" if _is_master(request.bot) else b"bot not found"
    world.catch_up(bot)
    if ordering:
        if not _is_master(request.master):
            return b"master not found"
        hear(world, bot, request.order)
        return b"ok"
    if not stock and request.query in EXTENDED_QUERIES:
        return _QUERIES[request.query](world, bot).encode()
    return debug_answer(world, bot, request.query)


def debug_answer(world: World, bot: Bot, query: str) -> bytes:
    """The answer to one of a stock server's queries, on the port or in chat."""
    if query not in STOCK_QUERIES:
        return f"invalid command: {query}".encode()
    return _values(bot) if query == "values" else _QUERIES[query](world, bot).encode()


def _is_master(name: str) -> bool:
    return name.casefold() == characters.MASTER.casefold()


def _money(copper: int, exact: bool = False) -> str:
    gold, silver, rest = copper // 10_000, copper // 100 % 100, copper % 100
    coins = (gold, silver if exact or gold < 50 else 0, rest if exact or gold < 10 else 0)
    return " ".join(f"{n}{unit}" for n, unit in zip(coins, "gsc", strict=True) if n) or "0"


def _point(bot: Bot, spot: Spot, facing: float = 0) -> str:
    z = SKY if bot.landing and spot is bot.spot else GROUND
    return f"{spot.x:g} {spot.y:g} {z:g} {bot.zone.map} {facing:g}"


def _repair_cost(bot: Bot) -> int:
    return int(100 - bot.durability) * 25


def _values(bot: Bot) -> bytes:
    entries = {
        "attackers": b"{17379391218345050113,}" if bot.target else b"{}",
        "attacker count": bytes([bot.target is not None]),
        "current target": bot.target.name.encode() if bot.target else b"<none>",
        "dead::self target": b"true" if bot.hp <= 0 else b"false",
        "durability": bytes([int(bot.durability)]),
        "formation": b"near",
        "health::self target": bytes([int(bot.hp)]),
        # These three are LF, ESC and a byte that is not UTF-8.
        "rage::self target": bytes([10]),
        "mana::self target": bytes([27]),
        "speed::self target": bytes([160]),
        "master target": characters.MASTER.encode() if bot.in_party else b"<none>",
        "rti": b"skull",
    }
    return b"|" + b"".join(b"{%s=%s}|" % (key.encode(), raw) for key, raw in entries.items())


def _travel(world: World, bot: Bot) -> str:
    if bot.travel_goal:
        title, status, yards = f"talk to {bot.travel_goal}", "prepare", 640.0
    elif bot.target and not bot.in_party:
        title = f"grind mob  |cFFFFFF00|Hentry:{bot.guid}:|h[{bot.target.name}]|h|r"
        status, yards = "work", bot.spot.distance(bot.target.spot)
    else:
        return (
            "Destination = NullTravelDestination: no destination v: 3 Status =  expired Retry 0/0"
        )
    kind = "Rpg" if bot.travel_goal else "Grind"
    return (
        f"Destination = {kind}TravelDestination: {title} v: 1({bot.zone.name}) "
        f"distance: {yards:.2f}y v: 1 Status =  {status} Expire in 120s Retry 0/0"
    )


def _budget(world: World, bot: Bot) -> str:
    money = _money(bot.copper)
    needs = {"repair": _repair_cost(bot), "ammo": 0, "spells": 950, "travel": 1500}
    needs |= {"consumables": 1000, "gear": 80_000, "guild": 0, "": 1000}
    rows = "".join(f"{purpose} | {money} / {_money(need)}\n" for purpose, need in needs.items())
    return f"Current money: {money} free to use:{money}\nPurpose | Available / Needed \n{rows}"


def _stats(world: World, bot: Bot) -> str:
    gear = f"{int(bot.durability)}% dur ({_money(_repair_cost(bot), True)})"
    xp = f"|{bot.experience % 100}%/120% xp" if bot.level < 80 else ""
    return f"{_money(bot.copper, True)}|{bot.bags_free}/{BAG_SLOTS} bags|{gear}{xp}"


def _sight(world: World, bot: Bot) -> str:
    players = [characters.MASTER] if world.sees_master(bot) else []
    players += [
        other.name
        for other in world.bots
        if other.zone is bot.zone
        and other is not bot
        and other.online
        and other.spot.distance(bot.spot) <= SIGHT
    ]
    targets, npcs = ",".join(bot.zone.creatures), ",".join(characters.NPCS)
    return f"targets:{targets}|npcs:{npcs}|gos:Mailbox|players:{','.join(players)}|corpses:"


def _health(world: World, bot: Bot) -> str:
    return f"{int(bot.hp)}%" + (f" / {int(bot.target.hp)}%" if bot.target else "")


_QUERIES: dict[str, Callable[[World, Bot], str]] = {
    "hp": _health,
    "state": lambda _, bot: ENGINES[bot.engine],
    "position": lambda _, bot: f"{_point(bot, bot.spot, bot.facing)} |{bot.zone.name}|",
    "target": lambda _, bot: bot.target.name if bot.target else "",
    "tpos": lambda _, bot: _point(bot, bot.target.spot) if bot.target else "",
    "movement": lambda _, bot: (
        _point(bot, bot.destination) if bot.destination else "0 0 0 4294967295 0"
    ),
    "strategy": lambda _, bot: "Strategies: " + ", ".join(sorted(bot.lists[bot.engine])),
    "action": lambda _, bot: bot.trace,
    "travel": _travel,
    "budget": _budget,
    "stats": _stats,
    "who": lambda _, bot: f"{bot.description}|{bot.level}|{bot.gearscore}|{bot.zone.name}",
    "los": _sight,
    "quests": lambda _, bot: "|".join(
        f"{title}={'complete' if done else 'incomplete'}" for title, done in bot.quests.items()
    ),
    "inventory": lambda _, bot: "|".join(
        f"{name} x{count}" + (" (soulbound)" if name == "Homing Stone" else "")
        for name, count in bot.bags.items()
    ),
    "spells": lambda _, bot: "|".join(sorted(characters.SPELLS[bot.role])),
}
