"""Saving games, reading logs, and `mahjong review`."""

import json

import pytest
from jansou.io.mjai import parse_mjai
from jansou.io.tenhou_json import parse_tenhou_json
from jansou.validation.check import check_paifu

from console.errors import UsageError
from console.mahjong import mjai
from console.mahjong.advice import advise
from console.mahjong.logs import export
from console.mahjong.logs.reader import read_log
from console.mahjong.logs.review import decisions
from console.mahjong.logs.stepper import Stepper
from tests.mahjong.games import play_out
from tests.support import FIELD, run_cli

LOGS = FIELD / "mahjong" / "logs"
field = pytest.mark.skipif(not LOGS.is_dir(), reason="the logs are not here")


@pytest.fixture(scope="module")
def game():
    return play_out(2, rounds=4, wild=[0])


@pytest.fixture
def saved(game, tmp_path):
    export.save(game.record.log(game.names), tmp_path / "game.jsonl")
    return tmp_path / "game.jsonl"


def test_a_saved_log_gives_the_games_results(game, saved):
    results = [hand.result() for hand in read_log(saved).hands]
    assert len(results) == game.record.hands
    for read, told in zip(results[::-1], game.record.results[::-1], strict=False):
        assert (read.scores, read.wins, read.table) == (told.scores, told.wins, told.table)


@pytest.mark.parametrize(
    ("name", "parse"), [("a.jsonl", parse_mjai), ("a.json", parse_tenhou_json)]
)
def test_another_program_reads_both_formats_and_scores_each_win_alike(game, tmp_path, name, parse):
    export.save(game.record.log(game.names), tmp_path / name)
    paifu = parse(tmp_path / name)
    assert len(paifu.rounds) == game.record.hands
    verdicts = check_paifu(paifu)
    assert verdicts and all(verdict.passed for verdict in verdicts)


def test_saving_never_overwrites(game, saved):
    with pytest.raises(UsageError, match="exists"):
        export.save(game.record.log(game.names), saved)


def test_a_log_reads_the_same_as_people_save_it(saved, tmp_path):
    text = saved.read_text()
    array = "[" + ",".join(text.splitlines()) + "]"
    for number, variant in enumerate(("\ufeff" + text.replace("\n", " \r\n\r\n"), array)):
        (path := tmp_path / f"対局 {number}").write_bytes(variant.encode())
        assert read_log(path) == read_log(saved)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("{oops", "line 4: JSON is malformed"),
        ('{"type":"dahai","actor":9,"pai":"1m"}', "line 4: Expected `int` <= 3"),
        ('{"type":"pon","actor":1,"target":0,"pai":"E","consumed":["E","E"]}', "line 4: E is not"),
        ("[" * 999, "line 4: JSON is nested"),
        ('{"type":"Dahai"}', "line 4: 'Dahai' is no event"),
    ],
    ids=["syntax", "seat", "impossible", "deep", "unknown"],
)
def test_a_bad_line_is_named(saved, line, why):
    saved.write_text("\n".join([*saved.read_text().splitlines()[:3], line]))
    with pytest.raises(UsageError, match=why):
        read_log(saved)


async def test_review_prints_each_hand_and_a_missing_file_is_status_2(game, saved):
    done = await run_cli("mahjong", "review", saved, "--seat", 1, "--json")
    assert done.status == 0
    assert [hand["hand"] for hand in done.objects] == list(range(1, game.record.hands + 1))
    decisions = [each for hand in done.objects for each in hand["decisions"]]
    assert decisions and all(each["agrees"] and each["seat"] == 1 for each in decisions)
    assert (await run_cli("mahjong", "review", saved.with_name("none"))).status == 2


@field
@pytest.mark.parametrize(("name", "hands"), [("tenhou-human", 3), ("bots-hanchan", 12)])
async def test_a_public_log_is_reviewed_and_its_wins_score_as_they_were_paid(name, hands):
    path = LOGS / f"{name}.mjai.jsonl"
    done = await run_cli("mahjong", "review", path, "--json")
    events = list(map(json.loads, path.read_text().splitlines()))
    assert (done.status, len(done.objects)) == (0, hands)
    assert [hand["deltas"] for hand in done.objects] == [
        event["deltas"] for event in events if "deltas" in event
    ]
    assert sum(len(hand["decisions"]) for hand in done.objects) == sum(
        event["type"] == "dahai" for event in events
    )
    for result in (hand.result() for hand in read_log(path).hands):
        for win in result.wins:
            extras = 300 * result.table.honba + 1000 * result.table.sticks
            assert win.value.points + extras == result.deltas[win.seat]


def test_a_log_from_one_seats_view_is_reviewed_for_that_seat(game, tmp_path):
    steps = [mjai.masked(step, 1) for step in game.record.log(game.names)]
    (tmp_path / "bot.jsonl").write_bytes(mjai.to_lines(steps))
    hand = read_log(tmp_path / "bot.jsonl").hands[0]
    advised = {each.seat for each in decisions(hand) if advise(each.table, each.seat, each.moves)}
    assert advised == {1} and hand.result()
    assert Stepper(read_log(tmp_path / "bot.jsonl"), "").seat == 1
