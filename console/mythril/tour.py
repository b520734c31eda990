"""The Mythril chapter of the demo."""

from collections.abc import Callable

from console.demo.steps import TourStep
from console.mythril.model import Model


def _pictured(cause: str) -> Callable[[Model], bool]:
    return lambda model: bool(model.film) and model.film[-1].cause == cause


TOUR = (
    TourStep(
        "Mythril is a game that is tested from outside. It takes commands and sends screenshots.",
        until=_pictured("start"),
    ),
    TourStep(
        "Click Next Day. The game's answer is in the log, and a new picture follows each click.",
        ("click Next Day",),
        until=_pictured("Next Day"),
    ),
    TourStep("Settings opens a dialog.", ("click Settings",), 2.5, _pictured("Settings")),
    TourStep("Any two screenshots can be compared, with what changed outlined.", ("compare",)),
    TourStep(
        "Zoom in until the game's own text can be read, even in a terminal with no graphics.",
        ("compare", "point 160 211", "zoom text"),
    ),
    TourStep(
        "A click on a point closes the dialog. Scripts and AI agents drive the game the same way.",
        ("back", "back", "click-at 664 106"),
        3.5,
        _pictured("664,106"),
    ),
)

AUTOPILOT = ("autoplay",)
