"""One choice of a game under review, and the line that says where the review stands."""

from console.mahjong.advice.values import Advice, percent
from console.mahjong.game.moves import SKIP, WINS, from_hand
from console.mahjong.game.tiles import spoken
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.stepper import Stepper
from console.mahjong.logs.verdicts import MoveReview, in_words
from console.mahjong.tab.advice_view import draw_advice, draw_focus
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.hand_view import Pointing, draw_hand, places_of
from console.mahjong.tab.layout import lay_out, near_rows
from console.mahjong.tab.place_view import draw_places
from console.mahjong.tab.table_view import draw_table
from console.mahjong.tab.view_state import cut_to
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


def draw_position(
    surface: Surface,
    tab: MahjongTab,
    decision: Decision,
    names: tuple[str, ...],
    advice: Advice | None,
    verdict: MoveReview | None,
) -> tuple[Surface, Surface, tuple[Surface, Surface]]:
    """Draw the table and the hand. Return the rows above and below it, and the free corners."""
    table, seat, played = decision.table, decision.seat, decision.played
    view = tab.view_state(table, seat, names, played.tile or table.offer)
    parts = lay_out(
        surface, advice=bool(verdict) if tab.drill else tab.advising, side_hands=tab.peeking
    )
    corners = draw_table(parts.felt, view, parts.size)
    if parts.advice:
        rest = draw_advice(parts.advice, view, advice, played.tile)
        if advice:
            draw_focus(rest, view, advice, played.tile)
    advised = verdict.advised if verdict else advice.move if advice else None
    hand = view.hand(seat)
    at = (i for i, tile in enumerate(hand) if tile == played.tile and not table.offer)
    pointing = Pointing(
        max(at, default=None),
        places_of(hand, from_hand(played)),
        advised=advised.tile if advised and not table.offer else "",
    )
    top, middle, bottom = near_rows(parts.near)
    draw_hand(middle, view, seat, hand, bool(table.seats[seat].drawn), pointing)
    return top, bottom, corners


def draw_decision(surface: Surface, tab: MahjongTab, review: Stepper, decision: Decision) -> None:
    advice, verdict = tab.advice_for(decision.question(review.log.rounds)), review.verdict
    names = review.log.names
    top, bottom, (left, right) = draw_position(surface, tab, decision, names, advice, verdict)
    draw_places(left, review)
    if worth := verdict and verdict.played:
        right.line(0, [("place ", "muted"), (f"{worth.place:.2f}", "bold text")], align="right")
        right.line(
            1, f"win {percent(worth.win)} deal-in {percent(worth.deal_in)}", "muted", "right"
        )
    elif len(names) == 3:
        right.paragraph(0, "advice by rules of thumb", "muted", "right")
    said = _what_was_played(names[decision.seat], decision)
    if decision.forced:
        said.append((", with no choice", "muted"))
    elif verdict and verdict.agrees:
        said.append((", as advised", "good"))
    elif verdict:
        said += [("; advised: ", "text"), (in_words(verdict.advised), "bold good")]
        said.append(("" if verdict.mistake else ", but it is close", "muted"))
    top.line(0, said, align="center")
    sentence = verdict.sentence if verdict else advice.sentence if advice else ""
    if verdict and verdict.mistake:
        bottom.line(0, verdict.mistake, "warn", "center")
    elif not decision.forced:
        bottom.line(0, sentence, "good", "center")


def _what_was_played(name: str, decision: Decision) -> list[Span]:
    played, offer = decision.played, spoken(decision.table.offer)
    if played == SKIP:
        verb, what = "let go", offer
    elif played.action in (*WINS, "nukidora") or (played.tiles and not offer):
        verb, what = "chose", in_words(played)
    elif played.tiles:
        verb, what = f"called {offer}:", in_words(played)
    else:
        verb = "declared riichi with" if played.action == "riichi" else "discarded"
        what = spoken(played.tile)
    return [(f"{cut_to(name, 12)} {verb} ", "text"), (what, "bold accent")]
