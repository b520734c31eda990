"""Reads the text of one picture after another. Only a child process imports this."""

from functools import cache

import cv2
import numpy as np

from console.mythril.pictures import Box, open_png
from console.mythril.text.engine import Engine, Pixels, blobs
from console.mythril.text.labels import Label, centre, holds, rows_of

NEAR = 12
"""How far from a changed pixel text is read again."""
CONTEXT = 12
MAX_SHARE = 0.1
"""When more of a picture than this has changed, all of it is searched for lines."""


class Screen:
    """The labels of the last picture. In the next, only what has changed is read."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._pixels: Pixels = np.zeros((0, 0, 3))
        self._labels: list[Label] = []

    def read(self, pixels: Pixels) -> list[Label]:
        height, width = pixels.shape[:2]
        parts = self._changed_parts(pixels) if pixels.shape == self._pixels.shape else None
        if parts is None or sum(part[2] * part[3] for part in parts) > MAX_SHARE * width * height:
            self._labels, parts = [], [(0, 0, width, height)]
        labels = self._labels
        for part in parts:
            labels = [each for each in labels if not holds(part, centre(each.box))]
            found = self._engine.read(pixels, _grown(part, CONTEXT))
            labels += [each for each in found if holds(part, centre(each.box))]
        self._pixels, self._labels = pixels, [each for row in rows_of(labels) for each in row]
        return self._labels

    def _changed_parts(self, pixels: Pixels) -> list[Box]:
        """Boxes that do not touch, around the changes and the whole of each label near one."""
        changed = (pixels != self._pixels).any(2).astype(np.uint8)
        mask = cv2.dilate(changed, np.ones((2 * NEAR + 1,) * 2, np.uint8))
        boxes = blobs(mask)
        while True:
            touched = [each.box for each in self._labels if _part(mask, each.box).any()]
            for box in (*boxes, *touched):
                _part(mask, box)[:] = 1
            merged = blobs(mask)
            if merged == boxes:
                return boxes
            boxes = merged


def _grown(box: Box, by: int) -> Box:
    x, y = max(box[0] - by, 0), max(box[1] - by, 0)
    return x, y, box[0] + box[2] + by - x, box[1] + box[3] + by - y


def _part(pixels: Pixels, box: Box) -> Pixels:
    x, y, width, height = box
    return pixels[y : y + height, x : x + width]


@cache
def _screen() -> Screen:
    return Screen(Engine())


def read(png: bytes) -> list[Label]:
    return _screen().read(np.asarray(open_png(png)))
