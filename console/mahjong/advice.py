"""Advice for one seat, from the tiles that it can see."""

from collections.abc import Sequence
from typing import NamedTuple

from console.mahjong import ai
from console.mahjong.engine.scoring import ron_value
from console.mahjong.hand_analysis import (
    Acceptance,
    acceptance,
    danger,
    open_plan,
    ranked_discards,
    riichi_seats,
    seen_by,
)
from console.mahjong.moves import CALLS, SKIP, WINS
from console.mahjong.protocol import Move
from console.mahjong.table import Table, is_known
from console.mahjong.tiles import Tile, labels, plain, spoken, without

OPEN_HANDS_LOSE = "this server cannot score an open hand, so you could not win"
RON_FAILS = "this server cannot score a ron: it fails, or ends the hand unpaid"


class Waits(NamedTuple):
    """A ready hand."""

    copies: dict[Tile, int]
    """Each winning kind, with the copies not yet seen."""
    furiten: bool
    no_yaku: tuple[Tile, ...]
    """The winning kinds that would give no yaku on a discard."""


class Advice(NamedTuple):
    shanten: int
    discards: list[Acceptance]
    """Ranked; or, when it is not the seat's turn, the hand as it stands."""
    waits: dict[Tile, Waits]
    """After each discard that leaves the hand ready; under "" as it stands."""
    safe: tuple[Tile, ...] | None
    """The tiles in hand that cannot deal into any riichi; None if there is no riichi."""
    warnings: dict[Move | None, str]
    """About a move on offer; under None about the hand."""
    move: Move | None
    sentence: str


def distance(shanten: int) -> str:
    return {-1: "complete", 0: "ready"}.get(shanten, f"{shanten} from ready")


def advise(
    table: Table, seat: int, moves: Sequence[Move] = (), strict: bool = True
) -> Advice | None:
    """`strict` is false on MyMahjong, whose scoring has gaps. None if the hand is not known."""
    own = table.seats[seat]
    if not is_known(own):
        return None
    seen = seen_by(table, seat)
    if len(own.hand) % 3 == 2:
        legal = [move.tile for move in moves if move.action == "discard"]
        ranked = ranked_discards(table, seat, legal or own.hand)
    else:
        ranked = [acceptance(own.hand, seen)]
    waits = {each.discard: _waits(table, seat, each) for each in ranked if each.shanten == 0}
    threats = riichi_seats(table, seat)
    safe = tuple(
        tile
        for tile in dict.fromkeys(own.hand)
        if not any(danger(table, other, tile, seen) for other in threats)
    )
    warnings = _warnings(table, seat, moves, strict, ranked[0])
    sound = [move for move in moves if strict or move not in warnings]
    move = ai.choose(table, seat, sound) if sound else None
    sentence = _sentence(table, seat, move, ranked, safe) if move else ""
    return Advice(
        ranked[0].shanten, ranked, waits, safe if threats else None, warnings, move, sentence
    )


def _waits(table: Table, seat: int, ready: Acceptance) -> Waits:
    own = table.seats[seat]
    hand, blocked = own.hand, own.cannot_ron
    if ready.discard:
        hand = without(hand, ready.discard)
        blocked = {plain(each.tile) for each in own.river} | {plain(ready.discard)}
        blocked |= set(own.passed) if own.riichi else set()
    no_yaku = tuple(kind for kind in ready.draws if not ron_value(table, seat, hand, kind))
    return Waits(ready.draws, not blocked.isdisjoint(ready.draws), no_yaku)


def _warnings(
    table: Table, seat: int, moves: Sequence[Move], strict: bool, best: Acceptance
) -> dict[Move | None, str]:
    own, warnings = table.seats[seat], dict[Move | None, str]()
    for move in moves:
        if move.action == "ron" and not strict:
            warnings[move] = RON_FAILS
        elif move.action in CALLS and not strict:
            warnings[move] = OPEN_HANDS_LOSE
        elif move.action in CALLS and SKIP in moves and not ai.call_yaku(table, seat, move):
            warnings[move] = "no yaku: an open hand needs one to win"
    if best.shanten == 0:
        ready = _waits(table, seat, best)
        if ready.furiten:
            warnings[None] = "furiten: you let a winning tile go, so only your own draw wins"
        elif len(ready.no_yaku) == len(ready.copies) > 0:
            cure = "declare riichi, or draw the tile" if own.closed else "it cannot win yet"
            warnings[None] = f"no yaku: {cure}"
    elif not own.closed and not open_plan(table, seat, own.hand, own.melds):
        warnings[None] = "no yaku in sight: an open hand needs one to win"
    return warnings


def _sentence(
    table: Table, seat: int, move: Move, ranked: list[Acceptance], safe: tuple[Tile, ...]
) -> str:
    if move.action in WINS:
        return f"Your hand is complete: declare {move.action} and win."
    if move.action == "nine_terminals":
        return "This hand is hopeless: abort it and get a new deal."
    if move.action == "skip":
        return "Skip: a call would not help you win."
    if move.action == "kan":
        return "Declare the kan: it costs your hand nothing, and gives a new draw and dora."
    if move.action in CALLS:
        return f"Call {move.action}: it helps, and {ai.call_yaku(table, seat, move)} is your yaku."
    after = next((each for each in ranked if each.discard == move.tile), None)
    if not after:
        return ""
    name = spoken(move.tile)
    if move.action == "riichi":
        return f"Declare riichi with {name}: you then win on {labels(after.draws)}."
    if ai.should_fold(table, seat, ranked[0]):
        why = "it cannot deal in" if move.tile in safe else "it is the least risky"
        return f"Discard {name}: there is a riichi, you are not ready, and {why}."
    if after.shanten == 0:
        return f"Discard {name}: you are then ready, waiting on {labels(after.draws)}."
    return f"Discard {name}: you need it least, and {after.total} tiles would then help you."
