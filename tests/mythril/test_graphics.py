"""What a terminal is really sent, decoded as a terminal would."""

import base64
import random
import re
import shutil
import struct
import subprocess
import tempfile

import pytest
from PIL import Image, ImageChops

from console.processes.child import own_command
from tests.bench.pty import Terminal
from tests.mythril.games import game_saying, opened, png, uri
from tests.platforms import (
    only_unix,
)
from widgets.pixels import detect_graphics, sixel_picture
from widgets.viewport import Viewport

HALVES = png("red", (800, 480), [((400, 0, 800, 480), "blue")])
SIXEL = re.compile(rb'\x1b\[(\d+);(\d+)H\x1bP0;1;0q"1;1;(\d+);(\d+)(.*?)\x1b\\', re.DOTALL)
KITTY = re.compile(rb"\x1b_G([^;\x1b]*);?([^\x1b]*)\x1b\\")


def decode_sixel(width, height, data):
    image, palette = Image.new("RGB", (int(width), int(height))), {}
    x = y = colour = 0
    for token in re.finditer(rb"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|(?:!(\d+))?([?-~])|([$-])", data):
        if token[1]:
            colour = int(token[1])
            if token[2]:
                palette[colour] = tuple(round(int(token[at]) * 2.55) for at in (2, 3, 4))
        elif token[7]:
            x, y = 0, y + 6 * (token[7] == b"-")
        else:
            count = int(token[5] or 1)
            for bit in (bit for bit in range(6) if token[6][0] - 63 >> bit & 1):
                image.paste(palette[colour], (x, y + bit, x + count, y + bit + 1))
            x += count
    return image


def mythril_tab(folder, *flags):
    game = game_saying(folder, "SCREENSHOT", uri(HALVES))
    return own_command("--tab", "mythril", "--mythril", game, "--no-text", *flags)


def written(terminal, pattern):
    """All that is written until `pattern` has been."""
    output = b""
    for _ in range(600):
        output += b"".join(data for _, data in terminal.listen(0.05))
        if re.search(pattern, output):
            return output
    raise AssertionError(f"never saw {pattern}")


def assert_halves(image):
    assert image.width / image.height == pytest.approx(800 / 480, rel=0.04)
    assert image.getpixel((0, 0)) == (255, 0, 0)
    assert image.getpixel((image.width - 1, image.height - 1)) == (0, 0, 255)


@pytest.mark.parametrize(
    ("env", "graphics"),
    [
        ({"TERM": "xterm-kitty"}, "kitty"),
        ({"TERM": "xterm-256color", "TERM_PROGRAM": "ghostty"}, "kitty"),
        ({"TERM": "foot"}, "sixel"),
        ({"TERM_PROGRAM": "WezTerm"}, "sixel"),
        ({"KONSOLE_VERSION": "230805"}, "sixel"),
        ({"KONSOLE_VERSION": "211203"}, "blocks"),
        ({"TERM": "xterm-kitty", "TMUX": "x"}, "blocks"),
        ({"TERM": "screen-256color", "TERM_PROGRAM": "WezTerm"}, "blocks"),
        ({}, "blocks"),
    ],
)
def test_detection(env, graphics):
    assert detect_graphics(env) == graphics


def test_sixel_keeps_every_pixel_of_a_picture_with_few_colours():
    rng, levels = random.Random(1), (0, 51, 153, 255)
    image = Image.frombytes("RGB", (37, 23), bytes(rng.choices(levels, k=37 * 23 * 3)))
    found = SIXEL.fullmatch(b"\x1b[1;1H" + sixel_picture(image).encode())
    assert not ImageChops.difference(decode_sixel(*found.groups()[2:]), image).getbbox()


def test_any_cell_maps_to_a_pixel_that_maps_back():
    rng = random.Random(1)
    for _ in range(2000):
        picture = rng.choice([(800, 480), (1, 1), (3, 4000), (4000, 3)])
        area, cell = (rng.randint(1, 200), rng.randint(1, 70)), rng.choice([(1, 2), (9, 19)])
        centre = rng.randint(-50, 900), rng.randint(-50, 600)
        view = Viewport.of(picture, area, cell, rng.choice([None, 1, 3, 12]), centre)
        assert 0 <= view.box[0] < view.box[2] <= picture[0]
        assert 0 <= view.box[1] < view.box[3] <= picture[1]
        place = rng.randrange(area[0]), rng.randrange(area[1])
        if pixel := view.pixel_at(*place):
            assert pixel[0] < picture[0] and pixel[1] < picture[1]
            assert picture != (800, 480) or view.cell_of(*pixel) == place


@only_unix("a pty")
def test_kitty_is_detected_and_the_picture_leaves_with_its_tab(tmp_path, monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)
    with Terminal(mythril_tab(tmp_path), (80, 24), {"TERM": "xterm-kitty"}) as terminal:
        chunks = KITTY.findall(written(terminal, rb"m=0;[^\x1b]*\x1b\\"))
        keys = dict(pair.split("=") for pair in chunks[0][0].decode().split(","))
        assert (keys["a"], keys["f"], keys["c"], keys["r"]) == ("T", "100", "56", "17")
        assert_halves(opened(base64.b64decode(b"".join(data for _, data in chunks))))
        terminal.send("5")
        written(terminal, f"a=d,d=I,i={keys['i']}".encode())


@only_unix("a pty")
def test_sixel_fills_its_cells_and_is_sent_again_after_text(tmp_path):
    import fcntl
    import termios

    held = ["sh", "-c", 'read line; exec "$@"', "sh", *mythril_tab(tmp_path, "--graphics", "sixel")]
    with Terminal(held, (80, 24)) as terminal:
        fcntl.ioctl(terminal.fd, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 640, 384))
        terminal.send("enter")
        row, column, *picture = SIXEL.search(written(terminal, SIXEL)).groups()
        assert (row, column, *picture[:2]) == (b"3", b"1", b"448", b"272")
        assert_halves(decode_sixel(*picture))
        terminal.send("down")
        written(terminal, rb"(?s)Next Day.*\x1bP0")


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
@only_unix("a pty")
def test_inside_tmux_the_preview_is_a_colour_picture(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/own"]
        outer = {"TMUX": "", "COLORTERM": "", "TERM_PROGRAM": "WezTerm"}
        try:
            with Terminal(
                [*tmux, "new-session", *mythril_tab(tmp_path)], (80, 25), outer
            ) as terminal:
                terminal.wait("#1 start")
                terminal.wait("▀{56}")
                left, right = (terminal.screen.buffer[10][x] for x in (2, 53))
        finally:
            subprocess.run([*tmux, "kill-server"], capture_output=True)
    assert [(cell.data, cell.fg, cell.bg) for cell in (left, right)] == [
        ("▀", "ff0000", "ff0000"),
        ("▀", "0000ff", "0000ff"),
    ]
