"""Turns a palette into a Textual theme, and role names into Rich styles."""

from functools import lru_cache

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from themes.palettes import Palette

_ROLE = "role-"
_ATTRIBUTES = {"bold", "dim", "italic", "underline", "reverse", "strike"}


def build_theme(name: str, palette: Palette) -> Theme:
    """Stylesheets reach a role as `$role-muted`."""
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

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.style = lru_cache(maxsize=2048)(self._style)

    def colour(self, name: str) -> Color:
        name, _, percent = name.partition("/")
        colour = Color.parse(name if name.startswith("#") else self.theme.variables[_ROLE + name])
        return self.colour("background").blend(colour, int(percent) / 100) if percent else colour

    def _style(self, ink: str, back: str) -> Style:
        words = ink.split()
        colour = next((word for word in reversed(words) if word not in _ATTRIBUTES), "text")
        return Style.from_color(
            self.colour(colour).rich_color, self.colour(back).rich_color
        ) + Style.parse(" ".join(word for word in words if word in _ATTRIBUTES))
