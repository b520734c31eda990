"""What the arrows and escape do in each view, and the hint above it."""

from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.problems import remedy_for
from console.playerbots.model import Model
from console.playerbots.tab import wording
from console.playerbots.tab.detail_view import PAGES
from console.playerbots.tab.view_state import ViewName, ViewState
from console.shell.commands import Words, keyed
from widgets.rows import Move


class View:
    """What a view does unless it says otherwise."""

    def __init__(self, tab: ViewState) -> None:
        self._tab, self._rows = tab, tab.bot_rows

    def move(self, move: Move) -> None:
        self._rows.rows.cursor = self._rows.rows.moved(move, len(self._rows.keys))

    def side(self, step: int) -> None:
        """Move right, or with a step below 0 left."""

    def search(self, words: str) -> None:
        self._rows.filter = words

    def back(self) -> bool:
        """Leave one level, and say whether there was one to leave."""
        self._tab.show("problems" if self._rows.troubled_only else "bots")
        return True

    def hint(self, why_no_orders: str, read_only: bool) -> Words:
        model = self._tab.model
        if why_no_orders:
            return _without_orders(model, why_no_orders, read_only)
        if not model.bots:
            return keyed(
                "Command a party of bots. {add} adds some by name; pasting a list works too."
            )
        return self._hint_for_orders()

    def _hint_for_orders(self) -> Words:
        model = self._tab.model
        if self._rows.marked:
            marked = wording.count(len(self._rows.marked), "marked bot")
            return keyed("Orders go to {}. :group NAME keeps them, {back} unmarks.", marked)
        if not model.book.orders:
            return keyed(
                "Command your bots: pick one, then {attack} attacks, {follow} follows, "
                "{stay} stays."
            )
        if model.record.troubled:
            return keyed(
                "{view problems} shows the bots in trouble. {mark} marks several; "
                ": takes any order."
            )
        return keyed(
            "{view map} opens the map and {view strategies} the strategies; : takes any order."
        )


class Bots(View):
    def back(self) -> bool:
        if self._rows.filter:
            self._rows.filter = ""
        elif self._rows.facet:
            self._rows.facet = None
            self._tab.show("overview")
        else:
            return False
        return True


class Problems(Bots):
    def back(self) -> bool:
        if not super().back():
            self._tab.show("bots")
        return True

    def hint(self, why_no_orders: str, read_only: bool) -> Words:
        bot = self._tab.bot
        if bot and bot.problems and not self._rows.marked:
            return _for_problem(self._tab.model, bot, why_no_orders, read_only)
        return super().hint(why_no_orders, read_only)


class Overview(View):
    def move(self, move: Move) -> None:
        self._tab.overview_view.move(move)

    def side(self, step: int) -> None:
        self._tab.overview_view.turn(step)

    def hint(self, why_no_orders: str, read_only: bool) -> Words:
        return keyed("The whole fleet. Arrows pick a bar, and {open-bar} lists its bots.")


class Map(View):
    def move(self, move: Move) -> None:
        self._tab.map_view.nudge(0, _steps(move, to_end=10))

    def side(self, step: int) -> None:
        self._tab.map_view.nudge(2 * step, 0)

    def _hint_for_orders(self) -> Words:
        return keyed(
            "Arrows or a click pick a point; {send-here} sends the chosen bots. {zoom in} "
            "{zoom out} zoom."
        )


class Orders(View):
    def move(self, move: Move) -> None:
        rows = self._tab.order_rows
        rows.cursor = rows.moved(move, len(self._tab.model.book.orders))

    def _hint_for_orders(self) -> Words:
        return ["The server takes anything, so each order is checked by its effect."]


class Strategies(View):
    def move(self, move: Move) -> None:
        lists, bot = self._tab.strategy_view, self._tab.bot
        if bot:
            rows = lists.rows[lists.engine]
            rows.cursor = rows.moved(move, len(lists.names(bot, lists.engine)))

    def side(self, step: int) -> None:
        self._tab.strategy_view.engine = "nc" if step > 0 else "co"

    def _hint_for_orders(self) -> Words:
        return keyed(
            "{toggle} toggles a strategy, {preset} applies the role's preset, :save-preset saves."
        )


class Detail(View):
    def move(self, move: Move) -> None:
        self._tab.page_top += _steps(move, to_end=10**6)

    def side(self, step: int) -> None:
        pages = list(PAGES)
        self._tab.show_page(pages[(pages.index(self._tab.page) + step) % len(pages)])

    def search(self, words: str) -> None:
        self._tab.page_filter, self._tab.page_top = words, 0

    def back(self) -> bool:
        searched, self._tab.page_filter = self._tab.page_filter, ""
        return bool(searched) or super().back()

    def hint(self, why_no_orders: str, read_only: bool) -> Words:
        return keyed(
            "{side} turn the page, {select next} is the next bot, {filter} searches, "
            "{back} goes back."
        )


_VIEWS: dict[ViewName, type[View]] = {
    "bots": Bots,
    "problems": Problems,
    "overview": Overview,
    "map": Map,
    "orders": Orders,
    "strategies": Strategies,
    "detail": Detail,
}


def shown(tab: ViewState) -> View:
    return _VIEWS[tab.showing](tab)


def _steps(move: Move, to_end: int) -> int:
    steps = {"up": -1, "down": 1, "page-up": -10, "page-down": 10, "top": -to_end, "bottom": to_end}
    return steps[move]


def _for_problem(model: Model, bot: Bot, why_no_orders: str, read_only: bool) -> Words:
    remedy, kind = remedy_for(bot), bot.problems[0].kind
    if read_only:
        return keyed("Watching only: {}. {open} shows more.", why_no_orders)
    if remedy and model.record.is_open("chat" if remedy == "login" else "soap"):
        is_state = kind in ("dead", "stuck", "offline")
        every = f"does so for every bot that is {kind}" if is_state else "mends all like it"
        return keyed("{fix chosen} tries {} on {}; {fix every} {}.", remedy, bot.name, every)
    if why_no_orders:
        return keyed("Remedies need --soap and --account. {connect} takes them.")
    return keyed("For {}: {}. {open} shows more.", bot.name, wording.advice(bot, soap=False))


def _without_orders(model: Model, why: str, read_only: bool) -> Words:
    if read_only or not model.record.stock:
        return keyed("Watching only: {}. {view problems} lists problems.", why)
    if "chat" in model.record.routes:
        return ["Logging in to the game's chat, for orders…"]
    missing = (
        "orders need --realm" if model.record.routes else "names need --soap, and orders --realm"
    )
    return keyed("{}{}. {connect} takes them.", ("A stock server: ", "warn"), missing)
