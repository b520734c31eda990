"""Commands that change what is shown."""

from typing import Literal, TypeVar, get_args

from console.commands import Candidates, command
from console.errors import UsageError
from console.playerbots import protocol
from console.playerbots.tab import detail_view, wording
from console.playerbots.tab.base import FleetPane, View
from console.playerbots.tab.detail_view import PageName
from console.playerbots.tab.filtered_rows import Sort
from console.playerbots.tab.map_view import Chart
from console.wire.frame import Frame
from widgets.rows import MOVE_KEYS, Move

Choice = TypeVar("Choice")
Turn = Literal["next", "previous"]
VIEW_KEYS = {
    "b": "bots",
    "p": "problems",
    "m": "map",
    "o": "orders",
    "t": "strategies",
    "d": "detail",
}


def _after(choices: tuple[Choice, ...], current: Choice, turn: Turn = "next") -> Choice:
    return choices[(choices.index(current) + (1 if turn == "next" else -1)) % len(choices)]


def on_table(pane: FleetPane) -> bool:
    return pane.showing in ("bots", "problems")


def on_map(pane: FleetPane) -> bool:
    return pane.showing == "map"


class Navigation(FleetPane):
    @command(
        "view",
        "Show the bots, problems, map, orders, strategies or detail",
        keys=VIEW_KEYS,
        view=True,
    )
    def show_view(self, view: View) -> None:
        self.showing = view
        if on_table(self) or view == "map":
            self.listing.troubled_only = view == "problems"
        self.chart = Chart()
        self.order_rows.cursor = 0
        if view == "detail":
            self.show_page(self.page)

    @command(
        "turn",
        "Go to the next or previous view",
        keys={"tab": "next", "shift+tab": "previous"},
        view=True,
    )
    def turn_view(self, turn: Turn = "next") -> None:
        self.show_view(_after(get_args(View), self.showing, turn))

    @command(
        "open",
        "Open the selected bot's detail",
        keys="enter",
        footer="detail",
        when=on_table,
        view=True,
    )
    def open_bot(self) -> None:
        self.show_page("overview")

    @command("page", "Show a page of the selected bot's detail", view=True)
    def show_page(self, page: PageName) -> None:
        self.showing, self.page, self.page_top, self.page_filter = "detail", page, 0, ""
        if page == "values" and self.bot and self.client and self.model is self.live:
            self.fleet.poller.request("values", self.bot.name)

    @command("query", "Ask one query of the selected bot now", complete=lambda *_: protocol.QUERIES)
    def ask_query(self, query: str) -> None:
        if query not in protocol.QUERIES:
            raise UsageError(f"The queries are {', '.join(protocol.QUERIES)}")
        self.connected_client()
        self.fleet.poller.request(query, self.selected_bot().name)
        if (self.showing, self.page) != ("detail", detail_view.page_showing(query)):
            self.show_page(detail_view.page_showing(query))

    @command(
        "reread",
        "Read the values again",
        keys="R",
        footer="reread",
        when=lambda pane: (pane.showing, pane.page) == ("detail", "values"),
    )
    def reread(self) -> None:
        self.ask_query("values")

    @command("move", "Move the cursor, the map's pointer or the page", keys=MOVE_KEYS, view=True)
    def move_cursor(self, move: Move) -> None:
        bot = self.bot
        if on_table(self):
            self.listing.rows.cursor = self.listing.rows.moved(move, len(self.listing.keys))
        elif self.showing == "orders":
            self.order_rows.cursor = self.order_rows.moved(move, len(self.model.orders))
        elif self.showing == "strategies" and bot:
            rows = self.switches.rows[self.switches.engine]
            rows.cursor = rows.moved(move, len(self.switches.names(bot, self.switches.engine)))
        else:
            far = 10**6 if self.showing == "detail" else 10
            steps = {
                "up": -1,
                "down": 1,
                "page-up": -10,
                "page-down": 10,
                "top": -far,
                "bottom": far,
            }
            self.page_top += steps[move]
            self.chart.nudge(0, steps[move])

    @command(
        "side",
        "Turn the detail's page, change list, or move the map's pointer",
        keys={"left": "left", "right": "right", "h": "left", "l": "right"},
        view=True,
    )
    def move_sideways(self, side: Literal["left", "right"]) -> None:
        if self.showing == "detail":
            turn: Turn = "next" if side == "right" else "previous"
            self.show_page(_after(tuple(detail_view.PAGES), self.page, turn))
        elif self.showing == "strategies":
            self.switches.engine = "nc" if side == "right" else "co"
        else:
            self.chart.nudge(2 if side == "right" else -2, 0)

    def _bot_names(self, typed: str) -> Candidates:
        return (
            bot.name for key, bot in self.model.bots.items() if key.startswith(typed.casefold())
        )

    def attend_to(self, frame: Frame) -> None:
        name = protocol.Request.parse(frame.data).bot
        if frame.dir == "tx" and name.casefold() in self.model.bots:
            self.select_bot(name)

    @command(
        "select",
        "Select a bot by name, or the next or previous",
        keys={"]": "next", "[": "previous"},
        view=True,
        complete=_bot_names,
    )
    def select_bot(self, name: str) -> None:
        listing, key = self.listing, name.casefold()
        listing.update(self.model, self.now)
        if name in ("next", "previous"):
            listing.rows.cursor = listing.rows.moved(
                "down" if name == "next" else "up", len(listing.keys)
            )
        elif key in self.model.bots:
            if key not in listing.keys:
                listing.filter, listing.troubled_only = "", False
                self.showing = "bots" if on_table(self) else self.showing
                listing.update(self.model, self.now)
            listing.select(key)
        else:
            raise UsageError(f"{name!r} is not in the roster; :add it first")
        self.chart = Chart()
        if self.showing == "detail":
            self.show_page(self.page)

    @command(
        "zone", "Show the next zone that has bots", keys="z", footer="zone", when=on_map, view=True
    )
    def next_zone(self) -> None:
        bots = self.model.bots
        firsts = {bots[key].zone: key for key in reversed(self.listing.keys) if bots[key].zone}
        here = self.selected_bot().zone
        if firsts:
            zone = min((zone for zone in firsts if zone > here), default=min(firsts))
            self.listing.select(firsts[zone])
            self.chart = Chart()

    @command(
        "zoom",
        "Zoom the map about its pointer",
        keys={"+": "in", "=": "in", "-": "out"},
        when=on_map,
        view=True,
    )
    def zoom_map(self, way: Literal["in", "out"]) -> None:
        self.chart.zoom(1 if way == "in" else -1)

    @command(
        "mark",
        "Mark or unmark the selected bot; orders go to the marked",
        keys="space",
        footer="mark",
        when=lambda pane: pane.showing != "strategies",
        view=True,
    )
    def mark_bot(self) -> None:
        self.listing.marked ^= {self.selected_bot().name.casefold()}
        if on_table(self):
            self.move_cursor("down")

    @command(
        "mark-all",
        "Mark a group, or every listed bot; again unmarks",
        keys="*",
        view=True,
        complete=FleetPane.group_names,
    )
    def mark_all(self, group: str | None = None) -> None:
        self.listing.update(self.model, self.now)
        bots = self.chosen_bots(group) if group else [self.model.bots[k] for k in self.listing.keys]
        keys = {bot.name.casefold() for bot in bots}
        self.listing.marked = set() if keys == self.listing.marked and not group else keys

    @command("sort", "Sort the bots; with no word, by the next column", keys="S", view=True)
    def sort_bots(self, by: Sort | None = None) -> str:
        self.listing.sort = by or _after(get_args(Sort), self.listing.sort)
        return f"Sorted by {self.listing.sort}."

    @command(
        "filter",
        "List what has these words: name, state, zone, role, @group, !not",
        keys="/",
        view=True,
    )
    def filter_rows(self, words: str) -> None:
        if self.showing == "detail":
            self.page_filter, self.page_top = words, 0
        else:
            self.listing.filter = words

    @command("back", "Leave the filter, the view, the marks or the scan", keys="escape", view=True)
    def go_back(self) -> str | None:
        if self.showing == "detail" and self.page_filter:
            self.page_filter = ""
        elif not on_table(self):
            self.show_view("problems" if self.listing.troubled_only else "bots")
        elif self.listing.filter:
            self.listing.filter = ""
        elif self.showing == "problems":
            self.show_view("bots")
        elif self.listing.marked:
            unmarked, self.listing.marked = len(self.listing.marked), set()
            return f"Unmarked {wording.count(unmarked)}."
        elif self.scanning:
            self.scanning.cancel()
        return None
