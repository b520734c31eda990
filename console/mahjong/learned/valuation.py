"""What each of a seat's moves is worth: the chance of each ending, times what that brings."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from console.mahjong.advice.values import Estimate, Question
from console.mahjong.engine.scoring import ron_value, tsumo_value, win_value
from console.mahjong.engine.shanten import waits
from console.mahjong.game.hand_analysis import seen_by
from console.mahjong.game.moves import SKIP, after_own_kan
from console.mahjong.game.places import base_points, with_stick_paid
from console.mahjong.game.table import STICK, take_back_stick
from console.mahjong.game.tiles import Tile, in_order, is_red, plain, without
from console.mahjong.learned.endings import DEAL_IN, RON, TSUMO, endings_of, wins_worth
from console.mahjong.learned.forecast import forecast_rows, shipped_forecast, threat_classes
from console.mahjong.learned.hand_features import features
from console.mahjong.learned.networks import shipped
from console.mahjong.learned.position import Array, Positions, encode
from console.mahjong.protocol import Move

_NO_DISCARD = ("skip", "kan")
_LUCK = {False: ((0, 1.0),), True: ((0, 0.55), (1, 0.3), (2, 0.15))}
"""The han that ura dora and ippatsu add, with their shares, without riichi and with."""


class Analysis:
    """Positions, with what the networks read of them. Many cost little more than one."""

    def __init__(self, encoded: Sequence[bytes]) -> None:
        self.positions = Positions(encoded)
        self.threats = shipped().threats(self.positions)
        self.found = features(self.positions, self.threats)
        self.dangers = shipped().dangers(self.positions, self.threats)
        self.sizes = shipped_forecast().sizes[threat_classes(self.positions)]
        """For each position and opponent, the share of its wins in each class of size."""


def estimates(
    analysis: Analysis, asked: Sequence[tuple[Question, dict[Move, int]]]
) -> Iterator[dict[Move, Estimate]]:
    """Each move comes with the candidate discard that it is, or that would follow it."""
    facts = [
        (row, move.action == "riichi", move.action not in _NO_DISCARD, _turns_away(question, move))
        for question, rows in asked
        for move, row in rows.items()
    ]
    chosen, declares, discards, away = np.array(facts).T
    rows = forecast_rows(analysis.positions, analysis.found, chosen, declares > 0, away)
    chances, start = shipped_forecast().chances(rows), 0
    dangers = analysis.dangers[chosen] * discards[:, None]
    for question, moves in asked:
        part, owner = slice(start, start + len(moves)), analysis.positions.owners[chosen[start]]
        opponents = analysis.threats.ready[owner], analysis.sizes[owner]
        yield _valued(question, list(moves), chances[:, part], dangers[part], *opponents)
        start = part.stop


def _turns_away(question: Question, move: Move) -> int:
    after_skip = (question.seat - question.table.turn - 1) % 4
    return {"skip": after_skip, "kan": 0}.get(move.action, 3)


def _valued(
    question: Question,
    moves: list[Move],
    chances: Array,
    dangers: Array,
    ready: Array,
    sizes: Array,
) -> dict[Move, Estimate]:
    table, seat, offered, _, rounds = question
    rivalry = shipped_forecast().rivalry
    now = endings_of(table, seat, rounds, rivalry)
    quiet = loud = now.by_class(ready, sizes)
    if any(move.action == "riichi" for move in moves):
        paid = endings_of(with_stick_paid(table, seat), seat, rounds, rivalry)
        loud = paid.by_class(ready, sizes) - [STICK, 0]
    worths = np.array([loud if move.action == "riichi" else quiet for move in moves])
    for move, worth in zip(moves, worths, strict=True):
        _correct_own_wins(question, move, worth)
    if table.seats[seat].riichi and Move("ron", table.offer) in offered:
        # A riichi that lets its win go by is furiten for good.
        chances[..., RON] = 0
        chances /= chances.sum(2, keepdims=True)
    safe = (1 - dangers).prod(1)
    at_once = dangers * ((1 - safe) / dangers.sum(1).clip(1e-9))[:, None]
    totals = np.einsum("nmc,mcw->nmw", chances, worths) * safe[:, None]
    totals += at_once @ np.einsum("os,osw->ow", sizes, now.deal_in)
    usual = chances.mean(0) * safe[:, None]
    figures = usual[:, : TSUMO.stop].sum(1), 1 - safe + usual[:, DEAL_IN], totals[..., 0].mean(0)
    places = map(tuple, totals[..., 1].T.clip(1, 4).tolist())
    return dict(zip(moves, map(Estimate, *(x.tolist() for x in figures), places), strict=True))


def _correct_own_wins(question: Question, move: Move, worth: Array) -> None:
    """Put right the worth of our wins where more is known than the forecast's classes of size."""
    table, seat, _, _, rounds = question
    held = table.seats[seat].hand
    if table.round >= rounds and not move.tiles:
        hand = without(held, move.tile) if move.tile else held
        for kind, exact in _exact_wins(question, hand, move.action == "riichi"):
            worth[kind] = exact
        own = table.seats[seat]
        if move == SKIP and own.closed and not own.riichi and table.left > 4 and own.score >= STICK:
            # Its next turn may still declare riichi.
            for kind, exact in _exact_wins(question, hand, declares=True):
                worth[kind] = np.where(exact[1] < worth[kind][:, 1:], exact, worth[kind])
    elif is_red(move.tile) and plain(move.tile) in held:
        # The forecast sees kinds, and so takes the red five for kept.
        for kind in (RON, TSUMO):
            worth[kind][1:] = worth[kind][:-1].copy()


