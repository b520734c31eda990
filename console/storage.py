"""The user's folders, and files that are read and replaced whole."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from console.errors import UsageError

APP = "quarterdeck"
MAX_FILE_BYTES = 16 * 2**20
LOCK_SECONDS = 10


def settings_folder() -> Path:
    """Where the things that a person writes or saves live: settings, rosters, themes."""
    return platformdirs.user_config_path(APP, appauthor=False)


def state_folder() -> Path:
    """Where the things that the console keeps by itself live: recordings, the fault log."""
    return platformdirs.user_state_path(APP, appauthor=False)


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
    """Save an export under a name that the user chose, never over an existing file."""
    try:
        with path.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except FileExistsError:
        raise UsageError(f"{path} exists; choose another name") from None
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def update_text(path: Path, change: Callable[[str], str]) -> None:
    """Replace a file with `change(its text)`, atomically and under a lock. Blocks: use a thread.

    A missing file reads as empty. Two consoles at once each see the other's change.
    """
    from filelock import FileLock, Timeout

    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS):
            text = change(read_text(path) if path.exists() else "")
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                with draft.open("w", encoding="utf-8") as file:
                    file.write(text)
                    file.flush()
                    os.fsync(file.fileno())
                if path.exists():
                    shutil.copymode(path, draft)
                else:
                    draft.chmod(0o600)
                draft.replace(path)
    except Timeout:
        raise UsageError(f"cannot write {path}: another program holds its lock") from None
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
