import errno
import stat
from contextlib import closing

import pytest

from console.errors import UsageError
from console.recording.reader import Reader
from console.recording.recorder import Recorder, RecordingFile
from console.recording.rotation import RotatingFiles, recent_parts, recordings_folder
from console.wire.journal import Journal
from console.wire.link import Link
from tests.platforms import (
    WINDOWS,
)
from tests.support import until


def frames_of(path):
    with closing(Reader(path)) as reader:
        frames = [frame for _, frame in reader.frames()]
        assert not reader.warnings
    return frames


def test_a_recording_never_overwrites(tmp_path):
    (path := tmp_path / "kept").write_text("mine")
    with pytest.raises(UsageError, match="never overwritten"):
        RecordingFile(path)
    assert path.read_text() == "mine"


async def test_frames_reach_the_disk_without_a_close(tmp_path):
    journal, path = Journal(), tmp_path / "r.jsonl"
    with closing(Recorder(journal, RecordingFile(path), pytest.fail)):
        journal.add("zappy", "zappy-1", "tx", b"Look")
        await until(lambda: b"Look" in path.read_bytes())


async def test_parts_are_private_capped_and_open_by_themselves():
    journal, limit = Journal(), 80_000
    recordings_folder().mkdir(parents=True)
    (stranger := recordings_folder() / "kept.jsonl").write_text("x" * limit)
    files = RotatingFiles(limit, lambda: lambda t: ())
    journal.subscribe(files.plan)
    with closing(Recorder(journal, files, pytest.fail)):
        gone, link = Link(journal, "zappy"), Link(journal, "zappy")
        gone.mark_connected("old")
        gone.mark_closed("bye", failed=False)
        link.mark_connected("here")
        for number in range(3000):
            link.record("rx", b"%d" % number)
    parts = [path for path, _ in reversed(recent_parts())]
    assert stranger.exists()
    assert limit * 0.7 < sum(path.stat().st_size for path in parts) <= limit + 200
    assert WINDOWS or {stat.S_IMODE(path.stat().st_mode) for path in parts} == {0o600}
    numbers = []
    for path in parts:
        first, *rest = frames_of(path)
        assert (first.kind, first.link, first.meta["repeat"]) == ("connected", link.name, True)
        numbers += [int(frame.data) for frame in rest]
    assert numbers == list(range(numbers[0], 3000))


async def test_a_full_disk_stops_the_recording_with_one_warning(tmp_path):
    journal, warnings = Journal(), []
    file = RecordingFile(tmp_path / "r.jsonl")

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    file.flush = full
    with closing(Recorder(journal, file, warnings.append)) as recorder:
        journal.add("zappy", "zappy-1", "tx", b"Look")
        await until(lambda: warnings)
        journal.add("zappy", "zappy-1", "tx", b"Left")
    assert recorder.stopped
    assert warnings == ["Recording stopped: No space left on device"]
