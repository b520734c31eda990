"""The pages about one bot. Between them they show all 17 queries."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from console.playerbots import protocol
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.problems import ADVICE
from console.playerbots.orders.strategies import ENGINES
from console.playerbots.port import replies
from console.playerbots.tab import wording
from widgets.charts import bar, sparkline
from widgets.surface import Span, wrap

PageName = Literal["overview", "trace", "around", "budget", "quests", "bags", "spells", "values"]
Line = list[Span]
LABEL = 11
_RESULT_COLOURS = {"OK": "good", "FAILED": "bad", "IMPOSSIBLE": "warn", "UNKNOWN": "warn"}


class Page(NamedTuple):
    queries: tuple[str, ...]
    """The first is the one without which the page is empty."""
    lines: Callable[[Bot, float, int], Iterator[Line]]
    empty: str = ""


def page_lines(page: Page, bot: Bot, now: float, width: int, stock: bool) -> list[Line]:
    query = page.queries[0]
    lines = list(page.lines(bot, now, width))
    if lines:
        return lines
    if stock and query in protocol.EXTENDED_QUERIES:
        order = "inv" if query == "inventory" else query
        words = f"A stock server has no {query} query. In chat, :{order} asks the bot."
    elif refused := bot.read(query, replies.Refusal):
        words = protocol.refusal_text(refused)
    elif bot.missing:
        words = f"{bot.name} is offline."
    else:
        words = page.empty if query in bot.readings else "Not read yet."
    return wrap(words, width, "muted")


def _field(label: str, spans: Line, width: int) -> Iterator[Line]:
    for number, line in enumerate(wrap(spans, width - LABEL)):
        yield [(("" if number else label).ljust(LABEL), "faint"), *line]


def _where(point: replies.Point, bot: Bot) -> str:
    if bot.position and bot.position.map == point.map:
        return f"{point.distance(bot.position):.0f} yd away at {point.x:.0f}, {point.y:.0f}"
    return f"at {point.x:.0f}, {point.y:.0f} on map {point.map}"


def _overview(bot: Bot, now: float, width: int) -> Iterator[Line]:
    for label, spans in (*_condition(bot, width), *_whereabouts(bot), *_means(bot)):
        yield from _field(label, spans, width)
    for engine, (seen, active) in sorted(bot.lists.items()):
        ago = f" (seen {wording.age(now - seen)} ago)"
        names = ", ".join(active) or "no strategies"
        yield from _field(ENGINES[engine].capitalize(), [(names, ""), (ago, "faint")], width)
    if "co" not in bot.lists:
        yield from _field("Combat", [("its strategies show only while it fights", "faint")], width)


def _condition(bot: Bot, width: int) -> Iterator[tuple[str, Line]]:
    if bot.description:
        role = (f" · {bot.role}" if bot.role else "", wording.ROLE_COLOURS[bot.role])
        guid = f" · GUID {bot.guid}" if bot.guid else ""
        yield "Who", [(f"{bot.description}, level {bot.level or '?'}", ""), role, (guid, "faint")]
    yield (
        "Health",
        [
            *wording.health(bot.hp, 16 if width > 50 else 8),
            ("  ", ""),
            wording.state(bot),
            (f" {wording.lasted(bot)}", "warn"),
        ],
    )
    if bot.history:
        yield "History", [(sparkline(bot.history, max(width - LABEL, 1), 100).lstrip(), "info")]
    for problem in bot.problems:
        remedy = (f" → {ADVICE[problem.kind]}", "muted")
        yield "Problem", [(problem.kind, "bold bad"), (f" {problem.detail}", ""), remedy]
    if bot.last_order:
        yield "Order", [(f"{bot.last_order.text} ", "bold"), *wording.fate(bot.last_order)]
    if bot.all_groups:
        yield "Groups", [(", ".join(bot.all_groups), "")]


def _whereabouts(bot: Bot) -> Iterator[tuple[str, Line]]:
    target, foe = wording.target(bot), bot.read("tpos", replies.Point)
    where = f" {_where(foe, bot)}" if foe else ""
    yield "Target", [*target, (where, "muted")] if target else [("none", "faint")]
    at = bot.position
    if at:
        numbers = f" {at.x:.0f}, {at.y:.0f}, {at.z:.0f} on map {at.map} {wording.heading(at)}"
        yield "Position", [(bot.zone, ""), (numbers, "muted")]
    if "movement" in bot.readings:
        goal = bot.read("movement", replies.Point)
        yield "Heading to", [(_where(goal, bot), "") if goal else ("nowhere", "faint")]
    travel = bot.read("travel", replies.Travel)
    if travel:
        facts = [travel.status, travel.area, travel.distance and f"{travel.distance:.0f} yd"]
        facts += [travel.expires_s and f"{travel.expires_s} s left"]
        facts += [
            "retries {}/{}".format(*travel.retry) if travel.retry and any(travel.retry) else None
        ]
        progress = ", ".join(fact for fact in facts if isinstance(fact, str))
        title = (travel.title, "") if travel.title else ("no goal", "faint")
        yield "Travel", [title, (f" ({progress})", "muted" if travel.title else "faint")]


def _means(bot: Bot) -> Iterator[tuple[str, Line]]:
    stats, who = bot.read("stats", replies.Stats), bot.read("who", replies.Who)
    if not stats:
        return
    bags = (
        "" if stats.bags_free is None else f" · {stats.bags_free} of {stats.bags_total} slots free"
    )
    yield "Money", [(wording.money(stats.copper), "accent"), (bags, "")]
    if stats.durability is not None:
        repair = f" repair {wording.money(stats.repair_copper or 0)}"
        score = f" · score {who.gearscore}" if who else ""
        yield "Gear", [*wording.health(stats.durability, 16), (repair + score, "muted")]
    if stats.xp is not None:
        rested = f" rested {stats.rested}%" if stats.rested else ""
        yield (
            "Experience",
            [*bar(stats.xp / 100, 16, "info"), (f"{stats.xp:>4}%", ""), (rested, "muted")],
        )


def _trace(bot: Bot, now: float, width: int) -> Iterator[Line]:
    """Newest first."""
    for entry in filter(None, reversed(bot.trace.split("|"))):
        tried = replies.attempts(entry)
        if tried:
            action, result = tried[0]
            yield [(result.ljust(LABEL), _RESULT_COLOURS.get(result, "muted")), (action, "bold")]
        elif "AI Tick" not in entry:
            kind, _, rest = entry.partition(":")
            label = {"T": "trigger", "PUSH": "queued"}.get(kind, "")
            yield [(label.ljust(LABEL), "faint"), (rest if label else entry, "muted")]


def _around(bot: Bot, now: float, width: int) -> Iterator[Line]:
    sight = bot.read("los", replies.Sight)
    if sight:
        labels = ("Enemies", "NPCs", "Objects", "Players", "Corpses")
        seen = (sight.targets, sight.npcs, sight.gos, sight.players, sight.corpses)
        for label, names in zip(labels, seen, strict=True):
            counted = (f"{name} ×{n}" if n > 1 else name for name, n in Counter(names).items())
            spans = [(" · ".join(counted), "") if names else ("none", "faint")]
            yield from _field(label, spans, width)


def _budget(bot: Bot, now: float, width: int) -> Iterator[Line]:
    budget = bot.read("budget", replies.Budget)
    if budget:
        free = "" if budget.free_copper is None else f", {wording.money(budget.free_copper)} free"
        yield [(wording.money(budget.copper), "bold accent"), (f" in all{free}", "muted")]
        yield []
        yield [(f"{'Purpose':<14}{'Available':>14}{'Needed':>14}", "bold faint")]
        for row in budget.rows:
            has, needs = wording.money(row.available), wording.money(row.needed)
            short = row.needed - row.available
            verdict = (f"✗ {wording.money(short)} short", "bad") if short > 0 else ("✓", "good")
            yield [(f"{row.purpose:<14}{has:>14}{needs:>14}   ", ""), verdict]


def _quests(bot: Bot, now: float, width: int) -> Iterator[Line]:
    log = bot.read("quests", replies.Quests)
    for quest in log.quests if log else ():
        state = ("✓ complete    ", "good") if quest.complete else ("· under way   ", "muted")
        yield [state, (quest.title, "")]


def _bags(bot: Bot, now: float, width: int) -> Iterator[Line]:
    bags = bot.read("inventory", replies.Inventory)
    for item in bags.items if bags else ():
        yield [
            (f"{item.count:>6} × ", "muted"),
            (item.name, ""),
            (" soulbound" if item.soulbound else "", "faint"),
        ]


def _spells(bot: Bot, now: float, width: int) -> Iterator[Line]:
    book = bot.read("spells", replies.Spells)
    yield from ([(spell, "")] for spell in (book.spells if book else ()))


def _values(bot: Bot, now: float, width: int) -> Iterator[Line]:
    for key, value in sorted((bot.read("values", dict) or {}).items()):
        words = str(value).lower() if value is None or isinstance(value, bool) else str(value)
        yield [(f"{key:<32} ", "muted"), (words, "")]


_NO_TRACE = "The trace is empty. By default the server traces only bots grouped with a person."
PAGES: dict[PageName, Page] = {
    "overview": Page(
        ("hp", "state", "who", "target", "tpos", "position", "movement", "travel", "stats"),
        _overview,
    ),
    "trace": Page(("action",), _trace, _NO_TRACE),
    "around": Page(("los",), _around),
    "budget": Page(("budget",), _budget),
    "quests": Page(("quests",), _quests, "Its quest log is empty."),
    "bags": Page(("inventory",), _bags, "Its bags are empty."),
    "spells": Page(("spells",), _spells, "It knows no spells."),
    "values": Page(("values",), _values, "The server printed no values."),
}


def page_showing(query: str) -> PageName:
    return next((name for name, page in PAGES.items() if query in page.queries), "overview")
