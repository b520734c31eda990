import os

import pytest

from console import internal_errors
from console.platforms import native

# The tests start hundreds of processes, and each would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
native.prepare_sockets()


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own settings and state."""
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CONFIG", "STATE", "DATA", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    # With TERM_PROGRAM, a test of copying could fill the real clipboard.
    for name in ("NO_COLOR", "TERM_PROGRAM", "STY", "TMUX"):
        monkeypatch.delenv(name, raising=False)
    # Colours and hints follow the terminal, and the one that runs the tests may be any.
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLORTERM", "truecolor")


@pytest.fixture
def posix_shell(monkeypatch):
    """Commands are copied for a POSIX shell, on Windows as they are in Git Bash."""
    monkeypatch.setenv("MSYSTEM", "MINGW64")


@pytest.fixture(autouse=True)
def no_contained_fault():
    """The console survives its own bugs, but a test must not. One that means to, clears them."""
    internal_errors.recent.clear()
    yield
    assert not internal_errors.recent, "\n".join(internal_errors.recent)
