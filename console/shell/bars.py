"""The lines around the panes: tabs and status above, keys below."""

from collections.abc import Mapping, Sequence

from console.shell.commands import Binding
from console.shell.dispatch import keys_label
from console.shell.pane import Status
from widgets.charts import duration
from widgets.surface import Span, Surface, width_of

BRAND = " QUARTERDECK "
BRAND_NEEDS = 110
_MARKS = {"good": "●", "info": "◆", "warn": "○", "bad": "✗"}
_ARROWS = ("left", "up", "down", "right")
_ALWAYS_SHOWN = ("connect", "command-line", "help", "quit")
COMMAND_LINE_NEEDS = 100


def status_spans(status: Status, room: int) -> list[Span]:
    """The target gives way first, then the word "connected", which the mark also says."""
    latency = "" if status.latency is None else f" {duration(status.latency)}"
    state = f" {status.state}"
    if status.state == "connected" and width_of(status.target + state + latency) + 2 > room:
        state = ""
    spare = max(room - 2 - width_of(state + latency), 7)
    target = status.target if len(status.target) <= spare else f"…{status.target[1 - spare :]}"
    mark = _MARKS[status.tone]
    return [(f"{mark} ", status.tone), (target, "text"), (state, status.tone), (latency, "muted")]


def draw_tabs(
    surface: Surface,
    titles: Mapping[str, str],
    active: str,
    failing: set[str],
    status: Status | None,
) -> None:
    surface.tint("surface")
    x = surface.put(0, 0, BRAND, "bold accent") if surface.width >= BRAND_NEEDS else 0
    for number, (name, title) in enumerate(titles.items(), 1):
        start = x
        label = f" {title}" if surface.width >= 72 or name == active else ""
        tail = "!" if name in failing else " "
        if name == active:
            x = surface.put(x, 0, f" {number}{label}{tail}", "bold reverse accent")
        else:
            x = surface.line(
                0, [(f" {number}", "accent"), (label, "muted"), (tail, "bold bad")], x=x
            )
        surface.view(start, 0, x - start).on_click(f"tab {name}")
    if status:
        right = surface.view(x + 1, 0, surface.width - x - 2)
        right.line(0, status_spans(status, right.width), align="right")
        right.on_click("connect")


def draw_keys(surface: Surface, working: Sequence[Binding]) -> None:
    """As many of the footer's commands as fit, and always the way to the rest, and out."""
    surface.tint("surface")
    by_word: dict[str, list[Binding]] = {}
    for binding in working:
        if binding.command.footer:
            by_word.setdefault(binding.command.footer, []).append(binding)
    if surface.width < COMMAND_LINE_NEEDS:
        by_word.pop("command", None)
    words = {each[0].command.name: word for word, each in by_word.items()}
    fixed = {words[name]: by_word[words[name]] for name in _ALWAYS_SHOWN if name in words}
    width = sum(width_of(_entry(word, bindings)) for word, bindings in fixed.items())
    left, right = surface.split_x(-width - 1)
    _draw_entries(left, {word: each for word, each in by_word.items() if word not in fixed})
    _draw_entries(right, fixed)


def _entry(word: str, bindings: Sequence[Binding]) -> list[Span]:
    first_keys = {binding.line: binding.key for binding in reversed(bindings)}
    keys = [binding.key for binding in bindings if binding.key in _ARROWS]
    keys = keys or [binding.key for binding in bindings if binding.key in first_keys.values()][:4]
    label = keys_label(keys)
    if bindings[0].command.name in _ALWAYS_SHOWN:
        label = label.replace("ctrl+", "^")
    return [(f" {label}", "bold accent"), (f" {word} ", "muted")]


def _draw_entries(surface: Surface, by_word: Mapping[str, Sequence[Binding]]) -> None:
    x = 0
    for word, bindings in by_word.items():
        entry = _entry(word, bindings)
        if x + width_of(entry) <= surface.width:
            start, x = x, surface.line(0, entry, x=x)
            surface.view(start, 0, x - start).on_click(bindings[0].line)
