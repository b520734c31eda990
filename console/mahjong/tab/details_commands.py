"""The commands that fill the tab with the advice for one position."""

from typing import Literal

from console.errors import UsageError
from console.mahjong.advice.typed_hand import read_typed
from console.mahjong.logs.decisions import Decision
from console.mahjong.tab.base import Details, MahjongTab
from console.shell.commands import command


class DetailsCommands:
    """The sheet of details, for the hand on the table or a typed one."""

    def __init__(self, tab: MahjongTab) -> None:
        self.tab = tab

    @command(
        "details",
        "Show every candidate in full, with its waits and dangers",
        keys="d",
        footer="details",
        view=True,
        when=lambda group: group.tab.advising or group.tab.details,
    )
    def toggle_details(self) -> None:
        tab, review, details = self.tab, self.tab.review, None
        if not tab.details:
            if review and isinstance(review.stop, Decision):
                details = Details(review.stop.question(review.log.rounds), review.log.names)
            elif tab.question:
                details = Details(tab.question, tab.names)
            if not (details and details.question.answerable):
                raise UsageError("There is no hand to advise on here.")
        tab.details, tab.scroll = details, 0

    @command("advise", "Analyse a typed hand: 23478m 23499p 2345s --dora 9p --seen 66m", view=True)
    def advise(self, hand: str) -> None:
        self.tab.details, self.tab.scroll = Details(read_typed(hand), self.tab.names), 0

    @command(
        "scroll",
        "Move through the details",
        keys={"up": "up", "down": "down"},
        view=True,
        when=lambda group: group.tab.details,
    )
    def scroll(self, way: Literal["up", "down"]) -> None:
        self.tab.scroll += 1 if way == "down" else -1
