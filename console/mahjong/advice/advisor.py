"""Puts advice together: shares and chances from the learnt player, and all else from the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence

from console.mahjong.advice import last_hand, sentences
from console.mahjong.advice.safety import safety_reason, threat_of
from console.mahjong.advice.values import Advice, Danger, Option, Question, Wait, Waits
from console.mahjong.advice.yaku_routes import call_yaku, yaku_in_sight
from console.mahjong.engine.scoring import ron_value
from console.mahjong.game.hand_analysis import Acceptance, acceptance, danger, seen_by
from console.mahjong.game.moves import CALLS, DISCARDS, SKIP, WINS, open_moves
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import NOT_AMONG_THREE, Tile, plain, without
from console.mahjong.learned.player import Judgement, judge
from console.mahjong.players import simple_ai
from console.mahjong.protocol import Move

BY_RULES = "With three players the advice comes from rules of thumb, and has no values."
_READY_UNSEEN = 0.15
OPEN_HANDS_LOSE = "this server cannot score an open hand, so you could not win"
RON_FAILS = "this server cannot score a ron: it fails, or ends the hand unpaid"


def advise(question: Question) -> Advice | None:
    """None if the hand is not known, or cannot be."""
    return next(advise_each([question]))


def advise_each(questions: Sequence[Question]) -> Iterator[Advice | None]:
    """Much quicker than one by one."""
    judged = judge([_scored(x) for x in questions if x.answerable and x.table.players == 4])
    for each in questions:
        if each.answerable:
            yield _advice(each, next(judged) if each.table.players == 4 else _by_rules(each))
        else:
            yield None


def _scored(question: Question) -> Question:
    unscored = _unscored(question)
    return question._replace(moves=tuple(x for x in question.moves if x not in unscored))


def _advice(question: Question, judged: Judgement) -> Advice:
    table, seat, moves, _, _ = question
    seen, others = seen_by(table, seat), table.others(seat)
    discarding = len(table.seats[seat].hand) % 3 == 2
    options = [_option(question, judged, x, seen) for x in (judged.dangers if discarding else [""])]
    advised = judged.move.tile if judged.move and judged.move.action not in WINS else ""
    options.sort(key=lambda option: (option.discard != advised, -option.share))
    threats = (threat_of(table, *pair) for pair in zip(others, judged.ready, strict=True))
    yaku = {
        x: call_yaku(table, seat, x, seen) for x in moves if x.action in CALLS and SKIP in moves
    }
    warnings: dict[Move | None, str] = {
        move: "no yaku: an open hand needs one to win" for move in yaku if not yaku[move]
    }
    for move, warning in _unscored(question).items():
        warnings[move] = warning
    if warning := _hand_warning(table, seat, options[0], judged.move, seen):
        warnings[None] = warning
    advice = Advice(
        tuple(options),
        tuple(filter(None, threats)),
        warnings,
        judged.shares,
        judged.move,
        "",
        judged.estimates,
    )
    if table.players == 3:
        return sentences.explained(question, advice, "", yaku)._replace(remark=BY_RULES)
    advice = advice._replace(remark=last_hand.remark(question, advice))
    return sentences.explained(question, advice, judged.overruled, yaku)


def _by_rules(question: Question) -> Judgement:
    """No model is fitted to games of three, so the easier player's rules of thumb advise."""
    table, seat, moves, _, _ = question
    seen, others = seen_by(table, seat), table.others(seat)
    ready = tuple(1.0 if table.seats[other].riichi else _READY_UNSEEN for other in others)
    tiles = [move.tile for move in moves if move.action == "discard"] or table.seats[seat].hand
    dangers = {
        tile: tuple(
            x * danger(table, o, tile, seen) / 100 for o, x in zip(others, ready, strict=True)
        )
        for tile in tiles
    }
    open_now = moves or tuple(open_moves(table, seat))
    move = simple_ai.choose(table, seat, open_now) if open_now else None
    shares = {each: float(each == move) for each in open_now}
    return Judgement(shares, ready, dangers, move if moves else None, {})


def _unscored(question: Question) -> dict[Move, str]:
    """The moves that MyMahjong offers and cannot pay for."""
    doubtful = (x for x in question.moves if x.action in ("ron", *CALLS) and not question.strict)
    return {move: RON_FAILS if move.action == "ron" else OPEN_HANDS_LOSE for move in doubtful}


def _option(question: Question, judged: Judgement, tile: Tile, seen: Counter[Tile]) -> Option:
    table, seat = question.table, question.seat
    after, dangers = acceptance(table.seats[seat].hand, seen, tile), []
    if table.players == 3:
        after = after._replace(
            draws={k: n for k, n in after.draws.items() if k not in NOT_AMONG_THREE}
        )
    for other, chance in zip(table.others(seat), judged.dangers.get(tile, ()), strict=False):
        dangers.append(Danger(other, chance, safety_reason(table.seats[other], tile, seen)))
    share = sum(judged.shares.get(Move(action, tile), 0) for action in DISCARDS)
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
