"""Commands that look at pictures: the crosshair, zoom, the film, comparing and saving."""

import asyncio
import itertools
from pathlib import Path
from typing import Literal

from console import storage
from console.errors import UsageError
from console.mythril import pictures
from console.mythril.model import Shot
from console.mythril.protocol import Command
from console.mythril.tab.base import ARROWS, WAYS, MythrilHost, ViewState, Way
from console.mythril.tab.log_view import LogView
from console.mythril.tab.picture_renderer import Rendered, Renders
from console.mythril.tab.sender import Sender
from console.output_files import make_folder, write_output
from console.platforms import native
from console.shell.commands import command
from widgets.viewport import Viewport

SCALES = (1, 2, 3, 5, 8, 12, 20, 32)
"""The steps of the zoom, in pixels to a column. At 1, half blocks show every pixel."""
CLOSE_SCALE_WITH_PIXELS = 3
PAN_SHARE = 4
_PAN_KEYS = {"H": "left", "J": "down", "K": "up", "L": "right"}


class PictureCommands:
    def __init__(
        self, host: MythrilHost, state: ViewState, sender: Sender, renders: Renders, log: LogView
    ) -> None:
        self._host, self._state, self._sender = host, state, sender
        self._renders, self._log = renders, log

    def _aiming(self) -> bool:
        return self._state.aiming

    @command(
        "aim", "Give the arrows to the crosshair, or back", keys="tab", footer="aim", view=True
    )
    def aim(self) -> None:
        self._state.drag_start = self._state.corner = None
        self._state.stop_picking()
        if self._state.aiming:
            self._state.keys_move, self._state.crosshair = "buttons", None
        else:
            self.point(*(self._state.crosshair or self._view().centre))

    @command("move", "Move the crosshair", keys=ARROWS, footer="move", when=_aiming, view=True)
    def move_crosshair(self, way: Way) -> None:
        view = self._view()
        (x, y), (dx, dy) = self._state.crosshair or view.centre, WAYS[way]
        across, down = (1, 1) if self._state.scale == 1 else view.per_cell
        self.point(x + dx * max(round(across), 1), y + dy * max(round(down), 1))

    @command("point", "Put the crosshair on a pixel", view=True)
    def point(self, x: int, y: int) -> None:
        width, height = self._rendered().image.size
        x, y = max(min(x, width - 1), 0), max(min(y, height - 1), 0)
        self._state.keys_move, self._state.crosshair = "crosshair", (x, y)
        if self._view().cell_of(x, y) is None:
            self._state.centre = x, y

    @command("click-here", "Click at the crosshair", keys="enter", footer="click", when=_aiming)
    async def click_crosshair(self) -> None:
        self._state.require_latest()
        x, y = self._state.crosshair or self._view().centre
        await self._sender.perform(Command("CLICK_COORDS", x=x, y=y))

    @command(
        "zoom",
        "Zoom in or out, or straight to where text can be read",
        keys={"+": "in", "=": "in", "-": "out", "z": "text"},
        footer="zoom",
        view=True,
    )
    def zoom(self, how: Literal["in", "out", "text", "fit"]) -> None:
        made = self._rendered()
        size, area, terminal = made.image.size, made.request.area, made.request.terminal
        whole = Viewport.of(size, area, terminal.cell, None, None).per_cell[0]
        steps = [scale for scale in SCALES if scale * 1.2 < whole]
        now = self._state.scale or whole
        self._state.centre = self._state.crosshair or self._view().centre
        if how == "in":
            closer = (scale for scale in steps if scale < now)
            self._state.scale = max(closer, default=self._state.scale)
        elif how == "out":
            self._state.scale = min((scale for scale in steps if scale > now), default=None)
        elif how == "text" and self._state.scale is None:
            self._state.scale = 1 if terminal.graphics == "blocks" else CLOSE_SCALE_WITH_PIXELS
        else:
            self._state.scale = None
        # The arrows then move the crosshair, which takes the picture with it.
        if self._state.scale:
            self._state.keys_move, self._state.crosshair = "crosshair", self._state.centre

    @command("pan", "Move a zoomed picture", keys=_PAN_KEYS, view=True)
    def pan(self, way: Way) -> None:
        view, (dx, dy) = self._view(), WAYS[way]
        (x, y), (left, top, right, bottom) = view.centre, view.box
        step_x, step_y = (right - left) // PAN_SHARE, (bottom - top) // PAN_SHARE
        self._state.centre = x + int(dx * max(step_x, 1)), y + int(dy * max(step_y, 1))
        if self._state.crosshair and self._state.scale:
            (moved_x, moved_y), (aim_x, aim_y) = self._view().centre, self._state.crosshair
            self._state.crosshair = aim_x + moved_x - x, aim_y + moved_y - y

    @command(
        "film",
        "Show an earlier or a later screenshot",
        keys={"left": "earlier", "right": "later", "[": "earlier", "]": "later"},
        footer="film",
        view=True,
    )
    def step_film(self, way: Literal["earlier", "later"]) -> None:
        film = self._host.model.film
        at = film.index(self._shot()) + (1 if way == "later" else -1)
        self.show_shot(film[max(min(at, len(film) - 1), 0)].number)

    @command("shot", "Show a screenshot by its number", view=True)
    def show_shot(self, number: int) -> None:
        self._state.selected = None if self._shot(number) is self._host.model.film[-1] else number

    @command("mark", "Mark this screenshot as the one to compare with", keys="m", view=True)
    def mark_shot(self) -> None:
        number = self._shot().number
        self._state.marked = None if self._state.marked == number else number

    @command(
        "compare",
        "Show what changed since the marked or the previous screenshot",
        keys="c",
        footer="compare",
        view=True,
    )
    def compare(self, first: int | None = None, second: int | None = None) -> None:
        if len(self._host.model.film) < 2:
            raise UsageError("Comparing needs two screenshots; click a button first")
        if first is not None:
            self._state.marked = self._shot(first).number
            self.show_shot(self._shot(second).number)
        self._state.comparing = first is not None or not self._state.comparing

    @command("save", "Save the picture as a PNG file", keys="w", view=True)
    async def save(self, file: Path | None = None) -> str:
        png = await self._png()
        if file is None:
            await asyncio.to_thread(make_folder, pictures.RESULTS)
            names = (pictures.RESULTS / f"mythril-{number}.png" for number in itertools.count(1))
            file = next(name for name in names if not name.exists())
        await asyncio.to_thread(write_output, file, png)
        return f"Saved {file}."

    @command("open", "Open the picture in the system's viewer", keys="o", view=True)
    async def open_in_viewer(self) -> str:
        path = storage.state_folder() / "mythril" / "screenshot.png"
        await asyncio.to_thread(pictures.save_png, path, await self._png())
        await asyncio.to_thread(_view_file, path)
        return f"Opened {path}."

    @command("back", "Undo a filter, comparison, zoom or aim", keys="escape", view=True)
    def back(self) -> None:
        if self._log.changed:
            self._log.reset()
            if self._state.keys_move == "log":
                self._state.stop_picking()
        elif self._state.drag_start or self._state.corner:
            self._state.drag_start = self._state.corner = None
        elif self._state.keys_move not in ("buttons", "crosshair"):
            self._state.stop_picking()
        elif self._state.comparing:
            self._state.comparing = False
        elif self._state.scale:
            self._state.scale = None
        elif self._state.aiming:
            self.aim()
        else:
            self._state.selected = self._state.marked = self._state.crosshair = None
            self._state.dismiss_failure()

    def _shot(self, number: int | None = None) -> Shot:
        if shot := self._state.shot if number is None else self._host.model.shot(number):
            return shot
        raise UsageError(f"There is no screenshot {'yet' if number is None else number}")

    def _rendered(self) -> Rendered:
        made = self._renders.made
        if isinstance(made, Rendered):
            return made
        raise UsageError("There is no picture yet")

    def _view(self) -> Viewport:
        """The viewport as it will be once it is drawn, since keys may come faster than pictures."""
        made = self._rendered()
        area, cell = made.request.area, made.request.terminal.cell
        return Viewport.of(made.image.size, area, cell, self._state.scale, self._state.centre)

    async def _png(self) -> bytes:
        made = self._renders.made
        if self._state.comparing and isinstance(made, Rendered) and made.difference:
            return await pictures.off_loop(made.difference.as_png)
        return await pictures.off_loop(pictures.png_of, self._shot().content)


def _view_file(path: Path) -> None:
    try:
        native.view_file(path)
    except OSError as error:
        raise UsageError(f"{error.strerror}; the picture is in {path}") from None
