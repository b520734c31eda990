"""Saving games, reading logs, and `mahjong review`."""

import gzip
import json
import random
import shlex
import sys
from contextlib import suppress

import pytest
from jansou.io.mjai import parse_mjai
from jansou.io.mjlog import dump_mjlog
from jansou.io.tenhou_json import parse_tenhou_json
from jansou.validation.check import check_paifu

from console.errors import UsageError
from console.mahjong.game import mjai
from console.mahjong.logs import export
from console.mahjong.logs.decisions import decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.review import _discard_report, review
from console.mahjong.logs.stepper import Stepper
from console.mahjong.protocol import Move
from console.mahjong.sandbox.resume import resumed
from console.storage import MAX_FILE_BYTES
from tests.mahjong.games import READY, arranged, discard, play_out
from tests.support import FIELD, run_cli

LOGS = FIELD / "mahjong" / "logs"
field = pytest.mark.skipif(not LOGS.is_dir(), reason="the logs are not here")


@pytest.fixture(scope="module")
def game():
    return play_out(2, rounds=4, wild=[0])


@pytest.fixture
def saved(game, tmp_path):
    export.save(game.log(), tmp_path / "game.jsonl")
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
    export.save(game.log(), tmp_path / name)
    paifu = parse((tmp_path / name).read_bytes())
    assert len(paifu.rounds) == game.record.hands
    verdicts = check_paifu(paifu)
    assert verdicts and all(verdict.passed for verdict in verdicts)


def test_saving_never_overwrites(game, saved):
    with pytest.raises(UsageError, match="exists"):
        export.save(game.log(), saved)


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
    told = [each for hand in done.objects for each in hand["decisions"]]
    assert {each["seat"] for each in told} == {1} and all(0 <= x["danger"] < 1 for x in told)
    assert {each["agrees"] for each in told} == {True, False}
    assert (await run_cli("mahjong", "review", saved.with_name("none"))).status == 2


@field
@pytest.mark.parametrize(("name", "hands"), [("tenhou-human", 3)])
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
    steps = [mjai.masked(step, 1) for step in game.log()]
    (tmp_path / "bot.jsonl").write_bytes(mjai.to_lines(steps))
    hand = read_log(tmp_path / "bot.jsonl").hands[0]
    known = {each.seat for each in decisions(hand) if each.question(8).answerable}
    assert known == {1} and hand.result()
    assert Stepper(read_log(tmp_path / "bot.jsonl"), "").seat == 1


def story(log):
    return [(hand.start, hand.last.seats, hand.last.indicators) for hand in log.hands]


def as_gimite(event):
    dropped = {
        "start_kyoku": ("scores", "bakaze", "kyoku", "honba", "kyotaku"),
        "dahai": ("tsumogiri",),
    }
    return {key: x for key, x in event.items() if key not in dropped.get(event["type"], ())}


def forms(game, saved):
    events = list(map(json.loads, saved.read_text().splitlines()))
    ends = iter(hand.last.scores for hand in read_log(saved).hands)
    export.save(game.log(), tenhou := saved.with_name("tenhou.json"))
    xml = dump_mjlog(parse_mjai(saved)).encode()

    def lines(change):
        return "\n".join(json.dumps(change(each)) for each in events).encode()

    def as_akochan(event):
        return event | {"deltas": None, "scores": next(ends)} if "deltas" in event else event

    return {
        "gzipped": gzip.compress(saved.read_bytes()),
        "mjlog": xml,
        "gzipped mjlog": gzip.compress(xml),
        "tenhou": tenhou.read_bytes(),
        "pretty tenhou": json.dumps(json.loads(tenhou.read_bytes()), indent=2).encode("utf-8-sig"),
        "pretty array": json.dumps(events, indent=1).encode(),
        "gimite": lines(as_gimite),
        "akochan": lines(as_akochan),
        "no payments": lines(lambda x: x | {"deltas": []} if x["type"] == "hora" else x),
    }


def test_every_form_of_a_log_is_the_same_game_whatever_its_name(game, saved):
    for form, data in forms(game, saved).items():
        (path := saved.with_name("log.txt")).write_bytes(data)
        assert story(read_log(path)) == story(read_log(saved)), form
        assert read_log(path).rounds == 4


