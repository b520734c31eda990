"""The arithmetic under the learnt player, and its training."""

import io
import random
from importlib import resources

import numpy as np
import pytest

from console.mahjong.engine.shanten import shanten, useful_draws
from console.mahjong.game.tiles import INDEX, KINDS, count_kinds, is_simple, parse_tiles
from console.mahjong.learned import distances, train
from console.mahjong.learned.fitting import Examples, fit
from console.mahjong.learned.network import best_rows
from console.mahjong.learned.networks import WEIGHTS, Networks
from console.mahjong.learned.samples import read_samples
from console.mahjong.logs import export
from tests.mahjong.games import JUNK, READY, arranged, discard, play_out

POOLS = (KINDS, KINDS[:9] + KINDS[27:], [kind for kind in KINDS if not is_simple(kind)])


def test_shanten_in_bulk_is_the_engines():
    rng = random.Random(1)
    for _ in range(150):
        melds = rng.choice([0, 0, 0, 1, 3])
        hand = rng.sample(list(rng.choice(POOLS)) * 4, 13 - 3 * melds)
        (found,) = distances.after_one(np.array([count_kinds(hand)], np.int8), np.array([melds]), 1)
        drawable = [kind for kind in KINDS if hand.count(kind) < 4]
        assert [found[INDEX[kind]] for kind in drawable] == [shanten([*hand, x]) for x in drawable]


def test_acceptance_two_draws_ahead():
    hand = parse_tiles("123m 456m 99s 13p 78s 1z")
    counts = np.array([count_kinds(hand)], np.int8)
    draws = np.array([[kind in useful_draws(hand) for kind in KINDS]])
    (onward,) = distances.next_acceptance(counts, np.array([0]), 4 - counts, draws)
    assert (onward[INDEX["2p"]], onward[INDEX["6s"]]) == (6, 4)


def test_a_network_learns_a_rule_that_holds_on_other_rows():
    rows = np.random.default_rng(1).integers(-50, 50, (12000, 3), dtype=np.int8)
    starts, labels = np.arange(0, 12000, 4), np.zeros(12000, bool)
    labels[best_rows(abs(rows[:, 1]), starts)] = True
    seen = Examples(rows[:8000], rows[:2000, :0], np.full(2000, 4), labels[:8000])
    network = fit(seen, (16,), 10, choice=True, batch=32)
    assert labels[8000:][best_rows(network(rows[8000:]), starts[:1000])].mean() > 0.9


def test_samples_tell_who_could_have_won_on_each_discard(tmp_path):
    game = arranged({0: JUNK, 2: READY}, "7p 7z")
    discard(game, 0, "7p")
    discard(game, 1, "C")
    export.save(game.log(), tmp_path / "game.jsonl")
    first, second = (
        np.frombuffer(x, np.uint8).reshape(3, -1)
        for x in read_samples(tmp_path / "game.jsonl").winners
    )
    assert [KINDS[kind] for kind in np.flatnonzero(first[1, :-1])] == ["4p", "7p"]
    assert second[0, -1] and not second[0, :-1].any(), "it is ready, but now furiten"


def test_training_gives_weights_that_load_and_play(tmp_path, capsys):
    export.save(play_out(2, rounds=2, wild=[0]).log(), tmp_path / "game.jsonl")
    games, file = [read_samples(tmp_path / "game.jsonl")], io.BytesIO()
    train.train(games, epochs=1).save(file)
    train.measure(Networks.load(io.BytesIO(file.getvalue())), games)
    assert f"of {sum(games[0].free)}\n" in capsys.readouterr().out


def test_the_weights_are_small_and_of_a_known_format():
    assert len((resources.files("console.mahjong.learned") / WEIGHTS).read_bytes()) < 5 * 10**6
    np.savez(file := io.BytesIO(), format=99)
    with pytest.raises(ValueError, match="format 99"):
        Networks.load(io.BytesIO(file.getvalue()))
