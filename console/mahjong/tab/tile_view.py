"""One tile, at three sizes, upright or turned, face up or face down."""

from functools import cache, lru_cache
from typing import NamedTuple

from console.mahjong.game.tiles import HIDDEN, WINDS, Tile, is_red, label, plain, rank
from widgets.surface import Surface

BACK = "accent/62"
TURNED_WIDTH = 4


class Size(NamedTuple):
    width: int
    height: int

    @property
    def pitch(self) -> int:
        return self.width + 1


SMALL, MEDIUM, LARGE = Size(2, 1), Size(3, 2), Size(5, 4)


class Look(NamedTuple):
    dora: bool = False
    lit: bool = False
    dim: bool = False
    gone: bool = False
    """Called away: only its place is left."""
    turned: bool = False
    ruled: bool = False
    """With a line below, to part it from a tile that touches it there."""
    drawn_tiles: "list[DrawnTile] | None" = None
    """Where to note that the tile was drawn, so that it can be drawn again."""


DrawnTile = tuple[Surface, int, int, Tile, Size, Look]


_INKS = {"m": "tile_man", "p": "tile_pin", "s": "tile_sou", "F": "tile_sou", "C": "tile_red"}
_HONOURS = {"P": ("□", "Wht"), "F": ("◆", "Grn"), "C": ("◆", "Red")}
_PIPS = (
    "     |  o  |     ",
    "  o  |     |  o  ",
    " o   |  o  |   o ",
    " o o |     | o o ",
    " o o |  o  | o o ",
    " o o | o o | o o ",
    " ooo | o o | o o ",
    " ooo | o o | ooo ",
    " ooo | ooo | ooo ",
)
_DIGITS = (
    " ╺┓  |  ┃  | ╺┻╸ ",
    " ╺━┓ | ┏━┛ | ┗━╸ ",
    " ╺━┓ |  ━┫ | ╺━┛ ",
    " ╻ ╻ | ┗━┫ |   ╹ ",
    " ┏━╸ | ┗━┓ | ╺━┛ ",
    " ┏━╸ | ┣━┓ | ┗━┛ ",
    " ╺━┓ |   ┃ |   ╹ ",
    " ┏━┓ | ┣━┫ | ┗━┛ ",
    " ┏━┓ | ┗━┫ | ╺━┛ ",
)
_PICTURES = {
    # A letter drawn in lines would pass for a digit, as S for 5, so a wind has a frame.
    **{wind: f"╔═══╗|║ {wind} ║|╚═══╝" for wind in WINDS},
    "P": " ┌─┐ | │ │ | └─┘ ",
    "F": "╺┓ ┏╸|╺╋━╋╸| ┛ ┗╸",
    "C": " ┏╋┓ | ┗╋┛ |  ╹  ",
    "1s": " ╲▮╱ | ╲▮╱ |  ▮  ",
    "1p": " ╭─╮ | │●│ | ╰─╯ ",
}
_CAPTIONS = {"E": "East", "S": "South", "W": "West", "N": "North"}
_CAPTIONS |= {"P": "White", "F": "Green", "C": "Red"}


def width_of_tile(size: Size, turned: bool) -> int:
    """The width of a tile, with the gap after it."""
    return TURNED_WIDTH + 1 if turned else size.pitch


def face_colour(tile: Tile, look: Look) -> str:
    if look.gone:
        return "tile_lit/45" if look.lit else "felt"
    if tile == HIDDEN:
        return BACK
    if look.lit:
        return "tile_lit"
    return "tile_dim" if look.dim else "tile_dora" if look.dora else "tile"


@lru_cache(maxsize=512)
def _style(tile: Tile, look: Look, size: Size) -> str:
    face = face_colour(tile, look)
    ink = "tile_red" if is_red(tile) else _INKS.get(plain(tile)[-1], "tile_ink")
    if look.gone:
        return f"strike muted on {face}"
    if is_red(tile) and size != LARGE and not look.lit:
        ink, face = "tile", "tile_red"
    return f"{'italic' if look.dim else 'bold'} {ink} on {face}"


@cache
def _rows(tile: Tile, size: Size, turned: bool) -> list[str]:
    kind = plain(tile)
    name = "" if tile == HIDDEN else label(kind)
    if turned:
        return [f"{name:^{TURNED_WIDTH}}"]
    if size == SMALL or tile == HIDDEN:
        return [name.ljust(size.width)] * size.height
    if size == MEDIUM:
        top, bottom = _HONOURS.get(kind, (kind[0], kind[1:]))
        return [f"{top:^3}", f" {bottom}r" if is_red(tile) else f"{bottom:^3}"]
    picture = _PICTURES.get(kind) or (_DIGITS if kind[1] == "m" else _PIPS)[rank(kind) - 1]
    picture = picture.replace("o", "●" if kind[-1] == "p" else "▮")
    caption = _CAPTIONS.get(kind) or (tile if is_red(tile) else " ".join(tile))
    return [*picture.split("|"), f"{caption:^5}"]


def draw_tile(surface: Surface, x: int, y: int, tile: Tile, size: Size, look: Look) -> int:
    """Draw a face with its top left cell at x and y, and return the x of the next tile."""
    if look.drawn_tiles is not None:
        look.drawn_tiles.append((surface, x, y, tile, size, look))
        look = look._replace(drawn_tiles=None)
    style, rows = _style(tile, look, size), _rows(tile, size, look.turned)
    if look.turned and size != SMALL:
        y += size.height - 1
        surface.put(x, y - 1, "▄" * len(rows[0]), style.rpartition(" on ")[2])
    for offset, row in enumerate(rows, 1):
        ruled = look.ruled and offset == len(rows)
        end = surface.put(x, y + offset - 1, row, f"underline {style}" if ruled else style)
    if look.dora and not look.gone:
        if size == SMALL or look.turned:
            surface.put(end, y, "*", "bold accent")
        else:
            surface.put(end - 1, y, "*", style)
    elif is_red(tile) and (size == SMALL or look.turned) and not look.gone:
        surface.put(end, y, "r", "bad")
    return end + 1


def draw_standing(surface: Surface, x: int, y: int, tile: Tile, size: Size, look: Look) -> int:
    """A tile with its top and its base, in the rows above y and below its face."""
    width = width_of_tile(size, look.turned) - 1
    if not look.turned:
        top = _style(tile, look, size).rpartition(" on ")[2]
        surface.put(x, y - 1, "▄" * width, top)
    surface.put(x, y + size.height, "▀" * width, BACK)
    return draw_tile(surface, x, y, tile, size, look)
