"""How a rule ends other than by passing, and which of several failures gets the blame."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from console.zappy.model import Finding


class Verdict(Exception):
    result = ""
    cause = ""


class Fail(Verdict):
    result = "fail"

    def __init__(self, expected: str, seen: object) -> None:
        super().__init__(f"expected {expected}; saw {seen}")


class Doubtful(Fail):
    """A failure that chance or a busy machine could explain. It stands if every try repeats it."""


class Silence(Fail):
    """No reply came, or the connection closed."""


class Warn(Fail):
    """Clients can live with it, or the reference server does it too."""

    result = "warn"


class Skip(Verdict):
    """The rule does not apply to this run, through no fault of the program under test."""

    result = "skip"


class Blocked(Verdict):
    """The rule could not be tried, because of what the program under test did.

    That fails the run. `cause` is the rule that reports the reason, where that is known.
    """

    result = "fail"

    def __init__(self, why: str, cause: str = "") -> None:
        super().__init__(f"could not be tried: {why}")
        self.why, self.cause = why, cause


class Starved(Blocked):
    """One of the check's own players starved, so what happened proves nothing."""

    def __init__(self, name: str, then: Exception | None = None) -> None:
        also = f" ({then})" if isinstance(then, Fail) else ""
        super().__init__(f"player {name} starved{also}")


class Judged(NamedTuple):
    """A finding before the blame is settled, with the seconds that its rule took."""

    finding: Finding
    seconds: float = 0.0


class Blame:
    """Takes findings in order, and turns a failure that follows from another into a skip."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}
        """For each rule so far, the failed rule behind it, or nothing."""
        self._details: dict[str, str] = {}

    def settle(self, finding: Finding, needs: Iterable[str]) -> Finding:
        cause = self._cause_of(finding, needs) if finding.result == "fail" else ""
        failed = finding.result == "fail"
        self._causes[finding.rule] = (cause or finding.rule) if failed else ""
        if cause:
            detail = f"not judged, since {cause} failed: {finding.detail}"
            return finding._replace(result="skip", detail=detail, cause=cause)
        if failed:
            self._details[_without_player(finding.detail)] = finding.rule
        return finding._replace(cause="")

    def _cause_of(self, finding: Finding, needs: Iterable[str]) -> str:
        if cause := self._causes.get(finding.cause):
            return cause
        if cause := next((rule for rule in needs if self._causes.get(rule) == rule), ""):
            return cause
        return self._details.get(_without_player(finding.detail), "")


def _without_player(detail: str) -> str:
    return re.sub(r" (from|player) [A-Z]\d*\b", "", detail)
