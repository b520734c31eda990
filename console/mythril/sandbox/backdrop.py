"""The sandbox's backdrop, in shapes bold enough to read at a terminal's resolution."""

import functools
import random
from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw

from console.mythril.sandbox.world import HEIGHT, WIDTH

# It is drawn this much too large and then shrunk, which smooths its edges.
SCALE = 2
HORIZON = 310
Point = tuple[float, float]


class Light(NamedTuple):
    zenith: str
    horizon: str
    sun: str
    sun_at: Point
    far: str
    near: str
    snow: str
    grass: str
    pines: str
    water: str


LIGHTS = (
    Light("#2f7fd8", "#bfe6ff", "#ffe066", (130, 112), "#8aa7d6",
          "#566b9e", "#ffffff", "#5fb454", "#1f6b40", "#3fa0e8"),
    Light("#4a3596", "#ffa15c", "#fff0b0", (300, 170), "#b06a92",
          "#5e3f78", "#ffd9c4", "#7f9440", "#33522f", "#e88f6a"),
    Light("#0c1440", "#35509a", "#f2f4ff", (690, 104), "#34437f",
          "#1f2858", "#aebcf0", "#24584a", "#0f3330", "#4466b8"),
    Light("#5a8fd0", "#ffd0dc", "#fff6d8", (70, 165), "#b39ac8",
          "#70689f", "#fff0f4", "#6cae66", "#2a6448", "#8fb8ec"),
)  # fmt: skip


class _Brush:
    def __init__(self, image: Image.Image) -> None:
        self._pen = ImageDraw.Draw(image)

    def shape(self, colour: str | tuple[int, ...], points: Iterable[Point]) -> None:
        self._pen.polygon([(x * SCALE, y * SCALE) for x, y in points], colour)

    def block(self, colour: str | tuple[int, ...], *box: float) -> None:
        self._pen.rectangle([each * SCALE for each in box], colour)

    def oval(self, colour: str, x: float, y: float, across: float, down: float) -> None:
        box = (x - across, y - down, x + across, y + down)
        self._pen.ellipse([each * SCALE for each in box], colour)

    def peak(self, light: Light, colour: str, x: float, top: float, spread: float) -> None:
        self.shape(colour, [(x - spread, HORIZON + 20), (x, top), (x + spread, HORIZON + 20)])
        half, drop = spread * 0.26, (HORIZON + 20 - top) * 0.26
        hem = [
            (x + half * part / 2, top + drop * (0.72 if part % 2 else 1)) for part in range(-2, 3)
        ]
        self.shape(light.snow, [(x, top), *hem])

    def pine(self, colour: str, x: float, foot: float, size: float) -> None:
        self.block("#4a3020", x - size * 0.06, foot - size * 0.2, x + size * 0.06, foot)
        for tier in range(3):
            base, half = foot - size * (0.15 + 0.24 * tier), size * (0.34 - 0.07 * tier)
            self.shape(colour, [(x - half, base), (x, base - size * 0.42), (x + half, base)])


@functools.lru_cache(maxsize=len(LIGHTS))
def landscape(seed: int, light: Light) -> Image.Image:
    image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE))
    brush, rng = _Brush(image), random.Random(seed)
    high, low = ImageColor.getrgb(light.zenith), ImageColor.getrgb(light.horizon)
    for top in range(0, HORIZON + 30, 3):
        share = min(top / HORIZON, 1)
        colour = tuple(round(a + (b - a) * share) for a, b in zip(high, low, strict=True))
        brush.block(colour, 0, top, WIDTH, top + 3)
    brush.oval(light.sun, *light.sun_at, 38, 38)
    for x in (rng.uniform(240, 330), rng.uniform(690, 760)):
        y = rng.uniform(72, 96)
        for dx, dy, size in ((-26, 6, 26), (0, 0, 32), (30, 7, 24)):
            brush.oval(light.snow, x + dx, y + dy, size, size / 2.4)
    for x in (60, 235, 720):
        brush.peak(light, light.far, x + rng.uniform(-25, 25), rng.uniform(160, 195), 190)
    brush.peak(light, light.near, 500, 78, 270)
    brush.oval(light.grass, 130, 420, 420, 122)
    brush.oval(light.grass, 640, 430, 460, 118)
    brush.oval(light.water, 150, 392, 135, 28)
    _mine(brush)
    _cottage(brush)
    for x in (28, 78, 690, 738, 778):
        brush.pine(light.pines, x + rng.uniform(-8, 8), rng.uniform(345, 385), rng.uniform(85, 115))
    return image.reduce(SCALE)


def _mine(brush: _Brush) -> None:
    brush.shape("#d9b877", [(468, 328), (532, 328), (590, 430), (420, 430)])
    brush.block("#a8682f", 452, 246, 548, 330)
    brush.block("#14101c", 467, 261, 533, 330)
    brush.shape("#4ff0e0", [(486, 330), (490, 296), (500, 282), (510, 296), (514, 330)])


def _cottage(brush: _Brush) -> None:
    brush.block("#f6e7c8", 246, 296, 346, 356)
    brush.shape("#d8452f", [(230, 300), (296, 246), (362, 300)])
    brush.block("#6b3f22", 260, 316, 286, 356)
    brush.block("#ffc83d", 304, 314, 332, 338)
