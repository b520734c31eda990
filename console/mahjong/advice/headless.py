"""`mahjong advise`: advice for a typed hand."""

import argparse
from collections.abc import Iterator
from typing import Any

from console.headless.session import Session
from console.mahjong.advice.advisor import advise
from console.mahjong.advice.typed_hand import typed_question
from console.mahjong.advice.values import (
    ESTIMATE_HEADING,
    Advice,
    Estimate,
    Option,
    Question,
    distance,
    estimate_row,
    percent,
)
from console.mahjong.game.moves import DISCARDS
from console.mahjong.game.result import Value
from console.mahjong.game.tiles import compact, label
from console.mahjong.logs.verdicts import in_words
from console.mahjong.options import POSITION_FLAGS


async def run(args: argparse.Namespace, session: Session) -> int:
    question = typed_question(" ".join(args.hand), **{x: getattr(args, x) for x in POSITION_FLAGS})
    advice = advise(question)
    assert advice
    move = advice.move
    result = {
        "advised": move.tile if move and move.action in DISCARDS else None,
        "riichi": bool(move and move.action == "riichi"),
        "action": move.action if move else None,
        "advice": advice.sentence,
        "remark": advice.remark or None,
        "options": [
            _option(x) | estimate_facts(advice.estimate(x.discard)) for x in advice.options
        ],
        "moves": [
            {"action": x.action, "tiles": (x.tile,) if x.tile else x.tiles}
            | estimate_facts(advice.estimates.get(x))
            for x in question.moves
        ],
    }
    session.emit(result, "\n".join(_lines(question, advice)))
    return 0


def estimate_facts(estimate: Estimate | None) -> dict[str, Any]:
    if not estimate:
        return dict.fromkeys(("win", "deal_in", "points", "place"))
    chances = {"win": round(estimate.win, 4), "deal_in": round(estimate.deal_in, 4)}
    return chances | {"points": round(estimate.points), "place": round(estimate.place, 4)}


def _option(option: Option) -> dict[str, Any]:
    def worth(value: Value | None) -> dict[str, Any] | None:
        return {"points": value.points, "yaku": [x for x, _ in value.yaku]} if value else None

    waits = [
        {"tile": kind, "copies": copies, "without_riichi": worth(quiet), "with_riichi": worth(loud)}
        for kind, copies, quiet, loud in (option.waits.each if option.waits else ())
    ]
    return {
        "discard": option.discard or None,
        "share": round(option.share, 4),
        "shanten": option.shanten,
        "improving": option.improving,
        "draws": option.draws,
        "waits": waits,
        "furiten": bool(option.waits and option.waits.furiten),
    }


def _lines(question: Question, advice: Advice) -> Iterator[str]:
    yield advice.sentence or "With 13 tiles there is nothing to discard. As it stands:"
    if advice.further_remark:
        yield advice.further_remark
    if warning := advice.warnings.get(None):
        yield f"Warning, {warning}."
    cuts = bool(advice.options[0].discard)
    if advice.estimates:
        yield f"{'cut pick ' if cuts else ''}{ESTIMATE_HEADING}"
    for option in advice.options:
        cut = f"{label(option.discard):<3}{percent(option.share):>5} " if cuts else ""
        helps = f"{option.improving:>3} tiles  {compact(option.draws)}"
        figures = estimate_row(advice.estimate(option.discard))
        yield f"{cut}{figures} {distance(option.shanten):<13}{helps}"
        for kind, copies, quiet, loud in option.waits.each if option.waits else ():
            worth = f"{quiet.points} ({quiet.yaku_names})" if quiet else "no yaku"
            riichi = f"; {loud.points} with riichi" if loud else ""
            yield f"{'':9}on {label(kind)} ×{copies}: {worth}{riichi}"
    for move in advice.other_moves(question):
        yield f"{'':{9 * cuts}}{estimate_row(advice.estimates[move])} {in_words(move)}"
