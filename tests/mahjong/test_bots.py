"""External MJAI bots, and `mahjong auto`."""

import shlex
import sys

import pytest

from console.errors import UsageError
from console.mahjong.logs.formats import read_log
from console.mahjong.players.game_loop import Preferences
from console.mahjong.players.seats import AI, Player, parse_player, seat_players
from console.mahjong.protocol import Move
from console.wire.journal import Journal
from tests.mahjong.games import JUNK, READY, lobby, prompted, seated, served, wall
from tests.mahjong.servers import Trapped
from tests.peers import refusing
from tests.support import run_cli, sandbox, until

EXAMPLE = shlex.join([sys.executable, "-m", "console.mahjong.example_bot"])
SHORT_HAND = wall({0: JUNK, 1: READY}, "7z 4p")


def replying(code):
    """A bot that runs `code` for each line."""
    return shlex.join([sys.executable, "-uc", f"import sys\nfor line in sys.stdin: {code}"])


async def test_the_example_bot_plays_a_game_in_both_framings(tmp_path):
    log, recording = tmp_path / "game.jsonl", tmp_path / "frames.jsonl"
    bots = ("--player", f"1=mjai:{EXAMPLE}", "--player", f"west=mortal:{EXAMPLE}")
    async with sandbox("mahjong", "--seed", 1) as server:
        flags = ("--rounds", 1, "--timeout", 60, "--json", "--save", log, "--record", recording)
        done = await run_cli("mahjong", "auto", server.address, *bots, *flags, timeout=240)
    assert (done.status, done.err) == (0, "")
    *events, last = done.objects
    assert last["event"] == "end_game" and sum(last["scores"]) == 100_000
    assert read_log(log).hands[-1].last.title == "East 1"
    assert {1, 2} & {event["player_index"] for event in events if event["event"] == "riichi"}
    assert recording.read_text().count(r"{\"type\": \"dahai\"") > 10


async def test_a_bot_sees_no_other_hand_and_may_win():
    journal = Journal(2**24)
    async with (
        lobby(SHORT_HAND) as games,
        seated(games.url, None, [f"1=mjai:{EXAMPLE}"], journal=journal) as loop,
    ):
        await loop.task
    told = "".join(f.text for f in journal.frames() if "bot" in f.link and f.dir == "tx")
    assert told.count('"?"') == 3 * 13 + 1
    assert told.endswith('{"type":"end_kyoku"},{"type":"end_game"}]')
    assert loop.model.result.wins[0].seat == 1 and loop.players[1] != AI


async def test_a_mortal_bot_seated_in_the_middle_of_a_hand_answers_the_present_turn():
    deal, told = wall({0: JUNK, 1: READY}, "7z 6z 9m 9p 1s 4p"), []
    async with (
        lobby(deal) as games,
        seated(
            games.url, 0, preferences=Preferences(no_calls=True), on_trouble=told.append
        ) as loop,
    ):
        for tile in ("C", "1s"):
            await prompted(loop)
            if tile == "1s":
                await loop.seat(1, parse_player(f"mortal:{EXAMPLE}"))
            loop.answer(Move("discard", tile))
        result = await until(lambda: loop.model.result)
    assert (result.wins[0].seat, told) == (1, [])


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (replying("pass"), "did not answer in"),
        (replying("sys.exit('out of memory')"), "died"),
        (replying("print('hello')"), "wrote a line that is not MJAI"),
        (replying("""print('{"type":"dahai","pai":"9s"}')"""), "`dahai 9s`, which is not legal"),
        (replying("""print('{"type":"hora","actor":2}')"""), "`hora`, which is not legal"),
        ("no-such-mahjong-bot", "no-such-mahjong-bot"),
    ],
    ids=["slow", "dead", "garbled", "illegal", "for another seat", "missing"],
)
async def test_a_faulty_bot_is_reported_and_replaced(command, why):
    told, seconds = [], 0.05 if "did not answer" in why else 30
    options = {"bot_seconds": seconds, "on_trouble": told.append}
    async with (
        lobby(SHORT_HAND) as games,
        seated(games.url, None, [f"1=mjai:{command}"], **options) as loop,
    ):
        await loop.task
    assert len(told) == 1 and "takes seat 1" in told[0] and why in told[0]
    assert loop.model.result.wins[0].seat == 1


