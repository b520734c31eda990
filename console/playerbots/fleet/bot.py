"""What is known about one bot, and when each part was learnt."""

import math
from typing import Any, Literal, TypeVar

import msgspec

from console.playerbots.fleet import habits
from console.playerbots.fleet.characters import Character
from console.playerbots.fleet.progress import Progress
from console.playerbots.orders import strategies
from console.playerbots.port.replies import (
    Decoded,
    Health,
    Point,
    Position,
    Refusal,
    Sight,
    State,
    Stats,
    Strategies,
    Travel,
    Who,
)
from console.playerbots.protocol import is_guid

HISTORY = 60
LONGEST_TRACE = 2048
# A step shorter than this is standing still.
STILL_YARDS = 0.5
# A ghost has one point of health, which at a low level is this many percent.
GHOST_HEALTH = 2
# A state that was read this long before the health is no longer trusted over it.
STATE_LASTS = 2
# An older reading does not show how a bot was just before an order.
BEFORE_SECONDS = 15
# Of the time between two readings of health, only this much counts as watched.
WATCHED_GAP = 6
# The queries without which a bot cannot be judged, and the others that problems rest on.
NEEDED = ("hp", "state", "position", "action")
HELPFUL = ("strategy", "movement", "travel", "los", "who", "stats")
ALREADY_SO = "already so"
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
    gm: bool = False
    """Whether it is a remedy, a login or an invitation, and not words for the bot."""
    stock: bool = False
    by_chat: bool = False
    sent: str = ""
    """The server's own command, for a remedy."""
    answers: list[str] = []
    needless: bool = False
    """Whether it was held back, because the bot no longer needed it."""

    @property
    def under_way(self) -> bool:
        return self.fate in ("queued", "sent", "delivered")


