"""Draws a script beside the picture: the one that grows by playing, or the one that is run."""

from collections.abc import Sequence

from console.mythril.scripts.steps import Check, ClickText, Compare, ExpectLog, Step
from console.mythril.tab.base import ScriptRun
from widgets.surface import Surface

_TONES = {"✓": "good", "✗": "bold bad", "–": "faint", "▸": "bold accent", " ": "muted"}


def short(step: Step) -> str:
    """A step in the few words that a narrow column has room for."""
    if isinstance(step, Compare):
        return "compare " + ("{2}×{3} at {0},{1}".format(*step.region) if step.region else "screen")
    action, _, subject = str(step).partition(" ")
    verb = "log" if isinstance(step, ExpectLog) else action.partition("_")[0].lower()
    unanswered = " (no effect)" if isinstance(step, ClickText) and not step.effect else ""
    return f"{'see' if verb == 'expect' else verb} {subject}{unanswered}"


def draw_draft(surface: Surface, steps: Sequence[Step], picked: int | None) -> None:
    title = [("Script", "bold muted" if picked is None else "bold text")]
    surface.rule(0, title, str(len(steps)))
    for row, at in _rows(surface, len(steps), len(steps) if picked is None else picked):
        mark, tone = ("?", "info") if isinstance(steps[at], Check) else ("›", "text")
        row.line(0, f"{mark} {short(steps[at])}", f"reverse {tone}" if at == picked else tone, x=1)
        row.on_click(f"script {at + 1}")


def draw_run(surface: Surface, run: ScriptRun, waiting: bool) -> None:
    """`waiting` says that the step after the last mark is being run, or is about to be."""
    marks, count = run.marks, len(run.steps)
    failed = marks.index("✗") if "✗" in marks else None
    done = len(marks) if failed is None else failed
    surface.rule(0, [(run.name, "bold info" if failed is None else "bold bad")], f"{done}/{count}")
    for row, at in _rows(surface, count, done):
        mark = marks[at] if at < len(marks) else "▸" if waiting and at == len(marks) else " "
        row.line(0, f"{mark} {short(run.steps[at])}", _TONES[mark], x=1)


def _rows(surface: Surface, count: int, around: int) -> list[tuple[Surface, int]]:
    """Each row below the title, with the index of its step. `around` stays in view."""
    height = surface.height - 1
    first = max(min(around - height // 2, count - height), 0)
    return [(surface.view(0, y + 1, None, 1), first + y) for y in range(min(height, count))]