def test_players_as_people_write_them():
    assert parse_player(" Mortal: ./run 'a b' ") == Player("mortal", ("./run", "a b"))
    assert [player.role for player in seat_players(0, ["North=remote"])] == [
        *("person", "ai", "ai", "remote"),
    ]
    for bad, why in (("ai", "names no seat"), ("4=ai", "not a seat"), ("1=mjai:", "not a player")):
        with pytest.raises(UsageError, match=why):
            seat_players(0, [bad])


async def test_auto_with_no_server_is_status_3_and_prints_no_password():
    with refusing() as address:
        done = await run_cli("mahjong", "auto", f"http://aki:sesame@{address}", "--json")
    assert (done.status, done.out) == (3, "")
    assert "refused" in done.err and "sesame" not in done.err


async def test_auto_keeps_the_finished_hands_when_the_server_fails(tmp_path):
    server = Trapped(wall({0: JUNK, 1: READY}, "7z 6z 9m 9p 1s 4p"), rounds=4)

    async def meddle(_):
        if server.game.record.hands == 2 and server.game.record.table.seats[2].river:
            server.views = dict

    server.meddle = meddle
    async with served(server.app()) as url:
        done = await run_cli("mahjong", "auto", url, "--save", tmp_path / "game.jsonl")
    assert done.status == 3 and "holds 1 finished hand" in done.err
    (hand,) = read_log(tmp_path / "game.jsonl").hands
    assert hand.result().wins[0].seat == 1


async def test_auto_tells_of_a_crashed_bot_in_its_json_its_log_and_its_status(tmp_path):
    bot, log = "1=mjai:" + replying("sys.exit('out of memory')"), tmp_path / "game.jsonl"
    async with lobby(SHORT_HAND) as games:
        done = await run_cli(
            "mahjong", "auto", games.url, "--rounds", 1, "--player", bot, "--json", "--save", log
        )
    (fault,) = done.objects[-1]["faults"]
    assert done.status == 1 and "out of memory" in fault and read_log(log).faults == (fault,)


@pytest.mark.parametrize(("ending", "faults"), [("'no disk'", 1), ("0", 0)])
async def test_a_crash_at_end_game_is_a_fault_and_a_clean_exit_is_none(ending, faults):
    code, told = f"""exit({ending}) if 'end_game' in line else print('{{"type":"none"}}')""", []
    async with (
        lobby(SHORT_HAND) as games,
        seated(
            games.url, None, [f"3=mjai:{replying(code)}"], bot_seconds=30, on_trouble=told.append
        ) as loop,
    ):
        await loop.task
    assert ["at end_game" in text and "no disk" in text for text in told] == [True] * faults


IN_ARRAYS = """
import json, sys
for line in sys.stdin:
    event = json.loads(line)
    assert event["type"] != "start_game" or (event["kyoku_first"], event["aka_flag"]) == (4, True)
    if event.get("can_act") is False:
        continue
    if event["type"] == "dahai" and event["actor"] != 1:
        pon = event | {"type": "pon", "actor": 1, "target": event["actor"], "consumed": ["P", "P"]}
        cut = {"type": "dahai", "actor": 1, "pai": "E"}
        print(json.dumps([pon, cut] if event["pai"] == "P" else [{"type": "none"}]))
    elif event["type"] == "tsumo" and event["actor"] == 1:
        print(json.dumps([{"type": "hora", "actor": 1, "target": 1}]))
"""


async def test_a_bot_that_replies_in_arrays_as_akochan_does():
    deal, told = wall({0: JUNK, 1: "234m 567m 88s 56p 551z"}, "5z 7z 7z 7z 4p"), []
    bot = "1=mortal:" + shlex.join([sys.executable, "-uc", IN_ARRAYS])
    others = [bot, "2=person", "3=person"]
    options = {"preferences": Preferences(no_calls=True), "on_trouble": told.append}
    async with lobby(deal) as games, seated(games.url, 0, others, **options) as loop:
        for tile in "PCCC":
            await prompted(loop)
            loop.answer(Move("discard", tile))
        result = await until(lambda: loop.model.result)
    assert (result.wins[0].seat, result.table.seats[1].lying, told) == (1, ("E",), [])
