"""The learnt player: the networks' shares for a seat's moves, held to the safeguards."""

import math
from typing import NamedTuple

import numpy as np

from console.mahjong.advice.safeguards import DOUBLE_RIICHI, LEADING, Safeguards
from console.mahjong.advice.values import Question
from console.mahjong.game.moves import CALLS, SKIP, WINS
from console.mahjong.game.tiles import INDEX, Tile, is_red, plain
from console.mahjong.learned.hand_features import Threats, features
from console.mahjong.learned.network import sigmoid, softmax
from console.mahjong.learned.networks import encode_answer, shipped
from console.mahjong.learned.position import DRAWN, Positions, encode
from console.mahjong.players import simple_ai
from console.mahjong.protocol import Move

_EARLY_TURNS = 4
_ONE_GROUP = np.zeros(1, int)
_RED_BEFORE_PLAIN = 0.001
"""The networks choose a kind. Of its share, this goes to a red five when a plain one is held."""

Chances = tuple[float, ...]
"""One for each opponent, in turn order."""


class Judgement(NamedTuple):
    """What the player makes of a question."""

    shares: dict[Move, float]
    ready: Chances
    dangers: dict[Tile, Chances]
    """For each tile in the hand."""
    move: Move | None
    overruled: str = ""
    """The objection to the move that the networks liked best, if there was one."""


def choose(question: Question) -> Move:
    """One of the question's moves, in which any discards or the skip come last."""
    moves = question.moves
    if win := next((move for move in moves if move.action in WINS), None):
        return win
    return (len(moves) > 1 and question.answerable and judge(question).move) or moves[-1]


def judge(question: Question) -> Judgement:
    """The question must be `answerable`."""
    table, seat, moves, _, rounds = question
    hand = table.seats[seat].hand
    tiles = [move.tile for move in moves if move.action == "discard"] or hand
    positions = Positions([encode(table, seat, tiles, rounds)])
    threats = shipped().threats(positions)
    by_kind = dict(
        zip(positions.kinds, shipped().dangers(positions, threats).tolist(), strict=True)
    )
    dangers = {tile: tuple(by_kind[INDEX[tile]]) for tile in tiles}
    judgement = Judgement({}, tuple(threats.ready[0].tolist()), dangers, None)
    if SKIP in moves:
        shares = _answer_shares(question)
    elif len(hand) % 3 == 2:
        shares = _discard_shares(question, list(dangers), positions, threats)
    else:
        return judgement
    risks = {tile: 1 - math.prod(1 - x for x in each) for tile, each in dangers.items()}
    shares, move, overruled = _guarded(shares, Safeguards(question, risks))
    move = simple_ai.rare_move(table, seat, moves, move.tile) or move
    return judgement._replace(shares=shares, move=move if moves else None, overruled=overruled)


def _discard_shares(
    question: Question, tiles: list[Tile], positions: Positions, threats: Threats
) -> dict[Move, float]:
    found = features(positions, threats)
    scores = softmax(shipped().discard_scores(positions, found), _ONE_GROUP)
    own = question.table.seats[question.seat]
    if len(own.river) < _EARLY_TURNS and Move("riichi", own.drawn) in question.moves:
        # Who throws the draw of a ready hand has mostly chosen against riichi before, and the
        # network repeats that choice. This early it has seen too few cases, so it is not told.
        positions.planes[:, DRAWN] = 0
        found = features(positions, threats)
    declared = sigmoid(shipped().riichi(found.candidates, found.context[positions.owners]))
    rows, shares = {kind: row for row, kind in enumerate(positions.kinds.tolist())}, {}
    for tile in tiles:
        row = rows[INDEX[tile]]
        share = float(scores[row])
        if plain(tile) in tiles and f"{plain(tile)}r" in tiles:
            share *= _RED_BEFORE_PLAIN if is_red(tile) else 1 - _RED_BEFORE_PLAIN
        if Move("riichi", tile) in question.moves:
            shares[Move("riichi", tile)] = share * float(declared[row])
            share *= 1 - float(declared[row])
        shares[Move("discard", tile)] = share
    return shares


def _answer_shares(question: Question) -> dict[Move, float]:
    table, seat, moves, _, rounds = question
    answers = [SKIP, *(move for move in moves if move.action in CALLS)]
    if len(answers) == 1:
        return {SKIP: 1.0}
    encoded, marks = zip(*(encode_answer(table, seat, x, rounds) for x in answers), strict=True)
    positions, networks = Positions(encoded), shipped()
    found = features(positions, networks.threats(positions))
    rows = networks.answer_rows(positions, found, np.array(marks), np.zeros(len(answers), int))
    return dict(zip(answers, softmax(networks.call(rows), _ONE_GROUP).tolist(), strict=True))


def _best(shares: dict[Move, float]) -> Move:
    """The tile comes first, and then whether to declare riichi with it."""

    def of_its_tile(move: Move) -> float:
        if not move.tile:
            return shares[move]
        return sum(shares.get(Move(action, move.tile), 0) for action in ("discard", "riichi"))

    return max(shares, key=lambda move: (of_its_tile(move), shares[move]))


def _guarded(shares: dict[Move, float], rules: Safeguards) -> tuple[dict[Move, float], Move, str]:
    """The shares without those of the moves objected to, the best move, and the first objection."""
    left, first = dict(shares), ""
    while left:
        move = _best(left)
        if not (objection := rules.objection(move)):
            total = sum(left.values()) or 1
            return {each: left.get(each, 0) / total for each in shares}, move, first
        first, share = first or objection, left.pop(move)
        for same_tile in [each for each in left if move.tile and each.tile == move.tile]:
            if objection in (LEADING, DOUBLE_RIICHI):
                # The objection is to the choice of riichi, so the tile keeps its share.
                left[same_tile] += share
            elif rules.objection(same_tile) == objection:
                del left[same_tile]
    return shares, _best(shares), ""
