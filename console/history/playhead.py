"""A moment in a source's past, and the models as they were then."""

import bisect

from console.history.checkpoints import Checkpoints
from console.history.source import Source, in_slices


class Playhead:
    """A position in a source. `seek` or `seek_time` moves it; `catch_up` brings `models` there."""

    def __init__(self, source: Source, checkpoints: Checkpoints, *, folds: bool = True) -> None:
        self.source = source
        self.checkpoints = checkpoints
        self.models = checkpoints.restore(source.first)
        self.position = self.target = source.first - 1
        """The last frame that `models` has applied, and the last that it should have."""
        self.clock = 0.0
        self.playing = False
        self.speed = 1.0
        self._folds = folds

    @property
    def at_end(self) -> bool:
        return self.target >= self.source.end - 1

    @property
    def span(self) -> tuple[float, float]:
        source = self.source
        if source.end == source.first:
            return 0.0, 0.0
        return source.time(source.first), source.time(source.end - 1)

    def seek(self, seq: int) -> None:
        if self.source.end > self.source.first:
            self.target = max(min(seq, self.source.end - 1), self.source.first)
            self.clock = self.source.time(self.target)

    def seek_time(self, t: float) -> None:
        source = self.source
        self.seek(bisect.bisect_right(range(source.end), t, source.first, key=source.time) - 1)
        self.clock = max(min(t, self.span[1]), self.clock)

    async def catch_up(self) -> None:
        """Fold until `position` is `target`, which may move meanwhile. One call at a time."""
        if not self._folds:
            self.position = self.target
        while self.target != self.position:
            target = self.target
            start = self.checkpoints.nearest(target + 1)
            # Small steps forward reuse the shown models; a longer way is folded out of sight.
            onward = start <= self.position + 1 <= target
            models = self.models if onward else self.checkpoints.restore(start)
            async for seq in in_slices(range(self.position + 1 if onward else start, target + 1)):
                frame = self.source.frame(seq)
                models.apply(frame)
                self.checkpoints.offer(frame, models)
            self.models, self.position = models, target
