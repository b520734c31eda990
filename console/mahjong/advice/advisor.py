"""Puts advice together: shares and chances from the learnt player, and all else from the rules."""

from collections import Counter

from console.mahjong.advice import sentences
from console.mahjong.advice.safety import safety_reason, threat_of
from console.mahjong.advice.values import Advice, Danger, Option, Question, Wait, Waits
from console.mahjong.advice.yaku_routes import call_yaku, yaku_in_sight
from console.mahjong.engine.scoring import ron_value
from console.mahjong.game.hand_analysis import Acceptance, acceptance, seen_by
from console.mahjong.game.moves import CALLS, SKIP, WINS
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import Tile, plain, without
from console.mahjong.learned.player import Judgement, judge
from console.mahjong.protocol import Move

OPEN_HANDS_LOSE = "this server cannot score an open hand, so you could not win"
RON_FAILS = "this server cannot score a ron: it fails, or ends the hand unpaid"


def advise(question: Question) -> Advice | None:
    """None if the hand is not known, or cannot be."""
    if not question.answerable:
        return None
    table, seat, moves, strict, _ = question
    seen, others = seen_by(table, seat), [(seat + step) % 4 for step in (1, 2, 3)]
    unscored = {} if strict else _unscored(moves)
    judged = judge(question._replace(moves=tuple(x for x in moves if x not in unscored)))
    discarding = len(table.seats[seat].hand) % 3 == 2
    options = [_option(question, judged, x, seen) for x in (judged.dangers if discarding else [""])]
    advised = judged.move.tile if judged.move else ""
    options.sort(key=lambda option: (option.discard != advised, -option.share))
    threats = (threat_of(table, *pair) for pair in zip(others, judged.ready, strict=True))
    yaku = {
        x: call_yaku(table, seat, x, seen) for x in moves if x.action in CALLS and SKIP in moves
    }
    warnings: dict[Move | None, str] = {
        move: "no yaku: an open hand needs one to win" for move in yaku if not yaku[move]
    }
    for move, warning in unscored.items():
        warnings[move] = warning
    if warning := _hand_warning(table, seat, options[0], judged.move, seen):
        warnings[None] = warning
    advice = Advice(
        tuple(options), tuple(filter(None, threats)), warnings, judged.shares, judged.move, ""
    )
    return sentences.explained(question, advice, judged.overruled, yaku)


def _unscored(moves: tuple[Move, ...]) -> dict[Move, str]:
    """The moves that MyMahjong offers and cannot pay for."""
    doubtful = (move for move in moves if move.action in ("ron", *CALLS))
    return {move: RON_FAILS if move.action == "ron" else OPEN_HANDS_LOSE for move in doubtful}


def _option(question: Question, judged: Judgement, tile: Tile, seen: Counter[Tile]) -> Option:
    table, seat = question.table, question.seat
    after, dangers = acceptance(table.seats[seat].hand, seen, tile), []
    for step, chance in enumerate(judged.dangers.get(tile, ()), 1):
        other = (seat + step) % 4
        dangers.append(Danger(other, chance, safety_reason(table.seats[other], tile, seen)))
    share = sum(judged.shares.get(Move(action, tile), 0) for action in ("discard", "riichi"))
    waits = _waits(table, seat, after) if after.shanten == 0 else None
    return Option(tile, share, after.shanten, after.draws, waits, tuple(dangers))


def _waits(table: Table, seat: int, ready: Acceptance) -> Waits:
    own = table.seats[seat]
    hand, blocked = own.hand, own.cannot_ron
    if ready.discard:
        hand = without(hand, ready.discard)
        blocked = {plain(each.tile) for each in own.river} | {plain(ready.discard)}
        blocked |= set(own.passed) if own.riichi else set()
    each = tuple(
        Wait(
            kind,
            copies,
            ron_value(table, seat, hand, kind),
            ron_value(table, seat, hand, kind, riichi=True) if own.closed else None,
        )
        for kind, copies in ready.draws.items()
    )
    return Waits(each, not blocked.isdisjoint(ready.draws))


def _hand_warning(
    table: Table, seat: int, advised: Option, move: Move | None, seen: Counter[Tile]
) -> str:
    if move and move.action in WINS:
        return ""
    own, waits = table.seats[seat], advised.waits
    if not waits:
        hand = without(own.hand, advised.discard) if advised.discard else own.hand
        fine = own.closed or yaku_in_sight(table, seat, hand, seen)
        return "" if fine else "no yaku in sight: an open hand needs one to win"
    if waits.furiten:
        return "furiten: you let a winning tile go, so only your own draw wins"
    if len(waits.no_yaku) == len(waits.each) > 0 and not (move and move.action == "riichi"):
        return (
            f"no yaku: {'declare riichi, or draw the tile' if own.closed else 'it cannot win yet'}"
        )
    return ""
