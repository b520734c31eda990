"""The choosing and printing of rules, for `zappy check` and `check-ai`."""

from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from console.errors import UsageError
from console.headless.junit import Case, Verdict
from console.headless.results import Results
from console.headless.session import Session, warn
from console.shell.commands import nearest
from console.zappy.check.verdicts import ALSO, Judged
from console.zappy.model import Finding

_EXCHANGE_SHOWN = 8
_VERDICTS: dict[str, Verdict] = {"fail": "failure", "skip": "skipped"}
_SKIPPED = "left out by --skip"


class Choice(NamedTuple):
    """The rules that `--only` and `--skip` leave to try, and those that `--skip` took out."""

    rules: list[str]
    skipped: list[str]
    by_name: bool


def choose(
    known: Collection[str],
    usual: Collection[str],
    only: Sequence[str] | None,
    skip: Sequence[str] | None,
) -> Choice:
    chosen = _matching(only, known) if only else list(usual)
    skipped = [name for name in _matching(skip or (), known) if name in chosen]
    rules = [name for name in chosen if name not in skipped]
    if not rules:
        raise UsageError("--skip leaves no rule to try")
    return Choice(rules, skipped, bool(only))


class Printer:
    """Plans the chosen rules in `results`, and prints each finding as it adds it there."""

    def __init__(self, choice: Choice, session: Session, results: Results) -> None:
        self._choice, self._session, self._results = choice, session, results
        self._width = max(map(len, choice.rules + choice.skipped))
        self._counts: Counter[str] = Counter()
        results.plan(choice.rules)
        for name in choice.skipped:
            results.leave_out(name, _SKIPPED)

    def show(self, judged: Judged) -> None:
        finding = judged.finding
        self._print(finding, 0 if judged.is_reproduction else _EXCHANGE_SHOWN)
        if judged.applies:
            output = "\n".join([f"{finding.result}: {finding.detail}", *finding.exchange])
            verdict = _VERDICTS.get(finding.result, "passed")
            self._results.add(Case(finding.rule, verdict, finding.detail, judged.seconds, output))
        else:
            self._results.leave_out(finding.rule, finding.detail)

    def sum_up(self, left_out: str = "") -> None:
        for name in self._choice.skipped:
            self._print(Finding(name, "skip", _SKIPPED))
        summary = ", ".join(f"{self._counts[r]} {r}" for r in ("pass", "warn", "fail", "skip"))
        self._session.emit(None, f"{summary}; {left_out}" if left_out else summary)
        if left_out:
            self._results.properties["left out"] = left_out
            if self._session.as_json:
                warn(left_out)

    def _print(self, finding: Finding, shown: int = _EXCHANGE_SHOWN) -> None:
        """Print a finding, and its last `shown` lines; 0 stands for all."""
        first, *others = finding.detail.split(ALSO)
        lines = [f"{finding.result:<4}  {finding.rule:<{self._width}}  {first}"]
        lines += [f"{'':<4}  {'also':>{self._width}}  {other}" for other in others]
        if finding.result in ("warn", "fail") or self._choice.by_name:
            lines += [f"        {line}" for line in finding.exchange[-shown:]]
        self._session.emit(finding._asdict(), "\n".join(lines))
        self._counts[finding.result] += 1


def _matching(patterns: Collection[str], known: Collection[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise UsageError(
                f"there is no rule {pattern!r}{nearest(pattern, known)}\n{' '.join(known)}"
            )
    return [name for name in known if any(fnmatchcase(name, pattern) for pattern in patterns)]
