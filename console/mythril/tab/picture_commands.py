"""Commands that look at pictures: the crosshair, zoom, the film, comparing and saving."""

import asyncio
import itertools
import subprocess
import sys
from pathlib import Path
from typing import Literal

from console import storage
from console.commands import command
from console.errors import UsageError
from console.mythril import pictures
from console.mythril.model import Shot
from console.mythril.protocol import Command
from console.mythril.tab.base import GamePane
from console.mythril.tab.picture_renderer import Darkroom, Latest, Print
from console.pane import Shell
from widgets.viewport import Pair, Viewport

Way = Literal["left", "right", "up", "down"]
WAYS: dict[Way, Pair] = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
SCALES = (1, 2, 3, 5, 8, 12, 20, 32)
"""The steps of the zoom, in pixels to a column. At 1, half blocks show every pixel."""
CLOSE_SCALE_WITH_PIXELS = 3
PAN_SHARE = 4
VIEWER = "open" if sys.platform == "darwin" else "xdg-open"
VIEWER_SECONDS = 2
_PAN_KEYS = {"H": "left", "J": "down", "K": "up", "L": "right"}
_ARROWS = {way: way for way in WAYS} | {key.lower(): way for key, way in _PAN_KEYS.items()}


def _aiming(pane: GamePane) -> bool:
    return pane.keys_move == "crosshair"


