"""`mahjong review`: each decision of a log beside the advice."""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from console.errors import QuarterdeckError
from console.headless.session import Session
from console.mahjong.advice.advisor import advise
from console.mahjong.advice.values import Advice, distance, percent
from console.mahjong.game.moves import SKIP, from_hand
from console.mahjong.game.table import SEATS
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.reader import Log
from console.mahjong.logs.verdicts import BotReviewer, MoveReview, in_words, rating, verdict_on
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.players.seats import parse_reviewer
from console.mahjong.protocol import Move


class Reviewed(NamedTuple):
    """A decision; with its advice and verdict unless the hand is hidden."""

    decision: Decision
    advice: Advice | None
    verdict: MoveReview | None


def review(decision: Decision, rounds: int, reviewers: Move | None = None) -> Reviewed:
    advice = advise(decision.question(rounds))
    return Reviewed(decision, advice, advice and verdict_on(decision, advice, reviewers))


def verdicts(asked: Sequence[tuple[Decision, Move | None]], rounds: int) -> list[MoveReview | None]:
    """For the tab, which calls this in its worker."""
    return [review(decision, rounds, reviewers).verdict for decision, reviewers in asked]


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
        "tile": decision.table.offer,
        "from": decision.table.turn,
        "call": decision.played.action,
        "tiles": from_hand(decision.played),
        "advised": verdict.advised.action,
        "advised_tiles": from_hand(verdict.advised),
        "agrees": verdict.agrees,
        "share": round(advice.shares.get(decision.played, 0), 4),
        "warning": advice.warnings.get(decision.played),
        "advice": verdict.sentence,
    }


def _lines(log: Log, reviewed: list[Reviewed]) -> Iterator[str]:
    judged = [verdict for _, _, verdict in reviewed if verdict and verdict.counts]
    yield f"  {sum(each.agrees for each in judged)} of {len(judged)} choices match the advice"
    for decision, advice, verdict in reviewed:
        if advice and verdict and verdict.loss:
            facts = f"{percent(advice.shares.get(decision.played, 0))} of the advice"
            if after := decision.played.tile and advice.option(decision.played.tile):
                facts += f", {distance(after.shanten)}, {after.improving} tiles help"
                facts += f", {percent(after.danger)} danger"
            who = f"{log.names[decision.seat]}, turn {decision.turn}"
            yield f"  {who}: {in_words(decision.played)} ({facts}). {verdict.sentence}"


def _emit_hand(session: Session, log: Log, number: int, reviewed: list[Reviewed]) -> None:
    table, result = log.hands[number - 1].last, log.hands[number - 1].result()
    deltas = list(result.deltas) if result else [0] * 4
    if not result:
        session.warn(f"the log stops before the end of hand {number}")
    offers = [each for each in reviewed if SKIP in each.decision.moves]
    paid = ", ".join(f"{name} {delta:+}" for name, delta in zip(log.names, deltas, strict=True))
    title = f"Hand {number}, {table.title}, {table.honba} honba: {paid}"
    report = {
        "hand": number,
        "round": table.title,
        "deltas": deltas,
        "decisions": [_discard_report(*x) for x in reviewed if SKIP not in x.decision.moves],
        "calls": [_call_report(d, a, v) for d, a, v in offers if a and v and v.counts],
        "rating": rating(each.verdict for each in reviewed if each.verdict),
    }
    session.emit(report, "\n".join([title, *_lines(log, reviewed)]))


async def run(args: argparse.Namespace, session: Session) -> int:
    player, log = parse_reviewer(args.reviewer), read_log(args.log)
    bots = {
        seat: BotReviewer(log, MjaiBot(session.journal, seat, player, args.timeout))
        for seat in (SEATS if player.command else ())
    }
    for fault in log.faults:
        session.warn(f"the log tells of a fault, after which the built-in AI played: {fault}")
    by_seat = defaultdict[int, list[MoveReview]](list)
    try:
        for index, hand in enumerate(log.hands):
            reviewed = []
            for decision in (each for each in decisions(hand) if args.seat in (None, each.seat)):
                bot = bots.get(decision.seat) if decision.question(log.rounds).answerable else None
                move = await bot.move(index, decision) if bot else None
                reviewed.append(review(decision, log.rounds, move))
                if bot and not move and not decision.forced:
                    # The reviewer gave no view, and the built-in advice must not pass for its own.
                    reviewed[-1] = reviewed[-1]._replace(verdict=None)
                if verdict := reviewed[-1].verdict:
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
    return 0
