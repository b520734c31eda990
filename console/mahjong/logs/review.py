"""Each discard of a log beside the advice, for the table and for `mahjong review`."""

import argparse
import asyncio
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from console.headless import Session
from console.mahjong import mjai
from console.mahjong.advice import Advice, advise, distance
from console.mahjong.logs.reader import Hand, Log, read_log
from console.mahjong.moves import legal_moves
from console.mahjong.protocol import Move
from console.mahjong.table import Table
from console.mahjong.tiles import label, plain


class Decision(NamedTuple):
    """A discard, with the table as its seat saw it just before."""

    table: Table
    seat: int
    played: Move

    @property
    def moves(self) -> tuple[Move, ...]:
        allowed = {"discard", self.played.action}
        return tuple(legal_moves(self.table, self.seat, allowed, strict=True))

    def compare(self, advice: Advice) -> dict[str, Any]:
        advised = advice.move.tile if advice.move else self.played.tile
        by_tile = {each.discard: each for each in advice.discards}
        facts: dict[str, Any] = {
            "advised": advised,
            "agrees": plain(advised) == plain(self.played.tile),
        }
        for prefix, tile in (("", self.played.tile), ("advised_", advised)):
            if after := by_tile.get(tile):
                facts |= {f"{prefix}shanten": after.shanten, f"{prefix}improving": after.total}
        return facts | {"advice": advice.sentence}


def decisions(hand: Hand) -> Iterator[Decision]:
    for table, step in hand.moves:
        if isinstance(step, mjai.Dahai):
            played = Move("riichi" if table.declaring else "discard", step.pai)
            yield Decision(replace(table, declaring=False), step.actor, played)


def _report(decision: Decision) -> dict[str, Any]:
    table, seat, played = decision
    facts = {
        "seat": seat,
        "turn": len(table.seats[seat].river) + 1,
        "discard": played.tile,
        "riichi": played.action == "riichi",
    }
    advice = advise(table, seat, decision.moves)
    return facts | (decision.compare(advice) if advice else {})


def _in_words(number: int, log: Log, deltas: list[int], reports: list[dict[str, Any]]) -> str:
    table = log.hands[number - 1].last
    paid = ", ".join(f"{name} {delta:+}" for name, delta in zip(log.names, deltas, strict=True))
    judged = [report for report in reports if "agrees" in report]
    agreed = sum(report["agrees"] for report in judged)
    lines = [
        f"Hand {number}, {table.title}, {table.honba} honba: {paid}",
        f"  {agreed} of {len(judged)} discards match the advice",
    ]
    for report in judged:
        if not report["agrees"] and "shanten" in report:
            lines.append(
                f"  {log.names[report['seat']]}, turn {report['turn']}: "
                f"{label(report['discard'])} ({distance(report['shanten'])}, "
                f"{report['improving']} tiles help). {report['advice']}"
            )
    return "\n".join(lines)


async def run(args: argparse.Namespace, session: Session) -> int:
    log = read_log(args.log)
    for number, hand in enumerate(log.hands, 1):
        result = hand.result()
        deltas = list(result.deltas) if result else [0] * 4
        if not result:
            session.warn(f"the log stops before the end of hand {number}")
        reports = [_report(each) for each in decisions(hand) if args.seat in (None, each.seat)]
        session.emit(
            {"hand": number, "round": hand.last.title, "deltas": deltas, "decisions": reports},
            _in_words(number, log, deltas, reports),
        )
        # Lets a signal end a long review.
        await asyncio.sleep(0)
    return 0
