"""The fleet at a glance: its trend, bars for how it is now, and bars for what has befallen it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from console.playerbots.fleet import census
from console.playerbots.fleet.census import Facet
from console.playerbots.model import TREND_SECONDS, Model
from console.playerbots.tab import wording
from widgets.charts import bar, sparkline
from widgets.rows import Move, RowList
from widgets.surface import Surface

COLUMNS: tuple[tuple[Facet, ...], ...] = (
    ("state", "level"),
    ("deaths", "gains", "stalled", "class"),
    ("die", "stick", "zone", "spot"),
)
TITLES = {
    "state": "State",
    "level": "Level",
    "class": "Class",
    "zone": "Zone",
    "spot": "On one spot",
    "deaths": "Deaths seen",
    "gains": "Levels gained",
    "stalled": "Getting nowhere",
    "die": "Where they die",
    "stick": "Where they stick",
}
_ONLY_WITH_BARS = ("spot", "stalled", "die", "stick")
# Counting thousands of bots for every reply would starve the keyboard.
BOTS_COUNTED_A_SECOND = 10_000
_STATE_COLOURS = {"dead": "bad", "combat": "warn", "offline": "faint"}
_FACET_COLOURS = dict.fromkeys(("deaths", *_ONLY_WITH_BARS), "bad") | {"gains": "good"}
_TRENDS = (
    ("dead", "dead", "bad"),
    ("fighting", "in combat", "warn"),
    ("troubled", "in trouble", "accent"),
)
_LABEL_WIDTHS = {"state": 9, "level": 6, "class": 13, "deaths": 13, "gains": 13, "stalled": 13}
_WIDTH_SHARES = (0, 29, 62, 100)


class Entry(NamedTuple):
    """A bar, or with no value the heading of the bars below it."""

    facet: Facet
    value: str
    bots: int
    of: int
    """For a bar, the longest under its heading. For a heading, the bots that could be counted."""


class OverviewView:
    def __init__(self) -> None:
        self.column = 0
        self._rows = [RowList() for _ in COLUMNS]
        self._entries: dict[Facet, list[Entry]] = {}
        self._counted: tuple[int, float] = (0, 0)

    @property
    def selected(self) -> Entry | None:
        entries, cursor = self._listed(self.column), self._rows[self.column].cursor
        return entries[cursor] if cursor < len(entries) and entries[cursor].value else None

    def move(self, move: Move) -> None:
        rows, entries = self._rows[self.column], self._listed(self.column)
        bars = [index for index, entry in enumerate(entries) if entry.value]
        target = rows.moved(move, len(entries))
        onward = [i for i in bars if i >= target] if target > rows.cursor else []
        back = [i for i in bars if i <= target]
        rows.cursor = next(iter(onward or back[::-1] or bars), 0)
        if not back[1:]:
            rows.top = 0

    def turn(self, step: int) -> None:
        self.column = (self.column + step) % len(COLUMNS)

    def draw(
        self, surface: Surface, model: Model, now: float, choose: Callable[[], object]
    ) -> None:
        """`choose` is called when a bar is clicked."""
        self._count(model, now)
        edges = [surface.width * share // 100 for share in _WIDTH_SHARES]
        trend, body = surface.split_y(2 if surface.height < 24 else 3)
        for index, rows in enumerate(self._rows):
            left, width = edges[index], edges[index + 1] - edges[index]
            self._draw_trend(trend.view(left + 1, 0, width - 2), model, index)
            entries, side = self._listed(index), body.view(left, 0, width)
            while rows.cursor < len(entries) - 1 and not entries[rows.cursor].value:
                rows.cursor += 1
            rows.draw(side, len(entries), partial(self._draw_entry, index, entries, choose))
            if index != self.column:
                side.tint("background")
                side.view(0, 0, 1).fill("")

    def _listed(self, column: int) -> list[Entry]:
        return [entry for facet in COLUMNS[column] for entry in self._entries.get(facet, ())]

    def _count(self, model: Model, now: float) -> None:
        """A large fleet has one heading counted at a time, the stalest first."""
        whose, when = self._counted
        due = [*census.FACETS, *census.HISTORIES]
        if whose == id(model) and len(model.bots) > BOTS_COUNTED_A_SECOND / 20:
            overdue = abs(now - when) >= len(model.bots) / BOTS_COUNTED_A_SECOND
            due = list(self._entries)[:1] if overdue else []
        for facet in due:
            bars, seen, total = census.count(model.bots.values(), facet, now)
            longest = max((count for _, count in bars), default=0)
            self._entries.pop(facet, None)
            heading = (
                [Entry(facet, "", seen, total)] if bars or facet not in _ONLY_WITH_BARS else []
            )
            self._entries[facet] = heading + [Entry(facet, *each, longest) for each in bars]
            self._counted = id(model), now

    def _draw_entry(
        self,
        column: int,
        entries: list[Entry],
        choose: Callable[[], object],
        row: Surface,
        index: int,
    ) -> None:
        facet, value, bots, of = entries[index]
        if not value:
            seen = "" if bots == of else f"{bots * 100 // of}% seen"
            empty = facet in census.HISTORIES and len(self._entries[facet]) == 1
            row.rule(0, TITLES[facet], [(seen, "warn")] if seen else "none" if empty else "")
            return

        def clicked(*_: int) -> None:
            self.column, self._rows[column].cursor = column, index
            choose()

        digits = len(f"{of:,}") + 1
        room = _LABEL_WIDTHS.get(facet) or min(
            row.width - digits - (5 if facet in ("zone", "die") else 0), 28
        )
        colour = _FACET_COLOURS.get(facet) or _STATE_COLOURS.get(value, "info")
        row.view(0, 0, room - 1).line(0, wording.facet_label(facet, value))
        row.line(0, bar(bots / of, max(row.width - room - digits, 0), colour), x=room)
        row.line(0, f"{bots:,}", "bold", "right")
        row.on_click(clicked)

    def _draw_trend(self, surface: Surface, model: Model, column: int) -> None:
        """The figure is the bars' own. The line is in shares, which seeing more bots leaves be."""
        name, label, colour = _TRENDS[column]
        states = {entry.value: entry.bots for entry in self._entries["state"] if entry.value}
        count = (states.get("dead", 0), states.get("combat", 0), len(model.record.troubled))[column]
        shares = [getattr(each, name) * 100 / each.seen for each in model.trend if each.seen]
        shares = shares[-surface.width :]
        span = f" · {wording.age(len(shares) * TREND_SECONDS)}" if shares else " · no trend yet"
        surface.line(0, [(f"{count:,} ", f"bold {colour}"), (label, "muted"), (span, "faint")])
        surface.line(1, sparkline(shares, surface.width).lstrip(), colour)
