"""What moves are worth: the arithmetic of places, the estimates, and the review's losses."""

import json
import shlex

import pytest

from console.errors import UsageError
from console.mahjong.advice.advisor import advise
from console.mahjong.advice.position_command import as_command
from console.mahjong.advice.typed_hand import read_typed
from console.mahjong.advice.values import Estimate
from console.mahjong.engine.scoring import win_value
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP
from console.mahjong.game.places import base_points, win_deltas
from console.mahjong.game.table import take_back_stick
from console.mahjong.game.tiles import parse_tiles
from console.mahjong.logs import export
from console.mahjong.logs.decisions import decisions
from console.mahjong.logs.reader import walk
from console.mahjong.protocol import Move
from tests.mahjong.games import READY, arranged, discard, play_out
from tests.support import run_cli

PINFU = "123567m 234p 88p 34s"
SECOND_BY_1500 = "--round S4 --seat W --scores 14500,35500,34000,16000 --dora N"


@pytest.mark.parametrize("players", [3, 4])
def test_our_payments_are_the_engines(players):
    lone_wins = [
        (result, result.wins[0])
        for hand in walk(play_out(5, wild=[0], players=players).log()).hands
        if (result := hand.result()) and len(result.wins) == 1
    ]
    assert lone_wins
    for result, win in lone_wins:
        value = win_value(result.table, win.seat, win.ura)
        table = take_back_stick(result.table)
        assert win_deltas(table, win.seat, win.source, base_points(value)) == result.deltas


def test_second_by_1500_in_the_last_hand_it_declares_and_shows_the_sum():
    advice = advise(read_typed(f"{PINFU} +7z {SECOND_BY_1500}"))
    assert advice.move == Move("riichi", "C")
    assert advice.sentence.endswith("ron 1,000 stays second; with riichi any win is first.")
    assert "(first off left)" in advice.remark


def test_a_ron_that_ends_the_game_last_is_passed_and_one_that_wins_it_is_taken():
    offer = f"{PINFU} --round S4 --seat W --river N=5s --offer N --turn 4 --scores"
    last = advise(read_typed(f"{offer} 33000,30000,17200,19800"))
    assert last.estimates[Move("ron", "5s")].place == 4 and last.move == SKIP
    assert last.sentence == "Pass the ron: ron 1,000 stays fourth."
    first = advise(read_typed(f"{offer} 20000,30500,30000,19500"))
    assert first.move == Move("ron", "5s") and first.estimates[first.move][:3] == (1, 0, 1000)


def test_a_deal_in_that_costs_a_place_is_named():
    typed = f"147m 258p 369s 12345z {SECOND_BY_1500} --riichi N --river N=9m"
    assert "Dealing in 8,000 to right drops you to" not in advise(read_typed(typed)).remark
    close = typed.replace("34000,16000", "24000,17000")
    assert "Dealing in 3,900 to right drops you to third." in advise(read_typed(close)).remark


def test_a_gain_within_the_noise_is_not_sure():
    def worth(*places):
        return Estimate(0, 0, 0, places)

    assert worth(2.0, 2.0, 2.0).sure_gain_over(worth(2.1, 2.1, 2.1)) == pytest.approx(0.09)
    assert worth(2.0, 2.0, 2.0).sure_gain_over(worth(1.9, 2.1, 2.3)) == 0
    assert worth(2.1, 2.1, 2.1).sure_gain_over(worth(2.0, 2.0, 2.0)) == 0


async def test_advise_answers_push_or_fold_with_a_value_for_each_option():
    threat = ["--riichi", "E", "--river", "E=9p 1z 4m* 2z", "--turn", 9]
    far = (
        await run_cli("mahjong", "advise", "3469m 258p 1457s [777z]", *threat, "--json")
    ).objects[0]
    options = {each["discard"]: each for each in far["options"]}
    assert far["advised"] == "4m" and options["5p"]["deal_in"] > options["4m"]["deal_in"] + 0.04
    assert options["5p"]["points"] < options["4m"]["points"] < 0
    assert all(0 <= x["win"] <= 1 - x["deal_in"] and 1 <= x["place"] <= 4 for x in options.values())
    (ready,) = (await run_cli("mahjong", "advise", f"{READY} +9s", *threat, "--json")).objects
    assert ready["advised"] == "9s" and ready["options"][0]["win"] > 0.25


