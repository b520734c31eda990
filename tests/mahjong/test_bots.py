"""External MJAI bots, and `mahjong auto`."""

import shlex
import sys

import pytest

from console.errors import UsageError
from console.mahjong.game_loop import Habits
from console.mahjong.logs.reader import read_log
from console.mahjong.players import AI, Player, parse_player, seat_players
from console.mahjong.protocol import Move
from console.wire.journal import Journal
from tests.mahjong.games import JUNK, READY, lobby, prompted, seated, wall
from tests.peers import refusing
from tests.support import run_cli, sandbox, until

EXAMPLE = shlex.join([sys.executable, "-m", "console.mahjong.example_bot"])
SHORT_HAND = wall({0: JUNK, 1: READY}, "7z 4p")


def replying(code):
    """A bot that runs `code` for each line."""
    return shlex.join([sys.executable, "-uc", f"import sys\nfor line in sys.stdin: {code}"])


async def test_the_example_bot_plays_a_full_hanchan_in_both_framings(tmp_path):
    log, recording = tmp_path / "game.jsonl", tmp_path / "frames.jsonl"
    bots = ("--player", f"1=mjai:{EXAMPLE}", "--player", f"west=mortal:{EXAMPLE}")
    async with sandbox("mahjong", "--seed", 1) as server:
        flags = ("--json", "--save", log, "--record", recording)
        done = await run_cli("mahjong", "auto", server.address, *bots, *flags, timeout=240)
    assert (done.status, done.err) == (0, "")
    *events, last = done.objects
    assert last["event"] == "end_game" and sum(last["scores"]) == 100_000
    assert read_log(log).hands[-1].last.title == "South 4"
    assert {1, 2} <= {event["player_index"] for event in events if event["event"] == "riichi"}
    assert recording.read_text().count(r"{\"type\": \"dahai\"") > 100


async def test_a_bot_sees_no_other_hand_and_may_win():
    journal = Journal(2**24)
    async with (
        lobby(SHORT_HAND) as games,
        seated(games.url, None, [f"1=mjai:{EXAMPLE}"], journal=journal) as driver,
    ):
        await driver.task
    told = "".join(f.text for f in journal.frames() if "bot" in f.link and f.dir == "tx")
    assert told.count('"?"') == 3 * 13 + 1
    assert told.endswith('{"type":"end_kyoku"},{"type":"end_game"}]')
    assert driver.model.result.wins[0].seat == 1 and driver.players[1] != AI


async def test_a_mortal_bot_seated_in_the_middle_of_a_hand_answers_the_present_turn():
    deal, told = wall({0: JUNK, 1: READY}, "7z 6z 9m 9p 1s 4p"), []
    async with (
        lobby(deal) as games,
        seated(games.url, 0, habits=Habits(no_calls=True), on_trouble=told.append) as driver,
    ):
        for tile in ("C", "1s"):
            await prompted(driver)
            if tile == "1s":
                await driver.seat(1, parse_player(f"mortal:{EXAMPLE}"))
            driver.answer(Move("discard", tile))
        result = await until(lambda: driver.model.result)
    assert (result.wins[0].seat, told) == (1, [])


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (replying("pass"), "did not answer in"),
        (replying("sys.exit('out of memory')"), "died"),
        (replying("print('hello')"), "wrote a line that is not MJAI"),
        (replying("""print('{"type":"dahai","pai":"9s"}')"""), "`dahai 9s`, which is not legal"),
        ("no-such-mahjong-bot", "no-such-mahjong-bot"),
    ],
    ids=["slow", "dead", "garbled", "illegal", "missing"],
)
async def test_a_faulty_bot_is_reported_and_replaced(command, why):
    told, seconds = [], 0.05 if "did not answer" in why else 10
    options = {"bot_seconds": seconds, "on_trouble": told.append}
    async with (
        lobby(SHORT_HAND) as games,
        seated(games.url, None, [f"1=mjai:{command}"], **options) as driver,
    ):
        await driver.task
    assert len(told) == 1 and "takes seat 1" in told[0] and why in told[0]
    assert driver.model.result.wins[0].seat == 1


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
