"""The sandbox's bots and creatures, and where they stand."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

from console.playerbots.orders import strategies
from console.playerbots.sandbox import characters

TICK = 0.25
RUN = 7 * TICK
BAG_SLOTS = 20
TRACE_BYTES = 512


@dataclass
class Spot:
    x: float
    y: float

    def distance(self, other: "Spot") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def offset(self, angle: float, yards: float) -> "Spot":
        return Spot(self.x + yards * math.cos(angle), self.y + yards * math.sin(angle))

    def bearing(self, other: "Spot") -> float:
        return math.atan2(other.y - self.y, other.x - self.x) % math.tau


@dataclass
class Creature:
    name: str
    spot: Spot
    hp: float = 100


@dataclass
class Bot:
    guid: int
    name: str
    description: str
    part: str
    zone: characters.Zone
    spot: Spot
    dice: random.Random
    in_party: bool = False
    """Whether the master is its master, which it needs to follow, stay, attack or answer."""
    level: int = 60
    online: bool = True
    tick: int = 0
    thinks_at: int = 0
    doing: str = ""
    """What keeps the bot busy until the tick `until`, such as `rest` or `fly`."""
    until: int = 0
    landing: Spot | None = None
    """Where the bot's flight ends, while it is in the air."""
    experience: int = 0
    facing: float = 0
    hp: float = 100
    target: Creature | None = None
    destination: Spot | None = None
    errand: bool = False
    travel_goal: str = ""
    lists: dict[str, set[str]] = field(default_factory=dict)
    waiting: dict[str, Callable[[], None]] = field(default_factory=dict)
    """Orders for the next tick: one for each verb, as on the real server."""
    trace: str = ""
    copper: int = 12345
    durability: float = 87
    gearscore: int = 1850
    bags: dict[str, int] = field(default_factory=dict)
    quests: dict[str, bool] = field(default_factory=dict)

    @property
    def bot_class(self) -> str:
        return strategies.class_of(self.description)

    @property
    def engine(self) -> str:
        return "de" if self.hp <= 0 else "co" if self.target else "nc"

    @property
    def role(self) -> str:
        return strategies.role_of(self.description)

    @property
    def bags_free(self) -> int:
        return max(0, BAG_SLOTS - len(self.bags) - self.bags.get(characters.JUNK, 0) // 5)

    def reset_strategies(self) -> None:
        preset = strategies.standard_preset(self.description, self.role)
        self.lists = {
            "co": {"chat", "default", *(preset.co if preset else ())},
            "nc": {
                *strategies.NON_COMBAT_DEFAULTS,
                *strategies.possible({"buff": True}, self.bot_class),
            },
            "de": {"chat", "dead", "default", "follow"},
        }
        if self.in_party:
            self.lists["co"].add("avoid aoe")
        else:
            self.lists["nc"] |= {"grind", "new rpg"}

    def log(self, action: str, result: str = "OK") -> None:
        # The real server traces only bots that are grouped with a person, and clears no trace.
        if self.in_party or self.part == "fumbling":
            self.trace += (
                f"|--- AI Tick ---|PUSH:{action} - 1.000000 (default)|A:{action} - {result}"
            )
            if len(self.trace) > TRACE_BYTES:
                self.trace = self.trace[self.trace.index("|", len(self.trace) - TRACE_BYTES) :]

    def log_idling(self) -> None:
        """Upkeep with nothing to do fails, as it does on the real server."""
        if self.dice.random() < 0.3:
            self.log(self.dice.choice(("add gathering loot", "check mount state")), "FAILED")
        self.log("follow", "USELESS")

    def walk(self, goal: Spot) -> bool:
        """Take one step, and say whether the goal is reached."""
        self.destination = goal
        yards = self.spot.distance(goal)
        if yards > 0.01 and self.part not in ("snagged", "wedged"):
            self.facing = self.spot.bearing(goal)
            self.spot = self.spot.offset(self.facing, min(RUN, yards))
        return yards <= RUN
