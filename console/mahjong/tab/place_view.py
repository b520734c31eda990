"""A reviewed seat's expected place through the game, with its mistakes marked."""

from console.mahjong.logs.stepper import Stepper
from console.mahjong.logs.verdicts import place_columns
from widgets.surface import Surface

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS = 4


def draw_places(surface: Surface, review: Stepper) -> None:
    """Higher is better. The last row has ▲ at each mistake and ● at the position on show."""
    seat = review.seat if review.seat is not None else review.moment[2] if review.moment else 0
    own = {at: x for at, x in sorted(review.verdicts.items()) if at[2] == seat and x.played}
    rows, axis = surface.height - 1, _AXIS * (surface.height > 3)
    width = (surface.width - axis) * review.judged // len(review.log.hands)
    if rows < 1 or not (columns := place_columns(list(own.values()), width)):
        return
    if axis:
        for y, name in ((0, "1st"), (rows - 1, "4th")):
            surface.put(0, y, name, "faint")
    here = sum(at <= (review.moment or (review.hand + 1,)) for at in own)
    now = max(here * len(columns) - 1, 0) // len(own)
    for index, (place, wrong) in enumerate(columns):
        x, end = (axis + n * width // len(columns) for n in (index, index + 1))
        level = max(round((4 - place) / 3 * 8 * rows), 1)
        tone = "accent" if index == now else "bad" if wrong else "info"
        for row in range(rows):
            surface.put(
                x, rows - 1 - row, _EIGHTHS[max(min(level - 8 * row, 8), 0)] * (end - x), tone
            )
        if wrong or index == now:
            surface.put(x, rows, "▲" if wrong else "●", tone)
