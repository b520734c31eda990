"""What is wrong with a bot, judged from its readings alone. A passing state is no problem."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from console.playerbots.fleet.bot import Bot, Problem
from console.playerbots.fleet.habits import ROUTINE_ACTIONS
from console.playerbots.orders.strategies import ENGINES, Changes, possible
from console.playerbots.port.replies import Action, Health, Point, Sight, Stats, Travel
from console.playerbots.protocol import EXPLANATIONS, refusal_text
from console.playerbots.soap.protocol import ServerInfo

LOW_HEALTH = 30
WORN_GEAR = 15
REPEATED_FAILURES = 3
# A growing trace repeats itself, so it is taken for stopped only when read alike this often.
SAME_TRACES = 4
# A sound bot stands for up to half a minute to rest, eat, loot or cast, and may think only every
# 20 seconds. One with a master thinks ten times a second.
STUCK_SECONDS = 30
GOAL_SECONDS = 25
FOLLOWER_SECONDS = 4
STALEMATE_SECONDS = 25
# Out of combat, health rises every 2 seconds.
RECOVERY_SECONDS = 8
# The server itself calls a bot with no goal stuck only after this long, and revives one within it.
SERVER_PATIENCE = 300
# With a slower world update, the server pauses some of its bots.
PAUSING_MS = 50
LEFT_BEHIND_YARDS = 60
HANGS = "hangs on the very same point as other bots, as when a flight breaks off"
# A bot between two maps is briefly not found.
BETWEEN_MAPS_SECONDS = 3

ADVICE = {
    "offline": "log it in from the game, or remove it from the roster",
    "unreadable": "see its replies in the Wire tab",
    "dead": ":revive, or :release",
    "stuck": ":summon it, or :reset",
    "low health": "let it eat with :nc +food",
    "failing": ":reset, and read its trace",
    "gear": ":repair near a vendor",
    "bags full": ":s gray near a vendor",
    "drift": ":preset restores its strategies",
}
"""Each kind of problem, worst first, and the orders that help."""

PartyFix = tuple[float, Point]
"""When and where a follower was last seen moving."""


class Surroundings(NamedTuple):
    """What a bot's problems depend on, besides its own readings."""

    master: str
    party: PartyFix | None
    info: ServerInfo | None
    hangs: bool


def find(bot: Bot, around: Surroundings) -> tuple[Problem, ...]:
    if bot.missing:
        first, last, error = bot.missing
        if bot.logged_out_by_server or (bot.readings and last - first < BETWEEN_MAPS_SECONDS):
            return ()
        return (Problem("offline", EXPLANATIONS.get(error, error)),)
    return tuple(_found(bot, around))


def next_look(bot: Bot, may_hang: bool) -> tuple[str, ...]:
    """The queries that would settle a problem at which the readings so far only hint."""
    health, state = bot.read("hp", Health), bot.likely_state
    if bot.missing or not health or bot.unreadable:
        return ()
    if not state:
        return ("state",)
    if state == "dead":
        return ("position",) if bot.read_at("position") < bot.state_since else ()
    queries: list[str] = []
    unchanged, calm = bot.health_since < bot.read_at("hp"), state == "non-combat"
    stalemate = state == "combat" and unchanged and bot.unhurt_for < STALEMATE_SECONDS
    hurt = calm and health.hp < LOW_HEALTH and bot.unhurt_for < RECOVERY_SECONDS
    if stalemate or (hurt and (unchanged or len(bot.history) == 1)):
        queries += ("hp", "state")
    halted = bot.moving is False and bot.aims_since and bot.busy_at < bot.read_at("hp")
    if calm and (may_hang or halted) and "stay" not in bot.active("nc") and not _has(bot, "stuck"):
        queries += ("hp", *bot.aims_since, "position")
    action = bot.read("action", Action)
    fails = action and not all(map(ROUTINE_ACTIONS.match, action.failed))
    if fails and bot.same_traces < SAME_TRACES and not _has(bot, "failing"):
        queries += ("hp", "action")
    return tuple(dict.fromkeys(queries))


def remedy_for(bot: Bot) -> str:
    """The remedy by SOAP for the bot's worst problem, or `login`; "" if there is none."""
    kind, detail = (bot.problems[0].kind, bot.problems[0].detail) if bot.problems else ("", "")
    if kind == "stuck":
        # The server refuses `unstuck` in combat and in flight, and a teleport ends both.
        return "teleport $home" if bot.state == "combat" or detail == HANGS else "unstuck"
    if kind == "offline":
        return "login" if bot.named and not bot.on_port else ""
    if kind == "dead":
        return "revive"
    return "refresh" if kind == "gear" and bot.on_port else ""


