"""Pictures in real pixels: the kitty graphics protocol and sixel."""

import base64
import functools
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

if TYPE_CHECKING:
    from PIL.Image import Image

Graphics = Literal["kitty", "sixel", "blocks"]

KITTY_CHUNK = 4096
KITTY_PLACEHOLDER = "\U0010eeee"
# The protocol's combining marks, in hex. The nth stands for row or column n.
_KITTY_MARKS = (
    "305 30d-30e 310 312 33d-33f 346 34a-34c 350-352 357 35b 363-36f 483-487 592-595 597-599 "
    "59c-5a1 5a8-5a9 5ab-5ac 5af 5c4 610-617 657-65b 65d-65e 6d6-6dc 6df-6e2 6e4 6e7-6e8 "
    "6eb-6ec 730 732-733 735-736 73a 73d 73f-741 743 745 747 749-74a 7eb-7f1 7f3 816-819 "
    "81b-823 825-827 829-82d 951 953-954 f82-f83 f86-f87 135d-135f 17dd 193a 1a17 1a75-1a7c "
    "1b6b 1b6d-1b73 1cd0-1cd2 1cda-1cdb 1ce0 1dc0-1dc1 1dc3-1dc9 1dcb-1dcc 1dd1-1de6 1dfe "
    "20d0-20d1 20d4-20d7 20db-20dc 20e1 20e7 20e9 20f0 2cef-2cf1 2de0-2dff a66f a67c-a67d "
    "a6f0-a6f1 a8e0-a8f1 aab0 aab2-aab3 aab7-aab8 aabe-aabf aac1 fe20-fe26 10a0f 10a38 "
    "1d185-1d189 1d1aa-1d1ad 1d242-1d244 "
)
MAX_KITTY_CELLS = 297
_SIXEL_TERMS = ("foot", "mlterm", "contour", "wezterm", "yaft", "mintty")
_SIXEL_PROGRAMS = ("wezterm", "iterm.app", "mintty", "contour")
_FIRST_SIXEL_KONSOLE = "220400"
_SIXELS = bytes((63 + bits) % 256 for bits in range(256))
_RUN = re.compile(rb"(.)\1{3,}")


def detect_graphics(env: Mapping[str, str]) -> Graphics:
    """Judge by the environment alone: a query would delay the start, and race for the keys."""
    term, program = env.get("TERM", ""), env.get("TERM_PROGRAM", "").lower()
    if "TMUX" in env or "ZELLIJ" in env or term.startswith(("tmux", "screen")):
        return "blocks"
    if env.get("NO_COLOR"):
        return "blocks"
    if term in ("xterm-kitty", "xterm-ghostty") or program == "ghostty":
        return "kitty"
    if term.startswith(_SIXEL_TERMS) or "sixel" in term or program in _SIXEL_PROGRAMS:
        return "sixel"
    return "sixel" if env.get("KONSOLE_VERSION", "") >= _FIRST_SIXEL_KONSOLE else "blocks"


@functools.cache
def _kitty_marks() -> list[str]:
    spans = [[int(end, 16) for end in span.split("-")] for span in _KITTY_MARKS.split()]
    return [chr(code) for span in spans for code in range(span[0], span[-1] + 1)]


def kitty_picture(
    png: bytes, columns: int, rows: int, slot: int, *, only_256: bool
) -> tuple[str, list[Strip]]:
    """What sends a picture to the terminal, and the cells that then show it.

    The cells are text, so the picture is covered and erased as text is. Their colour is the
    picture's id, and a later picture in the same `slot`, 0 or 1, replaces this one.
    """
    colour = Color.from_rgb(95, 135, 175 + 40 * slot)
    number = int(colour.name.removeprefix("#"), 16)
    if only_256:
        number = colour.downgrade(ColorSystem.EIGHT_BIT).number or 0
    data = base64.b64encode(png).decode()
    keys, escapes = f"a=T,U=1,f=100,i={number},c={columns},r={rows},", []
    for at in range(0, len(data), KITTY_CHUNK):
        more = int(at + KITTY_CHUNK < len(data))
        escapes.append(f"\x1b_G{keys}q=2,m={more};{data[at : at + KITTY_CHUNK]}\x1b\\")
        keys = ""
    marks, style = _kitty_marks(), Style(color=colour)
    strips = [
        Strip([Segment(KITTY_PLACEHOLDER + row + each, style) for each in marks[:columns]], columns)
        for row in marks[:rows]
    ]
    return "".join(escapes), strips


def sixel_picture(image: "Image") -> str:
    """What draws an RGB image at the cursor, in up to 256 colours."""
    from PIL.Image import Quantize

    indexed = image.quantize(256, Quantize.FASTOCTREE)
    pixels, width = indexed.tobytes(), image.width
    palette = [round(level / 2.55) for level in indexed.getpalette() or ()]
    colours = b"".join(
        b"#%d;2;%d;%d;%d" % (index, *palette[3 * index : 3 * index + 3])
        for index in sorted(set(pixels))
    )
    bands = (_band(pixels[at : at + 6 * width], width) for at in range(0, len(pixels), 6 * width))
    return f'\x1bP0;1;0q"1;1;{width};{image.height}{(colours + b"-".join(bands)).decode()}\x1b\\'


def _band(pixels: bytes, width: int) -> bytes:
    """Six rows, one pass for each colour. A row is one long number, so no loop is per pixel."""
    rows = [pixels[at : at + width] for at in range(0, len(pixels), width)]
    passes = []
    for colour in set(pixels):
        only = bytes(colour) + b"\1" + bytes(255 - colour)
        bits = sum(int.from_bytes(row.translate(only)) << y for y, row in enumerate(rows))
        sixels = bits.to_bytes(width).rstrip(b"\0").translate(_SIXELS)
        passes.append(b"#%d" % colour + _RUN.sub(_counted, sixels))
    return b"$".join(passes)


def _counted(run: re.Match[bytes]) -> bytes:
    return b"!%d%s" % (len(run[0]), run[1])
