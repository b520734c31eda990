"""`replay --json` and `tap --json`."""

import argparse
import asyncio
from collections import deque
from contextlib import closing
from pathlib import Path

from console.headless.session import Session
from console.history.blame import explained
from console.history.filter import Filter, SlowPattern, typed_filter
from console.history.models import Models
from console.history.recorded_source import FOLLOW_SECONDS, RecordedSource
from console.history.source import Source, in_slices
from console.recording.rotation import next_part
from console.wire.frame import Frame, Mark

PRINT_SECONDS = 0.02
MAX_UNPRINTED = 2000
REQUESTS_KEPT = 500


async def replay(args: argparse.Namespace, session: Session) -> int:
    rule = typed_filter(args.filter)
    path: Path | None = args.file
    continued = False
    while path:
        path = await _print_part(path, rule, session, follow=args.follow, continued=continued)
        continued = True
    return 0


async def _print_part(
    path: Path, rule: Filter, session: Session, *, follow: bool, continued: bool
) -> Path | None:
    """Print a recording. When following, return the part that comes after it."""
    with closing(RecordedSource(path)) as source:
        warned = 0
        while True:
            following = next_part(path) if follow else None
            async for frame in in_slices(source.index(seekable=False, growing=follow)):
                repeated = continued and (frame.kind == "state" or frame.meta.get("repeat"))
                if not repeated and rule.matches(frame, source):
                    session.emit(explained(frame, source.mark(frame.seq)), None)
                    if session.recorder:
                        session.recorder.add(frame)
                    await session.keep_pace()
            for warning in source.reader.warnings[warned:]:
                session.warn(warning)
            warned = len(source.reader.warnings)
            if following or not follow:
                return following
            await asyncio.sleep(FOLLOW_SECONDS)


class _Latest(Source):
    """Folds frames one by one, and keeps only the last mark and the recent requests."""

    def __init__(self) -> None:
        self._models = Models()
        self._requests: dict[int, Frame] = {}

    @property
    def first(self) -> int:
        return next(iter(self._requests), self._frame.seq)

    def fold(self, frame: Frame) -> None:
        self._frame, self._mark = frame, self._models.apply(frame)
        if frame.dir == "tx":
            self._requests[frame.seq] = frame
            if len(self._requests) > REQUESTS_KEPT:
                del self._requests[self.first]

    def frame(self, seq: int) -> Frame:
        return self._requests.get(seq, self._frame)

    def mark(self, seq: int) -> Mark | None:
        return self._mark


async def tap(args: argparse.Namespace, session: Session) -> int:
    from console.tap.flags import serving, tap_for

    rule = typed_filter(args.filter)
    relay, address = tap_for(args, session.journal)
    # Frames are judged and printed a moment later, so that relayed bytes do not wait for that.
    unprinted: deque[Frame] = deque()
    source, some = _Latest(), asyncio.Event()

    def print_next() -> None:
        source.fold(frame := unprinted.popleft())
        try:
            if not rule.matches(frame, source):
                return
        except SlowPattern as problem:
            session.warn(f"this frame is printed unjudged: {problem}")
        session.emit(explained(frame, source.mark(frame.seq)), None)

    def keep(frame: Frame) -> None:
        unprinted.append(frame)
        some.set()
        if len(unprinted) > MAX_UNPRINTED:
            print_next()

    session.journal.subscribe(keep)
    try:
        async with serving(args, relay, address) as bound:
            session.emit({"listening": str(bound)}, None)
            while await some.wait():
                await asyncio.sleep(PRINT_SECONDS)
                some.clear()
                async for _ in in_slices(range(len(unprinted))):
                    print_next()
    finally:
        while unprinted:
            print_next()
    return 0
