"""What one bot has gained and lost while it was watched."""

import msgspec

HOUR = 3600
TOP_LEVEL = 80
# A larger step is the server rolling the bot anew, which it does now and then.
MOST_LEVELS_AT_ONCE = 5
KEPT_EVENTS = 100
DEATHS_TOO_OFTEN = 3


class Event(msgspec.Struct, gc=False):
    t: float
    kind: str
    """`dead`, `stuck` or `level`."""
    place: str = ""


class Progress(msgspec.Struct):
    events: tuple[Event, ...] = ()
    trouble: str = ""
    """`dead` or `stuck`, while the last such event lasts."""
    level: int = 0
    experience: int | None = None
    gained_at: float | None = None
    """When the bot last gained something, or was first seen since it logged in."""
    checked_at: float = 0

    def see_level(self, level: int, t: float) -> None:
        if self.level and level - self.level <= MOST_LEVELS_AT_ONCE:
            for _ in range(level - self.level):
                self._add(Event(t, "level"))
        self._check(level != self.level, t)
        self.level = level

    def see_experience(self, percent: int, t: float) -> None:
        self._check(self.experience not in (None, percent), t)
        self.experience = percent

    def see_trouble(self, trouble: str, place: str, t: float) -> None:
        """Count a trouble once, however long it lasts. Its place may be told later."""
        if trouble and trouble != self.trouble:
            self._add(Event(t, trouble))
        self.trouble = trouble
        for event in reversed(self.events if place else ()):
            if event.kind == trouble:
                event.place = event.place or place
                break

    @property
    def gains_nothing(self) -> bool:
        stalled = self.gained_at is not None and self.checked_at - self.gained_at >= HOUR
        return stalled and 0 < self.level < TOP_LEVEL

    def keeps_dying(self, now: float) -> bool:
        recent = sum(event.kind == "dead" and now - event.t < HOUR for event in self.events)
        return recent >= DEATHS_TOO_OFTEN

    def _check(self, gained: bool, t: float) -> None:
        if gained or self.gained_at is None:
            self.gained_at = t
        self.checked_at = t

    def _add(self, event: Event) -> None:
        self.events = (*self.events[1 - KEPT_EVENTS :], event)
