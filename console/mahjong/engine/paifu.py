"""Tenhou's two log formats, parsed by jansou, as MJAI steps."""

import re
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
_NORTH_AS_KAN = "121212a12"
"""jansou cannot read a North set aside. It goes through as a kan of 2m, which three never have."""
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
    """The finished hands of an mjlog."""
    for hand in parse_mjlog(document).rounds:
        yield from _steps(hand, hand.events)


def tenhou_json_steps(log: list[list[list[Any]]]) -> Iterator[mjai.Step]:
    """The hands in the JSON of tenhou.net/6."""
    # A hand is four lists about the table, three for each seat, and its result.
    players = 3 if any(len(hand) == 14 or hand[13:14] == [[]] for hand in log) else 4
    game = {"name": [""] * players, "log": list(map(_of_three, log)) if players == 3 else log}
    for hand in parse_tenhou_json(game).rounds:
        events = list(map(_with_norths, hand.events)) if players == 3 else hand.events
        yield from _steps(hand, _with_dora_in_place(events))


def _of_three(hand: list[list[Any]]) -> list[list[Any]]:
    """Tenhou marks whom a call came from as at a table of four, and jansou as at one of three."""
    hand = list(hand)
    for seat in range(3):
        draws, discards = hand[5 + 3 * seat : 7 + 3 * seat]
        hand[5 + 3 * seat] = [_moved_letter(x, seat) if isinstance(x, str) else x for x in draws]
        hand[6 + 3 * seat] = [_NORTH_AS_KAN if x == "f44" else x for x in discards]
    return hand


def _moved_letter(call: str, seat: int) -> str:
    before, marked, after = re.split(r"([pm]\d\d)", call)
    source = (seat - min(len(before) // 2, 2) - 1) % 4
    from_left = (seat - source) % 3 == 1 if source < 3 else not before
    rest = before + after
    return marked + rest if from_left else rest[:2] + marked + rest[2:]


def _with_norths(event: paifu.Event) -> paifu.Event:
    stands_in = isinstance(event, paifu.Call) and NAMES[event.meld.tiles[0]] == "2m"
    return paifu.Kita(event.seat) if isinstance(event, paifu.Call) and stands_in else event


def draw_reason(name: str) -> str:
    """Our name for why a hand was drawn, from any program's; "" for an empty wall."""
    kind = paifu.canonical_kind({"fanpai": "exhaustive", "四槓散了": "kan4"}.get(name, name))
    return _REASONS.get(kind, name)


def _with_dora_in_place(events: Iterable[paifu.Event]) -> Iterator[paifu.Event]:
    """The JSON does not say when a kan's dora is turned: at once if closed, else at the discard."""
    unturned, owed = [each for each in events if isinstance(each, paifu.DoraReveal)], 0
    for event in events:
        if isinstance(event, paifu.Discard | paifu.Call | paifu.Kita):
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
    players = len(hand.hands)
    yield mjai.StartKyoku(
        WINDS[hand.round_wind],
        hand.dealer + 1,
        hand.honba,
        hand.riichi_sticks,
        hand.dealer,
        NAMES[hand.initial_dora],
        hand.scores[:players],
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
            case paifu.Kita(seat):
                yield mjai.Nukidora(seat, "N")
            case paifu.DoraReveal(indicator):
                yield mjai.Dora(NAMES[indicator])
    if isinstance(hand.outcome, paifu.Ryuukyoku):
        yield mjai.Ryukyoku(hand.outcome.deltas[:players] or None, draw_reason(hand.outcome.kind))
    else:
        for win in hand.outcome:
            yield mjai.Hora(
                win.winner, win.from_seat, win.deltas[:players], _named(win.ura_indicators)
            )
    yield mjai.EndKyoku()
