"""A position, written as the `advise` command that asks about it."""

import shlex

from console.mahjong.advice.typed_hand import EAST_ONLY, EXTENSION, NO_OPEN_TANYAO, let_go
from console.mahjong.advice.values import Question
from console.mahjong.game.table import Discard, Seat
from console.mahjong.game.tiles import WINDS, compact, label, labels, without


def as_command(question: Question) -> str:
    table, seat, _, _, rounds = question
    own, seats = table.seats[seat], sorted(range(table.players), key=table.wind)
    held = compact(without(own.hand, own.drawn) if own.drawn else own.hand)
    hand = (held, _melds(own), f"+{label(own.drawn)}" if own.drawn else "")
    rules = {
        EAST_ONLY: rounds == 4,
        NO_OPEN_TANYAO: not table.rules.open_tanyao,
        EXTENSION: table.rules.extension,
    }
    flags: list[tuple[str, object]] = [
        ("round", f"{WINDS[table.round_wind]}{(table.round - 1) % 4 + 1}"),
        ("seat", WINDS[table.wind(seat)]),
        ("scores", ",".join(str(table.scores[each]) for each in seats)),
        ("honba", table.honba or ""),
        ("sticks", table.sticks if table.sticks != sum(x.riichi for x in table.seats) else ""),
        ("left", table.left),
        ("dora", labels(table.dora)),
        ("seen", labels(table.elsewhere)),
        ("rules", ",".join(name for name in rules if rules[name])),
        ("offer", WINDS[table.wind(table.turn)] if table.offer else ""),
    ]
    implied = let_go(table)
    for number, wind in zip(seats, WINDS, strict=False):
        each = table.seats[number]
        river = each.river
        if table.offer and table.after_kan and number == table.turn:
            river = (*river, Discard(table.offer, called=True))
        parts = {"river": " ".join(map(_discard, river)), "melds": _melds(each) * (number != seat)}
        flags += [(flag, f"{wind}={text}") for flag, text in parts.items() if text]
        if set(each.passed) != set(implied[number]):
            flags.append(("safe", f"{wind}={compact(each.passed)}"))
    words = [f"--{flag}={shlex.quote(str(x))}" for flag, x in flags if x != ""]
    return " ".join(
        ["quarterdeck mahjong advise", shlex.quote(" ".join(filter(None, hand))), *words]
    )


def _discard(discard: Discard) -> str:
    return (
        label(discard.tile) + "~" * discard.just_drawn + "*" * discard.riichi + "^" * discard.called
    )


def _melds(seat: Seat) -> str:
    melds = [
        f"({labels(x.tiles)})" if x.source is None else f"[{labels(x.tiles)}]" for x in seat.melds
    ]
    return " ".join([*melds, *["[N]"] * seat.norths])
