"""Why a seat is a threat, and why a tile is safe or not. The chances come from the networks."""

from collections import Counter

from console.grammar import counted
from console.mahjong.advice.values import Threat
from console.mahjong.game.table import Seat, Table
from console.mahjong.game.tiles import DRAGONS, WINDS, Tile, plain, rank, shifted

LIKELY_READY = 0.35
_SUIT_NAMES = {"m": "manzu", "p": "pinzu", "s": "souzu"}


def flush_suit(seat: Seat) -> str:
    """The one suit of two or more melds, honours apart, if the seat throws little of it."""
    suits = [meld.tiles[0][1] for meld in seat.melds if rank(meld.tiles[0])]
    if len(seat.melds) < 2 or len(set(suits)) != 1:
        return ""
    thrown = sum(each.tile[1:2] == suits[0] for each in seat.river)
    return suits[0] if len(seat.melds) > 2 or 5 * thrown <= len(seat.river) else ""


def yakuman_tile(seat: Seat) -> Tile:
    """The last dragon or wind, when the seat has melded all the others; else ""."""
    melded = {meld.tiles[0] for meld in seat.melds}
    for family in (DRAGONS, WINDS):
        if len(missing := set(family) - melded) == 1:
            return missing.pop()
    return ""


def threat_of(table: Table, number: int, ready: float) -> Threat | None:
    seat = table.seats[number]
    dora = sum(table.bonus(tile) for meld in seat.melds for tile in meld.tiles)
    if seat.riichi:
        reason = "riichi"
    elif tile := yakuman_tile(seat):
        reason = "two dragon melds" if tile in DRAGONS else "three wind melds"
    elif suit := flush_suit(seat):
        reason = f"a {_SUIT_NAMES[suit]} flush"
    elif dora >= 3:
        reason = f"{dora} dora melded"
    elif ready >= LIKELY_READY or len(seat.melds) >= 3:
        reason = counted(len(seat.melds), "meld") if seat.melds else "a likely ready hand"
    else:
        return None
    return Threat(number, ready, reason)


def safety_reason(seat: Seat, tile: Tile, seen: Counter[Tile]) -> str:
    """In a few words, what makes a tile safe or dangerous against this seat."""
    kind, safe, suit = plain(tile), seat.cannot_ron, flush_suit(seat)
    if any(plain(each.tile) == kind for each in seat.river):
        return "discarded by them"
    if kind in safe:
        return "let go by them"
    if kind == yakuman_tile(seat) and seen[kind] < 4:
        return "feeds a yakuman"
    if not rank(kind):
        return f"honour, {max(4 - seen[kind], 0)} unseen"
    if suit:
        return "in their flush" if kind[1] == suit else "off their flush"
    covers = []
    for way in (1, -1):
        # A two-sided wait needs both tiles between, and is furiten if its far end is safe.
        if far := shifted(kind, 3 * way):
            walled = any(seen[shifted(kind, step * way)] >= 4 for step in (1, 2))
            covers.append("suji" if far in safe else "behind a wall" if walled else "")
    if all(covers):
        return covers[0] if len(set(covers)) == 1 else "suji and a wall"
    return "half suji" if "suji" in covers else "no suji"
