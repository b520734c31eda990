"""What is known about one bot, and when each part was learnt."""

import math
from typing import Any, Literal, TypeVar

import msgspec

from console.playerbots import strategies
from console.playerbots.replies import (
    Attempt,
    Decoded,
    Health,
    Point,
    Position,
    Sight,
    State,
    Strategies,
    Who,
    attempts,
)

HISTORY = 60
LONGEST_TRACE = 2048
# A step shorter than this is standing still.
STILL_YARDS = 0.5
ENGINE_OF = {state: engine for engine, state in strategies.ENGINES.items()}

Fate = Literal[
    "queued", "sent", "delivered", "confirmed", "no-effect", "failed", "unconfirmable", "unknown"
]
Kind = TypeVar("Kind")
Reading = tuple[float, Any]


class Problem(msgspec.Struct, frozen=True, gc=False):
    kind: str
    detail: str


class Order(msgspec.Struct):
    """One order to one bot. `t` is when it was queued, then sent, then delivered."""

    bot: str
    text: str
    t: float
    fate: Fate = "queued"
    reason: str = ""
    before: "Bot | None" = None
    """The bot as it was on delivery, kept while the effect is looked for."""

    @property
    def under_way(self) -> bool:
        return self.fate in ("queued", "sent", "delivered")


class Bot(msgspec.Struct):
    name: str
    readings: dict[str, Reading] = {}
    """The latest answer to each query."""
    lists: dict[str, tuple[float, list[str]]] = {}
    """The strategies last seen under `co`, `nc` and `de`."""
    trace: str = ""
    failures: dict[str, int] = {}
    history: bytes = b""
    """Recent health, a byte for each reading."""
    still_since: float = 0
    changed_map: bool = False
    """Whether its map has changed since its strategies were last as wanted."""
    in_party: bool = False
    """Whether it was told to follow, has seen the master, or is traced as grouped bots are."""
    missing: tuple[float, float, str] | None = None
    """When the server first and last denied knowing it, and in what words."""
    given_role: str = ""
    groups: tuple[str, ...] = ()
    wanted: dict[str, strategies.Changes] = {}
    wanted_since: float = -1
    orders: list[Order] = []
    """Those whose fate may still change."""
    last_order: Order | None = None
    problems: tuple[Problem, ...] = ()

    def read(self, query: str, kind: type[Kind]) -> Kind | None:
        reading = self.readings.get(query)
        return reading[1] if reading and isinstance(reading[1], kind) else None

    def read_at(self, query: str) -> float:
        reading = self.readings.get(query)
        return reading[0] if reading else -math.inf

    @property
    def hp(self) -> int | None:
        health = self.read("hp", Health)
        return health.hp if health else None

    @property
    def state(self) -> str:
        if self.missing:
            return "offline"
        state = self.read("state", State)
        return state.state if state else ""

    @property
    def position(self) -> Position | None:
        return self.read("position", Position)

    @property
    def zone(self) -> str:
        position = self.position
        return (position.zone or f"Map {position.map}") if position else ""

    @property
    def description(self) -> str:
        who = self.read("who", Who)
        return who.description if who else ""

    @property
    def bot_class(self) -> str:
        return strategies.class_of(self.description)

    @property
    def role(self) -> str:
        return self.given_role or strategies.role_of(self.description)

    @property
    def still_for(self) -> float:
        return self.read_at("position") - self.still_since

    def age(self, now: float) -> float:
        """Seconds since both health and state were known; infinite if they never were."""
        known = self.missing[1] if self.missing else min(self.read_at("hp"), self.read_at("state"))
        return max(0, now - known)

    def active(self, engine: str) -> list[str]:
        return self.lists[engine][1] if engine in self.lists else []

    def sees(self, player: str) -> bool:
        sight = self.read("los", Sight)
        return bool(sight and player.casefold() in map(str.casefold, sight.players))

    def learn(self, query: str, value: Decoded, t: float) -> None:
        self.missing = None
        if isinstance(value, Health):
            self.history = self.history[1 - HISTORY :] + bytes([min(value.hp, 100)])
        elif isinstance(value, Position):
            self._moved(value, t)
        elif isinstance(value, Strategies) and (engine := ENGINE_OF.get(self.state)):
            self.lists[engine] = (t, value.strategies)
        self.readings[query] = (t, value)

    def learn_trace(self, trace: str) -> None:
        trace = trace[-LONGEST_TRACE:]
        if trace == self.trace:
            return
        for action, result in fresh_attempts(self.trace, trace):
            if result == "FAILED":
                self.failures[action] = self.failures.get(action, 0) + 1
            elif result == "OK":
                self.failures.pop(action, None)
        self.failures = {name: n for name, n in self.failures.items() if f"A:{name} - " in trace}
        self.trace = trace
        self.in_party |= bool(trace)

    def snapshot(self) -> "Bot":
        return Bot(self.name, dict(self.readings), dict(self.lists), self.trace)

    def _moved(self, to: Point, t: float) -> None:
        last = self.position
        if not last or last.distance(to) > STILL_YARDS:
            self.still_since = t
        if last and last.map != to.map:
            self.changed_map = True


def fresh_attempts(old: str, new: str) -> list[Attempt]:
    """The attempts in the trace `new` that came after the trace `old`, whose head it has lost."""
    start = 0
    while start >= 0 and not new.startswith(old[start:]):
        start = old.find("|", start + 1)
    return attempts(new if start < 0 else new[len(old) - start :])
