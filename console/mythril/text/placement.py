"""Where each label's characters go among a picture's cells, so that none runs into another."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

from console.mythril.text.labels import Label, centre, rows_of
from widgets.viewport import Viewport

MAX_LABELS = 200
SHORT = 12
"""A label of at most so many characters is never wrapped."""
LEGIBLE_ROWS = 4
"""Text that is this many rows high can be read from its pixels."""
HEADING_PIXELS = 48
# What each departure from the picture costs, counted in columns of shift.
ROW, UPWARD, WRAP, OVERHANG, CROWDING, TRESPASS = 4, 1, 3, 0.4, 12, 0.5
BROKEN_ROW, DISORDER = 8, 30
_SHIFTS = sorted(
    (abs(dx) + ROW * abs(dy) + (UPWARD if dy < 0 else 0), dx, dy)
    for dx in range(-20, 21)
    for dy in range(-5, 6)
)


class Placed(NamedTuple):
    """A label's lines, and their corner, counted from the picture's."""

    label: Label
    column: int
    row: int
    width: int
    lines: Sequence[str]


def place(
    labels: Sequence[Label], view: Viewport, cells_of: Callable[[str], int] = len
) -> list[Placed]:
    """Place labels, in reading order. One that finds no room is left out."""
    rows = rows_of([label for label in labels if _needs_characters(label, view)][:MAX_LABELS])
    grid = _Grid(view, [_home(label, row[0], view) for row in rows for label in row], cells_of)
    for row in rows:
        fits = sum(cells_of(label.text) + 2 for label in row) <= view.columns
        for _ in row:
            grid.place_next(BROKEN_ROW if fits else 0)
    return grid.placed


class _Grid:
    """The cells. For each row, a number has a bit for each column."""

    def __init__(self, view: Viewport, homes: list[Placed], cells_of: Callable[[str], int]) -> None:
        self.placed: list[Placed] = []
        self._view, self._homes, self._cells_of = view, homes, cells_of
        self._taken = [0] * view.rows

    def place_next(self, leaving_cost: float) -> None:
        """Put the next label where that costs least. Leaving its row costs `leaving_cost` more."""
        home, claimed = self._homes.pop(0), [0] * self._view.rows
        for later in self._homes:
            claimed[later.row] |= _bits(later.column, later.width)
        above = (each for each in self.placed if _is_above(each.label, home.label))
        first_row = max((each.row + len(each.lines) for each in above), default=0)
        least, best = math.inf, None
        for lines in _forms(home, self._view.columns):
            width = max(map(self._cells_of, lines))
            start = max(min(home.column, self._view.columns - width), 0)
            form_cost = WRAP * (len(lines) - 1) + OVERHANG * max(width - home.width, 0)
            for shift_cost, dx, dy in _SHIFTS:
                cost = form_cost + shift_cost
                if cost >= least:
                    break
                option = Placed(home.label, start + dx, home.row + dy, width, lines)
                cost += self._neighbours_cost(option, claimed)
                cost += DISORDER if option.row < first_row else 0
                cost += leaving_cost if dy and first_row <= home.row else 0
                if cost < least:
                    least, best = cost, option
        if best:
            self.placed.append(best)
            for row in range(best.row, best.row + len(best.lines)):
                self._taken[row] |= _bits(best.column, best.width)

    def _neighbours_cost(self, option: Placed, claimed: list[int]) -> float:
        _, column, top, width, lines = option
        if not (
            0 <= column <= self._view.columns - width and 0 <= top <= self._view.rows - len(lines)
        ):
            return math.inf
        cost = 0.0
        for row in range(top, top + len(lines)):
            if self._taken[row] & _bits(column - 1, width + 2):
                return math.inf
            cost += CROWDING if self._taken[row] & _bits(column - 2, width + 4) else 0
            # A sentence can wrap instead, so it gives way more readily.
            weight = 4 * TRESPASS if len(option.label.text) > SHORT else TRESPASS
            cost += weight * (claimed[row] & _bits(column, width + 1)).bit_count()
        return cost


def _needs_characters(label: Label, view: Viewport) -> bool:
    (x, y), height = centre(label.box), label.box[3]
    rows = height / view.per_cell[1]
    legible = rows >= LEGIBLE_ROWS or (height >= HEADING_PIXELS and rows >= 2)
    return not legible and view.cell_of(x, y) is not None


def _home(label: Label, leftmost: Label, view: Viewport) -> Placed:
    """The cells that a label's own pixels lie in, in one row with those beside it."""
    (x, _, width, _), (across, down) = label.box, view.per_cell
    row = min(int((centre(leftmost.box)[1] + 0.5 - view.box[1]) / down), view.rows - 1)
    return Placed(label, round((x - view.box[0]) / across), row, max(round(width / across), 1), ())


def _forms(home: Placed, columns: int) -> list[list[str]]:
    """A label's text on one line, and wrapped to its own width and to a little more."""
    text = home.label.text
    longest = max(map(len, text.split()))
    widths = [len(text), home.width + 1, home.width * 3 // 2] if len(text) > SHORT else [len(text)]
    return [textwrap.wrap(text, min(max(width, longest), columns)) for width in widths]


def _is_above(one: Label, other: Label) -> bool:
    (x, y, width, height), (other_x, other_y, other_width, _) = one.box, other.box
    return y + height / 2 < other_y and x < other_x + other_width and other_x < x + width


def _bits(start: int, count: int) -> int:
    return ((1 << max(count + min(start, 0), 0)) - 1) << max(start, 0)
