"""The advice panel."""

from console.mahjong.advice import Advice, distance
from console.mahjong.tab.view_state import ViewState, draw_row
from console.mahjong.tiles import Tile, compact
from widgets.surface import Surface, wrap

NARROWEST = 14
ROOMY = 30


def draw_advice(
    surface: Surface, view: ViewState, advice: Advice | None, played: Tile = ""
) -> None:
    """Draw the panel. `played` is the discard that a log's player chose."""
    surface.fill("on surface")
    margin = surface.width >= NARROWEST + 2
    surface = surface.view(margin, 0, surface.width - 2 * margin)
    if not advice:
        surface.line(0, "ADVICE", "bold info")
        return
    roomy = surface.width >= ROOMY
    surface.line(
        0, [("ADVICE  " if roomy else "", "bold info"), (distance(advice.shanten), "bold text")]
    )
    y = 1 + roomy
    if roomy and advice.sentence:
        y = surface.paragraph(y, advice.sentence, "good") + 1
    notes = [
        line
        for warning in dict.fromkeys(advice.warnings.values())
        for line in wrap(warning if roomy else warning.partition(":")[0], surface.width, "warn")
    ]
    per_row = max(surface.width // 3, 1)
    safe_rows = 0 if advice.safe is None else 1 + roomy + -(-max(len(advice.safe), 1) // per_row)
    bottom = surface.height - len(notes) - safe_rows - roomy
    if advice.discards[0].discard:
        y = _discards(surface.view(0, 0, None, bottom), y, view, advice, played)
    else:
        y = _draws(surface.view(0, 0, None, bottom), y, view, advice)
    if advice.safe is not None:
        surface.line(y + roomy, "safe against riichi" if roomy else "safe tiles", "muted")
        y += 1 + roomy
        for start in range(0, len(advice.safe), per_row):
            draw_row(surface, 0, y, view, advice.safe[start : start + per_row])
            y += 1
        if not advice.safe:
            y = surface.paragraph(y, "nothing", "warn")
    for offset, line in enumerate(notes, y + roomy):
        surface.line(offset, line)


def _discards(surface: Surface, y: int, view: ViewState, advice: Advice, played: Tile) -> int:
    roomy = surface.width >= ROOMY
    advised = advice.move.tile if advice.move else ""
    surface.line(y, "cut away tiles" + ("  that help" if roomy else ""), "muted")
    step = 2 if surface.height - y > 2 * min(len(advice.discards), 9) else 1
    rows = max((surface.height - y - 1) // step, 0)
    # The advised and the played discard are listed however low they rank.
    musts = [each for each in advice.discards if each.discard in (advised, played)]
    kept = [*musts, *(each for each in advice.discards if each not in musts)][:rows]
    y += step
    for each in (each for each in advice.discards if each in kept):
        if each.discard in (advised, played):
            mark = ("●", "bold good") if each.discard == advised else ("▸", "bold accent")
            surface.put(0, y, *mark)
        draw_row(surface, 1, y, view, [each.discard])
        tone = "text" if each.shanten == advice.shanten else "faint"
        surface.put(5, y, f"{each.shanten or 'rdy':>3} {each.total:>5}", tone)
        if roomy:
            surface.line(y, compact(each.draws), "muted", x=16)
        y += step
    return y - step + 1


def _draws(surface: Surface, y: int, view: ViewState, advice: Advice) -> int:
    standing = advice.discards[0]
    verb = "win" if advice.shanten == 0 else "help"
    surface.line(y, f"{standing.total} tiles {verb}", "muted")
    per_row, step = max((surface.width + 1) // 6, 1), 1 + (surface.width >= ROOMY)
    for index, (kind, copies) in enumerate(standing.draws.items()):
        row, column = divmod(index, per_row)
        x = draw_row(surface, 6 * column, y + step * (row + 1), view, [kind])
        surface.put(x, y + step * (row + 1), str(copies), "text" if copies else "bad")
    return min(y + 1 + step * -(-len(standing.draws) // per_row), surface.height)
