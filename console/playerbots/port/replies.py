"""What the server's replies mean: one typed value for each query."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

NO_MAP = 4294967295
# An overdue travel timer wraps to near 4294967 seconds.
WRAPPED_TIMER = 4_000_000
STATES = ("combat", "non-combat", "dead", "unknown")
# Entries of `values` that the server prints as one raw byte.
BYTE_VALUES = re.compile(
    r"health|mana|rage|energy|speed|count|balance|threat|combo"
    r"|durability|bag space|free quest log slots|aoe heal"
)
LONGEST_TRAVEL = 2000


class Value(msgspec.Struct, frozen=True, gc=False):
    """A decoded reply."""


class Refusal(Value, frozen=True, omit_defaults=True):
    """One of the server's error replies, or `unreadable` for a reply in no known form."""

    error: str
    detail: str | None = None


class Delivered(Value, frozen=True):
    delivered: bool = True


class Health(Value, frozen=True):
    hp: int
    target_hp: int | None


class State(Value, frozen=True):
    state: str


class Point(Value, frozen=True):
    """A place. +X is north and +Y is west; `orientation` is radians anticlockwise from north."""

    x: float
    y: float
    z: float
    map: int
    orientation: float

    def distance(self, other: "Point") -> float:
        """Yards over the ground; infinite between maps."""
        return math.hypot(self.x - other.x, self.y - other.y) if self.map == other.map else math.inf


class Position(Point, frozen=True):
    zone: str | None


class Target(Value, frozen=True):
    target: str | None


class Strategies(Value, frozen=True):
    strategies: list[str]


class Action(Value, frozen=True):
    last_ok: str | None
    failed: list[str]


class Travel(Value, frozen=True):
    kind: str | None
    title: str | None
    area: str | None
    distance: float | None
    status: str
    expires_s: int | None
    retry: list[int] | None


class BudgetRow(Value, frozen=True):
    purpose: str
    available: int
    needed: int


class Budget(Value, frozen=True):
    copper: int
    free_copper: int | None
    rows: list[BudgetRow]


class Stats(Value, frozen=True):
    copper: int
    bags_free: int | None
    bags_total: int | None
    durability: int | None
    repair_copper: int | None
    xp: int | None
    rested: int | None


class Who(Value, frozen=True):
    description: str
    level: int
    gearscore: int
    area: str | None


class Sight(Value, frozen=True):
    targets: list[str]
    npcs: list[str]
    gos: list[str]
    players: list[str]
    corpses: list[str]


class Quest(Value, frozen=True):
    title: str
    complete: bool


class Quests(Value, frozen=True):
    quests: list[Quest]


class Item(Value, frozen=True):
    name: str
    count: int
    soulbound: bool


class Inventory(Value, frozen=True):
    items: list[Item]


class Spells(Value, frozen=True):
    spells: list[str]


class Attempt(NamedTuple):
    """One action in a bot's trace, with OK, FAILED, IMPOSSIBLE, USELESS, PREREQ or UNKNOWN."""

    action: str
    result: str


Decoded = Value | dict[str, object] | None

_REFUSALS = {text: Refusal(text) for text in ("bot not found", "not a bot", "master not found")}
_REFUSALS["invalid guid"] = Refusal("invalid guid")
_MONEY = r"(?:\d{1,9}[gsc]\b ?){1,3}|0"
_COPPER = {"g": 10_000, "s": 100, "c": 1}


def refusal(text: str) -> Refusal | None:
    if text.startswith(("invalid request", "invalid command")):
        error, _, detail = text.partition(":")
        return Refusal(error, detail.removeprefix(" "))
    return Refusal("usage") if text.startswith("usage: ") else _REFUSALS.get(text)


def decode(query: str, reply: bytes) -> Decoded:
    """The meaning of `reply`, given without its last LF. It never raises."""
    text = reply.decode("utf-8", "replace")
    refused = refusal(text)
    if refused:
        return refused
    try:
        return _values(reply) if query == "values" else _PARSERS[query](text)
    except (KeyError, ValueError):
        return Refusal("unreadable", text[:80])


