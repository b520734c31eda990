"""The part of a picture that a cursor step leaves alone, kept so that it is not drawn again."""

from collections.abc import Callable

from console.mahjong.game.tiles import plain
from console.mahjong.tab.tile_view import DrawnTile, draw_tile
from console.mahjong.tab.view_state import ViewState
from widgets.surface import Surface


class Backdrop:
    """A kept drawing, in which the tiles of any one kind can then be lit."""

    def __init__(self) -> None:
        self._key: object = None
        self._kept = self._rest = Surface.blank(0, 0)
        self._tiles: list[DrawnTile] = []

    def draw(
        self,
        surface: Surface,
        view: ViewState,
        key: object,
        paint: Callable[[Surface, ViewState], Surface],
    ) -> Surface:
        """Copy what `paint` drew, and return the part that it returned.

        It is called again only when the view, the size or `key` has changed.
        """
        unlit = view._replace(lit="")
        if (key := (unlit, surface.width, surface.height, key)) != self._key:
            self._key, self._kept, self._tiles = (
                None,
                Surface.blank(surface.width, surface.height),
                [],
            )
            self._rest = paint(self._kept, unlit._replace(drawn_tiles=self._tiles))
            self._key = key
        span = slice(surface.left, surface.left + surface.width)
        for row, kept in zip(surface.rows[surface.top :], self._kept.rows, strict=False):
            row.chars[span], row.inks[span], row.backs[span] = kept.chars, kept.inks, kept.backs
        for place, x, y, tile, size, look in self._tiles:
            if plain(tile) == view.lit:
                lit = look._replace(lit=True, drawn_tiles=None)
                draw_tile(surface.view(*place.region), x, y, tile, size, lit)
        return surface.view(*self._rest.region)
