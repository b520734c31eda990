"""The sandbox's game with no network, and the moves that a client derives from it."""

import random

import pytest
from msgspec.structs import replace

from console.errors import UsageError
from console.mahjong.engine.scoring import win_value
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP, legal_moves
from console.mahjong.game.table import Discard, advance
from console.mahjong.game.tiles import INDEX, dora_of, in_order, label, parse_tiles, plain, spoken
from console.mahjong.protocol import Move
from console.mahjong.sandbox.game import Illegal
from tests.mahjong.games import (
    ALL_TILES,
    JUNK,
    READY,
    advised,
    arranged,
    discard,
    moves_of,
    play_out,
    table_with,
    tiles_in,
    total_points,
)


def test_every_spelling_of_a_tile_reads_back():
    for tile in INDEX:
        assert {parse_tiles(text) for text in (tile, tile.upper(), label(tile))} == {(tile,)}
    assert parse_tiles("120m 3z east Rd") == ("1m", "2m", "5mr", "W", "E", "C")
    assert spoken("5pr") == "red 5p"
    for bad in ("8z", "0z", "5", "m", "4mr"):
        with pytest.raises(UsageError, match="is not a tile"):
            parse_tiles(bad)


def test_dora_wrap_round():
    assert [dora_of(tile) for tile in ("9m", "5pr", "N", "C")] == ["1m", "6p", "E", "P"]


def test_a_pon_with_the_red_five_becomes_a_kan_of_four_tiles_with_one_red():
    game = arranged({0: JUNK, 1: "50p 258m 147s 12345z"}, "5p 9m 9p 9s 5p")
    discard(game, 0, "5p", keep=[1])
    game.act(1, Move("pon", tiles=("5p", "5pr", "5p")))
    for seat, tile in ((1, "E"), (2, "9m"), (3, "9p"), (0, "9s")):
        discard(game, seat, tile)
    (kan,) = (move for move in moves_of(game, 1) if move.action == "kan")
    game.act(1, kan)
    for table in (game.record.table, game.state.on_table()):
        (meld,) = table.seats[1].melds
        assert (meld.kind, meld.source) == ("added_kan", 0)
        assert in_order(meld.tiles) == ("5pr", "5p", "5p", "5p")


def test_riichi_offers_exactly_the_discards_that_keep_tenpai():
    game = arranged({0: "3578899m 234789p"}, "6m")
    moves = moves_of(game, 0)
    assert [move.tile for move in moves if move.action == "riichi"] == ["3m", "8m"]
    waits = advised(game.record.table, 0, moves).waits
    assert {tile: [wait.kind for wait in each.each] for tile, each in waits.items()} == {
        "3m": ["8m", "9m"],
        "8m": ["4m"],
    }
    with pytest.raises(Illegal):
        game.act(0, Move("riichi", "6m"))


def left_seat_adds_7p(hand):
    """Seat 2 holds `hand`, and seat 1, at its left, adds 7p to a pon."""
    game = arranged({0: JUNK, 1: "77p 369m 158s 12356z", 2: hand}, "7p 7z 9p 9s 7p")
    discard(game, 0, "7p", keep=[1])
    game.act(1, Move("pon", tiles=("7p",) * 3))
    for seat, tile in ((1, "E"), (2, "C"), (3, "9p"), (0, "9s")):
        discard(game, seat, tile)
    game.act(1, Move("kan", tiles=("7p",) * 4))
    return game


def test_an_added_kan_offers_no_chi():
    game = left_seat_adds_7p("56p 258m 147s 12345z")
    assert moves_of(game, 2) == []
    assert Move("discard", "3m") in moves_of(game, 1)


def test_an_added_kan_can_be_robbed():
    game = left_seat_adds_7p(READY)
    assert moves_of(game, 2) == [Move("ron", "7p"), SKIP]
    for seat, move in ((0, SKIP), (2, Move("ron", "7p")), (3, SKIP)):
        game.act(seat, move)
    (win,) = game.record.results[0].wins
    assert (win.seat, win.source, dict(win.value.yaku)["Chankan"]) == (2, 1, 1)


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (2, 1, 3)])
def test_ron_beats_pon_and_chi_in_whatever_order_they_come(order):
    hands = {0: JUNK, 1: "68p 258m 147s 12345z", 2: "77p 369m 159s 12345z", 3: READY}
    game = arranged(hands, "7p")
    game.act(0, Move("discard", "7p"))
    for seat in order:
        game.act(seat, moves_of(game, seat)[0])
    assert [win.seat for win in game.record.results[0].wins] == [3]


def test_a_double_ron_is_one_result_and_its_riichi_stick_is_not_paid():
    game = arranged({0: "123m 789m 123s 99s 11z", 1: READY, 2: "345m 678m 567s 22s 56p"}, "7p")
    game.act(0, Move("riichi", "7p"))
    for seat in (1, 2, 3):
        game.act(seat, moves_of(game, seat)[0])
    (result,) = game.record.results
    assert [win.seat for win in result.wins] == [1, 2]
    assert result.deltas == (-4000, 2000, 2000, 0)


