"""Short plans. A plan yields a step, and is resumed once the step's commands are answered."""

import random
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from console.zappy import rules
from console.zappy.geometry import SIDES, Point
from console.zappy.player.log import Heard
from console.zappy.player.state import Player
from console.zappy.rules import FOOD, FOOD_UNITS, NOTHING, RESOURCES, Stock

_FRESH_UNITS = 160
_TRIP_UNITS = 60
_SEARCH_STEPS = 40
_STALE_DETOUR = 3


class Step(NamedTuple):
    goal: str
    why: str
    commands: Sequence[str]
    overlaps: bool = False
    """The next step follows before the last reply, so that the server never waits for it."""


Plan = Generator[Step, None, str | None]
"""A generator of steps. Its result, if any, is a sentence on why it stopped short."""


def taking(stock: Stock) -> list[str]:
    return [f"Take {name}" for name in rules.spelled(stock)]


def setting(stock: Stock) -> list[str]:
    return [f"Set {name}" for name in rules.spelled(stock)]


def only(resource: int, count: int) -> Stock:
    return rules.changed(NOTHING, resource, count)


def walk(player: Player, target: Point, goal: str = "Walk", why: str = "") -> Plan:
    """Walk to a tile. It goes one command at a time, so that a push on the way is made up for."""
    for _ in range(2 * len(player.map.route(target)) + 8):
        route = player.map.route(target)
        if not route:
            return None
        yield Step(goal, why or f"to {target[0]},{target[1]}", route[:1])
    return "The server did not let the player get there."


def collect(player: Player) -> Plan:
    yield from _look_if_stale(player, "Collect")
    commands = taking(player.map.here.stock)
    for command in commands:
        yield Step("Collect", "everything on this tile", [command])
    return None if commands else "There is nothing on this tile."


def fetch(player: Player, resource: int, rng: random.Random) -> Plan:
    name, known = RESOURCES[resource], player.map
    goal = f"Fetch {name}"
    for _ in range(_SEARCH_STEPS):
        places = [place for place, tile in known.tiles.items() if tile.stock[resource]]
        if not places:
            yield Step(goal, "none is on the map yet", roam(player, rng))
            continue
        fresh = {place for place, _ in known.recent(player.clock.units - _FRESH_UNITS)}
        # An old sighting is often gone, so it counts as further off.
        detour = {place: 0 if place in fresh else _STALE_DETOUR for place in places}
        places.sort(key=lambda place: known.torus.distance(known.place, place) + detour[place])
        nearest = min(places[:12], key=lambda place: len(known.route(place)) + detour[place])
        yield from walk(player, nearest, goal, "the nearest on the map")
        before = player.stock[resource]
        yield Step(goal, "it is on this tile", [f"Take {name}"])
        if player.stock[resource] > before:
            return None
        yield Step(goal, "it was gone", ["Look"])
    return f"Found no {name}."


def feed(player: Player, food: int, rng: random.Random) -> Plan:
    while (short := food - int(player.starves_at - player.clock.units) // FOOD_UNITS) > 0:
        commands = forage(player, only(FOOD, short), rng)
        yield Step("Find food", "the assist keeps an idle player fed", commands)
    return None


def perform_ritual(player: Player) -> Plan:
    if player.level not in rules.RITUAL_STONES:
        return "This is the top level."
    goal = f"Ritual for level {player.level + 1}"
    yield from _look_if_stale(player, goal)
    missing = rules.lacking(rules.RITUAL_STONES[player.level], player.map.here.stock)
    absent = rules.RITUAL_PLAYERS[player.level] - 1 - player.map.here.others
    if absent > 0:
        return f"The ritual needs {absent} more of level {player.level} here: call the team."
    short = rules.lacking(missing, player.stock)
    if any(short):
        return f"The ritual still needs {rules.in_words(short)}."
    for command in setting(missing):
        yield Step(goal, "laying the stones", [command])
    level = player.level
    yield Step(goal, "the stones are laid", ["Incantation"])
    return None if player.level > level else "The ritual failed."


def approach(player: Player, heard: Heard) -> Plan:
    """Walk one tile toward a broadcast, since a sound gives a direction and no distance."""
    target = player.map.torus.shift(heard.place, heard.toward)
    if player.map.place == target and heard.direction:
        target = player.map.torus.shift(target, heard.toward)
    elif player.map.place != heard.place and heard.direction:
        target = player.map.torus.shift(player.map.place, heard.toward)
    if target == player.map.place:
        return "That broadcast came from this tile."
    return (yield from walk(player, target, "Follow the sound", f"from {SIDES[heard.direction]}"))


def forage(player: Player, wanted: Stock, rng: random.Random) -> list[str]:
    """The commands of one trip: to the tile that pays best for its cost, or to see more."""
    known = player.map
    # Two who see the same choose the same, and the second would find nothing on every trip.
    if known.looked is not None and known.here.others and rng.random() < 0.5:
        return _turning_off(rng)
    trips = sorted(
        _trips(player, wanted), key=lambda trip: known.torus.distance(known.place, trip[0])
    )
    best: list[str] = []
    best_rate = 0.0
    for place, haul in trips[:10]:
        commands = known.route(place) + taking(haul)
        rate = (haul[FOOD] + 0.8 * sum(haul[1:])) / (len(commands) + 0.5)
        if rate > best_rate:
            best, best_rate = commands, rate
    if best_rate >= 0.35 or (best_rate >= 0.1 and known.looked is not None):
        return best[: rules.QUEUE_LIMIT - 2]
    return roam(player, rng)


def roam(player: Player, rng: random.Random) -> list[str]:
    if player.map.looked is None:
        return ["Look"]
    if rng.random() < 0.3:
        return _turning_off(rng)
    return [*["Forward"] * min(player.level + 1, 4), "Look"]


def _turning_off(rng: random.Random) -> list[str]:
    return [rng.choice(("Left", "Right")), "Forward", "Look"]


def _trips(player: Player, wanted: Stock) -> Iterator[tuple[Point, Stock]]:
    for place, tile in player.map.recent(player.clock.units - _TRIP_UNITS):
        haul = rules.common(tile.stock, wanted)
        if tile.others and place != player.map.place:
            continue  # They will have eaten it.
        if tile.others:  # Stones under other players may be laid for a ritual.
            haul = only(FOOD, haul[FOOD])
        if any(haul):
            yield place, haul


def _look_if_stale(player: Player, goal: str) -> Iterator[Step]:
    looked = player.map.looked
    if looked is None or player.clock.units - looked > rules.RESPAWN_UNITS:
        yield Step(goal, "checking this tile", ["Look"])
