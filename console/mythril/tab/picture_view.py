"""Draws the screenshot, in half blocks or real pixels, with the crosshair and its readout."""

import asyncio
import itertools
import os
from typing import cast

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip

from console.grammar import counted
from console.mythril.pictures import BadPicture, describe_share
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.picture_commands import PictureCommands
from console.mythril.tab.picture_renderer import (
    HALF_BLOCK,
    Rendered,
    RenderRequest,
    Renders,
    Terminal,
)
from console.mythril.tab.pointer import Pointer
from console.mythril.tab.screen_text import ScreenText
from console.mythril.tab.text_commands import TextCommands
from console.mythril.tab.text_view import FOUND, PICKED, strips_of
from console.mythril.text import labels
from console.platforms import native
from widgets.canvas import Canvas
from widgets.pixels import Graphics, Overlay, Placed, detect_graphics
from widgets.surface import Span, Surface
from widgets.textual_private import driver_of
from widgets.viewport import Pair

# What sixel terminals that tell no size take a cell to be.
USUAL_CELL = (10, 20)
MIN_TEXT_COLUMNS = 50
CROSSHAIR, COLUMN_TICK, ROW_TICK = (
    Strip([Segment(symbol, Style.parse("bold #000000 on #ffff00"))], 1) for symbol in "┼│─"
)


