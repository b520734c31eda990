"""The whole of the advice on one sheet: every candidate, its waits and its dangers."""

from collections.abc import Iterator

from rich.cells import set_cell_size

from console.mahjong.advice.values import (
    ESTIMATE_HEADING,
    SIDES,
    Advice,
    Option,
    Question,
    distance,
    estimate_row,
    percent,
)
from console.mahjong.game.tiles import Tile, compact, label, labels
from console.mahjong.logs.verdicts import in_words
from console.mahjong.tab.advice_view import danger_tone, worth_of
from console.mahjong.tab.tile_view import SMALL
from console.mahjong.tab.view_state import ViewState, cut_to, draw_melds, draw_row
from widgets.surface import Span, Surface, wrap

_LEAD, _COLUMN, _WIDEST = 17, 21, 124
_ROOMY = 110
_VALUED = 5

Row = tuple[Tile, list[Span]]
"""A line, which may start with a tile."""


def draw_details(
    surface: Surface, view: ViewState, question: Question, advice: Advice | None, scroll: int
) -> int:
    """Draw the sheet from its row `scroll`, and return the row that it could start from."""
    surface.fill("on surface")
    sheet = surface.view(max((surface.width - _WIDEST) // 2, 0), int(surface.height > 24), _WIDEST)
    own = view.table.seats[view.viewer]
    x = draw_row(sheet, 1, 0, view, view.hand(view.viewer))
    x = draw_melds(sheet, x + 1, 0, view, view.viewer, own.melds, SMALL)
    if view.table.dora:
        sheet.line(0, [("dora ", "muted"), (labels(view.table.dora), "accent")], x=x + 1)
    if not advice:
        return 0
    sheet.line(2, advice.sentence or f"As it stands: {distance(advice.shanten)}.", "good", x=1)
    at_table = any(seat.river or seat.riichi for seat in view.table.seats)
    rows, body = list(_rows(view, question, advice, at_table, sheet.width)), sheet.view(0, 3)
    scroll = max(0, min(scroll, len(rows) - body.height))
    for y, (tile, spans) in enumerate(rows[scroll : scroll + body.height]):
        body.line(y, spans)
        if tile:
            draw_row(body, 1, y, view, [tile])
    if len(rows) > scroll + body.height:
        body.line(body.height - 1, " ↓ more", "bold accent", x=body.width - 7)
    return scroll


def _rows(
    view: ViewState, question: Question, advice: Advice, at_table: bool, width: int
) -> Iterator[Row]:
    for line in wrap(advice.further_remark, width - 2, "info") if advice.further_remark else ():
        yield "", [(" ", ""), *line]
    for warning in dict.fromkeys(advice.warnings.values()):
        yield "", [(f" {warning.capitalize()}.", "warn")]
    for seat, ready, reason in advice.threats:
        chance = "" if ready == 1 else f"; about {percent(ready)} likely to be ready"
        yield "", [(f" Beware of {view.names[seat][:12]}: ", "bold bad"), (reason + chance, "text")]
    yield from _worths(question, advice)
    others = view.table.others(view.viewer) if at_table else []
    names = (f" {cut_to(view.names[x], 10)} ({SIDES[(x - view.viewer) % 4]})" for x in others)
    gap = "  " if width >= _ROOMY else ""
    risks = (
        "".join(f"{gap}{set_cell_size(name, _COLUMN)}" for name in names)
        if advice.options[0].discard
        else ""
    )
    helps = " helped by" if _LEAD + len(risks) + 12 < width else ""
    yield "", []
    yield "", [(f"{'cut pick away/n':<{_LEAD}}{risks}{helps}", "muted")]
    for option in advice.options:
        yield option.discard, _option(option, advice, bool(risks), bool(helps), gap)
        for wait in option.waits.each if option.waits else ():
            lead = (f"{'':9}wins on {label(wait.kind)} ×{wait.copies}  ", "accent")
            yield "", [lead, *worth_of(wait), (f"  {wait.yaku_names}", "muted")]
        if option.waits and option.waits.furiten:
            yield "", [(f"{'':9}furiten: only your own draw would win", "bad")]


def _worths(question: Question, advice: Advice) -> Iterator[Row]:
    """The moves that are liked best, and any that is no discard."""
    moves = sorted(advice.estimates, key=lambda x: (x != advice.move, -advice.shares.get(x, 1)))
    if question.moves and moves:
        yield "", []
        yield "", [(f"    pick {ESTIMATE_HEADING}", "muted")]
    for move in moves[:_VALUED] if question.moves else ():
        share = percent(advice.shares[move]) if move in advice.shares else ""
        figures = estimate_row(advice.estimates[move])
        mark = ("●   " if move == advice.move else "    ", "bold good")
        yield "", [mark, (f"{share:>4} {figures} ", "text"), (in_words(move), "bold text")]


def _option(option: Option, advice: Advice, risks: bool, helps: bool, gap: str) -> list[Span]:
    advised = advice.move and option.discard and option.discard == advice.move.tile
    share = percent(option.share) if option.discard else ""
    spans: list[Span] = [
        ("●   " if advised else "    ", "bold good"),
        (f"{share:>4}", "bold text" if option.share > 0.1 else "faint"),
        (
            f"{option.shanten:>5}/{option.improving:<3}",
            "text" if option.shanten == advice.shanten else "faint",
        ),
    ]
    for _, chance, reason in option.dangers if risks else ():
        words = reason.replace("discarded by them", "their discard")
        spans += [
            (f"{gap}{percent(chance):>3} ", danger_tone(chance)),
            (f"{words:<{_COLUMN - 4}}", "muted"),
        ]
    return [*spans, (f" {compact(option.draws)}", "muted")] if helps else spans
