"""`replay --json` and `tap --json`."""

import argparse
import asyncio
import pkgutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from console.errors import UsageError
from console.headless import Session
from console.history.filter import SlowPattern, typed_filter
from console.history.recorded_source import RecordedSource
from console.history.source import LiveSource, in_slices
from console.recording.format import frame_to_json
from console.systems import SYSTEMS
from console.wire.address import Address, parse_address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.tap import Tap


def tap_for(args: argparse.Namespace, journal: Journal) -> tuple[Tap, Address]:
    """The tap that the flags ask for, and where it is to listen."""
    if args.beside and args.system != "zappy":
        raise UsageError("--graphic is for a tap of Zappy")
    port = SYSTEMS[args.system].tap_port
    target = parse_address(args.to or str(port), port)
    return Tap(journal, args.system, target, args.timeout), parse_address(args.listen, 0)


@contextmanager
def beside(args: argparse.Namespace, relay: Tap) -> Iterator[None]:
    """Runs the link of its own that a flag gives the tap, by the dotted name in `args.beside`."""
    task = asyncio.create_task(pkgutil.resolve_name(args.beside)(relay)) if args.beside else None
    try:
        yield
    finally:
        if task:
            task.cancel()


async def replay(args: argparse.Namespace, session: Session) -> int:
    if args.file is None:
        raise UsageError("replay --json needs a FILE")
    rule = typed_filter(args.filter)
    with closing(RecordedSource(args.file)) as source:
        reader = source.reader
        # Only a filter needs the models' marks.
        frames = source.index(seekable=False) if rule else (frame for _, frame in reader.frames())
        async for frame in in_slices(frames):
            if rule.matches(frame, source):
                session.emit(frame_to_json(frame), None)
                if session.recorder:
                    session.recorder.add(frame)
                await session.keep_pace()
        for warning in reader.warnings:
            session.warn(warning)
    return 0


async def tap(args: argparse.Namespace, session: Session) -> int:
    rule = typed_filter(args.filter)
    relay, address = tap_for(args, session.journal)
    source = LiveSource(session.journal, rewinds=False) if rule else None
    unprinted: asyncio.Queue[Frame] = asyncio.Queue()

    def keep(frame: Frame) -> None:
        try:
            if not rule.matches(frame, source):
                return
        except SlowPattern as problem:
            session.warn(f"this frame is printed unjudged: {problem}")
        unprinted.put_nowait(frame)

    session.journal.subscribe(keep)
    session.emit({"listening": str(await relay.listen(address))}, None)
    try:
        with beside(args, relay):
            while True:
                session.emit(frame_to_json(await unprinted.get()), None)
    finally:
        relay.close()
        while not unprinted.empty():
            session.emit(frame_to_json(unprinted.get_nowait()), None)
