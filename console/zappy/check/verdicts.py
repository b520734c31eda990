"""How a rule ends other than by passing, and which of several failures gets the blame."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from console.zappy.model import Finding


class RuleEnded(Exception):
    result = ""
    cause = ""
    kind = ""
    symptom: tuple[str, ...] = ()
    """What went wrong, whichever player met it. Failures with one symptom are blamed once."""
    reproduction: tuple[str, ...] = ()
    """Lines that show it from a fresh start, to be printed whole in place of the exchange."""


class Fail(RuleEnded):
    result = "fail"
    kind = "wrong"

    def __init__(self, expected: str, seen: object) -> None:
        super().__init__(f"expected {expected}; saw {seen}")
        self.expected, self.seen = expected, str(seen)
        self.symptom = (self.expected, self.seen)


class Flaw(Fail):
    """A failure that the check reads past, so that it is the cause of no other."""

    kind = "flaw"


class Doubtful(Fail):
    """A failure that chance or a busy machine could explain. It stands if every try repeats it."""


class Lost(RuleEnded):
    """The server could not be reached, or went down."""

    result = "fail"
    kind = "down"

    def __init__(self, what: str, *symptom: str) -> None:
        super().__init__(what)
        self.symptom = symptom or (what,)


class Silence(Fail):
    """No reply came, or the connection closed."""

    kind = ""


class Warn(Fail):
    """Clients can live with it, or the reference server does it too."""

    result = "warn"


class Skip(RuleEnded):
    """The rule does not apply to this run, through no fault of the program under test."""

    result = "skip"


class Unjudged(RuleEnded):
    """The rule applies, but what was seen cannot decide it. That is neither a pass nor a fault."""

    result = "skip"


class Blocked(RuleEnded):
    """The rule could not be tried, because of what the program under test did.

    That fails the run. `cause` is the rule that reports the reason, where that is known.
    """

    result = "fail"

    def __init__(self, why: str, cause: str = "") -> None:
        super().__init__(f"could not be tried: {why}")
        self.why, self.cause, self.symptom = why, cause, (why,)


class Starved(Blocked):
    """One of the check's own players starved, so what happened proves nothing."""

    def __init__(self, name: str, then: Exception | None = None) -> None:
        also = f" ({then})" if isinstance(then, Fail) else ""
        super().__init__(f"player {name} starved{also}")
        self.symptom = ("starved", *(then.symptom if isinstance(then, Fail) else ()))


class Judged(NamedTuple):
    """A finding, with what the run needs to know of it and the reader does not."""

    finding: Finding
    seconds: float = 0.0
    symptom: tuple[str, ...] = ()
    applies: bool = True
    kind: str = ""
    """Of a failure: `wrong` for an answer, `flaw` for one that is read past, `down`, or nothing."""
    is_reproduction: bool = False

    @classmethod
    def of(cls, rule: str, ending: str | RuleEnded, exchange: tuple[str, ...] = ()) -> Self:
        """From what a rule returned or raised."""
        if isinstance(ending, str):
            return cls(Finding(rule, "pass", ending, exchange))
        lines = ending.reproduction or exchange
        return cls(
            Finding(rule, ending.result, str(ending), lines, ending.cause),
            symptom=ending.symptom,
            applies=not isinstance(ending, Skip),
            kind=ending.kind,
            is_reproduction=bool(ending.reproduction),
        )


class Blame:
    """Takes findings in order, and turns a failure that follows from another into a skip."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}
        """For each rule so far, the failed rule behind it, or nothing."""
        self._kinds: dict[str, str] = {}
        self._first_with: dict[tuple[str, ...], str] = {}

    def foresee(self, judged: Judged) -> None:
        """Take in a later rule's finding, which an earlier one names as its cause."""
        if judged.finding.result == "fail" and not judged.finding.cause:
            self._causes[judged.finding.rule] = judged.finding.rule

    def settle(self, judged: Judged, needs: Iterable[str]) -> Finding:
        finding = judged.finding
        failed = finding.result == "fail"
        cause = self._cause_of(judged, needs) if failed else ""
        self._causes[finding.rule] = (
            (cause or finding.rule) if failed and judged.kind != "flaw" else ""
        )
        self._kinds[finding.rule] = judged.kind
        if cause:
            detail = f"not judged, since {cause} failed: {finding.detail}"
            return finding._replace(result="skip", detail=detail, cause=cause)
        if failed and judged.symptom:
            self._first_with[judged.symptom] = finding.rule
        return finding._replace(cause="")

    def _cause_of(self, judged: Judged, needs: Iterable[str]) -> str:
        if cause := self._causes.get(judged.finding.cause):
            return cause
        for rule in needs:
            # A crash explains no wrong answer, nor a wrong answer a crash.
            if self._causes.get(rule) == rule and judged.kind in ("", self._kinds.get(rule)):
                return rule
        return self._first_with.get(judged.symptom, "")
