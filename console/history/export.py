"""Saves some of a source's frames as a recording of their own."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec

from console.history.recorded_source import stored_mark
from console.history.source import Source, in_slices
from console.output_files import open_output
from console.recording.format import encode_frame, encode_header

BATCH = 1000


async def export_frames(source: Source, chosen: Sequence[int], path: Path) -> None:
    """Write a new file, whole or not at all. Raises `UsageError`."""
    requests: dict[int, int] = {}
    batch = [encode_header(excerpt=True)]
    with ExitStack() as stack:
        file = await asyncio.to_thread(stack.enter_context, open_output(path, private=True))
        async for number, seq in in_slices(enumerate(chosen)):
            frame = source.frame(seq)
            if frame.dir == "tx":
                requests[seq] = number
            meta = {**frame.meta, **stored_mark(source.mark(seq), requests)}
            batch.append(encode_frame(msgspec.structs.replace(frame, meta=meta)))
            if len(batch) == BATCH:
                await asyncio.to_thread(file.writelines, batch)
                batch = []
        await asyncio.to_thread(file.writelines, batch)
        await asyncio.to_thread(stack.pop_all().close)