def is_unsettled(bot: Bot) -> bool:
    """Whether the bot stands with no aim, and has shown no life in the last five minutes."""
    lively = bot.read_at("position") - max(bot.moved_after, bot.busy_at) < SERVER_PATIENCE
    return is_aimless(bot) and not lively


def is_following(bot: Bot) -> bool:
    """Every bot has `follow` by default, but only one in a party has somebody to follow."""
    return bot.has_master and "follow" in bot.active("nc") and "grind" not in bot.active("nc")


def is_aimless(bot: Bot) -> bool:
    """Whether the bot stands out of combat, with no order to stay and nobody to follow."""
    waits = "stay" in bot.active("nc") or is_following(bot)
    return not bot.moving and bot.likely_state == "non-combat" and not waits


def drift(bot: Bot) -> dict[str, Changes]:
    """For each list, the changes that would put it back as it is wanted."""
    drifted = {}
    for engine, wanted in bot.wanted.items():
        seen_at, active = bot.lists.get(engine, (-1, []))
        changes = {name: on for name, on in wanted.items() if (name in active) != on}
        changes = possible(changes, bot.bot_class)
        if seen_at > bot.wanted_since and changes:
            drifted[engine] = changes
    return drifted


def _has(bot: Bot, kind: str) -> bool:
    return any(problem.kind == kind for problem in bot.problems)


def _found(bot: Bot, around: Surroundings) -> Iterator[Problem]:
    state, hp, stats = bot.likely_state, bot.hp, bot.read("stats", Stats)
    if unreadable := bot.unreadable:
        yield Problem(
            "unreadable", f"its {unreadable[0]} could not be read: {refusal_text(unreadable[1])}"
        )
    if state == "dead":
        overdue = (bot.dead_for or 0) > SERVER_PATIENCE
        yield Problem("dead", "the server has not revived it" if overdue else "waits to be revived")
    elif state == "combat":
        if bot.state == "combat" and bot.unhurt_for >= STALEMATE_SECONDS:
            yield Problem("stuck", "in combat, and neither side loses health")
    elif state == "non-combat":
        why = HANGS if around.hangs else _why_stuck(bot, around)
        if why:
            slow = not around.hangs and around.info and (around.info.update_ms or 0) > PAUSING_MS
            yield Problem("stuck", f"{why}; the slow server may have paused it" if slow else why)
        if hp is not None and hp < LOW_HEALTH and bot.unhurt_for >= RECOVERY_SECONDS:
            yield Problem("low health", f"{hp}% left, and it does not recover")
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


def _why_stuck(bot: Bot, around: Surroundings) -> str:
    position = bot.position
    if not position or bot.idle_for < FOLLOWER_SECONDS or "stay" in bot.active("nc"):
        return ""
    action, following = bot.read("action", Action), is_following(bot)
    occupied = action and action.last_ok not in (None, "follow")
    prompt = following and not occupied
    if bot.idle_for < STUCK_SECONDS and not prompt:
        return ""
    if following:
        if around.master and bot.sees(around.master):
            return ""
        why = _why_left_behind(bot, position, around)
        if why:
            return f"follows but does not move, and {why}"
        if not re.search("A:follow - (OK|FAILED)", bot.trace):
            # It is where it should be, whatever its last destination was.
            return ""
    # A goal counts only if the bot was seen to stand long after it was known.
    known_by = bot.read_at("position") - (FOLLOWER_SECONDS / 2 if prompt else GOAL_SECONDS)
    goal, travel = bot.read("movement", Point), bot.read("travel", Travel)
    if goal and bot.aims_since.get("movement", math.inf) <= known_by:
        return f"does not move, {goal.distance(position):.0f} yd from its destination"
    if travel and bot.aims_since.get("travel", math.inf) <= known_by:
        return f"does not move, on its way to {travel.title or 'a goal'}"
    if bot.idle_for >= SERVER_PATIENCE and is_aimless(bot):
        return "has not moved for 5 minutes"
    return ""


def _why_left_behind(bot: Bot, position: Point, around: Surroundings) -> str:
    if around.master and isinstance(bot.read("los", object), Sight):
        return f"{around.master} is out of sight" if bot.read_at("los") > bot.still_since else ""
    moved_at, party = around.party or (-math.inf, position)
    left = moved_at > bot.still_since and party.distance(position) > LEFT_BEHIND_YARDS
    return "its party has left" if left else ""
