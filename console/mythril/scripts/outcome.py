"""How a step went, and what the steps and the runs of a script add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from console.errors import LinkError
from console.grammar import counted
from console.headless.junit import Case, Verdict
from console.headless.results import INTERRUPTED
from console.mythril.connection import GameLost
from console.mythril.pictures import Box
from console.mythril.scripts.steps import Restart, Step
from console.mythril.text.labels import Label

START, END = Restart("START"), Restart("END")
"""The two halves of a restart, around a script. Each is reported like a step if it fails."""


@dataclass
class Outcome:
    step: Step
    number: int
    lines: Sequence[str] = ()
    error: str = ""
    skipped: bool = False
    """The step was not run, and `error` says why."""
    remark: str = ""
    """What a check that passed found."""
    seconds: float = 0
    picture: bytes | None = None
    text: Sequence[Label] | None = None
    """The picture's labels, if it was read."""
    baseline: bytes | None = None
    difference: bytes | None = None
    percent: float | None = None
    regions: Sequence[Box] = ()
    """Where the picture differs from the baseline."""
    files: dict[str, Path] = field(default_factory=dict)
    """Where the `image` and the `difference` were saved."""
    lost: LinkError | None = None

    @property
    def mark(self) -> str:
        return "–" if self.skipped else "✗" if self.error else "✓"

    @property
    def is_step(self) -> bool:
        return self.step not in (START, END)

    def lose(self, error: LinkError) -> None:
        self.error, self.lost = str(error), error
        self.lines = error.lines if isinstance(error, GameLost) else ()

    def as_json(self) -> dict[str, object]:
        known = {
            "error": self.error or None,
            "skipped": self.skipped or None,
            "changed": self.percent,
            "text": None if self.text is None else [label.as_json() for label in self.text],
            "stderr": list(self.lost.stderr) if isinstance(self.lost, GameLost) else None,
        }
        return {
            "action": self.step.action,
            "ok": not self.error,
            "lines": list(self.lines),
            **{key: str(path) for key, path in self.files.items()},
            **{key: value for key, value in known.items() if value is not None},
        }

    def in_words(self, total: int = 0) -> str:
        place = f"{self.number}/{total} " if total and self.is_step else ""
        title = f"{self.mark} {place}{self.step}"
        if self.skipped:
            return f"{title} (skipped)"
        # Why a game was lost is told in full elsewhere.
        why = self.error.partition("\n")[0].removesuffix("; its stderr ended:") or self.remark
        details = [line for line in self.lines if not why.startswith(line)]
        details += [why] if why else []
        details += [f"saved {path}" for path in self.files.values()]
        return "\n    ".join([title, *details])


@dataclass
class Attempt:
    """One run of a script."""

    passed: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """Why each step that failed did, by the step's name."""
    skipped: int = 0
    lost: bool = False
    crashed: bool = False
    interrupted: bool = True
    log: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def problem(self) -> str:
        """Why the run failed, or nothing."""
        errors = [f"{name}: {why}" for name, why in self.errors.items()]
        return "\n".join([*errors, INTERRUPTED] if self.interrupted else errors)

    def add(self, outcome: Outcome) -> None:
        name = f"step {outcome.number}, {outcome.step}" if outcome.is_step else str(outcome.step)
        if outcome.skipped:
            self.skipped += 1
        elif outcome.error:
            self.errors[name] = outcome.error
        else:
            self.passed.append(name)
        self.lost |= bool(outcome.lost)
        self.crashed |= isinstance(outcome.lost, GameLost) and outcome.lost.crashed


@dataclass
class Script:
    name: str
    path: Path
    steps: Sequence[Step]
    attempts: list[Attempt] = field(default_factory=list)
    must_be_steady: bool = False
    """Every run has to pass, and not only the last."""

    @property
    def verdict(self) -> str:
        if not self.attempts:
            return "skipped"
        if self.deciding.problem:
            return "failed"
        return "flaky" if any(attempt.problem for attempt in self.attempts) else "passed"

    @property
    def deciding(self) -> Attempt:
        """The run that gives the verdict."""
        failed = [each for each in self.attempts if each.problem and self.must_be_steady]
        return max(failed, key=lambda each: each.lost, default=self.attempts[-1])

    def unsteady_steps(self) -> list[str]:
        """A sentence for each step that failed in one run and not in another."""
        passed = {name for attempt in self.attempts for name in attempt.passed}
        failed = Counter(name for each in self.attempts for name in each.errors)
        clean = sum(not attempt.problem for attempt in self.attempts)
        return [
            f"{name} is unsteady: it failed in {count} of {counted(len(self.attempts), 'run')}"
            for name, count in failed.items()
            if name in passed or clean
        ]

    def as_case(self) -> Case:
        deciding = self.deciding
        verdict: Verdict = "passed"
        if deciding.problem:
            verdict = "error" if deciding.lost or deciding.interrupted else "failure"
        others = (each.problem for each in self.attempts if each is not deciding)
        return Case(
            self.name,
            verdict,
            "\n".join([deciding.problem, *self.unsteady_steps()]) if deciding.problem else "",
            sum(attempt.seconds for attempt in self.attempts),
            "\n".join(deciding.log),
            earlier_failures=list(filter(None, others)),
        )
