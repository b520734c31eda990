"""Draws `docs/images` from the running console. It needs the font DejaVu Sans Mono."""

import asyncio
import functools
import os
import re
import tempfile
import unicodedata

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from console.systems import SYSTEMS
from tests.support import ROOT, console

FOLDER = ROOT / "docs" / "images"
TAB_SIZE, OVERVIEW_SIZE = (120, 36), (160, 48)
DEMO_SIZE, DEMO_STEP_SECONDS = (110, 32), 0.7
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 9, 18, 15
# How many steps of its tour each system has taken in its picture.
STEPS = {"zappy": 5, "playerbots": 2, "mythril": 2, "mahjong": 2}
BLOCK_NAME = re.compile(r"(UPPER|LOWER|LEFT|RIGHT|FULL) (?:(\w+) )??(\w+ )?BLOCK")
COUNTS = {"ONE": 1, "THREE": 3, "FIVE": 5, "SEVEN": 7, None: 1}
PARTS = {"EIGHTH": 1 / 8, "QUARTER": 1 / 4, "HALF": 1 / 2, "": 1}
WHOLE = (0, 0, 1, 1)


def block_shape(character):
    """Left, top, right and bottom of a block element, which a font would draw with gaps."""
    if match := BLOCK_NAME.fullmatch(unicodedata.name(character, "")):
        side, share = match[1], COUNTS[match[2]] * PARTS[(match[3] or "").rstrip("S ")]
        sides = {"UPPER": (0, 0, 1, share), "LOWER": (0, 1 - share, 1, 1)}
        sides |= {"LEFT": (0, 0, share, 1), "RIGHT": (1 - share, 0, 1, 1)}
        return sides.get(side, WHOLE)
    return None


def cells(strip):
    x = 0
    for text, style, _ in strip:
        for character in text:
            yield x, character, style
            x += cell_len(character)


@functools.cache
def font(bold):
    return ImageFont.truetype(f"DejaVuSansMono{'-Bold' if bold else ''}.ttf", FONT_SIZE)


@functools.cache
def cell_picture(character, style):
    back = style.bgcolor.get_truecolor()
    ink = style.color.get_truecolor() if style.color else back
    ink, back = (back, ink) if style.reverse else (ink, back)
    picture = Image.new("RGB", (max(cell_len(character), 1) * CELL_WIDTH, CELL_HEIGHT), back)
    pen = ImageDraw.Draw(picture)
    if shape := block_shape(character):
        left, right = (round(share * CELL_WIDTH) for share in shape[::2])
        top, bottom = (round(share * CELL_HEIGHT) for share in shape[1::2])
        pen.rectangle((left, top, right - 1, bottom - 1), ink)
    else:
        pen.text((0, 0), character, ink, font(bool(style.bold)))
    return picture


def draw(strips):
    picture = Image.new("RGB", (strips[0].cell_length * CELL_WIDTH, len(strips) * CELL_HEIGHT))
    for y, strip in enumerate(strips):
        for x, character, style in cells(strip):
            picture.paste(cell_picture(character, style), (x * CELL_WIDTH, y * CELL_HEIGHT))
    return picture


def screen_of(person):
    return person.app.screen._compositor.render_strips()


async def save(person, name):
    person.app.painter.forget_notice()
    person.app.redraw_soon()
    await person.pilot.pause(0.5)
    draw(screen_of(person)).save(FOLDER / f"{name}.png", optimize=True)
    print(FOLDER / f"{name}.png")


async def take_steps(person, system):
    await person.run(f"tab {system}")
    await person.connected()
    for step in SYSTEMS[system].tour.TOUR[: STEPS[system]]:
        for line in step.commands:
            await person.run(line)
        await asyncio.sleep(step.seconds)
        if step.until:
            await person.until(lambda done=step.until: done(person.pane.live), step.patience)


async def film_demo():
    screens = []
    async with console("demo", size=DEMO_SIZE) as person:
        tour = await person.until(lambda: person.app.tour)
        while tour.leading:
            await asyncio.sleep(DEMO_STEP_SECONDS)
            if not re.search("Starting the sandbox|Opening", person.text()):
                screens.append(screen_of(person))
    assert not tour.missed
    first, *rest = (draw(each).quantize(128, dither=Image.Dither.NONE) for each in screens)
    first.save(
        FOLDER / "demo.gif",
        save_all=True,
        append_images=rest,
        duration=DEMO_STEP_SECONDS * 1000,
        loop=0,
    )
    print(FOLDER / "demo.gif")


async def main():
    await film_demo()
    async with console("--seed", 1, size=TAB_SIZE) as person:
        # Zappy plays on by itself, so it goes last and is still in play for the overview.
        for system in reversed(SYSTEMS):
            await take_steps(person, system)
            await save(person, system)
        await person.run("tab wire")
        await person.run("filter system:mythril,mahjong !routine !dir:note")
        await person.pilot.pause(0.5)
        while "▀" not in person.text():
            await person.press("up")
            await person.pilot.pause(0.3)
        await save(person, "wire")
        await person.pilot.resize_terminal(*OVERVIEW_SIZE)
        await person.run("overview")
        await save(person, "overview")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        os.environ.update(COLORTERM="truecolor", TERM="xterm-256color")
        asyncio.run(main())
