"""The post-mortem page: each death and failed ritual, and what each player did with its time."""

from collections.abc import Callable

from console.zappy.postmortem.model import Incident, PostMortem
from console.zappy.postmortem.record import Record
from console.zappy.rules import FOOD, TOP_LEVEL
from console.zappy.tab import symbols
from widgets.charts import sparkline
from widgets.surface import Span, Surface

NOTHING_TO_EXPLAIN = "No player that this console plays or taps has died or lost a ritual."
_DETAIL_ROWS = 3
_LEVELS = range(2, TOP_LEVEL + 1)


def draw_post_mortem(
    surface: Surface,
    post_mortem: PostMortem,
    selected: int,
    select: Callable[[int], object],
    reading: bool,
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
        selected = min(selected, len(incidents) - 1)
        link, room = incidents[selected].link, max(top.height - _DETAIL_ROWS - 1, 1)
        _draw_incidents(top.view(0, 1, None, room), incidents, selected, select)
        top.view(0, room + 2).paragraph(0, incidents[selected].detail, "accent")
    else:
        top.view(0, 1).message(NOTHING_TO_EXPLAIN)
    _draw_players(table, records, link)


def _draw_incidents(
    surface: Surface, incidents: list[Incident], selected: int, select: Callable[[int], object]
) -> None:
    first = max(0, min(selected - surface.height // 2, len(incidents) - surface.height))
    for y, each in enumerate(incidents[first : first + surface.height]):
        what = ("† died  ", "bold bad") if each.event == "death" else ("* ritual", "bold series5")
        start: list[str | Span] = [
            (f"{each.t:8.2f}  ", "faint"),
            f"{each.link:<9} ",
            what,
            f"  {each.cause:<13}",
        ]
        surface.line(y, [*start, (each.detail, "muted")])
    surface.view(0, selected - first, None, 1).tint("cursor")
    surface.on_click(lambda _, y: select(first + y))
    surface.on_scroll(lambda step: select(max(selected + step, 0)))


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
