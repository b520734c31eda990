"""One client of `serve`, on a link of lines or on a WebSocket."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from itertools import islice
from typing import Any

from console.reenact.semantics import Semantics
from console.reenact.stand_in import StandIn
from console.wire.frame import Frame
from console.wire.link import Link
from console.wire.waiter import Waiter, running


class Visit:
    """Plays a track to a client. `run` raises `LeftRecording`, unless it is followed to its end."""

    def __init__(
        self,
        stand_in: StandIn,
        semantics: Semantics,
        link: Link,
        send: Callable[[Frame], Awaitable[None]],
        speed: float | None,
    ) -> None:
        self.stand_in, self._semantics, self._link = stand_in, semantics, link
        self._send, self._speed = send, speed
        self.choose_again: Callable[[Frame], StandIn | None] = lambda _: None
        """Given a first request that is not this track's, gives a track whose it is."""
        self.hung_up: Frame | None = None
        """The recorded server's `closed` note, once it has been reached."""
        self._outgoing: deque[tuple[Frame, bool]] = deque()
        self._changed = Waiter()
        self._heard = 0
        self._greeting = 0

    async def run(self, requests: AsyncIterator[bytes], quiet_seconds: float | None) -> None:
        """It ends when either side hangs up, or `quiet_seconds` after the track's end."""
        self._release()
        self._greeting = len(self._outgoing)
        async with running(self._listen(requests)) as listening:
            listening.add_done_callback(lambda _: self._changed.notify())
            try:
                await self._speak(listening, quiet_seconds)
            except OSError:
                news = {frame.seq for frame in self.stand_in.track.news if frame.dir == "rx"}
                for frame, unasked in self._outgoing:
                    if frame.seq in news or not unasked:
                        raise self.stand_in.left(None, unheard=frame) from None
            if listening.done():
                listening.result()
        if self.stand_in.next_required:
            raise self.stand_in.left(None)

    async def _listen(self, requests: AsyncIterator[bytes]) -> None:
        async for data in requests:
            self._heard += 1
            request = self._link.record("tx", data)
            if (lines := self._semantics.improvise(request)) is None:
                self._answer(request)
            for line in lines or ():
                answer = Frame(0, request.system, "", "rx", line)
                if self._semantics.is_aside(request):
                    # With `--speed`, the queue holds the whole future.
                    await self._say(answer)
                else:
                    self._outgoing.append((answer, False))
            self._changed.notify()

    def _answer(self, request: Frame) -> None:
        stand_in = self.stand_in
        opens_another = not (stand_in.position or stand_in.opens_with(request))
        if opens_another and (other := self.choose_again(request)):
            self.stand_in = other
            # The client has had a greeting already.
            deque(islice(other.released(), self._greeting), 0)
        exchange, is_next = self.stand_in.take(request)
        if not is_next:
            self._outgoing += [(frame, False) for frame in exchange.replies]
        self._release()

    def _release(self) -> None:
        self._outgoing += self.stand_in.released()

    async def _speak(self, listening: asyncio.Future[Any], quiet_seconds: float | None) -> None:
        loop, previous = asyncio.get_running_loop(), self.stand_in.track.start.t
        due = loop.time()
        while True:
            heard = self._heard
            patience = None if self.stand_in.next_required else quiet_seconds
            await self._changed.until(
                lambda: self._outgoing or listening.done() or self._heard > heard,  # noqa: B023
                patience,
            )
            if not self._outgoing:
                if listening.done() or self._heard == heard:
                    return
                continue
            frame, unasked = self._outgoing[0]
            if unasked and self._speed:
                due += max(frame.t - previous, 0) / self._speed
                await asyncio.sleep(due - loop.time())
            else:
                due = loop.time()
            previous = max(previous, frame.t)
            if frame.kind == "closed":
                self.hung_up = frame
                return
            if frame.dir == "rx":
                await self._say(frame)
            self._outgoing.popleft()

    async def _say(self, frame: Frame) -> None:
        frame = self._semantics.to_serve(frame)
        await self._send(frame)
        self._link.record("rx", frame.data)
