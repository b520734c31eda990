"""`mahjong review`: each decision of a log beside the advice."""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from console.errors import QuarterdeckError, UsageError
from console.headless.session import Session
from console.mahjong.advice.advisor import BY_RULES, advise_each
from console.mahjong.advice.headless import estimate_facts
from console.mahjong.advice.position_command import as_command
from console.mahjong.advice.values import Advice
from console.mahjong.game.moves import DISCARDS, from_hand
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.reader import Log
from console.mahjong.logs.verdicts import (
    BotReviewer,
    MoveReview,
    in_words,
    place_columns,
    rating,
    verdict_on,
)
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.players.seats import parse_reviewer
from console.mahjong.protocol import Move
from widgets.charts import sparkline

_GRAPH_WIDTH = 70


class Reviewed(NamedTuple):
    """A decision; with its advice and verdict unless the hand is hidden."""

    decision: Decision
    advice: Advice | None
    verdict: MoveReview | None


def review(decision: Decision, rounds: int, reviewers: Move | None = None) -> Reviewed:
    return review_each([(decision, reviewers)], rounds)[0]


def review_each(asked: Sequence[tuple[Decision, Move | None]], rounds: int) -> list[Reviewed]:
    """Each decision comes with the move of another reviewer, if there is one."""
    advised = advise_each([decision.question(rounds) for decision, _ in asked])
    return [
        Reviewed(decision, advice, advice and verdict_on(decision, advice, reviewers, rounds))
        for (decision, reviewers), advice in zip(asked, advised, strict=True)
    ]


def verdicts(asked: Sequence[tuple[Decision, Move | None]], rounds: int) -> list[MoveReview | None]:
    """For the tab, which calls this in its worker."""
    return [each.verdict for each in review_each(asked, rounds)]


def _worth(advice: Advice, verdict: MoveReview) -> dict[str, Any]:
    loss = None if verdict.loss is None else round(verdict.loss, 4)
    facts = estimate_facts(verdict.played) | {"loss": loss, "mistake": verdict.mistake or None}
    return facts | {"remark": advice.remark or None}


def _discard_report(
    decision: Decision, advice: Advice | None, verdict: MoveReview | None
) -> dict[str, Any]:
    played = decision.played
    facts: dict[str, Any] = {
        "seat": decision.seat,
        "turn": decision.turn,
        "discard": played.tile,
        "riichi": played.action == "riichi",
        "forced": decision.forced,
        "danger": None,
    }
    if after := advice and advice.option(played.tile):
        facts["danger"] = float(f"{after.danger:.4g}")
    if advice and verdict:
        advised = verdict.advised
        facts |= {"advised": advised.tile, "advised_riichi": advised.action == "riichi"}
        facts |= {"agrees": verdict.agrees, "advice": verdict.sentence}
        facts |= _worth(advice, verdict)
        for prefix, tile in (("", played.tile), ("advised_", advised.tile)):
            if after := advice.option(tile):
                facts |= {
                    f"{prefix}shanten": after.shanten,
                    f"{prefix}improving": after.improving,
                    f"{prefix}share": round(after.share, 4),
                    f"{prefix}danger": float(f"{after.danger:.4g}"),
                }
    return facts


def _call_report(decision: Decision, advice: Advice, verdict: MoveReview) -> dict[str, Any]:
    return {
        "seat": decision.seat,
        "turn": decision.turn,
        "tile": decision.table.offer or decision.table.seats[decision.seat].drawn,
        "from": decision.table.turn,
        "call": "skip" if _is_discard(decision.played) else decision.played.action,
        "tiles": from_hand(decision.played),
        "advised": "skip" if _is_discard(verdict.advised) else verdict.advised.action,
        "advised_tiles": from_hand(verdict.advised),
        "agrees": verdict.agrees,
        "share": round(advice.shares.get(decision.played, 0), 4),
        "warning": advice.warnings.get(decision.played),
        "advice": verdict.sentence,
        **_worth(advice, verdict),
    }


def _is_discard(move: Move) -> bool:
    return move.action in DISCARDS


def _discard_alone(reviewed: Reviewed, rounds: int) -> Reviewed:
    """A win or a kan that was passed is listed as a call, and its discard judged among discards."""
    decision, _, verdict = reviewed
    if not verdict or _is_discard(verdict.advised):
        return reviewed
    return review(decision._replace(moves=tuple(filter(_is_discard, decision.moves))), rounds)


