"""Saves some of a source's frames as a recording of their own."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import msgspec

from console.errors import UsageError
from console.history.recorded_source import stored_mark
from console.history.source import Source, in_slices
from console.recording.recorder import create_recording

BATCH = 1000


async def export_frames(source: Source, chosen: Sequence[int], path: Path) -> None:
    file = await asyncio.to_thread(create_recording, path, excerpt=True)
    requests: dict[int, int] = {}
    batch = []
    try:
        async for number, seq in in_slices(enumerate(chosen)):
            frame = source.frame(seq)
            if frame.dir == "tx":
                requests[seq] = number
            meta = {**frame.meta, **stored_mark(source.mark(seq), requests)}
            batch.append(msgspec.structs.replace(frame, meta=meta))
            if len(batch) == BATCH:
                await asyncio.to_thread(file.write, batch)
                batch = []
        await asyncio.to_thread(file.write, batch)
        await asyncio.to_thread(file.close)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