def attempts(trace: str) -> list[Attempt]:
    """The actions tried in a trace, oldest first."""
    entries = (entry[2:].rpartition(" - ") for entry in trace.split("|") if entry.startswith("A:"))
    return [Attempt(action, result) for action, _, result in entries if action]


def _find(pattern: str, text: str) -> tuple[str, ...]:
    match = re.search(pattern, text)
    if match:
        return match.groups("")
    raise ValueError(text)


def _numbers(pattern: str, text: str) -> list[int | None]:
    """The pattern's groups as numbers, each None if the text lacks it."""
    match = re.search(pattern, text)
    if match:
        return [int(group) if group else None for group in match.groups()]
    return [None] * re.compile(pattern).groups


def _copper(text: str) -> int:
    return sum(int(count) * _COPPER[unit] for count, unit in re.findall(r"(\d{1,9})([gsc])", text))


def _listed(text: str) -> list[str]:
    return [entry for entry in text.split("|") if entry]


def _health(text: str) -> Health:
    own, target = _find(r"^(\d{1,4})%(?: / (\d{1,4})%)?$", text)
    return Health(int(own), int(target) if target else None)


def _state(text: str) -> State:
    if text not in STATES:
        raise ValueError(text)
    return State(text)


def _coordinates(text: str) -> tuple[float, float, float, int, float]:
    x, y, z, map_id, orientation = text.split()
    if not all(abs(float(number)) < 1e9 for number in (x, y, z, orientation)):
        raise ValueError(text)
    return float(x), float(y), float(z), int(map_id[:10]), float(orientation)


def _position(text: str) -> Position:
    numbers, _, zone = text.partition("|")
    return Position(*_coordinates(numbers), zone.removesuffix("|") or None)


def _point(text: str) -> Point | None:
    point = Point(*_coordinates(text)) if text else None
    return point if point and point.map != NO_MAP else None


def _strategies(text: str) -> Strategies:
    (names,) = _find(r"^Strategies:(.*)", text)
    return Strategies([name.strip() for name in names.split(",") if name.strip()])


def _action(text: str) -> Action:
    if "|" not in text and not text.startswith("A:"):
        return Action(text or None, [])
    tried = attempts(text)
    done = [action for action, result in tried if result == "OK"]
    failed = dict.fromkeys(action for action, result in tried if result == "FAILED")
    return Action(done[-1] if done else None, list(failed))


def _values(reply: bytes) -> dict[str, object]:
    values: dict[str, object] = {}
    for entry in (reply + b"|").split(b"}|"):
        name, equals, raw = entry.lstrip(b"|").removeprefix(b"{").partition(b"=")
        if equals:
            key = name.decode("utf-8", "replace")
            values[key] = _value(key, raw)
    return values


def _value(key: str, raw: bytes) -> object:
    if len(raw) == 1 and (BYTE_VALUES.search(key.partition("::")[0]) or not raw.isalnum()):
        return raw[0]
    text = raw.decode("utf-8", "replace")
    if text.startswith("{") and text.endswith("}"):
        return [_scalar(item) for item in text[1:-1].split(",") if item]
    return _scalar(text)


def _scalar(text: str) -> object:
    if re.fullmatch(r"-?[0-9]{1,20}", text) and -(2**63) <= int(text) < 2**64:
        return int(text)
    if re.fullmatch(r"-?[0-9]{1,20}\.[0-9]{1,20}", text):
        return float(text)
    return {"true": True, "false": False, "<none>": None}.get(text, text)


