"""Tenhou's two log formats, parsed by jansou, as MJAI steps."""

from collections.abc import Iterable, Iterator
from typing import Any

from jansou.core import tiles
from jansou.core.hand import MeldType
from jansou.io import paifu
from jansou.io.mjlog import parse_mjlog
from jansou.io.tenhou_json import parse_tenhou_json

from console.mahjong.engine.to_api import NAMES
from console.mahjong.game import mjai
from console.mahjong.game.tiles import WINDS, Tile, in_order, without

_CALLS = {MeldType.CHII: mjai.Chi, MeldType.PON: mjai.Pon, MeldType.DAIMINKAN: mjai.Daiminkan}
_REASONS = {
    "exhaustive": "",
    "nm": "nagashi_mangan",
    "yao9": "nine_terminals",
    "reach4": "four_riichi",
    "ron3": "triple_ron",
    "kaze4": "four_winds",
    "kan4": "four_kans",
}


def mjlog_steps(document: bytes) -> Iterator[mjai.Step]:
    """The finished hands of a four-player mjlog."""
    for hand in parse_mjlog(document).rounds:
        yield from _steps(hand, hand.events)


def tenhou_json_steps(game: dict[str, Any]) -> Iterator[mjai.Step]:
    """The hands of a four-player game in the JSON of tenhou.net/6."""
    for hand in parse_tenhou_json(game).rounds:
        yield from _steps(hand, _with_dora_in_place(hand.events))


def draw_reason(name: str) -> str:
    """Our name for why a hand was drawn, from any program's; "" for an empty wall."""
    kind = paifu.canonical_kind({"fanpai": "exhaustive", "四槓散了": "kan4"}.get(name, name))
    return _REASONS.get(kind, name)


def _with_dora_in_place(events: Iterable[paifu.Event]) -> Iterator[paifu.Event]:
    """The JSON does not say when a kan's dora is turned: at once if closed, else at the discard."""
    unturned, owed = [each for each in events if isinstance(each, paifu.DoraReveal)], 0
    for event in events:
        if isinstance(event, paifu.Discard | paifu.Call):
            yield from unturned[:owed]
            unturned, owed = unturned[owed:], 0
        if not isinstance(event, paifu.DoraReveal):
            yield event
        if isinstance(event, paifu.Call) and event.meld.type is MeldType.ANKAN:
            yield from unturned[:1]
            unturned = unturned[1:]
        elif isinstance(event, paifu.Call) and event.meld.is_kan:
            owed = 1
    yield from unturned


def _named(held: Iterable[tiles.Tile]) -> tuple[Tile, ...]:
    return tuple(NAMES[tile] for tile in held)


def _steps(hand: paifu.RoundLog, events: Iterable[paifu.Event]) -> Iterator[mjai.Step]:
    yield mjai.StartKyoku(
        WINDS[hand.round_wind],
        hand.dealer + 1,
        hand.honba,
        hand.riichi_sticks,
        hand.dealer,
        NAMES[hand.initial_dora],
        hand.scores,
        tuple(in_order(_named(dealt)) for dealt in hand.hands),
    )
    giver = hand.dealer
    for event in events:
        match event:
            case paifu.Draw(seat, tile):
                yield mjai.Draw(seat, NAMES[tile])
            case paifu.Discard(giver, tile, riichi, just_drawn):
                if riichi:
                    yield mjai.Reach(giver)
                yield mjai.Dahai(giver, NAMES[tile], just_drawn)
            case paifu.Call(seat, meld) if meld.called:
                tile_name = NAMES[meld.added or meld.called]
                rest = in_order(without(_named(meld.tiles), tile_name))
                if meld.added:
                    yield mjai.Kakan(seat, tile_name, rest)
                else:
                    yield _CALLS[meld.type](seat, giver, tile_name, rest)
            case paifu.Call(seat, meld):
                yield mjai.Ankan(seat, in_order(_named(meld.tiles)))
            case paifu.DoraReveal(indicator):
                yield mjai.Dora(NAMES[indicator])
    if isinstance(hand.outcome, paifu.Ryuukyoku):
        yield mjai.Ryukyoku(hand.outcome.deltas or None, draw_reason(hand.outcome.kind))
    else:
        for win in hand.outcome:
            yield mjai.Hora(win.winner, win.from_seat, win.deltas, _named(win.ura_indicators))
    yield mjai.EndKyoku()
