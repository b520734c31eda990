"""Which bots the table lists and in what order, with a cursor that stays on its bot."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.census import Facet, in_facet
from console.playerbots.fleet.problems import ADVICE
from console.playerbots.model import Model
from console.playerbots.port.replies import Target
from console.playerbots.tab import wording
from widgets.rows import RowList

Sort = Literal["roster", "name", "health", "state", "zone", "level", "role", "problems"]
# Sorting thousands of rows for every reply would starve the keyboard.
ROWS_SORTED_A_SECOND = 2500
_MOTIONS = {True: "moving", False: "still idle", None: ""}
_PAST = {"deaths": "died ", "gains": "levelled ", "die": "died in ", "stick": "stuck at "}
_SEVERITY = {kind: rank for rank, kind in enumerate(ADVICE)}
_SORT_KEYS: dict[Sort, Callable[[Bot], Any]] = {
    "name": lambda bot: (bot.name.isdigit() and len(bot.name), bot.name.casefold()),
    "health": lambda bot: math.inf if bot.hp is None or bot.missing else bot.hp,
    "state": lambda bot: bot.likely_state or "~",
    "level": lambda bot: -(bot.level or 0),
    "zone": lambda bot: bot.zone or "~",
    "role": lambda bot: bot.role or "~",
    "problems": lambda bot: _SEVERITY[bot.problems[0].kind] if bot.problems else math.inf,
}


@lru_cache(maxsize=8)
def _terms(query: str) -> list[tuple[str, bool]]:
    words = query.casefold().split()
    return [(word.removeprefix("!"), word.startswith("!")) for word in words if word != "!"]


def matches(text: str, query: str) -> bool:
    """Every word must be in the text, and none that starts with `!`."""
    text = text.casefold()
    return all((word in text) != unwanted for word, unwanted in _terms(query))


def _searchable(bot: Bot) -> str:
    # "combat" must not find the bots that are out of it.
    state = bot.likely_state.replace("non-combat", _MOTIONS[bot.moving])
    text = f"{bot.name} {state} {bot.zone}"
    if "who" in bot.readings or bot.given_role or bot.character:
        text += f" {bot.bot_class} {bot.role}"
    if (target := bot.read("target", Target)) and target.target:
        text += f" {target.target}"
    for group in bot.all_groups:
        text += f" @{group}"
    for problem in bot.problems:
        text += f" {problem.kind}"
    return text


class FilteredRows:
    def __init__(self) -> None:
        self.keys: list[str] = []
        self.rows = RowList()
        self.marked: set[str] = set()
        self.sort: Sort = "roster"
        self.filter = ""
        self.facet: tuple[Facet, str] | None = None
        """The overview's bar whose bots are listed."""
        self.troubled_only = False
        self._made_for: tuple[object, ...] = ()
        self._asked_for: tuple[object, ...] = ()
        self._made_at = 0.0

    @property
    def selected(self) -> str:
        return self.keys[self.rows.cursor] if self.rows.cursor < len(self.keys) else ""

    @property
    def narrowed_by(self) -> str:
        words = (
            [_PAST.get(self.facet[0], "") + wording.facet_label(*self.facet)] if self.facet else []
        )
        return " ".join([*words, f"/{self.filter}"] if self.filter else words)

    def visible(self) -> tuple[str, ...]:
        return tuple(self.keys[self.rows.top : self.rows.top + self.rows.page])

    def select(self, key: str) -> None:
        self.rows.cursor = self.keys.index(key)

    def update(self, model: Model, now: float) -> None:
        asked_for = (self.sort, self.filter, self.facet, self.troubled_only)
        made_for = (id(model), model.record.roster_changes)
        changing = self.sort != "roster" or any(asked_for[1:])
        due = changing and abs(now - self._made_at) >= len(model.bots) / ROWS_SORTED_A_SECOND
        if due or (asked_for, made_for) != (self._asked_for, self._made_for):
            # A bot that stops matching stays while it is selected, or a key would order another.
            self._list(model, now, keep_selected=asked_for == self._asked_for)
            self._asked_for, self._made_for, self._made_at = asked_for, made_for, now

    def _list(self, model: Model, now: float, keep_selected: bool) -> None:
        selected, bots = self.selected, model.bots
        kept = selected if keep_selected else ""
        self.keys = [key for key, bot in bots.items() if key == kept or self._wants(bot, now)]
        sort = "problems" if self.troubled_only and self.sort == "roster" else self.sort
        sort_key = _SORT_KEYS.get(sort)
        if sort_key:
            self.keys.sort(key=lambda key: sort_key(bots[key]))
        self.marked &= bots.keys()
        was = self.rows.cursor
        if selected in self.keys:
            self.select(selected)
        else:
            self.rows.cursor = max(min(was, len(self.keys) - 1), 0) if keep_selected else 0
        self.rows.top = max(self.rows.top + self.rows.cursor - was, 0)

    def _wants(self, bot: Bot, now: float) -> bool:
        if self.troubled_only and not bot.problems:
            return False
        if self.facet and not in_facet(bot, *self.facet, now):
            return False
        return not self.filter or matches(_searchable(bot), self.filter)
