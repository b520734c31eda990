"""How a hand ended."""

from msgspec import Struct

from console.mahjong.game.table import Table
from console.mahjong.game.tiles import Tile

DRAW_REASONS = {
    "wall_empty": "The wall is empty",
    "nagashi_mangan": "Nagashi mangan",
    "nine_terminals": "Nine terminals and honours",
    "four_winds": "Four winds",
    "four_kans": "Four kans",
    "four_riichi": "Four riichi",
    "triple_ron": "Triple ron",
}


class Value(Struct, frozen=True):
    """What a winning hand is worth, without honba and sticks."""

    yaku: tuple[tuple[str, int], ...] = ()
    """Names with their han, which is 0 where a server does not tell it."""
    han: int = 0
    fu: int = 0
    limit: str = ""
    points: int = 0
    main: int = 0
    """What the discarder pays; for a tsumo, the most that one seat pays."""
    additional: int = 0
    """What each non-dealer pays for a tsumo."""

    @property
    def yaku_names(self) -> str:
        return ", ".join(f"{name} {han}" if "Dora" in name else name for name, han in self.yaku)

    def __str__(self) -> str:
        size = "" if self.limit == "yakuman" else f"{self.han} han {self.fu} fu"
        return " ".join(filter(None, (size, self.limit)))


class Win(Struct, frozen=True):
    seat: int
    source: int
    """The seat that dealt in; the winner's own for a tsumo."""
    tile: Tile
    value: Value
    ura: tuple[Tile, ...] = ()
    error: str = ""
    """Why the server would not score it."""


class Result(Struct, frozen=True):
    table: Table
    """As it stood at the end, before any payment."""
    scores: tuple[int, ...]
    wins: tuple[Win, ...] = ()
    reason: str = ""
    """Why the hand was drawn."""
    tenpai: tuple[int, ...] = ()

    @property
    def deltas(self) -> tuple[int, ...]:
        return tuple(now - was for now, was in zip(self.scores, self.table.scores, strict=True))


def standings(scores: tuple[int, ...]) -> list[int]:
    """The seats from first to last; a tie goes to the earlier seat."""
    return sorted(range(len(scores)), key=lambda seat: -scores[seat])
