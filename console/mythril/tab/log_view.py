"""The game's log beside the picture, newest at the bottom."""

import functools
from collections.abc import Iterator, Reversible
from itertools import islice

from console.mythril.conversation import Entry
from console.mythril.protocol import is_echo
from widgets.surface import Span, Surface, wrap

KINDS: dict[str, tuple[str, str, str]] = {
    "sent": ("›", "accent", "a command that was sent"),
    "reply": ("·", "muted", "what the game said"),
    "refusal": ("✗", "warn", "the game refused a command"),
    "stderr": ("!", "faint", "a line on the game's stderr"),
    "trouble": ("✗", "bad", "a stall, a crash or a bad screenshot"),
    "start": ("•", "faint", "the game started or ended"),
    "passed": ("✓", "good", "a check passed"),
    "missed": ("✗", "bad", "a check failed"),
    "agent": ("◆", "info", "the agent's words"),
    "feedback": ("◇", "text", "your words to the agent"),
}
"""Each kind of entry's mark, style and meaning."""
_SHORTER = {"CLICK_BUTTON ": "click ", "CLICK_COORDS ": "click "}
WHEEL_LINES = 3


@functools.lru_cache(maxsize=128)
def _lines_of(entry: Entry, width: int) -> list[list[Span]]:
    mark, style, _ = KINDS[entry.kind]
    text = entry.text
    if entry.kind == "sent" and text[:13] in _SHORTER:
        text = _SHORTER[text[:13]] + text[13:]
    lines = wrap(text, width - 2, style)
    return [[(f"{' ' if at else mark} ", style), *line] for at, line in enumerate(lines)]


class LogView:
    def __init__(self) -> None:
        self.filter = ""
        self.wide = False
        self.back = 0
        """How many lines up from the newest it is scrolled."""
        self.page = 1
        self.picked = -1
        """The frame of the line that was picked last."""

    @property
    def changed(self) -> bool:
        return bool(self.filter or self.wide or self.back)

    def reset(self) -> None:
        self.filter, self.wide, self.back = "", False, 0

    def scroll(self, lines: int) -> None:
        self.back = max(self.back - lines, 0)

    def draw(self, surface: Surface, log: Reversible[Entry], *, picking: bool = False) -> None:
        body = surface.view(1, 1)
        self.page = max(body.height, 1)
        if picking:
            self._scroll_to_picked(log, body.width)
        newest = list(islice(self._newest_first(log, body.width), self.back + body.height))
        self.back = max(min(self.back, len(newest) - body.height), 0)
        for y, (entry, line) in enumerate(reversed(newest[self.back :])):
            picked = picking and entry.seq == self.picked
            body.line(y, [(text, "reverse text") for text, _ in line] if picked else line)
            if entry.kind == "reply" and not is_echo(entry.text):
                body.view(0, y, None, 1).on_click(f"log-lines {entry.seq}")
        notes = [f"/{self.filter}" if self.filter else "", f"↓{self.back}" if self.back else ""]
        surface.rule(0, "Log", " ".join(notes).strip())
        surface.on_scroll(lambda step: self.scroll(step * WHEEL_LINES))

    def _scroll_to_picked(self, log: Reversible[Entry], width: int) -> None:
        lines = enumerate(self._newest_first(log, width))
        if rows := [at for at, (entry, _) in lines if entry.seq == self.picked]:
            self.back = max(min(self.back, rows[0]), rows[-1] + 1 - self.page)

    def _newest_first(
        self, log: Reversible[Entry], width: int
    ) -> Iterator[tuple[Entry, list[Span]]]:
        wanted = self.filter.casefold()
        for entry in reversed(log):
            if wanted in entry.text.casefold():
                yield from ((entry, line) for line in reversed(_lines_of(entry, width)))
