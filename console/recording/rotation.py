"""The automatic recording: parts in the state folder, under a cap on their total size."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from console.recording.recorder import RecordingFile
from console.storage import state_folder
from console.wire.frame import Frame

PARTS_IN_LIMIT = 8
# What a frame's line holds beside its data.
LINE_BYTES = 90
_OWN_NAME = re.compile(r"\d{8}-\d{6}-\d+-part\d+\.jsonl")

StateNotes = Callable[[float], Iterable[Frame]]
"""Given a time, the notes that hold the games' state."""


def recordings_folder() -> Path:
    return state_folder() / "recordings"


def recent_parts() -> list[tuple[Path, os.stat_result]]:
    """The parts that consoles wrote, newest first. Other files in the folder are not ours."""
    found = []
    for path in recordings_folder().glob("*.jsonl"):
        # Another console may be removing it.
        with contextlib.suppress(FileNotFoundError):
            if _OWN_NAME.fullmatch(path.name):
                found.append((path, path.stat()))
    return sorted(found, key=lambda pair: (pair[1].st_mtime_ns, pair[0].name), reverse=True)


class RotatingFiles:
    """A recording in parts, each of which opens alone.

    A later part starts with the open links' lasting notes, and then with each game's state.
    """

    def __init__(self, limit: int, snapshot: Callable[[], StateNotes]) -> None:
        """`snapshot` is called on the loop, and what it returns in the recorder's thread."""
        self.path = recordings_folder()
        self._limit = limit
        self._part_size = limit // PARTS_IN_LIMIT
        self._stem = f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        self._number = 0
        self._file: RecordingFile | None = None
        self._snapshot = snapshot
        self._states: dict[int, StateNotes] = {}
        """By the `seq` of the frame that begins a part."""
        self._room = self._full_at = self._part_size
        self._lasting: dict[str, dict[str, Frame]] = {}

    def plan(self, frame: Frame) -> None:
        """Call on the loop once the models have folded a frame: a part may end with it."""
        self._room -= LINE_BYTES + len(frame.data)
        if self._room <= 0:
            self._states[frame.seq + 1], self._room = self._snapshot(), self._part_size

    def write(self, frames: list[Frame]) -> None:
        for frame in frames:
            state = self._states.pop(frame.seq, None)
            if self._file is None or state:
                self._file = self._begin_part(frame, state)
            self._file.write([frame])
            if frame.meta.get("lasting"):
                self._lasting.setdefault(frame.link, {})[frame.kind] = frame
            elif frame.kind == "closed":
                self._lasting.pop(frame.link, None)
        # The loop can only estimate sizes. And another console may have pruned an idle one's part.
        spent = self._file and (self._file.size >= self._full_at or not self.path.exists())
        if spent and not self._states:
            self._room = 0

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _begin_part(self, first: Frame, state: StateNotes | None) -> RecordingFile:
        self.close()
        notes = [note for kinds in self._lasting.values() for note in kinds.values()]
        notes.sort(key=lambda note: note.seq)
        head = [replace(note, t=first.t, meta={**note.meta, "repeat": True}) for note in notes]
        head += state(first.t) if state else ()
        recordings_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        self._number += 1
        self.path = recordings_folder() / f"{self._stem}-part{self._number:03}.jsonl"
        # The state names frames by number, so they keep the numbers that they had when live.
        file = RecordingFile(self.path, part=self._number, first=max(first.seq - len(head), 0))
        file.write(head)
        self._full_at = file.size + self._part_size
        room = self._limit - self._full_at
        for path, stat in recent_parts():
            if path != self.path and (room := room - stat.st_size) < 0:
                # On Windows, a part that some console has open stays until a later turn.
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    path.unlink()
        return file


def next_part(path: Path) -> Path | None:
    """The part that follows this one, once it has begun."""
    if not _OWN_NAME.fullmatch(path.name):
        return None
    stem, _, number = path.stem.rpartition("part")
    following = path.with_stem(f"{stem}part{int(number) + 1:03}")
    return following if following.exists() else None
