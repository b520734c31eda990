"""The report pages: a player's timing, and the check's findings."""

from collections import Counter

from console.zappy.model import CheckRun
from console.zappy.player.state import Player
from console.zappy.rules import COSTS
from widgets.charts import bar, duration
from widgets.rows import RowList
from widgets.surface import Surface

_RESULTS = {
    "pass": ("✓", "good"),
    "warn": ("!", "warn"),
    "fail": ("✗", "bad"),
    "skip": ("–", "faint"),
}


def draw_timing(surface: Surface, player: Player) -> None:
    table, queue = surface.view(1, 0, min(surface.width - 2, 100)).split_x(50, gap=2)
    clock = player.clock
    table.rule(0, "Time units a command", f"1 unit = {duration(clock.unit)}" if clock.unit else "")
    table.line(1, f"{'Command':<12}{'Nominal':>8}{'Mean':>8}{'Worst':>8}{'Count':>7}", "bold muted")
    for y, (verb, cost) in enumerate(COSTS.items(), 2):
        x = table.line(y, f"{verb:<12}{cost:>8}")
        if timing := clock.timings.get(verb):
            mean = timing.units / timing.count
            odd = abs(mean - cost) > max(2, cost / 4)
            row = f"{mean:>8.1f}{timing.worst:>8.1f}{timing.count:>7}{'  ! off' if odd else ''}"
            table.line(y, row, "warn" if odd else "good", x=x)
        else:
            table.line(y, f"{'–':>8}", "faint", x=x)
    unit = "set by the console" if clock.exact else "the median of the latest steps, over 7"
    note = f"The unit is {unit}. Commands that met a pause or a ritual, or failed, are left out."
    table.paragraph(len(COSTS) + 3, note, "faint")
    queue.rule(0, "Queue use")
    queue.line(1, "Ahead  Commands sent", "bold muted")
    most = max(*player.diagnostics.queue_use, 1)
    for ahead, count in enumerate(player.diagnostics.queue_use):
        share = bar(count / most, max(queue.width - 14, 0), "bad" if ahead == 10 else "info")
        queue.line(ahead + 2, [f"{ahead:>5}  ", *share, (f" {count}", "muted")])


def draw_check_run(surface: Surface, check_run: CheckRun, rows: RowList) -> None:
    surface = surface.view(1, 0, surface.width - 2)
    findings = check_run.findings
    counts = Counter(finding.result for finding in findings)
    tally = [
        (f"  {sign} {counts[result]} {result}", ink) for result, (sign, ink) in _RESULTS.items()
    ]
    state = (
        "Checking"
        if check_run.running
        else "Checked"
        if len(findings) == check_run.total
        else "Stopped"
    )
    progress = bar(len(findings) / max(check_run.total, 1), 14, "accent")
    surface.line(
        0, [(f"{state} ", "bold"), *progress, f" {len(findings)}/{check_run.total}", *tally]
    )
    if not findings:
        return
    rules, detail = surface.view(0, 1).split_x(26, gap=1)
    rules.rule(0, "Rules")

    def draw_rule(row: Surface, index: int) -> None:
        sign, ink = _RESULTS.get(findings[index].result, _RESULTS["skip"])
        row.line(0, [(f"{sign} ", f"bold {ink}"), findings[index].rule])

    rows.draw(rules.view(0, 1), len(findings), draw_rule)
    finding = findings[rows.cursor]
    ink = _RESULTS.get(finding.result, _RESULTS["skip"])[1]
    detail.rule(0, [(f"{finding.rule}: {finding.result}", f"bold {ink}")])
    y = detail.paragraph(1, finding.detail) + 1
    room = max(detail.height - y, 1)
    for row, line in enumerate(finding.exchange[-room:], y):
        detail.line(row, line, "text" if " → " in line[:16] else "muted")
