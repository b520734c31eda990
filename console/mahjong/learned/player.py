"""The learnt player: what people would do, moved towards a move that is surely worth more."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from console.mahjong.advice.safeguards import DOUBLE_RIICHI, Safeguards
from console.mahjong.advice.values import Estimate, Question
from console.mahjong.game.moves import CALLS, DISCARDS, SKIP, WINS
from console.mahjong.game.tiles import INDEX, Tile, is_red, plain
from console.mahjong.learned.network import best_rows, sigmoid, softmax
from console.mahjong.learned.networks import encode_answer, shipped
from console.mahjong.learned.position import NO_KIND, encode
from console.mahjong.learned.valuation import Analysis, estimates, kan_estimate, win_estimate
from console.mahjong.players import simple_ai
from console.mahjong.protocol import Move

_EARLY_TURNS = 4
_NO_MARKS = (0, 0, 0, 0)
_RED_BEFORE_PLAIN = 0.001
"""The networks choose a kind. Of its share, this goes to a red five when a plain one is held."""
_LEAST_SHARE = 1e-4
_TELLING_GAIN = 0.005
"""A sure gain of this many places multiplies a move's share by e."""
_GAIN_TO_PASS_A_WIN = 0.05

Chances = tuple[float, ...]
"""One for each opponent, in turn order."""


class Judgement(NamedTuple):
    """What the player makes of a question."""

    shares: dict[Move, float]
    ready: Chances
    dangers: dict[Tile, Chances]
    """For each tile in the hand."""
    move: Move | None
    estimates: dict[Move, Estimate]
    overruled: str = ""
    """The objection to the move that was liked best, if there was one."""


def choose(question: Question) -> Move:
    """One of the question's moves, in which any discards or the skip come last."""
    return choose_each([question])[0]


def choose_each(questions: Sequence[Question]) -> list[Move]:
    evident = list(map(_evident_move, questions))
    judged = judge([x for x, move in zip(questions, evident, strict=True) if not move])
    return [move or next(judged).move or SKIP for move in evident]


def _evident_move(question: Question) -> Move | None:
    """The move, where the networks have no say in it."""
    table, seat, moves, _, rounds = question
    if len(moves) == 1 or table.players == 3:
        return simple_ai.choose(table, seat, moves)
    win = next((move for move in moves if move.action in WINS), None)
    if not question.answerable or (win and table.round < rounds):
        return win or moves[-1]
    return None


def judge(questions: Sequence[Question]) -> Iterator[Judgement]:
    """They must be `answerable`, and of four players."""
    if not questions:
        return
    encoded = list(map(_positions, questions))
    analysis, networks = Analysis([data for each in encoded for data, _ in each]), shipped()
    positions, found = analysis.positions, analysis.found
    counts = list(map(len, encoded))
    firsts = np.cumsum(counts) - counts
    scores = networks.discard_scores(positions, found)
    by_tile = softmax(scores, positions.starts).tolist()
    declared = sigmoid(networks.riichi(found.candidates, found.context[positions.owners])).tolist()
    marks = np.array([mark for each in encoded for _, mark in each])
    calls = networks.call(networks.answer_rows(positions, found, marks, firsts.repeat(counts)))
    by_answer, following = softmax(calls, firsts).tolist(), best_rows(scores, positions.starts)
    candidate = np.zeros((len(marks), NO_KIND), int)
    candidate[positions.owners, positions.kinds] = np.arange(len(scores))
    shares, rows = list[dict[Move, float]](), list[dict[Move, int]]()
    for question, first, count in zip(questions, firsts.tolist(), counts, strict=True):
        if tiles := _tiles(question):
            liked, last = candidate[first].tolist(), candidate[first + count - 1].tolist()
            of_tile = {x: (by_tile[liked[INDEX[x]]], declared[last[INDEX[x]]]) for x in tiles}
            shares.append(_discard_shares(question, of_tile))
            rows.append({move: liked[INDEX[move.tile]] for move in shares[-1]})
        else:
            shares.append(dict(zip(_answers(question), by_answer[first:], strict=False)))
            rows.append(dict(zip(shares[-1], following[first:], strict=False)))
    worths = estimates(analysis, list(zip(questions, rows, strict=True)))
    dangers = analysis.dangers.tolist()
    for question, first, usual, row, worth in zip(
        questions, firsts, shares, rows, worths, strict=True
    ):
        by_discard = {move.tile: tuple(dangers[at]) for move, at in row.items() if move.tile}
        ready = tuple(analysis.threats.ready[first].tolist())
        yield _decided(question, Judgement(usual, ready, by_discard, None, worth))


