"""Commands that read the game's log."""

from typing import Literal

from console.mythril.tab.log_view import LogView
from console.shell.commands import command


class LogCommands:
    def __init__(self, log: LogView) -> None:
        self._log = log

    @command("log", "Give the log the whole tab, or go back", keys="v", view=True)
    def widen_log(self) -> None:
        self._log.wide = not self._log.wide

    @command("scroll-log", "Scroll the log", keys={"pageup": "up", "pagedown": "down"}, view=True)
    def scroll_log(self, way: Literal["up", "down"]) -> None:
        self._log.scroll(self._log.page * (1 if way == "down" else -1))

    @command("filter", "Show only the log's lines with this text", keys="/", view=True)
    def filter_log(self, text: str) -> None:
        self._log.filter = text
