"""What is wrong with a bot, judged from its readings alone."""

from collections.abc import Iterator

from console.playerbots.bot import Bot, Problem
from console.playerbots.protocol import EXPLANATIONS
from console.playerbots.replies import Point, Sight, Stats, Travel
from console.playerbots.strategies import ENGINES, Changes

LOW_HEALTH = 30
WORN_GEAR = 15
REPEATED_FAILURES = 3
STUCK_SECONDS = 4
ARRIVED_YARDS = 8
LEFT_BEHIND_YARDS = 60
# A bot between two maps is briefly not found.
BETWEEN_MAPS_SECONDS = 3

REMEDIES = {
    "offline": "log it in from the game, or remove it from the roster",
    "dead": ":revive, or :release",
    "stuck": ":summon it, or :reset",
    "low health": ":flee, or let it eat with :nc +food",
    "failing": ":reset, and read its trace",
    "gear": ":repair near a vendor",
    "bags full": ":s gray near a vendor",
    "drift": ":preset restores its strategies",
}
"""Each kind of problem, worst first, and what helps."""

PartyFix = tuple[float, Point]
"""When and where a follower was last seen moving."""


def find(bot: Bot, master: str, party: PartyFix | None) -> tuple[Problem, ...]:
    if bot.missing:
        first, last, error = bot.missing
        if bot.readings and last - first < BETWEEN_MAPS_SECONDS:
            return ()
        return (Problem("offline", EXPLANATIONS[error]),)
    return tuple(_found(bot, master, party))


def is_following(bot: Bot) -> bool:
    """Every bot has `follow` by default, but only one in a party has somebody to follow."""
    return bot.in_party and "follow" in bot.active("nc") and "grind" not in bot.active("nc")


def drift(bot: Bot) -> dict[str, Changes]:
    """For each list, the changes that would put it back as it is wanted."""
    drifted = {}
    for engine, wanted in bot.wanted.items():
        seen_at, active = bot.lists.get(engine, (-1, []))
        if seen_at > bot.wanted_since and (
            changes := {name: on for name, on in wanted.items() if (name in active) != on}
        ):
            drifted[engine] = changes
    return drifted


def _found(bot: Bot, master: str, party: PartyFix | None) -> Iterator[Problem]:
    state, hp, stats = bot.state, bot.hp, bot.read("stats", Stats)
    if state == "dead":
        yield Problem("dead", "waits to be revived")
    elif state:
        if state == "non-combat" and (why := _why_stuck(bot, master, party)):
            yield Problem("stuck", why)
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
    return ""
