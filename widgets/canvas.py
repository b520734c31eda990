"""A Line API widget that is drawn cell by cell and repaints only the rows that changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, compress, count, groupby, pairwise
from operator import ne, or_

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.filter import ANSIToTruecolor
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from themes.styles import Inks
from widgets.surface import COVERED, Row, Surface
from widgets.textual_private import write_now


def _text_of(cells: list[str]) -> str:
    text = "".join(cells)
    if text.isascii() and len(text) == len(cells):
        return text
    if cell_len(text) != len(cells):
        # Half of a wide character was overwritten or clipped; the other half becomes a space.
        text, cells = "", [*cells, " "]
        for index, cell in enumerate(cells[:-1]):
            wide, followed = cell_len(cell) == 2, cells[index + 1] == COVERED
            orphan = cell == COVERED and (not index or cell_len(cells[index - 1]) != 2)
            text += " " if orphan or (wide and not followed) else cell
    return text


@lru_cache(maxsize=512)
def _spares_blanks(ink: str) -> bool:
    return not {"reverse", "underline", "strike"}.intersection(ink.split())


def _runs(row: Row) -> Iterator[tuple[int, int, str, str]]:
    """Start, end, ink and back. Untouched cells join a neighbour, as each run costs an escape."""
    inks, backs, chars = row.inks, row.backs, row.chars
    changes = map(or_, map(ne, inks[1:], inks), map(ne, backs[1:], backs))
    cuts = [0, *compress(count(1), changes), len(inks)]
    first, ink, back = 0, None, backs[0]
    for start, end in pairwise(cuts):
        blank = not inks[start] and chars[start:end].count(" ") == end - start
        own = None if blank else inks[start]
        if backs[start] == back and (
            own == ink or (None in (own, ink) and _spares_blanks(own or ink or ""))
        ):
            ink = ink if blank else own
        else:
            if start:
                yield first, start, ink or "", back
            first, ink, back = start, own, backs[start]
    yield first, len(inks), ink or "", back


def _stretches(numbers: list[int]) -> Iterator[tuple[int, int]]:
    """The start and length of each run of consecutive numbers."""
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        pairs = list(run)
        yield pairs[0][1], len(pairs)


class _Line(Strip):
    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        # An uncut `Strip` caches itself, and so stays in memory until a full collection.
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


def strip_of(row: Row, inks: Inks) -> Strip:
    width, text = len(row.chars), "".join(row.chars)
    if not width:
        return Strip([], 0)
    one_a_cell = len(text) == width == cell_len(text) and COVERED not in row.chars
    segments = [
        Segment(
            text[start:end] if one_a_cell else _text_of(row.chars[start:end]), inks.style(ink, back)
        )
        for start, end, ink, back in _runs(row)
    ]
    strip: Strip = _Line(segments, width)
    for x, pasted in row.pasted:
        strip = _Line.join([strip.crop(0, x), pasted, strip.crop(x + pasted.cell_length, width)])
    return strip


class Backdrop(Widget):
    """A container that shows only its background. Textual draws it under every repaint."""

    _look: object = None
    _line: list[Strip]

    def render_lines(self, crop: Region) -> list[Strip]:
        if (look := (crop.column_span, self.background_colors)) != self._look:
            self._look, self._line = look, super().render_lines(Region(crop.x, 0, crop.width, 1))
        return self._line * crop.height


class Canvas(Widget):
    """A widget drawn by its `draw` method, or by a given function. `redraw` calls it again."""

    ALLOW_SELECT = False

    @dataclass
    class Pointed(Message):
        """The mouse used a zone: `action` is a command line, or a function to call."""

        canvas: "Canvas"
        kind: str
        action: str | Callable[[], object]

    def __init__(
        self, painter: Callable[[Surface], None] | None = None, id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self._painter = painter
        self._surface = Surface.blank(0, 0)
        self._strips: list[Strip] = []
        self._inks: Inks | None = None

    @property
    def only_256(self) -> bool:
        return self.app.console.color_system == "256"

    def draw(self, surface: Surface) -> None:
        if self._painter:
            self._painter(surface)

    def content_area(self, surface: Surface) -> Surface:
        """Draw any frame around the content, and return what is left for `draw`."""
        return surface

    def draw_fault(self, surface: Surface, error: Exception) -> None:
        """Shown in place of a drawing that raised."""
        surface.message(f"This view could not be drawn: {error!r}", "bad")

    def redraw(self, *, at_once: bool = False) -> None:
        """Draw now, and repaint what differs. Before its first layout there is nothing to do.

        `at_once` also writes it to the terminal, which Textual would do some turns later.
        """
        width, height = self._surface.width, self._surface.height
        if width and height and (changed := self._draw(Size(width, height))):
            self.refresh(*(Region(0, y, width, rows) for y, rows in _stretches(changed)))
            if at_once and self.is_attached:
                write_now(self)

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size
        if size != (self._surface.width, self._surface.height) or self._theme_changed():
            self._draw(size)
        strips = self._strips[crop.y : crop.bottom]
        if crop.width < size.width:
            strips = [strip.crop(crop.x, crop.right) for strip in strips]
        for line_filter in self.get_line_filters():
            # `Inks` leaves no ANSI colour or dimming for that filter to resolve.
            if not isinstance(line_filter, ANSIToTruecolor):
                background = self.background_colors[1]
                strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return strips

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width)

    def _theme_changed(self) -> bool:
        return self._inks is None or self._inks.theme is not self.app.current_theme

    def _draw(self, size: Size) -> list[int]:
        if self._inks is None or self._theme_changed():
            self._inks = Inks(self.app.current_theme, only_256=self.only_256)
            self._surface = Surface.blank(0, 0)
        surface = Surface.blank(*size)
        try:
            self.draw(self.content_area(surface))
            return self._adopt(surface, self._inks)
        except Exception as error:
            surface = Surface.blank(*size)
            self.draw_fault(surface, error)
            return self._adopt(surface, self._inks)

    def _adopt(self, surface: Surface, inks: Inks) -> list[int]:
        old = self._surface.rows
        changed = [y for y, row in enumerate(surface.rows) if y >= len(old) or row != old[y]]
        rows, fresh = surface.rows, dict[int, Strip]()
        for y in changed:
            # Maps repeat their rows and lists scroll; comparing costs far less than building.
            twins = chain(
                (self._strips[at] for at in (y + 1, y - 1) if old[at : at + 1] == [rows[y]]),
                (strip for at, strip in fresh.items() if rows[at] == rows[y]),
            )
            fresh[y] = next(twins, None) or strip_of(rows[y], inks)
        self._strips = [fresh[y] if y in fresh else self._strips[y] for y in range(surface.height)]
        # Its actions hold views of it, and such a cycle would wait for a full collection.
        self._surface.zones.clear()
        self._surface = surface
        return changed

    def _point(self, kind: str, event: events.MouseEvent, step: int = 0) -> None:
        for zone in reversed(self._surface.zones):
            if zone.event == kind and zone.region.contains(event.x, event.y):
                x, y = event.x - zone.region.x, step or event.y - zone.region.y
                action = zone.action if isinstance(zone.action, str) else partial(zone.action, x, y)
                self.post_message(self.Pointed(self, kind, action))
                event.stop()
                return

    def on_click(self, event: events.Click) -> None:
        self._point("click", event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._point("drag" if event.button else "hover", event)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._point("scroll", event, -1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._point("scroll", event, 1)
