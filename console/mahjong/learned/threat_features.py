"""What the networks are told of an opponent, and of a tile that might be its winning one."""

import numpy as np

from console.mahjong.learned import position as at
from console.mahjong.learned.position import NO_KIND, Array, Positions, columns, neighbours, one_of

_NEAR = neighbours(-2, -1, 0, 1, 2)
_WIDE = neighbours(-4, -3, -2, -1, 1, 2, 3, 4)
_SUJI = neighbours(-3, 3)


def opponents(positions: Positions) -> Array:
    """The planes of every position's three opponents, one after another."""
    return positions.seats[:, 1:].reshape(-1, *positions.seats.shape[2:])


def shown_dora(positions: Positions) -> Array:
    """The dora in each seat's melds."""
    seats = positions.seats
    melded = (seats[:, :, at.MELDED] * positions.planes[:, None, at.DORA]).sum(2)
    found: Array = melded + seats[:, :, at.SEAT_FACTS, at.MELDED_REDS]
    return found


def opponent_features(positions: Positions) -> Array:
    """A row for each of `opponents`."""
    seats = opponents(positions)
    facts, melded = seats[:, at.SEAT_FACTS], seats[:, at.MELDED, :NO_KIND]
    cut, from_hand = seats[:, at.FIRST_CUT, :NO_KIND], seats[:, at.FROM_HAND, :NO_KIND]
    turns, depths = facts[:, at.TURNS], np.append(at.DEPTH, 6)
    melded_suits, cut_suits = melded @ at.IN_SUIT[:, :3], (cut > 0) @ at.IN_SUIT[:, :3]
    riichi = positions.seats[:, :, at.SEAT_FACTS, at.RIICHI].sum(1).repeat(3)
    table = positions.facts.repeat(3, 0)
    return columns(
        facts[:, [at.RIICHI, at.RIICHI_TURN, at.IPPATSU, at.TURNS, at.OPEN, at.PONS, at.PLACE]],
        facts[:, [at.CHANGES, at.RECENT_CHANGES]],
        turns - facts[:, at.CHANGE_TURN],
        facts[:, at.WIND] == 0,
        one_of(facts[:, at.MELDS], 5),
        one_of(depths[facts[:, at.CHANGE_KIND]], 6),
        depths[facts[:, at.LAST_KIND]],
        (cut > 0) @ at.AT_DEPTH,
        (from_hand > 0) @ at.AT_DEPTH,
        ((cut > 0) & (cut <= 6)) @ at.AT_DEPTH,
        (melded_suits > 0).sum(1),
        np.where(melded_suits > 0, cut_suits, 0).sum(1),
        cut_suits.min(1),
        melded @ at.AT_DEPTH[:, :2],
        (melded * seats[:, at.VALUED, :NO_KIND]).sum(1),
        shown_dora(positions)[:, 1:].ravel(),
        ((cut > 0) & (positions.planes[:, at.DORA, :NO_KIND].repeat(3, 0) > 0)).sum(1),
        riichi - facts[:, at.RIICHI],
        table[:, at.LEFT],
        table[:, at.ROUNDS_TO_GO] == 0,
    )


def pairings(positions: Positions) -> tuple[Array, Array]:
    """Every candidate against each opponent: that one's row in `opponents`, and the kind."""
    return (3 * positions.owners[:, None] + np.arange(3)).ravel(), positions.kinds.repeat(3)


def wait_features(positions: Positions, against: Array, kinds: Array) -> Array:
    """A row for each pairing."""
    seats, planes, owners = opponents(positions), positions.planes, against // 3
    facts, suits = seats[against, at.SEAT_FACTS], at.SUIT[kinds]
    rows, near, wide, suji = against[:, None], _NEAR[kinds], _WIDE[kinds], _SUJI[kinds]
    unseen = planes[owners[:, None], at.UNSEEN, near]
    cut, safe = seats[rows, at.FIRST_CUT, wide], seats[rows, at.SAFE, suji]
    # What went by since its hand last changed would have been won on.
    latest = positions.seats[:, :, at.LAST_CUT].max(1)
    stale = facts[:, at.CHANGE_TURN, None]
    two_sided = np.stack([unseen[:, 0] * unseen[:, 1], unseen[:, 3] * unseen[:, 4]], 1)
    melded = seats[:, at.MELDED, :NO_KIND] @ at.IN_SUIT
    first_cuts = seats[:, at.FIRST_CUT, :NO_KIND]
    safe_lines = (seats[:, at.SAFE, :27].reshape(-1, 3, 3, 3) > 0).astype(np.int8)
    return columns(
        one_of(at.DEPTH[kinds], 6),
        unseen,
        one_of(unseen[:, 2], 3),
        np.where(safe > 0, 0, two_sided),
        unseen[:, 1] * unseen[:, 3],
        safe,
        seats[rows, at.SAFE, near[:, [0, 1, 3, 4]]],
        (cut > 0) & (cut <= 5),
        seats[rows, at.FROM_HAND, wide],
        wide == facts[:, at.CHANGE_KIND, None],
        (suji == facts[:, at.RIICHI_KIND, None]) & (suji < NO_KIND),
        latest[owners, kinds] > stale[:, 0],
        latest[owners[:, None], suji] > stale,
        planes[owners[:, None], at.DORA, near],
        seats[against, at.VALUED, kinds],
        seats[rows, at.MELDED, near[:, 1:4]],
        melded[against, suits],
        melded[against, :3].sum(1) - np.where(suits < 3, melded[against, suits], 0),
        ((first_cuts > 0) @ at.IN_SUIT)[against, suits],
        (((first_cuts > 0) & (first_cuts <= 7)) @ at.IN_SUIT)[against, suits],
        (safe_lines[:, :, :2] | safe_lines[:, :, 1:]).sum((1, 2, 3))[against],
    )
