"""Looks at a game's screen again and again, for the steps that wait for something there.

To tell what moves by itself, pictures are compared on a grid of small squares. A square moves if it
changed in the latest pictures, which must be several and span some time.
"""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING

from console.mythril import pictures, protocol
from console.mythril.client import MythrilClient
from console.mythril.pictures import BadPicture, Box
from console.mythril.protocol import Command
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.steps import ExpectText
from console.mythril.text import labels
from console.mythril.text.labels import Label
from console.mythril.text.reader import TextReader

if TYPE_CHECKING:
    from PIL.Image import Image

LOOK_AGAIN_SECONDS = 0.1
BLANK_SHARE = 0.99
"""A screen with no text and this share in one shade shows nothing."""
SQUARE = 8
STILL_SECONDS = 1.2
"""How long something must stay as it is to count as still. A blink or a clock's tick is shorter."""
STILL_PICTURES = 4

Square = tuple[int, int]


def changed_squares(before: "Image", after: "Image", noise: int = 0) -> set[Square]:
    """The squares of `after` that differ from `before`. Blocks."""
    if before.size != after.size:
        before = after.point(lambda level: level ^ 128)
    grid = pictures.changed_pixels(before, after, noise).reduce(SQUARE)
    levels = enumerate(grid.tobytes())
    return {(at % grid.width, at // grid.width) for at, level in levels if level}


def boxes_around(squares: Iterable[Square], size: tuple[int, int]) -> list[Box]:
    """The bounds of each group of squares, in a picture of this size. Blocks."""
    from PIL import Image

    mask = Image.new("L", size, 0)
    for x, y in squares:
        mask.paste(255, (x * SQUARE, y * SQUARE, (x + 1) * SQUARE, (y + 1) * SQUARE))
    return sorted(pictures.regions_of(mask))


class Motion:
    """What has moved in a series of pictures of one screen."""

    image: "Image"
    """The latest picture."""

    def __init__(self, noise: int = 0) -> None:
        self._noise = noise
        self._times: list[float] = []
        self._last_change: dict[Square, int] = {}
        """For each square, the index of the last picture in which it had changed."""
        self.count, self.just_moved = 0, False

    async def see(self, image: "Image") -> None:
        earlier, self.image = self.image if self.count else image, image
        changed = await self.changed_since(earlier)
        self._last_change |= dict.fromkeys(changed, self.count)
        self.count, self.just_moved = self.count + 1, bool(changed)
        self._times.append(time.monotonic())

    async def changed_since(self, image: "Image") -> set[Square]:
        return await pictures.off_loop(changed_squares, image, self.image, self._noise)

    def has_watched(self, seconds: float) -> bool:
        return self._start_of_last(seconds) >= 0

    def moving(self, seconds: float) -> set[Square]:
        """The squares that changed in the last `seconds`, their trail, and those beside them."""
        start, moving = self._start_of_last(seconds), set[Square]()
        newest_first = sorted(self._last_change.items(), key=lambda pair: -pair[1])
        for at, pairs in itertools.groupby(newest_first, key=lambda pair: pair[1]):
            moved = [square for square, _ in pairs if at > start or square in moving]
            moving |= {(x + dx, y + dy) for x, y in moved for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
        return moving

    def _start_of_last(self, seconds: float) -> int:
        """The latest picture from which enough time and pictures have passed, or else -1."""
        indexes = range(self.count - STILL_PICTURES, -1, -1)
        return next((at for at in indexes if self._times[-1] - self._times[at] >= seconds), -1)


async def looks(pause: float = LOOK_AGAIN_SECONDS) -> AsyncIterator[float]:
    """Yield the seconds that have passed, now and then again for ever.

    A slow look does not use up a step's time, since one more starts after it.
    """
    start = time.monotonic()
    while True:
        yield time.monotonic() - start
        await asyncio.sleep(pause)


class Screen:
    """A game's screen. Each look leaves its picture in an outcome, or raises `BadPicture`."""

    def __init__(self, client: MythrilClient, reader: TextReader) -> None:
        self.client, self._reader = client, reader

    async def look(self, outcome: Outcome, routine: str = "check") -> "Image":
        result = await self.client.send(Command("SCREENSHOT", inline=True), routine=routine)
        if result.picture is None:
            raise BadPicture(f"cannot see the screen: {protocol.refusal_text(result.error)}")
        outcome.picture, outcome.text = result.picture, None
        return await pictures.off_loop(pictures.decoded, result.picture)

    async def read(self, region: Box | None, outcome: Outcome) -> list[Label]:
        pictures.check_region(region, (await self.look(outcome)).size)
        assert outcome.picture
        outcome.text = await self._reader.read(outcome.picture)
        return labels.within(outcome.text, region)

    async def expect_text(self, step: ExpectText, outcome: Outcome) -> None:
        async for waited in looks():
            shown = await self.read(step.region, outcome)
            if labels.find(shown, step.text):
                outcome.remark = f"{step.text!r} is on the screen"
                return
            if waited >= step.seconds:
                outcome.error = labels.not_found(shown, step.text, step.region)
                return

    async def expect_absent(self, step: ExpectText, outcome: Outcome) -> None:
        """Pass once the text has stayed away for longer than a blink or a misreading lasts."""
        clear: list[float] = []
        async for waited in looks(2 * LOOK_AGAIN_SECONDS):
            places = labels.find(await self.read(step.region, outcome), step.text)
            if places:
                why = f"{step.text!r} is still on the screen, at {labels.listed(places)}"
            elif not outcome.text and await pictures.off_loop(_is_blank, outcome.picture):
                why = f"the screen is blank, which does not show that {step.text!r} has gone"
            else:
                why = ""
            clear = [] if why else [*clear, waited]
            if len(clear) >= STILL_PICTURES and waited - clear[0] >= STILL_SECONDS:
                outcome.remark = f"{step.text!r} is not on the screen"
                return
            if why and waited >= step.seconds:
                outcome.error = why
                return


def _is_blank(png: bytes) -> bool:
    shades = pictures.decoded(png).convert("L").histogram()
    return max(shades) >= BLANK_SHARE * sum(shades)
