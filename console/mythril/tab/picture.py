"""Draws the screenshot, in half blocks or real pixels, with the crosshair and its readout."""

import asyncio
import os
from typing import cast

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip

from console.mythril.pictures import BadPicture, describe_share
from console.mythril.tab.darkroom import HALF_BLOCK, Order, Print, Screen
from console.mythril.tab.viewing import Viewing
from console.pane import Shell
from console.wire.posix import cell_pixels
from widgets.pixels import Graphics, detect_graphics
from widgets.surface import Span, Surface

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
        self._sent: Print | None = None
        """The latest print whose pixels the terminal was given."""
        self.pixels_at: Region | None = None
        """Where in the pane a sixel picture belongs; each drawing of the pane sets it anew."""
        self._over_pixels: list[tuple[int, int, Strip]] = []
        self._overlay_due = False

    def shown_changed(self) -> None:
        # A dialog dims what is under it, which real pixels cannot follow.
        if self.graphics != "blocks" and self.display:
            self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        # Text that is painted over a sixel picture erases it, so it is sent again straight after.
        if self.pixels_at and self.pixels_at.overlaps(crop) and not self._overlay_due:
            self._overlay_due = True
            asyncio.get_running_loop().call_soon(self._overlay)
        return strips

    def draw_picture(self, surface: Surface) -> None:
        shot = self.shot
        if shot is None or not (surface.width and surface.height):
            return
        cell = HALF_BLOCK if self.graphics == "blocks" else cell_pixels() or USUAL_CELL
        screen = Screen(self.graphics, cell, self.app.console.color_system != "truecolor")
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
            regions = f"{len(found.regions)} region{'s' * (len(found.regions) != 1)}"
            change = f"{describe_share(found.percent)} changed, {regions}"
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
        view = made.viewport
        in_pixels = bool(made.escapes) and self.shown and made.order.area == surface.region.size
        if in_pixels and made is not self._sent:
            self._sent = made
            if made.placeholders:
                self._write(made.escapes)
            else:
                self.refresh()
        surface.paste(view.left, view.top, (in_pixels and made.placeholders) or made.blocks)
        marks = []
        if cell := self.crosshair and view.cell_of(*self.crosshair):
            column, row = cell
            marks = [
                (column, view.top, COLUMN_TICK),
                (view.left, row, ROW_TICK),
                (*cell, CROSSHAIR),
            ]
        for x, y, mark in marks:
            surface.paste(x, y, [mark])
        if in_pixels and not made.placeholders:
            self.pixels_at = surface.view(view.left, view.top, view.columns, view.rows).region
            self._over_pixels = [(surface.left + x, surface.top + y, mark) for x, y, mark in marks]

    def _overlay(self) -> None:
        self._overlay_due = False
        if self.shown and self.pixels_at and self._sent:
            escapes = self._cursor_to(*self.pixels_at.offset) + self._sent.escapes
            for x, y, mark in self._over_pixels:
                escapes += self._cursor_to(x, y) + mark.render(self.app.console)
            self._write(f"\x1b7{escapes}\x1b8")

    def _cursor_to(self, x: int, y: int) -> str:
        return f"\x1b[{self.region.y + y + 1};{self.region.x + x + 1}H"

    def _write(self, escapes: str) -> None:
        # Textual has no public way to send a terminal bytes of one's own.
        if driver := self.app._driver:
            driver.write(escapes)
