"""Pictures in real pixels: the kitty graphics protocol and sixel."""

import base64
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

Graphics = Literal["kitty", "sixel", "blocks"]

KITTY_CHUNK = 4096
_PICTURE_ID, _CROSSHAIR_ID = 7701, 7702
_CROSSHAIR_SIZE = (9, 19)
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
    if "WT_SESSION" in env or env.get("LC_TERMINAL") == "iTerm2":
        return "sixel"
    return "sixel" if env.get("KONSOLE_VERSION", "") >= _FIRST_SIXEL_KONSOLE else "blocks"


class Placed(NamedTuple):
    """A picture's escapes, and the cell of the screen where its top left corner goes."""

    escapes: str
    x: int
    y: int


class Overlay:
    """Keeps one picture, and a crosshair on it, above the screen's text."""

    def __init__(self, graphics: Graphics) -> None:
        self._graphics = graphics
        self._picture: Placed | None = None
        self._crosshair: Placed | None = None

    def update(self, picture: Placed | None, crosshair: Placed | None, *, damaged: bool) -> str:
        """What to send the terminal. `damaged` says that text was painted where the picture is.

        The crosshair's escapes are its text, which is all that a sixel terminal needs.
        """
        changed, moved = picture != self._picture, crosshair != self._crosshair
        self._picture, self._crosshair = picture, crosshair
        if self._graphics == "sixel":
            # Text erases a sixel picture, so there is never one to take away.
            parts = [_at(picture), _at(crosshair)] if changed or damaged else []
        else:
            parts = [_at(picture) or _kitty_erase(_PICTURE_ID)] if changed else []
            if moved:
                drawn = crosshair and crosshair._replace(escapes=_kitty_crosshair())
                parts.append(_at(drawn) or _kitty_erase(_CROSSHAIR_ID))
        # As one synchronised update, and with the cursor put back.
        return f"\x1b[?2026h\x1b7{''.join(parts)}\x1b8\x1b[?2026l" if any(parts) else ""


def _at(placed: Placed | None) -> str:
    return f"\x1b[{placed.y + 1};{placed.x + 1}H{placed.escapes}" if placed else ""


def kitty_picture(png: bytes, columns: int, rows: int) -> str:
    """What draws a PNG at the cursor, in place of the one before."""
    return _kitty_send(f"f=100,i={_PICTURE_ID},c={columns},r={rows}", png)


def _kitty_crosshair() -> str:
    width, height = _CROSSHAIR_SIZE
    pixels = b"".join(
        b"\0\0\0" if x == width // 2 or abs(y - height // 2) <= 1 else b"\xff\xff\0"
        for y in range(height)
        for x in range(width)
    )
    return _kitty_send(f"f=24,s={width},v={height},i={_CROSSHAIR_ID},c=1,r=1,z=1", pixels)


def _kitty_send(keys: str, content: bytes) -> str:
    data = base64.b64encode(content).decode()
    keys, escapes = f"a=T,p=1,C=1,{keys},", []
    for at in range(0, len(data), KITTY_CHUNK):
        more = int(at + KITTY_CHUNK < len(data))
        escapes.append(f"\x1b_G{keys}q=2,m={more};{data[at : at + KITTY_CHUNK]}\x1b\\")
        keys = ""
    return "".join(escapes)


def _kitty_erase(number: int) -> str:
    return f"\x1b_Ga=d,d=I,i={number},q=2\x1b\\"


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
