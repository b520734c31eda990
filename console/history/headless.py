"""`replay` and `tap` without a screen: with `--json`, or `--fail-on`."""

import argparse
import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from console.headless.results import Results
from console.headless.session import Session
from console.history.blame import explained
from console.history.export import Excerpt
from console.history.fail_on import FailOn
from console.history.filter import Filter, SlowPattern, typed_filter
from console.history.models import Models
from console.history.recorded_source import FOLLOW_SECONDS, RecordedSource
from console.history.source import Source, in_slices
from console.recording.rotation import next_part
from console.wire.frame import Frame, Mark

PRINT_SECONDS = 0.02
MAX_UNPRINTED = 2000
REQUESTS_KEPT = 500


class _Judging(NamedTuple):
    fail_on: FailOn | None
    results: Results

    @property
    def status(self) -> int:
        return self.results.status if self.fail_on else 0


@contextmanager
def _judging(args: argparse.Namespace, session: Session, endless: bool) -> Iterator[_Judging]:
    """Judges by any `--fail-on`. A signal is how an `endless` command is meant to end."""
    results = Results("--fail-on", junit=args.junit)
    if args.fail_on is None:
        yield _Judging(None, results)
        return
    fail_on = FailOn(args.fail_on, session)
    with results:
        with suppress(asyncio.CancelledError) if endless else nullcontext():
            yield _Judging(fail_on, results)
        fail_on.judge(results)


async def replay(args: argparse.Namespace, session: Session) -> int:
    rule, path, continued = typed_filter(args.filter), args.file, False
    with _judging(args, session, args.follow) as judging:
        while path:
            with closing(RecordedSource(path)) as source:
                path = await _print_part(source, rule, args, session, judging.fail_on, continued)
            continued = True
    return judging.status


async def _print_part(
    source: RecordedSource,
    rule: Filter,
    args: argparse.Namespace,
    session: Session,
    fail_on: FailOn | None,
    continued: bool,
) -> Path | None:
    """Print a recording. When following, return the part that comes after it."""
    # Some of a game's frames would be judged otherwise than all were, so they keep their marks.
    excerpt = Excerpt(source) if rule or source.excerpt else None
    if args.record and not continued:
        session.record_to(
            args.record, **({"excerpt": True} if excerpt else {"first": source.first})
        )
    warned = 0
    while True:
        following = next_part(source.reader.path) if args.follow else None
        async for frame in in_slices(source.index(seekable=False, growing=args.follow)):
            if continued and (frame.kind == "state" or frame.meta.get("repeat")):
                continue
            if fail_on:
                fail_on.see(frame, source)
            if session.as_json and rule.matches(frame, source):
                session.emit(explained(frame, source.mark(frame.seq)), None)
                if session.recorder:
                    session.recorder.add(excerpt.marked(frame) if excerpt else frame)
                await session.keep_pace()
        for warning in source.reader.warnings[warned:]:
            session.warn(warning)
            if fail_on:
                fail_on.unseen = "some of the recording could not be read"
        warned = len(source.reader.warnings)
        if following or not args.follow:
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
    with _judging(args, session, endless=True) as judging:
        await _tap(args, session, judging.fail_on)
    return judging.status


async def _tap(args: argparse.Namespace, session: Session, fail_on: FailOn | None) -> None:
    from console.tap.flags import serving, tap_for

    rule = typed_filter(args.filter)
    relay, address = tap_for(args, session.journal)
    # Frames are judged and printed a moment later, so that relayed bytes do not wait for that.
    unprinted: deque[Frame] = deque()
    source, some = _Latest(), asyncio.Event()

    def print_next() -> None:
        source.fold(frame := unprinted.popleft())
        if fail_on:
            fail_on.see(frame, source)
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
            session.emit({"listening": str(bound)}, f"listening on {bound}")
            while await some.wait():
                await asyncio.sleep(PRINT_SECONDS)
                some.clear()
                async for _ in in_slices(range(len(unprinted))):
                    print_next()
    finally:
        while unprinted:
            print_next()
