"""Draws the whole tab: the play, a result, the standings or a log."""

from functools import partial

from console.commands import Key
from console.mahjong.advice import Advice
from console.mahjong.logs.review import Decision
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Model
from console.mahjong.moves import SKIP, from_hand
from console.mahjong.players import (
    AUTOPILOT,
    PERSON,
)
from console.mahjong.protocol import Move
from console.mahjong.result import Result
from console.mahjong.tab.advice_view import draw_advice
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.hand_view import Button, Pointing, draw_buttons, draw_hand, draw_waits
from console.mahjong.tab.hint_view import caution_of
from console.mahjong.tab.layout import lay_out
from console.mahjong.tab.play_commands import PlayCommands
from console.mahjong.tab.result_view import draw_result
from console.mahjong.tab.standings_view import draw_standings
from console.mahjong.tab.table_view import draw_table
from console.mahjong.tab.view_state import ViewState, laid_out
from console.mahjong.table import SEATS, Table
from console.mahjong.tiles import plain, spoken
from console.system_pane import SystemHost
from widgets.surface import Span, Surface

_BUTTONS = {
    "tsumo": ("win", "Tsumo", "good"),
    "ron": ("win", "Ron", "good"),
    "riichi": ("riichi", "Riichi", "accent"),
    "kan": ("kan", "Kan", "text"),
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

    def draw(self, surface: Surface) -> None:
        surface.fill("on felt")
        model = self.host.model
        if self.tab.review:
            self._draw_review(surface, self.tab.review)
        elif self.tab.ranking or (model.record.final and not model.result):
            record = model.record
            title = (
                _END_REASONS.get(record.end_reason, "GAME OVER") if record.final else "STANDINGS"
            )
            now = record.final or (model.table.scores if model.table else (0,) * 4)
            history = record.scores if record.scores and not record.final else [*record.scores, now]
            draw_standings(surface, title, self._names(), history, self.tab.viewer)
        elif model.result:
            self._draw_result(surface, model.result, self._names(), self.tab.viewer, model.strict)
        elif model.table:
            self._draw_play(surface, model.table)
        else:
            waiting = (
                "No table yet." if self.host.problem or self.host.shared.orders_off else "Dealing…"
            )
            surface.message(waiting)

    def _names(self) -> tuple[str, ...]:
        model = self.host.model
        yours = [seat for seat in SEATS if model.roles[seat] in (PERSON.role, AUTOPILOT.role)]
        return tuple("You" if [seat] == yours else model.names[seat] for seat in SEATS)

    def _view_state(
        self, table: Table, viewer: int, names: tuple[str, ...], lit: str = ""
    ) -> ViewState:
        return ViewState(
            table, viewer, names, frozenset(SEATS if self.tab.peeking else [viewer]), plain(lit)
        )

    def _draw_play(self, surface: Surface, table: Table) -> None:
        hand, advice, call = self.tab.hand, self.tab.advice, self.tab.picked_call()
        cursor = self.tab.cursor if self.host.model.people and hand else None
        at_cursor = "" if cursor is None else hand[cursor]
        claiming = bool(self.tab.moves("skip"))
        view = self._view_state(
            table, self.tab.viewer, self._names(), table.offer if claiming else at_cursor
        )
        parts = lay_out(surface, advice=self.tab.advising, side_hands=self.tab.peeking)
        self._draw_corners(*draw_table(parts.felt, view, parts.size))
        if parts.advice:
            draw_advice(parts.advice, view, advice)
        playable = self.tab.moves("riichi" if self.tab.choosing == "riichi" else "discard")
        advised = (
            advice.move.tile if self.tab.advising and advice and advice.move and playable else ""
        )
        pointing = Pointing(
            None if call or claiming else cursor,
            _places(hand, call.tiles if not claiming else from_hand(call)) if call else (),
            {move.tile for move in playable} if playable else None,
            advised,
            self.tab.point_at,
            self.play.click_tile,
        )
        top, middle, bottom = _near_rows(parts.near)
        draw_hand(middle, view, view.viewer, hand, bool(table.seats[view.viewer].drawn), pointing)
        self._draw_prompt(top, view, advice)
        self._draw_notice(bottom, view, advice, at_cursor)

    def _draw_corners(self, left: Surface, right: Surface) -> None:
        model, preferences = self.host.model, self.tab.preferences
        length = _LENGTHS.get(model.rounds, f"{model.rounds} rounds")
        left.line(0, f"game {model.game or '?'} · {length}", "faint")
        switches = {
            "autopilot": self.tab.autopilot_seats is not None,
            "auto-win": preferences.auto_win,
            "no calls": preferences.no_calls,
            "peek": self.tab.peeking,
        }
        right.paragraph(0, " · ".join(name for name, on in switches.items() if on), "info", "right")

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

    def _clicked(self, move: Move, *_: int) -> None:
        self.play.play(move)

    def _draw_notice(
        self, surface: Surface, view: ViewState, advice: Advice | None, at_cursor: str
    ) -> None:
        """The waits always have this row: a caution then takes the hint's."""
        if advice and advice.waits:
            discard = at_cursor if at_cursor in advice.waits else next(iter(advice.waits))
            lead: list[Span] = [
                (f"discard {spoken(discard)} to wait on " if discard else "waiting on ", "muted")
            ]
            waits = advice.waits[discard]
            if self.tab.choosing == "riichi":
                waits = waits._replace(no_yaku=())
            draw_waits(surface, view, waits, lead)
        elif caution := caution_of(self.tab, advice):
            surface.line(0, [caution], align="center")

    def _draw_result(
        self, surface: Surface, result: Result, names: tuple[str, ...], viewer: int, strict: bool
    ) -> None:
        shown = {*result.tenpai, *(win.seat for win in result.wins)}
        view = self._view_state(result.table, viewer, names)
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
            draw_standings(surface, "STANDINGS", names, history, review.seat or 0)
        elif isinstance(stop, Decision):
            self._draw_decision(surface, stop, names)
        else:
            self._draw_result(surface, stop, names, review.seat or 0, strict=True)

    def _draw_decision(self, surface: Surface, decision: Decision, names: tuple[str, ...]) -> None:
        table, seat, played = decision
        advice = self.tab.advice_for((table, seat, decision.moves, True))
        view = self._view_state(table, seat, names, played.tile)
        parts = lay_out(surface, advice=self.tab.advising, side_hands=self.tab.peeking)
        draw_table(parts.felt, view, parts.size)
        if parts.advice:
            draw_advice(parts.advice, view, advice, played.tile)
        hand, advised = view.hand(seat), advice.move.tile if advice and advice.move else ""
        cursor = max((i for i, tile in enumerate(hand) if tile == played.tile), default=None)
        top, middle, bottom = _near_rows(parts.near)
        draw_hand(
            middle,
            view,
            seat,
            hand,
            bool(table.seats[seat].drawn),
            Pointing(cursor, advised=advised),
        )
        verb = "declared riichi with" if played.action == "riichi" else "discarded"
        said: list[Span] = [
            (f"{names[seat][:12]} {verb} ", "text"),
            (spoken(played.tile), "bold accent"),
        ]
        if plain(advised) == plain(played.tile):
            said.append((", as advised", "good"))
        top.line(0, said, align="center")
        bottom.line(0, advice.sentence if advice else "", "good", "center")


def _near_rows(near: Surface) -> tuple[Surface, Surface, Surface]:
    """The prompt's row, the hand's rows and the notice's row."""
    if near.height < 3:
        return near.view(0, 1), near.view(0, 0, None, 1), near.view(0, 0, 0, 0)
    top, rest = near.split_y(1)
    return top, *rest.split_y(-1)


def _places(hand: tuple[str, ...], tiles: tuple[str, ...]) -> list[int]:
    places: list[int] = []
    for tile in tiles:
        places += [i for i, held in enumerate(hand) if held == tile and i not in places][:1]
    return places
