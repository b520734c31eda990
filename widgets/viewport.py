"""Which part of a picture lies in which cells, with its aspect ratio kept."""

from typing import NamedTuple

Pair = tuple[int, int]


class Viewport(NamedTuple):
    left: int
    top: int
    columns: int
    rows: int
    box: tuple[float, float, float, float]
    """The left, top, right and bottom of what is shown, in the picture's pixels."""

    @classmethod
    def of(
        cls, picture: Pair, area: Pair, cell: Pair, scale: float | None, centre: Pair | None
    ) -> "Viewport":
        """`scale` is pixels to a column, and None fits the whole picture into `area`."""
        (width, height), tall = picture, cell[1] / cell[0]
        whole = max(width / area[0], height / (area[1] * tall))
        scale = min(scale or whole, whole)
        x, y = centre or (width // 2, height // 2)
        left, columns, x0, x1 = _axis(width, area[0], scale, x)
        top, rows, y0, y1 = _axis(height, area[1], scale * tall, y)
        return cls(left, top, columns, rows, (x0, y0, x1, y1))

    @property
    def per_cell(self) -> tuple[float, float]:
        x0, y0, x1, y1 = self.box
        return (x1 - x0) / self.columns, (y1 - y0) / self.rows

    @property
    def centre(self) -> Pair:
        x0, y0, x1, y1 = self.box
        return round((x0 + x1) / 2), round((y0 + y1) / 2)

    def pixel_at(self, column: int, row: int) -> Pair | None:
        """The pixel in the middle of a cell of the area; None in the margin."""
        column, row = column - self.left, row - self.top
        if not (0 <= column < self.columns and 0 <= row < self.rows):
            return None
        across, down = self.per_cell
        return int(self.box[0] + (column + 0.5) * across), int(self.box[1] + (row + 0.5) * down)

    def cell_of(self, x: int, y: int) -> Pair | None:
        """The cell of the area that shows a pixel; None if it is out of view."""
        across, down = self.per_cell
        column, row = (x + 0.5 - self.box[0]) // across, (y + 0.5 - self.box[1]) // down
        inside = 0 <= column < self.columns and 0 <= row < self.rows
        return (self.left + int(column), self.top + int(row)) if inside else None


def _axis(pixels: int, room: int, per_cell: float, centre: int) -> tuple[int, int, float, float]:
    """The first cell, the count of cells, and the first and last pixel edges."""
    cells = max(round(pixels / per_cell), 1)
    if cells <= room:
        return (room - cells) // 2, cells, 0, pixels
    span = room * per_cell
    start = min(max(round(centre - span / 2), 0), pixels - span)
    return 0, room, start, min(start + span, pixels)
