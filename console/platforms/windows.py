"""Windows. `posix.py` has the same names, and says what each means."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import functools
import io
import msvcrt
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from ctypes import wintypes
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

# Every start imports this module, and --help need not wait for asyncio.
if TYPE_CHECKING:
    import asyncio

assert sys.platform == "win32"

# A folder of mode 0o700 would pass its owner-only rights to the file that is moved out of it.
DRAFT_FOLDER_MODE = 0o777
# A command line is short, and cmd.exe reads that of a .cmd file, such as npm installs, as code.
ARGUMENTS_TAKE_ANY_TEXT = False
REPLACE_SECONDS = 2.0
KILLED_STATUS = 1
_PIPES = "\\\\.\\pipe\\"
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.I)
_CREATE_SUSPENDED = 0x4
_PROCESS_RIGHTS = 0x1 | 0x100 | 0x800  # Terminate, set quota, and suspend or resume.
_EXTENDED_LIMITS = 9
_KILL_ON_JOB_CLOSE = 0x2000
_FIRST_EXCEPTION_STATUS = 0x80000000
_FIRST_SOCKET_ERROR = 10000
_ERROR_WORDS = {
    64: "connection reset by peer",
    121: "connection timed out",
    10048: "address already in use",
    10049: "cannot assign requested address",
    10054: "connection reset by peer",
}
_EXCEPTION_WORDS = {
    0xC0000005: "access violation",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    0xE0434352: "unhandled .NET exception",
}

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = [
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    ]


# Processes


def on_exit_signal(loop: asyncio.AbstractEventLoop, handle: Callable[[int], object]) -> None:
    def pass_on(number: int, frame: object) -> None:
        if loop.is_closed():
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(handle, number)

    for number in (signal.SIGINT, signal.SIGBREAK, signal.SIGTERM):
        signal.signal(number, pass_on)


def split_words(command: str) -> list[str]:
    """Both kinds of quote group words, and a backslash is only a backslash."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


async def start_process(
    protocol: asyncio.SubprocessProtocol,
    argv: Sequence[str],
    cwd: Path | None,
    env: Mapping[str, str] | None,
) -> None:
    """Start a child suspended, so that it can start nothing before it is in its job."""
    import asyncio

    program = argv[0]
    # By itself, Windows would look in our folder instead of the child's, and for an .exe only.
    if cwd and Path(program).name != program:
        program = str(cwd.absolute() / program)
    await asyncio.get_running_loop().subprocess_exec(
        lambda: protocol,
        shutil.which(program) or program,
        *argv[1:],
        cwd=cwd,
        env=env,
        creationflags=subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED,
    )


class ProcessGroup:
    """A Job Object. Windows ends its processes when its one handle, which we hold, is closed."""

    def __init__(self, pid: int) -> None:
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        process = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_RIGHTS, False, pid))
        if _kernel.SetInformationJobObject(
            self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        ) and _kernel.AssignProcessToJobObject(self._job, process):
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
        else:
            # A child that could outlive us is not run.
            _kernel.TerminateProcess(process, KILLED_STATUS)
        _kernel.CloseHandle(process)

    def ask_to_end(self) -> None:
        """There is no way to ask a program that does not share our console."""
        self.kill()

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, KILLED_STATUS)

    def close(self) -> None:
        self.kill()
        _kernel.CloseHandle(self._job)
        self._job = wintypes.HANDLE()


def describe_exit(status: int) -> str:
    if status < _FIRST_EXCEPTION_STATUS:
        return f"exited with status {status}"
    words = _EXCEPTION_WORDS.get(status)
    return f"exited with status 0x{status:08X}" + (f" ({words})" if words else "")


# Named pipes and sockets


def prepare_sockets() -> None:
    from console.platforms import proactor

    proactor.correct()


def pipe_path(name: str) -> Path:
    return Path(_PIPES + name)


def is_pipe_path(text: str) -> bool:
    return text.lower().startswith(_PIPES)


async def connect_pipe(protocol: asyncio.Protocol, path: Path) -> None:
    import asyncio

    loop: Any = asyncio.get_running_loop()
    await loop.create_pipe_connection(lambda: protocol, str(path))
    # Unlike its kin for sockets, that returns a turn before `connection_made` is called.
    await asyncio.sleep(0)


async def serve_pipe(
    talk: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]], path: Path
) -> Callable[[], None]:
    import asyncio

    loop: Any = asyncio.get_running_loop()
    (server,) = await loop.start_serving_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), talk), str(path)
    )
    stop: Callable[[], None] = server.close
    return stop


def remove_pipe(path: Path) -> None:
    """A pipe goes with its server."""


def send_at_once(transport: asyncio.BaseTransport) -> None:
    """asyncio does so only for a socket that names TCP as its protocol, and here none does."""
    if connection := transport.get_extra_info("socket"):
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def acknowledge_at_once(connection: socket.socket) -> None:
    """Only Linux can."""


def describe_error(error: OSError) -> str:
    number = error.winerror or error.errno or 0
    if not error.winerror and number < _FIRST_SOCKET_ERROR:
        return os.strerror(number).lower()
    return _ERROR_WORDS.get(number) or ctypes.FormatError(number).rstrip(".").lower()


def certificate_file() -> str | None:
    """Python reads the system's store."""
    return None


# The standard streams and the terminal


def prepare_streams() -> None:
    """A pipe or a file gets UTF-8, as the console does, and not the ANSI code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def is_terminal(stream: TextIO) -> bool:
    """`isatty` is true of NUL too."""
    mode = ctypes.byref(wintypes.DWORD())
    return stream.isatty() and bool(_kernel.GetConsoleMode(_handle(stream.fileno()), mode))


def same_file(one: int, other: int) -> bool:
    """`sameopenfile` takes any two pipes for one."""
    return bool(ctypes.WinDLL("kernelbase").CompareObjectHandles(_handle(one), _handle(other)))


def _handle(descriptor: int) -> wintypes.HANDLE:
    return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))


@functools.cache
def stdin_for_thread() -> int:
    """A DLL that is loading may look at stdin, and would wait for the read. So it gets NUL."""
    own = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return own


def write(descriptor: int, data: bytes | memoryview) -> int:
    # Unlike `os.write`, this gives a console UTF-16, whatever its code page is.
    with open(descriptor, "wb", buffering=0, closefd=False) as file:
        return file.write(data)


def is_reader_gone(error: OSError) -> bool:
    return error.errno in (errno.EPIPE, errno.EINVAL)


def cell_pixels() -> tuple[int, int] | None:
    """Windows Terminal scales a sixel picture as if every cell had this size."""
    return (10, 20) if "WT_SESSION" in os.environ else None


def copy_without_terminal(text: str) -> bool:
    return False


def return_freed_memory() -> None:
    """Windows does so by itself."""


# Files


def chosen_folder(variable: str) -> Path | None:
    folder = Path(os.environ.get(variable, ""))
    return folder if folder.is_absolute() else None


def is_device_name(name: str) -> bool:
    return bool(_DEVICE.fullmatch(name))


def replace_file(draft: Path, target: Path) -> None:
    """A file that is open cannot be replaced, so wait for a reader or a virus scanner."""
    deadline = time.monotonic() + REPLACE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.02)
    raise PermissionError(errno.EACCES, "another program has it open")


def local_path(text: str) -> Path:
    return Path(text)


def view_file(path: Path) -> None:
    try:
        os.startfile(path)
    except OSError:
        raise OSError(0, "Windows could not open a viewer") from None
