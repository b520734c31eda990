"""The Zappy chapter of `quarterdeck demo`."""

from functools import partial

from console.demo.steps import Step
from console.zappy.model import Model
from console.zappy.rules import RESOURCES


def _level(model: Model) -> int:
    return max((player.level for player in model.shown_players.values()), default=0)


def _holds(name: str, model: Model) -> bool:
    return any(player.stock[RESOURCES.index(name)] for player in model.shown_players.values())


TOUR = (
    Step(
        "Zappy: you see only a cone ahead, and the map remembers. One key fetches a stone.",
        ("speed 50", "fetch thystame"),
        until=partial(_holds, "thystame"),
    ),
    Step(
        "Level 2 needs a linemate.",
        ("speed 100", "fetch linemate"),
        seconds=1.5,
        until=partial(_holds, "linemate"),
    ),
    Step(
        "Another key lays it down and starts the ritual.",
        ("ritual",),
        until=lambda model: _level(model) >= 2,
    ),
    Step(
        "The autopilot takes over. It shows its goal, and why, beside the map.",
        ("speed 200", "autopilot on"),
        seconds=3.5,
    ),
    Step(
        "Watch the whole game: the team gathers on a broadcast and levels up together.",
        ("watch on",),
        seconds=6,
        until=lambda model: _level(model) >= 4,
    ),
)

AUTOPILOT = ("autoplay",)
