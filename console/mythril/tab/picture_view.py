"""Draws the screenshot, in half blocks or real pixels, with the crosshair and its readout."""

import asyncio
import os
from typing import cast

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip

from console.grammar import counted
from console.mythril.pictures import BadPicture, describe_share
from console.mythril.tab.picture_commands import Viewing
from console.mythril.tab.picture_renderer import HALF_BLOCK, Order, Print, Screen
from console.pane import Shell
from console.wire.posix import cell_pixels
from widgets.pixels import Graphics, Overlay, Placed, detect_graphics
from widgets.surface import Span, Surface
from widgets.viewport import Pair

# What sixel terminals that tell no size take a cell to be.
USUAL_CELL = (10, 20)
CROSSHAIR, COLUMN_TICK, ROW_TICK = (
    Strip([Segment(symbol, Style.parse("bold #000000 on #ffff00"))], 1) for symbol in "┼│─"
)


class Picture(Viewing):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        chosen = self.options["graphics"]
        self.graphics = detect_graphics(os.environ) if chosen == "auto" else cast(Graphics, chosen)
        self._overlay = Overlay(self.graphics)
        self._overlay_due = self._damaged = False
        self._pixels: tuple[str, Region] | None = None
        self._pasted: Print | None = None
        self._crosshair_at: Pair | None = None

    def shown_changed(self) -> None:
        if self.graphics != "blocks":
            self._overlay_soon()

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        if self.graphics != "blocks":
            self._damaged |= bool(self._pixels and self._pixels[1].overlaps(crop))
            self._overlay_soon()
        return strips

    def content_area(self, surface: Surface) -> Surface:
        # A drawing that has the picture in it says where.
        self._pixels = self._crosshair_at = None
        return super().content_area(surface)

    def draw_picture(self, surface: Surface) -> None:
        shot = self.shot
        if shot is None or not (surface.width and surface.height):
            return
        cell = HALF_BLOCK if self.graphics == "blocks" else cell_pixels() or USUAL_CELL
        screen = Screen(self.graphics, cell, self.only_256)
        area = surface.width, surface.height
        centre = self.centre if self.scale else None
        made = self.prints.get(Order(shot, self.against, area, self.scale, centre, screen))
        if isinstance(made, BadPicture):
            surface.message(f"✗ Screenshot {shot.number}: {made}.", "bad")
        elif made:
            self._paste(surface, made)
            surface.on_hover(self.hover)
            surface.on_click(self.click_cell)
            surface.on_scroll(lambda step: self.zoom("in" if step < 0 else "out"))

    def picture_title(self) -> list[Span]:
        made = self.prints.made
        if not isinstance(made, Print) or not self.model.film:
            return [("Film", "bold muted")]
        order, found = made.order, made.difference
        if found and order.against:
            pair = f"#{order.against.number} → #{order.shot.number}: "
            if not found.percent:
                return [(pair, "bold text"), ("the same", "good")]
            change = f"{describe_share(found.percent)} changed"
            if not self.crosshair:
                change += f", {counted(len(found.regions), 'region')}"
            return [(pair, "bold text"), (change, "warn")]
        age = [] if self.showing_latest else [(" (earlier)", "warn")]
        return [(f"#{order.shot.number} {order.shot.cause[:24]}", "bold text"), *age]

    def readout(self) -> list[Span]:
        """The crosshair's pixel and colour, and the zoom."""
        made = self.prints.made
        if not isinstance(made, Print) or not self.model.film:
            return []
        width, height = made.image.size
        across = made.viewport.per_cell[0] / made.order.screen.cell[0]
        zoom = f"{1 / across:.0%}"
        if not (self.crosshair and self.crosshair[0] < width and self.crosshair[1] < height):
            return [(f"{width}×{height} at {zoom}", "faint")]
        colour = "#" + bytes(cast(tuple[int, ...], made.image.getpixel(self.crosshair))).hex()
        x, y = self.crosshair
        return [(f"{x},{y} ", "text"), ("██", colour), (f" {colour} ", "muted"), (zoom, "faint")]

    def _paste(self, surface: Surface, made: Print) -> None:
        """Half blocks are always drawn. Real pixels, where there are any, then cover them."""
        view = made.viewport
        surface.paste(view.left, view.top, made.blocks)
        in_pixels = bool(made.escapes) and made.order.area == surface.region.size
        if cell := self.crosshair and view.cell_of(*self.crosshair):
            surface.paste(cell[0], view.top, [COLUMN_TICK])
            surface.paste(view.left, cell[1], [ROW_TICK])
            surface.paste(*cell, [CROSSHAIR])
        if in_pixels:
            place = surface.view(view.left, view.top, view.columns, view.rows).region
            self._pixels = made.escapes, place
            self._crosshair_at = cell and (surface.left + cell[0], surface.top + cell[1])
            if made is not self._pasted:
                # The pixels may have changed where the half blocks have not.
                self._pasted = made
                self.refresh()

    def _overlay_soon(self) -> None:
        """On the loop's next turn, by when the text that is being rendered has been written."""
        if not self._overlay_due:
            self._overlay_due = True
            asyncio.get_running_loop().call_soon(self._send_overlay)

    def _send_overlay(self) -> None:
        picture = crosshair = None
        if self.shown and self._pixels:
            corner = self.region.offset
            picture = Placed(self._pixels[0], *corner + self._pixels[1].offset)
            if self._crosshair_at:
                crosshair = Placed(CROSSHAIR.render(self.app.console), *corner + self._crosshair_at)
        escapes = self._overlay.update(picture, crosshair, damaged=self._damaged)
        self._overlay_due = self._damaged = False
        # Textual has no public way to send a terminal bytes of one's own.
        if escapes and (driver := self.app._driver):
            driver.write(escapes)
