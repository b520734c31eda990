"""Finds and reads lines of text with the two PP-OCR models that rapidocr's wheel holds.

The models are run directly. rapidocr's own pipeline is for whole photographs: it loads slowly,
pads each line to 320 pixels, and cannot read only a part of a screen.
"""

import functools
import os
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from console.mythril.pictures import Box
from console.mythril.text.labels import Colour, Label, Word

Pixels: TypeAlias = NDArray[Any]
MAX_SIDE = 1600
"""A larger picture is searched at this size, and its lines are read at their own."""
MAX_LINES = 500
MAX_LINE_WIDTH = 4800
MARGIN = 16
STRIDE = 32
LINE_HEIGHT = 48
CONTRAST = 24
"""The least difference of red, green or blue that is ink."""
LABEL_GAP = 0.52
"""A gap of this share of a line's height parts two labels, where a space is about 0.3."""
LEAST_CONFIDENCE = 0.8
LEAST_SPACE_ODDS = 0.1
_PLAIN = str.maketrans("−–—：，（）\u3000", "---:,() ")


def _load(name: str) -> Any:
    # Otherwise the library reports its use to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    package = find_spec("rapidocr")
    assert package and package.origin
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    path = Path(package.origin).with_name("models") / f"PP-OCRv6_{name}_small.onnx"
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _run(model: Any, pixels: Pixels) -> Pixels:
    blue_first = pixels[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32)
    output: Pixels = model.run(None, {"x": blue_first / 127.5 - 1})[0][0]
    return output


def blobs(mask: Pixels) -> list[Box]:
    """The bounds of each group of touching pixels that are set."""
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2]
    return [(x, y, width, height) for x, y, width, height, _ in stats[1:].tolist()]


