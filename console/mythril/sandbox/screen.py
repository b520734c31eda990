"""Draws the sandbox's screen: the world, the bars, and any open panels."""

import functools

from PIL import ImageDraw, ImageFont

from console.mythril.pictures import SANDBOX, encode_png
from console.mythril.sandbox.backdrop import LIGHTS, landscape
from console.mythril.sandbox.font import write_large
from console.mythril.sandbox.world import (
    BOTTOM_BAR,
    BUTTON_PLACES,
    DIALOGS,
    HEIGHT,
    TOP_BAR,
    WIDTH,
    Rectangle,
    World,
    close_box,
)

Pen = ImageDraw.ImageDraw
BAR, PAPER, INK, GOLD, ORE = "#1a2030", "#f7f2e4", "#20242e", "#ffc83d", "#4ff0e0"
PILE = 21
COLOURS = {
    "Settings": "#28324e",
    "Materia": "#8a44c8",
    "Jobs": "#1f8f5a",
    "Shop": "#d2691e",
    "Log": "#4a5468",
    "Progress": "#128a92",
}
GAUGES = {
    "Settings": (("Music", 0.7), ("Effects", 0.45), ("Brightness", 0.9), ("Text speed", 0.3)),
    "Materia": (("Ember", 0.8), ("Frost", 0.35), ("Gale", 0.55), ("Stone", 0.2)),
    "Jobs": (("Miner", 0.9), ("Smith", 0.5), ("Cook", 0.25), ("Scout", 0.6)),
    "Shop": (("Pickaxes", 0.4), ("Lanterns", 0.85), ("Rope", 0.6), ("Bread", 1.0)),
}

_font = functools.cache(ImageFont.load_default)


def paint(world: World) -> bytes:
    image = landscape(world.seed, LIGHTS[(world.day - 1) % len(LIGHTS)]).copy()
    pen = ImageDraw.Draw(image)
    _pile(pen, world.ore)
    for x, y in world.flags:
        pen.rectangle((x - 2, y - 46, x + 2, y), PAPER)
        pen.polygon([(x + 2, y - 46), (x + 42, y - 32), (x + 2, y - 18)], "#ff3b5c")
    _bars(pen, world)
    for name, box in world.panels:
        _panel(pen, world, name, box)
    if world.clicked_at:
        pen.circle(world.clicked_at, 9, outline=GOLD, width=3)
    return encode_png(image, SANDBOX)


def _write(pen: Pen, x: float, y: float, text: str, size: int, colour: str, at: str = "lm") -> None:
    pen.text((x, y), text, colour, _font(size), anchor=at)


def _crystal(pen: Pen, x: float, y: float, size: float) -> None:
    pen.polygon([(x - size * 0.7, y), (x, y - size), (x + size * 0.7, y), (x, y + size)], ORE)
    pen.polygon([(x, y - size), (x + size * 0.7, y), (x, y + size)], "#1fb5c4")


def _pile(pen: Pen, ore: int) -> None:
    places = [(row, at) for row in range(6) for at in range(6 - row)]
    for row, at in places[: min(ore, PILE)]:
        _crystal(pen, 560 + 27 * at + 13.5 * row, 402 - 20 * row, 22)


def _bars(pen: Pen, world: World) -> None:
    pen.rectangle((0, 0, WIDTH, TOP_BAR), BAR)
    _write(pen, 16, 22, f"Day {world.day}", 24, PAPER)
    pen.circle((150, 22), 13, GOLD)
    _write(pen, 172, 22, f"Gold: {world.gold}", 24, GOLD)
    _crystal(pen, 335, 22, 15)
    _write(pen, 354, 22, f"Ore: {world.ore}", 24, ORE)
    _write(pen, WIDTH - 16, 22, "SANDBOX: a stand-in, not the real game", 14, "#aab4c8", "rm")
    pen.rectangle((0, BOTTOM_BAR, WIDTH, HEIGHT), BAR)
    for label, box in BUTTON_PLACES.items():
        lit = label == world.pressed
        pen.rounded_rectangle(box, 6, GOLD if lit else "#3b4866")
        middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        _write(pen, *middle, label, 14, INK if lit else "#ffffff", "mm")


def _panel(pen: Pen, world: World, name: str, box: Rectangle) -> None:
    left, top, right, bottom = box
    colour, is_dialog = COLOURS[name], name in DIALOGS
    pen.rounded_rectangle((left + 7, top + 7, right + 7, bottom + 7), 10, BAR)
    pen.rounded_rectangle(box, 10, PAPER)
    header = (left, top, right, top + (98 if is_dialog else 48))
    pen.rounded_rectangle(header, 10, colour, corners=(True, True, False, False))
    if is_dialog:
        write_large(pen, left + 28, top + 14, name, "#ffffff")
    else:
        _write(pen, left + 16, top + 24, name, 28, "#ffffff")
    x0, y0, x1, y1 = close_box(box)
    pen.rounded_rectangle((x0, y0, x1, y1), 6, "#e5383b")
    pen.line((x0 + 10, y0 + 10, x1 - 10, y1 - 10), "#ffffff", 4)
    pen.line((x0 + 10, y1 - 10, x1 - 10, y0 + 10), "#ffffff", 4)
    if name == "Log":
        for row, line in enumerate(world.log or ["Nothing has happened yet."]):
            _write(pen, left + 14, header[3] + 18 + 21 * row, line, 14, INK)
        return
    progress = (("Week", ((world.day - 1) % 7 + 1) / 7), ("Ore", min(world.ore / PILE, 1)))
    start = left + (130 if is_dialog else 70)
    for row, (label, share) in enumerate(GAUGES.get(name, progress)):
        y = header[3] + 28 + 39 * row
        _write(pen, left + (28 if is_dialog else 16), y, label, 14, INK)
        pen.rounded_rectangle((start, y - 9, right - 24, y + 9), 9, "#d5cfbd")
        end = start + 18 + (right - 42 - start) * share
        pen.rounded_rectangle((start, y - 9, end, y + 9), 9, colour)
