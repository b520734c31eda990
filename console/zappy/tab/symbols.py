"""The symbols and colours that both maps, their side panels and the legend share."""

from functools import lru_cache

from console.zappy.rules import RESOURCES, Stock
from widgets.surface import Span

FACINGS = "▲►▼◄"
OTHER, EGG = "@", "○"
GLYPHS = "●LDSMPT"
INKS = ("series3", "series1", "series7", "series6", "series5", "series2", "series4")
TEAM_INKS = ("series2", "series1", "series4", "series5", "series6", "series7", "series8", "series3")
_THINGS: list[str | Span] = [
    (GLYPHS[0], INKS[0]),
    " food  ",
    *zip(GLYPHS[1:], INKS[1:], strict=True),
    " stones",
]
PLAYER_LEGEND = [("▲", "bold text"), " you  ", (OTHER, "bold text"), " others  ", *_THINGS]
WORLD_LEGEND = [("r▲2", "bold text"), " team, level  ", (EGG, "muted"), " egg  ", *_THINGS]
_ARROWS = "↖↑↗←◎→↙↓↘"


def chequer(dark: bool) -> str:
    return "surface" if dark else "panel/70"


def arrow(offset: tuple[int, int]) -> str:
    return _ARROWS[3 * offset[1] + offset[0] + 4]


@lru_cache(maxsize=1024)
def item_marks(stock: Stock, fade: str = "") -> tuple[Span, ...]:
    """A tile's glyphs. One of each kind comes before any second, so a small cell shows most."""
    kinds = [index for round_ in range(3) for index, count in enumerate(stock) if count > round_]
    return tuple((GLYPHS[index], fade.format(INKS[index]) or INKS[index]) for index in kinds)


def contents(stock: Stock, players: int = 0, eggs: int = 0) -> list[Span]:
    counted = [
        *zip(stock, RESOURCES, INKS, strict=True),
        (players, "player", "text"),
        (eggs, "egg", "muted"),
    ]
    spans: list[Span] = []
    for count, name, ink in counted:
        if count > 0:
            if spans:
                spans.append((", ", "faint"))
            spans.append((f"{count}\xa0{name}", ink))
    return spans or [("nothing", "faint")]