class Engine:
    def __init__(self) -> None:
        self._finder, self._reader = _load("det"), _load("rec")
        characters = self._reader.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._alphabet = ["", *characters, " "]
        self._words = functools.lru_cache(maxsize=512)(self._read_words)

    def read(self, pixels: Pixels, part: Box) -> list[Label]:
        """The labels in a part of an RGB picture."""
        left, top, width, height = part
        cores = self._find(pixels[top : top + height, left : left + width])
        boxes = [
            box
            for x, y, across, down in cores[:MAX_LINES]
            for box in _split(pixels, (left + x, top + y, across, down))
        ]
        labels = (self._label(pixels, box) for box in boxes)
        return [label for label in labels if label]

    def _find(self, pixels: Pixels) -> list[Box]:
        """The core of each line: a band along it, of about the height of its small letters."""
        scale = min(MAX_SIDE / max(pixels.shape[:2]), 1)
        height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
        pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        pads = [(MARGIN, MARGIN + -(side + 2 * MARGIN) % STRIDE) for side in (height, width)]
        odds = _run(self._finder, np.pad(pixels, [*pads, (0, 0)], "edge"))[0]
        odds = odds[MARGIN : MARGIN + height, MARGIN : MARGIN + width]
        # Faint text is found in pieces, which this joins.
        odds = cv2.morphologyEx(odds, cv2.MORPH_CLOSE, np.ones((1, 13), np.uint8))
        return [
            (int(x / scale), int(y / scale), int(across / scale), int(down / scale))
            for x, y, across, down in blobs(odds > 0.2)
            if min(across, down) >= 3 and odds[y : y + down, x : x + across].max() > 0.5
        ]

    def _label(self, pixels: Pixels, box: Box) -> Label | None:
        x, y, width, height = box
        ink = pixels[y : y + height, x : x + width]
        colour, background = _colours(ink)
        # The model expects room around a line. Plain room keeps its neighbours out.
        room = max(height // 4, 2)
        line = cv2.copyMakeBorder(
            ink, room, room, room, room, cv2.BORDER_CONSTANT, value=background
        )
        words = []
        for text, start, end in self._words(line.tobytes(), line.shape):
            start, end = max(start - room, 0), min(end - room, width)
            words.append(Word(text, (x + start, y, max(end - start, 1), height)))
        # A lone letter at the screen's side is the rest of a word, and is often misread.
        at_side = x <= 1 or x + width >= pixels.shape[1] - 1
        if not words or (at_side and width < height and words[0].text.isalpha()):
            return None
        return Label(" ".join(word.text for word in words), box, colour, background, tuple(words))

    def _read_words(self, data: bytes, shape: tuple[int, ...]) -> list[tuple[str, int, int]]:
        """Each word of a line, with its left and right edges. None if the model is unsure."""
        line = np.frombuffer(data, np.uint8).reshape(shape)
        width = min(max(round(shape[1] * LINE_HEIGHT / shape[0]), 16), MAX_LINE_WIDTH)
        odds = _run(
            self._reader, cv2.resize(line, (width, LINE_HEIGHT), interpolation=cv2.INTER_CUBIC)
        )
        read = self._decode(odds)
        if not read or np.mean([odds[at].max() for at, _ in read]) < LEAST_CONFIDENCE:
            return []
        spaces = [at * shape[1] // len(odds) for at, char in read if char == " "]
        words = "".join(char for _, char in read).split(" ")
        edges = pairwise([0, *spaces, shape[1]])
        return [(word, *pair) for word, pair in zip(words, edges, strict=True) if word]

    def _decode(self, odds: Pixels) -> list[tuple[int, str]]:
        """The characters of a line, each with its slice. The model gives odds for each slice."""
        best, read = odds.argmax(1).tolist(), list[tuple[int, str]]()
        for at, index in enumerate(best):
            # Index 0 is no character, and a repeat is the same one again.
            if not index or (at and best[at - 1] == index):
                continue
            char = self._alphabet[index].translate(_PLAIN)
            before = read[-1][1] if read else " "
            if " " not in before + char and not before.isdigit():
                # A narrow space often comes only second. It is never guessed inside a number.
                between = odds[read[-1][0] + 1 : at, -1]
                if before not in "-.," and between.max(initial=0) > LEAST_SPACE_ODDS:
                    read.append(((read[-1][0] + at) // 2, " "))
            read.append((at, char))
        return read


def _split(pixels: Pixels, core: Box) -> Iterator[Box]:
    """The tight box of each label along a line that was found."""
    x, y, width, height = core
    reach = round(0.8 * width * height / (width + height)) + 1
    size = height + 2 * reach
    left, top = max(x - size // 2, 0), max(y - reach, 0)
    around = pixels[top : y + height + reach, left : x + width + size // 2].astype(np.int16)
    x, y = x - left, y - top
    ink = _stroke_ends(around, size)
    inked = np.flatnonzero(ink.any(0))
    cuts = [
        at
        for at, (before, after) in enumerate(pairwise(inked.tolist()), 1)
        if after - before > LABEL_GAP * size
        or (after - before > size / 5 and (after >= x + width + reach or before < x - reach))
        or _has_border(around[y : y + height, before + 1 : after])
    ]
    for columns in np.split(inked, cuts):
        if columns.size and columns[0] < x + width and columns[-1] >= x:
            start, end = int(columns[0]), int(columns[-1]) + 1
            rows = np.flatnonzero(ink[:, start:end].any(1))
            # A lone dash keeps the height of its line.
            first, last = min(int(rows[0]), y), max(int(rows[-1]) + 1, y + height)
            yield left + start, top + first, end - start, last - first


def _stroke_ends(pixels: Pixels, size: int) -> Pixels:
    """Where a pixel differs from the one above or below, except along a long straight line."""
    steps = (np.abs(np.diff(pixels, axis=0)).max(2) > CONTRAST).astype(np.uint8)
    borders = cv2.morphologyEx(steps, cv2.MORPH_OPEN, np.ones((1, size | 1), np.uint8))
    ends = steps > borders
    both_rows: Pixels = np.pad(ends, [(1, 0), (0, 0)]) | np.pad(ends, [(0, 1), (0, 0)])
    return both_rows


def _has_border(gap: Pixels) -> bool:
    """Whether the background changes in a gap between letters, as it does between two buttons."""
    if gap.shape[1] < 3:
        return False
    plain = gap[0, np.ptp(gap, axis=0).max(1) == 0]
    return bool(len(plain) > 2 and np.abs(np.diff(plain, axis=0)).max() > CONTRAST // 3)


def _colours(pixels: Pixels) -> tuple[Colour, Colour]:
    """The colour of the ink, and the commonest one, which is the background."""
    packed = pixels.reshape(-1, 3).astype(np.int32) @ np.array([1 << 16, 1 << 8, 1])
    values, counts = np.unique(packed, return_counts=True)
    colours = np.stack([values >> 16, values >> 8 & 255, values & 255], 1)
    background = colours[counts.argmax()]
    # A label may straddle two backgrounds, and neither is its ink.
    backgrounds = np.stack([background, pixels[0, 0], pixels[0, -1]]).astype(np.int32)
    distances = np.abs(colours[:, None] - backgrounds).sum(2).min(1)
    ink = colours[np.where(distances >= 0.85 * distances.max(), counts, 0).argmax()]
    return tuple(ink.tolist()), tuple(background.tolist())
