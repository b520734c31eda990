"""What is wrong with a bot, judged from its readings alone."""

from collections.abc import Iterator

from console.playerbots.fleet.bot import GHOST_HEALTH, Bot, Problem
from console.playerbots.orders.strategies import ENGINES, Changes
from console.playerbots.port.replies import Health, Point, Sight, Stats, Travel
from console.playerbots.protocol import EXPLANATIONS
from console.playerbots.soap.protocol import ServerInfo

LOW_HEALTH = 30
WORN_GEAR = 15
REPEATED_FAILURES = 3
STUCK_SECONDS = 4
STALEMATE_SECONDS = 15
# The server itself calls a bot with no goal stuck only after this long, and revives one within it.
SERVER_PATIENCE = 300
# With a slower world update, the server pauses some of its bots.
PAUSING_MS = 50
ARRIVED_YARDS = 8
LEFT_BEHIND_YARDS = 60
# A bot between two maps is briefly not found.
BETWEEN_MAPS_SECONDS = 3

ADVICE = {
    "offline": "log it in from the game, or remove it from the roster",
    "dead": ":revive, or :release",
    "stuck": ":summon it, or :reset",
    "low health": ":flee, or let it eat with :nc +food",
    "failing": ":reset, and read its trace",
    "gear": ":repair near a vendor",
    "bags full": ":s gray near a vendor",
    "drift": ":preset restores its strategies",
}
"""Each kind of problem, worst first, and the orders that help."""

PartyFix = tuple[float, Point]
"""When and where a follower was last seen moving."""


def find(
    bot: Bot, master: str, party: PartyFix | None, info: ServerInfo | None
) -> tuple[Problem, ...]:
    if bot.missing:
        first, last, error = bot.missing
        if bot.logged_out_by_server or (bot.readings and last - first < BETWEEN_MAPS_SECONDS):
            return ()
        return (Problem("offline", EXPLANATIONS.get(error, error)),)
    return tuple(_found(bot, master, party, info))


def needs_another_look(bot: Bot) -> bool:
    """Whether it may be dead, or in a fight that goes nowhere, which one reading cannot settle."""
    health = bot.read("hp", Health)
    if bot.missing or not health:
        return False
    if health.hp <= GHOST_HEALTH and not bot.likely_state:
        return True
    fights = bot.state == "combat" or (
        health.target_hp is not None and bot.likely_state == "combat"
    )
    return fights and bot.health_since < bot.read_at("hp") and bot.unhurt_for < STALEMATE_SECONDS


def remedy_for(bot: Bot) -> str:
    """The remedy by SOAP for its worst problem, or `login`; "" if there is none."""
    kind = bot.problems[0].kind if bot.problems else ""
    if kind == "stuck":
        # The server refuses `unstuck` in combat, and a teleport ends the fight.
        return "teleport $home" if bot.state == "combat" else "unstuck"
    if kind == "offline":
        return "login" if bot.named and not bot.on_port else ""
    if kind == "dead":
        return "revive"
    return "refresh" if kind in ("low health", "failing", "gear") and bot.on_port else ""


def is_following(bot: Bot) -> bool:
    """Every bot has `follow` by default, but only one in a party has somebody to follow."""
    return bot.in_party and "follow" in bot.active("nc") and "grind" not in bot.active("nc")


def is_aimless(bot: Bot) -> bool:
    """Standing still out of combat, with no order to stay and nobody to follow."""
    waits = "stay" in bot.active("nc") or is_following(bot)
    return bot.moving is False and bot.likely_state == "non-combat" and not waits


def drift(bot: Bot) -> dict[str, Changes]:
    """For each list, the changes that would put it back as it is wanted."""
    drifted = {}
    for engine, wanted in bot.wanted.items():
        seen_at, active = bot.lists.get(engine, (-1, []))
        changes = {name: on for name, on in wanted.items() if (name in active) != on}
        if seen_at > bot.wanted_since and changes:
            drifted[engine] = changes
    return drifted


def _found(
    bot: Bot, master: str, party: PartyFix | None, info: ServerInfo | None
) -> Iterator[Problem]:
    state, hp, stats = bot.likely_state, bot.hp, bot.read("stats", Stats)
    if state == "dead":
        overdue = (bot.dead_for or 0) > SERVER_PATIENCE
        yield Problem("dead", "the server has not revived it" if overdue else "waits to be revived")
    elif state:
        if bot.state == "combat" and bot.unhurt_for >= STALEMATE_SECONDS:
            yield Problem("stuck", "in combat, and neither side loses health")
        elif state == "non-combat" and (why := _why_stuck(bot, master, party)):
            slow = info and (info.update_ms or 0) > PAUSING_MS
            yield Problem("stuck", f"{why}; the slow server may have paused it" if slow else why)
        if hp is not None and hp < LOW_HEALTH:
            yield Problem("low health", f"{hp}% left")
    for action, count in bot.failures.items():
        if count >= REPEATED_FAILURES:
            yield Problem("failing", f"{action} keeps failing")
    if stats and stats.durability is not None and stats.durability <= WORN_GEAR:
        yield Problem("gear", f"nearly broken, at {stats.durability}%")
    if stats and stats.bags_free == 0:
        yield Problem("bags full", f"all {stats.bags_total} slots are used")
    if bot.wanted and not any(order.under_way for order in bot.orders):
        for engine, changes in drift(bot).items():
            names = ", ".join(f"{'lost' if on else 'got'} {name}" for name, on in changes.items())
            cause = " after a map change" if bot.changed_map else ""
            yield Problem("drift", f"{ENGINES[engine]}{cause}: {names}")


def _why_stuck(bot: Bot, master: str, party: PartyFix | None) -> str:
    position = bot.position
    if not position or bot.still_for < STUCK_SECONDS or "stay" in bot.active("nc"):
        return ""
    if is_following(bot):
        sight = bot.read("los", Sight)
        if master and sight:
            if bot.sees(master):
                return ""
            if bot.read_at("los") > bot.still_since:
                return f"follows but does not move, and {master} is out of sight"
        elif (
            party and party[0] > bot.still_since and party[1].distance(position) > LEFT_BEHIND_YARDS
        ):
            return "follows but does not move, and its party has left"
    goal = bot.read("movement", Point)
    # The last destination is stale after a teleport to another map.
    if goal and goal.map == position.map and bot.read_at("movement") >= bot.still_since:
        yards = goal.distance(position)
        if yards > ARRIVED_YARDS:
            return f"does not move, {yards:.0f} yd from its destination"
    travel = bot.read("travel", Travel)
    if travel and travel.status == "travel" and bot.read_at("travel") > bot.still_since:
        return f"does not move, on its way to {travel.title or 'a goal'}"
    if bot.still_for >= SERVER_PATIENCE and is_aimless(bot):
        return "has not moved for 5 minutes, and has no destination"
    return ""
