"""The filter language of `/` and `--filter`. A frame matches when every term does."""

import math
import re
from collections.abc import Callable
from functools import cached_property

from console.discovery import load_plugins
from console.errors import UsageError
from console.history.source import Source, describe
from console.shell.commands import nearest
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark

MAX_LENGTH = 1000
MAX_REPEATS = 20_000
PATTERN_SECONDS = 0.1
"""The processor time that a regular expression may take on one text."""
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
_COUNTED = re.compile(r"(?<!\))\{\s*(\d+)")
_REPEATED_GROUP = re.compile(r"\)\s*(?:\+|\{\s*(\d+))")
_NO_MARK = Mark()


class SlowPattern(UsageError):
    """A regular expression ran out of time on a frame."""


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
        return "\n".join((summary, frame.link, frame.kind, route, mark.error, mark.shown))


Test = Callable[[Subject], object]


def seconds_of(name: str, text: str, unit: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise UsageError(f"{name} takes a time such as 200ms or 1.5s, not {text!r}")
    return float(match[1]) * _UNITS[match[2] or unit]


def _field(name: str, value: str) -> Test:
    values = tuple(value.split(","))
    if not all(values):
        raise UsageError(f"{name}: needs a value: {FIELDS[name]}")
    if name == "system" and not SYSTEMS.keys() >= set(values):
        load_plugins()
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
            least = seconds_of(f"{name}:", value, "ms")
            return lambda subject: subject.latency > least
    moment = seconds_of(f"{name}:", value, "s")
    return lambda subject: (subject.frame.t >= moment) == (name == "after")


def _names_link(values: tuple[str, ...], link: str) -> bool:
    """`zappy-1` names one link and not `zappy-12`; `zappy` names them all."""
    return any(link == value if value[-1].isdigit() else link.startswith(value) for value in values)


def _text(text: str) -> Test:
    search = re.compile(re.escape(text), re.IGNORECASE).search
    return lambda subject: search(subject.frame.text) or search(subject.shown)


def _pattern(pattern: str) -> Test:
    import regex  # Unlike `re`, it takes a timeout.

    # Compiling has no timeout, and writes each required repeat out in full.
    groups = math.prod(int(count or 1) + 1 for count in _REPEATED_GROUP.findall(pattern))
    if groups * max(map(int, ["1", *_COUNTED.findall(pattern)])) > MAX_REPEATS:
        raise UsageError(f"/{pattern}/ multiplies out to more than {MAX_REPEATS:,} repeats")
    try:
        search = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE).search
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise UsageError(f"/{pattern}/ is not a regular expression: {error}") from None

    def test(subject: Subject) -> object:
        try:
            found = search(subject.frame.text, timeout=PATTERN_SECONDS)
            return found or search(subject.shown, timeout=PATTERN_SECONDS)
        except (TimeoutError, MemoryError):
            where = f"a frame of {subject.frame.link} at {subject.frame.t:.3f} s"
            raise SlowPattern(
                f"/{pattern}/ took over {PATTERN_SECONDS:g} s on {where}; try a simpler pattern"
            ) from None

    return test


def _word(word: str) -> Test:
    name, colon, value = word.lower().partition(":")
    if colon and name in FIELDS:
        return _field(name, value)
    if colon and value and name.isalpha() and (advice := nearest(name, FIELDS, cutoff=0.75)):
        raise UsageError(f'there is no field {name!r}{advice} To find this text, put it in "".')
    match word.lower():
        case "error":
            return lambda subject: subject.mark.problem
        case "violation":
            return lambda subject: subject.mark.violation
        case "routine":
            return lambda s: s.mark.routine and not s.mark.problem
    return _text(word)


class Filter:
    """A parsed filter. It is false when it has no terms."""

    def __init__(self, text: str = "") -> None:
        self.text = text.strip()
        self._terms: list[tuple[Test, bool]] = []
        self.afterwards = ""
        """A term, if there is one, that asks what is known only once a frame has been sent."""
        for term in _TERM.finditer(text):
            if term["word"]:
                test = _word(term["word"])
            elif term["regex"]:
                test = _pattern(term["regex"])
            else:
                test = _text(term["phrase"])
            word = (term["word"] or "").lower()
            if word in FLAGS or word.startswith("slow:"):
                self.afterwards = word
            # Fields are cheap, so they go before searches.
            cheap = word.partition(":")[0] in FIELDS | FLAGS
            self._terms.insert(0 if cheap else len(self._terms), (test, not term["negated"]))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def matches(self, frame: Frame, source: Source | None = None) -> bool:
        """Whether a frame passes. `source` holds its mark; with none, it has not been sent yet.

        Raises `SlowPattern` when a regular expression runs out of time, so that nobody can tell.
        """
        subject = Subject(frame, source)
        return all(bool(test(subject)) == wanted for test, wanted in self._terms)


def typed_filter(text: str) -> Filter:
    """A filter as a person gave it."""
    if len(text) > MAX_LENGTH:
        raise UsageError(f"a filter holds at most {MAX_LENGTH} characters")
    return Filter(text)
