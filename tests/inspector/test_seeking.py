"""For each system, the state after seeking to a frame is the state that was live at it."""

import pickle
import random
from contextlib import closing
from functools import partial

import pytest

from console.history import checkpoints
from console.history.playhead import Playhead
from console.history.recorded_source import RecordedSource
from console.systems import SYSTEMS
from console.wire.journal import Journal
from tests.support import console

FRAMES = {"mythril": 60, "zappy": 300}
USUAL_FRAMES = 700
SAMPLES = 40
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

        stop_sampling = shared.journal.subscribe(sample)
        await person.run(f"tab {system}")
        await person.connected()
        for line in [*HURRY.get(system, ()), *SYSTEMS[system].tour.AUTOPILOT]:
            await person.run(line)
        await person.until(lambda: shared.journal.end > count, 60)
        stop_sampling()
        await assert_seeks_agree(shared.look_back(), system, states, rng)
        shared.return_to_now()
    with closing(RecordedSource(path)) as source:
        assert sum(1 for _ in source.index()) > count
        await assert_seeks_agree(Playhead(source, source.checkpoints), system, states, rng)
