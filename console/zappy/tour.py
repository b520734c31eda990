"""The Zappy chapter of `quarterdeck demo`."""

from functools import partial

from console.demo.steps import TourStep
from console.zappy.model import Model
from console.zappy.rules import RESOURCES


def _level(model: Model) -> int:
    return max((player.level for player in model.shown_players.values()), default=0)


def _holds(name: str, model: Model) -> bool:
    return any(player.stock[RESOURCES.index(name)] for player in model.shown_players.values())


TOUR = (
    TourStep(
        "Zappy: you see only a cone ahead, and the map remembers. One key fetches a stone.",
        ("speed 50", "fetch thystame"),
        until=partial(_holds, "thystame"),
    ),
    TourStep(
        "Level 2 needs a linemate.",
        ("speed 100", "fetch linemate"),
        seconds=1.5,
        until=partial(_holds, "linemate"),
    ),
    TourStep(
        "Another key lays it down and starts the ritual.",
        ("ritual",),
        until=lambda model: _level(model) >= 2,
    ),
    TourStep(
        "The autopilot takes over. It shows its goal, and why, beside the map.",
        ("speed 200", "autopilot on"),
        seconds=3.5,
    ),
    TourStep(
        "Watch the whole game: the team gathers on a broadcast and levels up together.",
        ("watch on",),
        seconds=6,
        until=lambda model: _level(model) >= 4,
    ),
    TourStep(
        "Testing your own AI? One key shows how each player spent its time, and why any died.",
        ("explain",),
        seconds=3.5,
    ),
    TourStep(
        "The sandbox can be arranged, paused and stepped while that AI is connected.",
        ("watch on", "arrange tile 0 0 food 9 thystame 3"),
        seconds=2.5,
    ),
)

AUTOPILOT = ("autoplay",)