def test_a_damaged_log_is_refused_or_read_and_never_a_bug(game, saved):
    rng, path = random.Random(1), saved.with_name("damaged")
    for data in forms(game, saved).values():
        for _ in range(8):
            at = rng.randrange(len(data))
            path.write_bytes(data[:at] + rng.choice([b"", b"9", b"-1", b'"']) + data[at + 1 :])
            with suppress(UsageError):
                assert all(hand.result() or hand.moves for hand in read_log(path).hands)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (gzip.compress(bytes(MAX_FILE_BYTES + 1), 1), "larger than 16 MiB"),
        (gzip.compress(b"{}" * 99)[:-9], "gzip is damaged"),
        (b'<!DOCTYPE x [<!ENTITY a "b">]><x/>', "DOCTYPE"),
        (b"<mjloggm><GO", "cut short"),
        (b'<m><GO type="9"/>' + b"<a>" * 3000 + b"</a>" * 3000 + b"</m>", "nests its tags"),
    ],
    ids=["huge", "cut gzip", "entities", "cut xml", "deep"],
)
def test_what_cannot_be_opened_is_named(tmp_path, data, why):
    (tmp_path / "log").write_bytes(data)
    with pytest.raises(UsageError, match=why):
        read_log(tmp_path / "log")


def test_tenhous_json_needs_a_finished_hand_and_names_the_length_and_a_yakuman(tmp_path):
    game = arranged({0: READY}, "4p", rounds=4)
    with pytest.raises(UsageError, match="no hand has ended"):
        export.save(game.log(), tmp_path / "a.json")
    game.act(0, Move("tsumo", "4p"))
    export.save(game.log(), tmp_path / "a.json")
    written = json.loads((tmp_path / "a.json").read_bytes())
    assert written["rule"]["disp"].startswith("東")
    assert written["log"][0][-1][2][3:] == ["役満16000点∀", "Tenhou(役満)"]


def test_a_discard_that_the_reviewer_left_unjudged_keeps_its_danger(quiet_game):
    decision = next(decisions(read_log(quiet_game).hands[0]))
    facts = _discard_report(decision, review(decision, 8).advice, None)
    assert 0 < facts["danger"] < 0.01
    assert "agrees" not in facts


def test_any_choice_of_a_log_can_be_played_on_with_the_same_wall(saved):
    for hand in read_log(saved).hands:
        choices = list(decisions(hand))
        for each in {choice.played.action: choice for choice in choices}.values():
            game = resumed("ABCD", 4, random.Random(1), hand.steps, each.steps_before)
            assert game.record.table.same_tiles(each.table)
            assert game.record.table.scores == each.table.scores
            assert each.played in game.match.options[each.seat]


@pytest.fixture
def quiet_game(tmp_path):
    """Seat 0 misses a riichi and then declares one; seat 1 lets a dragon go."""
    game = arranged(
        {0: "123m 567m 234s 99s 56p", 1: "123m 79p 45s 77z 22m 3z 1p"},
        "7z 1z 1z 1z 6z 2z 2z 2z 5z",
        dora="3z",
    )
    for seat, tile in enumerate(("7z", "1z", "1z", "1z", "6z", "2z", "2z", "2z", "5z")):
        discard(game, seat % 4, tile, "riichi" if seat == 4 else "discard")
    export.save(game.log(), tmp_path / "quiet.jsonl")
    return tmp_path / "quiet.jsonl"


EXAMPLE = shlex.join([sys.executable, "-m", "console.mahjong.example_bot"])


@pytest.mark.parametrize(
    "reviewer", ["ai", f"mjai:{EXAMPLE}", f"mortal:{EXAMPLE}"], ids=lambda x: x[:5]
)
async def test_review_judges_riichi_and_calls_and_a_forced_discard_is_marked(quiet_game, reviewer):
    seats = () if reviewer == "ai" else ("--seat", 0)
    (hand,) = (
        await run_cli("mahjong", "review", quiet_game, "--json", "--reviewer", reviewer, *seats)
    ).objects
    own = [x for x in hand["decisions"] if x["seat"] == 0]
    assert [(x["advised"], x["agrees"], x["forced"]) for x in own] == [
        ("C", False, False),
        ("F", True, False),
        ("P", True, True),
    ]
    if reviewer == "ai":
        assert [each["seat"] for each in hand["decisions"]] == [0, 1, 2, 3, 0, 1, 2, 3, 0]
        missed = hand["calls"][0]
        assert (missed["seat"], missed["call"], missed["advised"]) == (1, "skip", "pon")
