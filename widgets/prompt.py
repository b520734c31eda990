"""The `:` line. It is not an `Input`, which lays the screen out again on every key."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from widgets.canvas import Canvas
from widgets.safe import masked
from widgets.surface import Surface, width_of

MAX_LENGTH = 4096
MAX_HISTORY = 200


class Choice(NamedTuple):
    line: str
    """The whole line once this completion is taken."""
    label: str
    help: str = ""


class Advice(NamedTuple):
    choices: list[Choice]
    help: str = ""
    """Shown while no choice has help of its own to show."""


class Prompt(Canvas):
    """Three rows: completions, one line of help, and the text being typed."""

    def __init__(self, advise: Callable[[str], Advice]) -> None:
        super().__init__()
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
        self._edit(text, "")

    def close(self, keep: bool) -> str:
        """Hide the line and return its text; `keep` adds it to the history."""
        self.display = False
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
        word_start = before.rstrip().rfind(" ") + 1
        match key:
            case "backspace":
                self._edit(before[:-1], after)
            case "delete" | "ctrl+d":
                self._edit(before, after[1:])
            case "left":
                self._edit(before[:-1], before[-1:] + after)
            case "right":
                self._edit(before + after[:1], after[1:])
            case "home" | "ctrl+a":
                self._edit("", self.text)
            case "end" | "ctrl+e":
                self._edit(self.text, "")
            case "ctrl+u":
                self._edit("", after)
            case "ctrl+k":
                self._edit(before, "")
            case "ctrl+w":
                self._edit(before[:word_start], after)
            case "up" | "down":
                self._recall(-1 if key == "up" else 1)
            case "tab" | "shift+tab" if self._advice.choices:
                first, step = (0, 1) if key == "tab" else (-1, -1)
                self._choose(first if self._chosen is None else self._chosen + step)

    def _edit(self, before: str, after: str) -> None:
        self.text, self._cursor, self._chosen = before + after, len(before), None
        self._advice = self._advise(self.text)
        self.redraw()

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
        line.put(line.put(x, 0, after[0], "reverse"), 0, after[1:])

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
