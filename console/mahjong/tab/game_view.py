"""Draws the whole tab: the play, a result, the standings or a log."""

from functools import partial

from console.mahjong.advice.values import Advice
from console.mahjong.game.moves import SKIP, from_hand
from console.mahjong.game.result import Result
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import spoken
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Model
from console.mahjong.protocol import Move
from console.mahjong.tab.advice_view import draw_advice, draw_focus
from console.mahjong.tab.backdrop import Backdrop
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.details_view import draw_details
from console.mahjong.tab.drill_view import draw_drill
from console.mahjong.tab.hand_view import (
    Button,
    Pointing,
    draw_buttons,
    draw_hand,
    draw_waits,
    places_of,
)
from console.mahjong.tab.hint_view import caution_of
from console.mahjong.tab.layout import Layout, lay_out, near_rows
from console.mahjong.tab.place_view import draw_places
from console.mahjong.tab.play_commands import PlayCommands
from console.mahjong.tab.result_view import draw_result
from console.mahjong.tab.review_view import draw_decision
from console.mahjong.tab.standings_view import draw_standings
from console.mahjong.tab.table_view import draw_table
from console.mahjong.tab.view_state import ViewState, laid_out
from console.shell.commands import Key
from console.shell.system_pane import SystemHost
from widgets.surface import Span, Surface

_BUTTONS = {
    "tsumo": ("win", "Tsumo", "good"),
    "ron": ("win", "Ron", "good"),
    "riichi": ("riichi", "Riichi", "accent"),
    "kan": ("kan", "Kan", "text"),
    "nukidora": ("north", "North", "text"),
    "pon": ("pon", "Pon", "text"),
    "chi": ("chi", "Chi", "text"),
    "nine_terminals": ("abort", "Abort the hand", "text"),
    "skip": ("pass", "Skip", "muted"),
}
_LENGTHS = {1: "1 round", 4: "East only", 8: "hanchan"}
_END_REASONS = {
    "bankruptcy": "GAME OVER: A SEAT WENT BANKRUPT",
    "ended_early": "GAME ENDED EARLY",
    "left": "YOU LEFT THE TABLE",
}


