"""Draws `docs/images` from the running console. It needs the font DejaVu Sans Mono."""

import asyncio
import os
import tempfile

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from console.systems import SYSTEMS
from tests.support import ROOT, console

FOLDER = ROOT / "docs" / "images"
TAB_SIZE, OVERVIEW_SIZE = (120, 36), (160, 48)
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 9, 18, 15
# How many steps of its tour each system has taken in its picture.
STEPS = {"zappy": 4, "playerbots": 2, "mythril": 2, "mahjong": 2}
# A font leaves gaps between blocks, so they are drawn: left, top, right, bottom, in eighths.
BLOCKS = {"▀": (0, 0, 8, 4), "▐": (4, 0, 8, 8), "▔": (0, 0, 8, 1), "▕": (7, 0, 8, 8)}
BLOCKS |= {chr(0x2580 + n): (0, 8 - n, 8, 8) for n in range(1, 9)}
BLOCKS |= {chr(0x2590 - n): (0, 0, n, 8) for n in range(1, 8)}


def cells(strip):
    x = 0
    for text, style, _ in strip:
        for character in text:
            yield x, character, style
            x += cell_len(character)


def draw(app):
    picture = Image.new("RGB", (app.size.width * CELL_WIDTH, app.size.height * CELL_HEIGHT))
    pen = ImageDraw.Draw(picture)
    plain, bold = (ImageFont.truetype(f"DejaVuSansMono{n}.ttf", FONT_SIZE) for n in ("", "-Bold"))

    def fill(x, y, eighths, colour):
        left, top, right, bottom = (round(each / 8, 3) for each in eighths)
        corners = (x + left, y + top, x + right, y + bottom)
        x0, y0, x1, y1 = (
            round(value * scale)
            for value, scale in zip(corners, (CELL_WIDTH, CELL_HEIGHT) * 2, strict=True)
        )
        pen.rectangle((x0, y0, x1 - 1, y1 - 1), colour)

    for y, strip in enumerate(app.screen._compositor.render_strips()):
        for x, character, style in cells(strip):
            back = style.bgcolor.get_truecolor()
            ink = style.color.get_truecolor() if style.color else back
            ink, back = (back, ink) if style.reverse else (ink, back)
            fill(x, y, (0, 0, 8 * max(cell_len(character), 1), 8), back)
            if character in BLOCKS:
                fill(x, y, BLOCKS[character], ink)
            else:
                font = bold if style.bold else plain
                pen.text((x * CELL_WIDTH, y * CELL_HEIGHT), character, ink, font)
    return picture


async def save(person, name):
    person.app.painter.forget_notice()
    person.app.touch()
    await person.pilot.pause(0.5)
    draw(person.app).save(FOLDER / f"{name}.png", optimize=True)
    print(FOLDER / f"{name}.png")


async def take_steps(person, system):
    await person.run(f"tab {system}")
    await person.connected()
    for step in SYSTEMS[system].load("tour:TOUR")[: STEPS[system]]:
        for line in step.commands:
            await person.run(line)
        await asyncio.sleep(step.seconds)
        if step.until:
            await person.until(lambda done=step.until: done(person.pane.live), step.patience)


async def main():
    FOLDER.mkdir(exist_ok=True)
    async with console("--seed", 1, size=TAB_SIZE) as person:
        for system in SYSTEMS:
            await take_steps(person, system)
            await save(person, system)
        await person.run("tab wire")
        await person.run("filter !routine")
        await save(person, "wire")
        await person.pilot.resize_terminal(*OVERVIEW_SIZE)
        await person.run("overview")
        await save(person, "overview")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        asyncio.run(main())
