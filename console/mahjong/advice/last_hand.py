"""In the last hand, what a win or a deal-in does to the places. It is all arithmetic."""

import statistics

from console.grammar import capitalised
from console.mahjong.advice.values import SIDES, Advice, Option, Question
from console.mahjong.engine.scoring import ron_value, tsumo_value, win_value
from console.mahjong.game.moves import WINS
from console.mahjong.game.places import ORDINALS, base_points, place_after, win_deltas
from console.mahjong.game.result import Value, standings
from console.mahjong.game.table import STICK, Table, take_back_stick
from console.mahjong.game.tiles import without

_USUAL_BASES = (240, 480, 640, 960, 1280, 2000, 3000, 4000, 8000)


def remark(question: Question, advice: Advice) -> str:
    if question.table.round < question.rounds:
        return ""
    if any(move.action in WINS for move in question.moves):
        parts = [of_win(question)]
    else:
        parts = [
            of_waits(question, advice.options[0], exceptions=True),
            _of_deal_in(question, advice),
        ]
    return " ".join(f"{capitalised(part)}." for part in parts if part)


def of_win(question: Question) -> str:
    table, seat = take_back_stick(question.table), question.seat
    if not (value := win_value(table, seat)):
        return ""
    place = _place(table, seat, table.turn if table.offer else seat, value)
    return f"{'ron' if table.offer else 'tsumo'} {value.points:,} {_ends(table, seat, place)}"


def of_waits(question: Question, option: Option, *, exceptions: bool = False) -> str:
    """Of the cheapest wait that is left, before any ura dora."""
    table, seat, moves, _, rounds = question
    live = [x.kind for x in option.waits.each if x.copies] if option.waits else []
    if table.round < rounds or table.players == 3 or not live:
        return ""
    held = table.seats[seat].hand
    hand = without(held, option.discard) if option.discard else held

    def cheapest(tsumo: bool, riichi: bool) -> Value | None:
        score = tsumo_value if tsumo else ron_value
        values = filter(None, (score(table, seat, hand, x, riichi=riichi) for x in live))
        furiten = option.waits and option.waits.furiten and not tsumo
        return None if furiten else min(values, key=lambda value: value.points, default=None)

    def by_source(value: Value) -> list[int]:
        return [_place(table, seat, other, value) for other in table.others(seat)]

    said = []
    if ron := cheapest(False, False):
        places = by_source(ron)
        usual = statistics.median_high(places)
        said.append(f"ron {ron.points:,} {_ends(table, seat, usual)}")
        if exceptions and min(places) < usual:
            said[0] += f" ({ORDINALS[min(places)]} off {SIDES[1 + places.index(min(places))]})"
    if any(move.action == "riichi" and move.tile == option.discard for move in moves):
        loud, drawn = cheapest(False, True), cheapest(True, True)
        assert drawn
        # A win takes back its own stick.
        worst, by_tsumo = max(by_source(loud)) if loud else -1, _place(table, seat, seat, drawn)
        if worst == by_tsumo:
            said.append(f"with riichi any win is {ORDINALS[worst]}")
        else:
            by_ron = f"ron is {ORDINALS[statistics.median_high(by_source(loud))]}, " if loud else ""
            said.append(f"with riichi {by_ron}tsumo is {ORDINALS[by_tsumo]}")
    elif drawn := cheapest(True, False):
        said.append(
            f"tsumo {drawn.points:,} {_ends(table, seat, _place(table, seat, seat, drawn))}"
        )
    return "; ".join(said)


def _of_deal_in(question: Question, advice: Advice) -> str:
    table, seat = question.table, question.seat
    if not advice.threats:
        return ""
    winner = max(advice.threats, key=lambda threat: threat.ready).seat
    now, whom = standings(table.scores).index(seat), SIDES[(winner - seat) % 4]
    for base in _USUAL_BASES:
        deltas = win_deltas(table, winner, seat, base)
        if (place := place_after(table, seat, deltas)) > now:
            paid = deltas[winner] - STICK * table.sticks
            return f"dealing in {paid:,} to {whom} drops you to {ORDINALS[place]}"
    return f"dealing in to {whom} leaves you {ORDINALS[now]}"


def _place(table: Table, seat: int, source: int, value: Value) -> int:
    return place_after(table, seat, win_deltas(table, seat, source, base_points(value)))


def _ends(table: Table, seat: int, place: int) -> str:
    return (
        f"{'stays' if place == standings(table.scores).index(seat) else 'takes'} {ORDINALS[place]}"
    )
