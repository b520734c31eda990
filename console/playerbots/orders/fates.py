"""Whether an order worked. The server takes anything, so only a change in the bot can tell.

When the server takes an order, the order book keeps a snapshot of the bot. `effects` says what each
part of the order should change, and which queries show it; the poller asks those. After every
reading, `judge` compares the bot with the snapshot. An effect that shows is confirmed only if it
did not hold before and the bot could not have caused it by itself. One that does not show is waited
for as long as the bot may take to think. An order stays open while its effect may come late, or
is hidden by the bot's state, as a combat strategy is out of combat.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from console.playerbots import protocol
from console.playerbots.fleet.bot import ALREADY_SO, Bot, Fate, Order
from console.playerbots.fleet.habits import fresh_attempts
from console.playerbots.orders import presets, syntax
from console.playerbots.orders.effects import LOGIN, LOGOUT, Effect, effect_of, gm_effect_of
from console.playerbots.port.replies import Attempt, Refusal, attempts

# A bot acts on its next AI tick, so a reading sooner than this shows nothing.
TICK_SECONDS = 0.3
# Seconds to wait for a bot with a master, which thinks ten times a second, or for the server.
PATIENCE = 7
# With no master, a bot that rests in a town thinks only every 2 to 20 seconds.
LONG_PATIENCE = 25
# For this long, an effect that comes after all still revises the fate.
LATE_SECONDS = 120


class Judgement(NamedTuple):
    fate: Fate
    reason: str = ""
    may_change: bool = False
    """Whether the effect may yet show, being late or hidden by the bot's state."""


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


def patience(order: Order, bot: Bot) -> int:
    """How long this bot may need to carry the order out."""
    if order.gm:
        return LONG_PATIENCE if order.text == "invite" else PATIENCE
    answers_at_once = order.by_chat and syntax.is_question(order.text)
    return PATIENCE if bot.has_master or answers_at_once else LONG_PATIENCE


def is_awaited(order: Order) -> bool:
    """Whether an open order's effect should be polled for."""
    return order.fate in ("delivered", "no-effect")


def judge(order: Order, bot: Bot, before: Bot) -> Judgement:
    """The fate so far of a delivered order, and the reason for it."""
    effects = list(filter(None, effects_of(order)))
    read = min(bot.read_at(query) for query in queries_after(order))
    waited = max(read, bot.missing[1] if bot.missing else 0) - order.t
    overdue = waited >= patience(order, bot) or order.fate == "no-effect"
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
    if order.fate == "no-effect" and (bot.missing or waited > LATE_SECONDS):
        return Judgement(order.fate, order.reason)
    if bot.missing:
        return _judge_absence(effects, before, overdue)
    if read < order.t + TICK_SECONDS:
        return Judgement("delivered")
    results = [effect.test(bot, before, order.t + TICK_SECONDS) for effect in effects]
    if False in results:
        if not overdue:
            return Judgement("delivered")
        failure = _failure(effects, attempts(bot.trace)) if bot.trace != before.trace else ""
        if failure:
            return Judgement("failed", failure)
        missed = effects[results.index(False)]
        return Judgement("no-effect", _why_no_effect(missed, order, bot), missed.may_come_late)
    if None in results and order.fate == "no-effect":
        return Judgement(order.fate, order.reason, may_change=True)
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
    late = f", after {waited:.0f} s" if order.fate == "no-effect" else ""
    return Judgement("confirmed", "; ".join(changes) + late)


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
    why = f"waited {patience(order, bot)} s to see that {effect.seen}"
    verb = "" if order.gm or bot.has_master else syntax.needing_master(order.text)
    cause = presets.why_ignored([bot], order.text)
    cause = cause or (verb and f"{verb} needs a master, and it shows none")
    return f"{why}; {cause}" if cause else why


def _failure(effects: list[Effect], tried: list[Attempt]) -> str:
    latest = dict(tried)
    for effect in effects:
        if latest.get(effect.action) in ("FAILED", "IMPOSSIBLE", "UNKNOWN"):
            return f"{effect.action} - {latest[effect.action]}"
    return ""
