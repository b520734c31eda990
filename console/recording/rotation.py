"""The automatic recording: parts in the state folder, under a cap on their total size."""

import contextlib
import os
import re
from datetime import datetime
from pathlib import Path

import msgspec

from console.recording.recorder import RecordingFile
from console.storage import state_folder
from console.wire.frame import Frame

PARTS_IN_LIMIT = 8
_OWN_NAME = re.compile(r"\d{8}-\d{6}-\d+-part\d+\.jsonl")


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
    """A recording in parts. Each starts with the open links' lasting notes, so it opens alone."""

    def __init__(self, limit: int) -> None:
        self.path = recordings_folder()
        self._limit = limit
        self._part_size = limit // PARTS_IN_LIMIT
        self._stem = f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        self._number = 0
        self._file: RecordingFile | None = None
        self._lasting: dict[str, dict[str, Frame]] = {}

    def write(self, frames: list[Frame]) -> None:
        # Another console's pruning may have removed the part of one that was idle.
        if self._file and not self.path.exists():
            self.close()
        for frame in frames:
            if self._file is None or self._file.size >= self._part_size:
                self._file = self._begin_part(frame.t)
            self._file.write([frame])
            if frame.meta.get("lasting"):
                self._lasting.setdefault(frame.link, {})[frame.kind] = frame
            elif frame.kind == "closed":
                self._lasting.pop(frame.link, None)

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _begin_part(self, t: float) -> RecordingFile:
        self.close()
        folder = recordings_folder()
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        room = self._limit - self._part_size
        for path, stat in recent_parts():
            room -= stat.st_size
            if room < 0:
                path.unlink(missing_ok=True)
        self._number += 1
        self.path = folder / f"{self._stem}-part{self._number:03}.jsonl"
        file = RecordingFile(self.path, part=self._number)
        notes = [note for kinds in self._lasting.values() for note in kinds.values()]
        notes.sort(key=lambda note: note.seq)
        file.write(
            [msgspec.structs.replace(n, t=t, meta={**n.meta, "repeat": True}) for n in notes]
        )
        return file
