"""A private Xvfb display for one game: its pointer, its keys and a grab of its window."""

import asyncio
import os
import random
import secrets
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from console.errors import LinkError, QuarterdeckError, Timeout, UsageError
from console.mythril import pictures
from console.mythril.window import x11
from console.mythril.window.gestures import MODIFIERS, Drag, Input, KeyPress
from console.output_files import write_output
from console.processes.child import Child

WIDTH, HEIGHT = 1920, 1200
NUMBERS = range(200, 5000)
"""Display numbers far above a desktop's, whose socket Xvfb might otherwise replace."""
TRIES = 3
FRAME_SECONDS = 0.5
"""How long to wait for a frame, in case the game draws only when something changes."""
SHORTEST_FRAME_SECONDS = 0.015
DRAG_STEPS = 8
LEFT_BUTTON = 1
ONLY_LINUX = "--window works only on Linux, where the game can have a virtual X display"
# By these, a game would find the person's own desktop.
_DESKTOP = ("WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XMODIFIERS", "SESSION_MANAGER")


class BadGesture(QuarterdeckError):
    """Something that cannot be done in the window as it is."""


def find_xvfb() -> str:
    """The program's path, or a `UsageError` that says what to install."""
    if sys.platform != "linux":
        raise UsageError(ONLY_LINUX)
    program = shutil.which("Xvfb")
    if not program:
        raise UsageError(
            "--window needs Xvfb: install xvfb (Debian, Ubuntu), "
            "xorg-x11-server-Xvfb (Fedora) or xorg-server-xvfb (Arch)"
        )
    return program


class _Server(Child):
    def __init__(self) -> None:
        super().__init__()
        self.spoke = asyncio.Event()
        """Set when Xvfb names its display, which it does once it listens, or when it has gone."""

    def output_received(self, data: bytes) -> None:
        self.spoke.set()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.spoke.set()


