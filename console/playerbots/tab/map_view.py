"""A map of one zone, north up: bots with their headings, targets and destinations."""

import math
from collections.abc import Callable, Collection, Sequence

from console.playerbots.fleet.bot import Bot
from console.playerbots.port.replies import Point
from console.playerbots.tab import wording
from widgets.surface import Surface

SCALES = tuple(0.25 * 2 ** (step / 2) for step in range(26))
"""Yards to a column. A row is twice that, as a cell is twice as high as wide."""
MOST_LABELLED = 40
SMALLEST_SPAN = 50

Cell = tuple[int, int]
Place = tuple[float, float]


class MapView:
    """The part of the world in view. It moves only when it must, so that bots are seen to move."""

    def __init__(self) -> None:
        self.centre: Place = (math.inf, math.inf)
        self.scale = SCALES[0]
        self.zoomed = False
        self.pointer: Place | None = None
        self._size = (1, 1)

    def cell(self, x: float, y: float) -> Cell:
        width, height = self._size
        column = width // 2 + round((self.centre[1] - y) / self.scale)
        return column, height // 2 + round((self.centre[0] - x) / (2 * self.scale))

    def place(self, column: int, row: int) -> Place:
        width, height = self._size
        x = self.centre[0] - (row - height // 2) * 2 * self.scale
        return x, self.centre[1] - (column - width // 2) * self.scale

    def nudge(self, columns: int, rows: int) -> None:
        if self.pointer:
            x, y = self.pointer
            self.pointer = (x - rows * 2 * self.scale, y - columns * self.scale)

    def zoom(self, steps: int) -> None:
        index = SCALES.index(self.scale) - 2 * steps
        self.scale, self.zoomed = SCALES[min(max(index, 0), len(SCALES) - 1)], True
        self.centre = self.pointer or self.centre

    def frame(self, surface: Surface, places: Sequence[Place]) -> None:
        """Bring the places into view; once zoomed by hand, only the pointer."""
        self._size = width, height = max(surface.width, 1), max(surface.height, 1)
        if self.zoomed and self.pointer:
            if not self._holds(self.pointer):
                self.centre = self.pointer
            return
        xs, ys = zip(*places, *([self.pointer] if self.pointer else []), strict=True)
        north, west = (
            max(max(xs) - min(xs), SMALLEST_SPAN / 2),
            max(max(ys) - min(ys), SMALLEST_SPAN),
        )
        needed = 1.15 * max(north / (2 * max(height - 2, 1)), west / max(width - 12, 1))
        corners = ((min(xs), min(ys)), (max(xs), max(ys)))
        if not all(map(self._holds, corners)) or self.scale > 2.2 * needed:
            self.scale = next((scale for scale in SCALES if scale >= needed), SCALES[-1])
            self.centre = ((max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2)

    def draw(
        self,
        surface: Surface,
        bots: Sequence[Bot],
        chosen: Collection[str],
        on_click: Callable[[Place, Bot | None], object],
    ) -> None:
        """`chosen` names the bots that orders go to; they are drawn last, and so on top."""
        self._draw_grid(surface)
        few = len(bots) <= MOST_LABELLED
        standing: dict[Cell, Bot] = {}
        foes: set[Cell] = set()
        for bot in sorted(bots, key=lambda bot: bot.name in chosen):
            position = bot.position
            if position:
                here = self.cell(position.x, position.y)
                standing[here] = bot
                if few or bot.name in chosen:
                    self._draw_aim(surface, bot, here, foes)
        for foe in foes:
            surface.put(*foe, "×", "bold bad")
        for here, bot in standing.items():
            surface.put(*here, _glyph(bot), f"bold {_colour(bot, chosen)}")
        taken = foes | standing.keys()
        labelled = sorted(standing.items(), key=lambda item: item[1].name not in chosen)
        for here, bot in labelled[:MOST_LABELLED]:
            if few or bot.name in chosen:
                _label(surface, here, bot.name, _colour(bot, chosen), taken)
        if self.pointer:
            pointed = self.cell(*self.pointer)
            glyph = _glyph(standing[pointed]) if pointed in standing else "+"
            surface.put(*pointed, glyph, "bold reverse accent")
        surface.on_click(lambda x, y: on_click(self.place(x, y), standing.get((x, y))))

    def _holds(self, place: Place) -> bool:
        if math.inf in self.centre:
            return False
        column, row = self.cell(*place)
        return 3 <= column < self._size[0] - 3 and 0 <= row < self._size[1]

    def _draw_grid(self, surface: Surface) -> None:
        column, row = self.cell(0, 0)
        dots = (" " * (column % 12) + "·".ljust(12) * (surface.width // 12 + 1))[: surface.width]
        for y in range(row % 4, surface.height, 4):
            surface.put(0, y, dots, "line")

    def _draw_aim(self, surface: Surface, bot: Bot, here: Cell, foes: set[Cell]) -> None:
        fighting = bot.state == "combat"
        aim = bot.read("tpos" if fighting else "movement", Point)
        if not aim or not bot.position or aim.map != bot.position.map:
            return
        there = self.cell(aim.x, aim.y)
        if fighting:
            foes.add(there)
        elif aim.distance(bot.position) < 4:
            return
        across, down = there[0] - here[0], there[1] - here[1]
        steps = min(max(abs(across) // 2, abs(down)), 100)
        for step in range(1, steps):
            x, y = here[0] + round(across * step / steps), here[1] + round(down * step / steps)
            surface.put(x, y, "∙", "bad" if fighting else "info")
        surface.put(*there, "◇", "info")


def _glyph(bot: Bot) -> str:
    return "†" if bot.state == "dead" or not bot.position else wording.heading(bot.position)


def _colour(bot: Bot, chosen: Collection[str]) -> str:
    if bot.name in chosen:
        return "accent"
    return "bad" if bot.problems else "warn" if bot.state == "combat" else "text"


def _label(surface: Surface, here: Cell, name: str, colour: str, taken: set[Cell]) -> None:
    x, y = here
    right, left = x + 2, x - len(name) - 1
    for start, row in ((right, y), (left, y), (x, y - 1), (x, y + 1), (left, y - 1), (left, y + 1)):
        cells = {(column, row) for column in range(start - 1, start + len(name) + 1)}
        inside = start >= 0 and start + len(name) <= surface.width and 0 <= row < surface.height
        if inside and taken.isdisjoint(cells):
            surface.put(start, row, name, "muted" if colour == "text" else colour)
            taken |= cells
            return
