"""What the networks are told of each candidate discard, and of the position that it is in."""

from typing import NamedTuple

import numpy as np

from console.mahjong.learned import distances
from console.mahjong.learned import position as at
from console.mahjong.learned.position import NO_KIND, Array, Positions, columns, neighbours, one_of
from console.mahjong.learned.threat_features import shown_dora

_AROUND = neighbours(-3, -2, -1, 0, 1, 2, 3, 4)
_NEAR = neighbours(-2, -1, 0, 1, 2)
_SUJI = neighbours(-3, -1, 0, 1, 3)
_KINDS = np.arange(NO_KIND)
_TOUCHES = (_KINDS[:, None, None] == neighbours(-1, 0, 1)).any(2).astype(np.float32)
_FLUSHES = np.array([(suit == at.SUIT) | (at.SUIT == 3) for suit in range(3)])
_LIMITED = np.array([*_FLUSHES, at.DEPTH > 1, at.DEPTH < 4], np.int8)
"""The kinds of three half flushes, of tanyao, and of chanta."""
_TANYAO = 4
"""Its column among the distances to the yaku."""
_SANSHOKU = np.array([(low <= at.RANK) & (low + 3 > at.RANK) for low in range(1, 8)], np.float32).T


class Threats(NamedTuple):
    """The chance that each opponent is ready, and that each candidate would then be its win."""

    ready: Array
    if_ready: Array


class Features(NamedTuple):
    """A row for each candidate, and one for each position."""

    candidates: Array
    context: Array
    after: Array
    """For each candidate, the hand that it leaves. The first column is its acceptance."""


def _yaku_distances(hands: Array, melded: Array, facts: Array) -> Array:
    """For each hand, how far it is from the common yaku."""
    melds, whole = facts[:, at.MELDS], hands + melded
    limited = (hands[:, None] * _LIMITED).reshape(-1, NO_KIND)
    within = distances.standard(limited, melds.repeat(len(_LIMITED))).reshape(len(hands), -1)
    within = np.where((melded > 0) @ (1 - _LIMITED.T).astype(np.float32) > 0, 8, within)
    present = (whole > 0).astype(np.float32)
    triplets, pairs = (hands > 2).sum(1) + melds, (hands == 2).sum(1)
    all_pons = 8 - 2 * triplets - np.minimum(pairs, 5 - triplets)
    return np.stack(
        [
            distances.standard(hands, melds),
            np.where(melds > 0, 7, distances.seven_pairs(hands)),
            np.where(melds > 0, 7, np.minimum(distances.orphans(hands), 7)),
            within[:, :3].min(1),
            within[:, 3],
            within[:, 4],
            np.where(melds > facts[:, at.PONS], 8, all_pons),
            np.minimum(9 - (present @ _SANSHOKU).max(1), 4),
            np.minimum(9 - (present @ at.IN_SUIT[:, :3]).max(1), 4),
            14 - (whole @ _FLUSHES.T.astype(np.float32)).max(1),
            whole @ (at.DEPTH < 2).astype(np.float32),
            pairs,
        ],
        1,
    )


def _best(positions: Positions, values: Array) -> Array:
    """For each candidate, the greatest value among those of its position."""
    found: Array = np.maximum.reduceat(values, positions.starts)[positions.owners]
    return found


