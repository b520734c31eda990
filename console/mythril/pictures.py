"""Decodes, compares and saves screenshots. All of it blocks, so callers go through `off_loop`."""

import asyncio
import base64
import binascii
import functools
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from console.errors import QuarterdeckError, UsageError
from console.mythril.protocol import MAX_LINE, base64_of
from console.output_files import PICTURE, check_output, make_folder, write_output
from console.platforms import native

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 2**24
RESULTS = Path("mythril-results")
"""Where pictures go unless a folder is named."""
MAX_NAME = 60
SIGNATURE = b"\x89PNG\r\n\x1a\n"
SANDBOX = {"Software": "Quarterdeck's Mythril sandbox"}
"""The text chunk by which the sandbox's pictures are known."""
# Changes are grouped into regions on a grid of about this many squares across.
GRID = 50
MARK = (255, 80, 200)
EDGE = 3

Box = tuple[int, int, int, int]
"""x, y, width and height."""


Made = TypeVar("Made")
# Each thread keeps the memory of its largest picture, so there is only one.
_THREAD = ThreadPoolExecutor(1, "pictures")


async def off_loop(work: Callable[..., Made], *arguments: object) -> Made:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)


class BadPicture(QuarterdeckError):
    """A screenshot that cannot be used."""


class Difference(NamedTuple):
    percent: float
    """The share of the pixels outside the masks that changed."""
    regions: list[Box]
    faded: "Image"
    """The second picture, dimmed where it is the same."""

    def outline(self, image: "Image", part: Sequence[float], edge: int) -> None:
        """Mark the regions on `image`, which shows `part` (left, top, right, bottom) of ours."""
        from PIL import ImageDraw

        pen, (left, top, right, bottom) = ImageDraw.Draw(image), part
        across, down = image.width / (right - left), image.height / (bottom - top)
        for x, y, width, height in self.regions:
            # A region at the picture's edge is outlined just inside it.
            x0 = max((x - left) * across - edge, -left * across)
            y0 = max((y - top) * down - edge, -top * down)
            x1 = min((x + width - left) * across + edge, (self.faded.width - left) * across)
            y1 = min((y + height - top) * down + edge, (self.faded.height - top) * down)
            box = round(x0), round(y0), max(round(x1) - 1, round(x0)), max(round(y1) - 1, round(y0))
            pen.rectangle(box, outline=MARK, width=edge)

    def as_png(self) -> bytes:
        image = self.faded.copy()
        self.outline(image, (0, 0, *image.size), EDGE)
        return encode_png(image)


def png_of(content: bytes) -> bytes:
    """The file in a reply line. A file's own bytes pass through."""
    if content.startswith(SIGNATURE):
        return content
    try:
        return binascii.a2b_base64(base64_of(content), strict_mode=True)
    except binascii.Error as error:
        raise BadPicture(f"the screenshot is not valid base64: {error}") from None


def data_uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def open_png(png: bytes) -> "Image":
    from PIL.PngImagePlugin import PngImageFile

    try:
        image = PngImageFile(io.BytesIO(png))
        if image.width * image.height > MAX_PIXELS:
            raise BadPicture(
                f"the screenshot is {image.width}x{image.height}, "
                f"past the limit of {MAX_PIXELS:,} pixels"
            )
        image.load()
        return image if image.mode == "RGB" else image.convert("RGB")
    except BadPicture:
        raise
    except Exception as error:  # Pillow raises many kinds on a damaged file.
        raise BadPicture(f"the screenshot is not a valid PNG: {error}") from None


@functools.lru_cache(maxsize=1)
def decoded(content: bytes) -> "Image":
    """A reply's image. The last is kept, since a new one is checked, drawn and shrunk in turn."""
    return open_png(png_of(content))


def checked_png(content: bytes) -> bytes:
    decoded(content)
    return png_of(content)


def named_file(text: str, folder: Path | None) -> Path:
    """Where the file is that a game, running in `folder`, says it has written."""
    try:
        return (folder or Path()) / native.local_path(text)
    except OSError as error:
        raise BadPicture(f"cannot find {text}: {error.strerror}") from None


