"""Advice: its exact facts, its reasons, and the choices that a strong player would expect."""

import pytest
from msgspec.structs import replace

from console.errors import UsageError
from console.mahjong.advice.advisor import OPEN_HANDS_LOSE, advise
from console.mahjong.advice.safety import safety_reason
from console.mahjong.advice.typed_hand import read_typed, typed_question
from console.mahjong.game.hand_analysis import seen_by
from console.mahjong.game.moves import SKIP, open_moves
from console.mahjong.game.table import Discard, Meld
from console.mahjong.game.tiles import parse_tiles
from console.mahjong.players import simple_ai
from console.mahjong.protocol import Move
from tests.mahjong.games import (
    JUNK,
    READY,
    advised,
    arranged,
    discard,
    moves_of,
    play_out,
    table_with,
)
from tests.support import run_cli


def river(tiles):
    return tuple(map(Discard, parse_tiles(tiles)))


def melds(*texts):
    sets = map(parse_tiles, texts)
    return tuple(Meld("pon" if len(set(tiles)) == 1 else "chi", tiles, 1) for tiles in sets)


def facing(hand, seat=2, table=None, **changes):
    """Our hand at its turn, in the middle of a hand, with one other seat as given."""
    found = table_with(hand, **{"left": 44} | (table or {}))
    for number in range(4):
        found = found.with_seat(number, river=river("1z 2z 3z 9s 1s 1p"[3 * (number % 2) :]))
    return found.with_seat(seat, **changes)


def offered(hand, tile, **changes):
    return facing(
        hand, table={"turn": 3, "offer": parse_tiles(tile)[0]} | changes, seat=3, river=river(tile)
    )


@pytest.mark.parametrize(
    ("typed", "cuts"),
    [
        ("23478m 23499p 2345s", {"5s"}),
        ("24m 456p 789p 55s 678s 7s --seen 3333m", {"2m", "4m"}),
        ("24m 456p 789p 55s 78s 13p --seen 3333m", {"2m", "4m"}),
    ],
    ids=["sanshoku", "dead wait", "dead shape"],
)
def test_what_to_discard(typed, cuts):
    assert advise(read_typed(typed)).move.tile in cuts


def test_a_dead_wait_has_no_share_with_riichi_or_without():
    options = advise(read_typed("24m 456p 789p 55s 6778s --dora 5s --seen 3333m")).options
    assert [option.share for option in options if option.discard == "7s"] == [0]


async def test_advise_prints_every_candidate_with_the_worth_of_its_waits():
    done = await run_cli("mahjong", "advise", "23478m 23499p 2345s", "--seen", "66m", "--json")
    (said,) = done.objects
    best, options = said["options"][0], {each["discard"]: each for each in said["options"]}
    assert (said["advised"], best["shanten"], best["improving"]) == ("5s", 0, 6)
    assert len(options) == 13 and sum(x["share"] for x in options.values()) == pytest.approx(
        1, 0.01
    )
    assert best["waits"][0]["without_riichi"] == {
        "points": 3900,
        "yaku": ["Pinfu", "Sanshoku Doujun"],
    }
    assert best["waits"][0]["with_riichi"]["points"] == 7700
    assert options["2s"]["waits"][0]["without_riichi"]["points"] == 1000


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("123m", "this one has 3"),
        (f"{READY} 7z --seen 888s", "5 of 8s"),
        (f"{READY} 7z --seen 00m", "2 of red 5m"),
        (f"{READY} 7z --dora 9x", "not a tile"),
    ],
)
def test_a_typed_hand_that_cannot_be_is_refused(typed, why):
    with pytest.raises(UsageError, match=why):
        read_typed(typed)


