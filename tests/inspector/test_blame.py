"""Blame is data, and files that stored it as words still give it."""

import pytest

from console.history.blame import explained, from_version_1
from console.history.models import Models
from console.wire.frame import Frame, Mark


@pytest.mark.parametrize(
    ("text", "facts"), [(b"no entry", {"party": "client"}), (b"client: no entry", {})]
)
def test_a_taps_refusal_is_the_clients_doing(text, facts):
    note = Frame(0, "mahjong", "tap-1", "note", text, {"kind": "refused", "failed": True, **facts})
    line = explained(note, Models().apply(note))
    assert (line["problem"], line["blame"]) == ("no entry", "client")


def test_the_marks_of_an_old_excerpt_are_converted():
    assert from_version_1(Mark(1, "ko", "server: late")) == Mark(1, "ko", "late", party="server")
    assert from_version_1(Mark(1, "after an injected fault: x")) == Mark(1, "x", after_fault=True)
    assert from_version_1(Mark(1, "HTTP 409: no")) == Mark(1, "HTTP 409: no")
