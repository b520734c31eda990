"""MJAI events as different programs write them. What one omits follows from the game so far."""

from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from console.mahjong.engine.paifu import draw_reason
from console.mahjong.engine.scoring import win_value
from console.mahjong.game import mjai
from console.mahjong.game.places import base_points, win_deltas
from console.mahjong.game.table import is_known, take_back_stick
from console.mahjong.game.tiles import WINDS
from console.mahjong.logs.reader import Hand, Walk

_TYPES = {step.__struct_config__.tag for step in get_args(mjai.Step)}
_NO_MOVES = {"none", "hello", "join"}


def read_event(event: Any, walked: Walk) -> mjai.Step | None:
    """An event's step; None if it is no move. Raises `ValueError` or msgspec's error."""
    if not isinstance(event, dict) or not isinstance(kind := event.get("type"), str):
        raise ValueError("an MJAI log has one JSON object with a `type` on each line")
    if kind in ("nukidora", "kita"):
        kind, event = "nukidora", event | {"type": "nukidora", "pai": "N"}
    if kind in _NO_MOVES:
        return None
    if kind not in _TYPES:
        raise ValueError(f"{kind[:40]!r} is no event of MJAI")
    hand = walked.hands[-1] if walked.hands else None
    table = hand.last if hand else None
    if _seats_three(event) or (table and table.players == 3):
        # Some programs keep an empty fourth seat.
        by_seat = ("tehais", "scores", "deltas")
        event = event | {key: event[key][:3] for key in by_seat if isinstance(event.get(key), list)}
    if isinstance(event.get("uradora_marker"), list):
        event = {"ura_markers": event["uradora_marker"]} | event
    if kind == "start_kyoku":
        event = _implied_deal(event, hand) | event
    elif kind == "dahai" and table:
        event = {"tsumogiri": event.get("pai") == table.seats[table.turn].drawn} | event
    elif kind in ("hora", "ryukyoku") and table and not event.get("deltas"):
        before = take_back_stick(table) if kind == "hora" else table
        after = msgspec.convert(event.get("scores") or before.scores, mjai.Scores)
        deltas = [now - was for now, was in zip(after, before.scores, strict=True)]
        if kind == "hora" and not event.get("scores") and hand:
            deltas = _payments(hand, msgspec.convert(event | {"deltas": deltas}, mjai.Hora))
        event |= {"deltas": deltas}
    if kind == "ryukyoku":
        event |= {"reason": draw_reason(str(event.get("reason") or ""))}
    step: mjai.Step = msgspec.convert(event, mjai.Step)
    return step


def _payments(hand: Hand, hora: mjai.Hora) -> list[int]:
    """What the rules pay for a win whose log does not say."""
    table, ura = take_back_stick(hand.last), hora.ura_markers or hora.uradora_markers or ()
    seated = max(hora.actor, hora.target) < table.players
    value = (
        win_value(table, hora.actor, ura) if seated and is_known(table.seats[hora.actor]) else None
    )
    if not value:
        raise ValueError("a hora has neither `deltas` nor `scores`, and its hand cannot be scored")
    # Of a double ron, the first winner has the honba.
    honba = 0 if isinstance(hand.steps[-1], mjai.Hora) else table.honba
    return list(
        win_deltas(replace(table, honba=honba), hora.actor, hora.target, base_points(value))
    )


def _seats_three(event: dict[str, Any]) -> bool:
    hands = event.get("tehais") if event["type"] == "start_kyoku" else None
    return isinstance(hands, list) and sum(map(bool, hands)) == 3


def _implied_deal(event: dict[str, Any], last: Hand | None) -> dict[str, Any]:
    """The facts of a deal, of which gimite's server may tell only the dealer."""
    dealer = msgspec.convert(event.get("oya"), mjai.SeatNumber)
    if not last:
        scores = [35000] * 3 if _seats_three(event) else [25000] * 4
        return {"bakaze": "E", "kyoku": dealer + 1, "honba": 0, "kyotaku": 0, "scores": scores}
    table = last.last
    wind, number = divmod(table.round - 1 + (dealer - table.dealer) % 4, 4)
    won = any(isinstance(step, mjai.Hora) for _, step in last.moves)
    return {
        "bakaze": WINDS[wind % 4],
        "kyoku": number + 1,
        "honba": 0 if won and dealer != table.dealer else table.honba + 1,
        "kyotaku": table.sticks,
        "scores": table.scores,
    }
