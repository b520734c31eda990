"""A bot's combat and non-combat strategies as two lists of switches."""

from functools import partial

from console.playerbots.fleet.bot import Bot
from console.playerbots.orders import strategies
from console.playerbots.tab import wording
from widgets.rows import RowList
from widgets.surface import Span, Surface


class StrategyView:
    def __init__(self) -> None:
        self.engine = "co"
        self.rows = {"co": RowList(), "nc": RowList()}

    def names(self, bot: Bot, engine: str) -> list[str]:
        offered = strategies.choices(engine, bot.bot_class)
        return list(dict.fromkeys([*offered, *bot.active(engine), *bot.wanted.get(engine, ())]))

    def selected(self, bot: Bot) -> str:
        names = self.names(bot, self.engine)
        return names[min(self.rows[self.engine].cursor, len(names) - 1)]

    def draw(self, surface: Surface, bot: Bot, now: float) -> None:
        lists, footer = surface.split_y(-1)
        for engine, side in zip(self.rows, lists.split_x(lists.width // 2, 1), strict=True):
            seen = bot.lists.get(engine)
            note = f"seen {wording.age(now - seen[0])} ago" if seen else "not seen yet"
            title = (
                strategies.ENGINES[engine].capitalize(),
                "bold accent" if engine == self.engine else "bold muted",
            )
            side.rule(0, [title], note)
            names = self.names(bot, engine)
            draw_row = partial(_draw_switch, bot, engine, names)
            self.rows[engine].draw(
                side.view(0, 1), len(names), draw_row, partial(self._use, engine)
            )
            if engine != self.engine:
                side.view(0, 1).tint("background")
                side.view(0, 1, 1).fill("")
        name = self.selected(bot)
        footer.line(0, [(f" {name}  ", "bold"), (strategies.meaning(name), "muted")])

    def _use(self, engine: str, _: int) -> None:
        self.engine = engine


def is_on(bot: Bot, engine: str, name: str) -> bool:
    """As last seen, or as last ordered if that is newer."""
    seen_at = bot.lists[engine][0] if engine in bot.lists else -1
    wanted = bot.wanted.get(engine, {}).get(name)
    pending = any(order.fate != "no-effect" for order in bot.orders)
    ordered = wanted is not None and (seen_at <= bot.wanted_since or pending)
    return bool(wanted) if ordered else name in bot.active(engine)


def _draw_switch(bot: Bot, engine: str, names: list[str], row: Surface, index: int) -> None:
    name = names[index]
    active, wanted = name in bot.active(engine), bot.wanted.get(engine, {}).get(name)
    known = engine in bot.lists
    switch: Span = ("● ", "good") if active else ("○ " if known else "? ", "faint")
    spans = [switch, (f"{name:<16}", "" if active else "muted")]
    if wanted is not None and (wanted != active or not known):
        drifted = is_on(bot, engine, name) != wanted
        words = f"{'should be' if drifted else 'ordered'} {'on' if wanted else 'off'}"
        spans.append((words, "bad" if drifted else "info"))
    elif row.width > 50:
        spans.append((strategies.meaning(name), "faint"))
    row.line(0, spans)