def test_a_pon_with_no_yaku_is_warned_of_and_later_advice_names_only_tiles_in_hand():
    game = arranged({0: JUNK, 1: "123m 789p 45s 99s 22m 3z"}, "7z")
    discard(game, 0, "9s", keep=[1])
    pon = Move("pon", tiles=("9s",) * 3)
    before = advised(game.record.table, 1, moves_of(game, 1))
    assert before.warnings[pon].startswith("no yaku") and before.move == SKIP
    game.act(1, pon)
    after = advised(game.record.table, 1, moves_of(game, 1))
    assert {each.discard for each in after.options} == set(parse_tiles("123m 789p 45s 3z"))
    assert after.waits["W"].no_yaku == ("3s", "6s")


@pytest.mark.parametrize(
    ("hand", "tile", "action"),
    [
        ("1235m 1239p 1378s 4z", "2s", "chi"),
        ("12345689m 19p 29s 4z", "7m", "chi"),
        ("2299m 333p 88s 1s 5p 34z", "9m", "pon"),
        ("139m 459p 2378s 77z 3z", "1s", "chi"),
        ("12m 789m 12399p 9s 34z", "3m", "chi"),
    ],
    ids=["sanshoku", "ittsu", "toitoi", "dragon pair", "chanta"],
)
def test_a_call_towards_a_yaku_is_not_warned_of(hand, tile, action):
    advice = advised(offered(hand, tile), 0)
    calls = [move for move in advice.shares if move.action == action]
    assert calls and not all(move in advice.warnings for move in calls)


def test_a_pon_of_dragons_is_called_and_only_warned_of_where_open_hands_cannot_win():
    table, pon = offered("123m 79p 45s 77z 22m 3z 1p", "7z"), Move("pon", tiles=("C",) * 3)
    advice = advised(table, 0)
    assert (advice.move, advice.warnings) == (pon, {})
    advice = advised(table, 0, strict=False)
    assert (advice.move, advice.warnings) == (SKIP, {pon: OPEN_HANDS_LOSE})


def test_improving_tiles_leave_out_those_already_seen():
    ready = advised(table_with(f"{READY} 7z").with_seat(2, river=river("447p")), 0).option("C")
    assert (ready.shanten, ready.draws) == (0, {"4p": 2, "7p": 3})


def test_the_furiten_warning_is_about_the_advised_discard():
    advice = advised(table_with(READY).with_seat(0, river=river("7p")), 0)
    assert advice.waits[""].furiten and advice.warnings[None].startswith("furiten")
    advice = advised(facing("234m 567m 234s 88s 568p", 0, river=river("1z 2z 4p")), 0)
    assert advice.waits["8p"].furiten and not advice.waits["5p"].furiten
    assert (None in advice.warnings) == (advice.move.tile == "8p")


def test_far_from_ready_against_a_riichi_it_folds_and_says_why():
    advice = advised(facing("345m 19m 28p 147s 1257z", riichi=True, river=river("9p 2z 4m")), 0)
    assert advice.options[0].dangers[1].chance == 0
    assert advice.threats == ((2, 1, "riichi"),)
    advice = advised(facing("3456m 2378p 4568s 55p", riichi=True, river=river("9p 2z 4m")), 0)
    assert advice.option("4m").dangers[1] == (2, 0, "discarded by them")
    assert advice.option("4m").danger > 0 and "cannot deal in" not in advice.sentence


def test_a_good_ready_hand_pushes():
    table = facing(f"{READY} 9p", riichi=True, river=river("4m"))
    assert advised(table, 0).move.tile == "9p"


def test_open_hands_are_threats_and_the_third_dragon_is_kept():
    advice = advised(facing("147m 2589p 3468s 45m 7z", melds=melds("555z", "666z")), 0)
    assert advice.move.tile != "C" and advice.threats[0].reason == "two dragon melds"
    assert advice.option("C").dangers[1].reason == "feeds a yakuman"
    advice = advised(facing("147m 2589p 3468s 45m 7z", melds=melds("123p", "678p", "444p")), 0)
    assert advice.threats[0].reason == "a pinzu flush"
    assert advice.option("5p").dangers[1].chance > 3 * advice.option("4s").dangers[1].chance


