"""Brings in the new players of a scene, with the food and the stones that its script takes."""

import contextlib
from collections import Counter

from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.play.script import AT_CORNER, CAST, Script
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.verdicts import Blocked, RuleEnded, Skip
from console.zappy.rules import FOOD_UNITS, RITUAL_UNITS

_SMALLEST_SIDE = 8
"""On such a map the players stay too close together for its shape to matter."""
_UNITS_A_BEAT = 11
_SPARE_FOOD = 2
_SEARCH_STEPS = 40


def names_in(script: Script) -> list[str]:
    return [name for name in CAST if any(step.who == name for step in script)] or [CAST[0]]


async def assemble(fixtures: Fixtures, script: Script) -> dict[str, RawClient]:
    """The players by name, on one tile and facing one way. All others have left."""
    if not fixtures.players:
        await fixtures.reach()
    fixtures.joined = 0  # The limit is for players that a server drops, and these we send away.
    earlier, cast = [each for each in fixtures.players.values() if each.alive], {}
    for name in names_in(script):
        team = fixtures.teams[-(CAST.index(name) % 2)]
        cast[name] = await fixtures.join(f"player {len(fixtures.players)}", team)
        cast[name].name = name
    players = list(cast.values())
    if min(players[0].torus.width, players[0].torus.height) < _SMALLEST_SIDE:
        raise Skip(f"it takes a map of at least {_SMALLEST_SIDE} a side")
    await fixtures.measure(players[0])
    await both(_forage(players, script, fixtures.spare_food), _see_off(fixtures, earlier))
    await positioning.line_up(players, fixtures.watching, AT_CORNER in script)
    return cast


async def _see_off(fixtures: Fixtures, earlier: list[RawClient]) -> None:
    """Before the earlier players leave, one lays the eggs that the next ones will need."""
    home = fixtures.teams[0]
    if parent := next((each for each in earlier if each.team == home and each.alive), None):
        with contextlib.suppress(RuleEnded):
            await fixtures.make_room(home, SLOTS_NEEDED + 1, parent)
    for each in earlier:
        each.close()


async def _forage(players: list[RawClient], script: Script, spare_food: int) -> None:
    rituals = sum(step.action == "lay" for step in script)
    units = _UNITS_A_BEAT * len({step.beat for step in script}) + RITUAL_UNITS * rituals
    food, hungry = units // FOOD_UNITS + _SPARE_FOOD + spare_food, set(players)
    stones = Counter(linemate=rituals, deraumere=int(rituals > 1), sibur=int(rituals > 1))

    async def search(player: RawClient) -> None:
        for _ in range(_SEARCH_STEPS):
            if not (hungry or stones["linemate"] > 0):
                return
            if await player.collect(food + 2, stones, steps=1) >= food:
                hungry.discard(player)

    await both(*map(search, players))
    if stones["linemate"] > 0:
        raise Blocked(f"no linemate was found in {_SEARCH_STEPS} looks", "respawn")
