"""Modal dialogs. Each one's result is None, or false, when it is dismissed with Escape."""

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.style import Style
from textual.widgets import Button, Input, Label, Static

from themes.styles import css_word
from widgets.canvas import Canvas
from widgets.fields import Field, Item
from widgets.rows import Move, RowList
from widgets.safe import masked, safe, safe_lines
from widgets.surface import Spans, Surface, styled

Result = TypeVar("Result")
MAX_LIST_ROWS = 24
ROWS_AROUND_LIST = 7


def _content(spans: Spans) -> Content:
    """Spans, styled as on a surface, as Textual's own text."""
    pieces = []
    for text, style in styled(spans):
        words = map(css_word, style.split())
        pieces.append((safe_lines(text), " ".join(words)))
    return Content.assemble(*pieces)


class _PasswordMask(Highlighter):
    def highlight(self, text: Text) -> None:
        text.plain = masked(text.plain)


class Dialog(ModalScreen[Result | None]):
    BINDINGS = [Binding("escape", "finish")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 55%; }
    Dialog > Vertical {
        width: 72; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: $surface; border: round $role-accent;
        border-title-style: bold; border-subtitle-color: $role-muted;
    }
    Dialog VerticalScroll {
        height: auto; max-height: 70vh; background: $surface;
        scrollbar-size-vertical: 1; scrollbar-background: $surface; scrollbar-color: $role-line;
    }
    Dialog Horizontal { height: auto; }
    Dialog Input, Dialog Input:focus { width: 1fr; background: $panel; }
    Dialog Input:focus { background: $role-cursor; }
    Dialog .buttons { align-horizontal: right; margin-top: 1; }
    Dialog Button { margin-left: 2; min-width: 10; }
    """
    SCOPED_CSS = False

    def __init__(self, title: str) -> None:
        super().__init__()
        self.ready = asyncio.Event()
        """Set once keys would reach the right place."""
        self._heading = title

    def on_screen_resume(self) -> None:
        self.call_later(self.ready.set)

    def on_unmount(self) -> None:
        self.ready.set()

    def _frame(self, keys: str) -> Vertical:
        frame = Vertical()
        frame.border_title = Content(safe(self._heading))
        frame.border_subtitle = keys
        return frame

    def action_finish(self, result: Result | None = None) -> None:
        # A click can still arrive after a key has closed the dialog.
        if self.is_active:
            self.dismiss(result)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_finish()


class Confirm(Dialog[bool]):
    BINDINGS = [
        Binding("y,Y", "finish(True)"),
        Binding("n,N", "finish(False)"),
        Binding("left,right", "app.focus_next"),
    ]
    AUTO_FOCUS = "#no"

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self._question = question

    def compose(self) -> ComposeResult:
        with self._frame("y yes · n no"):
            with VerticalScroll(can_focus=False):
                yield Static(_content(self._question))
            with Horizontal(classes="buttons"):
                yield Button("Yes", id="yes", compact=True)
                yield Button("No", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_finish(event.button.id == "yes")


class Form(Dialog[dict[str, str]]):
    """Labelled boxes of text. `check` returns what is wrong with them, which keeps it open."""

    BINDINGS = [Binding("down", "app.focus_next"), Binding("up", "app.focus_previous")]
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Form Label { color: $role-muted; margin-right: 2; }
    Form #intro { margin-bottom: 1; }
    Form #advice { margin-top: 1; min-height: 2; }
    """

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        intro: str,
        check: Callable[[dict[str, str]], str],
    ) -> None:
        super().__init__(title)
        self._fields, self._intro, self._check = fields, intro, check
        # It is kept, since news of the focus may come when the form has lost its children.
        self._advice = Static(id="advice")

    def compose(self) -> ComposeResult:
        width = max(len(field.label) for field in self._fields)
        with self._frame("enter accept · tab next · esc cancel"):
            if self._intro:
                yield Static(_content(self._intro), id="intro")
            for field in self._fields:
                with Horizontal():
                    yield Label(_content(field.label.ljust(width)))
                    yield Input(
                        safe(field.value),
                        safe(field.placeholder),
                        _PasswordMask(),
                        password=field.secret,
                        name=field.name,
                        compact=True,
                    )
            yield self._advice

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for field in self._fields:
            if field.name == event.widget.name:
                self._advice.update(_content([(field.help, "faint")]))

    def on_input_submitted(self) -> None:
        values = {
            box.name or "": box.value if box.password else box.value.strip()
            for box in self.query(Input)
        }
        if problem := self._check(values):
            self._advice.update(_content([(f"✗ {problem}", "bad")]))
        else:
            self.action_finish(values)


