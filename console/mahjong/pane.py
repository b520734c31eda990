"""The mahjong tab: what it draws and what it suggests."""

from functools import partial

from console.commands import Key, Words
from console.mahjong.advice import Advice
from console.mahjong.logs.review import Decision
from console.mahjong.logs.stepper import Stepper
from console.mahjong.moves import SKIP, from_hand
from console.mahjong.players import PERSON, STAND_IN
from console.mahjong.protocol import Move
from console.mahjong.result import Result
from console.mahjong.tab import help
from console.mahjong.tab.advice_view import draw_advice
from console.mahjong.tab.hand_view import Button, Pointing, draw_buttons, draw_hand, draw_waits
from console.mahjong.tab.layout import lay_out
from console.mahjong.tab.result_view import draw_result
from console.mahjong.tab.standings_view import draw_standings
from console.mahjong.tab.table_view import draw_felt
from console.mahjong.tab.view_commands import WatchPane
from console.mahjong.tab.view_state import Scene, laid_out
from console.mahjong.table import SEATS, Table
from console.mahjong.tiles import plain, spoken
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


class Pane(WatchPane):
    HELP_SECTIONS = help.HELP

    def draw(self, surface: Surface) -> None:
        surface.fill("on felt")
        model = self.model
        if self.review:
            self._draw_review(surface, self.review)
        elif self.ranking or (model.story.final and not model.result):
            story = model.story
            title = _END_REASONS.get(story.end_reason, "GAME OVER") if story.final else "STANDINGS"
            now = story.final or (model.table.scores if model.table else (0,) * 4)
            history = story.scores if story.scores and not story.final else [*story.scores, now]
            draw_standings(surface, title, self._names(), history, self.viewer)
        elif model.result:
            self._draw_result(surface, model.result, self._names(), self.viewer, model.strict)
        elif model.table:
            self._draw_play(surface, model.table)
        else:
            waiting = "No table yet." if self.problem or self.shared.orders_off else "Dealing…"
            surface.message(waiting)

    def hint(self) -> Words:
        model, advice = self.model, self._advice()
        if self.review:
            return [
                (f"{self.review.name[:24]}: ", "text"),
                f"{self.review.place}. ",
                Key("cursor"),
                " steps, ",
                Key("close"),
                " closes.",
            ]
        if self.shared.orders_off or not model.table:
            return (
                [
                    Key("advice"),
                    " shows advice for this moment, and ",
                    Key("peek"),
                    " the other hands.",
                ]
                if model.table
                else ()
            )
        if model.result:
            return ["The hand is over. ", Key("next"), " goes on."]
        if model.story.final:
            return [
                "The game is over. ",
                Key("new"),
                " starts another, and ",
                Key("save"),
                " keeps its log.",
            ]
        if not model.people:
            if self.stood_in is not None:
                return [
                    "The AI is playing your seat. ",
                    Key("autopilot"),
                    " takes it back, ",
                    Key("speed"),
                    " sets its speed.",
                ]
            return ["Watching. ", Key("view"), " changes seat, ", Key("peek"), " shows every hand."]
        if advice and advice.waits and (caution := self._caution(advice)):
            return [caution]
        if self.choosing:
            what = (
                "a discard that leaves you ready"
                if self.choosing == "riichi"
                else "which tiles to use"
            )
            return [
                Key("cursor"),
                f" picks {what}, ",
                Key("confirm"),
                " plays it, ",
                Key("cancel"),
                " goes back.",
            ]
        if self.advising and advice and advice.sentence:
            return [(advice.sentence, "good")]
        return self._next_step(model.table)

    def _next_step(self, table: Table) -> Words:
        own = table.seats[self.viewer]
        if self.moves("ron", "tsumo"):
            return [("Your hand is complete. ", "good"), Key("win"), " wins it."]
        if self.moves("skip"):
            return [
                "Call the tile for a set, which opens your hand, or ",
                Key("pass"),
                " to let it go.",
            ]
        if self.moves("riichi"):
            return [
                "You are one tile from a win. ",
                Key("riichi"),
                " declares riichi, which gives you a yaku.",
            ]
        if own.riichi:
            return ["In riichi: your draws are discarded for you until one wins."]
        if len(own.river) < 2 and self.model.story.hands <= 1:
            return [
                "Make four sets and a pair. ",
                Key("cursor"),
                " picks a tile, ",
                Key("confirm"),
                " discards it, ",
                Key("advice"),
                " advises.",
            ]
        if any(seat.riichi for seat in table.seats):
            return [
                "A seat in riichi cannot win on a tile in its own river. ",
                Key("advice"),
                " shows safe tiles.",
            ]
        return [
            "Keep runs and pairs, discard loose tiles. ",
            Key("advice"),
            " advises, ",
            Key("help"),
            " has the rules.",
        ]

    def _names(self) -> tuple[str, ...]:
        model = self.model
        yours = [seat for seat in SEATS if model.roles[seat] in (PERSON.role, STAND_IN.role)]
        return tuple("You" if [seat] == yours else model.names[seat] for seat in SEATS)

    def _advice(self) -> Advice | None:
        model, prompt = self.model, self.prompt
        if self.review or model.result or not model.table:
            return None
        return self.advice_for(
            (model.table, self.viewer, prompt.moves if prompt else (), model.strict)
        )

    def _scene(self, table: Table, viewer: int, names: tuple[str, ...], lit: str = "") -> Scene:
        return Scene(
            table, viewer, names, frozenset(SEATS if self.peeking else [viewer]), plain(lit)
        )

    def _draw_play(self, surface: Surface, table: Table) -> None:
        hand, advice, call = self.hand, self._advice(), self.picked_call()
        cursor = self.cursor if self.model.people and hand else None
        at_cursor = "" if cursor is None else hand[cursor]
        claiming = bool(self.moves("skip"))
        scene = self._scene(
            table, self.viewer, self._names(), table.offer if claiming else at_cursor
        )
        parts = lay_out(surface, advice=self.advising, side_hands=self.peeking)
        self._draw_corners(*draw_felt(parts.felt, scene, parts.size))
        if parts.advice:
            draw_advice(parts.advice, scene, advice)
        playable = self.moves("riichi" if self.choosing == "riichi" else "discard")
        advised = advice.move.tile if self.advising and advice and advice.move and playable else ""
        pointing = Pointing(
            None if call or claiming else cursor,
            _places(hand, call.tiles if not claiming else from_hand(call)) if call else (),
            {move.tile for move in playable} if playable else None,
            advised,
            self.point_at,
            self.click_tile,
        )
        top, middle, bottom = _near_rows(parts.near)
        draw_hand(
            middle, scene, scene.viewer, hand, bool(table.seats[scene.viewer].drawn), pointing
        )
        self._draw_prompt(top, scene, advice)
        self._draw_notice(bottom, scene, advice, at_cursor)

    def _draw_corners(self, left: Surface, right: Surface) -> None:
        model, habits = self.model, self.habits
        length = _LENGTHS.get(model.rounds, f"{model.rounds} rounds")
        left.line(0, f"game {model.game or '?'} · {length}", "faint")
        switches = {
            "autopilot": self.stood_in is not None,
            "auto-win": habits.auto_win,
            "no calls": habits.no_calls,
            "peek": self.peeking,
        }
        right.paragraph(0, " · ".join(name for name, on in switches.items() if on), "info", "right")

    def _draw_prompt(self, surface: Surface, scene: Scene, advice: Advice | None) -> None:
        table, prompt, call = scene.table, self.prompt, self.picked_call()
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
                for move in self.moves(call.action)
            ]
            draw_buttons(surface, scene, [(f"{call.action.title()} with ", "bold text")], buttons)
            return
        buttons = []
        for action, (line, text, tone) in _BUTTONS.items():
            if moves := self.moves(action):
                warned = advice and all(move in advice.warnings for move in moves)
                key = self.shell.render_words([Key(line)])[0][0]
                buttons.append(
                    Button(
                        key,
                        f"{text} !" if warned else text,
                        line,
                        tone="warn" if warned else tone,
                        chosen=action == self.choosing,
                    )
                )
        lead: list[Span] = [("Your turn  ", "bold accent")]
        if SKIP in prompt.moves:
            verb = "adds" if table.after_kan else "discards"
            lead = [
                (f"{scene.names[table.turn][:10]} {verb} ", "text"),
                (f"{spoken(table.offer)}  ", "bold accent"),
            ]
        draw_buttons(surface, scene, lead, buttons)

    def _clicked(self, move: Move, *_: int) -> None:
        self.play(move)

    def _caution(self, advice: Advice | None) -> Span | None:
        """What went wrong, or else a warning about a call on offer."""
        if self.model.trouble:
            return self.model.trouble, "bold bad"
        for move in (self.picked_call(), *(self.prompt.moves if self.prompt else ())):
            if move and advice and (warning := advice.warnings.get(move)):
                return f"{move.action.title()}? {warning.capitalize()}", "bold warn"
        return None

    def _draw_notice(
        self, surface: Surface, scene: Scene, advice: Advice | None, at_cursor: str
    ) -> None:
        """The waits always have this row: a caution then takes the hint's."""
        if advice and advice.waits:
            discard = at_cursor if at_cursor in advice.waits else next(iter(advice.waits))
            lead: list[Span] = [
                (f"discard {spoken(discard)} to wait on " if discard else "waiting on ", "muted")
            ]
            waits = advice.waits[discard]
            if self.choosing == "riichi":
                waits = waits._replace(no_yaku=())
            draw_waits(surface, scene, waits, lead)
        elif caution := self._caution(advice):
            surface.line(0, [caution], align="center")

    def _draw_result(
        self, surface: Surface, result: Result, names: tuple[str, ...], viewer: int, strict: bool
    ) -> None:
        shown = {*result.tenpai, *(win.seat for win in result.wins)}
        scene = self._scene(result.table, viewer, names)
        scene = scene._replace(open_hands=scene.open_hands | shown, result=result)
        parts = lay_out(surface, advice=False, side_hands=True)
        draw_felt(parts.felt, scene, parts.size)
        card = parts.near
        if card.height >= (7 if result.wins else 6) and all(
            win.seat != viewer for win in result.wins
        ):
            own, card = card.split_y(1)
            hand = laid_out(result.table.seats[viewer])
            draw_hand(own, scene, viewer, hand, bool(result.table.seats[viewer].drawn), Pointing())
        draw_result(card, scene, result, self.choice, strict)
        if not self.review:
            card.on_click("next")

    def _draw_review(self, surface: Surface, review: Stepper) -> None:
        stop, names = review.stop, review.log.names
        if self.ranking:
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
        advice = self.advice_for((table, seat, decision.moves, True))
        scene = self._scene(table, seat, names, played.tile)
        parts = lay_out(surface, advice=self.advising, side_hands=self.peeking)
        draw_felt(parts.felt, scene, parts.size)
        if parts.advice:
            draw_advice(parts.advice, scene, advice, played.tile)
        hand, advised = scene.hand(seat), advice.move.tile if advice and advice.move else ""
        cursor = max((i for i, tile in enumerate(hand) if tile == played.tile), default=None)
        top, middle, bottom = _near_rows(parts.near)
        draw_hand(
            middle,
            scene,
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