class PictureView:
    def __init__(
        self,
        host: MythrilHost,
        canvas: Canvas,
        state: ViewState,
        renders: Renders,
        commands: PictureCommands,
        pointer: Pointer,
        text: ScreenText,
        text_commands: TextCommands,
    ) -> None:
        self._pointer, self._text, self._text_commands = pointer, text, text_commands
        self._host, self._canvas, self._state = host, canvas, state
        self._renders, self._commands = renders, commands
        chosen = host.options["graphics"]
        self.graphics = detect_graphics(os.environ) if chosen == "auto" else cast(Graphics, chosen)
        self._overlay = Overlay(self.graphics)
        self._overlay_due = self._damaged = False
        self._pixels: tuple[str, Region] | None = None
        self._pasted: Rendered | None = None
        self._crosshair_at: Pair | None = None

    def update_pixels(self, painted: Region | None = None) -> None:
        """Bring any real pixels up to date, now that text was `painted` or the tab came or went."""
        if self.graphics != "blocks":
            self._damaged |= bool(painted and self._pixels and self._pixels[1].overlaps(painted))
            self._overlay_soon()

    def clear(self) -> None:
        """Begin a drawing of the tab. If it has the picture in it, `draw` says where."""
        self._pixels = self._crosshair_at = None

    def draw(self, surface: Surface) -> None:
        shot = self._state.shot
        if shot is None or not (surface.width and surface.height):
            return
        cell = HALF_BLOCK if self.graphics == "blocks" else native.cell_pixels() or USUAL_CELL
        terminal = Terminal(self.graphics, cell, self._canvas.only_256)
        area = surface.width, surface.height
        centre = self._state.centre if self._state.scale else None
        against, text = self._state.against, self._text
        request = RenderRequest(shot, against, area, self._state.scale, centre, terminal)
        # Real pixels can be read as they are, and a very small picture has no room for words.
        prints = self.graphics == "blocks" and surface.width >= MIN_TEXT_COLUMNS
        if text.on and (prints or against or self._state.keys_move == "labels"):
            text.want(shot, against)
            if prints:
                request = request._replace(
                    labels=text.known(shot), labels_against=text.known(against)
                )
        made = self._renders.get(request)
        if isinstance(made, BadPicture):
            surface.message(f"✗ Screenshot {shot.number}: {made}.", "bad")
        elif made:
            self._paste(surface, made)
            self._pointer.area = surface.region
            surface.on_hover(self._pointer.hover)
            surface.on_drag(self._pointer.hover)
            surface.on_click(self._pointer.release)
            surface.on_scroll(lambda step: self._commands.zoom("in" if step < 0 else "out"))

    def title(self) -> list[Span]:
        made = self._renders.made
        if not isinstance(made, Rendered) or not self._host.model.film:
            return [("Film", "bold muted")]
        request, found = made.request, made.difference
        if found and request.against:
            pair = f"#{request.against.number} → #{request.shot.number}: "
            if not found.percent:
                return [(pair, "bold text"), ("the same", "good")]
            change = f"{describe_share(found.percent)} changed"
            if not self._state.crosshair:
                change += f", {counted(len(found.regions), 'region')}"
            return [(pair, "bold text"), (change, "warn")]
        age = [] if self._state.showing_latest else [(" (earlier)", "warn")]
        return [(f"#{request.shot.number} {request.shot.cause[:24]}", "bold text"), *age]

    def readout(self) -> list[Span]:
        """The crosshair's pixel and colour, and the zoom."""
        made = self._renders.made
        if not isinstance(made, Rendered) or not self._host.model.film:
            return []
        width, height = made.image.size
        across = made.viewport.per_cell[0] / made.request.terminal.cell[0]
        zoom = f"{1 / across:.0%}"
        if picked := self._text_commands.picked:
            return [(picked.text[:24], "text")]
        x, y = self._state.crosshair or (width, height)
        if x >= width or y >= height:
            return [(f"{width}×{height} at {zoom}", "faint")]
        colour = "#" + bytes(cast(tuple[int, ...], made.image.getpixel((x, y)))).hex()
        return [(f"{x},{y} ", "text"), ("██", colour), (f" {colour} ", "muted"), (zoom, "faint")]

    def _paste(self, surface: Surface, made: Rendered) -> None:
        """Draw the half blocks, and note where any real pixels are to cover them."""
        view = made.viewport
        surface.paste(view.left, view.top, made.blocks)
        in_pixels = bool(made.escapes) and made.request.area == surface.region.size
        picked, point = self._text_commands.picked, self._state.crosshair
        if picked and not any(each.placed.label.box == picked.box for each in made.printed):
            point = labels.centre(picked.box)
        if cell := point and view.cell_of(*point):
            surface.paste(cell[0], view.top, [COLUMN_TICK])
            surface.paste(view.left, cell[1], [ROW_TICK])
        for placed, strips in made.printed:
            if placed.label.box in (each.box for each in (picked, self._pointer.hovered) if each):
                strips = strips_of(placed, PICKED)
            elif self._state.search and self._state.search in placed.label.text.casefold():
                strips = strips_of(placed, FOUND)
            surface.paste(view.left + placed.column, view.top + placed.row, strips)
        corner = view.cell_of(*self._state.corner) if self._state.corner else None
        if cell and corner:
            for x, y in itertools.product(*zip(cell, corner, strict=True)):
                surface.paste(x, y, [CROSSHAIR])
        if cell:
            surface.paste(*cell, [CROSSHAIR])
        if in_pixels:
            place = surface.view(view.left, view.top, view.columns, view.rows).region
            self._pixels = made.escapes, place
            self._crosshair_at = cell and (surface.left + cell[0], surface.top + cell[1])
            if made is not self._pasted:
                # The pixels may have changed where the half blocks have not.
                self._pasted = made
                self._canvas.refresh()

    def _overlay_soon(self) -> None:
        """Send the pixels on the loop's next turn, by when the text has been written."""
        if not self._overlay_due:
            self._overlay_due = True
            asyncio.get_running_loop().call_soon(self._send_overlay)

    def _send_overlay(self) -> None:
        picture = crosshair = None
        if self._host.shown and self._pixels:
            corner = self._canvas.region.offset
            picture = Placed(self._pixels[0], *corner + self._pixels[1].offset)
            if self._crosshair_at:
                crosshair = Placed(
                    CROSSHAIR.render(self._canvas.app.console), *corner + self._crosshair_at
                )
        escapes = self._overlay.update(picture, crosshair, damaged=self._damaged)
        self._overlay_due = self._damaged = False
        driver = driver_of(self._canvas.app)
        if escapes and driver:
            driver.write(escapes)
