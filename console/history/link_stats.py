"""Running figures for each link."""

from collections import deque
from dataclasses import dataclass, field

from console.wire.frame import Frame, Mark

MAX_LINKS = 500
SECONDS_KEPT = 60
LATENCIES_KEPT = 200
RATE_SECONDS = 5
FIRST_REQUEST_BYTES = 256


@dataclass(slots=True)
class LinkFigures:
    system: str
    target: str = ""
    open: bool = True
    first_request: bytes = b""
    frames: int = 0
    sent_bytes: int = 0
    received_bytes: int = 0
    errors: int = 0
    reconnects: int = 0
    latencies: deque[float] = field(default_factory=lambda: deque(maxlen=LATENCIES_KEPT))
    per_second: dict[int, int] = field(default_factory=dict)

    def history(self, now: float) -> list[int]:
        """Frames in each of the last seconds, oldest first."""
        return [self.per_second.get(int(now) - ago, 0) for ago in reversed(range(SECONDS_KEPT))]

    def rate(self, now: float) -> float:
        return sum(self.history(now)[-RATE_SECONDS - 1 : -1]) / RATE_SECONDS

    def percentile(self, percent: int) -> float | None:
        ordered = sorted(self.latencies)
        return ordered[len(ordered) * percent // 100] if ordered else None


class LinkStats:
    def __init__(self) -> None:
        self.links: dict[str, LinkFigures] = {}
        self._http: set[str] = set()
        """A tap's open HTTP connections. They share a row, as a client may make one a request."""
        self.latest_latency: dict[str, float] = {}
        self._lost: dict[str, int] = {}
        """By link label: the reconnects so far of a link that failed and has no successor yet."""

    def of(self, link: str) -> LinkFigures | None:
        return self.links.get(link) or self.links.get(link.rpartition("-")[0])

    def count(self, frame: Frame, mark: Mark | None, latency: float | None) -> None:
        if frame.dir == "note" or frame.link in self._http:
            figures = self._figures_on_a_tap(frame)
        else:
            figures = self.links.get(frame.link) or self._add_link(frame.link, frame)
        if mark and mark.problem:
            figures.errors += 1
        if frame.dir == "note":
            self._count_note(frame, figures)
            if frame.link in self._http:
                self._http -= {frame.link} if frame.kind == "closed" else set()
                figures.open = bool(self._http)
            return
        figures.frames += 1
        if frame.dir == "tx":
            figures.first_request = figures.first_request or frame.data[:FIRST_REQUEST_BYTES]
            figures.sent_bytes += len(frame.data)
        else:
            figures.received_bytes += len(frame.data)
        seconds, second = figures.per_second, int(frame.t)
        seconds[second] = seconds.get(second, 0) + 1
        if len(seconds) > SECONDS_KEPT:
            del seconds[next(iter(seconds))]
        if latency is not None:
            figures.latencies.append(latency)
            self.latest_latency[frame.system] = latency

    def _count_note(self, frame: Frame, figures: LinkFigures) -> None:
        kind, label = frame.kind, frame.link.rpartition("-")[0]
        if kind in ("connected", "unreachable"):
            figures.target = str(frame.meta.get("target", ""))
        if kind == "connected" and label in self._lost and not frame.meta.get("tap"):
            figures.reconnects = self._lost.pop(label) + 1
        if kind in ("closed", "unreachable"):
            figures.open = False
        if kind == "closed" and frame.meta.get("failed"):
            self._lost[label] = figures.reconnects

    def _figures_on_a_tap(self, frame: Frame) -> LinkFigures:
        meta, name = frame.meta, frame.link
        if meta.get("tap") and str(meta.get("target")).startswith(("http://", "https://")):
            self._http.add(name)
        row = name.rpartition("-")[0] if name in self._http else name
        figures = self.links.get(row) or self._add_link(row, frame)
        if meta.get("status") == 101 and name in self._http:
            # A WebSocket lasts, and gets a row of its own.
            self._http.remove(name)
            figures.open = bool(self._http)
            self._add_link(name, frame).target = figures.target
        return figures

    def _add_link(self, name: str, frame: Frame) -> LinkFigures:
        if len(self.links) >= MAX_LINKS:
            closed = (name for name, figures in self.links.items() if not figures.open)
            del self.links[next(closed, next(iter(self.links)))]
        figures = self.links[name] = LinkFigures(frame.system)
        return figures
