"""How the same fact is worded and coloured in every view."""

import math
from collections.abc import Sequence

from console.grammar import counted
from console.playerbots.fleet.bot import Bot, Fate, Order
from console.playerbots.fleet.census import Facet
from console.playerbots.fleet.problems import ADVICE, remedy_for
from console.playerbots.port.replies import Action, Health, Point, Target
from widgets.charts import bar
from widgets.surface import Span

STATES: dict[str, Span] = {
    "combat": ("▲ combat", "warn"),
    "non-combat": ("· no fight", "muted"),
    "dead": ("† dead", "bad"),
    "offline": ("○ offline", "faint"),
    "unknown": ("? unknown", "faint"),
    "": ("…", "faint"),
}
MOTIONS: dict[bool | None, Span] = {True: ("→ moving", "muted"), False: ("· still", "muted")}
FATES: dict[Fate, tuple[str, str, str]] = {
    "queued": ("…", "queued", "faint"),
    "sent": ("›", "sent", "muted"),
    "delivered": ("»", "delivered", "info"),
    "confirmed": ("✓", "confirmed", "good"),
    "no-effect": ("∅", "no effect seen", "warn"),
    "failed": ("✗", "failed", "bad"),
    "unconfirmable": ("~", "cannot be confirmed", "muted"),
    "unknown": ("?", "unknown", "warn"),
}
"""Each fate's symbol, words and colour."""
ROLE_COLOURS = {"tank": "series1", "heal": "series3", "damage": "series5", "": "text"}


def state(bot: Bot) -> Span:
    likely = bot.likely_state
    return (MOTIONS.get(bot.moving) if likely == "non-combat" else None) or STATES[likely]


def facet_label(facet: Facet, value: str) -> str:
    return "no fight" if (facet, value) == ("state", "non-combat") else value


def lasted(bot: Bot) -> str:
    """How long it has been seen dead, still or in a stalemate. It may have been so for longer."""
    seconds = bot.dead_for
    if seconds is None and bot.problems and bot.problems[0].kind == "stuck":
        seconds = bot.unhurt_for if bot.state == "combat" else bot.idle_for
    return "" if seconds is None else f"{age(seconds)}+"


def advice(bot: Bot, soap: bool) -> str:
    """What helps with its worst problem. With `soap`, that is a remedy where one fits."""
    remedy = remedy_for(bot) if soap else ""
    if remedy and remedy != "login":
        return f":remedy {remedy}"
    return ADVICE[bot.problems[0].kind] if bot.problems else ""


def why_no_remedy(bot: Bot) -> str:
    if not bot.problems:
        return f"Nothing is known to be wrong with {bot.name}."
    return f"No remedy fits {bot.name}; try {advice(bot, soap=False)}"


def health(percent: int | None, width: int) -> list[Span]:
    if percent is None:
        return [("─" * width, "line")]
    colour = "good" if percent >= 60 else "warn" if percent >= 30 else "bad"
    return [*bar(percent / 100, width, colour), (f"{percent:>4}%", "" if percent >= 30 else "bad")]


def target(bot: Bot) -> list[Span]:
    named, hp = bot.read("target", Target), bot.read("hp", Health)
    if bot.missing or not named or not named.target:
        return []
    left = f"{hp.target_hp}% " if hp and hp.target_hp is not None else ""
    return [(left, "warn"), (named.target, "")]


def last_action(bot: Bot) -> list[Span]:
    action = bot.read("action", Action)
    if action and action.last_ok:
        return [(action.last_ok, "muted")]
    return [(f"✗ {action.failed[-1]}", "bad")] if action and action.failed else []


def fate(order: Order) -> list[Span]:
    symbol, words, colour = FATES[order.fate]
    said = f" “{' · '.join(order.answers)}”" if order.answers else ""
    reason = "" if order.reason == "it answered" or not order.reason else f": {order.reason}"
    return [(f"{symbol} {words}", colour), (said, "info"), (reason, "muted")]


def brief_order(order: Order) -> list[Span]:
    symbol, _, colour = FATES[order.fate]
    return [(f"{symbol} {order.text}", colour)]


def age(seconds: float) -> str:
    if seconds == math.inf:
        return ""
    if seconds < 100:
        return f"{max(seconds, 0):.0f}s"
    return f"{seconds / 60:.0f}m" if seconds < 5940 else f"{seconds / 3600:.0f}h"


def money(copper: int) -> str:
    coins = (copper // 10_000, copper // 100 % 100, copper % 100)
    return " ".join(f"{n}{unit}" for n, unit in zip(coins, "gsc", strict=True) if n) or "0"


def heading(point: Point) -> str:
    return "↑↖←↙↓↘→↗"[round(point.orientation / math.tau * 8) % 8]


def count(number: int, noun: str = "bot") -> str:
    return counted(number, noun, ",")


def names(bots: Sequence[Bot], most: int = 3) -> str:
    shown = ", ".join(bot.name for bot in bots[:most])
    return shown if len(bots) <= most else f"{shown} and {len(bots) - most:,} more"
