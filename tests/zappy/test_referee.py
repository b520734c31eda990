"""The referee on a tap: games of the sandbox, seen late and in part, with and without a bug."""

import json
import pickle
import random
from collections import deque

import msgspec
import pytest

from console.history.saved_state import VERSION, from_json, to_json
from console.wire.frame import Frame
from console.zappy.geometry import Torus
from console.zappy.model import Model
from console.zappy.sandbox.board import Birth
from console.zappy.sandbox.game import Game
from console.zappy.stored import STORED
from tests.zappy import broken

COMMANDS = (
    *("Forward", "Left", "Right", "Look", "Look", "Broadcast hi", "Broadcast hi", "Eject"),
    *("Inventory", "Take linemate", "Set linemate", "Take food"),
)


def tapped_game(seed, torus, in_view, units=700, ahead=3, eagerness=0.4):
    """The frames of six restless players on a small map. Each link's lines come late by chance."""
    rng, frames = random.Random(seed), []
    game = Game(torus, ["red"], 0, random.Random(seed))
    inboxes, players, waiting = [deque(["WELCOME"]) for _ in range(6)], [], [0] * 6

    def record(n, direction, line):
        if n < in_view:
            frame = Frame(game.now, "zappy", f"tap-{n}", direction, line.encode(), {}, len(frames))
            frames.append(frame)

    for n, inbox in enumerate(inboxes):
        record(n, "rx", inbox.popleft())
        record(n, "tx", "red")
        birth = Birth(rng.randrange(4), 1, (20, 3, 0, 0, 0, 0, 0))
        egg = game.lay_egg("red", (rng.randrange(2), rng.randrange(2)), birth=birth)
        players.append(game.hatch(egg, inbox.append, lambda: None))
        record(n, "rx", inbox.popleft())
        record(n, "rx", inbox.popleft())
    for now in range(units):
        game.advance(now)
        for n in rng.sample(range(6), 3):
            while inboxes[n]:
                record(n, "rx", inboxes[n].popleft())
            waiting[n] = len(players[n].queue)
            if waiting[n] < ahead and rng.random() < eagerness:
                command = "Incantation" if rng.random() < 0.004 else rng.choice(COMMANDS)
                record(n, "tx", command)
                game.submit(players[n], command)
    return frames


def rulings(frames, model=None):
    marks = map((model or Model()).apply, frames)
    return [mark for mark in marks if mark and "expected" in mark.violation]


@pytest.mark.parametrize("seed", range(12))
def test_a_sound_server_is_never_blamed_whatever_is_in_view(seed):
    torus = (Torus(5, 5), Torus(6, 4), Torus(30, 20))[seed % 3]
    assert not rulings(tapped_game(seed, torus, in_view=(6, 3)[seed % 2], ahead=1 + seed % 4))


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        ("sound", "'hi'"),
        ("vision", "Look to show"),
        ("eject-push/one-of-two", "Eject to push everybody"),
        ("broadcast", "a team-mate to hear"),
        ("random-play/inventory", "Inventory's stones"),
    ],
)
def test_a_wrong_reply_on_a_tap_is_the_servers_fault(bug, words, monkeypatch):
    if bug in ("sound", "broadcast"):  # These two are planted in a connection, and here is none.
        wrong = b"message 7" if bug == "sound" else b"message 3, other"
        frames = [
            msgspec.structs.replace(frame, data=frame.data.replace(b"message 3", wrong))
            for frame in tapped_game(1, Torus(5, 5), 6, ahead=1)
        ]
    else:
        broken.FAILS[bug](monkeypatch)
        frames = tapped_game(3, Torus(3, 3), 6, units=1500, ahead=1, eagerness=0.2)
    marks = rulings(frames)
    assert any(words in mark.violation for mark in marks)
    assert {mark.party for mark in marks} == {"server"}


def test_the_referee_is_stored_whole_and_stays_bounded():
    frames, model = tapped_game(2, Torus(6, 4), 6, units=2400), Model()
    idle = [frame for frame in frames if frame.link != "tap-0" or frame.t < 300]
    rulings(idle, model)
    assert model.referee.upheld["sound"] > 100
    assert len(pickle.dumps(model.referee)) < 40_000
    saved = json.loads(msgspec.json.encode(to_json(model, STORED)))
    assert from_json(saved, VERSION, STORED) == model


@pytest.mark.parametrize(
    ("link", "direction", "data", "meta", "blamed"),
    [
        ("tap-9", "note", "nothing", {"kind": "other"}, True),
        ("tap-1", "note", "injected drop", {"kind": "fault", "lasting": True}, False),
        ("watch", "rx", "smg sandbox: #0 holds 1 sibur", {}, False),
    ],
)
def test_nobody_is_blamed_after_an_injected_fault_or_an_arrangement(
    link, direction, data, meta, blamed
):
    lines = "<WELCOME|>red|<1|<10 10|>Inventory|<[food 9, sibur 0]|>Inventory|<[food 9, sibur 1]"
    rows = [("tap-1", "rx" if n[0] == "<" else "tx", n[1:], {}) for n in lines.split("|")]
    rows[6:6] = [("watch", "tx", "GRAPHIC", {}), (link, direction, data, meta)]
    frames = [Frame(0, "zappy", a, b, c.encode(), d, n) for n, (a, b, c, d) in enumerate(rows)]
    assert bool(rulings(frames)) == blamed