def test_letting_a_win_go_is_furiten_until_the_next_own_discard():
    game = arranged({0: JUNK, 3: READY}, "7p 4p 7z 6z 4p")
    discard(game, 0, "7p")
    discard(game, 1, "4p", keep=[3])
    assert moves_of(game, 3) == [SKIP]
    assert advised(game.record.table, 3, ()).waits[""].furiten
    game.act(3, SKIP)
    discard(game, 2, "C")
    discard(game, 3, "F")
    game.act(0, Move("discard", "4p"))
    assert Move("ron", "4p") in moves_of(game, 3)


@pytest.mark.parametrize("seed", [0, 2])
def test_at_every_step_of_a_game_the_clients_view_is_the_engines(seed):
    rng = random.Random(seed)

    def check(game):
        state, table = game.state, game.record.table
        assert total_points(state) == 100_000
        assert tiles_in(state) == ALL_TILES
        assert table.same_tiles(state.on_table()) and table.scores == state.on_table().scores
        for seat, options in game.match.options.items():
            assert set(moves_of(game, seat)) == set(options)
        seat, tile = rng.randrange(4), rng.choice(list(INDEX))
        move = Move(rng.choice(["discard", "riichi", "tsumo", "ron"]), tile)
        named = {Move(m.action, plain(m.tile)) for m in game.match.options.get(seat, ())}
        if Move(move.action, plain(tile)) not in named:
            with pytest.raises(Illegal):
                game.act(seat, move)
            assert game.state == state

    game = play_out(seed, rounds=2, wild=range(seed), check=check)
    assert sum(game.record.final) == 100_000


def test_riichienv_finds_no_illegal_move_and_pays_the_same():
    pytest.importorskip("riichienv")
    from tests.mahjong.referee import referee

    hands, differences = referee(play_out(1, rounds=4, wild=[0]))
    assert hands >= 4 and not differences


def test_the_referee_notices_a_wrong_payment():
    pytest.importorskip("riichienv")
    from tests.mahjong.referee import referee

    game = arranged({0: JUNK, 1: READY}, "7z 4p", rounds=1)
    discard(game, 0, "C")
    game.act(1, Move("tsumo", "4p"))
    game.history[:] = [event.replace(b"57000", b"57100") for event in game.history]
    assert [kind for _, kind, _ in referee(game)[1]] == ["payment"]


@pytest.mark.parametrize(
    ("changes", "offered"),
    [({}, True), ({"river": (Discard("4p"),)}, False), ({"passed": ("4p",)}, False)],
    ids=["clear", "own river", "passed"],
)
def test_a_furiten_ron_is_not_offered_though_mymahjong_allows_it(changes, offered):
    table = table_with(READY, turn=2, offer="7p").with_seat(0, **changes)
    moves = legal_moves(table, 0, {"ron", "skip"}, strict=False)
    assert (Move("ron", "7p") in moves) == offered


def test_a_hand_in_riichi_is_offered_no_call_and_a_kan_only_of_its_draw():
    table = table_with(READY, turn=3, offer="8s").with_seat(0, riichi=True)
    assert legal_moves(table, 0, {"pon", "chi", "skip"}, strict=False) == [SKIP]
    table = table_with("111123m 456p 789s 1z 7z").with_seat(0, riichi=True)
    assert legal_moves(table, 0, {"kan", "discard"}, strict=False) == [Move("discard", "C")]


def test_in_riichi_a_tile_let_go_stays_furiten_past_ones_own_discard():
    table = table_with(f"{READY} 7z").with_seat(0, riichi=True, passed=("4p",))
    assert "4p" in advance(table, mjai.Dahai(0, "C", True)).seats[0].cannot_ron


def test_any_call_ends_ippatsu():
    table = table_with(READY, turn=1, offer="E").with_seat(0, riichi=True, ippatsu=True)
    table = table.with_seat(1, river=(Discard("E"),))
    assert advance(table, mjai.Draw(2, "?")).seats[0].ippatsu
    assert not advance(table, mjai.Pon(2, 1, "E", ("E", "E"))).seats[0].ippatsu


@pytest.mark.parametrize("after_kan", [False, True])
def test_a_win_on_a_kans_replacement_tile_is_worth_one_han_more(after_kan):
    table = table_with("123m456p789s11z234s", after_kan=after_kan)
    seats = (replace(table.seats[0], river=(Discard("9m"),)), *table.seats[1:])
    # Its only other yaku is the closed hand's self-draw.
    assert win_value(replace(table, seats=seats, indicators=("C",)), 0).han == 1 + after_kan
