"""Lays out the tab's views, and tells the poller what is in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.poller import Attention
from console.playerbots.fleet.runner import Fleet
from console.playerbots.model import Model
from console.playerbots.soap.listing import NO_ACCOUNTS
from console.playerbots.tab import detail_view, table_view, wording
from console.playerbots.tab.filtered_rows import matches
from console.playerbots.tab.map_view import MOST_LABELLED, Place
from console.playerbots.tab.view_state import VIEW_KEYS, ViewName, ViewState
from console.shell.system_pane import SystemHost
from widgets.rows import WHEEL_ROWS, draw_scrollbar
from widgets.surface import Span, Surface, width_of

# With this many rows left under the table, a map and the selected bot are shown there.
ROOM_FOR_EXTRAS = 7
ROOM_FOR_CARD = 16
NEARBY_YARDS = 45
_OVERVIEW = detail_view.PAGES["overview"]
_VIEW_KEY = {view: key for key, view in VIEW_KEYS.items()}


class Layout:
    def __init__(self, host: SystemHost[Model], view: ViewState, fleet: Fleet) -> None:
        self._host, self._view, self._fleet = host, view, fleet

    def draw(self, surface: Surface) -> None:
        bot, model, now = self._view.bot, self._host.model, self._host.now
        self._view.summary_view.update(model, now)
        self._draw_views(surface)
        body, summary = surface.view(0, 1).split_y(-1)
        self._view.summary_view.draw(summary, model, self._view.bot_rows)
        attention = Attention()
        if self._view.showing == "orders":
            table_view.draw_orders(body, model, self._view.order_rows, now)
        elif self._view.showing == "overview" and model.bots:
            open_bar = partial(self._host.shell.run_line, "open-bar")
            self._view.overview_view.draw(body, model, now, open_bar)
        elif not bot:
            body.message(self._why_empty())
        elif self._view.showing == "map":
            attention = self._draw_map(body, bot)
        elif self._view.showing == "detail":
            attention = self._draw_detail(body, bot)
        elif self._view.showing == "strategies":
            title = [(f" {bot.name}", "bold"), (f"  {bot.description}  ", "muted")]
            body.line(0, [*title, (bot.role, wording.ROLE_COLOURS[bot.role])])
            marked = len(self._view.bot_rows.marked)
            if marked:
                body.line(0, f"changes go to {marked:,} marked ", "accent", "right")
            lists, latest = body.view(0, 1).split_y(-2)
            self._view.strategy_view.draw(lists, bot, self._host.now)
            table_view.draw_latest_orders(latest, self._host.model)
        else:
            attention = self._draw_table(body, bot)
        if self._host.shown:
            self._fleet.poller.set_visible(
                replace(attention, shown=True, selected=self._view.bot_rows.selected)
            )

    def _why_empty(self) -> str:
        seen = self._view.summary_view.coverage
        so_far = "" if seen.whole else f" yet: {seen}"
        narrowed = self._view.bot_rows.narrowed_by
        if narrowed:
            return f"No bot matches {narrowed}{so_far}. Escape clears the filter."
        if seen.deserted:
            return f"Nobody is online: {seen}."
        if self._host.model.bots:
            yet = " yet" if seen.judged < seen.listed - seen.offline else ""
            return f"No problems are known{yet}: {seen}."
        if self._host.shared.mode != "live":
            return "No bot has been asked about yet."
        if not self._fleet.server:
            return "" if self._host.problem else "Opening the roster…"
        if "soap" in self._host.model.record.routes:
            listed = self._host.model.record.is_open("soap") and self._host.model.listing is None
            return (
                NO_ACCOUNTS
                if listed and self._host.model.record.places
                else "Waiting for SOAP's list…"
            )
        return (
            "The port cannot list its bots. With --soap the roster fills itself. "
            "Or use :scan 1 5000 for GUIDs, :add NAME, :import FILE, or paste a list."
        )

    def _draw_views(self, surface: Surface) -> None:
        model, x = self._host.model, 0
        counts = {"bots": f"{len(model.bots):,}" if model.bots else ""}
        if model.record.troubled:
            more = "" if self._view.summary_view.coverage.whole else "+"
            counts["problems"] = f"{len(model.record.troubled):,}{more}"
        elif self._view.summary_view.coverage.deserted:
            counts["problems"] = "!"
        for view in get_args(ViewName):
            style = "bold accent on panel" if view == self._view.showing else "muted"
            back = " on panel" if view == self._view.showing else ""
            before, key, after = view.partition(_VIEW_KEY[view])
            label = [(f" {before}", style), (key, f"underline {style}"), (f"{after} ", style)]
            if counts.get(view):
                label.append(
                    (f"{counts[view]} ", ("bad" if view == "problems" else "faint") + back)
                )
            end = surface.line(0, label, x=x)
            surface.view(x, 0, end - x, 1).on_click(f"view {view}")
            x = end
        facts = self._facts()
        while facts and width_of(facts) > surface.width - x - 1:
            facts.pop()
        surface.view(x, 0, surface.width - x - 1, 1).line(0, facts, align="right")

    def _facts(self) -> list[Span]:
        rows, poller = self._view.bot_rows, self._fleet.poller
        facts: list[Span] = []
        if rows.sort != "roster":
            facts.append((f"  by {rows.sort}", "info"))
        if poller.slowdown > 1:
            facts.append((f"  slowed to {poller.rate:.0f} q/s", "warn"))
        elif self._host.shared.mode == "live":
            facts.append((f"  {poller.rate:.0f} q/s", "faint"))
        if (
            master := self._host.model.record.master
        ) and "chat" not in self._host.model.record.routes:
            facts.append((f"  as {master}", "faint"))
        return facts

    def _draw_table(self, surface: Surface, bot: Bot) -> Attention:
        # The roster sets the height, so that nothing jumps as a filter's matches come and go.
        spare = surface.height - len(self._host.model.bots) - 1
        least = 0 if surface.height < 8 else 3 if surface.height < 30 else surface.height // 3
        if (
            self._host.model.record.stock
            and least < ROOM_FOR_EXTRAS
            and not self._host.model.record.routes
        ):
            least = 0
        table, below = surface.split_y(surface.height - max(spare, least))
        table_view.draw_bots(table, self._host.model, self._view.bot_rows, self._host.now)
        attention = Attention(visible=self._view.bot_rows.visible())
        if below.height < ROOM_FOR_EXTRAS or below.width < 60:
            table_view.draw_latest_orders(below, self._host.model)
            return attention
        left, right = below.split_x(below.width * 45 // 100, 1)
        if len(self._host.model.bots) > MOST_LABELLED:
            self._draw_card(left, bot)
        else:
            attention = replace(attention, mapped=self._draw_zone(left, bot, whole_zone=False))
            tall = right.height >= ROOM_FOR_CARD
            card, right = right.split_y(right.height * 2 // 3 if tall else 3)
            self._draw_card(card, bot)
            attention = replace(attention, details=_OVERVIEW.queries if tall else ())
        table_view.draw_latest_orders(right, self._host.model)
        return attention

    def _draw_card(self, surface: Surface, bot: Bot) -> None:
        if surface.height >= ROOM_FOR_EXTRAS:
            lines = detail_view.page_lines(_OVERVIEW, bot, self._host.now, surface.width - 2, False)
        elif bot.problems:
            lines = [
                table_view.troubles(bot),
                [(wording.advice(bot, self._host.model.record.is_open("soap")), "muted")],
            ]
        else:
            role = (f"  {bot.role}", wording.ROLE_COLOURS[bot.role])
            lines = [[(bot.description, "muted"), role]]
        surface.rule(0, [(bot.name, "bold accent")])
        for y, line in enumerate(lines[: surface.height - 1], 1):
            surface.line(y, line, x=1)
        surface.on_click("view detail")

    def _draw_map(self, surface: Surface, bot: Bot) -> Attention:
        zone, below = surface.split_y(-3)
        if bot.position and not self._view.map_view.pointer:
            self._view.map_view.pointer = (bot.position.x, bot.position.y)
        mapped = self._draw_zone(zone, bot, whole_zone=True)
        legend = [(" ↑", "bold"), (" bot  ", "faint"), ("×", "bad"), (" target  ", "faint")]
        legend += [("◇", "info"), (" destination  ", "faint"), ("†", "bad"), (" dead  ", "faint")]
        pointer = self._view.map_view.pointer
        if pointer:
            legend += [("+", "accent"), (f" {pointer[0]:.0f}, {pointer[1]:.0f}", "muted")]
        below.line(0, legend)
        table_view.draw_latest_orders(below.view(0, 1), self._host.model)
        return Attention(visible=mapped[:12], mapped=mapped)

    def _draw_zone(self, surface: Surface, bot: Bot, whole_zone: bool) -> tuple[str, ...]:
        """Returns the bots worth polling for it."""
        here, zone, field = bot.position, bot.zone, surface.view(0, 1)
        if not here:
            surface.rule(0, "Map")
            field.message(f"The position of {bot.name} is not known.")
            return ()
        everyone = self._host.model.bots
        keys = self._view.bot_rows.keys if whole_zone else everyone
        bots = {key: b for key in keys if (b := everyone[key]).zone == zone and not b.missing}
        reach = float("inf") if whole_zone else min(NEARBY_YARDS, 2.5 * field.height)
        places = [
            (p.x, p.y) for b in bots.values() if (p := b.position) and p.distance(here) < reach
        ]
        self._view.map_view.frame(field, [(here.x, here.y), *places])
        chosen = {bot.name, *(bots[key].name for key in self._view.bot_rows.marked if key in bots)}
        self._view.map_view.draw(field, list(bots.values()), chosen, self._map_clicked)
        scale = f"{self._view.map_view.scale * field.width:.0f} yd wide"
        surface.rule(
            0, zone, f"{wording.count(len(bots))} · north up · {scale}" if whole_zone else scale
        )
        marked_first = sorted(bots, key=lambda key: key not in self._view.bot_rows.marked)
        return tuple(marked_first[:MOST_LABELLED])

    def _map_clicked(self, place: Place, bot: Bot | None) -> None:
        if bot and bot.key in self._view.bot_rows.keys:
            self._view.bot_rows.select(bot.key)
        elif self._view.showing != "map":
            self._host.shell.run_line("view map")
        elif self._view.map_view.pointer == place:
            self._host.shell.run_line("send-here")
        else:
            self._view.map_view.pointer = place

    def _draw_detail(self, surface: Surface, bot: Bot) -> Attention:
        page = detail_view.PAGES[self._view.page]
        surface.view(0, 0, None, 1).tint("surface")
        x = surface.line(0, [(f" {bot.name} ", "bold")])
        for name in detail_view.PAGES:
            end = surface.put(
                x, 0, f" {name}", "bold accent" if name == self._view.page else "muted"
            )
            surface.view(x, 0, end - x, 1).on_click(f"page {name}")
            x = end + (surface.width > 76)
        read = wording.age(self._host.now - bot.read_at(page.queries[0]))
        searched = f"/{self._view.page_filter}  " if self._view.page_filter else ""
        surface.rule(1, note=f"{searched}read {read} ago" if read else searched)
        text = surface.view(1, 2)
        lines = detail_view.page_lines(
            page, bot, self._host.now, text.width - 2, self._host.model.record.stock
        )
        if self._view.page_filter:
            lines = [line for line in lines if matches(_plain(line), self._view.page_filter)]
        self._view.page_top = max(min(self._view.page_top, len(lines) - text.height), 0)
        for y, line in enumerate(lines[self._view.page_top : self._view.page_top + text.height]):
            text.line(y, line)
        if not lines:
            text.message("Nothing here matches. Escape clears the search.")
        draw_scrollbar(text, self._view.page_top, len(lines))
        text.on_scroll(self._scroll_page)
        return Attention(details=tuple(query for query in page.queries if query != "values"))

    def _scroll_page(self, step: int) -> None:
        self._view.page_top += step * WHEEL_ROWS


def _plain(line: Sequence[Span]) -> str:
    return "".join(words for words, _ in line)
