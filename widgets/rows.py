"""A scrolling list or table of any length, of which only the visible rows are ever drawn."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from widgets.surface import Align, Row, Spans, Surface

Move = Literal["up", "down", "page-up", "page-down", "top", "bottom"]

MOVE_KEYS = {
    "up": "up",
    "down": "down",
    "k": "up",
    "j": "down",
    "pageup": "page-up",
    "pagedown": "page-down",
    "home": "top",
    "end": "bottom",
    "g": "top",
    "G": "bottom",
}
WHEEL_ROWS = 3


class RowList:
    """The cursor and scroll position of a list. The rows themselves stay with their owner."""

    def __init__(self) -> None:
        self.cursor = 0
        self.top = 0
        self.page = 1

    def visible(self, count: int) -> range:
        return range(self.top, min(self.top + self.page, count))

    def moved(self, move: Move, count: int) -> int:
        """Where a key would take the cursor."""
        steps = {"up": -1, "down": 1, "page-up": -self.page, "page-down": self.page}
        step = steps.get(move, count if move == "bottom" else -count)
        return max(min(self.cursor + step, count - 1), 0)

    def draw(
        self,
        surface: Surface,
        count: int,
        draw_row: Callable[[Surface, int], object],
        select: Callable[[int], object] | None = None,
    ) -> None:
        """Draw the rows in view. `draw_row` gets a one-line view and an index.

        A click or the wheel calls `select`, unless `draw_row` gave the row an action of its own.
        The first column holds the cursor's mark and the last the scrollbar, so a row is two cells
        narrower than `surface`.
        """
        self.page = max(surface.height, 1)
        self.cursor = max(min(self.cursor, count - 1), 0)
        self.top = max(
            min(self.top, self.cursor, count - self.page), self.cursor - self.page + 1, 0
        )

        def choose(index: int) -> None:
            self.cursor = max(min(index, count - 1), 0)
            if select:
                select(self.cursor)

        if count:
            surface.view(0, 0, None, count - self.top).on_click(lambda _, y: choose(self.top + y))
            surface.on_scroll(lambda step: choose(self.cursor + step * WHEEL_ROWS))
        for y, index in enumerate(self.visible(count)):
            if index == self.cursor:
                surface.view(0, y, surface.width - 1, 1).tint("cursor")
                surface.put(0, y, "▌", "accent")
            draw_row(surface.view(1, y, surface.width - 2, 1), index)
        draw_scrollbar(surface, self.top, count)


def draw_scrollbar(surface: Surface, top: int, count: int) -> None:
    height = surface.height
    if count > height > 0:
        size = max(height * height // count, 1)
        start = round(top / (count - height) * (height - size))
        for y in range(start, start + size):
            surface.put(surface.width - 1, y, "▐", "line")


class Column(NamedTuple):
    title: str
    width: int
    grow: int = 0
    """The column's share of the spare width."""
    align: Align = "left"
    needs: int = 0
    """The column is left out of a table narrower than this."""


Place = tuple[int, Column, int, int]
"""A shown column: its index among all, itself, its x and its width."""


class Columns:
    """Columns fitted to a row's width, one space apart."""

    def __init__(self, columns: Sequence[Column], width: int) -> None:
        shown = {index: column for index, column in enumerate(columns) if column.needs <= width}
        spare = max(width + 1 - sum(column.width + 1 for column in shown.values()), 0)
        shares = sum(column.grow for column in shown.values()) or 1
        places: list[Place] = []
        x = 0
        for index, column in shown.items():
            size = column.width + spare * column.grow // shares
            places.append((index, column, x, size))
            x += size + 1
        self.places = tuple(places)

    def draw_header(self, surface: Surface) -> None:
        """Titles on a line as wide as the `RowList` below it."""
        surface.view(0, 0, None, 1).tint("surface")
        for _, column, x, size in self.places:
            surface.view(x + 1, 0, size, 1).line(0, column.title, "bold faint", column.align)

    def draw(self, row: Surface, cells: Sequence[Spans], style: str = "") -> None:
        """`cells` has one entry for every column, shown or not."""
        frozen = tuple(cell if isinstance(cell, str) else tuple(cell) for cell in cells)
        row.stamp(_laid_out(self.places, row.width, frozen, style))


@lru_cache(maxsize=128)
def _laid_out(places: tuple[Place, ...], width: int, cells: tuple[Spans, ...], style: str) -> Row:
    """Most rows are the same from one drawing to the next, even while they scroll."""
    surface = Surface.blank(width, 1)
    for index, column, x, size in places:
        surface.view(x, 0, size, 1).line(0, cells[index], style, column.align)
    return surface.rows[0]
