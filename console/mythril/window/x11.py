"""The few requests of the X11 protocol that point, type and look.

X libraries take their cookie from the process's environment and block, so this speaks for itself.
"""

import asyncio
import contextlib
import struct
from pathlib import Path
from typing import NamedTuple

from console.errors import LinkError

COOKIE_KIND = b"MIT-MAGIC-COOKIE-1"
KEY_DOWN, KEY_UP, BUTTON_DOWN, BUTTON_UP, MOTION = 2, 3, 4, 5, 6
_WINDOW_ATTRIBUTES, _GEOMETRY, _TREE, _SET_FOCUS, _GET_FOCUS = 3, 14, 15, 42, 43
_IMAGE, _EXTENSION, _KEYBOARD = 73, 98, 101
_VIEWABLE = 2


class XError(LinkError):
    """The server answered with an error, as it does about a window that has gone."""


class Area(NamedTuple):
    window: int
    x: int
    y: int
    width: int
    height: int


class XConnection:
    """One client of a display of 24-bit colour. Every method may raise `LinkError`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._sequence = 0
        self._waiting: dict[int, asyncio.Future[bytes]] = {}
        self._drawn = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None

    async def open(self, cookie: bytes) -> None:
        hello = struct.pack("<cxHHHH2x", b"l", 11, 0, len(COOKIE_KIND), len(cookie))
        self._writer.write(hello + _padded(COOKIE_KIND) + _padded(cookie))
        try:
            admitted, words = struct.unpack("<B5xH", await self._reader.readexactly(8))
            setup = await self._reader.readexactly(4 * words)
        except (OSError, EOFError):
            raise LinkError("the virtual display hung up") from None
        if admitted != 1:
            raise LinkError("the virtual display refused the connection")
        self._damage, vendor, formats, first, last = struct.unpack_from("<4xI8xH3xB4xBB", setup)
        (self._root,) = struct.unpack_from("<I", setup, 32 + vendor + -vendor % 4 + 8 * formats)
        self._reading = asyncio.create_task(self._read())
        self._xtest = await self._extension(b"XTEST")
        self._damages = await self._extension(b"DAMAGE")
        await self._ask(self._damages, 0, struct.pack("<II", 1, 1))
        # It reports once that the screen was drawn on, and again after each subtraction.
        self._send(self._damages, 1, struct.pack("<IIB", self._damage, self._root, 3))
        reply = await self._ask(_KEYBOARD, 0, struct.pack("<BB", first, last - first + 1))
        rows = list(enumerate(struct.iter_unpack(f"<{reply[1]}I", reply[32:]), first))[::-1]
        self.keys = {row[at]: (code, bool(at)) for at in (1, 0) for code, row in rows}
        """The code of each keysym's key, and whether that needs Shift."""

    def close(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._writer.close()

    async def largest_window(self) -> Area | None:
        shown = []
        for (window,) in struct.iter_unpack("<I", (await self._about(_TREE, self._root))[32:]):
            with contextlib.suppress(XError):
                if (await self._about(_WINDOW_ATTRIBUTES, window))[26] == _VIEWABLE:
                    geometry = await self._about(_GEOMETRY, window)
                    x, y, width, height, border = struct.unpack_from("<hhHHH", geometry, 12)
                    shown.append(Area(window, x + border, y + border, width, height))
        return max(shown, key=lambda area: area.width * area.height, default=None)

    def focus(self, window: int) -> None:
        self._send(_SET_FOCUS, 1, struct.pack("<II", window, 0))

    def fake(self, event: int, detail: int = 0, x: int = 0, y: int = 0) -> None:
        """Make an event as the real devices would. `detail` is the key's code or the button."""
        self._send(self._xtest, 2, struct.pack("<BB2xII8xhh8x", event, detail, 0, self._root, x, y))

    async def next_drawing(self, seconds: float) -> bool:
        """Wait until all that was sent has been done, and the screen is drawn on after that."""
        await self._ask(_GET_FOCUS)
        self._drawn.clear()
        self._send(self._damages, 3, struct.pack("<III", self._damage, 0, 0))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._drawn.wait(), seconds)
        return self._drawn.is_set()

    async def pixels(self, x: int, y: int, width: int, height: int) -> bytes:
        """A part of the screen, as blue, green, red and a spare byte for each pixel."""
        request = struct.pack("<IhhHHI", self._root, x, y, width, height, 2**32 - 1)
        return (await self._ask(_IMAGE, 2, request))[32:]

    async def _extension(self, name: bytes) -> int:
        reply = await self._ask(_EXTENSION, 0, struct.pack("<H2x", len(name)) + name)
        if not reply[8]:
            raise LinkError(f"this Xvfb lacks the {name.decode()} extension")
        return reply[9]

    async def _about(self, request: int, window: int) -> bytes:
        return await self._ask(request, 0, struct.pack("<I", window))

    def _send(self, request: int, detail: int, body: bytes) -> None:
        if self._reading and self._reading.done():
            raise LinkError("the virtual display has gone")
        body = _padded(body)
        self._sequence = (self._sequence + 1) % 2**16
        self._writer.write(struct.pack("<BBH", request, detail, 1 + len(body) // 4) + body)

    async def _ask(self, request: int, detail: int = 0, body: bytes = b"") -> bytes:
        self._send(request, detail, body)
        self._waiting[self._sequence] = asyncio.get_running_loop().create_future()
        return await self._waiting[self._sequence]

    async def _read(self) -> None:
        try:
            while True:
                packet = await self._reader.readexactly(32)
                kind, code, sequence, words = struct.unpack_from("<BBHI", packet)
                if kind > 1:
                    self._drawn.set()
                    continue
                if kind:
                    packet += await self._reader.readexactly(4 * words)
                reply = self._waiting.pop(sequence, None)
                if reply and not reply.done():
                    if kind:
                        reply.set_result(packet)
                    else:
                        reply.set_exception(XError(f"the virtual display gave error {code}"))
        except (OSError, EOFError):
            pass
        finally:
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_exception(LinkError("the virtual display has gone"))


def authority(cookie: bytes) -> bytes:
    """The content of an Xauthority file that gives `cookie` for any display."""
    fields = (b"", b"", COOKIE_KIND, cookie)
    return b"\xff\xff" + b"".join(struct.pack(">H", len(field)) + field for field in fields)


def socket_path(display: int) -> Path:
    return Path(f"/tmp/.X11-unix/X{display}")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
