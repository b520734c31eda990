"""The state that the tab's commands and views share."""

from typing import Any, NamedTuple

from console.errors import UsageError
from console.mahjong.advice.values import Advice, Question
from console.mahjong.game.result import Result
from console.mahjong.game.table import SEATS, Table
from console.mahjong.game.tiles import Tile, plain
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Model, Prompt
from console.mahjong.players.game_loop import GameLoop, Preferences
from console.mahjong.players.seats import AUTOPILOT, PERSON
from console.mahjong.protocol import Move
from console.mahjong.study.drill import Drill
from console.mahjong.tab.view_state import ViewState, laid_out
from console.processes.worker import Worker
from console.shell.system_pane import SystemHost

RESULT_SECONDS = 5.0
PAUSES = {"slow": 1.2, "normal": 0.55, "fast": 0.15, "instant": 0.0}

ADVISE = "console.mahjong.advice.advisor:advise"


class Details(NamedTuple):
    """A position whose advice fills the tab."""

    question: Question
    names: tuple[str, ...]


class Finished(NamedTuple):
    """A game that is kept for review after the next has begun."""

    model: Model
    seat: int


class MahjongTab:
    """The game in play, what is being picked, and what is on show."""

    def __init__(self, host: SystemHost[Model]) -> None:
        self.host = host
        self.loop: GameLoop | None = None
        self.preferences = Preferences(pause=PAUSES["normal"], result_pause=RESULT_SECONDS)
        self.pace = "normal"
        self.autopilot_seats: list[int] | None = None
        """On autopilot: the people's seats that the AI has taken."""
        self.watched = 0
        """The seat at the bottom while no person sits here."""
        self._cursor: tuple[tuple[Tile, ...], int] = ((), 0)
        self._choosing: tuple[Prompt | None, str] = (None, "")
        self.choice = 0
        """Which way to call, or which winner of a double ron, is picked."""
        self.advising = self.peeking = self.ranking = False
        self.details: Details | None = None
        self.scroll = 0
        """The first row of the details that shows."""
        self.review: Stepper | None = None
        self.drill: Drill | None = None
        self.finished: Finished | None = None
        self.resume: dict[str, Any] | None = None
        """The request for the next game, when that plays on from a review."""
        self.left_review: Stepper | None = None
        """The review that the present game plays on from."""
        self.worker = Worker()
        self._answered: tuple[Question, Advice | None] | None = None
        self._thinking = False

    @property
    def covered(self) -> bool:
        """Whether something else is on show than the game in play."""
        return bool(self.review or self.drill or self.ranking or self.details)

    @property
    def prompt(self) -> Prompt | None:
        model = self.host.model
        return None if self.covered or model.result else model.prompt

    @property
    def names(self) -> tuple[str, ...]:
        model = self.host.model
        yours = [seat for seat in SEATS if model.roles[seat] in (PERSON.role, AUTOPILOT.role)]
        return tuple("You" if [seat] == yours else name for seat, name in enumerate(model.names))

    def view_state(
        self, table: Table, viewer: int, names: tuple[str, ...], lit: Tile = ""
    ) -> ViewState:
        shown = frozenset(SEATS if self.peeking else [viewer])
        return ViewState(table, viewer, names, shown, plain(lit))

    @property
    def result(self) -> Result | None:
        """The finished hand that is on screen."""
        return None if self.covered else self.host.model.result

    @property
    def viewer(self) -> int:
        prompt, people = self.prompt, self.host.model.people
        if prompt:
            self.watched = prompt.seat
        elif people and self.watched not in people:
            self.watched = people[0]
        self.watched %= len(self.host.model.names)
        return self.watched

    @property
    def hand(self) -> tuple[Tile, ...]:
        table = self.host.model.table
        return laid_out(table.seats[self.viewer]) if table else ()

    @property
    def choosing(self) -> str:
        """The action whose tiles are being picked, if any."""
        prompt, action = self._choosing
        return action if prompt and prompt == self.prompt else ""

    @property
    def cursor(self) -> int:
        """The chosen tile's place. It returns to the last whenever the hand has changed."""
        hand, index = self._cursor
        return index if hand == self.hand else len(self.hand) - 1

    def moves(self, *actions: str) -> list[Move]:
        prompt = self.prompt
        return [move for move in prompt.moves if move.action in actions] if prompt else []

    def point_at(self, index: int) -> None:
        self._cursor = (self.hand, index)

    def start_choosing(self, action: str) -> None:
        """Begin to pick the tiles of an action; "" stops."""
        self._choosing = (self.prompt, action)

    def step(self, by: int) -> None:
        if self.host.model.result or self.choosing not in ("", "riichi"):
            self.choice += by
            return
        hand, ready = self.hand, {move.tile for move in self.moves("riichi")}
        around = ((self.cursor + by * steps) % len(hand) for steps in range(1, len(hand) + 1))
        self.point_at(next((i for i in around if not self.choosing or hand[i] in ready), 0))

    def picked_call(self) -> Move | None:
        calls = self.moves(self.choosing) if self.choosing != "riichi" else []
        return calls[self.choice % len(calls)] if calls else None

    def need_loop(self) -> GameLoop:
        if not self.loop:
            raise UsageError("Not connected to a table.")
        return self.loop

    def advice_for(self, question: Question) -> Advice | None:
        """What is known now; the rest is worked out in the worker, so that no key waits for it."""
        asked, advice = self._answered or (None, None)
        if asked == question:
            return advice
        if not self._thinking:
            self._thinking = True
            self.host.spawn(self._think(question))
        hand = question.table.seats[question.seat].hand
        if not (asked and advice and asked.table.seats[asked.seat].hand == hand):
            return None
        if asked.moves == question.moves:
            return advice
        return advice._replace(move=None, sentence="", shares={}, folding=False, remark="")

    async def _think(self, question: Question) -> None:
        advice = None
        try:
            advice = await self.worker.call(ADVISE, question)
        finally:
            self._answered, self._thinking = (question, advice), False
            self.host.redraw_soon()

    @property
    def question(self) -> Question | None:
        """The position of the seat at the bottom, in the game in play."""
        model, prompt = self.host.model, self.prompt
        if self.covered or model.result or not model.table:
            return None
        moves = prompt.moves if prompt else ()
        return Question(model.table, self.viewer, moves, model.strict, model.rounds)

    @property
    def advice(self) -> Advice | None:
        """For `question`, as far as it has been worked out."""
        question = self.question
        return self.advice_for(question) if question else None
