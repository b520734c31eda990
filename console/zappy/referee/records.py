"""What the referee keeps of each player and of each line that it has yet to judge.

Time is a tick, which counts frames. The order of two links' lines says little, so each thing has
a span: it happened after its command was sent, and before its reply was read.
"""

from collections import deque
from typing import Literal, NamedTuple

from msgspec import Struct, field

from console.zappy.geometry import Point
from console.zappy.rules import Stock

OPEN = 2**62
"""The last tick of a span that has not ended."""
_KEPT = 48

Pose = tuple[int, int, int]
"""x, y and facing."""
Origin = tuple[int, int, int, int]
"""One way for a player's own frame to lie on the map: the map's shape, x, y and a rotation."""


class Foul(NamedTuple):
    """A line that the rules do not allow. `rule` is the name of the check's rule about it."""

    rule: str
    expected: str
    seen: str
    links: tuple[str, ...]
    tick: int

    def __str__(self) -> str:
        return f"expected {self.expected}; saw {self.seen}"


class Change(Struct):
    kind: Literal["move", "push", "take", "set", "leave"]
    first: int
    last: int
    before: Pose
    resource: int = 0


class Rite(Struct):
    """One player's part in a ritual. `told` is the tick of its `Elevation underway`, or 0."""

    first: int
    told: int
    level: int
    pose: Pose
    cast: bool
    last: int = OPEN
    rose: bool = False


class Hearing(NamedTuple):
    tick: int
    text: str
    direction: int
    poses: tuple[Pose, ...]
    """Where the listener stood, and where a step that was under way may have taken it."""


class Act(NamedTuple):
    """A reply or a notice that concerns other players."""

    link: str
    kind: str
    """A command's verb, or for a ritual `drawn-in`, `rose` and `ended`."""
    first: int
    last: int
    pose: Pose
    level: int
    ok: bool = True
    argument: str = ""
    tiles: tuple[tuple[int, Stock], ...] = ()
    """The players and the things on each tile of a Look."""


class Body(Struct):
    """A player as the referee knows it. Its pose is in its own frame, which starts at 0,0."""

    team: str
    joined: int
    pose: Pose = (0, 0, 0)
    origins: list[Origin] = field(default_factory=list)
    """Where the player's frame may lie; empty if nothing is known."""
    level: int = 1
    stock: Stock | None = None
    """The stones that the player holds, and the most food that it can hold."""
    heard_to: int = 0
    """All that the server told it before this tick has been read, for a later command is over."""
    sent: dict[int, int] = field(default_factory=dict)
    """The tick of each pending command, by its frame's number."""
    changes: deque[Change] = field(default_factory=lambda: deque(maxlen=_KEPT))
    rites: deque[Rite] = field(default_factory=lambda: deque(maxlen=8))
    hearings: deque[Hearing] = field(default_factory=lambda: deque(maxlen=_KEPT))
    left: int = 0
    """The tick at which it died or disconnected."""
    lingers: bool = False
    """Whether it left with commands pending, which a server may still run."""
    pushed: bool = False
    just_cast: bool = False

    @property
    def gone(self) -> bool:
        return bool(self.left)

    def changes_in(self, first: int, last: int) -> list[Change]:
        return [each for each in self.changes if each.last >= first and each.first <= last]

    def rites_in(self, first: int, last: int) -> list[Rite]:
        return [each for each in self.rites if each.last >= first and each.first <= last]

    def level_at(self, tick: int) -> int:
        return next((each.level for each in self.rites if each.last >= tick), self.level)

    def pose_during(self, first: int, last: int) -> Pose | None:
        """The pose that the player surely held all through a span, if there is one."""
        if self.heard_to <= last or self.joined >= first:
            return None
        pose = self.pose
        for change in reversed(self.changes):
            if change.last < first:
                return pose
            if change.first <= last and change.kind in ("move", "push", "leave"):
                return None
            pose = change.before
        return pose if len(self.changes) < _KEPT else None

    def messages(self, text: str, since: int) -> list[Hearing] | None:
        """Each hearing of a text, or None if some may have been forgotten."""
        if len(self.hearings) == _KEPT and self.hearings[0].tick >= since:
            return None
        return [each for each in self.hearings if each.tick >= since and each.text == text]


def on_map(origin: Origin, pose: Pose) -> tuple[Point, int]:
    """The place, not yet wrapped, and the facing of a pose."""
    (_, left, top, quarters), (x, y, facing) = origin, pose
    for _ in range(quarters):
        x, y = -y, x
    return (left + x, top + y), (facing + quarters) % 4


def origin_for(shape: int, place: Point, facing: int, pose: Pose) -> Origin:
    """The origin that puts a pose on this place, with this facing."""
    quarters = (facing - pose[2]) % 4
    (x, y), _ = on_map((shape, 0, 0, quarters), pose)
    return shape, place[0] - x, place[1] - y, quarters
