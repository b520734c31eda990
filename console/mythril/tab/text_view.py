"""Draws the screen's text: over the picture, and as a list of what a comparison changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from console.mythril import pictures
from console.mythril.text.labels import Colour, Label, Word, describe_change
from console.mythril.text.placement import Placed, place
from widgets.halfblocks import nearest_256
from widgets.safe import safe
from widgets.surface import Surface, wrap
from widgets.viewport import Viewport

if TYPE_CHECKING:
    from PIL.Image import Image

PICKED = Style.parse("bold reverse #ffff00 on #000000")
FOUND = Style.parse("underline #000000 on #87d7ff")
LEAST_CONTRAST = 70


class Printed(NamedTuple):
    """A label as it stands in the picture's cells."""

    placed: Placed
    strips: list[Strip]

    def word_at(self, column: int, row: int) -> Word | None:
        label, left, top, width, lines = self.placed
        if not (left <= column < left + width and top <= row < top + len(lines)):
            return None
        before = " ".join([*lines[: row - top], lines[row - top][: column - left].rstrip(" ")])
        return label.words[min(before.count(" "), len(label.words) - 1)]


def print_labels(
    image: "Image", labels: Sequence[Label], view: Viewport, *, only_256: bool
) -> tuple["Image", list[Printed]]:
    """The picture without the pixels of the labels that get characters, and those characters."""
    places = place(labels, view, cell_len)
    if not places:
        return image, []
    image, printed = image.copy(), []
    for placed in places:
        x, y, width, height = placed.label.box
        image.paste(placed.label.background, (x, y, x + width, y + height))
        colours = _legible(placed.label.colour, placed.label.background), placed.label.background
        ink, back = (Color.from_rgb(*(nearest_256(c) if only_256 else c)) for c in colours)
        printed.append(Printed(placed, strips_of(placed, Style.from_color(ink, back))))
    return image, printed


def strips_of(placed: Placed, style: Style) -> list[Strip]:
    lines = (set_cell_size(safe(line), placed.width) for line in placed.lines)
    return [Strip([Segment(line, style)], placed.width) for line in lines]


def faded(label: Label, *, changed: bool) -> Label:
    """A label in the colours of a comparison."""
    grey = round(_brightness(label.background)) * 2 // 5
    ink = pictures.MARK if changed else (170, 170, 170)
    return label._replace(colour=ink, background=(grey, grey, grey))


def draw_changes(surface: Surface, changes: Sequence[tuple[str, str]], most_rows: int) -> int:
    """List the text that a comparison changed, and return how many rows that took."""
    lines = [
        line
        for old, new in changes
        for line in wrap(describe_change(old, new), surface.width - 1, _tone(old, new))
    ] or [[("The same text.", "muted")]]
    shown = lines[: max(most_rows - 1, 0)]
    surface.rule(0, "Text", f"{len(lines) - len(shown)} more" if len(lines) > len(shown) else "")
    for y, line in enumerate(shown, 1):
        surface.line(y, line, x=1)
    return len(shown) + 1


def _tone(old: str, new: str) -> str:
    if old and new:
        return "bold warn"
    return "good" if new else "muted"


def _brightness(colour: Colour) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]


def _legible(ink: Colour, back: Colour) -> Colour:
    if abs(_brightness(ink) - _brightness(back)) >= LEAST_CONTRAST:
        return ink
    return (0, 0, 0) if _brightness(back) > 140 else (255, 255, 255)
