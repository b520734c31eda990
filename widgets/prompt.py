"""The `:` line. It is not an `Input`, which lays the screen out again on every key."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual.geometry import Offset

from widgets.canvas import Canvas
from widgets.safe import masked
from widgets.surface import Surface, width_of

MAX_LENGTH = 4096
MAX_HISTORY = 200
_TO_END_OF_WORD = re.compile(r"\W*\w*")


class Choice(NamedTuple):
    line: str
    """The whole line once this completion is taken."""
    label: str
    help: str = ""


class Advice(NamedTuple):
    choices: list[Choice]
    help: str = ""
    """Shown while no choice has help of its own to show."""


def _word_length(text: str) -> int:
    """How far it is to the end of the first run of letters and digits."""
    match = _TO_END_OF_WORD.match(text)
    return match.end() if match else 0


class Prompt(Canvas):
    """Three rows: completions, one line of help, and the text being typed."""

    def __init__(
        self, advise: Callable[[str], Advice], show_cursor: Callable[[bool], None]
    ) -> None:
        """`show_cursor` turns on the terminal's own, for input methods and screen readers."""
        super().__init__()
        self._show_cursor = show_cursor
        self._cut_text = ""
        self.text = ""
        self._advise = advise
        self._advice = Advice([])
        self._cursor = 0
        self._chosen: int | None = None
        self._history: list[str] = []
        self._recalled = 0

    def open(self, text: str) -> None:
        self._recalled = len(self._history)
        self.display = True
        self._show_cursor(True)
        self._edit(text, "")

    def close(self, keep: bool) -> str:
        """Hide the line and return its text; `keep` adds it to the history."""
        self.display = False
        self._show_cursor(False)
        if keep and self.text.strip() and self._history[-1:] != [self.text]:
            self._history = [*self._history[-MAX_HISTORY:], self.text]
        return self.text

    def insert(self, text: str) -> None:
        if len(self.text) + len(text) > MAX_LENGTH:
            self._advice = Advice([], f"Not inserted: a line holds {MAX_LENGTH} characters.")
            self.redraw()
        else:
            self._edit(self.text[: self._cursor] + text, self.text[self._cursor :])

    def press(self, key: str) -> None:
        """Apply an editing key."""
        before, after = self.text[: self._cursor], self.text[self._cursor :]
        word_start = self._cursor - _word_length(before[::-1])
        word_end = self._cursor + _word_length(after)
        match key:
            case "backspace":
                self._edit(before[:-1], after)
            case "delete" | "ctrl+d":
                self._edit(before, after[1:])
            case "left" | "ctrl+b":
                self._move(self._cursor - 1)
            case "right" | "ctrl+f":
                self._move(self._cursor + 1)
            case "ctrl+left" | "alt+left" | "alt+b":
                self._move(word_start)
            case "ctrl+right" | "alt+right" | "alt+f":
                self._move(word_end)
            case "home" | "ctrl+a":
                self._move(0)
            case "end" | "ctrl+e":
                self._move(len(self.text))
            case "ctrl+u":
                self._cut(0)
            case "ctrl+k":
                self._cut(len(self.text))
            case "ctrl+w" | "alt+backspace" | "ctrl+backspace":
                self._cut(before.rstrip().rfind(" ") + 1)
            case "alt+d" | "ctrl+delete" | "alt+delete":
                self._cut(word_end)
            case "ctrl+y":
                self.insert(self._cut_text)
            case "up" | "ctrl+p":
                self._recall(-1)
            case "down" | "ctrl+n":
                self._recall(1)
            case "tab" | "shift+tab" if self._advice.choices:
                first, step = (0, 1) if key == "tab" else (-1, -1)
                self._choose(first if self._chosen is None else self._chosen + step)

    def _edit(self, before: str, after: str) -> None:
        self.text, self._cursor, self._chosen = before + after, len(before), None
        self._advice = self._advise(self.text)
        self.redraw()

    def _move(self, place: int) -> None:
        place = max(place, 0)
        self._edit(self.text[:place], self.text[place:])

    def _cut(self, place: int) -> None:
        """Remove what lies between the caret and `place`, and keep it for ctrl+y."""
        start, end = sorted((self._cursor, place))
        self._cut_text = self.text[start:end] or self._cut_text
        self._edit(self.text[:start], self.text[end:])

    def _recall(self, step: int) -> None:
        self._recalled = max(min(self._recalled + step, len(self._history)), 0)
        self._edit([*self._history, ""][self._recalled], "")

    def _choose(self, index: int) -> None:
        choices = self._advice.choices
        if len(choices) == 1:
            self._edit(choices[0].line, "")
        elif choices:
            self._chosen = index % len(choices)
            self.text = choices[self._chosen].line
            self._cursor = len(self.text)
            self.redraw()

    def _click(self, index: int, x: int, y: int) -> None:
        self._choose(index)

    def draw(self, surface: Surface) -> None:
        surface.view(0, 0, None, 2).tint("panel")
        surface.view(0, 2).tint("surface")
        choices = self._advice.choices
        self._draw_choices(surface.view(1, 0, surface.width - 2, 1))
        shown = choices[self._chosen or 0].help if choices and self.text else ""
        surface.line(1, shown or self._advice.help, "muted", x=1)
        text = masked(self.text)
        before, after = text[: self._cursor], text[self._cursor :] + " "
        surface.put(0, 2, ":", "bold accent")
        line = surface.view(1, 2)
        x = line.put(min(line.width - 2 - width_of(before), 0), 0, before)
        # Not reversed: a block cursor would reverse it back, and vanish.
        line.put(line.put(x, 0, after[0], "bold underline accent"), 0, after[1:])
        self.app.cursor_position = Offset(1 + x, self.app.size.height - 1)

    def _draw_choices(self, row: Surface) -> None:
        choices = self._advice.choices
        first = self._chosen or 0
        room = row.width - (width_of(choices[first].label) + 2 if choices else 0)
        while first and (room := room - width_of(choices[first - 1].label) - 2) > 0:
            first -= 1
        x = 0
        for index in range(first, len(choices)):
            style = "bold reverse accent" if index == self._chosen else "accent"
            start, x = x, row.line(0, choices[index].label, style, x=x) + 2
            row.view(start, 0, x - start, 1).on_click(partial(self._click, index))
            if x >= row.width:
                break
