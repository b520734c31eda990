"""Pictures as `▀` cells: two square pixels a cell, in any colour terminal."""

from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

if TYPE_CHECKING:
    from PIL.Image import Image


@lru_cache(maxsize=4096)
def _style(upper: bytes, lower: bytes) -> Style:
    return Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower))


def half_blocks(image: "Image") -> list[Strip]:
    """Lines for `Surface.paste`, from an image already scaled to columns by twice the rows."""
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
