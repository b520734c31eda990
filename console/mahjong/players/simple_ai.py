"""The easier built-in player: tile efficiency and rules of thumb. It sees only its own hand."""

from collections.abc import Sequence

from console.mahjong.engine.scoring import ron_value
from console.mahjong.engine.shanten import best_discards, shanten
from console.mahjong.game.hand_analysis import (
    Acceptance,
    Plan,
    acceptance,
    danger,
    open_plan,
    ranked_discards,
    riichi_seats,
    seen_by,
    worth,
)
from console.mahjong.game.moves import CALLS, NUKIDORA, SKIP, WINS, called, swap_bans
from console.mahjong.game.table import Table, is_known
from console.mahjong.game.tiles import Tile, plain, rank, without
from console.mahjong.protocol import Move

# A hand with this many han in dora is worth a risk one step from ready.
_RICH = 2
_LATE = 16


def choose(table: Table, seat: int, moves: Sequence[Move]) -> Move:
    """One of `moves`, in which any discards or the skip come last."""
    for move in moves:
        if move.action in WINS:
            return move
    if len(moves) == 1 or not is_known(table.seats[seat]):
        return moves[-1]
    if SKIP in moves:
        return _answer_offer(table, seat, moves)
    best = best_discard(table, seat, [move.tile for move in moves if move.action == "discard"])
    if rare := rare_move(table, seat, moves, best.discard):
        return rare
    if Move("riichi", best.discard) in moves and _wants_riichi(table, seat, best):
        return Move("riichi", best.discard)
    return Move("discard", best.discard)


def rare_move(table: Table, seat: int, moves: Sequence[Move], discard: Tile) -> Move | None:
    """A win, an abort, a North or a kan of one's own, if it is better than this discard."""
    hand = table.seats[seat].hand
    for move in moves:
        if move.action in WINS or (move.action == "nine_terminals" and shanten(hand) > 2):
            return move
        if move == NUKIDORA and discard and _north_is_spare(hand, discard):
            return move
        if move.action == "kan" and discard and _kan_is_free(table, seat, move, discard):
            return move
    return None


def _north_is_spare(hand: tuple[Tile, ...], discard: Tile) -> bool:
    return shanten(without(hand, "N")) <= shanten(without(hand, discard))


def should_fold(table: Table, seat: int, best: Acceptance) -> bool:
    threats = len(riichi_seats(table, seat))
    if not threats or table.seats[seat].riichi:
        return False
    if best.shanten == 1:
        strong = _dora(table, seat) + (seat == table.dealer) + (best.total >= 20) >= _RICH
        return not strong or threats > 1 or table.left < 2 * _LATE
    return best.shanten > 1


def best_discard(table: Table, seat: int, tiles: Sequence[Tile]) -> Acceptance:
    own = table.seats[seat]
    threats = riichi_seats(table, seat)
    if own.closed and not threats:
        # No other discard could be chosen below, and counting their draws is the slow part.
        tiles = best_discards(own.hand, tiles)[1]
    ranked = ranked_discards(table, seat, tiles)
    seen = seen_by(table, seat)
    risk = {tile: sum(danger(table, other, tile, seen) for other in threats) for tile in set(tiles)}
    if should_fold(table, seat, ranked[0]):
        return min(ranked, key=lambda each: risk[each.discard] + 0.3 * each.shanten)
    plan = None if own.closed else open_plan(table, seat, own.hand, own.melds)
    if plan and ranked[0].shanten > 0:
        ranked = [each for each in ranked if not plan.allows(each.discard)] or ranked

    def merit(each: Acceptance) -> float:
        caution = 1 + 0.04 * risk[each.discard]
        return _weighted_draws(table, seat, each, plan) / caution - 0.02 * worth(
            table, seat, each.discard
        )

    return max((each for each in ranked if each.shanten == ranked[0].shanten), key=merit)


