"""Draws the Wire tab's two tables: frames, and the figures of each link."""

from functools import lru_cache

from console.history.link_stats import LinkFigures
from console.history.source import Source
from console.systems import SYSTEMS
from widgets.charts import duration, sparkline
from widgets.rows import Column, Columns
from widgets.surface import Spans, Surface

ARROWS = {"tx": ("→", "info"), "rx": ("←", "good"), "note": ("·", "faint")}
SUMMARY_LENGTH = 300
FRAME_COLUMNS = (
    Column("TIME", 8, align="right", needs=40),
    Column("LINK", 14, needs=60),
    Column("", 1),
    Column("SUMMARY", 8, grow=1),
    Column("LATENCY", 7, align="right", needs=50),
)
LINK_COLUMNS = (
    Column("LINK", 16),
    Column("TARGET", 16, grow=1, needs=125),
    Column("/S", 5, align="right"),
    Column("FRAMES/S", 8, grow=1),
    Column("SENT", 5, align="right"),
    Column("RECV", 5, align="right"),
    Column("P50", 6, align="right"),
    Column("P95", 6, align="right"),
    Column("P99", 6, align="right", needs=90),
    Column("LATENCY", 8, grow=1, needs=100),
    Column("ERR", 4, align="right"),
    Column("RECON", 5, align="right"),
)
_LINK_SERIES = (3, 1, 5, 7, 6, 4, 8, 2)


def _link_style(system: str, otherwise: str) -> str:
    if system not in SYSTEMS:
        return otherwise
    return f"series{_LINK_SERIES[list(SYSTEMS).index(system) % len(_LINK_SERIES)]}"


def size_text(size: float) -> str:
    for unit in "BKMG":
        if size < 1000 or unit == "G":
            break
        size /= 1024
    return f"{size:.1f}{unit}" if size < 10 and unit != "B" else f"{size:.0f}{unit}"


class FrameRows:
    """Formats one source's frames, and remembers the rows that were lately on screen."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.cells = lru_cache(maxsize=256)(self._cells)

    def _cells(self, seq: int) -> list[Spans]:
        source = self.source
        frame, mark, latency = source.frame(seq), source.mark(seq), source.latency(seq)
        text = source.describe(frame).summary[:SUMMARY_LENGTH]
        summary: Spans = [(text, "muted" if frame.dir == "note" or (mark and mark.routine) else "")]
        if mark and mark.problem:
            sign, style = ("‼", "bold bad") if mark.violation else ("✗", "warn")
            why = "" if mark.problem in text and not mark.after_fault else f"  {mark.shown}"
            summary = [(f"{sign} {text}", style), (why, "muted")]
        return [
            [(f"{frame.t:.3f}" if frame.t < 10_000 else f"{frame.t:.1f}", "faint")],
            [(frame.link, _link_style(frame.system, "muted"))],
            [ARROWS[frame.dir]],
            summary,
            [("" if latency is None else duration(latency), "muted")],
        ]


def draw_link(row: Surface, columns: Columns, name: str, link: LinkFigures, now: float) -> None:
    widths = {column.title: width for _, column, _, width in columns.places}
    latencies = [link.percentile(percent) for percent in (50, 95, 99)]
    rate = link.rate(now)
    cells: list[Spans] = [
        [
            ("● ", "good") if link.open else ("○ ", "faint"),
            (name, _link_style(link.system, "")),
        ],
        [(link.target, "muted")],
        f"{rate:.0f}" if rate >= 100 else f"{rate:.1f}",
        [(sparkline(link.history(now), widths["FRAMES/S"]), "info")],
        size_text(link.sent_bytes),
        size_text(link.received_bytes),
        *("" if latency is None else duration(latency) for latency in latencies),
        [(sparkline(list(link.latencies), widths.get("LATENCY", 0)), "accent")],
        [(str(link.errors), "bad" if link.errors else "faint")],
        [(str(link.reconnects), "warn" if link.reconnects else "faint")],
    ]
    columns.draw(row, cells)
