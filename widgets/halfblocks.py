"""Pictures as `▀` cells: two square pixels a cell, in any colour terminal."""

from functools import cache, lru_cache
from itertools import groupby, product
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from themes.styles import CUBE_LEVELS, GREY_LEVELS

if TYPE_CHECKING:
    from PIL.Image import Image


@lru_cache(maxsize=4096)
def _style(upper: bytes, lower: bytes) -> Style:
    return Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower))


@cache
def _xterm_palette() -> "Image":
    from PIL import Image

    colours = [*product(CUBE_LEVELS, repeat=3), *((level,) * 3 for level in GREY_LEVELS)]
    holder = Image.new("P", (1, 1))
    holder.putpalette([level for colour in colours for level in colour])
    return holder


def nearest_256(colour: tuple[int, int, int]) -> tuple[int, int, int]:
    """The colour that `half_blocks` draws this one in, on a terminal of 256."""
    from PIL import Image

    red, green, blue = _in_256(Image.new("RGB", (1, 1), colour)).tobytes()
    return red, green, blue


def _in_256(image: "Image") -> "Image":
    from PIL.Image import Dither

    return image.quantize(palette=_xterm_palette(), dither=Dither.NONE).convert("RGB")


def half_blocks(image: "Image", *, only_256: bool = False) -> list[Strip]:
    """Lines for `Surface.paste`, from an image already scaled to columns by twice the rows."""
    # Textual would keep 16,384 styles, of 1 KB each, from pictures that are long gone.
    Strip.render_ansi.cache_clear()
    if only_256:
        # Left to Rich, dark colours come out a loud teal or olive.
        image = _in_256(image.convert("RGB"))
    pixels = image.convert("RGB").tobytes()
    stride = image.width * 3
    strips = []
    for top in range(0, stride * (image.height - 1), stride * 2):
        cells = (
            (pixels[at : at + 3], pixels[at + stride : at + stride + 3])
            for at in range(top, top + stride, 3)
        )
        runs = [Segment("▀" * len(list(run)), _style(*pair)) for pair, run in groupby(cells)]
        strips.append(Strip(runs, image.width))
    return strips
