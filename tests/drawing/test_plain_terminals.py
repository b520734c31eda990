"""Terminals with 16 colours, or without Unicode."""

import pytest
from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color

from console.shell.terminals import in_gnu_screen
from tests.drawing.test_surface import contrast
from themes.palettes import PALETTES
from themes.sixteen import SixteenColours
from themes.styles import Inks, build_theme
from widgets.lookalikes import Lookalikes

XTERM = "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5"
XTERM += " 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff"


def in_sixteen(theme, ink, back, text="a"):
    style = Inks(build_theme(theme, PALETTES[theme])).style(ink, back)
    (segment,) = SixteenColours().apply([Segment(text, style)], Color(0, 0, 0))
    return segment.style.color.number, segment.style.bgcolor.number


@pytest.mark.parametrize("theme", PALETTES)
def test_every_ink_is_legible_in_sixteen_colours(theme):
    inks = ["text", "muted", "faint", "accent", "good", "warn", "bad", "info"]
    inks += [f"series{number}" for number in range(1, 9)]
    pairs = [(ink, back) for ink in inks for back in ("background", "panel", "cursor", "felt")]
    tiles = ("tile", "tile_dim", "tile_lit", "tile_dora")
    pairs += [(f"tile_{ink}", back) for ink in ("ink", "man", "pin", "sou") for back in tiles]
    for pair in pairs:
        shades = (Color.parse(f"#{XTERM.split()[each]}") for each in in_sixteen(theme, *pair))
        assert contrast(*shades) > 2, pair


def test_keys_stand_out_in_sixteen_colours():
    assert in_sixteen("light", "accent", "surface") == (5, 15)
    assert in_sixteen("dark", "accent", "surface") == (11, 0)


def test_a_tiles_edge_has_the_colour_of_its_face():
    edge, _ = in_sixteen("light", "tile", "felt", "▄▄▄ ▄▄▄")
    assert edge == in_sixteen("light", "tile_ink", "tile")[1]


def test_a_lookalike_is_as_wide_as_its_original():
    table = Lookalikes("latin-1")
    assert "╭─ Zoë… ✓ ő 東（".translate(table) == "+- Zoë. + o ??( "
    for code in range(0xA0, 0x3100, 3):
        assert cell_len(table[code]) == cell_len(chr(code))
        assert table[code].encode("latin-1").decode("latin-1") == table[code]


def test_gnu_screen_is_told_from_tmux():
    assert in_gnu_screen({"TERM": "screen.xterm-256color"})
    assert in_gnu_screen({"TERM": "screen", "TMUX": "outer", "STY": "1.pts-0"})
    assert not in_gnu_screen({"TERM": "screen-256color", "TMUX": "outer"})
    assert not in_gnu_screen({"TERM": "xterm-256color"})
