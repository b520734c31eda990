"""For each system, seeking to a frame, in a recording or any part of one, gives the live state."""

import pickle
import random
from contextlib import closing
from functools import partial

import pytest

from console.history import checkpoints
from console.history.playhead import Playhead
from console.history.recorded_source import RecordedSource
from console.recording.recorder import Recorder
from console.recording.rotation import RotatingFiles, recent_parts
from console.systems import SYSTEMS
from console.wire.journal import Journal
from tests.support import console

FRAMES = {"mythril": 60, "zappy": 300}
USUAL_FRAMES = 700
SAMPLES = 40
PART_BYTES = {"mythril": 8000, "zappy": 10_000}
HURRY = {"zappy": ["speed 1000"], "mahjong": ["speed instant"]}


async def assert_seeks_agree(past, system, states, rng):
    reachable = [seq for seq in states if past.source.first <= seq < past.source.end]
    assert len({states[seq] for seq in reachable}) > 2, "the game stood still"
    for seq in rng.sample(reachable, len(reachable)) + reachable:
        past.seek(seq)
        await past.catch_up()
        assert past.models[system] == pickle.loads(states[seq]), f"at frame {seq}"


@pytest.mark.parametrize("system", SYSTEMS)
async def test_seeking_gives_the_state_that_was_live(system, tmp_path, monkeypatch):
    # A small ring and close checkpoints, so that a short game has evictions and several of them.
    monkeypatch.setattr("console.shell.state.Journal", partial(Journal, 100_000))
    monkeypatch.setattr(checkpoints, "MIN_FRAMES_APART", 20)
    rng, states, path = random.Random(1), {}, tmp_path / "game.jsonl"
    count = FRAMES.get(system, USUAL_FRAMES)
    async with console("--tab", "wire", "--seed", 1, "--record", path) as person:
        shared = person.shared

        def sample(frame):
            if rng.random() < SAMPLES / count:
                states[frame.seq] = pickle.dumps(shared.live.models[system])

        # Small parts beside it, of which none is removed.
        files = RotatingFiles(PART_BYTES.get(system, 30_000) * 8, shared.live.state_notes)
        monkeypatch.setattr("console.recording.rotation.recent_parts", list)
        shared.journal.subscribe(files.plan)
        parts = Recorder(shared.journal, files, pytest.fail)
        stop_sampling = shared.journal.subscribe(sample)
        await person.run(f"tab {system}")
        await person.connected()
        for line in [*HURRY.get(system, ()), *SYSTEMS[system].tour.AUTOPILOT]:
            await person.run(line)
        await person.until(lambda: shared.journal.end > count, 60)
        stop_sampling()
        await assert_seeks_agree(shared.look_back(), system, states, rng)
        shared.return_to_now()
    parts.close()
    assert len(recent_parts()) > 1
    for part, _ in recent_parts():
        with closing(RecordedSource(part)) as source:
            own = {f.seq for f in source.index() if f.kind != "state" and "repeat" not in f.meta}
            past = Playhead(source, source.checkpoints)
            for seq in own & states.keys():
                past.seek(seq)
                await past.catch_up()
                assert past.models[system] == pickle.loads(states[seq]), f"at frame {seq}"
            assert not source.reader.warnings
    with closing(RecordedSource(path)) as source:
        assert sum(1 for _ in source.index()) > count
        await assert_seeks_agree(Playhead(source, source.checkpoints), system, states, rng)