def _weighted_draws(table: Table, seat: int, after: Acceptance, plan: Plan | None) -> float:
    """The improving tiles, weighed by what each is good for and by the dora that goes."""
    own = table.seats[seat]
    hand = without(own.hand, after.discard)
    total = 0.0
    for kind, copies in after.draws.items():
        weight = 1.0
        if after.shanten == 0 and not own.closed:
            weight = 1.0 if ron_value(table, seat, hand, kind) else 0.1
        elif plan and not plan.allows(kind):
            weight = 0.2
        elif after.shanten and hand.count(kind) == 2 and kind in table.value_honours(seat):
            weight = 3.0
        total += copies * weight
    if after.shanten == 0 and not after.draws.keys().isdisjoint(
        {*own.cannot_ron - set(own.passed), plain(after.discard)}
    ):
        total *= 0.4
    if after.shanten >= 3 and _is_loose(hand, after.discard):
        # So far out, a count of draws flatters seven pairs; loose honours and ends go first.
        total *= 1 - 0.06 * worth(table, seat, after.discard)
    return total * 0.75 ** table.bonus(after.discard)


def _is_loose(hand: tuple[Tile, ...], tile: Tile) -> bool:
    return not any(
        plain(other) == plain(tile)
        or (rank(tile) and other[1:2] == tile[1] and abs(rank(other) - rank(tile)) <= 2)
        for other in hand
    )


def _dora(table: Table, seat: int) -> int:
    own = table.seats[seat]
    return sum(map(table.bonus, (*own.hand, *(tile for meld in own.melds for tile in meld.tiles))))


def _wants_riichi(table: Table, seat: int, ready: Acceptance) -> bool:
    """Always, unless no winning tile is left or the hand is big without it."""
    hand = without(table.seats[seat].hand, ready.discard)
    values = [ron_value(table, seat, hand, wait) for wait in ready.draws]
    return ready.total > 0 and not all(value and value.points >= 7700 for value in values)


def _kan_is_free(table: Table, seat: int, kan: Move, discard: Tile) -> bool:
    own = table.seats[seat]
    if own.riichi:
        return True
    rest = tuple(tile for tile in own.hand if plain(tile) != plain(kan.tiles[0]))
    return not riichi_seats(table, seat) and shanten(rest) <= min(
        shanten(without(own.hand, discard)), 1
    )


def call_yaku(table: Table, seat: int, call: Move) -> str:
    """The yaku that a hand would have, or be close to, after a call; empty if none."""
    after = called(table, seat, call)
    own = after.seats[seat]
    banned = swap_bans(own.melds[-1].tiles)
    hands = [
        without(own.hand, tile) for tile in dict.fromkeys(own.hand) if plain(tile) not in banned
    ]
    ready = [hand for hand in ([own.hand] if call.action == "kan" else hands) if shanten(hand) == 0]
    for hand in ready:
        for wait in acceptance(hand, seen_by(table, seat)).draws:
            if value := ron_value(after, seat, hand, wait):
                return value.yaku[0][0].lower()
    plan = None if ready else open_plan(table, seat, own.hand, own.melds)
    return plan.yaku if plan else ""


def _answer_offer(table: Table, seat: int, moves: Sequence[Move]) -> Move:
    own, seen = table.seats[seat], seen_by(table, seat)
    now = acceptance(own.hand, seen)
    options = []
    for move in moves:
        if move.action not in CALLS or move.action == "kan":
            continue
        after = called(table, seat, move).seats[seat]
        banned = swap_bans(after.melds[-1].tiles)
        kept = [
            acceptance(after.hand, seen, t)
            for t in dict.fromkeys(after.hand)
            if plain(t) not in banned
        ]
        best = min(kept, key=lambda each: (each.shanten, -each.total), default=None)
        if best and _call_helps(table, seat, now, best) and call_yaku(table, seat, move):
            options.append((best.shanten, -best.total, -sum(map(table.bonus, move.tiles)), move))
    return min(options, key=lambda option: option[:3])[3] if options else SKIP


def _call_helps(table: Table, seat: int, now: Acceptance, after: Acceptance) -> bool:
    own = table.seats[seat]
    if riichi_seats(table, seat) and after.shanten > 0:
        return False
    makes_yaku = table.offer in table.value_honours(seat) and own.hand.count(table.offer) == 2
    if makes_yaku:
        return after.shanten <= now.shanten and not (own.closed and now.shanten == 0)
    if after.shanten >= now.shanten:
        return False
    # A closed hand gives up its riichi only for speed late on, or with dora to make up for it.
    hurried = table.left < 2.5 * _LATE and after.shanten == 0
    return not own.closed or hurried or (_dora(table, seat) >= _RICH and after.shanten <= 2)
