"""A child process that runs functions for its parent.

Heavy libraries load there, so that they neither swell the console nor delay a key. Calls travel
as pickles, on the pipes of our own child and nowhere else.
"""

import asyncio
import base64
import inspect
import os
import pickle
import pkgutil
import sys
import traceback
from collections import deque
from typing import Any

from console.errors import QuarterdeckError
from console.processes.child import Child


def usable_cores() -> int:
    return (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    ) or 1


class WorkerLost(QuarterdeckError):
    """The child ended, or was too slow and has been ended."""


class _Process(Child):
    def __init__(self) -> None:
        super().__init__()
        self.waiting: deque[asyncio.Future[bytes | None]] = deque()
        self._output = bytearray()

    def output_received(self, data: bytes) -> None:
        self._output += data
        if b"\n" in data:
            *lines, self._output = self._output.split(b"\n")
            for line in lines:
                self._answer(bytes(line))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        while self.waiting:
            self._answer(None)

    def _answer(self, line: bytes | None) -> None:
        # A call that was cancelled keeps its place, or the next one would take its reply.
        if self.waiting and not (reply := self.waiting.popleft()).done():
            reply.set_result(line)


class Worker:
    """The parent's end. The child starts at the first call, and again if it has ended."""

    def __init__(
        self, title: str = "the AI", timeout: float | None = None, idle_stop: float | None = None
    ) -> None:
        """A call may take `timeout` seconds, and the child ends `idle_stop` after the last."""
        self._title, self._timeout, self._idle_stop = title, timeout, idle_stop
        self._process = _Process()
        self._starting = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def call(self, function: str, *arguments: Any) -> Any:
        """Run `module:function`, plain or async. A bug in it is raised as a `RuntimeError`."""
        request, loop = _packed((function, arguments)), asyncio.get_running_loop()
        async with self._starting:
            if not self._process.running:
                self._process = _Process()
                await self._process.spawn([sys.executable, "-P", "-m", __name__])
        process, reply = self._process, loop.create_future()
        process.send_input(request)
        process.waiting.append(reply)
        try:
            line = None if process.ended.is_set() else await asyncio.wait_for(reply, self._timeout)
        except TimeoutError:
            self._retire()
            raise WorkerLost(f"{self._title} took more than {self._timeout:g} s") from None
        finally:
            self._stop_when_idle()
        if line is None:
            raise WorkerLost(f"{self._title}'s process {process.describe_end()}")
        result, error = pickle.loads(base64.b64decode(line))
        if error:
            raise error
        return result

    async def stop(self) -> None:
        if self._idle:
            self._idle.cancel()
        await self._retire().stop()

    def _retire(self) -> _Process:
        process, self._process = self._process, _Process()
        process.terminate()
        return process

    def _stop_when_idle(self) -> None:
        def stop_if_idle() -> None:
            if all(reply.done() for reply in self._process.waiting):
                self._retire()

        if self._idle:
            self._idle.cancel()
        if self._idle_stop is not None:
            self._idle = asyncio.get_running_loop().call_later(self._idle_stop, stop_if_idle)


def _packed(value: object) -> bytes:
    return base64.b64encode(pickle.dumps(value)) + b"\n"


def _serve() -> None:
    # Whatever a library prints must not pass for a reply.
    with os.fdopen(os.dup(1), "wb") as replies, asyncio.Runner() as runner:
        os.dup2(2, 1)
        for line in sys.stdin.buffer:
            function, arguments = pickle.loads(base64.b64decode(line))
            reply: tuple[object, Exception | None]
            try:
                result = pkgutil.resolve_name(function)(*arguments)
                reply = (runner.run(result) if inspect.iscoroutine(result) else result, None)
            except QuarterdeckError as error:
                reply = (None, error)
            except Exception as error:
                bug = RuntimeError(f"{type(error).__name__}: {error}")
                bug.add_note(traceback.format_exc())
                reply = (None, bug)
            replies.write(_packed(reply))
            replies.flush()


if __name__ == "__main__":
    _serve()
