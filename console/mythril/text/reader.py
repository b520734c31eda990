"""Reads screenshots in a child process, which starts on first need and ends when idle."""

import asyncio
import hashlib
import platform
import sys
from functools import cache
from importlib.util import find_spec

from console.errors import QuarterdeckError
from console.mythril.text.labels import Label
from console.processes.worker import Worker

IDLE_SECONDS = 60.0
READ_SECONDS = 120.0
REMEMBERED = 100
READ = "console.mythril.text.worker:read"
MISSING = "reading text needs the ocr extra: in a clone, pip install '.[ocr]'"
WHEELS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")}


class Unreadable(QuarterdeckError):
    """The text of a screenshot could not be read."""


def why_unavailable() -> str:
    """Why no text can be read here, or nothing."""
    if all(map(find_spec, ("rapidocr", "onnxruntime"))):
        return ""
    lacking = _what_a_wheel_needs()
    return f"reading text needs the ocr extra, and that needs {lacking}" if lacking else MISSING


@cache
def _what_a_wheel_needs() -> str:
    """What this machine lacks for the extra: one of its markers, or a newer system."""
    if (sys.platform, platform.machine()) not in WHEELS:
        return "Apple silicon, or 64-bit Linux or Windows"
    if sys.version_info >= (3, 15):
        return "Python 3.14 or earlier"
    if platform.system() == "Darwin":
        oldest = 14 if sys.version_info >= (3, 14) else 13
        return "" if _numbers(platform.mac_ver()[0]) >= [oldest] else f"macOS {oldest} or later"
    if platform.system() == "Linux":
        library, version = platform.libc_ver()
        return "" if library == "glibc" and _numbers(version) >= [2, 27] else "glibc 2.27 or later"
    return ""


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


class TextReader:
    """`await reader.read(png)` as often as needed, and last `await reader.aclose()`."""

    def __init__(self) -> None:
        self._worker = Worker("the reader", READ_SECONDS, IDLE_SECONDS)
        self._known: dict[bytes, list[Label]] = {}
        self._lock = asyncio.Lock()

    async def read(self, png: bytes) -> list[Label]:
        """The labels of a valid PNG, in reading order. Raises `Unreadable`."""
        key = hashlib.sha256(png).digest()
        if key in self._known:
            return self._known[key]
        if why := why_unavailable():
            raise Unreadable(why)
        async with self._lock:
            if key not in self._known:
                try:
                    self._known[key] = await self._worker.call(READ, png)
                except (QuarterdeckError, RuntimeError) as error:
                    raise Unreadable(f"the text engine failed: {error}") from None
                if len(self._known) > REMEMBERED:
                    del self._known[next(iter(self._known))]
            return self._known[key]

    async def aclose(self) -> None:
        await self._worker.stop()
