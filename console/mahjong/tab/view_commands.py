"""The commands that only change what is shown: advice, peek, the cursor and log review."""

import asyncio
from pathlib import Path
from typing import Literal

from console.commands import command
from console.errors import UsageError
from console.mahjong.advice import Advice, advise
from console.mahjong.logs.reader import read_log
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Prompt
from console.mahjong.protocol import Move
from console.mahjong.result import Result
from console.mahjong.tab.play_commands import PlayPane
from console.mahjong.table import Table
from console.pane import Shell

Question = tuple[Table, int, tuple[Move, ...], bool]


def _reviewing(pane: "WatchPane") -> bool:
    return pane.review is not None


def _can_move(pane: "WatchPane") -> object:
    if pane.ranking or pane.review:
        return not pane.ranking
    if pane.result:
        return len(pane.result.wins) > 1
    claiming = pane.moves("skip") and not pane.choosing
    return pane.model.people and not (pane.model.story.final or claiming)


class WatchPane(PlayPane):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.advising = self.peeking = self.ranking = False
        self.review: Stepper | None = None
        self._answered: tuple[Question, Advice | None] | None = None
        self._thinking = False

    @property
    def prompt(self) -> Prompt | None:
        return None if self.review or self.ranking else super().prompt

    @property
    def result(self) -> Result | None:
        return None if self.review or self.ranking else super().result

    def advice_for(self, question: Question) -> Advice | None:
        """What is known now; the rest is worked out on a thread, so that no key waits for it."""
        asked, advice = self._answered or (None, None)
        if asked == question:
            return advice
        if not self._thinking:
            self._thinking = True
            self.spawn(self._think(question))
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
            self.redraw_soon()

    @command(
        "cursor",
        "Move along the hand, the choices or a log",
        keys={"left": "left", "right": "right", "h": "left", "l": "right"},
        footer="move",
        view=True,
        when=_can_move,
    )
    def move_cursor(self, way: Literal["left", "right"]) -> None:
        (self.review or self).step(1 if way == "right" else -1)

    @command("advice", "Show or hide advice", keys="a", footer="advice", view=True)
    def toggle_advice(self, on: bool | None = None) -> None:
        self.advising = not self.advising if on is None else on

    @command(
        "follow",
        "Play the move that the advice suggests",
        keys="f",
        footer="play advice",
        when=lambda pane: pane.prompt,
    )
    async def follow(self) -> None:
        prompt, model = self.prompt, self.model
        assert prompt and model.table
        advice = await asyncio.to_thread(
            advise, model.table, prompt.seat, prompt.moves, model.strict
        )
        if not (advice and advice.move):
            raise UsageError("There is no advice for this hand.")
        if prompt == self.prompt:
            self.play(advice.move)

    @command("peek", "Show or hide the other hands", keys="e", footer="peek", view=True)
    def toggle_peek(self, on: bool | None = None) -> None:
        self.peeking = not self.peeking if on is None else on

    @command(
        "standings",
        "Show the standings and the plot of the scores, or the table",
        keys="S",
        view=True,
    )
    def toggle_standings(self) -> None:
        self.ranking = not self.ranking

    @command(
        "view",
        "When watching or reviewing, move to the next seat",
        keys="v",
        footer="seat",
        view=True,
        when=lambda pane: pane.review or not pane.model.people,
    )
    def next_seat(self) -> None:
        if self.review:
            self.review.next_seat()
        else:
            self.watched = (self.watched + 1) % 4

    @command("open", "Open an MJAI log on the table", keys="o", view=True)
    async def open_log(self, file: Path) -> None:
        self.review = Stepper(await asyncio.to_thread(read_log, file), file.name)
        self.advising, self.ranking = True, False

    @command(
        "hand",
        "Go to another hand of the log",
        keys={"up": "previous", "down": "next"},
        footer="hand",
        view=True,
        when=_reviewing,
    )
    def turn_hand(self, which: Literal["previous", "next"]) -> None:
        assert self.review
        self.review.turn_hand(1 if which == "next" else -1)

    @command(
        "close",
        "Go back to the table",
        keys="escape",
        footer="back",
        view=True,
        when=lambda pane: pane.review or pane.ranking,
    )
    def close_view(self) -> None:
        if not self.ranking:
            self.review = None
        self.ranking = False