def _lines(log: Log, reviewed: list[Reviewed]) -> Iterator[str]:
    judged = [verdict for _, _, verdict in reviewed if verdict and verdict.counts]
    yield f"  {sum(each.agrees for each in judged)} of {len(judged)} choices match the advice"
    mistakes = [(decision, x) for decision, _, x in reviewed if x and x.mistake]
    for decision, verdict in sorted(mistakes, key=lambda pair: -pair[1].gravity):
        who = f"{log.names[decision.seat]}, turn {decision.turn}"
        yield f"  {who}: {in_words(decision.played)}. {verdict.mistake}"
        yield f"    {verdict.sentence}"


def _place_graph(judged: list[MoveReview]) -> Iterator[str]:
    """The expected place from first, at the top, to last; a mark is under each mistake."""
    columns = place_columns(judged, _GRAPH_WIDTH)
    if columns:
        yield f"  place {sparkline([4 - place for place, _ in columns], len(columns), top=3)}"
        yield f"        {''.join('^' if wrong else ' ' for _, wrong in columns)}".rstrip()


def _emit_hand(session: Session, log: Log, number: int, reviewed: list[Reviewed]) -> None:
    table, result = log.hands[number - 1].last, log.hands[number - 1].result()
    deltas = list(result.deltas) if result else [0] * table.players
    if not result:
        session.warn(f"the log stops before the end of hand {number}")
    discards, calls = [], []
    for each in reviewed:
        decision, advice, verdict = each
        wanted = advice and session.as_json
        position = {"position": as_command(decision.question(log.rounds))} if wanted else {}
        if _is_discard(decision.played):
            discards.append(_discard_report(*_discard_alone(each, log.rounds)) | position)
        if (
            advice
            and verdict
            and verdict.counts
            and not all(map(_is_discard, (decision.played, verdict.advised)))
        ):
            calls.append(_call_report(decision, advice, verdict) | position)
    paid = ", ".join(f"{name} {delta:+}" for name, delta in zip(log.names, deltas, strict=True))
    title = f"Hand {number}, {table.title}, {table.honba} honba: {paid}"
    report = {
        "hand": number,
        "round": table.title,
        "deltas": deltas,
        "decisions": discards,
        "calls": calls,
        "rating": rating(each.verdict for each in reviewed if each.verdict),
    }
    session.emit(report, "\n".join([title, *_lines(log, reviewed)]))


async def run(args: argparse.Namespace, session: Session) -> int:
    player, log = parse_reviewer(args.reviewer), read_log(args.log)
    bots = {
        seat: BotReviewer(log, MjaiBot(session.journal, seat, player, args.timeout))
        for seat in range(len(log.names) if player.command else 0)
    }
    if (args.seat or 0) >= len(log.names):
        raise UsageError(f"{args.log} is a game of three, with the seats 0 to 2")
    if len(log.names) == 3:
        session.emit(None, BY_RULES)
    for fault in log.faults:
        session.warn(f"the log tells of a fault, after which the built-in AI played: {fault}")
    by_seat = defaultdict[int, list[MoveReview]](list)
    try:
        for index, hand in enumerate(log.hands):
            asked = []
            for decision in decisions(hand, args.seat):
                bot = bots.get(decision.seat) if decision.question(log.rounds).answerable else None
                asked.append((decision, await bot.move(index, decision) if bot else None))
            reviewed = review_each(asked, log.rounds)
            for at, (decision, move) in enumerate(asked):
                if bots and not move and not decision.forced:
                    # The reviewer gave no view, and the built-in advice must not pass for its own.
                    reviewed[at] = reviewed[at]._replace(verdict=None)
                if verdict := reviewed[at].verdict:
                    by_seat[decision.seat].append(verdict)
            _emit_hand(session, log, index + 1, reviewed)
            await session.keep_pace()
            # Lets a signal end a long review.
            await asyncio.sleep(0)
    except QuarterdeckError as fault:
        raise QuarterdeckError(f"the reviewer failed: {fault}") from None
    finally:
        await asyncio.gather(*(bot.stop() for bot in bots.values()))
    for seat, judged in sorted(by_seat.items()):
        if (score := rating(judged)) is not None:
            session.emit(None, f"{log.names[seat]}: rating {score} of 100")
            for line in filter(None, _place_graph(judged)):
                session.emit(None, line)
    return 0
