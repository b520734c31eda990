"""The table as it is drawn, late in a crowded hand."""

import re
from collections import Counter

import pytest
from msgspec.structs import replace

from console.mahjong.game.result import Result, Value, Win
from console.mahjong.game.table import Discard, Meld, Seat, Table
from console.mahjong.game.tiles import compact, parse_tiles
from console.mahjong.tab.hand_view import Pointing, draw_hand
from console.mahjong.tab.layout import lay_out
from console.mahjong.tab.result_view import dispute, mispayment
from console.mahjong.tab.table_view import draw_table
from console.mahjong.tab.view_state import ViewState, meld_tiles
from tests.mahjong.games import READY, table_with
from widgets.surface import Surface

PANE = (80, 21)
"""What a terminal of 80x24 leaves for the table."""


def crowded():
    """Every river is four rows deep, and every seat has four melds. Each seat has its own kinds."""
    seats = []
    for seat in range(4):
        tile, giver = f"{seat + 1}p", (seat + 1) % 4
        melds = (Meld("added_kan", (tile,) * 4, giver), *[Meld("pon", (tile,) * 3, giver)] * 3)
        river = [Discard(f"{seat + 1}s", riichi=index == 3) for index in range(24)]
        seats.append(Seat(hand=("9m",), melds=melds, river=tuple(river)))
    return Table(tuple(seats), indicators=("E",) * 5, left=0, honba=10, sticks=10)


def drawn(table, size=PANE, lit="", advice=False):
    surface = Surface.blank(*size)
    view = ViewState(table, 0, ("You", "Bo", "Cy", "Di"), frozenset([0]), lit)
    parts = lay_out(surface, advice=advice, side_hands=False)
    draw_table(parts.felt, view, parts.size)
    draw_hand(parts.near, view, 0, table.seats[0].hand, False, Pointing())
    return surface


def test_long_japanese_names_are_cut_and_the_scores_never():
    table, surface = (
        table_with(READY).with_scores((24100, 25200, 26300, 24400)),
        Surface.blank(*PANE),
    )
    parts = lay_out(surface, advice=True, side_hands=False)
    draw_table(parts.felt, ViewState(table, 0, ("東南西北白發中",) * 4, frozenset([0])), parts.size)
    assert all(f" {score}" in "".join(lines(surface)) for score in table.scores)


def lines(surface):
    return ["".join(row.chars) for row in surface.rows]


@pytest.mark.parametrize("advice", [False, True])
def test_every_river_and_meld_fits_80x24(advice):
    text = "\n".join(lines(drawn(crowded(), advice=advice)))
    counts = Counter(re.findall(r"\d[ps]", text))
    assert [counts[f"{seat}s"] for seat in (1, 2, 3, 4)] == [24] * 4
    assert [counts[f"{seat}p"] for seat in (2, 3, 4)] == [13] * 3
    assert "10 honba" in text and "10 sticks" in text


def test_the_next_seat_is_on_the_right_and_rivers_are_six_wide():
    rows = lines(drawn(crowded()))
    sides = next(row for row in rows if "2s" in row)
    assert sides.index("4s") < 40 < sides.index("2s")
    assert sides.count("2s") == sides.count("4s") == 6


def test_the_kind_under_the_cursor_is_lit_wherever_it_shows():
    table = replace(crowded(), indicators=("E",))
    backs = Counter(back for row in drawn(table, lit="2s").rows for back in row.backs)
    assert backs["tile_lit"] == 24 * 2 + 2


def test_the_called_tile_lies_on_its_givers_side():
    for source, place in ((3, 0), (2, 1), (1, 2)):
        turned = [turned for _, turned in meld_tiles(Meld("pon", ("E",) * 3, source), 0)]
        assert turned.index(True) == place


def test_it_draws_at_any_size():
    for width in (1, 20, 59, 80, 111, 200):
        for height in (1, 2, 5, 19, 21, 33, 60):
            assert {len(row) for row in lines(drawn(crowded(), (width, height)))} == {width}


def test_tiles_in_compact_notation():
    assert compact(parse_tiles("19p 345m 17z 2s")) == "345m 19p 2s E Rd"


def test_a_tsumo_of_the_right_value_that_is_split_wrongly_is_disputed():
    table = table_with(f"{READY} 4p", seat=1).with_seat(1, river=(Discard("E"),))
    win = Win(1, 1, "4p", Value(han=3, points=2700))
    assert not dispute(Result(table, (23700, 27700, 24300, 24300), (win,)), win)
    thirds = Result(table, (24100, 27700, 24100, 24100), (win,))
    assert "split this wrongly: by the rules, 700/1300" in dispute(thirds, win)


def test_a_log_that_pays_otherwise_than_the_rules_is_disputed():
    table = replace(table_with(READY, seat=1), honba=2, sticks=1)
    win = Win(1, 0, "4p", Value((("Pinfu", 1),), han=1, points=1000))
    assert not mispayment(Result(table, (23400, 27600, 25000, 25000), (win,)), win)
    no_stick = Result(table, (23400, 26600, 25000, 25000), (win,))
    assert "paid 1600" in mispayment(no_stick, win) and "give 2600" in mispayment(no_stick, win)
