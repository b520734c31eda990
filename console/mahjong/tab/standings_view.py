"""The standings, and a plot of the scores hand by hand."""

from collections.abc import Sequence
from itertools import pairwise

from rich.cells import set_cell_size

from console.mahjong.game.result import standings
from widgets.surface import Surface

START = {3: 35000, 4: 25000}
AXIS_WIDTH = 8
NAME_WIDTH = 10
_PLACES = ("1st", "2nd", "3rd", "4th")


def draw_standings(
    surface: Surface,
    title: str,
    names: Sequence[str],
    history: Sequence[tuple[int, ...]],
    viewer: int,
) -> None:
    """Draw the card. `history` holds the scores before each hand, and last the present ones."""
    width, height = min(surface.width - 2, 110), min(surface.height, 32)
    card = surface.view((surface.width - width) // 2, (surface.height - height) // 2, width, height)
    card.fill("on surface")
    inside = card.box([(title, "bold accent")], style="faint")
    scores, air = history[-1], int(inside.height >= 18)
    for place, seat in enumerate(standings(scores)):
        gain = scores[seat] - START[len(scores)]
        row = [
            (f"{_PLACES[place]}  ", "bold accent" if place == 0 else "muted"),
            ("━━ ", f"series{seat + 1}"),
            (set_cell_size(names[seat], 16), "bold text" if seat == viewer else "text"),
            (f"{scores[seat]:>7}", "bold text"),
            (f"{gain:>+9}", "good" if gain > 0 else "bad" if gain else "faint"),
        ]
        inside.line(air + place, row, align="center")
    _plot(inside.view(1, 5 + air, inside.width - 2), names, history, viewer)


def _plot(
    surface: Surface, names: Sequence[str], history: Sequence[tuple[int, ...]], viewer: int
) -> None:
    rows, span = surface.height - 1, surface.width - AXIS_WIDTH - NAME_WIDTH
    if rows < 3 or span < 8:
        return
    shown = history[-(span // 2) :]
    first = START[len(shown[0])]
    low = min(first - 1000, *map(min, shown))
    high = max(first + 1000, *map(max, shown))

    def row(score: int) -> int:
        return round((high - score) * (rows - 1) / (high - low))

    for y in range(rows):
        surface.put(AXIS_WIDTH - 1, y, "│", "line")
    surface.put(AXIS_WIDTH, row(first), "┄" * span, "line")
    for score in (first, high, low):
        surface.put(0, row(score), f"{score:>6} ┤", "faint")
    columns = [AXIS_WIDTH + index * span // len(shown) for index in range(len(shown) + 1)]
    for index, x in enumerate(columns[1:-1], len(history) - len(shown) + 1):
        if span // len(shown) > len(str(index)) or index % 5 == 0:
            surface.put(x, rows, str(index), "faint")
    surface.put(2, rows, "hand", "faint")
    taken: set[int] = set()
    for seat in sorted(range(len(shown[0])), key=lambda seat: seat == viewer):
        style, levels = f"series{seat + 1}", [row(scores[seat]) for scores in shown]
        for level, (start, end) in zip(levels, pairwise(columns), strict=True):
            surface.put(start, level, "─" * (end - start), style)
        for (was, now), x in zip(pairwise(levels), columns[1:], strict=False):
            if was != now:
                for y in range(min(was, now), max(was, now)):
                    surface.put(x, y, "│", style)
                surface.put(x, was, "╯" if now < was else "╮", style)
                surface.put(x, now, "╭" if now < was else "╰", style)
        y = min(set(range(rows + 1)) - taken, key=lambda y: abs(y - levels[-1]))
        taken.add(y)
        surface.line(y, names[seat], f"bold {style}", x=columns[-1] + 1)
