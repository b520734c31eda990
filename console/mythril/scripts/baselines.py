"""Baselines: finding one, comparing with it, and making one from a screen that has settled.

What kept moving when a baseline was made is listed in a text chunk of its PNG file, so that the
masks travel with the picture and no script has to be rewritten.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from console.grammar import counted
from console.mythril import pictures
from console.mythril.pictures import BadPicture, Box
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.screen import STILL_SECONDS, Motion, Screen, boxes_around, looks
from console.mythril.scripts.steps import MAX_SIDE, Compare

if TYPE_CHECKING:
    from PIL.Image import Image

CHUNK = "quarterdeck-masks"
MOST_MASKED = 0.5
"""A screen of which a larger share keeps moving makes no baseline."""
_Pixels = Annotated[int, msgspec.Meta(ge=0, le=MAX_SIDE)]


class _Masks(msgspec.Struct):
    version: Literal[1]
    moving: list[tuple[_Pixels, _Pixels, _Pixels, _Pixels]]


@dataclass
class Baselines:
    """A folder of baselines, and whether this run may write there."""

    folder: Path = Path("baselines")
    update: bool = False
    used: set[Path] = field(default_factory=set)
    """The files that this run has matched or made, which then stay as they are."""

    def find(self, step: Compare) -> Path:
        """The step's own file, or else the one that its name's last part once stood for."""
        own, flat = self.folder / step.baseline, self.folder / pictures.file_name(step.name)
        return flat if flat.exists() and not own.exists() else own

    def judge(self, step: Compare, outcome: Outcome) -> None:
        """Compare the outcome's picture with its baseline. Blocks, and raises `BadPicture`."""
        path = self.find(step)
        if not path.exists():
            raise BadPicture(f"there is no baseline {path}; updating the baselines makes it")
        assert outcome.picture
        outcome.baseline = pictures.read_png(path)
        before, after = pictures.decoded(outcome.baseline), pictures.open_png(outcome.picture)
        moving = _masks_of(before, path)
        found = pictures.compare(before, after, [*step.masks, *moving], step.noise, step.region)
        outcome.percent, outcome.regions = found.percent, found.regions
        outcome.difference = found.as_png() if found.percent else None
        share = pictures.describe_share(found.percent)
        words = f"{share} differs from {step.baseline}; {step.tolerance:g}% may"
        if found.percent > step.tolerance:
            outcome.error = words
        else:
            same = f"the same as {step.baseline}"
            outcome.remark = (words if found.percent else same) + describe_masks(moving)
            self.used.add(path.resolve())

    def renew(self, step: Compare, moving: list[Box], outcome: Outcome, failed_step: int) -> None:
        """Make the outcome's picture the baseline, unless the one there will do. Blocks."""
        path, picture = self.folder / step.baseline, outcome.picture
        assert picture
        needed = path.resolve() in self.used
        try:
            self.judge(step, outcome)
        except BadPicture as error:
            outcome.error = str(error)
        old = outcome.baseline and pictures.decoded(outcome.baseline)
        # A baseline without a mask matches a pulse now and then.
        unmasked = old and not outcome.error and moving and not _masks_of(old, path)
        if not outcome.error and (needed or failed_step or (path.exists() and not unmasked)):
            return
        guarded = self.find(step).exists() and not (old and _is_sandboxes(old))
        if failed_step:
            outcome.error = f"{path} was not updated, because step {failed_step} failed"
        elif needed:
            outcome.error += "; it was not updated, because an earlier step needs it as it is"
        elif guarded and _is_sandboxes(pictures.decoded(picture)):
            why = "the sandbox replaces only its own baselines; name the game, or delete the file"
            outcome.error = f"{self.find(step)} was not updated, because {why}"
        else:
            pictures.save_png(path, with_masks(picture, moving))
            self.used.add(path.resolve())
            outcome.error, outcome.remark = "", f"updated {path}{describe_masks(moving)}"


async def settle(screen: Screen, step: Compare, outcome: Outcome) -> list[Box]:
    """Wait until the compared part of the screen is still, and return what never is.

    The outcome is left with the picture. Raises `BadPicture`.
    """
    seen, still = Motion(step.noise), STILL_SECONDS
    patience = max(step.seconds, 3 * still)
    async for waited in looks():
        image = await screen.look(outcome)
        await seen.see(await pictures.off_loop(_compared_part, image, step))
        if seen.has_watched(still) and not seen.moving(still):
            return []
        # A screen that has only just come to rest is given the time to show it.
        if waited >= patience and seen.just_moved and seen.has_watched(2 * still):
            break
    swept = await pictures.off_loop(boxes_around, seen.moving(2 * still), image.size)
    _, _, width, height = step.region or (0, 0, *image.size)
    if sum(box[2] * box[3] for box in swept) <= MOST_MASKED * width * height:
        return swept
    if step.tolerance:
        return []
    raise BadPicture('most of what is compared keeps moving; give a "region" that is still')


def with_masks(png: bytes, moving: list[Box]) -> bytes:
    """A baseline's file. Blocks."""
    if not moving:
        return png
    image = pictures.decoded(png)
    notes = {CHUNK: msgspec.json.encode(_Masks(1, moving)).decode()}
    return pictures.encode_png(image, notes | (pictures.SANDBOX if _is_sandboxes(image) else {}))


def describe_masks(moving: list[Box]) -> str:
    if not moving:
        return ""
    boxes = ", ".join(str(list(box)) for box in moving[:3])
    return f"; masked {counted(len(moving), 'moving part')}: {boxes}"


def _masks_of(image: "Image", path: Path) -> list[Box]:
    if CHUNK not in image.info:
        return []
    try:
        return msgspec.json.decode(image.info[CHUNK], type=_Masks).moving
    except msgspec.DecodeError as error:
        raise BadPicture(f"cannot read the masks in {path}: {error}") from None


def _is_sandboxes(image: "Image") -> bool:
    return pictures.SANDBOX.items() <= image.info.items()


def _compared_part(image: "Image", step: Compare) -> "Image":
    from PIL import ImageChops

    compared = pictures.compared_pixels(image.size, step.masks, step.region)
    return ImageChops.darker(image, compared.convert("RGB"))
