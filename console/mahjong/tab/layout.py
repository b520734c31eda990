"""Shares the pane among the felt, the advice and the near edge, by the room there is."""

from typing import NamedTuple

from console.mahjong.tab.advice_view import NARROWEST
from console.mahjong.tab.hand_view import hand_rows
from console.mahjong.tab.table_view import SIDE_HAND_WIDTH, felt_size
from console.mahjong.tab.tile_view import LARGE, MEDIUM, SMALL, Size
from widgets.surface import Surface

ADVICE_WIDTHS = range(NARROWEST, 41)
LEAST_NEAR_ROWS = 4


class Layout(NamedTuple):
    felt: Surface
    size: Size
    """Of the tiles on the felt."""
    advice: Surface | None
    near: Surface


def lay_out(surface: Surface, *, advice: bool, side_hands: bool) -> Layout:
    """Share out the pane. With `side_hands` face up, the advice must leave room for them."""
    sides = 2 * SIDE_HAND_WIDTH if side_hands else 0
    width, height = felt_size(MEDIUM)
    roomy = surface.height >= height + hand_rows(MEDIUM) + 1
    roomy &= surface.width >= width + 2 * SIDE_HAND_WIDTH + (ADVICE_WIDTHS[0] if advice else 0)
    size = MEDIUM if roomy else SMALL
    width, height = felt_size(size)
    rows = min(surface.height - height, hand_rows(LARGE) + 3)
    if surface.width < 14 * LARGE.pitch:
        rows = min(rows, hand_rows(MEDIUM) + 3)
    felt, near = surface.split_y(-min(max(rows, LEAST_NEAR_ROWS), surface.height))
    spare = surface.width - width - max(sides, 1)
    if spare > ADVICE_WIDTHS[-1] - 2 * SIDE_HAND_WIDTH:
        spare = surface.width - width - 2 * SIDE_HAND_WIDTH
    if not advice or spare < ADVICE_WIDTHS[0]:
        return Layout(felt, size, None, near)
    panel_width = min(spare, ADVICE_WIDTHS[-1])
    felt, panel = felt.split_x(-panel_width)
    if felt.width >= 14 * LARGE.pitch + 4:
        near, panel = near.view(0, 0, felt.width), surface.view(felt.width, 0)
    return Layout(felt, size, panel, near)


def near_rows(near: Surface) -> tuple[Surface, Surface, Surface]:
    """The prompt's row, the hand's rows and the notice's row."""
    if near.height < 3:
        return near.view(0, 1), near.view(0, 0, None, 1), near.view(0, 0, 0, 0)
    top, rest = near.split_y(1)
    return top, *rest.split_y(-1)
