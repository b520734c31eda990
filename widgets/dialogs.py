"""Modal dialogs. Each one's result is None, or false, when it is dismissed with Escape."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, OptionList, Static

from themes.styles import css_word
from widgets.fields import Field, Item
from widgets.safe import safe, safe_lines
from widgets.surface import Spans, styled

Result = TypeVar("Result")
MAX_SHOWN_ITEMS = 200
MAX_LIST_ROWS = 24
ROWS_AROUND_LIST = 7


def _content(spans: Spans) -> Content:
    """Spans, styled as on a surface, as Textual's own text."""
    pieces = []
    for text, style in styled(spans):
        words = map(css_word, style.split())
        pieces.append((safe_lines(text), " ".join(words)))
    return Content.assemble(*pieces)


class Dialog(ModalScreen[Result | None]):
    BINDINGS = [Binding("escape", "finish")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 55%; }
    Dialog > Vertical {
        width: 72; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: $surface; border: round $role-accent;
        border-title-style: bold; border-subtitle-color: $role-muted;
    }
    Dialog VerticalScroll, Dialog OptionList {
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
        # Keys typed ahead can still arrive after the first has closed the dialog.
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
    """`check` returns what is wrong with the values, which keeps the form open, or nothing."""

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

    def compose(self) -> ComposeResult:
        width = max(len(field.label) for field in self._fields)
        with self._frame("enter accept · tab next · esc cancel"):
            if self._intro:
                yield Static(_content(self._intro), id="intro")
            for field in self._fields:
                with Horizontal():
                    yield Label(_content(field.label.ljust(width)))
                    yield Input(
                        safe(field.value), safe(field.placeholder), name=field.name, compact=True
                    )
            yield Static(id="advice")

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for field in self._fields:
            if field.name == event.widget.name:
                self.query_one("#advice", Static).update(_content([(field.help, "faint")]))

    def on_input_submitted(self) -> None:
        values = {box.name or "": box.value.strip() for box in self.query(Input)}
        if problem := self._check(values):
            self.query_one("#advice", Static).update(_content([(f"✗ {problem}", "bad")]))
        else:
            self.action_finish(values)


class Choose(Dialog[int]):
    """A list that typing narrows. The result is the chosen item's index."""

    BINDINGS = [
        Binding(key, f"move('{move}')")
        for key, move in (
            ("up", "cursor_up"),
            ("down", "cursor_down"),
            ("pageup", "page_up"),
            ("pagedown", "page_down"),
        )
    ]
    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Choose { align-vertical: top; }
    Choose > Vertical { width: 90; margin-top: 2; }
    Choose OptionList {
        margin-top: 1; max-height: 100vh; padding: 0; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, title: str, items: Sequence[Item]) -> None:
        super().__init__(title)
        self._items = items
        self._matching: list[int] = []
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with self._frame("↑↓ move · enter choose · esc cancel"):
            yield Input(placeholder="Type to narrow the list", compact=True)
            yield self._list

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value.casefold())

    def _narrow(self, query: str) -> None:
        items = self._items
        found = [
            index
            for index, item in enumerate(items)
            if all(word in f"{item.label} {item.help}".casefold() for word in query.split())
        ]
        found.sort(key=lambda index: not items[index].label.casefold().startswith(query))
        self._matching = found[:MAX_SHOWN_ITEMS]
        label_width = min(max((len(item.label) for item in items), default=0), 32) + 2
        key_width = max((len(item.key) + 2 for item in items if item.key), default=0)
        self._list.set_options(
            _content(
                [
                    (safe(f"{label}  ").ljust(label_width), "text"),
                    (key.ljust(key_width), "accent"),
                    (safe(help_text), "muted"),
                ]
            )
            for label, help_text, key in map(items.__getitem__, self._matching)
        )
        self._list.highlighted = 0 if found else None
        self.on_resize()

    def on_resize(self) -> None:
        room = min(self.app.size.height - ROWS_AROUND_LIST, MAX_LIST_ROWS)
        self._list.styles.height = max(min(len(self._matching), room), 1)

    async def action_move(self, move: str) -> None:
        await self._list.run_action(move)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _choose(self) -> None:
        if self._list.highlighted is not None:
            self.action_finish(self._matching[self._list.highlighted])


class Reader(Dialog[None]):
    """Scrolling text."""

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

    def __init__(self, title: str, lay_out: Callable[[int], Sequence[Spans]]) -> None:
        """`lay_out` gives the lines for a width."""
        super().__init__(title)
        self._lay_out = lay_out

    def compose(self) -> ComposeResult:
        with self._frame("↑↓ scroll · esc close"), VerticalScroll():
            yield Static()

    def on_resize(self, event: events.Resize) -> None:
        lines = self._lay_out(min(event.size.width, 104) - 6)
        for text in self.query(Static):
            text.update(Content("\n").join(map(_content, lines)))

    async def action_turn(self, move: str) -> None:
        await self.query_one(VerticalScroll).run_action(move)
