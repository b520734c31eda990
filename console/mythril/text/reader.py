"""Reads screenshots in a child process, which starts on first need and ends when idle."""

import asyncio
import base64
import hashlib
import platform
import sys
from importlib.util import find_spec

import msgspec

from console.errors import QuarterdeckError
from console.mythril.text.labels import Label
from console.platforms import native
from console.processes.child import Child

IDLE_SECONDS = 60.0
READ_SECONDS = 120.0
REMEMBERED = 100
WORKER = (sys.executable, "-P", "-m", "console.mythril.text.worker")
MISSING = "reading text needs the ocr extra: in a clone, pip install '.[ocr]'"
NO_WHEEL = "reading text needs onnxruntime, which has no wheel for this platform or Python"
WHEELS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")}


class Unreadable(QuarterdeckError):
    """The text of a screenshot could not be read."""


def why_unavailable() -> str:
    """Why no text can be read here, or nothing."""
    if all(map(find_spec, ("rapidocr", "onnxruntime"))):
        return ""
    # The same platforms as the extra's markers in pyproject.toml.
    has_wheel = (sys.platform, platform.machine()) in WHEELS and sys.version_info < (3, 15)
    return MISSING if has_wheel else NO_WHEEL


class _Worker(Child):
    def __init__(self) -> None:
        super().__init__()
        self.output, self.stderr = bytearray(), b""
        self.answered, self.gone = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-2000:]
            return
        self.output += data
        if data.endswith(b"\n"):
            self.answered.set()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.gone.set()
        self.answered.set()

    async def read(self, png: bytes) -> list[Label]:
        self.output.clear()
        stdin = self.transport.get_pipe_transport(0)
        if isinstance(stdin, asyncio.WriteTransport) and not self.gone.is_set():
            self.answered.clear()
            stdin.write(base64.b64encode(png) + b"\n")
        try:
            await asyncio.wait_for(self.answered.wait(), READ_SECONDS)
            return msgspec.json.decode(self.output, type=list[Label])
        except TimeoutError:
            why = f"it took more than {READ_SECONDS:g} s"
        except msgspec.DecodeError:
            last = self.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
            why = last or f"it {native.describe_exit(self.status or 0)}"
        raise Unreadable(f"the text engine failed: {why}")


class TextReader:
    """`await reader.read(png)` as often as needed, and last `await reader.aclose()`."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None
        self._known: dict[bytes, list[Label]] = {}
        self._lock = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None
        self._reading: set[asyncio.Task[list[Label]]] = set()

    async def read(self, png: bytes) -> list[Label]:
        """The labels of a valid PNG, in reading order. Raises `Unreadable`."""
        key = hashlib.sha256(png).digest()
        if key in self._known:
            return self._known[key]
        if why := why_unavailable():
            raise Unreadable(why)
        # A caller that is cancelled must not leave its answer for the next one.
        task = asyncio.create_task(self._read(key, png))
        self._reading.add(task)
        task.add_done_callback(self._forget)
        return await asyncio.shield(task)

    async def aclose(self) -> None:
        worker = self._worker
        for task in self._reading:
            task.cancel()
        self._end_worker()
        if worker and worker.pid:
            await worker.gone.wait()

    async def _read(self, key: bytes, png: bytes) -> list[Label]:
        async with self._lock:
            if key in self._known:
                return self._known[key]
            if self._idle:
                self._idle.cancel()
            try:
                if not self._worker or self._worker.gone.is_set():
                    self._worker = _Worker()
                    await self._worker.spawn(WORKER)
                labels = self._known[key] = await self._worker.read(png)
            except QuarterdeckError as error:
                self._end_worker()
                raise Unreadable(str(error)) from None
            if len(self._known) > REMEMBERED:
                del self._known[next(iter(self._known))]
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end_worker)
            return labels

    def _forget(self, task: asyncio.Task[list[Label]]) -> None:
        self._reading.discard(task)
        if not task.cancelled():
            # Its caller may have gone, and asyncio would then print the error.
            task.exception()

    def _end_worker(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._worker:
            self._worker.terminate()
        self._worker = None
