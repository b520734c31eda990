"""The advised move in one sentence, which fits a line of 78 cells."""

from collections.abc import Mapping

from console.mahjong.advice import last_hand, safeguards
from console.mahjong.advice.values import SIDES, Advice, Option, Question, distance, percent
from console.mahjong.game.moves import CALLS, SKIP, WINS, from_hand
from console.mahjong.game.tiles import compact, spoken
from console.mahjong.protocol import Move

WIDTH = 78
_FIXED = {
    "nine_terminals": "This hand is hopeless: abort it and get a new deal.",
    "kan": "Declare the kan: it costs your hand nothing, and gives a new draw and dora.",
    "nukidora": "Set the North aside: it counts as a dora, and you draw again.",
}


def explained(
    question: Question, advice: Advice, overruled: str, yaku: Mapping[Move, str]
) -> Advice:
    """The advice with its sentence. `yaku` is what each call on offer would have in sight."""
    move = advice.move
    if not move:
        return advice
    if move.action in WINS:
        sentence = f"Your hand is complete: declare {move.action} and win."
    elif win := next((each for each in question.moves if each.action in WINS), None):
        cut = f", and discard {spoken(move.tile)}" if move.tile else ""
        sentence = f"Pass the {win.action}{cut}: {last_hand.of_win(question)}."
        if win in advice.warnings:
            sentence = f"Skip: {_why_skip(question, advice, yaku)}."
    elif move.action in _FIXED and SKIP not in question.moves:
        sentence = _FIXED[move.action]
    elif move.action in CALLS:
        gain = f"{yaku[move]} is your yaku" if yaku[move] else "it nears ready, but has no yaku yet"
        sentence = f"Call {move.action} with {compact(from_hand(move))}: {overruled or gain}."
    elif move.action == "skip":
        sentence = f"Skip: {_why_skip(question, advice, yaku)}."
    elif _folds(advice, overruled):
        return advice._replace(sentence=_fold(question, advice, overruled), folding=True)
    else:
        sentence = _discard(question, advice, overruled)
    return advice._replace(sentence=sentence)


def _why_skip(question: Question, advice: Advice, yaku: Mapping[Move, str]) -> str:
    if not question.strict:
        return "this server would not pay for it"
    if not any(yaku.values()):
        return "a call would leave you with no yaku"
    if advice.threats:
        return f"against {advice.threats[0].reason}, a call is not worth the risk"
    closed = question.table.seats[question.seat].closed
    return "the hand is worth more closed" if closed else "a call would gain too little"


def _fastest(advice: Advice) -> Option:
    return min(
        advice.options, key=lambda option: (option.shanten, -option.improving, option.danger)
    )


def _folds(advice: Advice, overruled: str) -> bool:
    """Whether the advised discard gives up speed for safety."""
    chosen, fastest = advice.options[0], _fastest(advice)
    if overruled == safeguards.FEEDS_YAKUMAN:
        return True
    slower = chosen.shanten > fastest.shanten or (chosen.shanten > 1 and chosen is not fastest)
    return bool(advice.threats) and slower and chosen.danger < 0.6 * fastest.danger


def _fold(question: Question, advice: Advice, overruled: str) -> str:
    chosen, fastest = advice.options[0], _fastest(advice)
    lead = f"Fold with {spoken(chosen.discard)}"
    if overruled == safeguards.FEEDS_YAKUMAN:
        return f"{lead}: {overruled}."
    threat = max(advice.threats, key=lambda each: each.ready)
    why = f"you are {distance(fastest.shanten)}"
    if (
        fastest.waits
        and fastest.waits.each
        and all(not x.without_riichi and not x.with_riichi for x in fastest.waits.each)
    ):
        why = "you have no yaku"
    elif not fastest.shanten:
        why = f"staying ready risks {percent(fastest.danger)}"
    return f"{lead}: {threat.reason} ({SIDES[(threat.seat - question.seat) % 4]}), and {why}."


def _discard(question: Question, advice: Advice, overruled: str) -> str:
    chosen, fastest, name = advice.options[0], _fastest(advice), spoken(advice.options[0].discard)
    waits = compact(chosen.draws) if len(chosen.draws) < 7 else f"{len(chosen.draws)} kinds"
    declares = advice.move and advice.move.action == "riichi"
    lead = f"Declare riichi with {name}" if declares else f"Discard {name}"
    if (stakes := last_hand.of_waits(question, chosen)) and len(lead + stakes) + 3 <= WIDTH:
        return f"{lead}: {stakes}."
    if declares:
        return f"{lead}: you then win on {waits}."
    if overruled:
        return f"Discard {name}: {overruled}."
    if advice.threats and not question.table.seats[question.seat].riichi:
        risk = f"it risks {percent(chosen.danger)}" if chosen.danger else "it cannot deal in"
        worth = advice.estimate(chosen.discard)
        chance = f" ({percent(worth.win)} to win)" if worth else ""
        verb = "Push" if chosen.danger > safeguards.PUSH * 2 and chosen.shanten < 2 else "Discard"
        return f"{verb} {name}: {risk}, and leaves you {distance(chosen.shanten)}{chance}."
    if chosen.shanten == 0:
        quiet = " with no riichi" if Move("riichi", chosen.discard) in question.moves else ""
        return f"Discard {name}: you are then ready{quiet}, on {waits}."
    if (chosen.shanten, chosen.improving) != (fastest.shanten, fastest.improving):
        other = spoken(fastest.discard)
        return f"Discard {name}: {other} is faster now, but costs value, shape or safety."
    return f"Discard {name}: you need it least, and {chosen.improving} tiles would then help you."
