"""Rules that overrule the networks, in positions too rare for people's games to have taught."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from console.mahjong.advice.safety import yakuman_tile
from console.mahjong.advice.values import Question
from console.mahjong.advice.yaku_routes import yaku_in_sight
from console.mahjong.engine.scoring import ron_value
from console.mahjong.engine.shanten import best_discards, shanten, useful_draws
from console.mahjong.game.hand_analysis import riichi_seats, seen_by
from console.mahjong.game.moves import SKIP, called, swap_bans
from console.mahjong.game.table import LIVE_WALL
from console.mahjong.game.tiles import Tile, plain, without
from console.mahjong.protocol import Move

LAST_TILES = 4
"""With no more in the wall, all that a hand can still gain is the payment for being ready."""
LATE = 8
SAFE_LEAD = 12000
PUSH, FAIR_RISK = 0.02, 0.08

DEAD_WAIT = "the other wait has no tile left"
FEEDS_YAKUMAN = "the last dragon or wind would feed a yakuman"
NO_YAKU = "you have no yaku"
LEADING = "you lead the last hand, so no riichi"
DOUBLE_RIICHI = "a riichi on the first turn counts double"
READY_AT_THE_END = "ready at the end, you are paid"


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
        if move.action == "riichi" and self._leads_the_last_hand():
            return LEADING
        if move.action == "discard" and self._could_be_double_riichi(move.tile):
            return DOUBLE_RIICHI
        if not move.tile:
            return READY_AT_THE_END if self._call_misses_payment(move) else ""
        hand = without(self._own.hand, move.tile)
        distance, risk = shanten(hand), self._risks[move.tile]
        if distance and self._feeds_yakuman(plain(move.tile)):
            return FEEDS_YAKUMAN
        if self._table.left <= LAST_TILES:
            return READY_AT_THE_END if distance and self._can_be_ready(self._own.hand) else ""
        if self._table.left <= LATE:
            return ""
        if not riichi_seats(self._table, self._seat):
            return DEAD_WAIT if distance < 2 and risk < PUSH and self._is_dead(hand) else ""
        pushes = risk > min(self._risks.values()) + PUSH
        if move.action == "riichi":
            return DEAD_WAIT if self._is_dead(hand) else ""
        return NO_YAKU if pushes and self._lacks_yaku(hand, distance) else ""

    def _leads_the_last_hand(self) -> bool:
        rival = max(x for seat, x in enumerate(self._table.scores) if seat != self._seat)
        return self._table.round >= self._question.rounds and self._own.score - rival > SAFE_LEAD

    def _could_be_double_riichi(self, tile: Tile) -> bool:
        first = self._table.left >= LIVE_WALL - 4 and not self._own.river
        first = first and not any(seat.melds for seat in self._table.seats)
        may = first and Move("riichi", tile) in self._question.moves
        return may and not self._leads_the_last_hand()

    def _feeds_yakuman(self, kind: Tile) -> bool:
        others = (seat for seat in self._table.seats if seat is not self._own)
        feeds = any(yakuman_tile(seat) == kind and kind not in seat.cannot_ron for seat in others)
        return feeds and self._seen[kind] < 4

    def _can_be_ready(self, hand: tuple[Tile, ...], banned: set[Tile] | None = None) -> bool:
        """Whether a discard of fair risk leaves the hand ready."""
        tiles = [tile for tile in hand if plain(tile) not in (banned or ())]
        tiles = [tile for tile in tiles if self._risks.get(tile, 1) < FAIR_RISK]
        return bool(tiles) and best_discards(hand, tiles)[0] == 0

    def _call_misses_payment(self, answer: Move) -> bool:
        if self._table.left > LAST_TILES or not shanten(self._own.hand):
            return False
        readying = []
        for move in self._question.moves:
            if move != SKIP and move.action in ("chi", "pon"):
                own = called(self._table, self._seat, move).seats[self._seat]
                if self._can_be_ready(own.hand, swap_bans(own.melds[-1].tiles)):
                    readying.append(move)
        return bool(readying) and answer not in readying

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

    def _lacks_yaku(self, hand: tuple[Tile, ...], distance: int) -> bool:
        table, seat = self._table, self._seat
        if distance == 0:
            return not any(ron_value(table, seat, hand, wait) for wait in useful_draws(hand))
        return not self._own.closed and not yaku_in_sight(table, seat, hand, self._seen)
