"""The Zappy chapter of `quarterdeck demo`."""

from console.demo.steps import Step
from console.zappy.model import Model


def _level(model: Model) -> int:
    return max((player.level for player in model.shown_players.values()), default=0)


def _has_linemate(model: Model) -> bool:
    return any(player.stock[1] for player in model.shown_players.values())


TOUR = (
    Step(
        "Zappy: you see only a cone ahead, and the map remembers. One key fetches a stone.",
        ("speed 100", "fetch linemate"),
        until=_has_linemate,
    ),
    Step(
        "Another lays it down and starts the ritual for level 2.",
        ("ritual",),
        until=lambda model: _level(model) >= 2,
    ),
    Step(
        "The autopilot takes over. It shows its goal, and why, beside the map.",
        ("speed 200", "autopilot on"),
        seconds=4,
    ),
    Step(
        "Watch the whole game: the team gathers on a broadcast and levels up together.",
        ("watch on",),
        seconds=7,
        until=lambda model: _level(model) >= 4,
    ),
)

AUTOPILOT = ("autoplay",)
