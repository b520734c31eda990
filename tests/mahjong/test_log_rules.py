"""A log is judged by its own rules, which may be those of a game of three."""

import json

import pytest
from jansou.io.mjai import parse_mjai
from jansou.io.mjlog import dump_mjlog
from jansou.validation.check import check_paifu

from console.errors import UsageError
from console.mahjong.game import mjai
from console.mahjong.game.moves import NUKIDORA, SKIP
from console.mahjong.game.table import Rules
from console.mahjong.logs import export
from console.mahjong.logs.decisions import decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.review import review
from console.mahjong.sandbox.routes import Lobby
from tests.mahjong.games import play_out, served
from tests.support import run_cli

HANDS = (
    "0,1,32,33,36,37,68,69,72,73,44,108,112",
    "4,8,12,16,20,24,40,48,100,101,84,92,120",
    "2,34,38,70,74,104,109,113,116,121,5,9,13",
    "6,10,14,22,26,30,42,46,50,58,62,66,78",
)
"""Seat 1 has 234567m 24p 4688s N, whose 5m is the first copy, and is offered a 3p."""


def mjlog(path, kind):
    dealt = " ".join(f'hai{seat}="{tiles}"' for seat, tiles in enumerate(HANDS))
    path.write_text(
        f'<mjloggm><GO type="{kind}"/><INIT seed="0,0,0,1,1,96" ten="250,250,250,250" {dealt}/>'
        '<T124/><D44/><U128/><RYUUKYOKU type="yao9" sc="250,0,250,0,250,0,250,0"/></mjloggm>'
    )
    return read_log(path)


def test_without_open_tanyao_no_call_is_advised_for_it(tmp_path):
    def answer(kind):
        return review(next(decisions(mjlog(tmp_path / "log", kind).hands[0], 1)), 8).advice

    assert "tanyao is your yaku" in answer(169).sentence
    assert answer(169 | 4).move == SKIP and "tanyao" not in answer(169 | 4).sentence


def test_without_red_fives_every_five_is_plain(tmp_path):
    assert "5mr" in mjlog(tmp_path / "log", 169).hands[0].last.seats[1].hand
    assert "5m" in mjlog(tmp_path / "log", 169 | 2).hands[0].last.seats[1].hand


def test_a_rule_that_cannot_be_judged_is_refused_by_name(tmp_path):
    with pytest.raises(UsageError, match="chips"):
        mjlog(tmp_path / "log", 0x200 | 169)


@pytest.mark.parametrize(
    ("rule", "rules"),
    [
        ({"disp": "鳳南喰赤", "aka": 1}, Rules(True, True, True)),
        ({"disp": "般東", "aka": 0}, Rules(False, False, True)),
        ({"disp": "Jade Room South", "aka51": 1, "aka52": 1}, Rules(True, True, True)),
        (None, Rules()),
    ],
)
def test_the_rules_of_tenhous_json_are_read(tmp_path, rule, rules):
    path = tmp_path / "game.json"
    export.save(play_out(1, rounds=1).log(), path)
    whole = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(whole | {"rule": rule or whole["rule"]}))
    assert read_log(path).hands[0].last.rules == rules


@pytest.fixture(scope="module")
def of_three():
    return play_out(3, wild=[0], players=3)


def test_a_game_of_three_is_the_same_in_every_form_and_another_program_agrees(of_three, tmp_path):
    def ends(path):
        return [(x.result().wins, x.last.seats, x.last.left) for x in read_log(path).hands]

    steps = of_three.log()
    assert sum(of_three.record.final) == 105_000
    assert {mjai.Nukidora, mjai.Pon} <= set(map(type, steps))
    for name in ("game.jsonl", "game.json"):
        export.save(steps, tmp_path / name)
    paifu = parse_mjai((tmp_path / "game.jsonl").read_bytes().replace(b"nukidora", b"kita"))
    assert all(verdict.passed for verdict in check_paifu(paifu))
    (tmp_path / "game.xml").write_text(dump_mjlog(paifu), "utf-8")
    assert (
        ends(tmp_path / "game.json") == ends(tmp_path / "game.xml") == ends(tmp_path / "game.jsonl")
    )


async def test_a_game_of_three_is_reviewed_by_the_rules_and_has_no_loss(of_three, tmp_path):
    export.save(of_three.log(), tmp_path / "game.jsonl")
    done = await run_cli("mahjong", "review", tmp_path / "game.jsonl", "--json")
    judged = [x for hand in done.objects for x in (*hand["decisions"], *hand["calls"])]
    assert done.status == 0 and len(done.objects[0]["deltas"]) == 3
    assert all(x["loss"] is None and "rules of thumb" in x["remark"] for x in judged)
    assert any(x.get("advised") == NUKIDORA.action for x in judged)
    assert (await run_cli("mahjong", "review", tmp_path / "game.jsonl", "--seat", 3)).status == 2


@pytest.mark.parametrize(("seats", "flags"), [(3, ()), (4, ("--players", 3))])
async def test_three_play_on_the_sandbox(seats, flags):
    async with served(Lobby(1, seats=seats).app()) as url:
        done = await run_cli("mahjong", "auto", url, "--rounds", 2, "--json", *flags)
        refused = await run_cli("mahjong", "auto", url, "--player", "3=simple", *flags)
    scores = done.objects[-1]["scores"]
    assert (done.status, len(scores), sum(scores)) == (0, 3, 105_000)
    assert refused.status == 2 and "seats 0 to 2" in refused.err
