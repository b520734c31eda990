"""The differences between two transcripts.

Links are paired, and their deliberate requests aligned by what they ask. Replies are compared by
what they mean, once each id has been replaced by its number. What a server sent unasked is aligned
apart, since its place among the replies is a matter of timing.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from console.history.source import describe
from console.reenact.transcript import Exchange, Track, Transcript, request_line
from console.wire.frame import Frame

WINDOW = 100
"""How far ahead alignment looks. The whole of two long lists would take quadratic time."""
LATE_SECONDS = 0.5
HUNG_UP = "(the server closed the connection)"
NO_REPLY = "(no reply)"


class Side(NamedTuple):
    """What one recording has where the two are compared."""

    request: Frame | None
    said: Sequence[Frame]

    @property
    def last(self) -> Frame:
        frame = self.said[-1] if self.said else self.request
        assert frame
        return frame

    @property
    def text(self) -> str:
        return "\n".join(map(reply_text, self.said)) if self.said else NO_REPLY


class Row(NamedTuple):
    """One request, or one unasked message. A side is None if that recording lacks it."""

    system: str
    a: Side | None
    b: Side | None
    same: bool
    place: int
    """A frame of the first recording at about that moment."""

    @property
    def request(self) -> str | None:
        request = next((side.request for side in (self.a, self.b) if side), None)
        return request_line(request) if request else None

    def as_json(self) -> dict[str, object]:
        a, b = (side and side.text for side in (self.a, self.b))
        return {"system": self.system, "request": self.request, "a": a, "b": b}


def reply_text(frame: Frame) -> str:
    if frame.kind == "closed":
        return HUNG_UP
    if len(frame.data) > 256 or frame.dir == "note":
        described = describe(frame, None)
        if described.picture:
            return described.summary
    return f"{frame.meta.get('status', '')} {frame.text}".strip()


def aligned(a: Sequence[object], b: Sequence[object]) -> Iterator[tuple[int | None, int | None]]:
    """The indexes of equal items in pairs, and of each other item beside None."""
    i = j = 0
    while i < len(a) or j < len(b):
        if i < len(a) and j < len(b) and a[i] == b[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        matcher = SequenceMatcher(None, a[i : i + WINDOW], b[j : j + WINDOW], autojunk=False)
        blocks = matcher.get_matching_blocks()
        start_i, start_j = i, j
        # The second half of a window is aligned again, with more in view.
        for number, (at_a, at_b, size) in enumerate(blocks):
            if number and max(at_a, at_b) > WINDOW // 2:
                break
            yield from ((index, None) for index in range(i, start_i + at_a))
            yield from ((None, index) for index in range(j, start_j + at_b))
            i, j = start_i + at_a, start_j + at_b
            yield from ((i + step, j + step) for step in range(size))
            i, j = i + size, j + size


class _Reading:
    """One transcript, less the frames that are to be left out."""

    def __init__(self, transcript: Transcript, left_out: Collection[int]) -> None:
        self.transcript, self._left_out = transcript, left_out
        self._semantics = transcript.semantics

    def key(self, exchange: Exchange) -> object:
        return self._semantics.key(self.transcript.numbered(exchange.request))

    def counts(self, exchange: Exchange) -> bool:
        return exchange.request.seq not in self._left_out

    def deliberate(self, track: Track | None) -> list[Exchange]:
        exchanges = track.exchanges if track else ()
        return [each for each in exchanges if not each.is_poll and self.counts(each)]

    def meaning(self, frame: Frame, request: Frame | None) -> object:
        if frame.seq in self._left_out:
            return None
        if frame.kind == "closed":
            return HUNG_UP
        return self._semantics.meaning(self.transcript.numbered(frame), request)

    def meanings(self, exchange: Exchange) -> list[object]:
        found = (self.meaning(reply, exchange.request) for reply in exchange.replies)
        return [each for each in found if each is not None]

    def news(self, track: Track | None) -> list[tuple[Frame, object]]:
        found = ((frame, self.meaning(frame, None)) for frame in (track.news if track else ()))
        return [(frame, repr(meaning)) for frame, meaning in found if meaning is not None]

    def settled_polls(self, track: Track) -> dict[Exchange | None, dict[object, Exchange]]:
        """After each deliberate request, the last of each poll that overlapped no such request."""
        found: dict[Exchange | None, dict[object, Exchange]] = {}
        before: Exchange | None = None
        for exchange in track.exchanges:
            if not exchange.is_poll:
                polls, sent = found.get(before, {}), exchange.request.seq
                for key in [key for key, poll in polls.items() if poll.replies[-1].seq > sent]:
                    del polls[key]
                before = exchange
            elif exchange.replies and self.counts(exchange) and _is_after(exchange, before):
                found.setdefault(before, {})[self.key(exchange)] = exchange
        return found


def _is_after(poll: Exchange, before: Exchange | None) -> bool:
    return not before or bool(before.replies and before.replies[-1].seq < poll.request.seq)


class Comparison:
    """`rows()` compares two transcripts of one system."""

    def __init__(
        self,
        a: Transcript,
        b: Transcript,
        left_out: tuple[Collection[int], Collection[int]] = ((), ()),
    ) -> None:
        """`left_out` has the `seq` of each frame that does not count, in either."""
        self._a, self._b = _Reading(a, left_out[0]), _Reading(b, left_out[1])
        self._system = a.semantics.system
        self._alike_by_bytes = a.ids == b.ids and not any(left_out)

    def rows(self, pairs: Sequence[tuple[Track | None, Track | None]] = ()) -> Iterator[Row]:
        """In no order. The links are paired here, unless `pairs` says how."""
        for a, b in pairs or self._paired():
            yield from self._requests(a, b)
            yield from self._news(a, b)

    def _paired(self) -> Iterator[tuple[Track | None, Track | None]]:
        """Links that open with the same request pair off in order, and then so do the rest."""
        waiting = [list(reading.transcript.tracks) for reading in (self._a, self._b)]
        groupings: tuple[Callable[[_Reading, Track], object], ...] = (
            lambda reading, track: (track.kind, *map(reading.key, track.exchanges[:1])),
            lambda _, track: track.kind,
        )
        for group_of in groupings:
            groups: dict[object, list[Track]] = {}
            for track in reversed(waiting[1]):
                groups.setdefault(group_of(self._b, track), []).append(track)
            for track in list(waiting[0]):
                if others := groups.get(group_of(self._a, track)):
                    waiting[0].remove(track)
                    waiting[1].remove(others[-1])
                    yield track, others.pop()
        yield from zip_longest(waiting[0], ())
        yield from zip_longest((), waiting[1])

    def _requests(self, a: Track | None, b: Track | None) -> Iterator[Row]:
        ours, theirs = self._a.deliberate(a), self._b.deliberate(b)
        place = a.start.seq if a else b.start.seq if b else 0
        after: list[tuple[Exchange | None, Exchange | None]] = [(None, None)]
        for i, j in aligned(list(map(self._a.key, ours)), list(map(self._b.key, theirs))):
            pair = (None if i is None else ours[i], None if j is None else theirs[j])
            place = pair[0].request.seq if pair[0] else place
            yield self._row(*pair, place)
            if all(pair):
                after.append(pair)
        if a and b and self._a.transcript.semantics.polls_are_steady:
            polls_a, polls_b = self._a.settled_polls(a), self._b.settled_polls(b)
            for before_a, before_b in after:
                for key, poll in polls_a.get(before_a, {}).items():
                    if other := polls_b.get(before_b, {}).get(key):
                        yield self._row(poll, other, poll.request.seq)

    def _row(self, a: Exchange | None, b: Exchange | None, place: int) -> Row:
        same = bool(a and b and self._say_the_same(a, b))
        sides = (Side(each.request, each.replies) if each else None for each in (a, b))
        return Row(self._system, next(sides), next(sides), same, place)

    def _say_the_same(self, a: Exchange, b: Exchange) -> bool:
        if self._alike_by_bytes and _as_sent(a) == _as_sent(b):
            return True
        return self._a.meanings(a) == self._b.meanings(b)

    def _news(self, a: Track | None, b: Track | None) -> Iterator[Row]:
        ours, theirs = self._a.news(a), self._b.news(b)
        pairs = list(aligned([key for _, key in ours], [key for _, key in theirs]))
        place = a.start.seq if a else b.start.seq if b else 0
        # Past the last news that both have, one side may only have stopped listening sooner.
        tail = max((at + 1 for at, pair in enumerate(pairs) if None not in pair), default=0)
        one_sided = len({i is None for i, _ in pairs[tail:]}) == 1
        for at, (i, j) in enumerate(pairs):
            here, there = (None if i is None else ours[i][0]), (None if j is None else theirs[j][0])
            place = here.seq if here else place
            news, own, other = (here, a, b) if here else (there, b, a)
            if one_sided and at >= tail and news and own and other and _too_late(news, own, other):
                continue
            sides = (Side(None, [frame]) if frame else None for frame in (here, there))
            yield Row(self._system, next(sides), next(sides), bool(here and there), place)


def _as_sent(exchange: Exchange) -> list[tuple[object, bytes]]:
    return [(reply.meta.get("status"), reply.data) for reply in exchange.replies]


def _too_late(news: Frame, track: Track, other: Track) -> bool:
    """Whether `other` was left before this news, which followed the last request, was due."""
    if other.news and other.news[-1].kind == "closed":
        return False
    began, other_began = (
        next((x.request for x in reversed(each.exchanges) if not x.is_poll), each.start)
        for each in (track, other)
    )
    waited = other.last_t - other_began.t
    return news.seq > began.seq and waited < news.t - began.t + LATE_SECONDS
