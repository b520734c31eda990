"""Commands that change what is shown."""

from typing import Literal, TypeVar, get_args

from console.errors import UsageError
from console.playerbots import protocol
from console.playerbots.describe import bot_named_in
from console.playerbots.model import Model
from console.playerbots.tab import detail_view, views, wording
from console.playerbots.tab.base import FleetState
from console.playerbots.tab.detail_view import PageName
from console.playerbots.tab.filtered_rows import Sort
from console.playerbots.tab.map_view import MapView
from console.playerbots.tab.view_state import VIEW_KEYS, ViewName, ViewState
from console.shell.commands import Candidates, command
from console.shell.system_pane import SystemHost
from console.wire.frame import Frame
from widgets.rows import MOVE_KEYS, Move

Choice = TypeVar("Choice")
Turn = Literal["next", "previous"]


def _after(choices: tuple[Choice, ...], current: Choice, turn: Turn = "next") -> Choice:
    return choices[(choices.index(current) + (1 if turn == "next" else -1)) % len(choices)]


class ViewCommands:
    def __init__(self, host: SystemHost[Model], view: ViewState, state: FleetState) -> None:
        self._host, self._view, self._state = host, view, state

    @command(
        "view",
        "Show the bots, problems, overview, map, orders, strategies or detail",
        keys=VIEW_KEYS,
        view=True,
    )
    def show_view(self, view: ViewName) -> None:
        self._view.show(view)

    @command(
        "turn",
        "Go to the next or previous view",
        keys={"tab": "next", "shift+tab": "previous"},
        view=True,
    )
    def turn_view(self, turn: Turn = "next") -> None:
        self.show_view(_after(get_args(ViewName), self._view.showing, turn))

    @command(
        "open",
        "Open the selected bot's detail",
        keys="enter",
        footer="detail",
        when=lambda self: self._view.on_table,
        view=True,
    )
    def open_bot(self) -> None:
        self.show_page("overview")

    @command(
        "open-bar",
        "List the bots of the selected bar",
        keys="enter",
        footer="list them",
        when=lambda self: self._view.showing == "overview",
        view=True,
    )
    def open_bar(self) -> None:
        entry = self._view.overview_view.selected
        if entry:
            self.show_view("bots")
            self._view.bot_rows.filter, self._view.bot_rows.facet = "", (entry.facet, entry.value)

    @command("page", "Show a page of the selected bot's detail", view=True)
    def show_page(self, page: PageName) -> None:
        self._view.show_page(page)

    @command("query", "Ask one query of the selected bot now", complete=lambda *_: protocol.QUERIES)
    def ask_query(self, query: str) -> None:
        if query not in protocol.QUERIES:
            raise UsageError(f"The queries are {', '.join(protocol.QUERIES)}")
        self._state.open_routes()
        self._state.fleet.poller.request(query, self._view.selected_bot())
        if (self._view.showing, self._view.page) != ("detail", detail_view.page_showing(query)):
            self.show_page(detail_view.page_showing(query))

    @command(
        "reread",
        "Read the values again",
        keys="R",
        footer="reread",
        when=lambda self: (self._view.showing, self._view.page) == ("detail", "values"),
    )
    def reread(self) -> None:
        self.ask_query("values")

    @command("move", "Move the cursor, the map's pointer or the page", keys=MOVE_KEYS, view=True)
    def move_cursor(self, move: Move) -> None:
        views.shown(self._view).move(move)

    @command(
        "side",
        "Turn the detail's page, change list, or move the map's pointer",
        keys={"left": "left", "right": "right", "h": "left", "l": "right"},
        view=True,
    )
    def move_sideways(self, side: Literal["left", "right"]) -> None:
        views.shown(self._view).side(1 if side == "right" else -1)

    def _bot_names(self, _: str) -> Candidates:
        return (bot.name for bot in self._host.model.bots.values())

    def attend_to(self, frame: Frame) -> None:
        if frame.dir == "tx" and (bot := self._host.model.find(bot_named_in(frame))):
            self.select_bot(bot.key)

    @command(
        "select",
        "Select a bot by name, or the next or previous",
        keys={"]": "next", "[": "previous"},
        view=True,
        complete=_bot_names,
    )
    def select_bot(self, name: str) -> None:
        bot_rows, found = self._view.bot_rows, self._host.model.find(name)
        bot_rows.update(self._host.model, self._host.now)
        if name in ("next", "previous"):
            bot_rows.rows.cursor = bot_rows.rows.moved(
                "down" if name == "next" else "up", len(bot_rows.keys)
            )
        elif found:
            if found.key not in bot_rows.keys:
                bot_rows.filter, bot_rows.facet, bot_rows.troubled_only = "", None, False
                self._view.showing = "bots" if self._view.on_table else self._view.showing
                bot_rows.update(self._host.model, self._host.now)
            bot_rows.select(found.key)
        else:
            raise UsageError(f"{name!r} is not in the roster; :add it first")
        self._view.map_view = MapView()
        if self._view.showing == "detail":
            self.show_page(self._view.page)

    @command(
        "zone",
        "Show the next zone that has bots",
        keys="z",
        footer="zone",
        when=lambda self: self._view.on_map,
        view=True,
    )
    def next_zone(self) -> None:
        bots = self._host.model.bots
        firsts = {
            bots[key].zone: key for key in reversed(self._view.bot_rows.keys) if bots[key].zone
        }
        here = self._view.selected_bot().zone
        if firsts:
            zone = min((zone for zone in firsts if zone > here), default=min(firsts))
            self._view.bot_rows.select(firsts[zone])
            self._view.map_view = MapView()

    @command(
        "zoom",
        "Zoom the map about its pointer",
        keys={"+": "in", "=": "in", "-": "out"},
        when=lambda self: self._view.on_map,
        view=True,
    )
    def zoom_map(self, way: Literal["in", "out"]) -> None:
        self._view.map_view.zoom(1 if way == "in" else -1)

    @command(
        "mark",
        "Mark or unmark the selected bot; orders go to the marked",
        keys="space",
        footer="mark",
        when=lambda self: self._view.showing != "strategies",
        view=True,
    )
    def mark_bot(self) -> None:
        self._view.bot_rows.marked ^= {self._view.selected_bot().key}
        if self._view.on_table:
            self.move_cursor("down")

    @command(
        "mark-all",
        "Mark a group, or every listed bot; again unmarks",
        keys="*",
        view=True,
        complete=lambda self, _: self._view.group_names(),
    )
    def mark_all(self, group: str | None = None) -> None:
        self._view.bot_rows.update(self._host.model, self._host.now)
        bots = (
            self._view.chosen_bots(group)
            if group
            else [self._host.model.bots[k] for k in self._view.bot_rows.keys]
        )
        keys = {bot.key for bot in bots}
        self._view.bot_rows.marked = (
            set() if keys == self._view.bot_rows.marked and not group else keys
        )

    @command("sort", "Sort the bots; with no word, by the next column", keys="S", view=True)
    def sort_bots(self, by: Sort | None = None) -> str:
        self._view.bot_rows.sort = by or _after(get_args(Sort), self._view.bot_rows.sort)
        return f"Sorted by {self._view.bot_rows.sort}."

    @command(
        "filter",
        "List what has these words: name, state, zone, role, @group, !not",
        keys="/",
        view=True,
    )
    def filter_rows(self, words: str) -> None:
        views.shown(self._view).search(words)

    @command("back", "Leave the filter, the view, the marks or the scan", keys="escape", view=True)
    def go_back(self) -> str | None:
        rows = self._view.bot_rows
        if views.shown(self._view).back():
            return None
        if rows.marked:
            unmarked, rows.marked = len(rows.marked), set()
            return f"Unmarked {wording.count(unmarked)}."
        if self._state.scanning:
            self._state.scanning.cancel()
        return None