def _travel(text: str) -> Travel:
    goal, _, progress = text[:LONGEST_TRAVEL].rpartition("Status =")
    (status,) = _find(r"^ *(none|prepare|travel|work|cooldown|expired)\b", progress)
    (seconds,) = _numbers(r"Expire in (\d{1,10})s", progress)
    expires = seconds if seconds is not None and seconds < WRAPPED_TIMER else None
    tries = [
        count for count in _numbers(r"Retry (\d{1,9})/(\d{1,9})", progress) if count is not None
    ]
    kind, _, title = goal.removeprefix("Destination = ").partition(": ")
    if not title or kind == "NullTravelDestination":
        return Travel(None, None, None, None, status, expires, tries or None)
    title, _, place = title.partition(" v: ")
    title = re.sub(r"\|c\w{8}\|H[^|]*\|h\[([^|]*)\]\|h\|r", r"\1", title)
    where = re.match(r"\d+\((.*)\) distance: (\d{1,9}(?:\.\d+)?(?:e[-+]\d\d)?)y", place)
    area, distance = (where[1], float(where[2])) if where else (None, None)
    return Travel(kind, " ".join(title.split()), area, distance, status, expires, tries or None)


def _budget(text: str) -> Budget:
    (money,) = _find(rf"^Current money: ({_MONEY})", text)
    free = re.search(rf"free to use: ?({_MONEY})", text)
    rows = re.findall(rf"(\b[a-z]{{1,20}})? \| ({_MONEY}) ?/ ({_MONEY})", text)
    return Budget(
        _copper(money),
        _copper(free[1]) if free else None,
        [
            BudgetRow(name or "tradeskill", _copper(has), _copper(needs))
            for name, has, needs in rows
        ],
    )


def _stats(text: str) -> Stats:
    money, rest = _find(r"^([^|]*)\|(.*)", text)
    free, total = _numbers(r"(\d{1,4})/(\d{1,4}) bags", rest)
    (durability,) = _numbers(r"(\d{1,4})% dur", rest)
    repair = re.search(r"dur \(([^)]{0,40})\)", rest)
    xp, rested = _numbers(r"(\d{1,4})%(?:/(\d{1,4})%)? xp", rest)
    cost = _copper(repair[1]) if repair else None
    return Stats(_copper(money), free, total, durability, cost, xp, rested)


def _who(text: str) -> Who:
    description, level, gearscore, area = _find(r"^([^|]*)\|(\d{1,4})\|(\d{1,9})\|?(.*)", text)
    return Who(description, int(level), int(gearscore), area or None)


def _sight(text: str) -> Sight:
    seen = {kind: names for kind, _, names in (part.partition(":") for part in text.split("|"))}
    if seen.keys().isdisjoint(Sight.__struct_fields__):
        raise ValueError(text)
    # Commas are not escaped; one followed by a space is taken to be inside a name.
    lists = (re.split(",(?! )", seen.get(kind, "")) for kind in Sight.__struct_fields__)
    return Sight(*([name for name in names if name] for names in lists))


def _quests(text: str) -> Quests:
    entries = (entry.rpartition("=") for entry in _listed(text))
    return Quests([Quest(title or state, state == "complete") for title, _, state in entries])


def _item(entry: str) -> Item:
    stack = entry.removesuffix(" (soulbound)")
    match = re.fullmatch(r"(.*) x(\d{1,9})", stack)
    return Item(match[1] if match else stack, int(match[2]) if match else 1, stack != entry)


def _delivered(text: str) -> Delivered:
    if text != "ok":
        raise ValueError(text)
    return Delivered()


_PARSERS: dict[str, Callable[[str], Decoded]] = {
    "hp": _health,
    "state": _state,
    "position": _position,
    "target": lambda text: Target(text or None),
    "tpos": _point,
    "movement": _point,
    "strategy": _strategies,
    "action": _action,
    "travel": _travel,
    "budget": _budget,
    "stats": _stats,
    "who": _who,
    "los": _sight,
    "quests": _quests,
    "inventory": lambda text: Inventory([_item(entry) for entry in _listed(text)]),
    "spells": lambda text: Spells(_listed(text)),
    "cmd": _delivered,
}