async def test_a_passed_win_and_a_passed_kan_are_listed_under_calls(tmp_path):
    game = arranged({0: "2222m 234p 567p 23s 9s", 1: "19m 19p 19s 1235677z"}, "9s 8m 4z 8m 7m")
    for seat, tile in enumerate(("9s", "8m", "4z", "8m")):
        discard(game, seat, tile)
    export.save(game.log(), tmp_path / "game.jsonl")
    done = await run_cli("mahjong", "review", tmp_path / "game.jsonl", "--json")
    passed = {x["advised"]: x for x in done.objects[0]["calls"] if x["call"] == "skip"}
    assert (passed["kan"]["seat"], passed["ron"]["seat"], passed["ron"]["tile"]) == (0, 1, "N")
    assert passed["ron"]["loss"] > 0.5 and "32,000" in passed["ron"]["mistake"]
    assert all(x["loss"] >= 0 and x["advised"] for x in done.objects[0]["decisions"])
    told = await run_cli("mahjong", "review", tmp_path / "game.jsonl", "--seat", 1)
    assert float(told.out.partition("rating ")[2].split()[0]) < 50 and "^" in told.out


@pytest.mark.parametrize("players", [3, 4])
def test_any_position_of_a_log_is_copied_as_a_command_that_sees_the_same(players):
    def seen(question):
        table, seat, moves, _, rounds = question
        seats = [
            (x.score, x.river, x.riichi, x.cannot_ron, x.norths, [m.tiles for m in x.melds])
            for x in table.seats
        ]
        own, counts = table.seats[seat], (table.round, table.honba, table.sticks, table.left)
        return seats, seat, own.hand, own.drawn, counts, table.dora, table.offer, set(moves), rounds

    log = walk(play_out(6, rounds=4, wild=[0], players=players).log())
    for decision in (each for hand in log.hands for each in decisions(hand)):
        question = decision.question(log.rounds)
        if not decision.table.after_kan:
            words = shlex.split(as_command(question))
            assert seen(read_typed(" ".join(words[3:]))) == seen(question), words


async def test_a_copied_position_gets_the_reviews_advice_from_a_shell(tmp_path):
    export.save(play_out(6, rounds=1).log(), tmp_path / "game.jsonl")
    done = await run_cli("mahjong", "review", tmp_path / "game.jsonl", "--seat", 2, "--json")
    decision = [each for each in done.objects[0]["decisions"] if not each["forced"]][-1]
    (said,) = (await run_cli(*shlex.split(decision["position"])[1:], "--json")).objects
    (played,) = (each for each in said["options"] if each["discard"] == decision["discard"])
    assert (said["advice"], played["share"]) == (decision["advice"], decision["share"])


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("234m,567p", "234m 567p"),
        ("EESSN", "11224z"),
        ("東東南南北白發中", "11224567z"),
        ("１２３ｍ　４５６ｐ", "123m 456p"),
        ("5pr5sEwhRd", "0p 5s 157z"),
        ("123萬、55筒Rd", "123m 55p 7z"),
    ],
)
def test_tiles_are_read_as_people_type_and_paste_them(typed, usual):
    assert parse_tiles(typed) == parse_tiles(usual)


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("123m 456p 78s 99s [135m]", "no meld"),
        ("123m 456p 78s 99s [777z] --riichi S", "open hand cannot"),
        (f"{READY} --round S5", "--round takes"),
        (f"{READY} --scores 1,2", "--scores takes"),
        (f"{READY} --turn 0", "--turn takes"),
        (f"{READY} --river 123m", "SEAT=TILES"),
        (f"{READY} --river X=1m", "no seat"),
        (f"{READY} --river E=888s", "5 of 8s"),
        (f"{READY} --offer E", "--offer needs"),
        (f"{READY} --rules chips", "no rule"),
        (f"{READY} --wind E", "no --wind"),
    ],
)
def test_a_table_that_cannot_be_is_refused(typed, why):
    with pytest.raises(UsageError, match=why):
        read_typed(typed)


async def test_stats_count_a_players_games_and_own_up_to_a_log_that_was_not_read(tmp_path):
    games = [play_out(seed, rounds=4, wild=[0]) for seed in (1, 2)]
    for number, game in enumerate(games):
        export.save(game.log(), tmp_path / f"{number}.jsonl")
    wins = sum(isinstance(x, mjai.Hora) and x.actor == 0 for game in games for x in game.log())
    hands = sum(game.record.hands for game in games)
    places = [sorted(x.record.final, reverse=True).index(x.record.final[0]) + 1 for x in games]
    (tmp_path / "cut.json").write_text(json.dumps({"log": 1}))
    done = await run_cli("mahjong", "stats", tmp_path, tmp_path / "0.jsonl", "--player=A", "--json")
    (said,) = done.objects
    assert (done.status, said["games"], said["unread"], said["hands"]) == (1, 2, 1, hands)
    assert (said["win_rate"], said["mean_place"]) == (round(wins / hands, 4), sum(places) / 2)
    assert said["loss"]["calls"] > 0 and "cut.json" in done.err
    nobody = await run_cli("mahjong", "stats", tmp_path / "0.jsonl", "--player", "Z")
    assert nobody.status == 2 and "they have A, B, C, D" in nobody.err
