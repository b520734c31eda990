"""The model, folded from frames: the real server's captures, and damaged ones."""

import json
import pickle
import random

import pytest

from console.mahjong.describe import describe, reproduce
from console.mahjong.model import HTTP_LINK, SOCKET_LINK, Model
from console.mahjong.tab.result_view import dispute
from console.wire.frame import Frame
from console.wire.journal import Journal
from tests.mahjong.games import JUNK, READY, lobby, seated, wall
from tests.support import FIELD

CAPTURES = FIELD / "mahjong" / "captures"
field = pytest.mark.skipif(not CAPTURES.is_dir(), reason="the captures are not here")


def captured(name):
    journal = Journal(2**24)

    def encoded(value):
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        return text.encode()

    for number, line in enumerate((CAPTURES / f"{name}.jsonl").read_text().splitlines()):
        entry = json.loads(line)
        if entry["kind"] == "ws":
            journal.add("mahjong", SOCKET_LINK, "rx", encoded(entry["message"]), {})
        else:
            asked = {"id": number, "method": entry["method"], "path": entry["path"]}
            journal.add("mahjong", HTTP_LINK, "tx", encoded(entry["request"]), asked)
            answered = {"id": number, "status": entry["status"]}
            journal.add("mahjong", HTTP_LINK, "rx", encoded(entry["response"]), answered)
    return list(journal.frames())


def folded(frames):
    model = Model()
    for frame in frames:
        model.apply(frame)
    return model


@field
@pytest.mark.parametrize("name", ["calls", "errors", "game-end", "riichi-tsumo", "ron", "ryukyoku"])
def test_a_capture_is_read_with_no_violation_but_its_500s(name):
    model, frames = Model(), captured(name)
    for before, frame in zip([None, *frames], frames, strict=False):
        mark = model.apply(frame)
        assert bool(mark and mark.violation) == (frame.meta.get("status") == 500), frame
        assert describe(frame, before if "status" in frame.meta else None).summary
        assert name == "errors" or not model.record.lost, frame
    assert model.table


@field
def test_the_captured_calls_make_every_kind_of_meld():
    model, kinds = Model(), set()
    for frame in captured("calls"):
        model.apply(frame)
        kinds |= {m.kind for seat in (model.table.seats if model.table else ()) for m in seat.melds}
    assert kinds == {"chi", "pon", "kan", "added_kan", "closed_kan"}


@field
def test_the_real_servers_wrong_scores_are_shown_as_said_and_disputed():
    (tsumo,) = folded(captured("riichi-tsumo")).record.results
    assert "Riichi" in dict(tsumo.wins[0].value.yaku)
    assert "wrongly" in dispute(tsumo, tsumo.wins[0])
    (ron,) = folded(captured("ron")).record.results
    assert ron.deltas == (0, 0, 0, 0)
    assert "would not score it (hand_not_winning). By the rules" in dispute(ron, ron.wins[0])


@field
def test_the_captured_endings():
    assert folded(captured("ryukyoku")).record.results[0].reason == "wall_empty"
    ended = folded(captured("game-end"))
    assert ended.record.final == ended.record.results[-1].scores
    assert ended.names == ("Aki", "Ben", "Cho", "Dee")


async def played():
    journal = Journal(2**24)
    deal = wall({0: JUNK, 1: READY}, "7z 6z 9m 9p 1s 4p")
    async with lobby(deal) as games, seated(games.url, None, journal=journal) as loop:
        await loop.task
    return list(journal.frames()), loop.model


@pytest.mark.usefixtures("posix_shell")
async def test_the_model_is_its_frames_and_survives_pickling():
    frames, live = await played()
    middle = pickle.loads(pickle.dumps(folded(frames[:30])))
    for frame in frames[30:]:
        middle.apply(frame)
    assert middle == live and live.record.final
    action = next(frame for frame in frames if str(frame.meta.get("path")).endswith("action"))
    assert describe(action, None).summary.startswith("POST /games/1/action seat 0 discard ")
    assert "--url http://h:1/games/1/action" in reproduce(action, "http://h:1")["curl"]


def damaged(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        value = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del value[key]
        else:
            value[key] = damaged(value[key], rng)
        return value
    return rng.choice([None, -1, 0, 1, 2, 3, 5, 10**30, 1.5, "", "x", "pin", [], {}, [[]], True])


async def test_damaged_lost_and_repeated_frames_raise_nothing():
    frames, _ = await played()
    rng = random.Random(1)
    for _ in range(60):
        model = Model()
        for frame in frames:
            roll, data, meta = rng.random(), frame.data, frame.meta
            if roll < 0.05:
                frame = rng.choice(frames)
            elif roll < 0.2:
                if frame.dir == "note" or not data:
                    meta = damaged(dict(meta), rng)
                elif roll < 0.07:
                    data = rng.randbytes(9) + data[: rng.randrange(len(data))]
                else:
                    data = json.dumps(damaged(json.loads(data), rng)).encode()
                meta = meta if isinstance(meta, dict) else {}
                frame = Frame(frame.t, frame.system, frame.link, frame.dir, data, meta, frame.seq)
            model.apply(frame)
            describe(frame, rng.choice(frames))
        assert pickle.loads(pickle.dumps(model)) == model
