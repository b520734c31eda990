"""The cause of a death or of a failed ritual, in a word and in a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from console.grammar import counted
from console.zappy import rules
from console.zappy.geometry import Point
from console.zappy.player.state import Player
from console.zappy.postmortem.record import Record
from console.zappy.rules import FOOD_UNITS, NOTHING, RITUAL_PLAYERS, RITUAL_STONES, Stock

_IDLE_UNITS = 100
_LAST_UNITS = 5 * FOOD_UNITS
"""How far back from a death its chances to eat are counted."""
_TOO_LATE_UNITS = 5 * rules.STEP_UNITS


class Cause(NamedTuple):
    word: str
    detail: str
    by: str = ""


class Action(NamedTuple):
    """Something that may spoil a ritual. `who` is a link, or `#id` for a player not tapped."""

    t: float
    who: str
    what: str
    """`eject`, `pushed`, `moved`, `died`, `gone`, or the name of a stone that it took."""
    company: int = 0
    """How many others it had last seen on its tile."""
    place: Point | None = None
    """Where a spectator saw it happen."""


class Ritual(Struct):
    level: int
    began: float
    members: list[str]
    caster: str = ""
    place: Point | None = None
    explained: bool = False


class Truth(NamedTuple):
    """A player's tile as a spectator has it."""

    stock: Stock
    peers: int
    """The players of its level there, itself among them."""


def of_death(player: Player, record: Record, food_on_map: int | None) -> Cause:
    def ago(t: float) -> int:
        return record.units(record.last - t)

    if player.conversation.in_ritual or (record.thawed and ago(record.thawed) < _TOO_LATE_UNITS):
        when = "in" if player.conversation.in_ritual else "just after"
        return Cause("frozen", f"It starved {when} a ritual, which takes more than two food.")
    quiet = ago(record.hatched if record.last_sent is None else record.last_sent)
    if player.conversation.pending and quiet > _IDLE_UNITS:
        waiting = player.conversation.pending[0].text[:40]
        return Cause("unknown", f"It starved waiting {quiet} units for a reply to {waiting!r}.")
    if quiet > _IDLE_UNITS and not (record.thawed and ago(record.thawed) < _IDLE_UNITS):
        since = "since it hatched" if record.last_sent is None else f"for its last {quiet} units"
        return Cause("idle", f"It had sent nothing {since}.")
    looks = [each for each in record.sightings if ago(each.t) < _LAST_UNITS]
    misses = sum(ago(t) < _LAST_UNITS for t in record.missed_meals)
    if passed := sum(each.underfoot and ago(each.t) > rules.STEP_UNITS for each in looks):
        seen = f"{counted(passed, 'Look')} since its last meal showed food on its own tile"
        return Cause("ignored-food", f"{seen}, and it took none.")
    if passed := sum(each.ahead and ago(each.t) > _TOO_LATE_UNITS for each in looks):
        seen = f"{counted(passed, 'Look')} since its last meal showed food ahead"
        return Cause("ignored-food", f"{seen}, and it fetched none.")
    if passed := sum(ago(t) < _LAST_UNITS for t in record.food_walked_on):
        return Cause("ignored-food", f"It walked over food {counted(passed, 'time')}, unseen.")
    if looks or misses or food_on_map == 0:
        tried = f"{counted(len(looks), 'Look')} and {counted(misses, 'Take')}"
        truth = "" if food_on_map is None else f"; the map held {food_on_map}"
        return Cause("no-food", f"Its last {tried} found no food in time{truth}.")
    return Cause("unknown", "It kept sending, but neither looked for food nor tried to take any.")


def of_refusal(player: Player, truth: Truth | None, same_level: int) -> Cause:
    """Why a ritual was refused at once. `same_level` counts the living tapped players."""
    level, seen = player.level, player.map.tiles.get(player.map.place)
    if level not in RITUAL_STONES:
        return Cause("unknown", f"There is no ritual at level {level}.")
    stones, needed = RITUAL_STONES[level], RITUAL_PLAYERS[level]
    takes = f"Level {level + 1} takes {needed} players of level {level}"
    if truth:
        missing = rules.lacking(stones, truth.stock)
        if any(missing):
            believed = f"it believed it held {_stones(seen.stock)}" if seen else "it had not looked"
            held = f"The tile held {_stones(truth.stock)}, {rules.in_words(missing)} short"
            return Cause("stones", f"{held}; {believed}.")
        if truth.peers < needed:
            believed = f"it saw {seen.others + 1} of any level" if seen else "it had not looked"
            return Cause("players", f"{takes}, and the tile had {truth.peers}; {believed}.")
        return Cause("unknown", "The spectator shows the stones and the players in place.")
    missing = rules.lacking(stones, seen.stock) if seen else NOTHING
    if any(missing):
        return Cause("stones", f"By its own Look, the tile lacked {rules.in_words(missing)}.")
    if seen and seen.others + 1 < needed:
        return Cause("players", f"{takes}, and its own Look showed {seen.others + 1}.")
    if same_level < needed:
        return Cause("players", f"{takes}, and the tap knows of {same_level}.")
    if not seen and needed == 1:
        return Cause("stones", "It had not looked, and this ritual can lack only its linemate.")
    return Cause(
        "unknown", "Its own view shows nothing missing; with --graphic the tap would know."
    )


def of_interruption(ritual: Ritual, record: Record, actions: Sequence[Action]) -> Cause | None:
    """Why a ritual that began failed. `actions` are those since, and `record` keeps the time."""

    def when(action: Action) -> str:
        return f"{record.span(action.t - ritual.began)} into the ritual"

    losses = [a for a in actions if a.what in _LOSSES and a.who in ritual.members]
    lost = {action.who for action in losses}
    if losses and (
        ritual.caster in lost or len(ritual.members) - len(lost) < RITUAL_PLAYERS[ritual.level]
    ):
        first = losses[0]
        if first.what != "pushed":
            word, did = _LOSSES[first.what]
            return Cause(word, f"{first.who} {did} {when(first)}.", first.who)
        ejects = _suspects([a for a in actions if a.what == "eject"], ritual)
        near = [a for a in ejects if record.units(abs(a.t - first.t)) <= _TOO_LATE_UNITS]
        pusher = min(near, key=lambda action: abs(action.t - first.t)).who if near else ""
        who = pusher or "Somebody who is not tapped"
        return Cause("ejected", f"{who} pushed {first.who} off the tile {when(first)}.", pusher)
    needed = rules.spelled(RITUAL_STONES.get(ritual.level, NOTHING))
    thefts = _suspects([action for action in actions if action.what in needed], ritual)
    thefts = [action for action in thefts if action.company >= len(ritual.members)] or thefts
    if len({action.who for action in thefts}) == 1 or (thefts and ritual.place):
        theft = thefts[-1]
        where = "from the tile" if theft.place or theft.company else "(it never looked where)"
        return Cause(
            "stone-taken", f"{theft.who} took a {theft.what} {where} {when(theft)}.", theft.who
        )
    return None


_LOSSES = {
    "pushed": ("ejected", ""),
    "died": ("player-died", "starved"),
    "gone": ("player-left", "disconnected"),
    "moved": ("player-left", "walked off the tile"),
}


def _suspects(actions: list[Action], ritual: Ritual) -> list[Action]:
    """The actions that a spectator saw on the ritual's tile; without one, the players' own."""
    return [action for action in actions if action.place == ritual.place]


def _stones(stock: Stock) -> str:
    return rules.in_words((0, *stock[1:])) if any(stock[1:]) else "no stone"