def read_png(path: Path, since: float | None = None) -> bytes:
    """A PNG file's bytes. With `since`, the file must have been written after that time."""
    try:
        # Opening a pipe or a device could block for ever.
        if path.exists() and not path.is_file():
            raise BadPicture(f"{path} is not a file")
        with path.open("rb") as file:
            png, written = file.read(MAX_LINE + 1), path.stat().st_mtime
    except (OSError, ValueError) as error:
        raise BadPicture(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(png) > MAX_LINE:
        raise BadPicture(f"{path} is larger than {MAX_LINE // 2**20} MiB")
    if not png.startswith(SIGNATURE):
        raise BadPicture(f"{path} is not a valid PNG")
    decoded(png)
    # A file's time lags the clock by a tick, or by more on a disk that keeps whole seconds.
    if since and written < since - (2 if written.is_integer() else 0.03):
        raise BadPicture(f"the game did not write {path}: that file is older than the command")
    return png


def encode_png(image: "Image", notes: Mapping[str, str] | None = None) -> bytes:
    from PIL.PngImagePlugin import PngInfo

    file, chunks = io.BytesIO(), PngInfo()
    for key, text in (notes or {}).items():
        chunks.add_text(key, text)
    image.save(file, "PNG", compress_level=3, pnginfo=chunks)
    return file.getvalue()


def file_name(wanted: str) -> str:
    """A PNG's name with no folder in it, whatever was asked for."""
    last = re.split(r"[/\\]", wanted)[-1]
    if last.lower().endswith(".png"):
        last = last[:-4]
    stem = re.sub(r'[:*?"<>|\x00-\x1f]', "_", last).strip(". ")[:MAX_NAME]
    name = f"{stem or 'screenshot'}.png"
    return f"_{name}" if native.is_device_name(name) else name


def baseline_name(wanted: str) -> str:
    """A PNG's path below a folder. Names that differ stay apart, and none leads out."""
    parts = [part for part in re.split(r"[/\\]", wanted) if part not in ("", ".")] or [""]
    parts[-1] = re.sub(r"(?i)\.png\Z", "", parts[-1])
    safe = [file_name(f"{part}.png").removesuffix(".png") for part in parts]
    if safe != parts:
        safe[-1] += f"-{zlib.crc32('/'.join(parts).encode(errors='replace')):08x}"
    return "/".join(safe) + ".png"


def save_png(path: Path, png: bytes) -> None:
    """Replace the file whole. A link there is replaced, not followed."""
    make_room(path)
    write_output(path, png, PICTURE)


def check_place(path: Path) -> None:
    """Raise `UsageError` if a picture there would replace a file that is no picture."""
    if not path.is_symlink() and (path.is_file() or path.is_dir()):
        check_output(path, PICTURE)


def make_room(path: Path, *, empty: bool = False) -> None:
    """Clear a link or a pipe from a name that a script chose, and if `empty` a picture too."""
    make_folder(path.parent)
    check_place(path)
    try:
        if path.is_symlink() or path.is_fifo() or (empty and path.is_file()):
            path.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


class OutputFolder:
    """The output folder of one run. No two of its pictures get the same name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._taken: set[str] = set()

    def place(self, wanted: str) -> Path:
        name = file_name(wanted)
        stem, number = name.removesuffix(".png"), 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem}-{number}.png"
        self._taken.add(name.casefold())
        return self.folder / name


def compare(
    before: "Image",
    after: "Image",
    masks: Sequence[Box] = (),
    noise: int = 0,
    region: Box | None = None,
) -> Difference:
    """What differs by more than `noise`, in the region and outside the masks."""
    from PIL import ImageChops

    if before.size != after.size:
        raise BadPicture("the sizes differ: {}x{} against {}x{}".format(*before.size, *after.size))
    counted = compared_pixels(after.size, masks, region)
    changed = ImageChops.darker(changed_pixels(before, after, noise), counted)
    faded = after.convert("L").point(lambda level: level * 2 // 5).convert("RGB")
    faded.paste(after, mask=changed)
    percent = 100 * changed.histogram()[255] / counted.histogram()[255]
    return Difference(percent, list(regions_of(changed)), faded)


def changed_pixels(before: "Image", after: "Image", noise: int) -> "Image":
    """A mask of the pixels whose red, green or blue is off by more than `noise`."""
    from PIL import ImageChops

    red, green, blue = ImageChops.difference(before, after).split()
    gap = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return gap.point(lambda level: 255 if level > noise else 0)


def compared_pixels(size: tuple[int, int], masks: Sequence[Box], region: Box | None) -> "Image":
    """A mask of the pixels that are in the region and outside the masks."""
    from PIL import Image

    counted = Image.new("L", size, 0)
    check_region(region, size)
    for level, boxes in ((255, [region or (0, 0, *size)]), (0, masks)):
        for x, y, width, height in boxes:
            counted.paste(level, (x, y, min(x + width, size[0]), min(y + height, size[1])))
    if not counted.getbbox():
        raise BadPicture("the masks cover everything, so nothing would be compared")
    return counted


def grown(box: Box, by: int) -> Box:
    x, y = max(box[0] - by, 0), max(box[1] - by, 0)
    return x, y, box[0] + box[2] + by - x, box[1] + box[3] + by - y


def check_region(region: Box | None, size: tuple[int, int]) -> None:
    if region and (region[0] >= size[0] or region[1] >= size[1]):
        raise BadPicture("the region {} is outside the screen of {}x{}".format(list(region), *size))


def describe_share(percent: float) -> str:
    return "under 0.01%" if 0 < percent < 0.01 else f"{percent:.3g}%"


def regions_of(changed: "Image") -> Iterator[Box]:
    """The bounds of each group of touching grid squares that hold a change."""
    side = max(max(changed.size) // GRID, 8)
    squares: dict[tuple[int, int], Box] = {}
    for top in range(0, changed.height, side):
        for left in range(0, changed.width, side):
            if box := changed.crop((left, top, left + side, top + side)).getbbox():
                bounds = (left + box[0], top + box[1], left + box[2], top + box[3])
                squares[left // side, top // side] = bounds
    while squares:
        group = [squares.popitem()]
        for (column, row), _ in group:
            near = [(column + dx, row + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
            group += [(place, squares.pop(place)) for place in near if place in squares]
        lefts, tops, rights, bottoms = zip(*(bounds for _, bounds in group), strict=True)
        yield min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)
