"""Reads a recording line by line, and says which lines it had to skip."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from console.errors import UsageError
from console.recording.format import decode_frame, decode_header
from console.wire.frame import Frame

MAX_LINE = 128 * 2**20
MAX_HEADER = 2**16
MAX_WARNINGS = 20


class Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.warnings: list[str] = []
        self._skipped = 0
        self._line_number = 0
        if not path.is_file():
            why = "it is not a regular file" if path.exists() else "there is no such file"
            raise UsageError(f"cannot open {path}: {why}")
        try:
            self._file = path.open("rb", buffering=2**16)
        except OSError as error:
            raise UsageError(f"cannot open {path}: {error.strerror}") from None
        try:
            self.size = path.stat().st_size
            self.header = decode_header(self._first_line(), str(path))
        except UsageError:
            self.close()
            raise
        self.offset = self._file.tell()

    def frames(self) -> Iterator[tuple[int, Frame]]:
        """Each frame with the offset of its line. `frame_at` may be called in between."""
        seq = 0
        while True:
            start = self._file.seek(self.offset)
            line = self._file.readline(MAX_LINE)
            if not line:
                break
            self.offset += len(line)
            self._line_number += 1
            if len(line) == MAX_LINE:
                self._skip(f"is longer than {MAX_LINE // 2**20} MiB, so reading stopped there")
                break
            try:
                frame = decode_frame(line, seq)
            except ValueError as error:
                if not line.isspace():
                    torn = not line.endswith(b"\n")
                    self._skip("is cut short; skipped" if torn else f"is skipped: {error}")
                continue
            yield start, frame
            seq += 1
        if self._skipped > MAX_WARNINGS:
            self.warnings.append(f"{self.path}: {self._skipped} lines in all were skipped")

    def frame_at(self, offset: int, seq: int) -> Frame:
        self._file.seek(offset)
        try:
            return decode_frame(self._file.readline(MAX_LINE), seq)
        except ValueError:
            raise UsageError(f"{self.path} has changed since it was opened") from None

    def close(self) -> None:
        self._file.close()

    def _first_line(self) -> bytes:
        while True:
            self._line_number += 1
            line = self._file.readline(MAX_HEADER).removeprefix(codecs.BOM_UTF8)
            if not line.isspace():
                return line

    def _skip(self, why: str) -> None:
        self._skipped += 1
        if self._skipped <= MAX_WARNINGS:
            self.warnings.append(f"{self.path}: line {self._line_number} {why}")
