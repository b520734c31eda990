import random

import pytest
from rich.cells import cell_len
from rich.color import ColorSystem
from textual.color import Color

from themes.palettes import PALETTES
from themes.styles import Inks, build_theme, nearest_of_256
from widgets.canvas import strip_of
from widgets.charts import bar, duration, sparkline
from widgets.safe import safe
from widgets.surface import Surface, width_of, wrap

INKS = Inks(build_theme("dark", PALETTES["dark"]))
AWKWARD = "ab [/]\x1b\x07\t\n\x9b中🀄é\u0301\u200d\ufe0f\u202e\udc80👍"


def texts(surface):
    return [strip_of(row, INKS).text for row in surface.rows]


def test_control_characters_become_visible_and_markup_stays():
    assert safe("a[/]b \x1b]0;x\x07\n\u202e") == "a[/]b ␛]0;x␇␊\ufffd"


def test_any_text_anywhere_keeps_rows_whole_and_harmless():
    rng = random.Random(4)
    for _ in range(500):
        surface = Surface.blank(12, 2)
        for _ in range(4):
            view = surface.view(rng.randint(-2, 12), 0, rng.randint(0, 14))
            text = "".join(rng.choices(AWKWARD, k=rng.randrange(15)))
            view.put(rng.randint(-4, 12), 0, text, rng.choice(["", "bold good on panel"]))
            view.line(1, text, align=rng.choice(["left", "right", "center"]))
        for row in texts(surface):
            assert cell_len(row) == 12
            assert safe(row) == row


def test_a_view_clips_and_a_cut_line_says_so():
    surface = Surface.blank(10, 1)
    surface.view(2, 0, 5).line(0, ["abc", ("defgh", "bad")])
    assert texts(surface) == ["  abcd…   "]


def test_wrapping_loses_no_word_and_fits():
    rng = random.Random(5)
    for _ in range(200):
        text, width = "".join(rng.choices("abc中 ", k=60)), rng.randint(2, 20)
        lines = wrap(text, width)
        assert max(map(width_of, lines)) <= width
        kept = "".join(piece for line in lines for piece, _ in line)
        assert kept.replace(" ", "") == text.replace(" ", "")


def test_small_charts():
    assert bar(0.01, 4, "good") == [("━", "good"), ("───", "line")]
    assert sparkline([9, 0, 4, 8], 3) == "▁▅█"
    assert [duration(s) for s in (0.0012, 0.25, 12, 600)] == [
        "1.2 ms",
        "250 ms",
        "12.0 s",
        "10 min",
    ]


def contrast(one, other):
    def luminance(colour):
        parts = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.normalized
        )
        return sum(
            part * share for part, share in zip(parts, (0.2126, 0.7152, 0.0722), strict=True)
        )

    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", ["all", "256"])
@pytest.mark.parametrize("theme", PALETTES)
def test_every_ink_is_legible_on_its_backgrounds(theme, colours):
    def shown(role):
        colour = Color.parse(PALETTES[theme][role])
        if colours == "all":
            return colour
        colour = nearest_of_256(colour)
        return Color(*colour.rich_color.downgrade(ColorSystem.EIGHT_BIT).get_truecolor())

    inks = ["text", "muted", "accent", "good", "warn", "bad", "info"]
    inks += [f"series{number}" for number in range(1, 9)]
    pairs = [(ink, back, 4) for ink in inks for back in ("background", "surface")]
    pairs += [(ink, back, 3) for ink in inks for back in ("panel", "cursor", "felt")]
    pairs += [("faint", "background", 3), ("faint", "surface", 3)]
    tile_inks = ("tile_ink", "tile_man", "tile_pin", "tile_sou", "tile_red")
    pairs += [
        (ink, face, 2.6)
        for ink in tile_inks
        for face in ("tile", "tile_dim", "tile_lit", "tile_dora")
    ]
    assert [pair for pair in pairs if contrast(shown(pair[0]), shown(pair[1])) < pair[2]] == []


def test_joining_runs_changes_no_cell():
    rng = random.Random(6)
    styles = ["", "bad", "reverse good", "underline", "on panel", "bold info on cursor", "dim"]
    for _ in range(300):
        surface = Surface.blank(20, 1)
        for _ in range(rng.randrange(8)):
            surface.put(rng.randrange(20), 0, rng.choice(["a", " ", "b c"]), rng.choice(styles))
        (row,) = surface.rows
        shown = [style for text, style, _ in strip_of(row, INKS) for _ in text]
        for char, ink, back, style in zip(row.chars, row.inks, row.backs, shown, strict=True):
            meant = INKS.style(ink, back)
            assert style == meant or (char, ink) == (" ", "")
            assert (style.bgcolor, style.reverse, style.underline) == (
                meant.bgcolor,
                meant.reverse,
                meant.underline,
            )
