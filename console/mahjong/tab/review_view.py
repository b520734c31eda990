"""One choice of a game under review, and the line that says where the review stands."""

from console.mahjong.game.moves import SKIP, from_hand
from console.mahjong.game.tiles import spoken
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.stepper import Stepper
from console.mahjong.logs.verdicts import in_words
from console.mahjong.tab.advice_view import draw_advice, draw_focus
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.hand_view import Pointing, draw_hand, places_of
from console.mahjong.tab.layout import lay_out, near_rows
from console.mahjong.tab.table_view import draw_table
from console.mahjong.tab.view_state import ViewState
from console.shell.commands import Words, keyed
from widgets.surface import Span, Surface

_NAME_WIDTH = 18


def review_hint(review: Stepper) -> Words:
    hands, mistakes = len(review.log.hands), review.mistakes
    name = review.name if len(review.name) <= _NAME_WIDTH else f"{review.name[: _NAME_WIDTH - 1]}…"
    lead = (f"{name}, hand {review.hand + 1}/{hands}. ", "text")
    if review.problem:
        return [lead, (review.problem, "bad")]
    if review.judged < hands:
        return [lead, f"Judging hand {review.judged + 1}…"]
    if review.rating is None:
        return keyed("{}This seat has no choice to judge. {view} changes seat.", lead)
    score = (f"Rating {review.rating:.0f}. ", "bold accent")
    if review.moment in mistakes:
        rank = mistakes.index(review.moment) + 1
        place = keyed("Mistake {} of {}; {mistake next} is the next.", rank, len(mistakes))
        return [lead, score, *place]
    if not mistakes:
        return [lead, score, "No mistakes."]
    return [lead, score, *keyed("{mistake next} goes to the worst of {} mistakes.", len(mistakes))]


def draw_decision(surface: Surface, tab: MahjongTab, review: Stepper, decision: Decision) -> None:
    table, seat, played = decision.table, decision.seat, decision.played
    advice, verdict = tab.advice_for(decision.question(review.log.rounds)), review.verdict
    view = tab.view_state(table, seat, review.log.names, played.tile or table.offer)
    parts = lay_out(surface, advice=tab.advising, side_hands=tab.peeking)
    draw_table(parts.felt, view, parts.size)
    if parts.advice:
        rest = draw_advice(parts.advice, view, advice, played.tile)
        if advice:
            draw_focus(rest, view, advice, played.tile)
    advised = verdict.advised if verdict else advice.move if advice else None
    hand = view.hand(seat)
    pointing = Pointing(
        max((i for i, tile in enumerate(hand) if tile == played.tile), default=None),
        places_of(hand, from_hand(played)),
        advised=advised.tile if advised else "",
    )
    top, middle, bottom = near_rows(parts.near)
    draw_hand(middle, view, seat, hand, bool(table.seats[seat].drawn), pointing)
    said = _what_was_played(view, decision)
    if decision.forced:
        said.append((", with no choice", "muted"))
    elif verdict and verdict.agrees:
        said.append((", as advised", "good"))
    elif verdict:
        said += [("; advised: ", "text"), (in_words(verdict.advised), "bold good")]
    top.line(0, said, align="center")
    sentence = verdict.sentence if verdict else advice.sentence if advice else ""
    bottom.line(0, "" if decision.forced else sentence, "good", "center")


def _what_was_played(view: ViewState, decision: Decision) -> list[Span]:
    played, offer = decision.played, spoken(decision.table.offer)
    if played == SKIP:
        verb, what = "let go", offer
    elif played.tiles:
        verb, what = f"called {offer}:", in_words(played)
    else:
        verb = "declared riichi with" if played.action == "riichi" else "discarded"
        what = spoken(played.tile)
    return [(f"{view.names[decision.seat][:12]} {verb} ", "text"), (what, "bold accent")]
