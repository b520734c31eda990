"""Every capture of a real server, folded as the tap would fold it."""

import json
from collections import defaultdict

import pytest

from console.wire.frame import Frame
from console.zappy.describe import describe
from console.zappy.model import Model
from tests.support import FIELD

CAPTURES = sorted((FIELD / "zappy" / "captures").glob("*.jsonl"))
pytestmark = pytest.mark.skipif(not CAPTURES, reason="the field captures are absent")


def frames_of(path):
    unfinished = defaultdict(str)
    for record in map(json.loads, path.read_text().splitlines()):
        link, direction, t = f"tap-{record.get('conn')}", record.get("dir"), record["t"]
        if direction not in ("tx", "rx"):
            continue
        if not record["data"]:
            yield t, link, "note", b"", {"kind": "closed", "failed": True}
        *lines, rest = (unfinished[link, direction] + record["data"]).split("\n")
        unfinished[link, direction] = rest
        yield from ((t, link, direction, line.encode(), {}) for line in lines)


def fold(path):
    model, violations = Model(), []
    for seq, (t, *rest) in enumerate(frames_of(path)):
        frame = Frame(t, "zappy", *rest, seq)
        describe(frame, None)
        if (mark := model.apply(frame)) and mark.violation:
            violations.append(mark.violation)
    return model, violations


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_a_capture_is_followed(path):
    model, violations = fold(path)
    assert any(player.from_start for player in model.players.values())
    if path.stem.startswith("epitech-reference"):
        assert not [each for each in violations if each.startswith("server")]
    if path.stem.endswith("-incantation"):
        assert max(player.level for player in model.players.values()) == 2
    if path.stem.endswith("-graphic"):
        assert any(world.torus and world.teams for world in model.worlds.values())
