"""The state that the tab's commands and views share."""

import asyncio

from console.errors import UsageError
from console.mahjong.advice import Advice, advise
from console.mahjong.game_loop import GameLoop, Preferences
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Model, Prompt
from console.mahjong.protocol import Move
from console.mahjong.result import Result
from console.mahjong.tab.view_state import laid_out
from console.mahjong.table import Table
from console.mahjong.tiles import Tile
from console.system_pane import SystemHost

RESULT_SECONDS = 5.0
PAUSES = {"slow": 1.2, "normal": 0.55, "fast": 0.15, "instant": 0.0}

Question = tuple[Table, int, tuple[Move, ...], bool]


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
        self.review: Stepper | None = None
        self._answered: tuple[Question, Advice | None] | None = None
        self._thinking = False

    @property
    def prompt(self) -> Prompt | None:
        return (
            None
            if self.review or self.ranking or self.host.model.result
            else self.host.model.prompt
        )

    @property
    def result(self) -> Result | None:
        """The finished hand that is on screen."""
        return None if self.review or self.ranking else self.host.model.result

    @property
    def viewer(self) -> int:
        prompt, people = self.prompt, self.host.model.people
        if prompt:
            self.watched = prompt.seat
        elif people and self.watched not in people:
            self.watched = people[0]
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
        """It rests on the last tile whenever the hand has changed."""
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
        """What is known now; the rest is worked out on a thread, so that no key waits for it."""
        asked, advice = self._answered or (None, None)
        if asked == question:
            return advice
        if not self._thinking:
            self._thinking = True
            self.host.spawn(self._think(question))
        table, seat, moves, _ = question
        same_hand = asked and asked[0].seats[asked[1]].hand == table.seats[seat].hand
        if not (asked and advice and same_hand):
            return None
        return advice if asked[2] == moves else advice._replace(move=None, sentence="")

    async def _think(self, question: Question) -> None:
        advice = None
        try:
            advice = await asyncio.to_thread(advise, *question)
        finally:
            self._answered, self._thinking = (question, advice), False
            self.host.redraw_soon()

    @property
    def advice(self) -> Advice | None:
        """For the seat at the bottom, as far as it has been worked out."""
        model, prompt = self.host.model, self.prompt
        if self.review or model.result or not model.table:
            return None
        return self.advice_for(
            (model.table, self.viewer, prompt.moves if prompt else (), model.strict)
        )
