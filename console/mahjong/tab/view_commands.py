"""The commands that only change what is shown: advice, peek and the cursor."""

from typing import Literal

from console.errors import UsageError
from console.mahjong.model import Model
from console.mahjong.tab.base import ADVISE, MahjongTab
from console.mahjong.tab.play_commands import PlayCommands
from console.mahjong.tab.review_commands import ReviewCommands
from console.shell.commands import command
from console.shell.system_pane import SystemHost


def _can_move(group: "ViewCommands") -> object:
    if group.tab.covered:
        return not (group.tab.ranking or group.tab.details)
    if group.tab.result:
        return len(group.tab.result.wins) > 1
    claiming = group.tab.moves("skip") and not group.tab.choosing
    return group.host.model.people and not (group.host.model.record.final or claiming)


class ViewCommands:
    """What is shown, and the advice."""

    def __init__(
        self, host: SystemHost[Model], tab: MahjongTab, play: PlayCommands, review: ReviewCommands
    ) -> None:
        self.host, self.tab, self.play, self.review = host, tab, play, review

    @command(
        "cursor",
        "Move along the hand, the choices or a log",
        keys={"left": "left", "right": "right", "h": "left", "l": "right"},
        footer="move",
        view=True,
        when=_can_move,
    )
    def move_cursor(self, way: Literal["left", "right"]) -> None:
        (self.tab.drill or self.tab.review or self.tab).step(1 if way == "right" else -1)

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
        prompt = self.tab.prompt
        advice = await self.tab.worker.call(ADVISE, self.tab.question)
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
            self.review.judge_afresh()
        else:
            self.tab.watched = (self.tab.watched + 1) % len(self.host.model.names)

    @command(
        "close",
        "Go back to the table",
        keys="escape",
        footer="back",
        view=True,
        when=lambda group: group.tab.covered,
    )
    def close_view(self) -> None:
        if self.tab.details:
            self.tab.details = None
        elif self.tab.drill:
            self.tab.drill = None
        elif self.tab.ranking:
            self.tab.ranking = False
        else:
            self.tab.review = None
            self.review.judge_afresh()
