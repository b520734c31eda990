"""One frame in full: its facts, decoded value, and data as JSON, text, hex or a picture."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import msgspec
from textual.strip import Strip

from console.history.source import describe
from console.wire.frame import Frame, Mark
from console.wire.headers import headers_of
from console.wire.safe_json import check_depth
from widgets.halfblocks import half_blocks
from widgets.rows import draw_scrollbar
from widgets.surface import Span, Spans, Surface, wrap

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SHOWN_BYTES = 2**17
MAX_PIXELS = 2**25
THUMBNAIL = (480, 480)
DATA_BESIDE_PICTURE = 256
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*")(:?)|(-?\d[\d.eE+-]*|true|false|null)|[^"\dtfn-]+|.')
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def _json_lines(data: bytes) -> Iterator[Spans]:
    for line in data.decode("utf-8", "replace").split("\n"):
        spans: list[Span] = []
        for token in _JSON_TOKEN.finditer(line):
            style = "info" if token[2] else "good" if token[1] else "warn" if token[3] else "muted"
            spans.append((token[0], style))
        yield spans


def _pretty_json(data: bytes) -> bytes | None:
    try:
        check_depth(data)
        return msgspec.json.format(data) if data.lstrip()[:1] in (b"{", b"[") else None
    except (ValueError, msgspec.DecodeError):
        return None


def _hex_lines(data: bytes, width: int) -> Iterator[Spans]:
    step = 16 if width >= 74 else 8
    for at in range(0, len(data), step):
        chunk = data[at : at + step]
        plain = "".join(chr(byte) if 32 <= byte < 127 else "·" for byte in chunk)
        yield [(f"{at:06x}  ", "faint"), chunk.hex(" ").ljust(step * 3 + 1), (plain, "muted")]


def _value_lines(value: object, width: int) -> Iterator[Spans]:
    """Compact where it fits a line, since decoded values are often lists of short lists."""
    encoded = msgspec.json.encode(value, enc_hook=str)
    if len(encoded) > MAX_SHOWN_BYTES:
        yield [("Too large to show decoded.", "faint")]
    elif len(compact := msgspec.json.format(encoded, indent=0)) <= 2 * width:
        yield from _json_lines(compact)
    else:
        yield from _json_lines(msgspec.json.format(encoded))


def _data_lines(data: bytes, width: int, limit: int) -> Iterator[Spans]:
    shown = data[:limit]
    text = shown.decode("utf-8", "replace")
    if pretty := _pretty_json(shown):
        yield from _json_lines(pretty)
    elif (
        "\ufffd" in text[:-1]
        or (text.endswith("\ufffd") and len(data) <= limit)
        or _CONTROL.search(shown)
    ):
        yield from _hex_lines(shown, width)
    else:
        yield text if data else [("(empty)", "faint")]
    if len(data) > limit:
        yield [(f"… and {len(data) - limit:,} more bytes; copying takes them all.", "faint")]


def _thumbnail(picture: bytes) -> "Image":
    from PIL import Image

    image = Image.open(io.BytesIO(picture), formats=("PNG", "JPEG"))
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
    image.thumbnail(THUMBNAIL)
    return image.convert("RGB")


@dataclass
class Detail:
    """A frame laid out for one width. That can take a while, so large frames use a thread."""

    seq: int
    width: int
    lines: list[list[Span]] = field(default_factory=list)
    image: "Image | None" = None
    _scaled: tuple[tuple[int, int], list[Strip]] | None = None

    @classmethod
    def build(cls, frame: Frame, request: Frame | None, mark: Mark | None, width: int) -> "Detail":
        detail = cls(frame.seq, width)
        for paragraph in islice(detail._paragraphs(frame, request, mark), MAX_SHOWN_BYTES):
            detail.lines += wrap(paragraph, width - 1)
        return detail

    def _paragraphs(
        self, frame: Frame, request: Frame | None, mark: Mark | None
    ) -> Iterator[Spans]:
        description = describe(frame, request)
        if mark and mark.violation:
            yield [(f"‼ Violation: {mark.shown}", "bold bad")]
        if mark and mark.error:
            yield [(f"✗ {mark.error if mark.violation else mark.shown}", "warn")]
        if request:
            yield [(f"Answers #{request.seq} ", "faint"), describe(request, None).summary[:200]]
        if description.picture:
            try:
                self.image = _thumbnail(description.picture)
            except Exception as error:
                yield [(f"✗ The picture cannot be shown: {error}", "warn")]
        if description.summary != frame.text:
            yield [(description.summary[:2000], "bold")]
        facts = {
            name: value for name, value in frame.meta.items() if name not in ("mark", "headers")
        }
        if headers := headers_of(frame):
            yield [("HEADERS", "bold faint")]
            for name, text in headers:
                yield [(f"{name}: ", "info"), text]
        for title, value in (("DECODED", description.value), ("FACTS", facts or None)):
            if value is not None:
                yield [(title, "bold faint")]
                yield from _value_lines(value, self.width)
        yield [("DATA", "bold faint")]
        limit = DATA_BESIDE_PICTURE if self.image else MAX_SHOWN_BYTES
        yield from _data_lines(frame.data, self.width, limit)

    def draw(self, surface: Surface, top: int, *, only_256: bool) -> int:
        """Draw from line `top`, or as near as there are lines; return the line used."""
        if self.image and surface.width > 1 and surface.height:
            strips = self._picture(self.image, surface.width, surface.height, only_256)
            surface.paste(0, 0, strips)
            surface = surface.view(0, len(strips))
        top = max(min(top, len(self.lines) - surface.height), 0)
        for y, line in enumerate(self.lines[top : top + surface.height]):
            surface.line(y, line)
        draw_scrollbar(surface, top, len(self.lines))
        return top

    def _picture(self, image: "Image", columns: int, rows: int, only_256: bool) -> list[Strip]:
        scale = min(columns / image.width, rows * 2 / image.height)
        size = max(int(image.width * scale), 1), max(int(image.height * scale), 2)
        if self._scaled is None or self._scaled[0] != size:
            self._scaled = size, half_blocks(image.resize(size), only_256=only_256)
        return self._scaled[1]
