"""Two recordings side by side: every exchange in a list, and the chosen one in full."""

from console.reenact.compare import Row, Side
from console.reenact.diff import Compared
from console.reenact.report import excerpts, first_difference
from widgets.rows import Column, Columns, RowList
from widgets.surface import Spans, Surface, wrap

COLUMNS = (
    Column("", 1),
    Column("REQUEST", 10, grow=2),
    Column("A", 10, grow=3),
    Column("B", 10, grow=3),
)


def draw_diff(surface: Surface, compared: Compared, rows: RowList) -> None:
    if not compared.rows:
        surface.message("There is nothing to compare.")
        return
    table, detail = surface.split_y(-surface.height * 2 // 5)
    columns = Columns(COLUMNS, surface.width - 2)
    columns.draw_header(table)

    def draw_row(line: Surface, index: int) -> None:
        row = compared.rows[index]
        a, b = excerpts(row, columns.places[2][3])
        cells: list[Spans] = [[("" if row.same else "≠", "bold bad")], _asked(row)[:200], a, b]
        columns.draw(line, cells, "muted" if row.same else "warn")

    rows.draw(table.view(0, 1), len(compared.rows), draw_row)
    row = compared.rows[rows.cursor]
    parting = first_difference(row.a.text, row.b.text) if row.a and row.b and not row.same else None
    halves = detail.split_x(detail.width // 2)
    for half, letter, source, side in zip(
        halves, "AB", compared.sources, (row.a, row.b), strict=True
    ):
        inside = half.box(
            f"{letter} {source.reader.path.name}", f"#{side.last.seq}" if side else ""
        )
        _draw_side(inside.view(1, 0), side, parting)


def _asked(row: Row) -> str:
    return "(unasked)" if row.request is None else row.request


def _draw_side(surface: Surface, side: Side | None, parting: int | None) -> None:
    """A long text starts shortly before the place where the two part."""
    if not side:
        surface.message("This recording does not have it.")
        return
    text, room = side.text, surface.width * surface.height
    parting = len(text) if parting is None else parting
    start = max(parting - room // 3, 0) if room // 2 < parting < len(text) else 0
    spans: Spans = [
        ("…" * bool(start) + text[start:parting][:room], "text"),
        (text[parting : parting + room], "bold warn"),
    ]
    for y, line in enumerate(wrap(spans, surface.width - 1)[: surface.height]):
        surface.line(y, line)
