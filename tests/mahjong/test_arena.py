"""`mahjong arena`."""

import shlex
import sys

from console.mahjong.arena import game
from console.mahjong.arena.results import GameResult, Standing, Tally
from console.mahjong.logs.formats import read_log
from console.mahjong.players import mjai_bot
from console.mahjong.players.seats import SIMPLE, Player
from tests.support import run_cli

CRASHER = shlex.join(
    [sys.executable, "-c", "input(); print('{\"type\":\"none\"}'); exit('no model')"]
)


async def test_seats_rotate_over_the_same_walls_and_a_crashed_bot_gets_no_credit(tmp_path):
    players = [f"0=mjai:{CRASHER}", "1=simple", "2=simple", "north=simple"]
    flags = [f"--player={each}" for each in players]
    done = await run_cli(
        "mahjong", "arena", *flags, "--games", 2, "--seed", 1, "--json", "--save", tmp_path
    )
    bot, *others = done.objects[-4:]
    assert done.status == 1
    assert [each["player"] for each in (bot, *others)] == [*players[:3], "3=simple"]
    assert (bot["games"], bot["faults"], bot["mean_place"], bot["win_rate"]) == (2, 2, 4, 0)
    assert "no model" in bot["fault_messages"][0] and not any(each["faults"] for each in others)
    first, second = map(read_log, sorted(tmp_path.iterdir()))
    assert first.names[:3] == second.names[1:] and "no model" in first.faults[0]
    assert [hand.start.tehais for hand in first.hands[:2]] == [
        x.start.tehais for x in second.hands[:2]
    ]


FAILS_LAST = """
import json, sys
for line in sys.stdin:
    last = json.loads(line)[-1]
    if last["type"] == "end_game":
        sys.exit("no disk")
    drawn = (last["type"], last.get("actor")) == ("tsumo", 0)
    print(json.dumps({"type": "dahai", "pai": last["pai"]} if drawn else {"type": "none"}))
"""


async def test_a_bot_that_fails_only_at_end_game_has_a_fault(monkeypatch):
    monkeypatch.setattr(game, "ROUNDS", 1)
    bot = Player("mjai", (sys.executable, "-uISc", FAILS_LAST))
    result = await game.play_game([bot, SIMPLE, SIMPLE, SIMPLE], "abcd", "1", 30)
    assert list(result.faults) == [0]
    assert "at end_game" in result.faults[0] and "no disk" in result.faults[0]


CRASHES_AFTER_ITS_LAST_MOVE = """
import json, sys
for event in map(json.loads, sys.stdin):
    if event["type"] == "end_game":
        sys.exit("no disk")
    if (event["type"], event.get("actor")) == ("tsumo", 0):
        print(json.dumps({"type": "dahai", "pai": event["pai"]}))
    elif event["type"] == "dahai" and event.get("can_act", True):
        print('{"type": "none"}')
"""


async def test_in_mortals_framing_a_crash_after_the_last_move_is_a_fault(monkeypatch):
    monkeypatch.setattr(game, "ROUNDS", 1)
    monkeypatch.setattr(mjai_bot, "LAST_SECONDS", 30)
    bot = Player("mortal", (sys.executable, "-uISc", CRASHES_AFTER_ITS_LAST_MOVE))
    result = await game.play_game([bot, SIMPLE, SIMPLE, SIMPLE], "abcd", "1", 30)
    assert "at end_game" in result.faults[0] and "no disk" in result.faults[0]


async def test_a_crashed_bots_rates_are_of_the_hands_that_it_finished(monkeypatch):
    monkeypatch.setattr(game, "ROUNDS", 2)
    in_second_hand = FAILS_LAST.replace('last["type"] == "end_game"', "'\"end_kyoku\"' in line")
    bot = Player("mjai", (sys.executable, "-uISc", in_second_hand))
    result = await game.play_game([bot, SIMPLE, SIMPLE, SIMPLE], "abcd", "1", 30)
    assert result.tallies[0].hands == 1 < result.tallies[1].hands


async def test_a_person_has_no_seat_in_the_arena():
    done = await run_cli("mahjong", "arena", "--player", "0=person", "--games", 1)
    assert done.status == 2 and "but not person" in done.err


def summary(places):
    standing = Standing("0=ai")
    for number, place in enumerate(places):
        standing.add(number, 0, GameResult((), (place,), [Tally(10, 2, 1)], {}, b""))
    return standing.summary()


def test_the_interval_counts_sets_of_four_games_once_there_are_ten():
    assert summary([1])["interval"] == summary([1, 1])["interval"] == [1, 4]
    assert summary([1, 2, 3, 4] * 2)["interval"] == [1.501, 3.499]
    found = summary([1, 1, 3, 3, 2, 2, 4, 4] * 5)
    assert (found["mean_place"], found["win_rate"], found["deal_in_rate"]) == (2.5, 0.2, 0.1)
    assert found["interval"] == [2.123, 2.877]


async def test_no_game_is_played_if_any_log_would_replace_a_file(tmp_path):
    (tmp_path / "7-0003.mjai.jsonl").write_text("mine")
    run = await run_cli("mahjong", "arena", "--games", 4, "--seed", 7, "--save", tmp_path)
    assert (run.status, "7-0003" in run.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
