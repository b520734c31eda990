"""The commands that fill the tab with the advice for one position."""

from typing import Literal

from console.errors import UsageError
from console.mahjong.advice.position_command import as_command
from console.mahjong.advice.typed_hand import read_typed
from console.mahjong.game.tiles import WIND_NAMES
from console.mahjong.logs.decisions import Decision
from console.mahjong.model import Model
from console.mahjong.tab.base import Details, MahjongTab
from console.shell.clipboard import copy_text
from console.shell.commands import command
from console.shell.system_pane import SystemHost


class DetailsCommands:
    """The sheet of details, for the hand on the table or a typed one."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab) -> None:
        self.host, self.tab = host, tab

    def _on_show(self) -> Details:
        tab, review, details = self.tab, self.tab.review, self.tab.details
        if not details and tab.drill:
            if (position := tab.drill.position) and tab.drill.answered:
                details = Details(position.decision.question(position.rounds), position.names)
        elif not details and review and isinstance(review.stop, Decision):
            details = Details(review.stop.question(review.log.rounds), review.log.names)
        elif not details and tab.question:
            details = Details(tab.question, tab.names)
        if not (details and details.question.answerable):
            raise UsageError("There is no hand to advise on here.")
        return details

    @command(
        "details",
        "Show every candidate in full, with its waits and dangers",
        keys="d",
        footer="details",
        view=True,
        when=lambda group: group.tab.advising or group.tab.details or group.tab.drill,
    )
    def toggle_details(self) -> None:
        self.tab.details, self.tab.scroll = None if self.tab.details else self._on_show(), 0

    @command("advise", "Analyse a typed hand: 23478m 23499p 2345s --dora 9p --seen 66m", view=True)
    def advise(self, hand: str) -> None:
        question = read_typed(hand.removeprefix("quarterdeck mahjong advise"))
        names = tuple(
            WIND_NAMES[question.table.wind(seat)] for seat in range(question.table.players)
        )
        self.tab.details, self.tab.scroll = Details(question, names), 0

    @command("position", "Copy this position as an advise command", keys="y", view=True)
    async def copy_position(self) -> str:
        line = as_command(self._on_show().question)
        return f"{await copy_text(line, self.host.shell.copy_to_clipboard)}: {line}"

    @command(
        "scroll",
        "Move through the details",
        keys={"up": "up", "down": "down"},
        view=True,
        when=lambda group: group.tab.details,
    )
    def scroll(self, way: Literal["up", "down"]) -> None:
        self.tab.scroll += 1 if way == "down" else -1
