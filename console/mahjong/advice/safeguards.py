"""Rules that overrule the networks, in positions too rare for people's games to have taught."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from console.mahjong.advice.safety import yakuman_tile
from console.mahjong.advice.values import Question
from console.mahjong.advice.yaku_routes import call_yaku
from console.mahjong.engine.shanten import best_discards, shanten, useful_draws
from console.mahjong.game.hand_analysis import riichi_seats, seen_by
from console.mahjong.game.moves import CALLS
from console.mahjong.game.table import LIVE_WALL
from console.mahjong.game.tiles import Tile, plain, without
from console.mahjong.protocol import Move

LATE = 8
PUSH = 0.02

DEAD_WAIT = "the other wait has no tile left"
FEEDS_YAKUMAN = "the last dragon or wind would feed a yakuman"
DOUBLE_RIICHI = "a riichi on the first turn counts double"
NO_OPEN_TANYAO = "an open tanyao is no yaku in this game"


class Safeguards:
    """The objections to the moves of one question. `risks` is each tile's chance of dealing in."""

    def __init__(self, question: Question, risks: Mapping[Tile, float]) -> None:
        self._question, self._risks = question, risks
        self._table, self._seat = question.table, question.seat
        self._own = question.table.seats[question.seat]

    @cached_property
    def _seen(self) -> Counter[Tile]:
        return seen_by(self._table, self._seat)

    def objection(self, move: Move) -> str:
        """Why another move must be preferred to this one; "" if none must."""
        table, seat = self._table, self._seat
        if move.action == "discard" and self._could_be_double_riichi(move.tile):
            return DOUBLE_RIICHI
        if move.action in CALLS and not table.rules.open_tanyao and table.left > LATE:
            return "" if call_yaku(table, seat, move, self._seen) else NO_OPEN_TANYAO
        if not move.tile:
            return ""
        hand = without(self._own.hand, move.tile)
        if shanten(hand) and self._feeds_yakuman(plain(move.tile)):
            return FEEDS_YAKUMAN
        calm = not riichi_seats(table, seat) and self._risks[move.tile] < PUSH
        matters = table.left > LATE and shanten(hand) < 2 and (calm or move.action == "riichi")
        return DEAD_WAIT if matters and self._is_dead(hand) else ""

    def _could_be_double_riichi(self, tile: Tile) -> bool:
        table = self._table
        first = table.left >= LIVE_WALL - 4 and not self._own.river and table.first_turns
        may = first and Move("riichi", tile) in self._question.moves
        return may and table.round < self._question.rounds

    def _feeds_yakuman(self, kind: Tile) -> bool:
        others = (seat for seat in self._table.seats if seat is not self._own)
        feeds = any(yakuman_tile(seat) == kind and kind not in seat.cannot_ron for seat in others)
        return feeds and self._seen[kind] < 4

    def _is_dead(self, hand: tuple[Tile, ...]) -> bool:
        """Whether every shortest way to a win needs a kind that is all in sight."""
        draws = useful_draws(hand)
        live = [kind for kind in draws if self._seen[kind] < 4]
        if len(live) == len(draws) or not shanten(hand):
            return not live
        for kind in live:
            drawn = (*hand, kind)
            for cut in best_discards(drawn, drawn)[1]:
                if any(self._seen[wait] < 4 for wait in useful_draws(without(drawn, cut))):
                    return False
        return True
