"""The user's folders, and text files that are read or changed whole."""

import codecs
import io
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from console.errors import UsageError
from console.output_files import OUR_OWN, naming_errors, open_output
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
    """A UTF-8 file's text, as `decode_text` gives it. Blocks: use a thread."""
    try:
        with path.open("rb") as file:
            return decode_text(file.read(limit + 1), str(path), limit)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def decode_text(data: bytes, name: str, limit: int = MAX_FILE_BYTES) -> str:
    """UTF-8 as text, without its BOM and with LF line ends. Raises `UsageError`."""
    if len(data) > limit:
        raise UsageError(f"cannot read {name}: it is larger than {limit / 2**20:g} MiB")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise UsageError(f"cannot read {name}: it is not UTF-8 text; save it as UTF-8") from None


def update_text(path: Path, change: Callable[[str], str]) -> None:
    """Replace a file with `change(its text)`, whole and under a lock. Blocks: use a thread.

    A missing file reads as empty. `change` sees and gives LF line ends, and the file keeps its
    own, and its BOM. Two consoles at once each see the other's change.
    """
    from filelock import FileLock, Timeout

    with naming_errors(path):
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS):
                text, before = (read_text(path), path.read_bytes()) if path.exists() else ("", b"")
                text = change(text)
                if b"\r\n" in before:
                    text = text.replace("\n", "\r\n")
                with open_output(path, OUR_OWN, private=True) as file:
                    bom = before.startswith(codecs.BOM_UTF8)
                    file.write(text.encode("utf-8-sig" if bom else "utf-8"))
        except Timeout:
            raise UsageError(f"cannot write {path}: another program holds its lock") from None
