"""Turns screenshots into cells or pixels, in a thread, while the tab shows the last result."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from textual.strip import Strip

from console.mythril import pictures
from console.mythril.model import Shot
from console.mythril.pictures import BadPicture, Box, Difference
from console.mythril.tab.text_view import Printed, faded, print_labels
from console.mythril.text.labels import Label, is_among
from console.shell.pane import Host
from widgets.halfblocks import half_blocks
from widgets.pixels import Graphics, kitty_picture, sixel_picture
from widgets.viewport import Pair, Viewport

if TYPE_CHECKING:
    from PIL.Image import Image

Asked = TypeVar("Asked")
Made = TypeVar("Made")
HALF_BLOCK = (1, 2)


class Terminal(NamedTuple):
    graphics: Graphics
    cell: Pair
    only_256: bool


class RenderRequest(NamedTuple):
    shot: Shot
    against: Shot | None
    area: Pair
    scale: float | None
    centre: Pair | None
    terminal: Terminal
    labels: tuple[Label, ...] | None = ()
    """The text to print over the picture. None while it is still being read."""
    labels_against: tuple[Label, ...] | None = None


ThumbnailRequest = tuple[tuple[Shot, ...], Pair, bool]
"""The shots, the cells that each may fill, and whether there are only 256 colours."""


class Rendered(NamedTuple):
    request: RenderRequest
    image: "Image"
    difference: Difference | None
    viewport: Viewport
    blocks: list[Strip]
    printed: list[Printed]
    escapes: str = ""
    """What a terminal with real pixels is sent."""


class LatestOnly(Generic[Asked, Made]):
    """A worker that makes only the newest thing asked for, so a held key builds no backlog."""

    def __init__(self, host: Host, make: Callable[[Asked], Made], done: Callable[[], None]) -> None:
        self.made: Made | None = None
        self._host, self._make, self._done = host, make, done
        self._asked: Asked | None = None
        self.working = False

    def get(self, asked: Asked) -> Made | None:
        if asked != self._asked:
            self._asked = asked
            if not self.working:
                self.working = True
                self._host.spawn(self._work())
        return self.made

    async def _work(self) -> None:
        try:
            done = None
            while self._asked is not None and self._asked is not done:
                done = self._asked
                self.made = await pictures.off_loop(self._make, done)
                if self._host.shown:
                    self._done()
        finally:
            self.working = False


Renders = LatestOnly[RenderRequest, Rendered | BadPicture]


class PictureRenderer:
    def __init__(self) -> None:
        self._compared: tuple[tuple[Shot, Shot], Difference] | None = None
        self._last_read: tuple[Image, Sequence[Label]] | None = None
        self._thumbnails: dict[tuple[int, Pair], list[Strip]] = {}

    def render(self, request: RenderRequest) -> Rendered | BadPicture:
        try:
            difference = self._difference(request.against, request.shot)
            image = pictures.decoded(request.shot.content)
        except BadPicture as error:
            return error.with_traceback(None)
        terminal = request.terminal
        view = Viewport.of(image.size, request.area, terminal.cell, request.scale, request.centre)

        labels = self._labels(request, image)
        if difference:
            before = labels if request.labels_against is None else request.labels_against
            labels = [faded(label, changed=not is_among(label, before)) for label in labels]
        cleared, printed = print_labels(
            difference.faded if difference else image, labels, view, only_256=terminal.only_256
        )

        def scaled(cell: Pair) -> "Image":
            shown = _scaled(cleared, view, cell)
            if difference:
                difference.outline(shown, view.box, min(cell[0], pictures.EDGE))
            return shown

        blocks = half_blocks(scaled(HALF_BLOCK), only_256=terminal.only_256)
        made = Rendered(request, image, difference, view, blocks, printed)
        if terminal.graphics == "sixel":
            return made._replace(escapes=sixel_picture(scaled(terminal.cell)))
        if terminal.graphics == "kitty":
            png = pictures.encode_png(scaled(terminal.cell))
            return made._replace(escapes=kitty_picture(png, view.columns, view.rows))
        return made

    def thumbnails(self, request: ThumbnailRequest) -> dict[int, list[Strip]]:
        """The cells of each shot, by its `seq`."""
        shots, area, only_256 = request
        known, self._thumbnails = self._thumbnails, {}
        for shot in shots:
            with contextlib.suppress(BadPicture):
                strips = known.get((shot.seq, area)) or _thumbnail(shot, area, only_256)
                self._thumbnails[shot.seq, area] = strips
        return {seq: strips for (seq, _), strips in self._thumbnails.items()}

    def _labels(self, request: RenderRequest, image: "Image") -> Sequence[Label]:
        """The shot's labels, or until they come the last ones whose pixels are still the same."""
        if request.labels is not None:
            self._last_read = (image, request.labels) if request.labels else None
            return request.labels
        if not self._last_read:
            return ()
        before, labels = self._last_read
        return [each for each in labels if _crop(before, each.box) == _crop(image, each.box)]

    def _difference(self, before: Shot | None, after: Shot) -> Difference | None:
        if before is None:
            self._compared = None
            return None
        if not self._compared or self._compared[0] != (before, after):
            found = pictures.compare(
                pictures.decoded(before.content), pictures.decoded(after.content)
            )
            self._compared = (before, after), found
        return self._compared[1]


def _crop(image: "Image", box: Box) -> bytes:
    x, y, width, height = box
    return image.crop((x, y, x + width, y + height)).tobytes()


def _thumbnail(shot: Shot, area: Pair, only_256: bool) -> list[Strip]:
    image = pictures.decoded(shot.content)
    view = Viewport.of(image.size, area, HALF_BLOCK, None, None)
    return half_blocks(_scaled(image, view, HALF_BLOCK), only_256=only_256)


def _scaled(image: "Image", view: Viewport, cell: Pair) -> "Image":
    from PIL.Image import Resampling

    magnified = cell[0] / view.per_cell[0]
    # Far in, single pixels are what a person came to see.
    how = Resampling.BOX if magnified < 0.7 or magnified >= 2 else Resampling.BICUBIC
    return image.resize((view.columns * cell[0], view.rows * cell[1]), how, view.box)
