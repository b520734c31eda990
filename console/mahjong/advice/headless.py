"""`mahjong advise`: advice for a typed hand."""

import argparse
from collections.abc import Iterator
from typing import Any

from console.headless.session import Session
from console.mahjong.advice.advisor import advise
from console.mahjong.advice.typed_hand import typed_question
from console.mahjong.advice.values import Advice, Option, distance, percent
from console.mahjong.game.result import Value
from console.mahjong.game.tiles import compact, label


async def run(args: argparse.Namespace, session: Session) -> int:
    advice = advise(typed_question(" ".join(args.hand), " ".join(args.dora), " ".join(args.seen)))
    assert advice
    move = advice.move
    result = {
        "advised": move.tile if move and move.tile else None,
        "riichi": bool(move and move.action == "riichi"),
        "advice": advice.sentence,
        "options": list(map(_option, advice.options)),
    }
    session.emit(result, "\n".join(_lines(advice)))
    return 0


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


def _lines(advice: Advice) -> Iterator[str]:
    yield advice.sentence or "With 13 tiles there is nothing to discard. As it stands:"
    if warning := advice.warnings.get(None):
        yield f"Warning, {warning}."
    for option in advice.options:
        cut = f"{label(option.discard):<3}{percent(option.share):>4}  " if option.discard else ""
        helps = f"{option.improving:>3} tiles  {compact(option.draws)}"
        yield f"{cut}{distance(option.shanten):<13}{helps}"
        for kind, copies, quiet, loud in option.waits.each if option.waits else ():
            worth = f"{quiet.points} ({quiet.yaku_names})" if quiet else "no yaku"
            riichi = f"; {loud.points} with riichi" if loud else ""
            yield f"{'':9}on {label(kind)} ×{copies}: {worth}{riichi}"
