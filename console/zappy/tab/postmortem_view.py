"""The post-mortem page: each death and failed ritual, and what each player did with its time."""

from console.zappy.postmortem.model import Incident, PostMortem
from console.zappy.postmortem.record import Record
from console.zappy.rules import FOOD, TOP_LEVEL
from console.zappy.tab import symbols
from widgets.charts import sparkline
from widgets.rows import RowList
from widgets.surface import Surface

NOTHING_TO_EXPLAIN = "No player that this console plays or taps has died or lost a ritual."
_DETAIL_ROWS = 3
_LEVELS = range(2, TOP_LEVEL + 1)


def draw_post_mortem(
    surface: Surface, post_mortem: PostMortem, rows: RowList, reading: bool
) -> None:
    surface = surface.view(1, 0, surface.width - 2)
    incidents, records = list(post_mortem.incidents), post_mortem.records
    room = surface.height - min(len(records) + 2, surface.height * 2 // 5)
    top, table = surface.split_y(min(len(incidents) + _DETAIL_ROWS + 2, room))
    shown = f"the latest {len(incidents)} of " if post_mortem.count > len(incidents) else ""
    top.rule(
        0, "Deaths and failed rituals", "reading…" if reading else f"{shown}{post_mortem.count}"
    )
    link = ""
    if incidents:
        room = max(top.height - _DETAIL_ROWS - 1, 1)
        rows.draw(
            top.view(0, 1, None, room),
            len(incidents),
            lambda row, at: _draw_incident(row, incidents[at]),
        )
        link = incidents[rows.cursor].link
        top.view(0, room + 2).paragraph(0, incidents[rows.cursor].detail, "accent")
    else:
        top.view(0, 1).message(NOTHING_TO_EXPLAIN)
    _draw_players(table, records, link)


def _draw_incident(row: Surface, each: Incident) -> None:
    what = ("† died  ", "bold bad") if each.event == "death" else ("* ritual", "bold series5")
    when, cause = (f"{each.t:7.2f}  ", "faint"), f"  {each.cause:<13}"
    row.line(0, [when, f"{each.link:<9} ", what, cause, (each.detail, "muted")])


def _draw_players(surface: Surface, records: dict[str, Record], link: str) -> None:
    surface.rule(0, "Players", "time units to each level")
    levels = "".join(f"{f'L{level}':>6}" for level in _LEVELS)
    x = surface.line(1, f"{'':<10}{levels}{'Idle':>5}{'Wasted':>7} ", "bold muted")
    surface.line(1, "Food", "bold muted", x=x)
    room, links = max(surface.height - 2, 1), list(records)
    first = links.index(link) // room * room if link in records else max(len(links) - room, 0)
    for y, name in enumerate(links[first : first + room], 2):
        record, points = records[name], min(max(surface.width - x, 1), 40)
        reached = (record.levels.get(level) for level in _LEVELS)
        times = "".join(
            f"{'·' if t is None else record.units(t - record.hatched):>6}" for t in reached
        )
        food = record.food_curve(points)
        idle = record.idle / (record.lived or 1)
        wasted = sum(record.wasted.values()) / (record.commands or 1)
        surface.line(
            y,
            [
                (f"{name[:8]:<9}", "bold" if name == link else "text"),
                ("†" if record.ending == "starved" else " ", "bad"),
                times,
                (f"{idle:>5.0%}", "warn" if idle > 0.25 else "text"),
                (f"{wasted:>7.0%} ", "warn" if wasted > 0.25 else "text"),
                (sparkline(food, points, 1.3 * max(food)), symbols.INKS[FOOD]),
            ],
        )
