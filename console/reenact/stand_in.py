"""The server's side of one track, played to a live client. No I/O."""

import bisect
from collections.abc import Iterator
from functools import cached_property

from console.errors import QuarterdeckError
from console.reenact.semantics import Semantics
from console.reenact.transcript import Exchange, Track, request_line
from console.wire.frame import Frame

QUOTED = 300


class LeftRecording(QuarterdeckError):
    """The client did what the recording does not hold."""

    def __init__(self, frame: int, expected: str | None, got: str | None) -> None:
        self.facts = {"frame": frame, "expected": expected, "got": got}
        super().__init__(
            f"the client left the recording at frame {frame}\n"
            f"  recorded: {'(nothing more)' if expected is None else expected[:QUOTED]}\n"
            f"  client:   {'(it went away)' if got is None else got[:QUOTED]}"
        )


class StandIn:
    """Requests must come in their recorded order, but for polls, which may come more or less often.

    A poll that the client leaves out is never answered, and one that it adds gets the answer that
    the recording has nearest before that point.
    """

    def __init__(self, track: Track, semantics: Semantics) -> None:
        self.track, self._semantics = track, semantics
        self.position = 0
        """The number of the first exchange that has been neither asked nor passed over."""
        self._asked: set[Exchange] = set()
        self._released = 0
        self._required = [each.number for each in track.exchanges if self._is_required(each)]

    @property
    def next_required(self) -> Exchange | None:
        at = bisect.bisect_left(self._required, self.position)
        return self.track.exchanges[self._required[at]] if at < len(self._required) else None

    def opens_with(self, request: Frame) -> bool:
        first = self.next_required
        return bool(first and self._keys[first.number] == self._semantics.key(request))

    def take(self, request: Frame) -> tuple[Exchange, bool]:
        """The exchange that answers a request, and whether it is the next in the recording.

        Raises `LeftRecording`.
        """
        exchanges, required = self.track.exchanges, self.next_required
        key = self._semantics.key(request)
        polls = self._polls.get(key, [])
        at = bisect.bisect_left(polls, self.position)
        if at < len(polls) and not (required and required.number < polls[at]):
            found = exchanges[polls[at]]
        elif required and self._keys[required.number] == key:
            found = required
        elif polls:
            return exchanges[polls[max(at - 1, 0)]], False
        else:
            raise self.left(request_line(request))
        self.position = found.number + 1
        self._asked.add(found)
        return found, True

    def left(self, got: str | None, unheard: Frame | None = None) -> LeftRecording:
        if required := self.next_required:
            return LeftRecording(required.request.seq, request_line(required.request), got)
        if unheard:
            return LeftRecording(unheard.seq, unheard.text, got)
        track = self.track
        last = track.end or (track.exchanges[-1].request if track.exchanges else track.start)
        return LeftRecording(last.seq, None, got)

    def released(self) -> Iterator[tuple[Frame, bool]]:
        """What the server may say now that it has not yet, and whether it says it unasked."""
        said = self.track.said
        while self._released < len(said) and self._waits_for[self._released] < self.position:
            frame, exchange = said[self._released]
            self._released += 1
            if not exchange or self._semantics.is_aside(exchange.request):
                yield frame, True
            elif exchange in self._asked:
                yield frame, False

    def _is_required(self, exchange: Exchange) -> bool:
        return not (exchange.is_poll or self._semantics.is_aside(exchange.request))

    @cached_property
    def _keys(self) -> list[object]:
        return [self._semantics.key(each.request) for each in self.track.exchanges]

    @cached_property
    def _polls(self) -> dict[object, list[int]]:
        found: dict[object, list[int]] = {}
        for exchange, key in zip(self.track.exchanges, self._keys, strict=True):
            if exchange.is_poll and (exchange.replies or self.track.kind != "http"):
                found.setdefault(key, []).append(exchange.number)
        return found

    @cached_property
    def _waits_for(self) -> list[int]:
        """For each thing said, the number of the request that must have come first."""
        exchanges = self.track.exchanges
        sent = [exchanges[number].request.seq for number in self._required]
        found, limit = [], len(exchanges)
        for frame, exchange in reversed(self.track.said):
            if exchange and not self._semantics.is_aside(exchange.request):
                number = exchange.number
                limit = min(limit, number)
            else:
                # A client may wait for a reply that came after this, before it sends any more.
                before = bisect.bisect_left(sent, frame.seq)
                number = min(self._required[before - 1] if before else -1, limit)
            found.append(number)
        return found[::-1]
