"""Running figures for each link."""

from collections import deque
from dataclasses import dataclass, field

from console.wire.frame import Frame, Mark

MAX_LINKS = 500
SECONDS_KEPT = 60
LATENCIES_KEPT = 200
RATE_SECONDS = 5


@dataclass(slots=True)
class LinkFigures:
    system: str
    target: str = ""
    open: bool = True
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
        self.latest_latency: dict[str, float] = {}
        self._lost: dict[str, int] = {}
        """By link label: the reconnects so far of a link that failed and has no successor yet."""

    def count(self, frame: Frame, mark: Mark | None, latency: float | None) -> None:
        figures = self.links.get(frame.link) or self._add_link(frame)
        if mark and mark.problem:
            figures.errors += 1
        if frame.dir == "note":
            self._count_note(frame, figures)
            return
        figures.frames += 1
        if frame.dir == "tx":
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

    def _add_link(self, frame: Frame) -> LinkFigures:
        if len(self.links) >= MAX_LINKS:
            closed = (name for name, figures in self.links.items() if not figures.open)
            del self.links[next(closed, next(iter(self.links)))]
        figures = self.links[frame.link] = LinkFigures(frame.system)
        return figures
