"""The result of a hand, drawn below the table as it stood."""

from console.mahjong.engine.scoring import win_value
from console.mahjong.game.places import HONBA
from console.mahjong.game.result import DRAW_REASONS, Result, Win
from console.mahjong.game.table import STICK, is_known
from console.mahjong.game.tiles import dora_of, without
from console.mahjong.tab.hand_view import Pointing, draw_hand
from console.mahjong.tab.view_state import ViewState, cut_to, draw_row
from widgets.surface import Span, Surface, wrap

_WIDEST = 96
"""Cells for a hand of the largest tiles, so that the ura dora stay beside it."""


def dispute(result: Result, win: Win) -> str:
    """How a server's scoring of a win differs from the rules; empty if it does not."""
    table, said = result.table, win.value
    right = win_value(table, win.seat, win.ura) if is_known(table.seats[win.seat]) else None
    by_rules = f"By the rules it is {right}, {right.points}." if right else ""
    if win.error:
        return f"The server would not score it ({win.error}). {by_rules}".strip()
    if not right:
        return "The server paid a hand that is no win by the rules."
    if (right.han, right.points) != (said.han, said.points):
        return f"The server scored this wrongly. {by_rules}"
    paid = {-result.deltas[seat] - HONBA * table.honba for seat in table.others(win.seat)}
    if win.seat == win.source and paid != {right.main, right.additional}:
        return f"The server split this wrongly: by the rules, {right.additional}/{right.main}."
    return ""


def mispayment(result: Result, win: Win) -> str:
    """How what a log pays a lone winner differs from the rules; empty if it does not."""
    table = result.table
    if len(result.wins) > 1 or not is_known(table.seats[win.seat]):
        return ""
    if not win.value.yaku:
        return "By the rules this hand is no win."
    paid, due = result.deltas[win.seat], win.value.points + STICK * table.sticks
    due += HONBA * (table.players - 1) * table.honba
    return "" if paid == due else f"It was paid {paid}. With honba and sticks the rules give {due}."


def draw_result(surface: Surface, view: ViewState, result: Result, page: int, strict: bool) -> None:
    surface.fill("on surface")
    if result.wins:
        page %= len(result.wins)
        win = result.wins[page]
        _title(surface, view, result, win, page)
        _win(surface.view(1, 1, surface.width - 2, surface.height - 2), view, result, win, strict)
    else:
        surface.rule(
            0,
            [("DRAW  ", "bold info"), (DRAW_REASONS.get(result.reason, result.reason), "text")],
            style="faint",
        )
        _draw(surface.view(1, 1, surface.width - 2, surface.height - 2), view, result, strict)
    payments: list[Span] = []
    for seat in (view.viewer, *result.table.others(view.viewer)):
        delta = result.deltas[seat]
        tone = "bold good" if delta > 0 else "bold bad" if delta else "faint"
        payments += [
            (f"{cut_to(view.names[seat], 8)} ", "muted"),
            (f"{delta:+}" if delta else "0", tone),
        ]
        payments.append(
            (f" → {result.scores[seat]}     " if surface.width >= 110 else "    ", "text")
        )
    surface.line(surface.height - 1, payments, align="center")


def _title(surface: Surface, view: ViewState, result: Result, win: Win, page: int) -> None:
    names, value = view.names, win.value
    how = "TSUMO" if win.seat == win.source else "RON"
    whom = "" if win.seat == win.source else f" off {cut_to(names[win.source], 10)}"
    title: list[Span] = [
        (f" {how} ", "bold reverse accent"),
        (f" {cut_to(names[win.seat], 10)}{whom}", "bold text"),
    ]
    if value.yaku:
        title += [(f"  {value}  ", "text"), (f"{value.points} points", "bold accent")]
    more = f"←→ {page + 1}/{len(result.wins)}" if len(result.wins) > 1 else ""
    surface.rule(0, title, more, style="faint")


def _win(surface: Surface, view: ViewState, result: Result, win: Win, strict: bool) -> None:
    winner = result.table.seats[win.seat]
    yaku: list[Span] = []
    for name, han in win.value.yaku:
        yaku += [
            (name.replace(" ", "\xa0"), "text"),
            (f"\xa0{han}" if han else "", "bold accent"),
            ("   ", ""),
        ]
    complaint = mispayment(result, win) if strict else dispute(result, win)
    lines = wrap(yaku[:-1], surface.width) + (
        wrap(complaint, surface.width, "warn") if complaint else []
    )
    top, words = surface.split_y(max(surface.height - len(lines) - (surface.height > 8), 1))
    held = without(winner.hand, win.tile) if winner.drawn == win.tile != "" else winner.hand
    ura_width = 4 + 3 * len(win.ura) if win.ura else 0
    hand, ura = top.view(max((top.width - _WIDEST - ura_width) // 2, 0), 0).split_x(
        min(top.width - ura_width, _WIDEST)
    )
    tiles = (*held, win.tile) if win.tile else held
    draw_hand(hand, view._replace(lit=""), win.seat, tiles, True, Pointing())
    if win.ura:
        y = max(ura.height - 2, 0)
        draw_row(
            ura,
            ura.put(0, y, "ura ", "muted"),
            y,
            view,
            (dora_of(x, view.table.players) for x in win.ura),
        )
    for y, line in enumerate(lines):
        words.line(y, line, align="center")


def _draw(surface: Surface, view: ViewState, result: Result, strict: bool) -> None:
    ready = [view.names[seat] for seat in result.tenpai]
    exhausted = result.reason in ("wall_empty", "nagashi_mangan")
    y = max((surface.height - 2) // 2, 0)
    if exhausted or any(result.deltas):
        surface.line(
            y, [("Tenpai: ", "muted"), (", ".join(ready) or "nobody", "bold text")], align="center"
        )
    else:
        surface.line(y, "The hand is dealt again, and nobody pays.", "text", "center")
    if not strict and not exhausted and any(result.deltas):
        note = "The server charged for this draw. By the rules nobody pays."
        surface.line(y + 1, note, "warn", "center")
    elif not strict and exhausted and result.table.dealer not in result.tenpai:
        note = "This server keeps the dealer. By the rules the deal would pass."
        surface.line(y + 1, note, "warn", "center")
