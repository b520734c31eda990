"""A grid of cells to draw on. All text that is put here is made safe, and is clipped to the view.

A style is words: attributes (bold, dim, italic, underline, reverse, strike), a colour, and
`on` with a second colour, as in "bold accent on panel". A colour is a role of the theme,
`role/40` for 40% of it over the background, or `#rrggbb`. With no `on`, cells keep theirs.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from rich.cells import cell_len, get_character_cell_size
from textual.geometry import Region
from textual.strip import Strip

from widgets.safe import safe

Span = tuple[str, str]
Spans = str | Sequence[str | Span]
"""Text, or pieces of it, each plain or with its style."""
Align = Literal["left", "center", "right"]
Pointer = str | Callable[[int, int], object]
"""A command line, or a function of the x and y within the view that was pointed at."""

# The second half of a wide character.
COVERED = ""
# Latin, punctuation, arrows, box drawing and shapes: all one cell wide.
_NOT_NARROW = re.compile("[^ -~\xa0-\xac\xae-\u02ff\u2010-\u2027\u2190-\u22ff\u2400-\u25fc]")
_WORD = re.compile(r"\n|[^ \n]+| +")


class Row(NamedTuple):
    chars: list[str]
    inks: list[str]
    backs: list[str]
    pasted: list[tuple[int, Strip]]


class Zone(NamedTuple):
    event: Literal["click", "hover", "drag", "scroll"]
    region: Region
    action: Pointer


@lru_cache(maxsize=2048)
def _split_style(style: str) -> tuple[str, str]:
    ink, _, back = f" {style}".partition(" on ")
    return ink.strip(), back


def _cells(text: str) -> Sequence[str]:
    if text.isprintable() and (text.isascii() or not _NOT_NARROW.search(text)):
        return text
    text = safe(text)
    cells: list[str] = []
    for char in text:
        size = get_character_cell_size(char)
        if size:
            cells += (char, COVERED)[:size]
        elif cells and cells[-1] and len(cells[-1]) < 4 and char not in "\u200d\ufe0e\ufe0f":
            # Joiners and variation selectors are dropped: terminals disagree on their width.
            cells[-1] += char
    return cells


def _size(text: str) -> int:
    return len(text) if text.isascii() else cell_len(safe(text))


def styled(spans: Spans, style: str = "") -> list[Span]:
    pieces = [spans] if isinstance(spans, str) else spans
    return [(piece, style) if isinstance(piece, str) else piece for piece in pieces]


def width_of(spans: Spans) -> int:
    return sum(len(_cells(text)) for text, _ in styled(spans))


def wrap(spans: Spans, width: int, style: str = "") -> list[list[Span]]:
    """Break at spaces and line breaks into lines of at most `width` cells."""
    width = max(width, 2)
    lines: list[list[Span]] = [[]]
    used = 0
    for text, own in styled(spans, style):
        # Most pieces fit as they are, and one piece is drawn sooner than its words.
        if text and "\n" not in text and used + (size := _size(text)) <= width:
            lines[-1].append((text, own))
            used += size
            continue
        for word in _WORD.findall(text):
            size = _size(word)
            if word == "\n" or (used and used + size > width):
                lines.append([])
                used = 0
                if word.isspace():
                    continue
            if size <= width:
                lines[-1].append((word, own))
                used += size
                continue
            for char in safe(word):
                if used + (size := get_character_cell_size(char)) > width:
                    lines.append([])
                    used = 0
                lines[-1].append((char, own))
                used += size
    return lines


class Surface:
    """A rectangle of a canvas. Views of it share its cells and have their own origin."""

    __slots__ = ("height", "left", "rows", "top", "width", "zones")

    def __init__(
        self, rows: list[Row], zones: list[Zone], region: tuple[int, int, int, int]
    ) -> None:
        self.rows = rows
        self.zones = zones
        self.left, self.top, self.width, self.height = region

    @classmethod
    def blank(cls, width: int, height: int) -> "Surface":
        rows = [Row([" "] * width, [""] * width, ["background"] * width, []) for _ in range(height)]
        return cls(rows, [], Region(0, 0, width, height))

    @property
    def region(self) -> Region:
        return Region(self.left, self.top, self.width, self.height)

    def view(
        self, x: int, y: int, width: int | None = None, height: int | None = None
    ) -> "Surface":
        """The part that starts at x and y, as far as it lies inside this one."""
        # A map makes hundreds of these a frame, and `min` and `max` would double their cost.
        right = self.width if width is None or x + width > self.width else x + width
        bottom = self.height if height is None or y + height > self.height else y + height
        x, y = x if x > 0 else 0, y if y > 0 else 0
        width, height = right - x if right > x else 0, bottom - y if bottom > y else 0
        return Surface(self.rows, self.zones, (self.left + x, self.top + y, width, height))

    def split_x(self, at: int, gap: int = 0) -> tuple["Surface", "Surface"]:
        """Left and right parts; a negative `at` is the width of the right one."""
        at = max(self.width + at - gap, 0) if at < 0 else at
        return self.view(0, 0, at), self.view(at + gap, 0)

    def split_y(self, at: int) -> tuple["Surface", "Surface"]:
        """Top and bottom parts; a negative `at` is the height of the bottom one."""
        at = max(self.height + at, 0) if at < 0 else at
        return self.view(0, 0, None, at), self.view(0, at)

    def put(self, x: int, y: int, text: str, style: str = "") -> int:
        """Write text, and return the x after it."""
        cells = text if text.isascii() and text.isprintable() else _cells(text)
        end = x + len(cells)
        if 0 <= y < self.height and x < self.width and end > 0:
            if x < 0 or end > self.width:
                cells = cells[max(-x, 0) : self.width - x]
            chars, inks, backs, _ = self.rows[self.top + y]
            start = self.left + x if x > 0 else self.left
            count = len(cells)
            ink, back = _split_style(style)
            if count == 1 and not back:
                chars[start], inks[start] = cells[0], ink
                return end
            chars[start : start + count] = cells
            inks[start : start + count] = [ink] * count
            if back:
                backs[start : start + count] = [back] * count
        return end

    def line(self, y: int, spans: Spans, style: str = "", align: Align = "left", x: int = 0) -> int:
        """Write one line from x, ending in an ellipsis if it is cut; return the x after it."""
        pieces = [(spans, style)] if isinstance(spans, str) else styled(spans, style)
        if align != "left":
            spare = max(self.width - x - width_of(pieces), 0)
            x += spare if align == "right" else spare // 2
        for text, own in pieces:
            # Combining marks aside, no more than a line's worth of characters can show.
            x = self.put(x, y, text[: 4 * self.width + 1], own)
            if x > self.width:
                return self.put(self.width - 1, y, "…", own)
        return x

    def paragraph(self, y: int, spans: Spans, style: str = "", align: Align = "left") -> int:
        """Write wrapped text, and return the y after it."""
        for line in wrap(spans, self.width, style):
            self.line(y, line, align=align)
            y += 1
        return y

    def message(self, spans: Spans, style: str = "muted") -> None:
        """Centre a few words, for a pane with nothing else to show."""
        lines = wrap(spans, min(self.width - 2, 64), style)
        for y, line in enumerate(lines, max((self.height - len(lines)) // 2, 0)):
            self.line(y, line, align="center")

    def fill(self, style: str, char: str = " ") -> None:
        for y in range(self.height):
            self.put(0, y, char * self.width, style)

    def tint(self, back: str) -> None:
        """Change the background and keep the text."""
        if self.width:
            for row in self.rows[self.top : self.top + self.height]:
                row.backs[self.left : self.left + self.width] = [back] * self.width

    def stripe(self, y: int, height: int, backs: list[str]) -> None:
        """Give these lines one background for each column, and keep the text."""
        for row in self.rows[self.top + y : self.top + min(y + height, self.height)]:
            row.backs[self.left : self.left + self.width] = backs

    def rule(self, y: int, title: Spans = "", note: Spans = "", style: str = "line") -> None:
        """A horizontal line with a title at its left and a note at its right."""
        self.put(0, y, "─" * self.width, style)
        inner = self.view(1, y, self.width - 2, 1)
        end = inner.line(0, [" ", *styled(title, "bold muted"), " "]) if title else 0
        if note and end + width_of(note) + 3 <= inner.width:
            inner.line(0, [" ", *styled(note, "faint"), " "], align="right")

    def box(self, title: Spans = "", note: Spans = "", style: str = "line") -> "Surface":
        """Draw a border, and return the view inside it."""
        for y in range(1, self.height - 1):
            self.put(0, y, "│", style)
            self.put(self.width - 1, y, "│", style)
        self.rule(self.height - 1, style=style)
        self.rule(0, title, note, style)
        for y, corners in ((self.height - 1, "╰╯"), (0, "╭╮")):
            self.put(0, y, corners[0], style)
            self.put(self.width - 1, y, corners[1], style)
        return self.view(1, 1, self.width - 2, self.height - 2)

    def stamp(self, drawn: Row) -> None:
        """Copy a row of this width, drawn elsewhere, to the first line. It keeps any tint."""
        if self.height:
            chars, inks, backs, _ = self.rows[self.top]
            span = slice(self.left, self.left + self.width)
            chars[span], inks[span] = drawn.chars, drawn.inks
            if drawn.backs.count("background") < self.width:
                pairs = zip(backs[span], drawn.backs, strict=True)
                backs[span] = [old if new == "background" else new for old, new in pairs]

    def paste(self, x: int, y: int, strips: Iterable[Strip]) -> None:
        """Lay ready-made lines, such as a picture's, over the cells. Text put there is hidden."""
        for row, strip in enumerate(strips, y):
            if 0 <= row < self.height and 0 <= x < self.width:
                self.rows[self.top + row].pasted.append(
                    (self.left + x, strip.crop(0, self.width - x))
                )

    def on_click(self, action: Pointer) -> None:
        """Make this view clickable. Where views overlap, the last one given wins."""
        self.zones.append(Zone("click", self.region, action))

    def on_hover(self, action: Callable[[int, int], object]) -> None:
        self.zones.append(Zone("hover", self.region, action))

    def on_drag(self, action: Callable[[int, int], object]) -> None:
        self.zones.append(Zone("drag", self.region, action))

    def on_scroll(self, action: Callable[[int], object]) -> None:
        """`action` gets -1 for the wheel turned up and 1 for down."""
        self.zones.append(Zone("scroll", self.region, lambda _, step: action(step)))