def _efficiency(positions: Positions, hands: Array, after: Array) -> tuple[Array, ...]:
    """The features of speed, each candidate's shanten, the best acceptance, and the speed left."""
    owners, kinds, own = positions.owners, positions.kinds, positions.seats[:, 0]
    melds = own[:, at.SEAT_FACTS, at.MELDS]
    shanten = distances.after_one(hands, melds, -1)[owners, kinds].astype(np.int16)
    behind, melds = shanten + _best(positions, -shanten), melds[owners]
    unseen = positions.planes[owners, at.UNSEEN, :NO_KIND]
    useful = distances.after_one(after, melds, 1) < shanten[:, None]
    by_sets = distances.after_one(after, melds, 1, any_shape=False)
    by_sets = np.where(by_sets < distances.standard(after, melds)[:, None], unseen, 0).sum(1)
    live = np.where(useful, unseen, 0)
    total = live.sum(1)
    # Two draws ahead is dear, so it is worked out only where it tends to decide.
    near = ((behind == 0) & (shanten <= 2)) | (shanten == 1)
    improvers = ((behind == 0) & (shanten <= 1))[:, None] & (after @ _TOUCHES > 0) & ~useful
    draws = ((useful & (near & (shanten > 0))[:, None]) | improvers) & (unseen > 0) & (after < 4)
    onward = distances.next_acceptance(after, melds, unseen, draws)
    gains = np.where(improvers, np.maximum(onward - total[:, None], 0), 0)
    ahead = (live * onward).sum(1)
    wide = np.where(onward >= np.where(shanten == 1, 6, 18)[:, None], live, 0).sum(1)
    cut = (own[owners, at.FIRST_CUT, :NO_KIND] > 0) | one_of(kinds, NO_KIND)
    measures = np.stack(
        [
            total,
            by_sets,
            np.sqrt(ahead) * 3,
            wide,
            np.where(gains >= 2, unseen, 0).sum(1),
            np.sqrt((gains * unseen).sum(1)) * 3,
            np.where(after > 1, live, 0).sum(1),
            (live * positions.planes[owners, at.DORA, :NO_KIND]).sum(1),
            np.where(cut, live, 0).sum(1),
            live @ (at.DEPTH < 2).astype(np.float32),
            *positions.planes[owners[:, None], [at.WINNERS, at.POINTS, at.HAN], kinds[:, None]].T,
        ],
        1,
    )
    best = _best(positions, np.where(behind[:, None] == 0, measures, 0))
    features = columns(
        one_of(behind, 2),
        one_of(shanten, 3),
        measures,
        (measures - best).clip(-16, 16),
        np.minimum(40 * (total + 1) / (best[:, 0] + 1), 100),
        (behind == 0) & (total == best[:, 0]),
        ahead / np.maximum(total, 1),
        (live > 0).sum(1),
        (shanten == 0) & (useful & cut).any(1),
    )
    # Two draws ahead is worked out for every candidate only at one from ready.
    left = columns(
        measures[:, [0, 1, 6, 7, 9]],
        measures[:, 2:4] * (shanten == 1)[:, None],
        np.minimum(total, 12) * (shanten == 0),
        np.sqrt(total)[:, None] * 10 * one_of(shanten, 4),
        (live > 0).sum(1),
        (shanten == 0) & (useful & cut).any(1),
        one_of(shanten, 4),
        shanten,
    )
    return features, shanten, best[:, 0], left


def _tile(positions: Positions) -> Array:
    """The features of the tile itself, and of what lies round it."""
    owners, kinds, planes = positions.owners, positions.kinds, positions.planes
    own, rows, near = positions.seats[:, 0], owners[:, None], _NEAR[kinds]
    held, facts = planes[rows, at.HAND, _AROUND[kinds]], own[owners, at.SEAT_FACTS]
    suits, wind = at.SUIT[kinds], kinds - 27
    in_suit = (planes[:, at.HAND, :NO_KIND] + own[:, at.MELDED, :NO_KIND]) @ at.IN_SUIT
    cuts_in_suit = (own[:, at.FIRST_CUT, :NO_KIND] > 0) @ at.IN_SUIT
    last = facts[:, at.LAST_KIND, None]
    return columns(
        one_of(at.DEPTH[kinds], 6),
        one_of(suits, 2),
        at.RANK[kinds] > 5,
        one_of(kinds - 31, 3),
        one_of(np.where((wind >= 0) & (wind < 4), (wind - facts[:, at.WIND]) % 4, -1), 4),
        own[owners, at.VALUED, kinds],
        held > 0,
        held[:, :7] > 1,
        held[:, 2:5] > 2,
        planes[rows, at.UNSEEN, _AROUND[kinds][:, 1:7]],
        one_of(planes[owners, at.UNSEEN, kinds], 3),
        planes[rows, at.DORA, near],
        planes[rows, at.REDS, near],
        (planes[owners, at.REDS, kinds] > 0) & (held[:, 3] == 1),
        planes[rows, at.DRAWN, near[:, 1:4]],
        own[rows, at.FIRST_CUT, _SUJI[kinds]] > 0,
        (near == last) & (last < NO_KIND),
        in_suit[owners, suits],
        in_suit[owners, :3].max(1) - in_suit[owners, suits],
        cuts_in_suit[owners, suits],
        (own[:, at.MELDED, :NO_KIND] @ at.IN_SUIT)[owners, suits],
    )