class GameView:
    """Chooses what the tab shows, and puts its parts together."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab, play: PlayCommands) -> None:
        self.host, self.tab, self.play = host, tab, play
        self._backdrop = Backdrop()

    def draw(self, surface: Surface) -> None:
        model = self.host.model
        if self.tab.question and model.table and not model.record.final:
            self._draw_play(surface, model.table)
            return
        surface.fill("on felt")
        if self.tab.details:
            question, names = self.tab.details
            view = self.tab.view_state(question.table, question.seat, names)
            advice = self.tab.advice_for(question)
            self.tab.scroll = draw_details(surface, view, question, advice, self.tab.scroll)
            surface.on_scroll(self._scrolled)
        elif self.tab.drill:
            draw_drill(surface, self.tab, self.tab.drill)
        elif self.tab.review:
            self._draw_review(surface, self.tab.review)
        elif self.tab.ranking or (model.record.final and not model.result):
            record = model.record
            title = (
                _END_REASONS.get(record.end_reason, "GAME OVER") if record.final else "STANDINGS"
            )
            now = record.final or (model.table.scores if model.table else (0,) * len(model.names))
            history = record.scores if record.scores and not record.final else [*record.scores, now]
            draw_standings(surface, title, self.tab.names, history, self.tab.viewer)
        elif model.result:
            self._draw_result(surface, model.result, self.tab.names, self.tab.viewer, model.strict)
        else:
            waiting = (
                "No table yet." if self.host.problem or self.host.shared.orders_off else "Dealing…"
            )
            surface.message(waiting)

    def _draw_play(self, surface: Surface, table: Table) -> None:
        hand, advice, call = self.tab.hand, self.tab.advice, self.tab.picked_call()
        cursor = self.tab.cursor if self.host.model.people and hand else None
        at_cursor = "" if cursor is None else hand[cursor]
        claiming = bool(self.tab.moves("skip"))
        view = self.tab.view_state(
            table, self.tab.viewer, self.tab.names, table.offer if claiming else at_cursor
        )
        parts = self._layout(surface)
        key = (advice, self._corners(), self.tab.advising, self.tab.peeking)
        rest = self._backdrop.draw(surface, view, key, partial(self._draw_backdrop, advice))
        if parts.advice and advice:
            draw_focus(rest, view, advice, at_cursor)
        playable = self.tab.moves("riichi" if self.tab.choosing == "riichi" else "discard")
        advised = (
            advice.move.tile if self.tab.advising and advice and advice.move and playable else ""
        )
        pointing = Pointing(
            None if call or claiming else cursor,
            places_of(hand, call.tiles if not claiming else from_hand(call)) if call else (),
            {move.tile for move in playable} if playable else None,
            advised,
            self.tab.point_at,
            self.play.click_tile,
        )
        top, middle, bottom = near_rows(parts.near)
        draw_hand(middle, view, view.viewer, hand, bool(table.seats[view.viewer].drawn), pointing)
        self._draw_prompt(top, view, advice)
        self._draw_notice(bottom, view, advice, at_cursor)

    def _layout(self, surface: Surface) -> Layout:
        return lay_out(surface, advice=self.tab.advising, side_hands=self.tab.peeking)

    def _draw_backdrop(self, advice: Advice | None, surface: Surface, view: ViewState) -> Surface:
        surface.fill("on felt")
        parts, (game, switches) = self._layout(surface), self._corners()
        left, right = draw_table(parts.felt, view, parts.size)
        left.line(0, game, "faint")
        right.paragraph(0, switches, "info", "right")
        return draw_advice(parts.advice, view, advice) if parts.advice else surface

    def _corners(self) -> tuple[str, str]:
        model, preferences = self.host.model, self.tab.preferences
        length = _LENGTHS.get(model.rounds, f"{model.rounds} rounds")
        switches = {
            "autopilot": self.tab.autopilot_seats is not None,
            "auto-win": preferences.auto_win,
            "no calls": preferences.no_calls,
            "peek": self.tab.peeking,
        }
        return f"game {model.game or '?'} · {length}", " · ".join(
            x for x in switches if switches[x]
        )

    def _draw_prompt(self, surface: Surface, view: ViewState, advice: Advice | None) -> None:
        table, prompt, call = view.table, self.tab.prompt, self.tab.picked_call()
        if not prompt:
            return
        if call:
            buttons = [
                Button(
                    " ",
                    "",
                    partial(self._clicked, move),
                    from_hand(move) if table.offer else move.tiles,
                    chosen=move == call,
                )
                for move in self.tab.moves(call.action)
            ]
            draw_buttons(surface, view, [(f"{call.action.title()} with ", "bold text")], buttons)
            return
        buttons = []
        for action, (line, text, tone) in _BUTTONS.items():
            if moves := self.tab.moves(action):
                warned = advice and all(move in advice.warnings for move in moves)
                key = self.host.shell.render_words([Key(line)])[0][0]
                buttons.append(
                    Button(
                        key,
                        f"{text} !" if warned else text,
                        line,
                        tone="warn" if warned else tone,
                        chosen=action == self.tab.choosing,
                    )
                )
        lead: list[Span] = [("Your turn  ", "bold accent")]
        if SKIP in prompt.moves:
            verb = "adds" if table.after_kan else "discards"
            lead = [
                (f"{view.names[table.turn][:10]} {verb} ", "text"),
                (f"{spoken(table.offer)}  ", "bold accent"),
            ]
        draw_buttons(surface, view, lead, buttons)

    def _scrolled(self, by: int) -> None:
        self.tab.scroll += by

    def _clicked(self, move: Move, *_: int) -> None:
        self.play.play(move)

    def _draw_notice(
        self, surface: Surface, view: ViewState, advice: Advice | None, at_cursor: str
    ) -> None:
        """Draw the row below the hand. The waits always have it: a caution then takes the hint."""
        if advice and advice.waits:
            discard = at_cursor if at_cursor in advice.waits else next(iter(advice.waits))
            lead: list[Span] = [
                (f"discard {spoken(discard)} to wait on " if discard else "waiting on ", "muted")
            ]
            draw_waits(surface, view, advice.waits[discard], lead, self.tab.choosing == "riichi")
        elif caution := caution_of(self.tab, advice):
            surface.line(0, [caution], align="center")

    def _draw_result(
        self, surface: Surface, result: Result, names: tuple[str, ...], viewer: int, strict: bool
    ) -> None:
        shown = {*result.tenpai, *(win.seat for win in result.wins)}
        view = self.tab.view_state(result.table, viewer, names)
        view = view._replace(open_hands=view.open_hands | shown, result=result)
        parts = lay_out(surface, advice=False, side_hands=True)
        draw_table(parts.felt, view, parts.size)
        card = parts.near
        if card.height >= (7 if result.wins else 6) and all(
            win.seat != viewer for win in result.wins
        ):
            own, card = card.split_y(1)
            hand = laid_out(result.table.seats[viewer])
            draw_hand(own, view, viewer, hand, bool(result.table.seats[viewer].drawn), Pointing())
        draw_result(card, view, result, self.tab.choice, strict)
        if not self.tab.review:
            card.on_click("next")

    def _draw_review(self, surface: Surface, review: Stepper) -> None:
        stop, names = review.stop, review.log.names
        if self.tab.ranking:
            history = [
                *(hand.start.scores for hand in review.log.hands),
                review.log.hands[-1].last.scores,
            ]
            if len(names) == 4:
                width = min(surface.width - 2, 110)
                surface, below = surface.split_y(-max(surface.height // 3, 7))
                card = below.view((below.width - width) // 2, 0, width)
                card.fill("on surface")
                title = [("EXPECTED PLACE", "bold accent")]
                draw_places(card.box(title, "▲ a mistake", "faint").view(1, 0, width - 4), review)
            draw_standings(surface, "STANDINGS", names, history, review.seat or 0)
        elif isinstance(stop, Decision):
            draw_decision(surface, self.tab, review, stop)
        else:
            self._draw_result(surface, stop, names, review.seat or 0, strict=True)
