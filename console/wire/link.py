"""A named source of frames: one connection, or a pane's own notes."""

import asyncio
from collections.abc import Callable
from typing import Any

from console.errors import LinkError
from console.wire.frame import Direction, Frame
from console.wire.journal import Journal

OnFrame = Callable[[Frame], object]


class Link:
    """A source of frames. Each goes to the journal, then to `on_frame`, so both see one order.

    The links' own notes are `connected` (with `target`), `closed` (with `failed`, false when we
    closed it) and `unreachable`; each says why in its text.
    """

    def __init__(
        self, journal: Journal, system: str, label: str = "", on_frame: OnFrame | None = None
    ) -> None:
        self.journal = journal
        self.system = system
        self.name = journal.name_link(label or system)
        self.on_frame = on_frame
        self.reason = ""
        """Why the link closed."""
        self._ended = asyncio.Event()

    @property
    def closed(self) -> bool:
        return self._ended.is_set()

    def record(self, direction: Direction, data: bytes, **meta: Any) -> Frame:
        frame = self.journal.add(self.system, self.name, direction, data, meta)
        if self.on_frame:
            self.on_frame(frame)
        return frame

    def note(self, kind: str, text: str = "", /, *, lasting: bool = False, **facts: Any) -> Frame:
        """Record a local fact. Facts are JSON values (lists, never tuples or sets).

        The latest `lasting` note of each kind is repeated, with `repeat` set, at the head of
        every later part of a recording while this link is open.
        """
        if lasting:
            facts["lasting"] = True
        return self.record("note", text.encode("utf-8", "replace"), kind=kind, **facts)

    def mark_connected(self, target: str, **facts: Any) -> None:
        self.note("connected", f"connected to {target}", lasting=True, target=target, **facts)

    def unreachable(self, target: object, why: str, kind: type[LinkError] = LinkError) -> LinkError:
        """Note that connecting failed, and return the error to raise."""
        self.reason = f"cannot connect to {target}: {why}"
        self.note("unreachable", self.reason, target=str(target))
        return kind(self.reason)

    def mark_closed(self, reason: str, *, failed: bool, **facts: Any) -> None:
        if not self.closed:
            self.reason = reason
            self._ended.set()
            self.note("closed", reason, failed=failed, **facts)

    async def wait_closed(self) -> str:
        """Wait for the link to end, and return why it did."""
        await self._ended.wait()
        return self.reason
