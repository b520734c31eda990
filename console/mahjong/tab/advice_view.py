"""The advice panel, beside the table."""

from rich.cells import set_cell_size

from console.mahjong.advice.values import Advice, Option, Wait, distance, percent
from console.mahjong.game.tiles import Tile, compact, label, spoken
from console.mahjong.tab.view_state import ViewState, draw_row
from widgets.surface import Span, Surface, wrap

NARROWEST = 14
ROOMY = 29
_WITH_RISK = 19
_ARROWS = "↓→↑←"
_LEAST_ROWS = 4
_MOST_WAITS = 3


def danger_tone(chance: float) -> str:
    return (
        "good" if not chance else "bad" if chance >= 0.06 else "warn" if chance >= 0.02 else "muted"
    )


def draw_advice(
    surface: Surface, view: ViewState, advice: Advice | None, played: Tile = ""
) -> Surface:
    """Draw the panel, and return the room left for `draw_focus`. `played` is a log's discard."""
    surface.fill("on surface")
    if surface.width >= ROOMY:
        surface = surface.view(1, 0, surface.width - 2)
    roomy = surface.width >= ROOMY
    if not advice:
        surface.line(0, "ADVICE", "bold info", x=not roomy)
        return surface
    state: list[Span] = [("ADVICE  " if roomy else " ", "bold info")]
    state.append((distance(advice.shanten), "bold text"))
    if advice.folding:
        state.append((" FOLD", "bold warn"))
    surface.line(0, state if advice.estimates else [*state, (" rules", "muted")])
    y = 1
    if roomy:
        y = surface.paragraph(2, advice.sentence, "good") + 1 if advice.sentence else 2
        if advice.further_remark:
            y = surface.paragraph(y, advice.further_remark, "info") + 1
    notes = [
        line
        for warning in dict.fromkeys(advice.warnings.values())
        for line in wrap(warning if roomy else warning.partition(":")[0], surface.width, "warn")
    ]
    room = len(notes) + (4 if advice.threats or roomy else 0)
    room += 2 * _MOST_WAITS + 1 if roomy and advice.waits else 0
    bottom = max(surface.height - room - roomy, y + _LEAST_ROWS)
    top = surface.view(0, 0, None, bottom)
    if advice.options[0].discard:
        y = _options(top, y, view, advice, played)
    else:
        y = _draws(_answers(top, y, advice), view, advice.options[0]) + y + _answer_rows(advice)
    for offset, line in enumerate(notes, y + roomy):
        surface.line(offset, line)
    return surface.view(0, y + roomy + len(notes))


def draw_focus(surface: Surface, view: ViewState, advice: Advice, discard: Tile) -> None:
    """Explain one discard: its risk to each seat and, where there is room, its waits."""
    option, roomy = advice.option(discard) or advice.options[0], surface.width >= ROOMY
    lines = _danger_lines(view, advice, option, roomy) if advice.threats or roomy else []
    for y, line in enumerate([*lines, *_wait_lines(option)] if roomy else lines):
        surface.line(y, line)


def _options(surface: Surface, y: int, view: ViewState, advice: Advice, played: Tile) -> int:
    roomy, risks = surface.width >= ROOMY, surface.width >= _WITH_RISK
    advised = advice.move.tile if advice.move else ""
    heading = (
        "cut pick  away"
        + (" risk" if risks else "")
        + ((" win place" if advice.estimates else "  helped by") if roomy else "")
    )
    surface.line(y, heading, "muted")
    step = 2 if surface.height - y > 2 * min(len(advice.options), 7) else 1
    rows = max((surface.height - y - 1) // step, 0)
    # The played discard is listed however low it ranks.
    kept = sorted(advice.options, key=lambda each: each.discard not in (advised, played))[:rows]
    y += step
    for each in (each for each in advice.options if each in kept):
        if each.discard in (advised, played):
            mark = ("●", "bold good") if each.discard == advised else ("▸", "bold accent")
            surface.put(0, y, *mark)
        draw_row(surface, 1, y, view, [each.discard])
        tone = "text" if each.shanten == advice.shanten else "faint"
        surface.put(4, y, f"{percent(each.share):>4}", "bold text" if each.share > 0.1 else "faint")
        surface.put(8, y, f"{each.shanten:>3}/{each.improving:<2}", tone)
        if risks:
            surface.put(15, y, f"{percent(each.danger):>4}", danger_tone(each.danger))
        if roomy and (worth := advice.estimate(each.discard)):
            surface.put(19, y, f"{percent(worth.win):>4}{worth.place:>6.2f}", "text")
        elif roomy:
            surface.line(y, compact(each.draws), "muted", x=21)
        y += step
    return y - step + 1


def _answer_rows(advice: Advice) -> int:
    return len(advice.shares) + 1 if len(advice.shares) > 1 else 0


def _answers(surface: Surface, y: int, advice: Advice) -> Surface:
    """List the answers to an offer, and return the room below them."""
    ranked = sorted(advice.shares.items(), key=lambda pair: -pair[1])
    for row, (move, share) in enumerate(ranked if _answer_rows(advice) else (), y):
        mark = ("●" if move == advice.move else " ", "bold good")
        words = f"{percent(share):>4} {move.action} {compact(move.tiles)}"
        surface.line(row, [mark, (words, "text" if move == advice.move else "muted")])
    return surface.view(0, y + _answer_rows(advice))


def _draws(surface: Surface, view: ViewState, standing: Option) -> int:
    verb = "win" if standing.shanten == 0 else "help"
    surface.line(0, f"{standing.improving} tiles {verb}", "muted", x=1)
    per_row, step = max(surface.width // 6, 1), 2 if surface.width >= ROOMY else 1
    for index, (kind, copies) in enumerate(standing.draws.items()):
        row, column = divmod(index, per_row)
        x = draw_row(surface, 1 + 6 * column, step * (row + 1), view, [kind])
        surface.put(x, step * (row + 1), str(copies), "text" if copies else "bad")
    return min(1 + step * -(-len(standing.draws) // per_row), surface.height)


def _danger_lines(view: ViewState, advice: Advice, option: Option, roomy: bool) -> list[list[Span]]:
    """The risk of one discard to each seat; with no discard to make, the threats themselves."""

    def seat(number: int) -> Span:
        name = f" {set_cell_size(view.names[number], 7)}" if roomy else ""
        threat = any(each.seat == number for each in advice.threats)
        return _ARROWS[(number - view.viewer) % 4] + name, "bold bad" if threat else "muted"

    if not option.discard:
        return [[seat(each.seat), (f" {each.reason}", "text")] for each in advice.threats]
    lines: list[list[Span]] = [[(f"risk of {spoken(option.discard)}", "muted")]]
    for number, chance, reason in option.dangers:
        words = reason if roomy else reason.removesuffix(" by them")
        lines.append(
            [seat(number), (f"{percent(chance):>4} ", danger_tone(chance)), (words, "text")]
        )
    return lines


def _wait_lines(option: Option) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for wait in option.waits.each[:_MOST_WAITS] if option.waits else ():
        lines.append([(f"{label(wait.kind)} ×{wait.copies}  ", "accent"), *worth_of(wait)])
        lines.append([(f"       {wait.yaku_names}", "muted")])
    return lines


def worth_of(wait: Wait) -> list[Span]:
    """A wait's points on a discard, without riichi and with."""
    _, _, quiet, loud = wait
    riichi = f", {loud.points} with riichi" if loud and loud != quiet else ""
    return [(str(quiet.points), "bold text") if quiet else ("no yaku", "warn"), (riichi, "text")]
