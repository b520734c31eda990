"""A table on stdout."""

import unicodedata
from collections.abc import Iterable, Sequence

from widgets.safe import safe

GAP = "  "


def table_lines(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """The heading's line and then each row's, with every column as wide as its widest cell.

    A heading that starts with `>` is that of a column aligned right. None is an empty cell.
    """
    cells = [[heading.removeprefix(">") for heading in headings]]
    cells += [["" if cell is None else safe(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, heading: str) -> str:
        room = " " * (width - _width(cell))
        return room + cell if heading.startswith(">") else cell + room

    return [GAP.join(map(padded, row, widths, headings)).rstrip() for row in cells]


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)
