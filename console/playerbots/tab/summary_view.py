"""The tab's last line: what is listed, how much has been seen, the server and its routes."""

from console.playerbots.fleet import census
from console.playerbots.fleet.problems import PAUSING_MS
from console.playerbots.model import Model
from console.playerbots.routes import OPENING
from console.playerbots.tab.filtered_rows import ROWS_SORTED_A_SECOND, FilteredRows
from widgets.charts import bar
from widgets.surface import Span, Surface, width_of


class SummaryView:
    def __init__(self) -> None:
        self.coverage = census.Coverage()
        self._counted: tuple[int, float] = (0, 0)

    def update(self, model: Model, now: float) -> None:
        whose, when = self._counted
        if whose != id(model) or abs(now - when) >= len(model.bots) / ROWS_SORTED_A_SECOND / 2:
            self.coverage = census.coverage(model.bots.values())
            self._counted = id(model), now

    def draw(self, surface: Surface, model: Model, rows: FilteredRows) -> None:
        surface.tint("surface")
        left, right = self._progress(model) or self._listed(rows), _server(model)
        while right and width_of(left) + width_of(right) >= surface.width:
            right.pop(0)
        surface.line(0, left)
        surface.view(0, 0, surface.width - 1).line(0, right, align="right")

    def _progress(self, model: Model) -> list[Span]:
        if model.scan:
            tried, total, found = model.scan
            words = f" {tried:,} of {total:,} GUIDs, {found:,} found"
            return [(" Scanning ", "bold"), *bar(tried / max(total, 1), 12, "accent"), (words, "")]
        if model.listing is not None:
            return [(f" Listing the server's bots: {model.listing:,} so far", "info")]
        return []

    def _listed(self, rows: FilteredRows) -> list[Span]:
        spans: list[Span] = []
        if rows.marked:
            spans.append((f" ●{len(rows.marked):,} ", "bold accent"))
        narrowed = rows.narrowed_by
        if narrowed:
            spans += [(f" {narrowed[:24]}", "info"), (f": {len(rows.keys):,} ", "bold")]
        seen = self.coverage
        if seen.listed and not (spans and seen.whole):
            spans.append(
                (f" {seen} ", "bad" if seen.deserted else "muted" if seen.whole else "warn")
            )
        return spans


def _server(model: Model) -> list[Span]:
    """What matters least comes first, and is the first to give way."""
    spans: list[Span] = []
    if model.record.is_open("soap") and (info := model.record.info):
        spans.append((f"  {info.people:,} connected,", "faint"))
        spans.append((f" {info.characters:,} in world", "faint"))
        if info.update_ms is not None:
            style = "warn" if info.update_ms > PAUSING_MS else "muted"
            spans.append((f"  update {info.update_ms} ms", style))
    for route, why in model.record.routes.items():
        mark, style = {"": ("●", "good"), OPENING: ("○", "faint")}.get(why, ("✗", "bad"))
        spans.insert(min(2, len(spans)) if not why else len(spans), (f"  {mark} {route}", style))
    return spans
