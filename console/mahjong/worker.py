"""A child process that runs functions for its parent.

The learnt player runs there, so that numpy neither swells the console nor delays a key, and the
arena has one on each core. Calls travel as pickles, on the pipes of our own child and nowhere else.
"""

import asyncio
import base64
import inspect
import pickle
import pkgutil
import sys
import traceback
from collections import deque
from typing import Any

from console.errors import QuarterdeckError
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.process import ProcessLink

MAX_MESSAGE = 2**25


class Worker:
    """The parent's end. The child starts at the first call, and again if it has died."""

    def __init__(self) -> None:
        self._link: ProcessLink | None = None
        self._starting = asyncio.Lock()
        self._waiting: deque[asyncio.Future[bytes | None]] = deque()

    async def call(self, function: str, *arguments: Any) -> Any:
        """Run `module:function`, plain or async. A bug in it is raised as a `RuntimeError`."""
        async with self._starting:
            if not self._link or self._link.closed or not self._link.pid:
                self._link = ProcessLink(Journal(2**10), "mahjong", "worker", self._heard)
                await self._link.start([sys.executable, "-P", "-m", __name__], max_line=MAX_MESSAGE)
        link, reply = self._link, asyncio.get_running_loop().create_future()
        # A call that cannot be sent must not wait in line, or it would take the next one's reply.
        link.send(_packed((function, arguments)))
        self._waiting.append(reply)
        if (line := await reply) is None:
            last_words = f": {link.stderr_tail[-1]}" if link.stderr_tail else ""
            raise QuarterdeckError(f"the AI's process ended ({link.reason}{last_words})")
        result, error = pickle.loads(base64.b64decode(line))
        if error:
            raise error
        return result

    async def stop(self) -> None:
        if self._link:
            await self._link.stop()

    def _heard(self, frame: Frame) -> None:
        if frame.dir == "rx" and self._waiting:
            if not (reply := self._waiting.popleft()).done():
                reply.set_result(frame.data)
        elif frame.kind == "closed":
            while self._waiting:
                if not (reply := self._waiting.popleft()).done():
                    reply.set_result(None)


def _packed(value: object) -> bytes:
    return base64.b64encode(pickle.dumps(value))


def _serve() -> None:
    with asyncio.Runner() as runner:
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
            print(_packed(reply).decode(), flush=True)


if __name__ == "__main__":
    _serve()
