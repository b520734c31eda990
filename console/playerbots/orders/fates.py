"""Whether an order worked. The server takes anything, so only a change in the bot can tell.

When the server takes an order, the order book keeps a snapshot of the bot. `effects` says what each
part of the order should change, and which queries show it; the poller asks those. After every
reading, `judge` compares the bot with the snapshot. An effect that shows is confirmed only if it
did not hold before and the bot could not have caused it by itself. One that does not show is waited
for, and one that the bot's state hides, such as a combat strategy out of combat, stays open.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from console.playerbots import protocol
from console.playerbots.fleet.bot import ALREADY_SO, Bot, Fate, Order, fresh_attempts
from console.playerbots.orders import syntax
from console.playerbots.orders.effects import LOGIN, LOGOUT, Effect, effect_of, gm_effect_of
from console.playerbots.port.replies import Attempt, Refusal, attempts

# A bot acts on its next AI tick, so a reading sooner than this shows nothing.
TICK_SECONDS = 0.3
PATIENCE = 7


class Judgement(NamedTuple):
    fate: Fate
    reason: str = ""
    may_change: bool = False
    """Whether the bot's state hides an effect that may yet show."""


def effects_of(order: Order) -> tuple[Effect | None, ...]:
    """For each part of the order, the effect to look for; None where there is none to see."""
    return _effects(order.text, order.gm, order.stock)


@lru_cache(maxsize=256)
def _effects(text: str, gm: bool, stock: bool) -> tuple[Effect | None, ...]:
    if gm:
        return (gm_effect_of(text),)
    effects = (effect_of(syntax.bare(part)) for part in syntax.parts(text))
    lacking = {*protocol.EXTENDED_QUERIES} if stock else set()
    return tuple(e if e and lacking.isdisjoint(e.queries) else None for e in effects)


def queries_after(order: Order) -> tuple[str, ...]:
    effects = list(filter(None, effects_of(order)))
    queries = [query for effect in effects for query in effect.queries]
    if any(effect.action for effect in effects):
        queries.append("action")
    # An order that only an answer can confirm still needs readings, to know when time is up.
    return tuple(dict.fromkeys(queries)) or ("state",)


def queries_before(order: Order) -> list[str]:
    compared = (query for effect in filter(None, effects_of(order)) for query in effect.compares)
    return list(dict.fromkeys([*compared, *queries_after(order)]))


def judge(order: Order, bot: Bot, before: Bot) -> Judgement:
    """The fate so far of a delivered order, and the reason for it."""
    effects = list(filter(None, effects_of(order)))
    read = min(bot.read_at(query) for query in queries_after(order))
    overdue = max(read, bot.missing[1] if bot.missing else 0) >= order.t + PATIENCE
    if order.by_chat and syntax.is_question(order.text, order.gm):
        return _judge_by_answer(order, overdue)
    if not effects:
        unknown = syntax.unknown_parts(order.text)
        why = "a verb that the catalogue lacks" if unknown else "no query shows it"
        return Judgement("unconfirmable", why)
    # A failure that came long after the order is not its doing.
    prompt = bot.trace != before.trace and bot.read_at("action") < order.t + 2 * PATIENCE
    if prompt and (failure := _failure(effects, fresh_attempts(before.trace, bot.trace))):
        return Judgement("failed", failure)
    if bot.missing:
        return _judge_absence(effects, before, overdue)
    if read < order.t + TICK_SECONDS:
        return Judgement("delivered")
    results = [effect.test(bot, before, order.t + TICK_SECONDS) for effect in effects]
    if False in results:
        if not overdue:
            return Judgement("delivered")
        failure = _failure(effects, attempts(bot.trace))
        if failure:
            return Judgement("failed", failure)
        return Judgement("no-effect", _why_no_effect(effects[results.index(False)], order, bot))
    if None in results:
        hidden = f"shows only {effects[results.index(None)].shows}"
        if True in results:
            hidden += "; the rest is as ordered"
        return Judgement("unconfirmable" if overdue else "delivered", hidden, may_change=True)
    doubts = [_doubt(effect, bot, before) for effect in effects]
    changes = [effect.seen for effect, doubt in zip(effects, doubts, strict=True) if not doubt]
    if not changes:
        return Judgement("unconfirmable", doubts[0])
    if len(effects) < len(effects_of(order)):
        return Judgement("unconfirmable", f"{changes[0]}, but no query shows the rest")
    return Judgement("confirmed", "; ".join(changes))


def was_seen(order: Order, bot: Bot) -> bool:
    """Whether all that could show an `unconfirmable` order's effect was read after it."""
    if order.by_chat and syntax.is_question(order.text, order.gm):
        return False
    effects = list(filter(None, effects_of(order)))
    if not effects or bot.missing:
        return not effects or LOGOUT in effects
    return all(
        bot.read_at(query) >= order.t + TICK_SECONDS and not bot.read(query, Refusal)
        for query in queries_after(order)
    )


def _judge_by_answer(order: Order, overdue: bool) -> Judgement:
    if order.answers:
        return Judgement("confirmed", "it answered")
    if not overdue:
        return Judgement("delivered")
    if order.gm:
        return Judgement("no-effect", "it did not greet the console as its master")
    return Judgement("unconfirmable", "no answer came: a bot answers only its master")


def _judge_absence(effects: list[Effect], before: Bot, overdue: bool) -> Judgement:
    if LOGOUT in effects:
        if before.missing:
            return Judgement("unconfirmable", ALREADY_SO)
        return Judgement("confirmed", LOGOUT.seen)
    if not overdue:
        return Judgement("delivered")
    if LOGIN in effects:
        return Judgement("no-effect", "it is still offline")
    return Judgement(
        "unconfirmable", "the bot is offline" if before.missing else "the bot went offline"
    )


def _doubt(effect: Effect, bot: Bot, before: Bot) -> str:
    """Why an effect that shows may not be the order's doing; "" if it is a change."""
    if effect.is_state:
        known = effect.queries[0] in before.readings
        held = effect.test(before, before, -math.inf) if known else None
        if held is not False:
            return ALREADY_SO if held else f"{effect.seen}, but how it was before is not known"
    return effect.doubt(bot, before) if effect.doubt else ""


def _why_no_effect(effect: Effect, order: Order, bot: Bot) -> str:
    why = f"waited {PATIENCE} s to see that {effect.seen}"
    if not order.gm and not bot.has_master and (verb := syntax.needing_master(order.text)):
        why += f"; {verb} needs a master, and it shows none"
    return why


def _failure(effects: list[Effect], tried: list[Attempt]) -> str:
    latest = dict(tried)
    for effect in effects:
        if latest.get(effect.action) in ("FAILED", "IMPOSSIBLE", "UNKNOWN"):
            return f"{effect.action} - {latest[effect.action]}"
    return ""