class Viewing(GamePane):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        darkroom = Darkroom()
        self.prints = Latest(self, darkroom.develop)
        self.thumbnails = Latest(self, darkroom.thumbnails)
        self.scale: float | None = None
        self.centre: Pair | None = None
        self.crosshair: Pair | None = None
        self.marked: int | None = None
        self.comparing = False

    @property
    def shot(self) -> Shot | None:
        """The one to show."""
        model = self.model
        return model.shot(self.selected or 0) or (model.film[-1] if model.film else None)

    @property
    def against(self) -> Shot | None:
        """The one that it is compared with: the marked one, or else the one before it."""
        if not (self.comparing and (shot := self.shot)):
            return None
        return self.model.shot(self.marked or 0) or self.model.shot(shot.number - 1) or shot

    @property
    def showing_latest(self) -> bool:
        return self.model.shot(self.selected or 0) is None

    def hover(self, column: int, row: int) -> None:
        if isinstance(made := self.prints.made, Print):
            resting = self.crosshair if _aiming(self) else None
            self.crosshair = made.viewport.pixel_at(column, row) or resting

    def click_cell(self, column: int, row: int) -> object:
        made = self.prints.made
        if not (isinstance(made, Print) and (pixel := made.viewport.pixel_at(column, row))):
            return None
        self.crosshair = pixel
        if not self.shared.orders_off:
            return self.click_crosshair()
        return None

    @command(
        "aim", "Give the arrows to the crosshair, or back", keys="tab", footer="aim", view=True
    )
    def aim(self) -> None:
        if _aiming(self):
            self.keys_move, self.crosshair = "buttons", None
        else:
            self.point(*(self.crosshair or self._view().centre))

    @command("move", "Move the crosshair", keys=_ARROWS, footer="move", when=_aiming, view=True)
    def move_crosshair(self, way: Way) -> None:
        view = self._view()
        (x, y), (dx, dy) = self.crosshair or view.centre, WAYS[way]
        across, down = (1, 1) if self.scale == 1 else view.per_cell
        self.point(x + dx * max(round(across), 1), y + dy * max(round(down), 1))

    @command("point", "Put the crosshair on a pixel", view=True)
    def point(self, x: int, y: int) -> None:
        width, height = self._print().image.size
        x, y = max(min(x, width - 1), 0), max(min(y, height - 1), 0)
        self.keys_move, self.crosshair = "crosshair", (x, y)
        if self._view().cell_of(x, y) is None:
            self.centre = x, y

    @command("click-here", "Click at the crosshair", keys="enter", footer="click", when=_aiming)
    async def click_crosshair(self) -> None:
        if not self.showing_latest:
            raise UsageError("This is an earlier picture; go back to the latest to click on it")
        x, y = self.crosshair or self._view().centre
        await self.perform(Command("CLICK_COORDS", x=x, y=y))

    @command(
        "zoom",
        "Zoom in or out, or straight to where text can be read",
        keys={"+": "in", "=": "in", "-": "out", "z": "text"},
        footer="zoom",
        view=True,
    )
    def zoom(self, how: Literal["in", "out", "text", "fit"]) -> None:
        made = self._print()
        order = made.order
        whole = Viewport.of(made.image.size, order.area, order.screen.cell, None, None).per_cell[0]
        steps = [scale for scale in SCALES if scale * 1.2 < whole]
        now, self.centre = self.scale or whole, self.crosshair or self._view().centre
        if how == "in":
            self.scale = max((scale for scale in steps if scale < now), default=self.scale)
        elif how == "out":
            self.scale = min((scale for scale in steps if scale > now), default=None)
        elif how == "text" and self.scale is None:
            self.scale = 1 if order.screen.graphics == "blocks" else CLOSE_SCALE_WITH_PIXELS
        else:
            self.scale = None
        # The arrows then move the crosshair, which takes the picture with it.
        if self.scale:
            self.keys_move, self.crosshair = "crosshair", self.centre

    @command("pan", "Move a zoomed picture", keys=_PAN_KEYS, view=True)
    def pan(self, way: Way) -> None:
        view, (dx, dy) = self._view(), WAYS[way]
        (x, y), (left, top, right, bottom) = view.centre, view.box
        step_x, step_y = (right - left) // PAN_SHARE, (bottom - top) // PAN_SHARE
        self.centre = x + int(dx * max(step_x, 1)), y + int(dy * max(step_y, 1))
        if self.crosshair and self.scale:
            moved_x, moved_y = self._view().centre
            self.crosshair = self.crosshair[0] + moved_x - x, self.crosshair[1] + moved_y - y

    @command(
        "film",
        "Show an earlier or a later screenshot",
        keys={"left": "earlier", "right": "later", "[": "earlier", "]": "later"},
        footer="film",
        view=True,
    )
    def step_film(self, way: Literal["earlier", "later"]) -> None:
        film = self.model.film
        at = film.index(self._shot()) + (1 if way == "later" else -1)
        self.show_shot(film[max(min(at, len(film) - 1), 0)].number)

    @command("shot", "Show a screenshot by its number", view=True)
    def show_shot(self, number: int) -> None:
        self.selected = None if self._shot(number) is self.model.film[-1] else number

    @command("mark", "Mark this screenshot as the one to compare with", keys="m", view=True)
    def mark_shot(self) -> None:
        number = self._shot().number
        self.marked = None if self.marked == number else number

    @command(
        "compare",
        "Show what changed since the marked or the previous screenshot",
        keys="c",
        footer="compare",
        view=True,
    )
    def compare(self, first: int | None = None, second: int | None = None) -> None:
        if len(self.model.film) < 2:
            raise UsageError("Comparing needs two screenshots; click a button first")
        if first is not None:
            self.marked = self._shot(first).number
            self.show_shot(self._shot(second).number)
        self.comparing = first is not None or not self.comparing

    @command("save", "Save the picture as a PNG file", keys="w", view=True)
    async def save(self, file: Path | None = None) -> str:
        png = await self._png()
        if file is None:
            names = (Path(f"mythril-{number}.png") for number in itertools.count(1))
            file = next(name for name in names if not name.exists())
        await asyncio.to_thread(storage.write_new, file, png)
        return f"Saved {file}."

    @command("open", "Open the picture in the system's viewer", keys="o", view=True)
    async def open_in_viewer(self) -> str:
        path = storage.state_folder() / "mythril" / "screenshot.png"
        await asyncio.to_thread(pictures.save_png, path, await self._png())
        await asyncio.to_thread(_view_file, path)
        return f"Opened {path}."

    def step_back(self) -> None:
        """Undo the latest thing that changed the view."""
        if self.comparing:
            self.comparing = False
        elif self.scale:
            self.scale = None
        elif _aiming(self):
            self.aim()
        else:
            self.selected = self.marked = self.crosshair = None

    def _shot(self, number: int | None = None) -> Shot:
        if shot := self.shot if number is None else self.model.shot(number):
            return shot
        raise UsageError(f"There is no screenshot {'yet' if number is None else number}")

    def _print(self) -> Print:
        if isinstance(made := self.prints.made, Print):
            return made
        raise UsageError("There is no picture yet")

    def _view(self) -> Viewport:
        """As it will be once it is drawn: keys may come faster than pictures."""
        made = self._print()
        area, cell = made.order.area, made.order.screen.cell
        return Viewport.of(made.image.size, area, cell, self.scale, self.centre)

    async def _png(self) -> bytes:
        made = self.prints.made
        if self.comparing and isinstance(made, Print) and made.difference:
            return await pictures.off_loop(made.difference.as_png)
        return await pictures.off_loop(pictures.png_of, self._shot().content)


def _view_file(path: Path) -> None:
    """The viewer is the person's own, so it is not supervised and outlives the console."""
    quiet = subprocess.DEVNULL
    try:
        viewer = subprocess.Popen(
            [VIEWER, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        failed = viewer.wait(VIEWER_SECONDS) != 0
    except subprocess.TimeoutExpired:
        failed = False
    except OSError:
        failed = True
    if failed:
        raise UsageError(f"{VIEWER} could not open a viewer; the picture is in {path}")
