"""The decisions of a logged game as encoded positions, with what was chosen and what was hidden."""

from dataclasses import dataclass, field
from pathlib import Path

from console.mahjong.engine.scoring import ron_value
from console.mahjong.engine.shanten import waits
from console.mahjong.game.moves import DISCARDS, SKIP
from console.mahjong.game.table import Table, is_known
from console.mahjong.game.tiles import INDEX, Tile
from console.mahjong.learned.networks import encode_answer
from console.mahjong.learned.position import NO_KIND, encode
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.formats import read_log

NO_CHOICE = -1


@dataclass
class Samples:
    """Each list of a group has an entry for each discard, or for each answer to an offer."""

    discards: list[bytes] = field(default_factory=list)
    played: list[int] = field(default_factory=list)
    free: list[bool] = field(default_factory=list)
    declared: list[int] = field(default_factory=list)
    """Whether the discard was a riichi, or `NO_CHOICE`."""
    winners: list[bytes] = field(default_factory=list)
    """For each opponent, a flag for each kind that it could ron, and last whether it is ready."""

    answers: list[bytes] = field(default_factory=list)
    marks: list[tuple[int, ...]] = field(default_factory=list)
    """The first answer to each offer is the skip."""
    chosen: list[bool] = field(default_factory=list)


def read_samples(path: Path) -> Samples:
    """Of the hands in which all four seats are known. Raises `UsageError` for a bad log."""
    log, samples = read_log(path), Samples()
    for hand in log.hands:
        if hand.last.players != 4 or not all(map(is_known, hand.last.seats)):
            continue
        known: dict[object, list[Tile]] = {}
        for decision in decisions(hand):
            if SKIP in decision.moves:
                if not any(move.action == "ron" for move in decision.moves):
                    _add_answers(samples, decision, log.rounds)
            elif decision.played.action in DISCARDS:
                _add_discard(samples, decision, log.rounds)
                others = ((decision.seat + step) % 4 for step in (1, 2, 3))
                samples.winners.append(b"".join(_winners(decision.table, x, known) for x in others))
    return samples


def _add_discard(samples: Samples, decision: Decision, rounds: int) -> None:
    table, seat, played, moves, _ = decision
    tiles = [move.tile for move in moves if move.action == "discard"]
    may_declare = any(move.action == "riichi" and move.tile == played.tile for move in moves)
    samples.discards.append(encode(table, seat, tiles, rounds))
    samples.played.append(INDEX[played.tile])
    samples.free.append(not (decision.forced or table.seats[seat].riichi))
    samples.declared.append(played.action == "riichi" if may_declare else NO_CHOICE)


def _add_answers(samples: Samples, decision: Decision, rounds: int) -> None:
    for move in reversed(decision.moves):
        encoded, marks = encode_answer(decision.table, decision.seat, move, rounds)
        samples.answers.append(encoded)
        samples.marks.append(tuple(marks))
        samples.chosen.append(move == decision.played)


def _winners(table: Table, number: int, known: dict[object, list[Tile]]) -> bytearray:
    seat, flags = table.seats[number], bytearray(NO_KIND + 1)
    key = (number, seat.hand, seat.riichi)
    if key not in known:
        ready = waits(seat.hand)
        with_yaku = [x for x in ready if seat.riichi or ron_value(table, number, seat.hand, x)]
        known[key], known[key, "waits"] = with_yaku, list(ready)
    if ready_on := known[key, "waits"]:
        flags[NO_KIND] = 1
        if seat.cannot_ron.isdisjoint(ready_on):
            for tile in known[key]:
                flags[INDEX[tile]] = 1
    return flags
