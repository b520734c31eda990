"""The one way that a command which judges something reaches its exit status."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Self

from console.errors import LinkError, QuarterdeckError
from console.headless.junit import Case, write_junit
from console.headless.session import warn
from console.output_files import JUNIT, clear_report

INTERRUPTED = "the run was interrupted"
WHOLE_RUN = "the whole run"
MOST_NAMED = 10


class Results:
    """What a run plans to judge, and what it has. Status 0 needs all of it seen and good.

    ```python
    with Results("zappy check", planned=rules, junit=args.junit) as results:
        await run_check(..., results.add)
    return results.status
    ```

    However the block ends, what was not reached is named on stderr, and the JUnit file is written
    with an `error` case unless the run was whole. An exception goes on to give its own status.
    """

    def __init__(self, suite: str, planned: Iterable[str] = (), junit: Path | None = None) -> None:
        self.properties: dict[str, str] = {}
        """Facts about the run, for the JUnit file."""
        self._suite, self._junit = suite, junit
        self._waiting = Counter(planned)
        self._cases: list[Case] = []
        self._left_out: list[Case] = []

    def plan(self, names: Iterable[str]) -> None:
        """Plan more, such as the bots that a listing has just shown."""
        self._waiting.update(names)

    def add(self, case: Case) -> None:
        """Judge something. A `skipped` case applied but could not be judged, which is no pass."""
        self._settle(case.name)
        self._cases.append(case)

    def leave_out(self, name: str, why: str) -> None:
        """Take out of the plan what does not apply, or what the user left out."""
        self._settle(name)
        self._left_out.append(Case(name, "skipped", why))

    @property
    def not_reached(self) -> list[str]:
        return list(self._waiting.elements())

    @property
    def status(self) -> int:
        """3 if a peer was lost; else 1 if anything failed or was not judged, or nothing was."""
        verdicts = {case.verdict for case in self._cases}
        if "error" in verdicts:
            return LinkError.exit_status
        return int(verdicts != {"passed"} or bool(self._waiting))

    def __enter__(self) -> Self:
        if self._junit:
            clear_report(self._junit, JUNIT)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        cases = [*self._cases, *(Case(name, "skipped", "not reached") for name in self.not_reached)]
        unseen = [case.name for case in cases if case.verdict == "skipped"]
        problem = f"not judged: {_listed(unseen)}" if unseen else ""
        problem = problem if cases or error else "nothing was judged"
        if problem:
            warn(problem)
        if error:
            problem = _cause(error)
        elif any(case.verdict in ("failure", "error") for case in cases):
            problem = ""
        # CI services show a file as green if its cases are only passed and skipped.
        if problem:
            cases.append(Case(WHOLE_RUN, "error", problem))
        if self._junit:
            write_junit(self._junit, self._suite, cases + self._left_out, self.properties)

    def _settle(self, name: str) -> None:
        self._waiting[name] -= 1
        if self._waiting[name] <= 0:
            del self._waiting[name]


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _cause(error: BaseException) -> str:
    if isinstance(error, QuarterdeckError):
        return str(error)
    return f"internal error: {error!r}" if isinstance(error, Exception) else INTERRUPTED
