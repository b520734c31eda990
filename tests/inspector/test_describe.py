"""No frame, however mangled, is a fault in `describe` or in a model."""

import random

import msgspec

from console import internal_errors
from console.history.models import Models
from console.history.source import describe
from console.recording.reader import Reader
from tests.support import ROOT

JUNK = (b"", b"\xff", b"-1", b"9" * 5000, b"null", b"[]", b"{}", b'"', b",", b" ", b"1e999")


def test_mangled_frames_of_every_system():
    reader = Reader(ROOT / "tests" / "recording" / "version-1.jsonl")
    frames = [frame for _, frame in reader.frames()]
    reader.close()
    rng = random.Random(1)
    for _ in range(6):
        models, requests = Models(), {}
        for frame in frames:
            start = rng.randint(0, len(frame.data))
            data = frame.data[:start] + rng.choice(JUNK) + frame.data[start + rng.randint(0, 9) :]
            mangled = msgspec.structs.replace(frame, data=data)
            models.apply(mangled if rng.random() < 0.3 else frame)
            describe(mangled, requests.get(frame.link))
            if frame.dir == "tx":
                requests[frame.link] = rng.choice((frame, mangled))
    assert not internal_errors.recent, "\n".join(internal_errors.recent)