class Choose(Dialog[int]):
    """A list that typing narrows. The result is the chosen item's index."""

    BINDINGS = [
        Binding(move.replace("-", ""), f"move('{move}')")
        for move in ("up", "down", "page-up", "page-down")
    ]
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Choose { align-vertical: top; }
    Choose > Vertical { width: 90; margin-top: 2; }
    Choose Canvas { margin-top: 1; }
    """

    def __init__(self, title: str, items: Sequence[Item]) -> None:
        super().__init__(title)
        self._items = items
        self._matching = list(range(len(items)))
        self._rows = RowList()
        self._list = Canvas(self._draw_list)
        self._label_width = min(max((len(item.label) for item in items), default=0), 32) + 2
        self._key_width = max((len(item.key) + 2 for item in items if item.key), default=0)

    def compose(self) -> ComposeResult:
        with self._frame("↑↓ move · enter choose · esc cancel"):
            yield Input(placeholder="Type to narrow the list", compact=True)
            yield self._list

    def on_input_changed(self, event: Input.Changed) -> None:
        items, query = self._items, event.value.casefold()
        self._matching = [
            index
            for index, item in enumerate(items)
            if all(word in f"{item.label} {item.help}".casefold() for word in query.split())
        ]
        self._matching.sort(key=lambda index: query not in items[index].label.casefold())
        self._matching.sort(key=lambda index: not items[index].label.casefold().startswith(query))
        self._rows.cursor = 0
        self.on_resize()
        self._list.redraw()

    def on_resize(self) -> None:
        room = min(self.app.size.height - ROWS_AROUND_LIST, MAX_LIST_ROWS)
        self._list.styles.height = max(min(len(self._matching), room), 1)

    def action_move(self, move: Move) -> None:
        self._rows.cursor = self._rows.moved(move, len(self._matching))
        self._list.redraw()

    def on_input_submitted(self) -> None:
        if self._matching:
            self.action_finish(self._matching[min(self._rows.cursor, len(self._matching) - 1)])

    def on_canvas_pointed(self, message: Canvas.Pointed) -> None:
        message.stop()
        if callable(message.action):
            message.action()
        self._list.redraw()

    def _draw_list(self, surface: Surface) -> None:
        matching = self._matching

        def draw_row(row: Surface, place: int) -> None:
            label, about, key = self._items[matching[place]]
            lead = f"{label}  ".ljust(self._label_width)
            row.line(0, [lead, (key.ljust(self._key_width), "accent"), (about, "muted")])
            # A click takes the item that was drawn here, even if a key has changed the list since.
            row.on_click(lambda *_: self.action_finish(matching[place]))

        surface.tint("surface")
        self._rows.draw(surface, len(matching), draw_row)
        if not matching:
            surface.line(0, "Nothing matches.", "faint", x=1)


class Reader(Dialog[None]):
    """Scrolling text, which `/` searches."""

    BINDINGS = [
        Binding("q,question_mark,enter,f1", "finish"),
        Binding("j", "turn('scroll_down')"),
        Binding("k", "turn('scroll_up')"),
        Binding("space", "turn('page_down')"),
    ]
    AUTO_FOCUS = "VerticalScroll"
    DEFAULT_CSS = """
    Reader > Vertical { width: 104; height: 100%; max-height: 60; }
    Reader VerticalScroll { height: 1fr; max-height: 100%; }
    """
    KEYS = "↑↓ scroll · / search · esc close"

    def __init__(self, title: str, lay_out: Callable[[int], Sequence[Spans]]) -> None:
        """`lay_out` gives the lines for a width."""
        super().__init__(title)
        self._lay_out = lay_out
        self._lines: list[Content] = []
        self._query: str | None = None
        self._match = 0

    def compose(self) -> ComposeResult:
        with self._frame(self.KEYS), VerticalScroll():
            yield Static()

    def on_resize(self, event: events.Resize) -> None:
        self._lines = list(map(_content, self._lay_out(min(event.size.width, 104) - 6)))
        self._show()

    def on_key(self, event: events.Key) -> None:
        """While a search is typed, no letter is a command."""
        if self._query is None:
            if event.character != "/":
                return
            self._query = ""
        elif event.is_printable:
            self._query, self._match = f"{self._query}{event.character}", 0
        elif event.key == "enter":
            self._match += 1
        elif event.key in ("backspace", "escape"):
            self._query = self._query[:-1] if self._query and event.key == "backspace" else None
        else:
            return
        event.stop()
        self._show()

    async def action_turn(self, move: str) -> None:
        await self.query_one(VerticalScroll).run_action(move)

    def _show(self) -> None:
        lines, keys = list(self._lines), self.KEYS
        if self._query is not None:
            pattern = re.compile(re.escape(self._query), re.IGNORECASE)
            found = [
                y for y, line in enumerate(lines) if self._query and pattern.search(line.plain)
            ]
            count = "no match" if self._query else "type to search"
            if found:
                for y in found:
                    lines[y] = lines[y].highlight_regex(pattern, style=Style(reverse=True))
                at = self._match % len(found)
                count = f"{at + 1} of {len(found)}"
                self.query_one(VerticalScroll).scroll_to(y=found[at] - 2, animate=False)
            keys = f"/{safe(self._query)} · {count} · enter next · esc back"
        for frame in self.query(Vertical):
            frame.border_subtitle = Content(keys)
        for text in self.query(Static):
            text.update(Content("\n").join(lines))