def _tiles(question: Question) -> list[Tile]:
    """Those that may be discarded; none for a hand that waits."""
    hand = question.table.seats[question.seat].hand
    listed = [move.tile for move in question.moves if move.action == "discard"]
    return list(dict.fromkeys(listed or hand)) if len(hand) % 3 == 2 else []


def _answers(question: Question) -> list[Move]:
    """A hand that waits, with nothing on offer, is valued as if it let a tile go by."""
    return [SKIP, *(move for move in question.moves if move.action in CALLS)]


def _positions(question: Question) -> list[tuple[bytes, Sequence[int]]]:
    """One for each answer to an offer. Or one for the discard, and last the one for its riichi."""
    table, seat, moves, _, rounds = question
    if not (tiles := _tiles(question)):
        return [encode_answer(table, seat, move, rounds) for move in _answers(question)]
    tables, own = [table], table.seats[seat]
    if len(own.river) < _EARLY_TURNS and Move("riichi", own.drawn) in moves:
        # Who throws the draw of a ready hand has mostly chosen against riichi before, and the
        # network repeats that choice. This early it has seen too few cases, so it is not told.
        tables.append(table.with_seat(seat, drawn=""))
    return [(encode(each, seat, tiles, rounds), _NO_MARKS) for each in tables]


def _discard_shares(
    question: Question, liked: dict[Tile, tuple[float, float]]
) -> dict[Move, float]:
    """`liked` has the share of each tile's kind, and how often that comes with riichi."""
    shares, ready = {}, {move.tile for move in question.moves if move.action == "riichi"}
    for tile, (share, declared) in liked.items():
        if plain(tile) in liked and f"{plain(tile)}r" in liked:
            share *= _RED_BEFORE_PLAIN if is_red(tile) else 1 - _RED_BEFORE_PLAIN
        if tile in ready:
            shares[Move("riichi", tile)] = share * declared
            share *= 1 - declared
        shares[Move("discard", tile)] = share
    return shares


def _decided(question: Question, usual: Judgement) -> Judgement:
    """From what people would do to the move, by its worth, the safeguards and the rare moves."""
    table, seat, moves, _, rounds = question
    worth = usual.estimates
    risks = {tile: 1 - math.prod(1 - x for x in each) for tile, each in usual.dangers.items()}
    safeguards = Safeguards(question, risks)
    shares, move, overruled = _guarded(usual.shares, safeguards)
    if (tilted := _tilted(shares, worth)) != shares:
        shares, move, overruled = _guarded(tilted, safeguards)
    if not moves:
        return usual._replace(shares=shares if risks else {})
    for each in moves:
        if each.action in WINS and (won := win_estimate(question)):
            worth[each] = won
        elif each.action == "kan" and SKIP not in moves:
            worth[each] = kan_estimate(question, each)
    if rare := simple_ai.rare_move(table, seat, moves, move.tile):
        gain = worth[move].sure_gain_over(worth[rare]) if rare in worth else 0
        may_pass = rare.action not in WINS or table.round >= rounds
        move = move if may_pass and gain > _GAIN_TO_PASS_A_WIN else rare
    return usual._replace(shares=shares, move=move, overruled=overruled)


def _tilted(shares: dict[Move, float], worth: dict[Move, Estimate]) -> dict[Move, float]:
    usual, tilted = worth[_best(shares)], dict(shares)
    for move, share in shares.items():
        if sum(worth[move].places) < sum(usual.places) and (
            gain := worth[move].sure_gain_over(usual)
        ):
            tilted[move] = max(share, _LEAST_SHARE) * math.exp(gain / _TELLING_GAIN)
    return tilted


def _best(shares: dict[Move, float]) -> Move:
    """The tile comes first, and then whether to declare riichi with it."""

    def of_its_tile(move: Move) -> float:
        if not move.tile:
            return shares[move]
        return sum(shares.get(Move(action, move.tile), 0) for action in DISCARDS)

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
            if objection == DOUBLE_RIICHI:
                # The objection is to the choice of riichi, so the tile keeps its share.
                left[same_tile] += share
            elif rules.objection(same_tile) == objection:
                del left[same_tile]
    total = sum(shares.values())
    return {move: share / total for move, share in shares.items()}, _best(shares), ""
