"""The one way that an output is opened: whole or not at all, and over nothing but its own kind."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from console.errors import UsageError
from console.platforms import native

START_BYTES = 4096


class FileKind(NamedTuple):
    """A kind of file that an output may replace."""

    noun: str
    start: bytes
    """A pattern for its first bytes."""


JUNIT = FileKind("a JUnit file", rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<testsuites?[\s>/]")
REPORT = FileKind(
    "a report of ours", rb'<!doctype html>\n<html lang="en">\n(<meta [^>]*>\n){3}<title>Mythril: '
)
PICTURE = FileKind("a PNG picture", rb"\x89PNG\r\n")
"""Only for a path in a folder that is ours, or that the user gave for the purpose."""
OUR_OWN = FileKind("our own", rb"")
"""Only for a path that we chose, such as a cache's, or a file that was just read to be changed."""


def write_output(path: Path, content: str | bytes, replaces: FileKind | None = None) -> None:
    """Write a file whole. Blocks, and raises `UsageError`."""
    with open_output(path, replaces) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def open_output(
    path: Path, replaces: FileKind | None = None, *, private: bool = False, growing: bool = False
) -> Iterator[BinaryIO]:
    """A draft that becomes `path` when the block ends well, and otherwise leaves no trace.

    An earlier file gives way only if it is of the kind that `replaces` names. It passes on its
    mode, and a link is followed. A new `private` file is its owner's alone. A `growing` file is
    new, and is written in place so that it can be read meanwhile. `OSError` becomes `UsageError`.
    """
    with naming_errors(path):
        _check_target(path, replaces)
        if growing or _is_stream(path):
            opener = partial(os.open, mode=0o600 if private else 0o666)
            with open(path, "xb" if growing else "wb", 2**16, opener=opener) as file:
                yield file
            return
        target = path.resolve()
        with _draft_beside(target) as draft:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _check_target(path, replaces)
            if target.exists():
                shutil.copymode(target, draft)
            elif private:
                draft.chmod(0o600)
            if replaces:
                native.replace_file(draft, target)
            else:
                _rename_to_new(draft, target)


def check_output(path: Path, replaces: FileKind | None = None) -> None:
    """Raise now the `UsageError` that writing `path` after a long run is sure to raise."""
    with naming_errors(path):
        _check_target(path, replaces)
        if not _is_stream(path):
            with _draft_beside(path.resolve()) as draft:
                draft.touch()


def clear_report(path: Path, kind: FileKind) -> None:
    """Make room for a report, so that the last run's cannot pass for this one's."""
    make_folder(path.parent)
    check_output(path, kind)
    if not _is_stream(path):
        with naming_errors(path), suppress(FileNotFoundError):
            path.resolve().unlink()


def make_folder(path: Path) -> None:
    """Make a folder and its parents, unless they exist. Raises `UsageError`."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {path}: {error.strerror}") from None


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    # On Windows, `tempfile` takes a folder that refuses it for a name in use, and tries for ever.
    folder = target.parent / f".draft-{os.urandom(6).hex()}"
    folder.mkdir(native.DRAFT_FOLDER_MODE)
    try:
        yield folder / "draft"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_target(path: Path, replaces: FileKind | None) -> None:
    if not replaces and os.path.lexists(path):
        raise UsageError(f"{path} exists, and is never overwritten; choose another name")
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    if replaces and path.is_file():
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        # An empty file, such as `mktemp` makes, has nothing to lose.
        if start and not re.match(replaces.start, start):
            raise UsageError(f"{path} exists and is not {replaces.noun}; choose another name")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/stdout, which a rename would destroy."""
    return path.exists() and not path.is_file()


def _rename_to_new(draft: Path, path: Path) -> None:
    try:
        # Unlike a rename, this fails if another program has taken the name meanwhile.
        path.hardlink_to(draft)
    except OSError:
        _check_target(path, None)
        # Some file systems have no hard links.
        draft.rename(path)
