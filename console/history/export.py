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
from console.wire.frame import Frame

BATCH = 1000


class Excerpt:
    """Gives each frame of an excerpt, in order, the mark that it had in the whole."""

    def __init__(self, source: Source) -> None:
        self._source, self._count = source, 0
        self._requests: dict[int, int] = {}

    def marked(self, frame: Frame) -> Frame:
        if frame.dir == "tx":
            self._requests[frame.seq] = self._count
        self._count += 1
        mark = stored_mark(self._source.mark(frame.seq), self._requests)
        return msgspec.structs.replace(frame, meta={**frame.meta, **mark})


async def export_frames(source: Source, chosen: Sequence[int], path: Path) -> None:
    """Write a new file, whole or not at all. Raises `UsageError`."""
    excerpt = Excerpt(source)
    batch = [encode_header(excerpt=True)]
    with ExitStack() as stack:
        file = await asyncio.to_thread(stack.enter_context, open_output(path, private=True))
        async for seq in in_slices(chosen):
            batch.append(encode_frame(excerpt.marked(source.frame(seq))))
            if len(batch) == BATCH:
                await asyncio.to_thread(file.writelines, batch)
                batch = []
        await asyncio.to_thread(file.writelines, batch)
        await asyncio.to_thread(stack.pop_all().close)
