"""What must be freshly seen of a bot before it gets an order or a remedy that could do harm."""

import asyncio
from collections.abc import Awaitable, Callable

from console.errors import UsageError
from console.playerbots.fleet.bot import ALREADY_SO, Bot
from console.playerbots.fleet.habits import ROAMING
from console.playerbots.orders import syntax

MASTER_QUERIES = ("state", "strategy", "action")
# Uneven, because an idle bot's trace repeats itself.
MASTER_PAUSES = (0, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65)
# `revive` sets any bot's health to this, dead or not.
REVIVED_HEALTH = 50
REFRESH_LOSES = (
    "a refresh deletes all that is in the bot's bags, resets its talents, "
    "and takes it out of its party"
)

Look = tuple[str, list[str], str]
"""A bot's state, strategies and trace. The state is "" if any of them could not be read."""


class Needless(UsageError):
    """The bot no longer needs what was to be sent."""


async def require_master(name: str, look: Callable[[], Awaitable[Look]]) -> None:
    """Raise `UsageError` unless the bot has a master now, without which `wipe` crashes the server.

    The proof is a trace that grows. A server can be set to trace every bot, so the strategies must
    also be those of a bot with a master.
    """
    last_state = last_trace = ""
    for pause in MASTER_PAUSES:
        await asyncio.sleep(pause)
        state, active, trace = await look()
        led = "avoid aoe" in active if state == "combat" else ROAMING.isdisjoint(active)
        if (
            led
            and state in ("combat", "non-combat")
            and state == last_state
            and trace != last_trace
        ):
            return
        last_state, last_trace = state, trace
    raise UsageError(
        f"wipe crashes the server if the bot has no master, and {name} shows none now: "
        "its trace stands still, or it has the strategies of a bot that is alone"
    )


def queries_for(text: str, gm: bool, problem: str) -> tuple[str, ...]:
    """The queries that `require_need` must have fresh answers to."""
    if problem in ("stuck", "gear"):
        return ("hp", "state", "position" if problem == "stuck" else "stats")
    return ("hp", "state") if problem == "dead" or is_for_the_dead(text, gm) else ()


def require_need(bot: Bot, text: str, gm: bool, problem: str, since: float) -> None:
    """Raise `Needless` if the trouble has passed, and `UsageError` if that cannot be told.

    `problem` is the kind that this was chosen for, and "" where a person chose it.
    """
    queries = queries_for(text, gm, problem)
    if not queries:
        return
    if bot.missing or bot.unreadable or min(map(bot.read_at, queries)) < since:
        why = "is offline" if bot.missing and bot.on_port else "could not be read"
        raise UsageError(f"{bot.name} {why}, and {text} may harm a bot that does not need it")
    if problem == "dead" or is_for_the_dead(text, gm):
        if bot.state != "dead" or (bot.hp or 0) >= REVIVED_HEALTH:
            if not gm and len(syntax.parts(text)) > 1:
                raise UsageError(f"{bot.name} is alive, so give the order without release")
            raise Needless(f"{ALREADY_SO}: it is alive")
    elif all(each.kind != problem for each in bot.problems):
        raise Needless(f"{ALREADY_SO}: its problem has passed")


def is_for_the_dead(text: str, gm: bool) -> bool:
    """A living bot loses half its health to `revive`, and stops following on `release`."""
    return text == "revive" if gm else "release" in map(syntax.bare, syntax.parts(text))
