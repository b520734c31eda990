"""The filter language of `/` and `--filter`. A frame matches when every term does."""

import re
from collections.abc import Callable
from functools import cached_property

from console.commands import nearest
from console.errors import UsageError
from console.history.source import Source, describe
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark

MAX_LENGTH = 1000
FLAGS = {
    "error": "a refusal, failure or violation",
    "violation": "a breach of the protocol",
    "routine": "a heartbeat or poll that went well",
}
FIELDS = {
    "system": "one system, or several with commas",
    "dir": "tx (sent), rx (received) or note",
    "link": "a link's name, or its start",
    "kind": "a note's kind",
    "status": "an HTTP status, or its start: 4 is any 4xx",
    "slow": "a reply later than this: 200ms, 1.5s",
    "after": "later than this time in the stream",
    "before": "earlier than this time in the stream",
}
DIRECTIONS = ("tx", "rx", "note")
_TERM = re.compile(
    r"""(?P<negated>!|-(?=\D))?
    (?: "(?P<phrase>[^"]*)"(?!\S) | /(?P<regex>(?:\\.|[^/\\])+)/(?!\S) | (?P<word>\S+) )""",
    re.VERBOSE,
)
_DURATION = re.compile(r"(\d+(?:\.\d*)?|\.\d+)(ms|s|m)?")
_UNITS = {"ms": 0.001, "s": 1, "m": 60}
# A group that is nothing but one repeated item, itself repeated: (a+)+ can run for hours.
_RUNAWAY = re.compile(r"\((?:\?:)?(?:\\.|\[[^\]]*\]|[^()\\])[+*](?:(?:\\.|[^()\\])[?*])*\)[+*{]")
_NO_MARK = Mark()


class Subject:
    """A frame under test. The costly parts are worked out only if a term asks."""

    def __init__(self, frame: Frame, source: Source | None = None) -> None:
        self.frame = frame
        self._source = source

    @property
    def mark(self) -> Mark:
        return (self._source and self._source.mark(self.frame.seq)) or _NO_MARK

    @property
    def latency(self) -> float:
        return (self._source and self._source.latency(self.frame.seq)) or 0

    @cached_property
    def shown(self) -> str:
        """What the Wire tab says of it, beside its data."""
        frame, mark = self.frame, self.mark
        summary = (self._source.describe(frame) if self._source else describe(frame, None)).summary
        route = f"{frame.meta['method']} {frame.meta.get('path')}" if "method" in frame.meta else ""
        return "\n".join((summary, frame.link, frame.kind, route, mark.error, mark.violation))


Test = Callable[[Subject], object]


def _seconds(name: str, text: str, unit: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise UsageError(f"{name}: takes a time such as 200ms or 1.5s, not {text!r}")
    return float(match[1]) * _UNITS[match[2] or unit]


def _field(name: str, value: str) -> Test:
    values = tuple(value.split(","))
    if not all(values):
        raise UsageError(f"{name}: needs a value: {FIELDS[name]}")
    known = {"system": tuple(SYSTEMS), "dir": DIRECTIONS}.get(name)
    if known and (wrong := next((each for each in values if each not in known), None)):
        raise UsageError(f"{name}: is one of {', '.join(known)}, not {wrong!r}")
    match name:
        case "system" | "dir" | "kind":
            return lambda subject: getattr(subject.frame, name) in values
        case "link":
            return lambda subject: _names_link(values, subject.frame.link.lower())
        case "status":
            return lambda subject: str(subject.frame.meta.get("status", "")).startswith(values)
        case "slow":
            least = _seconds(name, value, "ms")
            return lambda subject: subject.latency > least
    moment = _seconds(name, value, "s")
    return lambda subject: (subject.frame.t >= moment) == (name == "after")


def _names_link(values: tuple[str, ...], link: str) -> bool:
    """`zappy-1` names one link and not `zappy-12`; `zappy` names them all."""
    return any(link == value if value[-1].isdigit() else link.startswith(value) for value in values)


def _search(pattern: str) -> Test:
    try:
        search = re.compile(pattern, re.IGNORECASE | re.MULTILINE).search
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"/{pattern}/ is not a regular expression: {error}") from None
    return lambda subject: search(subject.frame.text) or search(subject.shown)


def _word(word: str) -> Test:
    name, colon, value = word.lower().partition(":")
    if colon and name in FIELDS:
        return _field(name, value)
    if colon and value and name.isalpha() and (advice := nearest(name, FIELDS, cutoff=0.75)):
        raise UsageError(f'there is no field {name!r}{advice} To find this text, put it in "".')
    match word.lower():
        case "error":
            return lambda subject: subject.mark.error or subject.mark.violation
        case "violation":
            return lambda subject: subject.mark.violation
        case "routine":
            return lambda s: s.mark.routine and not (s.mark.error or s.mark.violation)
    return _search(re.escape(word))


class Filter:
    def __init__(self, text: str = "") -> None:
        self.text = text.strip()
        self._terms: list[tuple[Test, bool]] = []
        for term in _TERM.finditer(text):
            if term["regex"] and _RUNAWAY.search(term["regex"]):
                raise UsageError(f"/{term['regex']}/ repeats a repetition, which could take hours")
            if term["word"]:
                test = _word(term["word"])
            else:
                test = _search(term["regex"] or re.escape(term["phrase"]))
            # Fields are cheap, so they go before searches.
            cheap = term["word"] and term["word"].lower().partition(":")[0] in FIELDS | FLAGS
            self._terms.insert(0 if cheap else len(self._terms), (test, not term["negated"]))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def matches(self, frame: Frame, source: Source | None = None) -> bool:
        """`source` holds the frame's mark; with none, the frame has not been sent yet."""
        subject = Subject(frame, source)
        return all(bool(test(subject)) == wanted for test, wanted in self._terms)


def typed_filter(text: str) -> Filter:
    """A filter as a person gave it."""
    if len(text) > MAX_LENGTH:
        raise UsageError(f"a filter holds at most {MAX_LENGTH} characters")
    return Filter(text)