def _defence(positions: Positions, threats: Threats) -> tuple[Array, Array]:
    """The features of risk, for candidates and for positions, with the worst threat first."""
    owners, kinds, starts = positions.owners, positions.kinds, positions.starts
    facts, dora = positions.seats[:, 1:, at.SEAT_FACTS], shown_dora(positions)[:, 1:]
    dealer = facts[..., at.WIND] == 0
    price = np.where(dealer, 1.5, 1) * (1 + 0.5 * np.minimum(dora, 4) + facts[..., at.RIICHI])
    order = np.argsort(-threats.ready * price, 1, kind="stable")
    each, rows = np.arange(len(order))[:, None], np.arange(len(owners))[:, None]
    if_ready = threats.if_ready[rows, order[owners]]
    risks = threats.ready[owners] * threats.if_ready
    risk, cost = np.sqrt(risks.sum(1)) * 200, np.sqrt((risks * price[owners]).sum(1)) * 120
    spare = np.sqrt(threats.if_ready.sum(1)) * 120
    lowest = -_best(positions, -np.stack([risk, cost, spare], 1))
    copies = positions.planes[owners, at.HAND, kinds][:, None]
    safe_held = np.add.reduceat(np.where(if_ready < 0.01, copies, 0), starts)
    last = positions.seats[:, 0, at.SEAT_FACTS, at.LAST_KIND]
    candidates = columns(
        np.sqrt(if_ready) * 200,
        if_ready == 0,
        np.sqrt(risks[rows, order[owners]]) * 200,
        positions.seats[owners[:, None], 1 + order[owners], at.FIRST_CUT, kinds[:, None]] > 0,
        risk,
        cost,
        np.stack([risk, cost, spare], 1) - lowest,
        positions.seats[owners, 3, at.LAST_CUT, kinds] >= facts[owners, 2, at.TURNS].clip(1),
    )
    context = columns(
        threats.ready[each, order] * 100,
        *(x[each, order] for x in (facts[..., at.RIICHI], facts[..., at.MELDS], dealer, dora)),
        facts[..., at.IPPATSU].max(1),
        lowest[starts],
        safe_held,
        positions.seats[each[:, 0], 1 + order[:, 0], at.SAFE, last],
    )
    return candidates, context


def features(positions: Positions, threats: Threats) -> Features:
    owners, starts, planes, own = (
        positions.owners,
        positions.starts,
        positions.planes,
        positions.seats[:, 0],
    )
    hands, melded = planes[:, at.HAND, :NO_KIND].astype(np.int8), own[:, at.MELDED, :NO_KIND]
    facts, table = own[:, at.SEAT_FACTS], positions.facts
    after = distances.changed(hands[owners], positions.kinds, -1)
    speed, shanten, best_acceptance, speed_left = _efficiency(positions, hands, after)
    yaku = _yaku_distances(after, melded[owners], facts[owners])
    yaku[(table[owners, at.NO_OPEN_TANYAO] & facts[owners, at.OPEN]) > 0, _TANYAO] = 8
    nearest = -_best(positions, -yaku)
    valued, whole = own[owners, at.VALUED, :NO_KIND], after + melded[owners]
    alive = planes[owners, at.UNSEEN, :NO_KIND] > 0
    honours = np.stack(
        [np.where(x, valued, 0).sum(1) for x in (whole > 2, (after == 2) & alive)], 1
    )
    risk, threat = _defence(positions, threats)
    scores = positions.seats[:, :, at.SEAT_FACTS, at.SCORE]
    gaps = np.sort(scores[:, :1] - scores[:, 1:], 1)
    dora = (hands * planes[:, at.DORA, :NO_KIND]).sum(1) + planes[:, at.REDS].sum(1)
    least = np.minimum.reduceat(shanten, starts)
    worst = np.argsort(-threats.ready, 1)[owners, :2] + 1
    safe = positions.seats[owners[:, None], worst, at.SAFE, :NO_KIND]
    kept_dora = (after * planes[owners, at.DORA, :NO_KIND]).sum(1)
    kept_dora += (planes[owners, at.REDS, :NO_KIND] * (after > 0)).sum(1)
    left = columns(
        speed_left,
        yaku,
        honours,
        kept_dora + shown_dora(positions)[owners, 0],
        (safe * after[:, None]).sum(2).clip(0, 5),
        (after * (at.DEPTH == 0)).sum(1),
        threat[owners, :15],
        facts[:, [at.MELDS, at.OPEN, at.PLACE]][owners],
        facts[owners, at.WIND] == 0,
        np.minimum(table[:, [at.LEFT, at.LEFT, at.LEFT, at.ROUNDS_TO_GO]], [70, 16, 4, 2])[owners],
    )
    return Features(
        np.concatenate([speed, _tile(positions), risk, columns(yaku - nearest, honours)], 1),
        columns(
            threat,
            one_of(least, 4),
            least,
            best_acceptance[starts],
            nearest[starts],
            _best(positions, honours)[starts],
            dora + shown_dora(positions)[:, 0],
            facts[:, [at.TURNS, at.MELDS, at.OPEN, at.PLACE]],
            np.minimum(facts[:, at.TURNS], 6),
            facts[:, at.WIND] == 0,
            facts[:, at.PLACE, None] == [0, 3],
            np.sign(gaps) * np.sqrt(np.abs(gaps)) * 8,
            table[:, [at.LEFT, at.ROUNDS_TO_GO]],
            np.minimum(table[:, [at.LEFT, at.ROUNDS_TO_GO, at.HONBA, at.STICKS]], [16, 2, 4, 3]),
            table[:, at.AFTER_DRAW],
        ),
        left,
    )
