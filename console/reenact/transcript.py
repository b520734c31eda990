"""One system's frames, sorted into links, requests and their replies."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from console.errors import UsageError
from console.history.models import Models
from console.history.recorded_source import RecordedSource
from console.history.source import Source, in_slices
from console.reenact.semantics import semantics_of
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark

MAX_BYTES = 2**30
MID_STREAM = "its start is not in this recording"


@dataclass(slots=True, eq=False)
class Exchange:
    request: Frame
    number: int
    """Its place among its track's exchanges."""
    is_poll: bool
    replies: list[Frame] = field(default_factory=list)


@dataclass(eq=False)
class Track:
    """One link of lines, one WebSocket, or all of a system's HTTP, whatever its connections."""

    name: str
    kind: Literal["lines", "socket", "http"]
    start: Frame
    exchanges: list[Exchange] = field(default_factory=list)
    said: list[tuple[Frame, Exchange | None]] = field(default_factory=list)
    """All that the server sent, each with what it answers. Its hanging up is a `closed` note."""
    news: list[Frame] = field(default_factory=list)
    """What the server sent unasked, less the routine."""
    end: Frame | None = None
    last_t: float = 0

    @property
    def url(self) -> str:
        """A WebSocket's path and query, and perhaps its server."""
        return str(self.start.meta.get("path") or self.start.meta.get("target"))


class Transcript:
    """Feed it one system's frames in order, with `add`."""

    def __init__(self, system: str) -> None:
        self.semantics = semantics_of(system)
        self.skipped: dict[str, str] = {}
        """Why each link that is in no track is not."""
        self.ids: dict[str, dict[str, int]] = {}
        """For each kind, the ids that the server gave out, numbered as they first appear."""
        self.exchanges: dict[int, Exchange] = {}
        """By the `seq` of the request."""
        self.by_link: dict[str, Track] = {}
        self._tracks: list[Track] = []
        self._http: Track | None = None
        self._http_pending: dict[tuple[str, object], Exchange] = {}
        self._pieces: dict[tuple[str, str], bytes] = {}
        self._silent: set[str] = set()

    @property
    def tracks(self) -> list[Track]:
        """Those with traffic, in the order in which they began."""
        return [
            track
            for track in self._tracks
            if track.name not in self.skipped
            and (track.exchanges or any(frame.dir == "rx" for frame, _ in track.said))
        ]

    def add(self, frame: Frame, mark: Mark | None) -> None:
        if frame.link in self._silent or frame.link in self.skipped:
            return
        if why := self.semantics.why_skipped(frame):
            self.skipped[frame.link] = why
            return
        answers = self.semantics.request_of(frame, mark)
        if frame.dir == "note" and answers is None:
            self._add_note(frame)
            return
        self.semantics.rename_ids(frame, self._register)
        if "method" in frame.meta or "status" in frame.meta:
            self._add_http(frame, mark)
            return
        track = self.by_link.get(frame.link)
        if track is None:
            self.skipped[frame.link] = MID_STREAM
            return
        track.last_t = frame.t
        # The way that a line was split into writes does not count.
        if start := self._pieces.pop((frame.link, frame.dir), b""):
            frame = replace(frame, data=start + frame.data)
            # A model reads each piece alone, and so cannot say what the whole answers.
            answers = next((x.request.seq for x in track.exchanges if not x.replies), None)
        if frame.meta.get("eol") is False:
            self._pieces[frame.link, frame.dir] = frame.data
        elif frame.dir == "tx":
            self._begin(track, frame, mark)
        elif exchange := self.exchanges.get(-1 if answers is None else answers):
            exchange.replies.append(frame)
            track.said.append((frame, exchange))
        else:
            track.said.append((frame, None))
            if not (mark and mark.routine):
                track.news.append(frame)

    def numbered(self, frame: Frame) -> Frame:
        """The frame with each id replaced by its number, which is the same in another run."""
        return self.semantics.rename_ids(
            frame, lambda kind, name: str(self.ids.get(kind, {}).get(name, name))
        )

    def _register(self, kind: str, name: str) -> str:
        known = self.ids.setdefault(kind, {})
        known.setdefault(name, len(known))
        return name

    def _begin(self, track: Track, request: Frame, mark: Mark | None) -> Exchange:
        exchange = Exchange(request, len(track.exchanges), self.semantics.is_poll(request, mark))
        track.exchanges.append(exchange)
        self.exchanges[request.seq] = exchange
        return exchange

    def _open(self, frame: Frame, kind: Literal["lines", "socket", "http"]) -> Track:
        self._tracks.append(Track(frame.link, kind, frame, last_t=frame.t))
        return self._tracks[-1]

    def _add_note(self, note: Frame) -> None:
        scheme = str(note.meta.get("target")).partition("://")[0]
        if note.kind == "connected" and "stderr_of" in note.meta:
            self._silent.add(note.link)
        elif note.kind == "connected" and note.meta.get("repeat"):
            self.skipped[note.link] = MID_STREAM
        elif note.kind == "connected" and scheme not in ("http", "https"):
            self.by_link[note.link] = self._open(
                note, "socket" if scheme in ("ws", "wss") else "lines"
            )
        elif note.kind == "closed" and (track := self.by_link.get(note.link)):
            track.end, track.last_t = note, note.t
            if start := self._pieces.pop((note.link, "rx"), b""):
                self._add_news(track, replace(note, dir="rx", data=start, meta={"eol": False}))
            # A process that ends with status 0 was told to, which is no news.
            if note.meta.get("failed") and note.meta.get("party") != "client":
                self._add_news(track, note)
            elif note.meta.get("status") == 0:
                track.said.append((note, None))

    @staticmethod
    def _add_news(track: Track, frame: Frame) -> None:
        track.said.append((frame, None))
        track.news.append(frame)

    def _add_http(self, frame: Frame, mark: Mark | None) -> None:
        key = (frame.link, str(frame.meta.get("id")))
        if frame.dir == "tx":
            self._http = self._http or self._open(replace(frame, link="HTTP"), "http")
            self._http_pending[key] = self._begin(self._http, frame, mark)
        elif exchange := self._http_pending.pop(key, None):
            if frame.meta.get("status") == HTTPStatus.SWITCHING_PROTOCOLS:
                # With no reply and as a poll, it is no part of the HTTP.
                exchange.is_poll = True
                self.by_link[frame.link] = self._open(exchange.request, "socket")
            else:
                exchange.replies.append(frame)


