"""All that one picture of the table needs, and the rows of tiles that its parts share."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.cells import set_cell_size

from console.mahjong.game.result import Result
from console.mahjong.game.table import Meld, Seat, Table
from console.mahjong.game.tiles import HIDDEN, Tile, plain, without
from console.mahjong.tab.tile_view import SMALL, DrawnTile, Look, Size, draw_tile, width_of_tile
from widgets.surface import Surface

DrawTile = Callable[[Surface, int, int, Tile, Size, Look], int]


class ViewState(NamedTuple):
    """A table, and how it is looked at."""

    table: Table
    viewer: int
    """The seat at the bottom."""
    names: tuple[str, ...]
    open_hands: frozenset[int]
    lit: Tile = ""
    """The kind under the cursor."""
    result: Result | None = None
    drawn_tiles: list[DrawnTile] | None = None

    def look(self, tile: Tile) -> Look:
        return Look(
            plain(tile) in self.table.dora, plain(tile) == self.lit, drawn_tiles=self.drawn_tiles
        )

    def hand(self, seat: int) -> tuple[Tile, ...]:
        tiles = laid_out(self.table.seats[seat])
        return tiles if seat in self.open_hands else (HIDDEN,) * len(tiles)


def cut_to(name: str, cells: int) -> str:
    """A Japanese character takes two cells."""
    return set_cell_size(name, cells).rstrip()


def laid_out(seat: Seat) -> tuple[Tile, ...]:
    """A hand in order, with the drawn tile last."""
    return (*without(seat.hand, seat.drawn), seat.drawn) if seat.drawn else seat.hand


def meld_tiles(meld: Meld, owner: int) -> list[tuple[Tile, bool]]:
    """Each tile, and whether it is turned: at the left, middle or right, as its giver sits."""
    if meld.source is None:
        shown = sorted(meld.tiles, key=len)[2:]
        return [(tile, False) for tile in (HIDDEN, *shown, HIDDEN)]
    called, *own = meld.tiles
    turned = [(called, True)] + ([(own.pop(), True)] if meld.kind == "added_kan" else [])
    place = (0, 0, 1, len(own))[(owner - meld.source) % 4]
    upright = [(tile, False) for tile in own]
    return upright[:place] + turned + upright[place:]


def melds_width(melds: Iterable[Meld], size: Size) -> int:
    """The width of these melds, with a gap after each."""
    return sum(
        1 + sum(width_of_tile(size, turned) for _, turned in meld_tiles(meld, 0)) for meld in melds
    )


def draw_melds(
    surface: Surface,
    x: int,
    y: int,
    view: ViewState,
    owner: int,
    melds: Iterable[Meld],
    size: Size,
    draw: DrawTile = draw_tile,
) -> int:
    for meld in melds:
        for tile, turned in meld_tiles(meld, owner):
            look = view.look(tile)._replace(turned=turned, ruled=draw is draw_tile)
            x = draw(surface, x, y, tile, size, look)
        x += 1
    return x


def draw_row(surface: Surface, x: int, y: int, view: ViewState, tiles: Iterable[Tile]) -> int:
    for tile in tiles:
        x = draw_tile(surface, x, y, tile, SMALL, view.look(tile)._replace(ruled=True))
    return x
