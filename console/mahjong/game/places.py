"""What a win does to the scores, and when that ends the game."""

from msgspec.structs import replace

from console.mahjong.game.result import Value, standings
from console.mahjong.game.table import STICK, Table

ORDINALS = ("first", "second", "third", "fourth")
HONBA = 100
"""From each other seat."""
_LIMITS = ((13, 8000), (11, 6000), (8, 4000), (6, 3000), (5, 2000))


def base_points(value: Value, extra_han: int = 0) -> int:
    """A quarter of what a ron pays to a seat that is not the dealer, before rounding."""
    if value.limit == "yakuman":
        # Han that only add up to a yakuman make one, however many they are.
        return 8000 * max(sum(han // 13 for name, han in value.yaku if "Dora" not in name), 1)
    han = value.han + extra_han
    limit = next((points for least, points in _LIMITS if han >= least), 0)
    return limit or min(value.fu * 4 << han, 2000)


def win_deltas(table: Table, winner: int, source: int, base: int) -> tuple[int, ...]:
    """Each seat's gain, with honba and sticks. `source` is the winner's own seat for a tsumo."""

    def rounded(times: int) -> int:
        return -(-base * times // 100) * 100

    paid, by_dealer = [0] * table.players, winner == table.dealer
    if source != winner:
        paid[source] = rounded(6 if by_dealer else 4) + HONBA * (table.players - 1) * table.honba
    else:
        for seat in table.others(winner):
            paid[seat] = (
                rounded(2 if by_dealer or seat == table.dealer else 1) + HONBA * table.honba
            )
    paid[winner] = -sum(paid) - STICK * table.sticks
    return tuple(-each for each in paid)


def place_after(table: Table, seat: int, deltas: tuple[int, ...]) -> int:
    """From 0 for the first."""
    return standings(tuple(map(sum, zip(table.scores, deltas, strict=True)))).index(seat)


def with_stick_paid(table: Table, seat: int) -> Table:
    """The scores and sticks as they are once this seat's riichi stands."""
    paid = table.with_seat(seat, score=table.seats[seat].score - STICK)
    return replace(paid, sticks=table.sticks + 1)
