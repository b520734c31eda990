"""A small MJAI bot to start from: `python -m console.mahjong.example_bot SEAT`.

It keeps its hand closed, discards for speed, declares riichi and takes every win that it is sure
of. It speaks both framings: an array of events on a line always gets a reply, and a single event
gets one only when the bot can act.
"""

import json
import sys
from typing import Any

import msgspec

from console.mahjong.engine.scoring import win_value
from console.mahjong.engine.shanten import waits
from console.mahjong.game import mjai
from console.mahjong.game.hand_analysis import ranked_discards
from console.mahjong.game.moves import open_moves
from console.mahjong.game.table import STICK, Table, advance, deal

PASS = {"type": "none"}


def on_own_turn(table: Table, seat: int) -> dict[str, Any]:
    own = table.seats[seat]
    if not table.declaring and win_value(table, seat):
        return {"type": "hora", "actor": seat, "target": seat, "pai": own.drawn}
    best = ranked_discards(table, seat, [own.drawn] if own.riichi else own.hand)[0]
    may_declare = not (own.riichi or table.declaring) and own.score >= STICK and table.left >= 4
    if best.shanten == 0 and may_declare:
        return {"type": "reach", "actor": seat}
    tile = best.discard
    return {"type": "dahai", "actor": seat, "pai": tile, "tsumogiri": tile == own.drawn}


def on_offer(table: Table, seat: int) -> dict[str, Any] | None:
    own = table.seats[seat]
    if own.cannot_ron.isdisjoint(waits(own.hand)) and win_value(table, seat):
        return {"type": "hora", "actor": seat, "target": table.turn, "pai": table.offer}
    return PASS if open_moves(table, seat)[:-1] else None


def react(table: Table, seat: int, step: mjai.Step) -> dict[str, Any] | None:
    if isinstance(step, mjai.Draw | mjai.Reach) and step.actor == seat:
        return on_own_turn(table, seat)
    if isinstance(step, mjai.Dahai | mjai.Kakan) and step.actor != seat:
        return on_offer(table, seat)
    return None


def main() -> None:
    seat, table = int(sys.argv[-1]), None
    for line in sys.stdin:
        told = msgspec.json.decode(line, type=list[mjai.Step] | mjai.Step)
        steps = told if isinstance(told, list) else [told]
        for step in steps:
            table = (
                deal(step) if isinstance(step, mjai.StartKyoku) else table and advance(table, step)
            )
        reply = react(table, seat, steps[-1]) if table else None
        if reply or isinstance(told, list):
            print(json.dumps(reply or PASS), flush=True)


if __name__ == "__main__":
    main()
