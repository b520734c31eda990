"""The commands that only change what is shown: advice, peek, the cursor and log review."""

import asyncio
from pathlib import Path
from typing import Literal

from console.commands import command
from console.errors import UsageError
from console.mahjong.advice import advise
from console.mahjong.logs.reader import read_log
from console.mahjong.logs.stepper import Stepper
from console.mahjong.model import Model
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.play_commands import PlayCommands
from console.system_pane import SystemHost


def _reviewing(group: "ViewCommands") -> bool:
    return group.tab.review is not None


def _can_move(group: "ViewCommands") -> object:
    if group.tab.ranking or group.tab.review:
        return not group.tab.ranking
    if group.tab.result:
        return len(group.tab.result.wins) > 1
    claiming = group.tab.moves("skip") and not group.tab.choosing
    return group.host.model.people and not (group.host.model.record.final or claiming)


class ViewCommands:
    """What is shown, and the advice."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab, play: PlayCommands) -> None:
        self.host, self.tab, self.play = host, tab, play

    @command(
        "cursor",
        "Move along the hand, the choices or a log",
        keys={"left": "left", "right": "right", "h": "left", "l": "right"},
        footer="move",
        view=True,
        when=_can_move,
    )
    def move_cursor(self, way: Literal["left", "right"]) -> None:
        (self.tab.review or self.tab).step(1 if way == "right" else -1)

    @command("advice", "Show or hide advice", keys="a", footer="advice", view=True)
    def toggle_advice(self, on: bool | None = None) -> None:
        self.tab.advising = not self.tab.advising if on is None else on

    @command(
        "follow",
        "Play the move that the advice suggests",
        keys="f",
        footer="play advice",
        when=lambda group: group.tab.prompt,
    )
    async def follow(self) -> None:
        prompt, model = self.tab.prompt, self.host.model
        assert prompt and model.table
        advice = await asyncio.to_thread(
            advise, model.table, prompt.seat, prompt.moves, model.strict
        )
        if not (advice and advice.move):
            raise UsageError("There is no advice for this hand.")
        if prompt == self.tab.prompt:
            self.play.play(advice.move)

    @command("peek", "Show or hide the other hands", keys="e", footer="peek", view=True)
    def toggle_peek(self, on: bool | None = None) -> None:
        self.tab.peeking = not self.tab.peeking if on is None else on

    @command(
        "standings",
        "Show the standings and the plot of the scores, or the table",
        keys="S",
        view=True,
    )
    def toggle_standings(self) -> None:
        self.tab.ranking = not self.tab.ranking

    @command(
        "view",
        "When watching or reviewing, move to the next seat",
        keys="v",
        footer="seat",
        view=True,
        when=lambda group: group.tab.review or not group.host.model.people,
    )
    def next_seat(self) -> None:
        if self.tab.review:
            self.tab.review.next_seat()
        else:
            self.tab.watched = (self.tab.watched + 1) % 4

    @command("open", "Open an MJAI log on the table", keys="o", view=True)
    async def open_log(self, file: Path) -> None:
        self.tab.review = Stepper(await asyncio.to_thread(read_log, file), file.name)
        self.tab.advising, self.tab.ranking = True, False

    @command(
        "hand",
        "Go to another hand of the log",
        keys={"up": "previous", "down": "next"},
        footer="hand",
        view=True,
        when=_reviewing,
    )
    def turn_hand(self, which: Literal["previous", "next"]) -> None:
        assert self.tab.review
        self.tab.review.turn_hand(1 if which == "next" else -1)

    @command(
        "close",
        "Go back to the table",
        keys="escape",
        footer="back",
        view=True,
        when=lambda group: group.tab.review or group.tab.ranking,
    )
    def close_view(self) -> None:
        if not self.tab.ranking:
            self.tab.review = None
        self.tab.ranking = False
