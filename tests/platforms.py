"""What a test needs of the operating system, and the mark that skips it where that is missing."""

import ctypes
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

only_windows = pytest.mark.skipif(not WINDOWS, reason="it is about Windows")
needs_signals = pytest.mark.skipif(WINDOWS, reason="needs a Unix signal")


def only_unix(what):
    return pytest.mark.skipif(WINDOWS, reason=f"needs {what}, which only Unix has")


def is_running(pid):
    if WINDOWS:
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(pid))
        except OSError:
            return False
        try:
            return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(process)
    if sys.platform == "linux":
        try:
            return ") Z " not in Path("/proc", str(pid), "stat").read_text()
        except OSError:
            return False
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def wrapper(path, command):
    """A script that runs `command` with its own arguments added. On Windows it is a .cmd file."""
    if WINDOWS:
        path = path.with_suffix(".cmd")
        path.write_text(f"@{subprocess.list2cmdline(shlex.split(command))} %*\n")
    else:
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o700)
    return path


def only_on_path(monkeypatch, folder):
    """No program but those in `folder` can be found. Python on Windows finds its DLLs by PATH."""
    own = [each for each in os.get_exec_path() if WINDOWS and each.startswith(sys.base_prefix)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *own]))