Transcripts = dict[str, Transcript]
Chooser = Callable[[Frame, Source], object]


async def read_transcripts(
    source: RecordedSource, system: str = "", each: Chooser | None = None
) -> Transcripts:
    """Sort the frames of one system or of all. Only for `each`, which sees them, is it indexed."""
    if source.reader.size > MAX_BYTES:
        raise UsageError(f"{source.reader.path} is over 1 GiB; export a part of it")
    found: Transcripts = {}
    models, indexed = Models(), each or source.excerpt
    frames = source.index() if indexed else (frame for _, frame in source.reader.frames())
    async for frame in in_slices(frames):
        if frame.system in SYSTEMS and system in ("", frame.system):
            transcript = found.get(frame.system) or Transcript(frame.system)
            found[frame.system] = transcript
            if indexed:
                transcript.add(frame, source.mark(frame.seq))
            else:
                folds = transcript.semantics.needs_marks
                transcript.add(frame, models.apply(frame) if folds else None)
            if each:
                each(frame, source)
    if source.reader.warnings:
        raise UsageError(f"the recording is not whole: {source.reader.warnings[0]}")
    return found


async def read_transcript(path: Path, system: str, warn: Callable[[str], None]) -> Transcript:
    """One system's part of a recording, to be served or resent. Raises `UsageError`."""
    with closing(RecordedSource(path)) as source:
        transcript = (await read_transcripts(source, system)).get(system) or Transcript(system)
    for link, why in transcript.skipped.items():
        warn(f"{link} is skipped: {why}")
    if not transcript.tracks:
        raise UsageError(f"{path} holds no whole link of {SYSTEMS[system].title}")
    return transcript


def request_line(request: Frame) -> str:
    """A request as people know it: its line, or its method, path and body."""
    route = (str(request.meta[key]) for key in ("method", "path") if key in request.meta)
    return " ".join([*route, request.text]).strip()


def in_order(tracks: list[Track]) -> Iterator[tuple[Frame, Track, Exchange | None]]:
    """Each track's start, requests, replies, news and end, as they happened."""
    steps: list[tuple[Frame, Track, Exchange | None]] = []
    for track in tracks:
        steps += [(frame, track, None) for frame in (track.start, *track.news, track.end) if frame]
        for exchange in track.exchanges:
            steps += [(frame, track, exchange) for frame in (exchange.request, *exchange.replies)]
    return iter(sorted(steps, key=lambda step: step[0].seq))
