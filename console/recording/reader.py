"""Reads a recording line by line, and says which lines it had to skip."""

import codecs
import os
from collections.abc import Iterator
from pathlib import Path

from console.errors import UsageError
from console.recording.format import decode_frame, decode_header
from console.wire.frame import Frame

MAX_LINE = 128 * 2**20
MAX_HEADER = 2**16
MAX_WARNINGS = 20
MAX_FIRST = 2**48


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
        first = self.header.get("first")
        self.first = self._seq = first if type(first) is int and 0 <= first < MAX_FIRST else 0
        """The number of its first frame."""

    def frames(self, *, growing: bool = False) -> Iterator[tuple[int, Frame]]:
        """Each frame not yet read, with its line's offset. `frame_at` may be called in between.

        In a `growing` file, a last line that is not yet whole is left for the next call.
        """
        self.size = max(os.fstat(self._file.fileno()).st_size, 1)
        if self.size < self.offset:
            raise UsageError(f"{self.path} has changed since it was opened")
        while True:
            start = self._file.seek(self.offset)
            line = self._file.readline(MAX_LINE)
            if not line or (growing and len(line) < MAX_LINE and not line.endswith(b"\n")):
                break
            self.offset += len(line)
            self._line_number += 1
            if len(line) == MAX_LINE:
                self._skip(f"is longer than {MAX_LINE // 2**20} MiB, so reading stopped there")
                break
            try:
                frame = decode_frame(line, self._seq)
            except ValueError as error:
                if not line.isspace():
                    torn = not line.endswith(b"\n")
                    self._skip("is cut short; skipped" if torn else f"is skipped: {error}")
                continue
            self._seq += 1
            yield start, frame
        if self._skipped > MAX_WARNINGS and not growing:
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
