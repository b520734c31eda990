"""A map of tiles that wraps at its edges, at the largest scale that fits."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from widgets.surface import Span, Spans, Surface, width_of

Point = tuple[int, int]


class Cell(NamedTuple):
    """One tile. In a small cell, occupants go before items."""

    back: str
    occupants: Sequence[Span] = ()
    items: Sequence[Span] = ()
    corner: Span | None = None


class Scale(NamedTuple):
    width: int
    height: int
    stride: int = 1
    """Tiles a side that one character stands for, when the map is shrunk to fit."""


CLOSE_UP = Scale(5, 2)


def fitting(surface: Surface, size: Point) -> Scale:
    """The largest scale that shows the whole map."""
    height = min(surface.height // size[1], 4)
    width = min(surface.width // size[0], 4 if height == 1 else 3 * height)
    if width >= 2:
        return Scale(width, min(height, (width + 1) // 2))
    rows, columns = max(surface.height, 1), max(surface.width // 2, 1)
    return Scale(2, 1, max(-(-size[1] // rows), -(-size[0] // columns)))


class TorusMap:
    """A map on a surface. `focus` is in the middle if it scrolls, else `origin` is top left."""

    def __init__(
        self, surface: Surface, size: Point, scale: Scale, focus: Point, origin: Point = (0, 0)
    ) -> None:
        self._surface, self._size, self._scale = surface, size, scale
        room = surface.width // scale.width, surface.height // scale.height
        whole = [-(-side // scale.stride) for side in size]
        self._counts = min(room[0], whole[0]), min(room[1], whole[1])
        self._origin = [
            origin[axis] if room[axis] >= whole[axis] else focus[axis] - room[axis] // 2
            for axis in (0, 1)
        ]
        width, height = self._counts[0] * scale.width, self._counts[1] * scale.height
        self.view = surface.view(
            (surface.width - width) // 2, (surface.height - height) // 2, width, height
        )

    def place_at(self, x: int, y: int) -> Point:
        """The tile under a character of `view`."""
        width, height, stride = self._scale
        return (
            (self._origin[0] + x // width * stride) % self._size[0],
            (self._origin[1] + y // height * stride) % self._size[1],
        )

    def draw(
        self,
        cell_at: Callable[[Point, bool], Cell],
        cursor: Point | None,
        landmarks: Iterable[Point] = (),
    ) -> None:
        """Draw each tile as `cell_at(place, dark)`. A shrunk square shows its last landmark."""
        width, height, stride = self._scale
        stand_ins = {self._slot(place): place for place in landmarks} if stride > 1 else {}
        xs = [self.place_at(column * width, 0)[0] for column in range(self._counts[0])]
        for row in range(self._counts[1]):
            y, backs = self.place_at(0, row * height)[1], list[str]()
            cells = [
                cell_at(stand_ins.get((column, row), (x, y)), (x // stride + y // stride) % 2 == 0)
                for column, x in enumerate(xs)
            ]
            for cell in cells:
                backs += [cell.back] * width
            self.view.stripe(row * height, height, backs)
            for column, cell in enumerate(cells):
                self._draw_cell(column * width, row * height, cell)
        if cursor:
            column, row = self._slot(cursor)
            frame = self.view.view(column * width, row * height, width, height)
            frame.tint("cursor")
            frame.put(width - 1, 0, "]", "bold accent")
            if width > 2:
                frame.put(0, 0, "[", "bold accent")

    def caption(self, legend: Spans) -> None:
        """A line under the map, if there is one to spare."""
        if (stride := self._scale.stride) > 1:
            legend = f"each square is {stride}x{stride} tiles"
        below = self.view.top + self.view.height - self._surface.top
        if width_of(legend) <= self._surface.width:
            y = below + 1 if self._surface.height > below + 2 else below
            self._surface.line(y, legend, "faint", "center")

    def _slot(self, place: Point) -> Point:
        stride = self._scale.stride
        return (
            (place[0] - self._origin[0]) % self._size[0] // stride,
            (place[1] - self._origin[1]) % self._size[1] // stride,
        )

    def _draw_cell(self, x: int, y: int, cell: Cell) -> None:
        width, height, stride = self._scale
        # A blank keeps a tile's items apart from its neighbour's.
        items = cell.items[: width - 1] if stride == 1 else ()
        if height == 1:
            marks = [*cell.occupants, *items][: max(width - 1, min(len(cell.occupants), width))]
            self._put_marks(x, y, marks or ([cell.corner] if cell.corner else []))
            return
        if cell.corner:
            self.view.put(x, y, *cell.corner)
        middle = y + (height - 1) // 2
        if cell.occupants:
            self._put_marks(x, middle, cell.occupants[:width])
        if items:
            self._put_marks(x, middle + 1, items)

    def _put_marks(self, x: int, y: int, marks: Sequence[Span]) -> None:
        x += (self._scale.width - len(marks)) // 2
        for offset, (char, style) in enumerate(marks):
            self.view.put(x + offset, y, char, style)
