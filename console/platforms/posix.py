"""Linux, WSL and macOS. `windows.py` has the same names; what they mean is said here."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
import re
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import termios
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from console.platforms import watcher

# Every start imports this module, and --help need not wait for asyncio.
if TYPE_CHECKING:
    import asyncio

assert sys.platform != "win32"

DRAFT_FOLDER_MODE = 0o700
ARGUMENTS_TAKE_ANY_TEXT = True
"""Whether a long text from outside reaches any program unharmed as one argument."""
VIEWER = "open" if sys.platform == "darwin" else "xdg-open"
VIEWER_SECONDS = 2
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Above the 256 KiB that asyncio takes for each read, which must stay cheap.
_LARGE_BLOCK = 2**19
HELPER_SECONDS = 5
MACOS_CERTIFICATES = "/etc/ssl/cert.pem"
_EXIT_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGINT)

# Processes


def on_exit_signal(loop: asyncio.AbstractEventLoop, handle: Callable[[int], object]) -> None:
    """Call `handle` with the number of any signal that asks this process to end."""
    for number in _EXIT_SIGNALS:
        loop.add_signal_handler(number, handle, number)


def split_words(command: str) -> list[str]:
    """The words of a command line. Raises `ValueError` for an open quote."""
    return shlex.split(command)


async def start_process(
    protocol: asyncio.SubprocessProtocol,
    argv: Sequence[str],
    cwd: Path | None,
    env: Mapping[str, str] | None,
) -> None:
    """Start a child apart from our terminal. The protocol must then make its `ProcessGroup`."""
    import asyncio

    _watcher()
    await asyncio.get_running_loop().subprocess_exec(
        lambda: protocol, *argv, cwd=cwd, env=env, start_new_session=True
    )


class ProcessGroup:
    """A child and all that it starts. They end when this process does, however that ends."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        _tell_watcher(f"+{pid}")

    def ask_to_end(self) -> None:
        watcher.signal_group(self._pid, signal.SIGTERM)

    def kill(self) -> None:
        watcher.signal_group(self._pid, signal.SIGKILL)

    def close(self) -> None:
        """Kill what is left, and forget the group."""
        self.kill()
        _tell_watcher(f"-{self._pid}")


@functools.cache
def _watcher() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", watcher.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    )


def _tell_watcher(line: str) -> None:
    pipe = _watcher().stdin
    assert pipe
    with contextlib.suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


# Named pipes and sockets


def prepare_sockets() -> None:
    """Correct asyncio, before a loop runs. Here it needs nothing."""


def pipe_path(name: str) -> Path:
    """Where .NET puts the pipe of this name: here, a Unix socket."""
    return Path(os.environ.get("TMPDIR") or "/tmp", f"CoreFxPipe_{name}")


def is_pipe_path(text: str) -> bool:
    """Whether this is a pipe's whole path, and not just its name."""
    return text.startswith("/")


async def connect_pipe(protocol: asyncio.Protocol, path: Path) -> None:
    import asyncio

    await asyncio.get_running_loop().create_unix_connection(lambda: protocol, str(path))


async def serve_pipe(
    talk: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]], path: Path
) -> Callable[[], None]:
    """Listen on a pipe, and return the function that stops listening."""
    import asyncio

    return (await asyncio.start_unix_server(talk, path)).close


def remove_pipe(path: Path) -> None:
    """Clear away what a server has left of its pipe."""
    with contextlib.suppress(OSError):
        path.unlink()


def send_at_once(transport: asyncio.BaseTransport) -> None:
    """Turn Nagle's algorithm off. Here asyncio has done so."""


def acknowledge_at_once(connection: socket.socket) -> None:
    """Send the TCP acknowledgement that is being held back. Only Linux can."""
    if sys.platform == "linux":
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def describe_error(error: OSError) -> str:
    """The system's words for an error that has a number."""
    return os.strerror(error.errno or 0).lower()


def certificate_file() -> str | None:
    """The issuers to trust, if Python knows none: python.org's build for macOS has no store."""
    import ssl

    usual = ssl.get_default_verify_paths()
    if usual.cafile or usual.capath or not Path(MACOS_CERTIFICATES).is_file():
        return None
    return MACOS_CERTIFICATES


# The standard streams and the terminal


def prepare_streams() -> None:
    """Set the encoding of stdout and stderr. Here the locale has done so."""


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty()


def same_file(one: int, other: int) -> bool:
    return os.path.sameopenfile(one, other)


def stdin_for_thread() -> int:
    """A descriptor of standard input on which a thread may wait for ever."""
    return 0


def write(descriptor: int, data: bytes | memoryview) -> int:
    """Write some of the bytes, past any buffer."""
    return os.write(descriptor, data)


def is_reader_gone(error: OSError) -> bool:
    """Whether a write failed because the pipe's other end is closed."""
    return isinstance(error, BrokenPipeError)


def cell_pixels() -> tuple[int, int] | None:
    """The width and height of a cell of the terminal, if it tells."""
    try:
        size = fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
    except OSError:
        return None
    rows, columns, width, height = struct.unpack("4H", size)
    tells = 0 < columns <= width and 0 < rows <= height
    return (width // columns, height // rows) if tells else None


def copy_without_terminal(text: str) -> bool:
    """Fill the clipboard if the terminal will not: Terminal.app ignores OSC 52. Blocks.

    False if it is left to the terminal. Raises `OSError`.
    """
    if os.environ.get("TERM_PROGRAM") != "Apple_Terminal":
        return False
    _run_helper(["pbcopy"], text, {**os.environ, "LC_ALL": "en_US.UTF-8"})
    return True


def _run_helper(argv: list[str], text: str = "", env: Mapping[str, str] | None = None) -> str:
    try:
        return subprocess.run(
            argv,
            input=text,
            env=env,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=HELPER_SECONDS,
            check=True,
        ).stdout
    except (subprocess.SubprocessError, ValueError):
        raise OSError(0, f"{argv[0]} failed") from None


def return_freed_memory() -> None:
    """Give free pages back to the system, and from now on large blocks as soon as they are freed.

    glibc would keep as much as each thread has ever used at once: 25 MB of pictures and their JSON.
    """
    with contextlib.suppress(ImportError, AttributeError):  # No ctypes, or no glibc.
        import ctypes

        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK)
        libc.malloc_trim(0)


# Files


def chosen_folder(variable: str) -> Path | None:
    """The folder in an `XDG_` variable that platformdirs does not read by itself."""
    return None


def is_device_name(name: str) -> bool:
    """Whether a file of this name would be a device, in whichever folder."""
    return False


def replace_file(draft: Path, target: Path) -> None:
    draft.replace(target)


def local_path(text: str) -> Path:
    """A path that a child has named. Under WSL that may be a Windows program. Blocks."""
    if not shutil.which("wslpath"):
        return Path(text)
    if not re.match(r"[A-Za-z]:[\\/]|\\\\", text):
        return Path(text.replace("\\", "/"))
    return Path(_run_helper(["wslpath", "-u", text]).removesuffix("\n"))


def view_file(path: Path) -> None:
    """Start the system's viewer, which outlives the console. Blocks, and raises `OSError`."""
    quiet = subprocess.DEVNULL
    try:
        viewer = subprocess.Popen(
            [VIEWER, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        failed = viewer.wait(VIEWER_SECONDS) != 0
    except subprocess.TimeoutExpired:
        failed = False
    except OSError:
        failed = True
    if failed:
        raise OSError(0, f"{VIEWER} could not open a viewer")