@pytest.mark.parametrize(
    ("tile", "reason"),
    [
        ("4m", "discarded by them"),
        ("1m", "suji"),
        ("7m", "suji"),
        ("5p", "half suji"),
        ("9s", "behind a wall"),
        ("5m", "no suji"),
        ("C", "honour, 3 unseen"),
        ("6p", "let go by them"),
    ],
)
def test_why_a_tile_is_safe(tile, reason):
    table = table_with("157m 56p 88889s 1237z").with_seat(2, river=river("4m 2p"), passed=("6p",))
    assert safety_reason(table.seats[2], tile, seen_by(table, 0)) == reason


def test_an_open_hand_with_no_yaku_is_not_pushed_into_a_riichi():
    table = facing("234p 78s 99p 678m 5s", riichi=True, river=river("9p 2z 8m"))
    advice = advised(table.with_seat(0, melds=melds("123m")), 0)
    assert advice.folding and advice.move.tile in ("9p", "8m")
    assert advice.sentence.startswith("Fold with") and "riichi (across)" in advice.sentence


def test_no_riichi_far_ahead_in_the_last_hand():
    table = facing("123m 567m 234s 99s 57p 7z", 0, {"round": 8}, score=46000)
    assert advised(table, 0).move == Move("discard", "C")


def test_a_hand_that_is_dealt_ready_declares_double_riichi():
    table = table_with("123m 567m 234s 99s 57p 7z", left=69)
    assert advised(table, 0).move == Move("riichi", "C")


def test_with_two_tiles_left_it_calls_to_be_ready():
    advice = advised(offered("123m 567m 24s 99s 57p 1z", "3s", left=2), 0)
    assert advice.move == Move("chi", tiles=("2s", "4s"))


def test_a_hand_of_the_wrong_size_gets_no_advice():
    assert advised(table_with(READY), 0, [Move("discard", "2m"), Move("discard", "3m")]) is None


def test_advice_is_the_same_whatever_the_hidden_tiles_and_names_a_legal_move():
    def check(game):
        table = game.record.table
        for seat, options in game.match.options.items():
            if len(options) > 1:
                seats = [
                    each if n == seat else replace(each, hand=("?",) * len(each.hand), drawn="")
                    for n, each in enumerate(table.seats)
                ]
                moves = moves_of(game, seat)
                advice = advised(table, seat, moves)
                assert advice == advised(replace(table, seats=tuple(seats)), seat, moves)
                assert advice.move in options and 0 < len(advice.sentence) <= 78

    play_out(4, rounds=1, wild=[1], check=check)


def test_the_simple_ai_declares_riichi_when_ready_and_folds_when_far():
    table = table_with(f"{READY} 7z")
    assert simple_ai.choose(table, 0, open_moves(table, 0)) == Move("riichi", "C")
    far = table_with("345m 19m 28p 147s 1257z").with_seat(2, riichi=True, river=river("4m"))
    assert simple_ai.choose(far, 0, open_moves(far, 0)) == Move("discard", "4m")


def test_nine_terminals_are_aborted_unless_thirteen_orphans_is_near():
    for hand, action in (
        ("159m 159p 159s 123z 2m 8s", "nine_terminals"),
        ("19m 19p 19s 1234566z 5m", "discard"),
    ):
        table = table_with(hand)
        assert (
            advised(table, 0, [Move("nine_terminals"), *open_moves(table, 0)]).move.action == action
        )


async def test_a_complete_typed_hand_is_told_to_win_and_gets_no_warning():
    hand = "123456789m 123p 11s"
    assert not advise(typed_question(hand)).warnings
    (said,) = (await run_cli("mahjong", "advise", hand, "--json")).objects
    assert (said["advised"], said["riichi"]) == (None, False)
    assert "declare tsumo" in said["advice"]
