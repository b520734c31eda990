import os
import re
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from console.errors import UsageError
from console.output_files import OUR_OWN, check_output, open_output, write_output
from console.storage import update_text
from tests.platforms import (
    only_unix,
)


@contextmanager
def disk_with_room_for(size):
    """No file of this process can grow past `size` bytes."""
    resource = pytest.importorskip("resource", reason="a full disk is made with SIGXFSZ")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        # Python would keep a cut-off .pyc, which breaks every later import of its module.
        with (
            mock.patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"),
            mock.patch.object(sys, "dont_write_bytecode", True),
        ):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_new_file_that_does_not_fit_leaves_nothing_to_block_the_retry(tmp_path):
    path = tmp_path / "new"
    with (
        pytest.raises(UsageError, match=re.escape(f"cannot write {path}")),
        disk_with_room_for(100),
    ):
        write_output(path, "x" * 200)
    assert not list(tmp_path.iterdir())
    write_output(path, "é")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"\xc3\xa9"]


def test_a_replacement_that_does_not_fit_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "old").write_text("earlier")
    with pytest.raises(UsageError), disk_with_room_for(100):
        write_output(path, "x" * 200, OUR_OWN)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_name_that_is_taken_meanwhile_is_not_overwritten(tmp_path):
    with pytest.raises(UsageError, match="exists"), open_output(path := tmp_path / "new") as file:
        file.write(b"ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


@only_unix("modes and FIFOs")
def test_replacing_follows_a_link_keeps_the_mode_and_spares_a_device(tmp_path):
    (path := tmp_path / "old").touch(0o640)
    (link := tmp_path / "link").symlink_to(path)
    write_output(link, "new", OUR_OWN)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_output(pipe, "through", OUR_OWN)
    assert (os.read(reader, 99), Path(pipe).is_fifo()) == (b"through", True)
    os.close(reader)


def test_a_path_that_cannot_work_is_refused_ahead_and_nothing_is_made(tmp_path):
    check_output(tmp_path / "new")
    for path, words in (
        (tmp_path / "no" / "new", "No such file|not find|not found"),
        (tmp_path, "is a folder"),
    ):
        with pytest.raises(UsageError, match=words):
            check_output(path, OUR_OWN)
    assert not list(tmp_path.iterdir())


def test_an_update_keeps_the_line_ends_and_the_bom(tmp_path):
    (path := tmp_path / "list").write_bytes(b"\xef\xbb\xbfa\r\n")
    update_text(path, lambda text: text + "b\n")
    assert path.read_bytes() == b"\xef\xbb\xbfa\r\nb\r\n"
