"""The user's folders, and files that are read whole, and written whole or not at all."""

import codecs
import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from console.errors import UsageError
from console.platforms import native

APP = "quarterdeck"
MAX_FILE_BYTES = 16 * 2**20
LOCK_SECONDS = 10


def settings_folder() -> Path:
    """Where the things that a person writes or saves live: settings, rosters, themes."""
    chosen = native.chosen_folder("XDG_CONFIG_HOME")
    return chosen / APP if chosen else platformdirs.user_config_path(APP, appauthor=False)


def state_folder() -> Path:
    """Where the things that the console keeps by itself live: recordings, the fault log."""
    chosen = native.chosen_folder("XDG_STATE_HOME")
    return chosen / APP if chosen else platformdirs.user_state_path(APP, appauthor=False)


def user_path(text: str) -> Path:
    """A path typed on the `:` line or in a dialog, where no shell expands `~`."""
    if "\0" in text or not text.strip():
        raise UsageError(f"{text!r} is not a file name")
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111 (pathlib's raises on ~nobody)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A UTF-8 file's text, without its BOM and with LF line ends. Blocks: use a thread."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise UsageError(f"cannot read {path}: it is larger than {limit / 2**20:g} MiB")
    return text


def write_new(path: Path, content: str | bytes) -> None:
    """Write a file whole, never over an existing one. Blocks, and raises `UsageError`."""
    with whole_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_over(path: Path, content: str | bytes) -> None:
    """Write a file whole, or leave the earlier one as it was. Blocks, and raises `UsageError`."""
    with whole_file(path, replace=True) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def make_folder(path: Path) -> None:
    """Make a folder and its parents, unless they exist. Raises `UsageError`."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {path}: {error.strerror}") from None


def check_writable(path: Path, *, replace: bool = False) -> None:
    """Raise now the `UsageError` that writing `path` after a long run is sure to raise."""
    with _naming_errors(path):
        _check_target(path, replace)
        if not _is_stream(path):
            with _draft_beside(path.resolve()) as draft:
                draft.touch()


@contextmanager
def whole_file(path: Path, *, replace: bool = False, private: bool = False) -> Iterator[BinaryIO]:
    """A draft that becomes `path` when the block ends well, and otherwise leaves no trace.

    With `replace`, an earlier file gives way and passes on its mode, and a link is followed.
    A new `private` file is its owner's alone. Any `OSError` becomes a `UsageError`.
    """
    with _naming_errors(path):
        _check_target(path, replace)
        if _is_stream(path):
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        with _draft_beside(target) as draft:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if replace and target.exists():
                shutil.copymode(target, draft)
            elif private:
                draft.chmod(0o600)
            if replace:
                native.replace_file(draft, target)
            else:
                _rename_to_new(draft, target)


def update_text(path: Path, change: Callable[[str], str]) -> None:
    """Replace a file with `change(its text)`, whole and under a lock. Blocks: use a thread.

    A missing file reads as empty. `change` sees and gives LF line ends, and the file keeps its
    own, and its BOM. Two consoles at once each see the other's change.
    """
    from filelock import FileLock, Timeout

    with _naming_errors(path):
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS):
                text, before = (read_text(path), path.read_bytes()) if path.exists() else ("", b"")
                text = change(text)
                if b"\r\n" in before:
                    text = text.replace("\n", "\r\n")
                with whole_file(path, replace=True, private=True) as file:
                    bom = before.startswith(codecs.BOM_UTF8)
                    file.write(text.encode("utf-8-sig" if bom else "utf-8"))
        except Timeout:
            raise UsageError(f"cannot write {path}: another program holds its lock") from None


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    # On Windows, `tempfile` takes a folder that refuses it for a name in use, and tries for ever.
    folder = target.parent / f".draft-{os.urandom(6).hex()}"
    folder.mkdir(native.DRAFT_FOLDER_MODE)
    try:
        yield folder / "draft"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from None


def _check_target(path: Path, replace: bool) -> None:
    if not replace and os.path.lexists(path):
        raise UsageError(f"{path} exists; choose another name")
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/stdout, which a rename would destroy."""
    return path.exists() and not path.is_file()


def _rename_to_new(draft: Path, path: Path) -> None:
    try:
        # Unlike a rename, this fails if another program has taken the name meanwhile.
        path.hardlink_to(draft)
    except OSError:
        _check_target(path, replace=False)
        # Some file systems have no hard links.
        draft.rename(path)
