"""Reads the text of one picture after another. Only a child process imports this."""

from functools import cache

import cv2
import numpy as np

from console.mythril.pictures import Box, grown, open_png
from console.mythril.text.engine import Engine, Pixels, blobs
from console.mythril.text.labels import Label, centre, holds, rows_of

NEAR = 12
"""How far from a changed pixel text is read again."""
CONTEXT = 12
REMEMBERED = 8
"""How many different screens are kept: those of several games, and those behind a dialog."""
MAX_SHARE = 0.1
"""When more of a picture than this has changed, all of it is searched for lines."""


class Screen:
    """The labels of the last few pictures. The next is read only where it differs from one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: list[tuple[Pixels, list[Label]]] = []

    def read(self, pixels: Pixels) -> list[Label]:
        height, width = pixels.shape[:2]
        labels: list[Label] = []
        parts = [(0, 0, width, height)]
        alike = {at: old for at, (old, _) in enumerate(self._known) if old.shape == pixels.shape}
        if alike:
            at = min(alike, key=lambda at: cv2.norm(pixels, alike[at], cv2.NORM_L1))
            changed = _changed_parts(pixels, *self._known[at])
            if sum(part[2] * part[3] for part in changed) <= MAX_SHARE * width * height:
                labels, parts = self._known.pop(at)[1], changed
        for part in parts:
            labels = [each for each in labels if not holds(part, centre(each.box))]
            found = self._engine.read(pixels, grown(part, CONTEXT))
            labels += [each for each in found if holds(part, centre(each.box))]
        labels = [each for row in rows_of(labels) for each in row]
        self._known = [*self._known[1 - REMEMBERED :], (pixels, labels)]
        return labels


def _changed_parts(pixels: Pixels, old: Pixels, labels: list[Label]) -> list[Box]:
    """Boxes that do not touch, around the changes and the whole of each old label near one."""
    changed = (pixels != old).any(2).astype(np.uint8)
    mask = cv2.dilate(changed, np.ones((2 * NEAR + 1,) * 2, np.uint8))
    boxes = blobs(mask)
    while True:
        touched = [each.box for each in labels if _part(mask, each.box).any()]
        for box in (*boxes, *touched):
            _part(mask, box)[:] = 1
        merged = blobs(mask)
        if merged == boxes:
            return boxes
        boxes = merged


def _part(pixels: Pixels, box: Box) -> Pixels:
    x, y, width, height = box
    return pixels[y : y + height, x : x + width]


@cache
def _screen() -> Screen:
    return Screen(Engine())


def read(png: bytes) -> list[Label]:
    return _screen().read(np.asarray(open_png(png)))