def _exact_wins(
    question: Question, hand: tuple[Tile, ...], declares: bool
) -> Iterator[tuple[slice, Array]]:
    """In the last hand a hundred points may decide a place, so a ready hand is scored."""
    table, seat, _, _, rounds = question
    if not (kinds := waits(hand)):
        return
    seen, luck = seen_by(table, seat), _LUCK[declares or table.seats[seat].riichi]
    table = with_stick_paid(table, seat) if declares else table
    for kind, score, sources in (
        (RON, ron_value, table.others(seat)),
        (TSUMO, tsumo_value, [seat]),
    ):
        wins, shares = [], []
        for wait in kinds:
            if seen[wait] < 4 and (value := score(table, seat, hand, wait, riichi=declares)):
                wins += [(seat, x, base_points(value, han)) for x in sources for han, _ in luck]
                shares += [(4 - seen[wait]) * share for _ in sources for _, share in luck]
        if wins:
            worth = wins_worth(table, seat, rounds, wins, shipped_forecast().rivalry)
            yield kind, np.average(worth, 0, shares) - [STICK * declares, 0]


def win_estimate(question: Question) -> Estimate | None:
    """Of taking the win that is on offer; None if our rules do not score it."""
    table, seat, _, _, rounds = question
    if not (value := win_value(table, seat)):
        return None
    # Ippatsu is in the value already, which leaves the ura dora.
    luck = ((0, 0.7), (1, 0.24), (2, 0.06)) if table.seats[seat].riichi else _LUCK[False]
    source = table.turn if table.offer else seat
    wins = [(seat, source, base_points(value, han)) for han, _ in luck]
    worth = wins_worth(take_back_stick(table), seat, rounds, wins, shipped_forecast().rivalry)
    points, place = np.average(worth, 0, [share for _, share in luck]).tolist()
    return Estimate(1, 0, points, (place,) * len(shipped_forecast().members))


def kan_estimate(question: Question, kan: Move) -> Estimate:
    """Of a kan on one's own turn, as if the tile were drawn once more and thrown unharmed."""
    table, seat, _, _, rounds = question
    table, tile = after_own_kan(table, seat, kan), plain(kan.tiles[0])
    own = replace(table.seats[seat], hand=in_order((*table.seats[seat].hand, tile)))
    analysis = Analysis([encode(table, seat, [tile], rounds, own)])
    return next(estimates(analysis, [(question._replace(table=table), {kan: 0})]))[kan]
