"""What the tab shows: the view, the rows, and which bots are selected and marked."""

from collections.abc import Callable
from typing import Literal

from console.errors import UsageError
from console.playerbots.fleet.bot import Bot
from console.playerbots.model import Model
from console.playerbots.tab.detail_view import PageName
from console.playerbots.tab.filtered_rows import FilteredRows
from console.playerbots.tab.map_view import MapView
from console.playerbots.tab.overview_view import OverviewView
from console.playerbots.tab.strategy_view import StrategyView
from console.playerbots.tab.summary_view import SummaryView
from console.shell.commands import Candidates
from console.shell.system_pane import SystemHost
from widgets.rows import RowList

ViewName = Literal["bots", "problems", "overview", "map", "orders", "strategies", "detail"]
VIEW_KEYS = {
    "b": "bots",
    "p": "problems",
    "v": "overview",
    "m": "map",
    "o": "orders",
    "t": "strategies",
    "d": "detail",
}


class ViewState:
    """The view that is shown, and the bots that a command would act on."""

    def __init__(self, host: SystemHost[Model], read_values: Callable[[Bot], None]) -> None:
        self._host, self._read_values = host, read_values
        self.showing: ViewName = "bots"
        self.bot_rows = FilteredRows()
        self.map_view = MapView()
        self.strategy_view = StrategyView()
        self.overview_view = OverviewView()
        self.summary_view = SummaryView()
        self.order_rows = RowList()
        self.page: PageName = "overview"
        self.page_top = 0
        self.page_filter = ""

    @property
    def model(self) -> Model:
        return self._host.model

    def show(self, view: ViewName) -> None:
        self.showing = view
        if self.on_table or view == "map":
            self.bot_rows.troubled_only = view == "problems"
        self.map_view = MapView()
        self.order_rows.cursor = 0
        if view == "problems":
            self.bot_rows.facet = None
        if view == "detail":
            self.show_page(self.page)

    def show_page(self, page: PageName) -> None:
        self.showing, self.page, self.page_top, self.page_filter = "detail", page, 0, ""
        if page == "values" and self.bot and self.model is self._host.live:
            self._read_values(self.bot)

    @property
    def on_table(self) -> bool:
        return self.showing in ("bots", "problems")

    @property
    def on_map(self) -> bool:
        return self.showing == "map"

    @property
    def bot(self) -> Bot | None:
        self.bot_rows.update(self._host.model, self._host.now)
        return self._host.model.bots.get(self.bot_rows.selected)

    def selected_bot(self) -> Bot:
        if self.bot:
            return self.bot
        raise UsageError("No bot is selected; :add one, or clear the filter")

    def chosen_bots(self, group: str | None = None) -> list[Bot]:
        """A group's bots, or else the marked ones, or else the selected one."""
        bots = self._host.model.bots
        if group is not None:
            name = group.removeprefix("@").casefold()
            present = [b for b in bots.values() if name == "all" and not b.logged_out_by_server]
            members = present or [
                b for b in bots.values() if name in map(str.casefold, b.all_groups)
            ]
            if members:
                return members
            raise UsageError(f"There is no group {group!r}; mark bots, then :group NAME")
        marked = [bot for key, bot in bots.items() if key in self.bot_rows.marked]
        return marked or [self.selected_bot()]

    def group_names(self, _: str = "") -> Candidates:
        groups = {group for bot in self._host.model.bots.values() for group in bot.all_groups}
        return [*sorted(groups), "all"]
