"""Lays out the tab's views, and tells the poller what is in them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from console.playerbots.bot import Bot
from console.playerbots.poller import Attention
from console.playerbots.problems import REMEDIES
from console.playerbots.tab import detail_view, table_view, wording
from console.playerbots.tab.base import FleetPane, View
from console.playerbots.tab.filtered_rows import matches
from console.playerbots.tab.map_view import MOST_LABELLED, Place
from console.playerbots.tab.view_commands import VIEW_KEYS
from widgets.charts import bar
from widgets.rows import WHEEL_ROWS, draw_scrollbar
from widgets.surface import Span, Surface, width_of

# With this many rows left under the table, a map and the selected bot are shown there.
ROOM_FOR_EXTRAS = 7
ROOM_FOR_CARD = 16
NEARBY_YARDS = 45
_OVERVIEW = detail_view.PAGES["overview"]
_VIEW_KEY = {view: key for key, view in VIEW_KEYS.items()}


class Scene(FleetPane):
    def draw(self, surface: Surface) -> None:
        bot = self.bot
        self._draw_views(surface)
        body = surface.view(0, 1)
        if scan := self.model.scan:
            body, progress = body.split_y(-1)
            tried, total, found = scan
            words = f" {tried:,} of {total:,} GUIDs, {found:,} found"
            done = bar(tried / max(total, 1), max(progress.width - 46, 4), "accent")
            progress.line(0, [(" Scanning ", "bold"), *done, (words, "muted")])
        attention = Attention()
        if self.showing == "orders":
            table_view.draw_orders(body, self.model.orders, self.order_rows, self.now)
        elif not bot:
            body.message(self._why_empty())
        elif self.showing == "map":
            attention = self._draw_map(body, bot)
        elif self.showing == "detail":
            attention = self._draw_detail(body, bot)
        elif self.showing == "strategies":
            title = [(f" {bot.name}", "bold"), (f"  {bot.description}  ", "muted")]
            body.line(0, [*title, (bot.role, wording.ROLE_COLOURS[bot.role])])
            if marked := len(self.listing.marked):
                body.line(0, f"changes go to {marked:,} marked ", "accent", "right")
            switches, latest = body.view(0, 1).split_y(-2)
            self.switches.draw(switches, bot, self.now)
            table_view.draw_latest_orders(latest, self.model.orders)
        else:
            attention = self._draw_table(body, bot)
        if self.shown:
            self.fleet.poller.attend(replace(attention, shown=True, selected=self.listing.selected))

    def _why_empty(self) -> str:
        if self.listing.filter:
            return f"No bot matches {self.listing.filter!r}. Escape clears the filter."
        if self.model.bots:
            return "No problems are known."
        if self.shared.mode != "live":
            return "No bot has been asked about yet."
        if not self.fleet.server:
            return "Opening the roster…"
        names = "" if self.model.stock else ":add NAME, paste a list of names, :import FILE, or "
        return (
            f"The server cannot list its bots. Fill the roster with {names}:scan 1 5000 for GUIDs."
        )

    def _draw_views(self, surface: Surface) -> None:
        model, x = self.model, 0
        counts = {"bots": len(model.bots), "problems": len(model.troubled)}
        for view in get_args(View):
            style = "bold accent on panel" if view == self.showing else "muted"
            back = " on panel" * (view == self.showing)
            before, key, after = view.partition(_VIEW_KEY[view])
            label = [(f" {before}", style), (key, f"underline {style}"), (f"{after} ", style)]
            if counts.get(view):
                label.append(
                    (f"{counts[view]:,} ", ("bad" if view == "problems" else "faint") + back)
                )
            end = surface.line(0, label, x=x)
            surface.view(x, 0, end - x, 1).on_click(f"view {view}")
            x = end
        facts = self._facts()
        while facts and width_of(facts) > surface.width - x - 1:
            facts.pop()
        surface.view(x, 0, surface.width - x - 1, 1).line(0, facts, align="right")

    def _facts(self) -> list[Span]:
        listing, poller = self.listing, self.fleet.poller
        slowed = poller.slowdown > 1
        polling = f"{'slowed to ' * slowed}{poller.rate:.0f} q/s" * (self.shared.mode == "live")
        facts = (
            (f"●{len(listing.marked):,}" * bool(listing.marked), "bold accent"),
            (f"/{listing.filter[:14]}" * bool(listing.filter), "info"),
            (f"by {listing.sort}" * (listing.sort != "roster"), "info"),
            (polling, "warn" if slowed else "faint"),
            (f"as {self.model.master}" * bool(self.model.master), "faint"),
        )
        return [(f"  {words}", style) for words, style in facts if words]

    def _draw_table(self, surface: Surface, bot: Bot) -> Attention:
        # The roster sets the height, so that nothing jumps as a filter's matches come and go.
        spare = surface.height - len(self.model.bots) - 1
        least = 0 if surface.height < 8 else 3 if surface.height < 30 else surface.height // 3
        if self.model.stock and least < ROOM_FOR_EXTRAS:
            least = 0
        table, below = surface.split_y(surface.height - max(spare, least))
        table_view.draw_bots(table, self.model, self.listing, self.now)
        attention = Attention(visible=self.listing.visible())
        if below.height < ROOM_FOR_EXTRAS or below.width < 60:
            table_view.draw_latest_orders(below, self.model.orders)
            return attention
        left, right = below.split_x(below.width * 45 // 100, 1)
        if len(self.model.bots) > MOST_LABELLED:
            self._draw_card(left, bot)
        else:
            attention = replace(attention, mapped=self._draw_chart(left, bot, whole_zone=False))
            tall = right.height >= ROOM_FOR_CARD
            card, right = right.split_y(right.height * 2 // 3 if tall else 3)
            self._draw_card(card, bot)
            attention = replace(attention, details=_OVERVIEW.queries * tall)
        table_view.draw_latest_orders(right, self.model.orders)
        return attention

    def _draw_card(self, surface: Surface, bot: Bot) -> None:
        if surface.height >= ROOM_FOR_EXTRAS:
            lines = detail_view.page_lines(_OVERVIEW, bot, self.now, surface.width - 2, False)
        elif bot.problems:
            lines = [table_view.troubles(bot), [(REMEDIES[bot.problems[0].kind], "muted")]]
        else:
            role = (f"  {bot.role}", wording.ROLE_COLOURS[bot.role])
            lines = [[(bot.description, "muted"), role]]
        surface.rule(0, [(bot.name, "bold accent")])
        for y, line in enumerate(lines[: surface.height - 1], 1):
            surface.line(y, line, x=1)
        surface.on_click("view detail")

    def _draw_map(self, surface: Surface, bot: Bot) -> Attention:
        chart, below = surface.split_y(-3)
        if bot.position and not self.chart.pointer:
            self.chart.pointer = (bot.position.x, bot.position.y)
        mapped = self._draw_chart(chart, bot, whole_zone=True)
        legend = [(" ↑", "bold"), (" bot  ", "faint"), ("×", "bad"), (" target  ", "faint")]
        legend += [("◇", "info"), (" destination  ", "faint"), ("†", "bad"), (" dead  ", "faint")]
        if pointer := self.chart.pointer:
            legend += [("+", "accent"), (f" {pointer[0]:.0f}, {pointer[1]:.0f}", "muted")]
        below.line(0, legend)
        table_view.draw_latest_orders(below.view(0, 1), self.model.orders)
        return Attention(visible=mapped[:12], mapped=mapped)

    def _draw_chart(self, surface: Surface, bot: Bot, whole_zone: bool) -> tuple[str, ...]:
        """Returns the bots worth polling for it."""
        here, zone, field = bot.position, bot.zone, surface.view(0, 1)
        if not here:
            surface.rule(0, "Map")
            field.message(f"The position of {bot.name} is not known.")
            return ()
        everyone = self.model.bots
        keys = self.listing.keys if whole_zone else everyone
        bots = {key: b for key in keys if (b := everyone[key]).zone == zone and not b.missing}
        reach = float("inf") if whole_zone else min(NEARBY_YARDS, 2.5 * field.height)
        places = [
            (p.x, p.y) for b in bots.values() if (p := b.position) and p.distance(here) < reach
        ]
        self.chart.frame(field, [(here.x, here.y), *places])
        chosen = {bot.name, *(bots[key].name for key in self.listing.marked if key in bots)}
        self.chart.draw(field, list(bots.values()), chosen, self._chart_clicked)
        scale = f"{self.chart.scale * field.width:.0f} yd wide"
        surface.rule(
            0, zone, f"{wording.count(len(bots))} · north up · {scale}" if whole_zone else scale
        )
        marked_first = sorted(bots, key=lambda key: key not in self.listing.marked)
        return tuple(marked_first[:MOST_LABELLED])

    def _chart_clicked(self, place: Place, bot: Bot | None) -> None:
        if bot and bot.name.casefold() in self.listing.keys:
            self.listing.select(bot.name.casefold())
        elif self.showing != "map":
            self.shell.run_line("view map")
        elif self.chart.pointer == place:
            self.shell.run_line("send-here")
        else:
            self.chart.pointer = place

    def _draw_detail(self, surface: Surface, bot: Bot) -> Attention:
        page = detail_view.PAGES[self.page]
        surface.view(0, 0, None, 1).tint("surface")
        x = surface.line(0, [(f" {bot.name} ", "bold")])
        for name in detail_view.PAGES:
            end = surface.put(x, 0, f" {name}", "bold accent" if name == self.page else "muted")
            surface.view(x, 0, end - x, 1).on_click(f"page {name}")
            x = end + (surface.width > 76)
        read = wording.age(self.now - bot.read_at(page.queries[0]))
        searched = f"/{self.page_filter}  " * bool(self.page_filter)
        surface.rule(1, note=searched + f"read {read} ago" * bool(read))
        text = surface.view(1, 2)
        lines = detail_view.page_lines(page, bot, self.now, text.width - 2, self.model.stock)
        if self.page_filter:
            lines = [line for line in lines if matches(_plain(line), self.page_filter)]
        self.page_top = max(min(self.page_top, len(lines) - text.height), 0)
        for y, line in enumerate(lines[self.page_top : self.page_top + text.height]):
            text.line(y, line)
        if not lines:
            text.message("Nothing here matches. Escape clears the search.")
        draw_scrollbar(text, self.page_top, len(lines))
        text.on_scroll(self._scroll_page)
        return Attention(details=tuple(query for query in page.queries if query != "values"))

    def _scroll_page(self, step: int) -> None:
        self.page_top += step * WHEEL_ROWS


def _plain(line: Sequence[Span]) -> str:
    return "".join(words for words, _ in line)
