"""Advice, and the built-in AI that it follows."""

from msgspec.structs import replace

from console.mahjong import ai
from console.mahjong.advice import OPEN_HANDS_LOSE, advise
from console.mahjong.moves import SKIP, legal_moves
from console.mahjong.protocol import Move
from console.mahjong.table import Discard
from console.mahjong.tiles import parse_tiles
from tests.mahjong.games import JUNK, READY, arranged, discard, moves_of, play_out, table_with


def river(tiles):
    return tuple(map(Discard, parse_tiles(tiles)))


def own_turn(table, *more):
    return legal_moves(table, 0, {"discard", *more}, strict=True)


def test_a_pon_with_no_yaku_is_warned_of_and_later_advice_names_only_tiles_in_hand():
    game = arranged({0: JUNK, 1: "123m 789p 45s 99s 22m 3z"}, "7z")
    discard(game, 0, "9s", keep=[1])
    pon = Move("pon", tiles=("9s",) * 3)
    before = advise(game.record.table, 1, moves_of(game, 1))
    assert before.warnings[pon].startswith("no yaku") and before.move == SKIP
    game.act(1, pon)
    after = advise(game.record.table, 1, moves_of(game, 1))
    assert {each.discard for each in after.discards} == set(parse_tiles("123m 789p 45s 3z"))
    assert after.move == Move("discard", "W")
    assert after.waits["W"].no_yaku == ("3s", "6s")


def test_a_pon_of_dragons_is_called_and_only_warned_of_where_open_hands_cannot_win():
    table = table_with("123m 789p 45s 77z 22m 3z", turn=2, offer="C")
    pon = Move("pon", tiles=("C",) * 3)
    advice = advise(table, 0, [pon, SKIP])
    assert (advice.move, advice.warnings) == (pon, {})
    advice = advise(table, 0, [pon, SKIP], strict=False)
    assert (advice.move, advice.warnings) == (SKIP, {pon: OPEN_HANDS_LOSE})


def test_improving_tiles_leave_out_those_already_seen():
    table = table_with(f"{READY} 7z").with_seat(2, river=river("447p"))
    best = advise(table, 0, own_turn(table)).discards[0]
    assert (best.discard, best.shanten, best.draws) == ("C", 0, {"4p": 2, "7p": 3})


def test_a_wait_in_ones_own_river_is_furiten():
    advice = advise(table_with(READY).with_seat(0, river=river("7p")), 0)
    assert advice.waits[""].furiten and advice.warnings[None].startswith("furiten")


def test_the_ai_declares_riichi_when_ready():
    table = table_with(f"{READY} 7z")
    assert ai.choose(table, 0, own_turn(table, "riichi")) == Move("riichi", "C")


def test_far_from_ready_the_ai_folds_with_a_safe_tile_and_ready_it_pushes():
    far = table_with("345m 19m 28p 147s 1257z").with_seat(2, riichi=True, river=river("4m"))
    advice = advise(far, 0, own_turn(far))
    assert (advice.safe, advice.move) == (("4m",), Move("discard", "4m"))
    assert "cannot deal in" in advice.sentence
    ready = table_with(f"{READY} 9p").with_seat(2, riichi=True, river=river("4m"))
    assert ai.choose(ready, 0, own_turn(ready)) == Move("discard", "9p")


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
                advice = advise(table, seat, moves)
                assert advice == advise(replace(table, seats=tuple(seats)), seat, moves)
                assert advice.move in options and 0 < len(advice.sentence) <= 78

    play_out(4, rounds=1, wild=[1], check=check)


def test_nine_terminals_are_aborted_unless_thirteen_orphans_is_near():
    for hand, action in (
        ("159m 159p 159s 123z 2m 8s", "nine_terminals"),
        ("19m 19p 19s 1234566z 5m", "discard"),
    ):
        table = table_with(hand)
        assert ai.choose(table, 0, own_turn(table, "nine_terminals")).action == action
