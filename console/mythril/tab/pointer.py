"""What the mouse does on the picture: it hovers, clicks a label or a pixel, and drags."""

from textual.geometry import Region

from console.mythril.protocol import Command
from console.mythril.scripts.clicks import click_on
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.picture_renderer import Rendered, Renders
from console.mythril.tab.sender import Sender
from console.mythril.text.labels import Label, centre
from console.mythril.window.gestures import Drag
from widgets.viewport import Pair


class Pointer:
    def __init__(
        self, host: MythrilHost, state: ViewState, sender: Sender, renders: Renders
    ) -> None:
        self._host, self._state, self._sender, self._renders = host, state, sender, renders
        self.area = Region()
        """Where in the pane the picture was last drawn."""
        self.hovered: Label | None = None
        self._pressed: Pair | None = None

    def press(self, x: int, y: int) -> None:
        """The button went down on a cell of the pane."""
        self._pressed = (x - self.area.x, y - self.area.y) if self.area.contains(x, y) else None

    def hover(self, column: int, row: int) -> None:
        pixel, self.hovered = self._at(column, row)
        resting = self._state.crosshair if self._state.aiming else None
        self._state.crosshair = resting if self.hovered or not pixel else pixel

    async def release(self, column: int, row: int) -> None:
        (pixel, label), pressed = self._at(column, row), self._pressed
        if not pixel or self._host.shared.orders_off:
            return
        self._state.require_latest()
        self._state.crosshair, self.hovered = None if label else pixel, None
        client = self._sender.running_client()
        config, by_label = client.config, label and click_on(label.place, client)
        # A hand that slips by a cell still means a click.
        moved = pressed and abs(pressed[0] - column) + 2 * abs(pressed[1] - row) > 1
        if pressed and moved and config.window and (start := self._at(*pressed)[0]):
            await self._sender.perform(Drag(start, pixel))
        elif by_label and (by_label.action == "CLICK_BUTTON" or not config.window):
            await self._sender.perform(by_label)
        else:
            await self._sender.perform(Command("CLICK_COORDS", x=pixel[0], y=pixel[1]))

    def _at(self, column: int, row: int) -> tuple[Pair | None, Label | None]:
        """The pixel that a cell stands for. For a label's character, that is within its word."""
        made = self._renders.made
        if not isinstance(made, Rendered):
            return None, None
        view = made.viewport
        for printed in made.printed:
            if word := printed.word_at(column - view.left, row - view.top):
                return centre(word.box), printed.placed.label
        return view.pixel_at(column, row), None
