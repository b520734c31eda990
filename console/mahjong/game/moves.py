"""Turns the action names that a server allows into the moves that a seat can choose from."""

from collections.abc import Collection, Iterator
from itertools import combinations

from console.mahjong.engine.scoring import win_value
from console.mahjong.engine.shanten import shanten, waits
from console.mahjong.game import mjai
from console.mahjong.game.table import STICK, Meld, Seat, Table, advance, is_known
from console.mahjong.game.tiles import Tile, in_order, plain, rank, shifted, without
from console.mahjong.protocol import Move

SKIP, NUKIDORA = Move("skip"), Move("nukidora")
DISCARDS = ("discard", "riichi")
WINS = ("ron", "tsumo")
CALLS = ("pon", "kan", "chi")


def swap_bans(tiles: tuple[Tile, ...]) -> set[Tile]:
    """The kinds that may not be discarded straight after calling `tiles[0]` into a meld."""
    called, *own = tiles
    ends = {(1, 2): 3, (-2, -1): -3}
    gaps = (rank(own[0]) - rank(called), rank(own[1]) - rank(called))
    return {plain(called), shifted(called, ends.get(gaps, 0))} - {""}


def from_hand(move: Move) -> tuple[Tile, ...]:
    """The tiles that a call on a discard takes from the hand."""
    return move.tiles if move.action == "chi" else move.tiles[1:]


def called(table: Table, seat: int, call: Move) -> Table:
    """The table as it would be for this seat after a call; a kan is taken as a pon."""
    own, taken = table.seats[seat], from_hand(call)
    meld = Meld("chi" if call.action == "chi" else "pon", (table.offer, *taken[:2]), table.turn)
    return table.with_seat(seat, hand=without(own.hand, *taken), melds=(*own.melds, meld))


def after_own_kan(table: Table, seat: int, kan: Move) -> Table:
    held = sum(plain(tile) == plain(kan.tiles[0]) for tile in table.seats[seat].hand)
    added = mjai.Kakan(seat, kan.tiles[-1], kan.tiles[:3])
    return advance(table, mjai.Ankan(seat, kan.tiles) if held == 4 else added)


def legal_moves(table: Table, seat: int, allowed: Collection[str], strict: bool) -> list[Move]:
    """`strict` forbids swap calls, as the sandbox does and MyMahjong does not."""
    if "draw" in allowed:
        return [Move("draw")]
    if "skip" in allowed and "discard" not in allowed:
        return [*_claims(table, table.seats[seat], allowed, strict), SKIP]
    if "discard" in allowed:
        return list(_own_turn(table.seats[seat], allowed, strict))
    return []


def open_moves(table: Table, seat: int) -> list[Move]:
    """A seat's discards, riichi and calls by the rules, where no server lists its actions."""
    own = table.seats[seat]
    if len(own.hand) % 3 == 2:
        may_declare = own.closed and not own.riichi and own.score >= STICK and table.left >= 4
        ready = may_declare and is_known(own) and shanten(own.hand) <= 0
        return legal_moves(table, seat, {"discard", "riichi"} if ready else {"discard"}, True)
    if not table.offer or table.after_kan or not table.left or table.turn == seat:
        return []
    may_chi = table.players == 4 and seat == (table.turn + 1) % 4
    calls = {"pon", "kan", "chi"} if may_chi else {"pon", "kan"}
    return legal_moves(table, seat, {"skip", *calls}, True)


def rare_moves(table: Table, seat: int) -> list[Move]:
    """The moves that `open_moves` leaves out: the wins, and a kan or a North on one's own turn."""
    own = table.seats[seat]
    if not is_known(own):
        return []
    if len(own.hand) % 3 == 1:
        wins = table.offer and table.turn != seat and plain(table.offer) in waits(own.hand)
        return (
            [Move("ron", table.offer)]
            if wins and not _furiten(own) and win_value(table, seat)
            else []
        )
    if not own.drawn:
        return []
    moves = [Move("tsumo", own.drawn)] if shanten(own.hand) < 0 and win_value(table, seat) else []
    if table.players == 3 and table.left and "N" in ((own.drawn,) if own.riichi else own.hand):
        moves.append(NUKIDORA)
    kans = sum(len(meld.tiles) == 4 for each in table.seats for meld in each.melds)
    for kan in _own_kans(own) if table.left and kans < 4 else ():
        rest = after_own_kan(table, seat, kan).seats[seat].hand
        if not own.riichi or waits(rest) == waits(without(own.hand, own.drawn)):
            moves.append(kan)
    return moves


def _own_turn(seat: Seat, allowed: Collection[str], strict: bool) -> Iterator[Move]:
    kinds = dict.fromkeys(seat.hand)
    if "tsumo" in allowed and seat.hand:
        yield Move("tsumo", seat.drawn or seat.hand[-1])
    if "nine_terminals" in allowed:
        yield Move("nine_terminals")
    if "nukidora" in allowed:
        yield NUKIDORA
    if "kan" in allowed:
        yield from _own_kans(seat)
    if "riichi" in allowed and is_known(seat):
        yield from (Move("riichi", t) for t in kinds if shanten(without(seat.hand, t)) == 0)
    if seat.riichi and seat.drawn:
        yield Move("discard", seat.drawn)
    else:
        banned = swap_bans(seat.melds[-1].tiles) if strict and seat.melds and not seat.drawn else ()
        yield from (Move("discard", tile) for tile in kinds if plain(tile) not in banned)


def _own_kans(seat: Seat) -> Iterator[Move]:
    for kind in dict.fromkeys(map(plain, seat.hand)):
        alike = tuple(tile for tile in seat.hand if plain(tile) == kind)
        if len(alike) == 4 and (not seat.riichi or kind == plain(seat.drawn)):
            yield Move("kan", tiles=alike)
        for meld in seat.melds:
            if meld.kind == "pon" and plain(meld.tiles[0]) == kind:
                yield Move("kan", tiles=(*meld.tiles, alike[0]))


def _claims(table: Table, seat: Seat, allowed: Collection[str], strict: bool) -> Iterator[Move]:
    offer = table.offer
    if not offer:
        return
    # MyMahjong checks neither furiten nor that a hand in riichi is locked.
    if "ron" in allowed and (strict or not (is_known(seat) and _furiten(seat))):
        yield Move("ron", offer)
    if seat.riichi:
        return
    alike = tuple(tile for tile in seat.hand if plain(tile) == plain(offer))
    if "pon" in allowed:
        for pair in dict.fromkeys(combinations(alike, 2)):
            yield Move("pon", tiles=(offer, *pair))
    if "kan" in allowed and len(alike) == 3:
        yield Move("kan", tiles=(offer, *alike))
    if "chi" in allowed:
        for pair in chi_pairs(seat.hand, offer):
            rest = set(map(plain, without(seat.hand, *pair)))
            if not strict or rest - swap_bans((offer, *pair)):
                yield Move("chi", tiles=pair)


def chi_pairs(hand: tuple[Tile, ...], offer: Tile) -> Iterator[tuple[Tile, Tile]]:
    suit = in_order({tile for tile in hand if tile[1:2] == offer[1:2]}) if rank(offer) else ()
    for first, second in combinations(suit, 2):
        if (rank(first) - rank(offer), rank(second) - rank(offer)) in ((-2, -1), (-1, 1), (1, 2)):
            yield first, second


def _furiten(seat: Seat) -> bool:
    return not seat.cannot_ron.isdisjoint(waits(seat.hand))
