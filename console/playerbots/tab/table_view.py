"""The tables of bots, of problems and of orders."""

import math
from collections.abc import Sequence

from console.playerbots.fleet.bot import Bot, Order
from console.playerbots.model import Model
from console.playerbots.tab import wording
from console.playerbots.tab.filtered_rows import FilteredRows
from widgets.rows import Column, Columns, RowList
from widgets.surface import Span, Spans, Surface, width_of

STALE_SECONDS = 3
BAR = 7

_BOTS = (
    Column("  Bot", 12, 1),
    Column("Lv", 2, align="right", needs=70),
    Column("Class", 12, needs=110),
    Column("Role", 6, needs=100),
    Column("Health", BAR + 5),
    Column("State", 10),
    Column("Target", 10, 3),
    Column("Zone", 9, 3),
    Column("Last action", 11, 2),
    Column("Order", 10, 2, needs=100),
    Column("Problem", 11, 2, needs=120),
)
_PROBLEMS = (
    Column("  Bot", 12),
    Column("Health", BAR + 5, needs=90),
    Column("For", 4, align="right"),
    Column("What is wrong", 20, 3),
    Column("Zone", 12, 1, needs=100),
    Column("What helps", 34, needs=120),
)
_ORDERS = (
    Column("Ago", 3, align="right"),
    Column("Bot", 12),
    Column("Sent as", 14, 1),
    Column("Fate", 24, 2),
)


def draw_bots(surface: Surface, model: Model, bot_rows: FilteredRows, now: float) -> None:
    columns = Columns(_PROBLEMS if bot_rows.troubled_only else _BOTS, surface.width - 2)
    columns.draw_header(surface)

    def draw_row(row: Surface, index: int) -> None:
        key = bot_rows.keys[index]
        bot = model.bots[key]
        name = _name(bot, key in bot_rows.marked)
        health = wording.health(None if bot.missing else bot.hp, BAR)
        if bot_rows.troubled_only:
            helps = [(wording.advice(bot, model.record.is_open("soap")), "muted")]
            lasted, zone = [(wording.lasted(bot), "warn")], [(bot.zone, "muted")]
            columns.draw(row, (name, health, lasted, troubles(bot), zone, helps))
        else:
            columns.draw(row, (name, *_cells(bot, health)))
        seconds = bot.age(now)
        if STALE_SECONDS < seconds < math.inf and not bot.logged_out_by_server:
            row.line(0, f" {wording.age(seconds)} old", "warn", "right")

    bot_rows.rows.draw(surface.view(0, 1), len(bot_rows.keys), draw_row)


def troubles(bot: Bot) -> list[Span]:
    spans: list[Span] = []
    for problem in bot.problems:
        spans += [(problem.kind, "bold bad"), (f" {problem.detail}  ", "")]
    return spans or [("✓ nothing now", "good")]


def draw_orders(surface: Surface, model: Model, rows: RowList, now: float) -> None:
    """Newest first, with the selected order and its answers in full below."""
    orders = model.book.orders
    if not orders:
        surface.message("No orders yet. Each is listed here as it was sent, with its fate.")
        return
    table, chosen = surface.split_y(-max(3, surface.height // 4))
    columns = Columns(_ORDERS, table.width - 2)
    columns.draw_header(table)

    def draw_row(row: Surface, index: int) -> None:
        order = orders[-1 - index]
        ago = [(wording.age(now - order.t), "faint")]
        columns.draw(
            row, (ago, _bot_of(model, order), order.sent or order.text, wording.fate(order))
        )

    rows.draw(table.view(0, 1), len(orders), draw_row)
    order = orders[-1 - rows.cursor]
    chosen.rule(0, _bot_of(model, order))
    chosen.view(1, 1).paragraph(0, [(f"{order.text}  ", "bold"), *wording.fate(order)])


def draw_latest_orders(surface: Surface, model: Model) -> None:
    orders = model.book.orders
    surface.rule(0, "Orders", "newest first" if orders else "")
    if not orders:
        surface.line(1, "None yet. Their fates show here.", "faint", x=1)
    for y in range(1, min(surface.height, len(orders) + 1)):
        order = orders[-y]
        # A long order gives way to its fate.
        fate = wording.fate(order)
        room = surface.width - min(width_of(fate), surface.width // 2) - 1
        end = surface.view(0, y, room, 1).line(
            0, [f" {_bot_of(model, order)} ", (order.text, "bold")]
        )
        surface.line(y, fate, x=end + 1)
    surface.on_click("view orders")


def _bot_of(model: Model, order: Order) -> str:
    bot = model.find(order.bot)
    return bot.name if bot else order.bot


def _name(bot: Bot, marked: bool) -> list[Span]:
    style = "bold accent" if marked else "faint" if bot.missing else ""
    return [
        ("●" if marked else " ", "accent"),
        ("!" if bot.problems else " ", "bold bad"),
        (bot.name, style),
    ]


def _cells(bot: Bot, health: Spans) -> Sequence[Spans]:
    role = bot.role
    return (
        [(str(bot.level or ""), "muted")],
        [(bot.bot_class, "muted")],
        [(role, wording.ROLE_COLOURS[role])],
        health,
        [wording.state(bot)],
        wording.target(bot),
        [(bot.zone, "muted")],
        wording.last_action(bot),
        wording.brief_order(bot.last_order) if bot.last_order else (),
        [(", ".join(problem.kind for problem in bot.problems), "bad")],
    )
