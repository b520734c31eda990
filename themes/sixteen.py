"""Keeps any theme legible in a terminal of 16 colours."""

import colorsys
import re
from functools import lru_cache

from rich.color import Color
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as TextualColor
from textual.filter import LineFilter

BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, SILVER = range(8)
BRIGHT = 8
GREY, WHITE = BLACK + BRIGHT, SILVER + BRIGHT
# Each hue, up to its last degree.
_HUES = ((28, RED), (70, YELLOW), (160, GREEN), (195, CYAN), (255, BLUE), (335, MAGENTA))
_GREY_LEVELS = {BLACK: 20, GREY: 105, SILVER: 185, WHITE: 255}
_MAX_GREY_CHROMA = 40
_PASTEL_FLOOR = 170
_BRIGHT_PEAK = 200
# Terminals differ in their shades, so this lists the inks that can be read in all the usual ones.
_ON_LIGHT = (BLACK, RED, BLUE, MAGENTA)
_ON_DARK = (WHITE, SILVER, *(hue + BRIGHT for hue in (RED, GREEN, YELLOW, MAGENTA, CYAN)))
_LEGIBLE = {
    BLACK: (*_ON_DARK, GREY, BLUE + BRIGHT),
    BLUE: _ON_DARK,
    WHITE: (*_ON_LIGHT, GREY, GREEN),
    **dict.fromkeys((SILVER, GREEN + BRIGHT, YELLOW + BRIGHT, CYAN + BRIGHT), _ON_LIGHT),
    **dict.fromkeys((RED, MAGENTA, GREY, BLUE + BRIGHT), (WHITE, YELLOW + BRIGHT)),
}
_SECOND_CHOICE = {YELLOW: MAGENTA, CYAN: BLUE, BLUE: CYAN}
_HALF_BLOCKS = re.compile(" *[▀▄][▀▄ ]*")


def _hue(colour: ColorTriplet) -> int | None:
    if max(colour) - min(colour) <= _MAX_GREY_CHROMA:
        return None
    degrees = colorsys.rgb_to_hsv(*colour)[0] * 360
    return next((hue for last, hue in _HUES if degrees <= last), RED)


def _greys_by_nearness(colour: ColorTriplet) -> list[int]:
    return sorted(_GREY_LEVELS, key=lambda grey: abs(_GREY_LEVELS[grey] - sum(colour) / 3))


def _fill(colour: ColorTriplet) -> int:
    hue = _hue(colour)
    if hue is None:
        return _greys_by_nearness(colour)[0]
    if min(colour) > _PASTEL_FLOOR:
        return SILVER
    return hue + BRIGHT if max(colour) > _BRIGHT_PEAK else hue


def _ink(colour: ColorTriplet, fill: int) -> int:
    hue = _hue(colour)
    hues = [] if hue is None else [hue, _SECOND_CHOICE.get(hue, hue)]
    wanted = [shade for each in hues for shade in (each, each + BRIGHT)]
    legible = _LEGIBLE.get(fill, (BLACK,))
    return next(ink for ink in (*wanted, *_greys_by_nearness(colour)) if ink in legible)


@lru_cache(maxsize=4096)
def _in_sixteen(style: Style, is_picture: bool) -> Style:
    if style.bgcolor is None or style.bgcolor.is_default:
        return style
    fill = _fill(style.bgcolor.get_truecolor())
    colour = (style.color or style.bgcolor).get_truecolor()
    ink = _fill(colour) if is_picture else _ink(colour, fill)
    if (ink, fill) == (GREY, BLACK) and not is_picture:
        # Some terminals draw this grey as black.
        ink, style = SILVER, style + Style(dim=True)
    return style + Style.from_color(Color.from_ansi(ink), Color.from_ansi(fill))


class SixteenColours(LineFilter):
    """Chooses each ink with its background. The nearest colour alone gives yellow on white."""

    def apply(self, segments: list[Segment], background: TextualColor) -> list[Segment]:
        return [
            Segment(text, style and _in_sixteen(style, bool(_HALF_BLOCKS.fullmatch(text))), control)
            for text, style, control in segments
        ]