class Bot(msgspec.Struct):
    given_name: str
    """The name or GUID that it was added by."""
    readings: dict[str, Reading] = {}
    """The latest answer to each query."""
    lists: dict[str, tuple[float, list[str]]] = {}
    """The strategies last seen under `co`, `nc` and `de`."""
    trace: str = ""
    failures: dict[str, int] = {}
    failed_at: dict[str, float] = {}
    traced_at: float = -math.inf
    """When the trace was last seen to grow. The server stops it, but never clears it."""
    same_traces: int = 0
    """How many readings in a row have found the trace unchanged."""
    traced_in: str | None = None
    """The state in which the trace was read, since each state has a trace of its own."""
    history: bytes = b""
    """Recent health, a byte for each reading."""
    still_since: float = 0
    moving: bool | None = None
    """Whether its last two positions differed; None until two have been read."""
    moved_after: float = -math.inf
    """The last time after which the bot is known to have moved."""
    speed: float = 0
    jumped_at: float = -math.inf
    """When the bot was last found further off than it could have run or flown."""
    busy_at: float = -math.inf
    """When the bot was last seen to fight, or its health to change."""
    aims_since: dict[str, float] = {}
    """Since when `movement` and `travel` have each shown a goal, while the bot stood still."""
    state_since: float = 0
    health_since: float = 0
    """Since when neither its own health nor its target's has changed."""
    character: Character | None = None
    in_roster: bool = False
    from_server: bool = False
    """Whether the server listed it, so that it stays without being in the roster."""
    off_port: bool = False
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
    """The orders whose fate may still change."""
    last_order: Order | None = None
    problems: tuple[Problem, ...] = ()
    judged: bool = False
    """Whether it has a problem, or has been seen enough to have none."""
    progress: Progress = msgspec.field(default_factory=Progress)

    @property
    def key(self) -> str:
        return self.given_name.casefold()

    @property
    def name(self) -> str:
        """The bot's real name where that is known."""
        return self.character.name if self.character else self.given_name

    @property
    def named(self) -> bool:
        return not is_guid(self.name)

    @property
    def guid(self) -> int:
        """0 while it is not known."""
        if self.character:
            return self.character.guid
        return int(self.given_name[:10]) if is_guid(self.given_name) else 0

    @property
    def on_port(self) -> bool:
        """Whether a stock port is thought to know it."""
        listed = bool(self.character and self.character.random)
        return (listed or is_guid(self.given_name)) and not self.off_port

    @property
    def online(self) -> bool | None:
        if self.missing or self.readings:
            return not self.missing
        return self.character.online if self.character else None

    @property
    def logged_out_by_server(self) -> bool:
        """Whether the bot is offline and in no roster: the server logs its own in and out."""
        return bool(self.missing) and not self.in_roster and self.from_server

    @property
    def has_master(self) -> bool:
        """Whether it seems so. This is no proof: see `orders.guards`."""
        traced = self.read_at("action") - self.traced_at < habits.TRACE_LASTS
        hunts = "grind" in self.active("nc") and not traced
        return self.in_party and not hunts and habits.ROAMING.isdisjoint(self.active("nc"))

    @property
    def unreadable(self) -> tuple[str, Refusal] | None:
        """A query that problems rest on, if its answer was of no use."""
        for query in (*NEEDED, *HELPFUL):
            refusal = self.read(query, Refusal)
            if refusal and (query in NEEDED or refusal.error == "unreadable"):
                return query, refusal
        return None

    @property
    def level(self) -> int | None:
        who = self.read("who", Who)
        return who.level if who else self.character.level if self.character else None

    @property
    def all_groups(self) -> tuple[str, ...]:
        """The person's groups, and its group in the game."""
        party = self.character and self.character.group
        return (*self.groups, f"party{party}") if party else self.groups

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
    def likely_state(self) -> str:
        """The state, or where only the health is fresh, what that shows: a target means combat."""
        health, state = self.read("hp", Health), self.state
        if self.missing or not health or self.read_at("state") > self.read_at("hp") - STATE_LASTS:
            return state
        if health.hp <= GHOST_HEALTH:
            return state if state == "dead" else ""
        return "non-combat" if health.target_hp is None else "combat"

    @property
    def position(self) -> Position | None:
        return self.read("position", Position)

    @property
    def zone(self) -> str:
        position = self.position
        return (position.zone or f"Map {position.map}") if position else ""

    @property
    def description(self) -> str:
        """The `who` answer; on a stock server, its class after any talents that show in combat."""
        who = self.read("who", Who)
        if who:
            return who.description
        bot_class = (self.character and self.character.bot_class) or ""
        specs = strategies.class_specs(bot_class)
        return " ".join([*(name for name in self.active("co") if name in specs), bot_class])

    @property
    def bot_class(self) -> str:
        return strategies.class_of(self.description)

    @property
    def role(self) -> str:
        description = self.description
        # A class alone does not tell a healer from the rest.
        open_question = len(strategies.SPECS.get(description, ())) > 1
        return self.given_role or ("" if open_question else strategies.role_of(description))

    @property
    def still_for(self) -> float:
        return self.read_at("position") - self.still_since

    @property
    def idle_for(self) -> float:
        """How long the bot has been seen on one point, with no fight and no meal."""
        return self.read_at("position") - max(self.still_since, self.busy_at)

    @property
    def dead_for(self) -> float | None:
        """How long it has been seen dead. It may have died earlier."""
        if self.state != "dead":
            return None
        return max(self.read_at("state"), self.read_at("hp")) - self.state_since

    @property
    def unhurt_for(self) -> float:
        """How long it has been seen in one state with no change in its or its target's health."""
        seen = min(self.read_at("hp"), self.read_at("state"))
        return seen - max(self.health_since, self.state_since)

    def age(self, now: float) -> float:
        """Seconds since its health was known; infinite if it never was."""
        return max(0, now - (self.missing[1] if self.missing else self.read_at("hp")))

    def active(self, engine: str) -> list[str]:
        return self.lists[engine][1] if engine in self.lists else []

    def sees(self, player: str) -> bool:
        sight = self.read("los", Sight)
        return bool(sight and player.casefold() in map(str.casefold, sight.players))

    def learn(self, query: str, value: Decoded, t: float) -> None:
        self.missing = None
        if isinstance(value, State) and value != self.read("state", State):
            self.state_since = t
        elif isinstance(value, Health):
            self._learn_health(value, t)
        elif isinstance(value, Position):
            self._learn_position(value, t)
        elif isinstance(value, Strategies) and self.state in ENGINE_OF:
            self.lists[ENGINE_OF[self.state]] = (t, value.strategies)
        elif isinstance(value, Who):
            self.progress.see_level(value.level, t)
        elif isinstance(value, Stats) and value.xp is not None:
            self.progress.see_experience(value.xp, t)
        elif query in ("movement", "travel"):
            since = self.aims_since.pop(query, t)
            if self._is_goal(value):
                self.aims_since[query] = since
        self.readings[query] = (t, value)

    def learn_trace(self, trace: str, t: float) -> None:
        """Only what the trace has gained since it was last read in this state is news."""
        trace, state = trace[-LONGEST_TRACE:], self.likely_state
        if trace != self.trace and self.traced_in == state:
            self.traced_at = t
            for action, result in habits.fresh_attempts(self.trace, trace):
                if result == "FAILED" and not habits.ROUTINE_ACTIONS.match(action):
                    self.failures[action] = self.failures.get(action, 0) + 1
                    self.failed_at[action] = t
                elif result == "OK":
                    self.failures.pop(action, None)
        self.failed_at = {
            name: at for name, at in self.failed_at.items() if t - at < habits.TRACE_LASTS
        }
        self.failures = {name: n for name, n in self.failures.items() if name in self.failed_at}
        self.same_traces = self.same_traces + 1 if trace == self.trace else 0
        self.trace, self.traced_in = trace, state
        self.in_party |= bool(trace)

    def set_character(self, character: Character, t: float) -> None:
        """Take what the server says of who the bot is."""
        first, self.character = not self.character, character.over(self.character)
        if character.online is False:
            self.missing = (self.missing[0] if self.missing else t, t, "bot not found")
        elif self.missing and (character.online or first):
            # It has logged in, or was asked for by a name that a stock port does not take.
            self.missing, self.off_port, self.readings = None, False, {}

    def snapshot(self, t: float) -> "Bot":
        fresh = {q: read for q, read in self.readings.items() if t - read[0] < BEFORE_SECONDS}
        before = Bot(self.given_name, fresh, dict(self.lists), self.trace)
        before.character, before.missing = self.character, self.missing
        if "who" in self.readings:
            fresh["who"] = self.readings["who"]
        return before

    def _learn_health(self, health: Health, t: float) -> None:
        last = self.read("hp", Health)
        if health == last:
            self.health_since += max(0, t - self.read_at("hp") - WATCHED_GAP)
        else:
            self.health_since = t
        if health.target_hp is not None or (last and health != last):
            self.busy_at = t
        if health.hp > GHOST_HEALTH and self.state == "dead" and t > self.read_at("state") + 1:
            del self.readings["state"]
        self.history = self.history[1 - HISTORY :] + bytes([min(health.hp, 100)])

    def _learn_position(self, to: Point, t: float) -> None:
        last, last_at = self.position, self.read_at("position")
        self.moving = last.distance(to) > STILL_YARDS if last else None
        if self.moving is not False:
            self.still_since, self.aims_since = t, {}
        if not last:
            return
        yards, seconds = last.distance(to), max(t - last_at, 0.01)
        jumped = yards > habits.JUMP_YARDS + max(habits.FASTEST_FLIGHT, 2 * self.speed) * seconds
        self.speed = 0 if last.map != to.map else yards / seconds
        if self.moving:
            self.moved_after = last_at
        if jumped:
            self.jumped_at = t
        elif self.speed > habits.FASTEST_RIDE:
            # It flies on, so what looked like a jump was a part of its flight.
            self.jumped_at = -math.inf
        self.changed_map |= last.map != to.map

    def _is_goal(self, value: Decoded) -> bool:
        if isinstance(value, Point) and self.position:
            return habits.ARRIVED_YARDS < value.distance(self.position) < habits.LONGEST_LEG
        return isinstance(value, Travel) and value.status == "travel"
