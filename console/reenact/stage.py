"""Which recorded link each connection of `serve` gets, and whether it was followed."""

import argparse
from collections.abc import AsyncIterator, Awaitable, Callable

from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, warn
from console.reenact.stand_in import LeftRecording, StandIn
from console.reenact.transcript import Transcript
from console.reenact.visit import Visit
from console.wire.frame import Frame
from console.wire.link import Link
from console.wire.waiter import poll_until

QUIET_SECONDS = 2
"""With `--once`, how long a client may go on polling after the last request that it must send."""
Send = Callable[[Frame], Awaitable[None]]


class Stage:
    """Hands the recorded links to connections in order, and after the last starts again."""

    def __init__(
        self, transcript: Transcript, args: argparse.Namespace, session: Session, results: Results
    ) -> None:
        self.semantics, self.journal = transcript.semantics, session.journal
        self._tracks = transcript.tracks
        self._session, self._results = session, results
        self.once: bool = args.once
        self.quiet_seconds = QUIET_SECONDS if args.once and args.transport != "stdio" else None
        self._speed: float | None = args.speed
        self._timeout: float = args.timeout
        self.connections = 0
        self.active_at: float | None = None
        self._judged: set[StandIn] = set()
        self._waiting: dict[str, list[StandIn]] = {}
        self.restart("lines", "socket", "http")

    @property
    def http(self) -> StandIn | None:
        return next(iter(self._waiting["http"]), None)

    def has(self, kind: str) -> bool:
        return any(track.kind == kind for track in self._tracks)

    def restart(self, *kinds: str) -> None:
        for kind in kinds:
            tracks = (track for track in self._tracks if track.kind == kind)
            self._waiting[kind] = [StandIn(track, self.semantics) for track in tracks]

    def next_link(self, kind: str) -> StandIn | None:
        if not self._waiting[kind] and not self.once:
            self.restart(kind)
        return self._waiting[kind].pop(0) if self._waiting[kind] else None

    async def play(
        self, stand_in: StandIn, link: Link, requests: AsyncIterator[bytes], send: Send
    ) -> Visit:
        """Play one link to its end, and say how that went."""
        visit = Visit(stand_in, self.semantics, link, send, self._speed)
        waiting = self._waiting[stand_in.track.kind]

        def choose_again(request: Frame) -> StandIn | None:
            other = next((each for each in waiting if each.opens_with(request)), None)
            if other:
                waiting.remove(other)
                waiting.append(StandIn(stand_in.track, self.semantics))
                waiting.sort(key=lambda each: each.track.start.seq)
            return other

        visit.choose_again = choose_again
        try:
            await visit.run(requests, self.quiet_seconds)
        except LeftRecording as left:
            self.judge(visit.stand_in, left)
        else:
            self.judge(visit.stand_in, None)
        return visit

    def judge(self, stand_in: StandIn, left: LeftRecording | None) -> None:
        name = stand_in.track.name
        if self.once:
            self._judged.add(stand_in)
            self._results.add(Case(name, "failure" if left else "passed", str(left or "")))
        if left:
            warn(f"{name}: {left}")
        facts = {"link": name, "followed": not left, **(left.facts if left else {})}
        self._session.emit(facts, None if left else f"{name} was followed to its end")

    async def until_last_link(self) -> None:
        """HTTP has no end of its own, so it ends with its last exchange or when clients cease."""
        await poll_until(self._is_over)
        if self.http and self.http not in self._judged:
            untouched = not self.http.position
            gone = self.http.next_required or untouched
            self.judge(self.http, self.http.left(None) if gone else None)

    def _is_over(self) -> bool:
        if self.connections or self.active_at is None or self._waiting["lines"]:
            return False
        idle, http = self.journal.now() - self.active_at, self.http
        if http in self._judged or idle > self._timeout:
            return True
        if self._waiting["socket"]:
            return False
        if not http or http.position == len(http.track.exchanges):
            return True
        return not http.next_required and idle > QUIET_SECONDS