class Display:
    """A display that admits only who has its cookie: this process and the game."""

    def __init__(self) -> None:
        self._server = _Server()
        self._x: x11.XConnection | None = None
        self._folder: Path | None = None

    async def open(self, timeout: float) -> dict[str, str]:
        """Start the display, and return the environment for a program that is to use it."""
        program, cookie = find_xvfb(), secrets.token_bytes(16)
        self._timeout = timeout
        self._folder = Path(tempfile.mkdtemp(prefix="quarterdeck-display-"))
        authority = self._folder / "Xauthority"
        write_output(authority, x11.authority(cookie))
        async with self._in_time():
            number = await self._start(program, authority)
            self._x = x11.XConnection(*await _connect(x11.socket_path(number)))
            await self._x.open(cookie)
        # In the middle, it would hover over whatever the game shows there.
        self._x.fake(x11.MOTION, 0, WIDTH - 1, HEIGHT - 1)
        return {name: value for name, value in os.environ.items() if name not in _DESKTOP} | {
            "DISPLAY": f":{number}",
            "XAUTHORITY": str(authority),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "XDG_SESSION_TYPE": "x11",
            "SDL_VIDEODRIVER": "x11",
        }

    async def close(self) -> None:
        if self._x:
            self._x.close()
        try:
            await self._server.stop()
        finally:
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    async def perform(self, gesture: Input, *, press: bool = True) -> None:
        """Press a key, drag, click or point, slowly enough for a game that looks once a frame."""
        async with self._in_time():
            area = await self._window()
            assert self._x
            self._x.focus(area.window)
            if isinstance(gesture, KeyPress):
                await self._press(self._codes(gesture))
            elif isinstance(gesture, Drag):
                await self._drag(area, gesture.start, gesture.end)
            elif not press:
                x, y = min(gesture.x, WIDTH), min(gesture.y, HEIGHT)
                self._x.fake(x11.MOTION, 0, area.x + x, area.y + y)
            else:
                await self._drag(area, (gesture.x, gesture.y), (gesture.x, gesture.y))
            await self.frames(3)

    async def grab(self) -> bytes:
        """The game's window, as a PNG."""
        async with self._in_time():
            _, x, y, width, height = await self._window()
            assert self._x
            left, top = max(x, 0), max(y, 0)
            size = min(x + width, WIDTH) - left, min(y + height, HEIGHT) - top
            pixels = await self._x.pixels(left, top, *size)
        return await pictures.off_loop(_png_of, pixels, size)

    async def frames(self, count: int) -> bool:
        """Wait until the game has drawn so many frames. False if it has stopped drawing."""
        assert self._x
        for _ in range(count):
            await asyncio.sleep(SHORTEST_FRAME_SECONDS)
            if not await self._x.next_drawing(FRAME_SECONDS):
                return False
        return True

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._timeout):
                yield
        except TimeoutError:
            raise Timeout(f"the virtual display did not answer in {self._timeout:g} s") from None
        except OSError as error:
            raise LinkError(f"cannot reach the virtual display: {error.strerror}") from None

    async def _start(self, program: str, authority: Path) -> int:
        free = (n for n in random.sample(NUMBERS, 100) if not os.path.lexists(x11.socket_path(n)))
        # Another may take the same number first.
        for _, number in zip(range(TRIES), free, strict=False):
            self._server = server = _Server()
            flags = ["-auth", str(authority), "-nolisten", "tcp", "-noreset", "-displayfd", "1"]
            await server.spawn(
                [program, f":{number}", *flags, "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
            )
            await server.spoke.wait()
            if not server.ended.is_set():
                return number
        why = " ".join(" ".join(self._server.stderr_tail).split())[-500:]
        raise LinkError(f"Xvfb did not start: {why}")

    async def _window(self) -> x11.Area:
        assert self._x
        # A game that has only just started may not have shown it yet.
        for _ in range(4):
            if area := await self._x.largest_window():
                return area
            await self.frames(100)
        raise BadGesture("the game has no window on the virtual display")

    def _codes(self, key: KeyPress) -> list[int]:
        assert self._x
        if not all(keysym in self._x.keys for keysym in key.keysyms()):
            raise BadGesture(f"the virtual keyboard has no {key.name}")
        *held, (code, shifted) = (self._x.keys[keysym] for keysym in key.keysyms())
        if shifted:
            held.append(self._x.keys[MODIFIERS["shift"]])
        return [*(each for each, _ in held), code]

    async def _press(self, codes: Sequence[int]) -> None:
        assert self._x
        await self.frames(2)
        try:
            for code in codes:
                self._x.fake(x11.KEY_DOWN, code)
            await self.frames(3)
        finally:
            for code in reversed(codes):
                self._x.fake(x11.KEY_UP, code)

    async def _drag(self, area: x11.Area, start: tuple[int, int], end: tuple[int, int]) -> None:
        assert self._x
        for x, y in (start, end):
            if x >= area.width or y >= area.height:
                raise BadGesture(f"{x},{y} is outside the window of {area.width}x{area.height}")
        (x, y), steps = start, 0 if start == end else DRAG_STEPS
        self._x.fake(x11.MOTION, 0, area.x + x, area.y + y)
        await self.frames(2)
        self._x.fake(x11.BUTTON_DOWN, LEFT_BUTTON)
        try:
            await self.frames(3)
            for step in range(1, steps + 1):
                across, down = (end[0] - x) * step // steps, (end[1] - y) * step // steps
                self._x.fake(x11.MOTION, 0, area.x + x + across, area.y + y + down)
                await self.frames(2)
        finally:
            self._x.fake(x11.BUTTON_UP, LEFT_BUTTON)


async def _connect(path: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if sys.platform == "win32":
        raise UsageError(ONLY_LINUX)
    return await asyncio.open_unix_connection(path)


def _png_of(pixels: bytes, size: tuple[int, int]) -> bytes:
    from PIL import Image

    return pictures.encode_png(Image.frombytes("RGB", size, pixels, "raw", "BGRX"))
