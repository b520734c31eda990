"""How a rule ends other than by passing, and which of several failures gets the blame."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from console.zappy.model import Finding

ALSO = ". Also: "
"""Stands between the several things that one rule has found."""
_EXCHANGE_KEPT = 16
OTHERS_NAMED = 6


class RuleEnded(Exception):
    result = ""
    cause = ""
    kind = ""
    symptom: tuple[str, ...] = ()
    """What went wrong, whichever player met it. Failures with one symptom are blamed once."""
    exchange: tuple[str, ...] = ()
    reproduction: tuple[str, ...] = ()
    """Lines that show it from a fresh start, to be printed whole in place of the exchange."""


class Fail(RuleEnded):
    result = "fail"
    kind = "wrong"

    def __init__(self, expected: str, seen: object, cause: str = "") -> None:
        """`cause` is a rule whose failure would explain this one."""
        super().__init__(f"expected {expected}; saw {seen}")
        self.expected, self.seen, self.cause = expected, str(seen), cause
        self.symptom = (self.expected, self.seen)


class Flaw(Fail):
    """A failure that the check reads past, so that it is the cause of no other."""

    kind = "flaw"


class Proved(Fail):
    """A failure that no delay, crash or death could explain."""


class Doubtful(Fail):
    """A failure that chance or a busy machine could explain. It stands if every try repeats it."""


class Lost(RuleEnded):
    """The server could not be reached, or went down."""

    result = "fail"
    kind = "down"

    def __init__(self, what: str, *symptom: str) -> None:
        super().__init__(what)
        self.symptom = symptom or (what,)


class Struck(Lost):
    """The server went down at an unusual input, so another rule's crash does not explain it."""

    kind = "struck"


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

    def __init__(self, name: str, then: Exception | None = None, early: Fail | None = None) -> None:
        also = f" ({then})" if isinstance(then, Fail) else ""
        super().__init__(f"player {name} starved{also}", "starvation" if early else "")
        self.symptom = ("starved", *(then.symptom if isinstance(then, Fail) else ()))
        self.early = early
        """The server's fault, if the player died long before its food could run out."""


def joined(endings: Sequence[RuleEnded]) -> RuleEnded:
    """One verdict that names all of these, the gravest first."""
    distinct = {(e.result, e.expected if isinstance(e, Fail) else str(e)): e for e in endings}
    first, *others = sorted(distinct.values(), key=_gravity)
    if not others:
        return first
    unnamed = f", and {len(others) - OTHERS_NAMED} more" * (len(others) > OTHERS_NAMED)
    whole = RuleEnded(ALSO.join(map(str, (first, *others[:OTHERS_NAMED]))) + unnamed)
    vars(whole).update(vars(first))
    failures = [each for each in (first, *others) if each.result == "fail"]
    whole.result, whole.kind = first.result, first.kind
    whole.cause = first.cause if all(each.cause for each in failures) else ""
    whole.symptom = tuple(word for each in failures for word in each.symptom)
    return whole


def _gravity(ending: RuleEnded) -> tuple[bool, bool, bool, bool, bool]:
    return (
        ending.result != "fail",
        not isinstance(ending, Unjudged),
        ending.result == "skip",
        isinstance(ending, Blocked) or bool(ending.cause),
        ending.kind != "wrong",
    )


def condensed(transcript: Iterable[str]) -> tuple[str, ...]:
    runs = ((line, len(list(run))) for line, run in itertools.groupby(transcript))
    return tuple(f"{line} (×{n})" if n > 1 else line for line, n in runs)[-_EXCHANGE_KEPT:]


class Judged(NamedTuple):
    """A finding, with what the run needs to know of it and the reader does not."""

    finding: Finding
    seconds: float = 0.0
    symptom: tuple[str, ...] = ()
    applies: bool = True
    kind: str = ""
    """Of a failure: the `kind` of its `RuleEnded`."""
    is_reproduction: bool = False

    @classmethod
    def of(cls, rule: str, ending: str | RuleEnded, exchange: tuple[str, ...] = ()) -> Self:
        """From what a rule returned or raised."""
        if isinstance(ending, str):
            return cls(Finding(rule, "pass", ending, exchange))
        lines = ending.reproduction or ending.exchange or exchange
        return cls(
            Finding(rule, ending.result, str(ending), lines, ending.cause),
            symptom=ending.symptom,
            applies=not isinstance(ending, Skip),
            kind=ending.kind,
            is_reproduction=bool(ending.reproduction),
        )


class Reliance(NamedTuple):
    """The rules that a rule relies on."""

    needs: Sequence[str] = ()
    """Those whose faults can keep it from being tried, or bring the server down under it."""
    trusts: Sequence[str] = ()
    """Those whose faults can make a right answer look wrong to it."""


class Blame:
    """Takes findings in order, and turns a failure that follows from another into a skip."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}
        """For each rule so far that failed or was put down to another, the rule behind it."""
        self._kinds: dict[str, str] = {}
        self._first_with: dict[tuple[str, ...], str] = {}

    def foresee(self, judged: Judged) -> None:
        """Take in a later rule's finding, which an earlier one names as its cause."""
        if judged.finding.result == "fail" and not judged.finding.cause:
            self._causes[judged.finding.rule] = judged.finding.rule
            self._kinds[judged.finding.rule] = judged.kind

    def settle(self, judged: Judged, reliance: Reliance) -> Finding:
        finding = judged.finding
        if finding.result != "fail":
            return finding._replace(cause="")
        cause = self._cause_of(judged, reliance)
        self._causes[finding.rule], self._kinds[finding.rule] = cause or finding.rule, judged.kind
        if cause:
            detail = f"not judged, since {cause} failed: {finding.detail}"
            return finding._replace(result="skip", detail=detail, cause=cause)
        if judged.symptom:
            self._first_with[judged.symptom] = finding.rule
        return finding._replace(cause="")

    def _cause_of(self, judged: Judged, reliance: Reliance) -> str:
        named = judged.finding.cause
        if named in self._causes and (not judged.kind or self._kinds[named] in ("wrong", "flaw")):
            return self._causes[named]
        if cause := self._first_with.get(judged.symptom):
            return cause
        # A crash explains no wrong answer, nor a wrong answer a crash.
        rules, kinds = {
            "": ((*reliance.trusts, *reliance.needs), ("", "wrong", "down", "struck")),
            "down": ((*reliance.trusts, *reliance.needs), ("down", "struck")),
            "struck": ((), ()),
        }.get(judged.kind, (reliance.trusts, ("wrong",)))
        failed = (rule for rule in rules if self._causes.get(rule) == rule)
        return next((rule for rule in failed if self._kinds.get(rule) in kinds), "")
