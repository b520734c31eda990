"""Turns a palette into a Textual theme, and role names into Rich styles."""

import math
from functools import lru_cache, partial

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from themes.palettes import Palette

_ROLE = "role-"
CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
GREY_LEVELS = range(8, 239, 10)
_DIM_SHARE = 0.66
_ATTRIBUTES = {"bold", "dim", "italic", "underline", "reverse", "strike"}


def nearest_of_256(colour: Color) -> Color:
    """The closest xterm colour. Rich's own choice turns a dark tint into a loud teal or blue."""
    red, green, blue = (min(CUBE_LEVELS, key=partial(_gap, part)) for part in colour.rgb)
    cube = Color(red, green, blue)
    level = min(GREY_LEVELS, key=partial(_gap, sum(colour.rgb) // 3))
    return min(cube, Color(level, level, level), key=lambda each: math.dist(each.rgb, colour.rgb))


def _gap(one: int, other: int) -> int:
    return abs(one - other)


def build_theme(name: str, palette: Palette, *, only_256: bool = False) -> Theme:
    """Stylesheets reach a role as `$role-muted`."""
    if only_256:
        palette = {role: nearest_of_256(Color.parse(each)).hex for role, each in palette.items()}
    variables = {_ROLE + role: colour for role, colour in palette.items()}
    variables["block-cursor-background"] = palette["cursor"]
    variables["block-cursor-foreground"] = palette["text"]
    return Theme(
        name,
        primary=palette["accent"],
        secondary=palette["info"],
        accent=palette["accent"],
        warning=palette["warn"],
        error=palette["bad"],
        success=palette["good"],
        foreground=palette["text"],
        background=palette["background"],
        surface=palette["surface"],
        panel=palette["panel"],
        dark=Color.parse(palette["background"]).brightness < 0.5,
        variables=variables,
    )


def css_word(word: str) -> str:
    """One word of a surface's style as Textual's stylesheets spell it."""
    if word == "on" or word in _ATTRIBUTES or word.startswith("#"):
        return word
    role, _, percent = word.partition("/")
    return f"${_ROLE}{role} {percent}%" if percent else f"${_ROLE}{role}"


class Inks:
    """Resolves one theme's colours: a role, `role/40` (40% over the background) or `#rrggbb`."""

    def __init__(self, theme: Theme, *, only_256: bool = False) -> None:
        self._only_256 = only_256
        self.theme = theme
        self.style = lru_cache(maxsize=2048)(self._style)

    def colour(self, name: str) -> Color:
        name, _, percent = name.partition("/")
        colour = Color.parse(name if name.startswith("#") else self.theme.variables[_ROLE + name])
        if percent:
            colour = self.colour("background").blend(colour, int(percent) / 100)
        return nearest_of_256(colour) if self._only_256 else colour

    def _style(self, ink: str, back: str) -> Style:
        words = ink.split()
        colour = next((word for word in reversed(words) if word not in _ATTRIBUTES), "text")
        front, behind = self.colour(colour), self.colour(back)
        if "dim" in words:
            front = self.colour(behind.blend(front, _DIM_SHARE).hex)
        attributes = " ".join(word for word in words if word in _ATTRIBUTES and word != "dim")
        return Style.from_color(front.rich_color, behind.rich_color) + Style.parse(attributes)
