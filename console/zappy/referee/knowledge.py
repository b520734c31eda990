"""What the referee knows of the world, and how it learns where players stand.

No player is told its place. One of them is put at 0,0, and each other one has a list of the places
that fit all the broadcasts between it and those who are located. A map that is not square has two
shapes, since nobody knows which way its width runs, until the broadcasts rule one out.
"""

from collections import deque
from functools import lru_cache

from msgspec import Struct, field

from console.zappy.geometry import Point, Torus, direction_of
from console.zappy.referee.records import Act, Body, Hearing, Origin, Pose, on_map, origin_for
from console.zappy.rules import Stock

_SEARCHED_TILES = 400
"""On a larger map a player is located only by a broadcast from its own tile."""
EFFORT_LIMIT = 20_000


class Knowledge(Struct):
    bodies: dict[str, Body] = field(default_factory=dict)
    shapes: list[Torus] = field(default_factory=list)
    possible: list[int] = field(default_factory=list)
    """The shapes that are not yet ruled out."""
    complete: bool = False
    """Whether every player of the game is in view, as only a check can know."""
    least: dict[Point, Stock] = field(default_factory=dict)
    """What a tile holds at least, for more may grow at any time. Kept only if `complete`."""
    acts: deque[Act] = field(default_factory=deque)
    pusher: str = ""
    """The link whose Eject has moved others, until a Look of its own shows where to."""
    effort: int = EFFORT_LIMIT
    """How many origins may still be tried. Each frame adds some, which bounds the cost."""

    def forget_places(self) -> None:
        for body in self.bodies.values():
            body.origins, body.pushed = [], False
        self.possible, self.pusher = list(range(len(self.shapes))), ""
        self.least.clear()

    def is_located(self, body: Body) -> bool:
        return sorted(origin[0] for origin in body.origins[:3]) == self.possible

    def where(self, body: Body, pose: Pose | None) -> tuple[Point, int] | None:
        """A pose's tile and facing, if there is no doubt of them."""
        # A check keeps its players too close together for the map's shape to matter.
        if pose is None or not body.origins or (len(body.origins) > 1 and not self.complete):
            return None
        if len(self.possible) > 1 and not self.complete:
            return None
        place, facing = on_map(body.origins[0], pose)
        return self.torus.shift(place, (0, 0)), facing

    @property
    def torus(self) -> Torus:
        return self.shapes[self.possible[0]]

    def fits_sound(self, speaker: Body, pose: Pose, listener: Body, heard: list[Hearing]) -> bool:
        """Whether one of these hearings can have come from the speaker. Learns from it if so."""
        if not (self.complete or any(body.origins for body in self.bodies.values())):
            speaker.origins = [(shape, 0, 0, 0) for shape in self.possible]
        known, sought = (speaker, listener) if self.is_located(speaker) else (listener, speaker)
        if not self.is_located(known) or self.effort < 0 or (self.complete and not sought.origins):
            return True
        anchors = {origin[0]: origin for origin in known.origins}

        def fits(origin: Origin) -> bool:
            pair = anchors[origin[0]], origin
            source, ear = pair if known is speaker else pair[::-1]
            place, torus = on_map(source, pose)[0], self.shapes[origin[0]]
            return any(
                each.direction in sounds(torus, place, *on_map(ear, own))
                for each in heard
                for own in each.poses
            )

        tried = sought.origins or self._every_origin(anchors, known is speaker, pose, heard)
        self.effort -= len(tried) * len(heard)
        fitting = [origin for origin in tried if fits(origin)]
        if fitting and not self.complete:
            sought.origins = fitting
            self._keep_shapes(sorted({origin[0] for origin in fitting}))
        return bool(fitting or not tried)

    def _every_origin(
        self, anchors: dict[int, Origin], of_listener: bool, pose: Pose, heard: list[Hearing]
    ) -> list[Origin]:
        if self.torus.width * self.torus.height <= _SEARCHED_TILES:
            return [
                (shape, x, y, quarters)
                for shape in self.possible
                for x in range(self.shapes[shape].width)
                for y in range(self.shapes[shape].height)
                for quarters in range(4)
            ]
        if [(each.direction, len(each.poses)) for each in heard] != [(0, 1)]:
            return []
        known, sought = (pose, heard[0].poses[0]) if of_listener else (heard[0].poses[0], pose)
        return [
            origin_for(shape, on_map(anchor, known)[0], facing, sought)
            for shape, anchor in anchors.items()
            for facing in range(4)
        ]

    def _keep_shapes(self, shapes: list[int]) -> None:
        if shapes != self.possible:
            self.possible = shapes
            for body in self.bodies.values():
                body.origins = [origin for origin in body.origins if origin[0] in shapes]


def sounds(torus: Torus, source: Point, ear: Point, facing: int) -> frozenset[int]:
    """The directions that a listener may be told."""
    return _sounds(torus, torus.offset(ear, source), facing)


@lru_cache(maxsize=2**13)
def _sounds(torus: Torus, offset: Point, facing: int) -> frozenset[int]:
    """Half-way round a map either way is shortest, and off the eight lines servers round apart."""
    ways = set()
    for x in {offset[0], -offset[0] if 2 * offset[0] == -torus.width else offset[0]}:
        for y in {offset[1], -offset[1] if 2 * offset[1] == -torus.height else offset[1]}:
            diagonal = (x > 0) - (x < 0), (y > 0) - (y < 0)
            straight = diagonal[0] * (abs(x) >= abs(y)), diagonal[1] * (abs(y) >= abs(x))
            ways |= {diagonal, straight}
    return frozenset(direction_of(way, facing) for way in ways)
