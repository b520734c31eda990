"""The Mythril chapter of the demo."""

from collections.abc import Callable
from typing import Any

from console.demo.steps import TourStep
from console.mythril.model import Model


def _pictured(cause: str) -> Callable[[Model], bool]:
    return lambda model: bool(model.film) and model.film[-1].cause == cause


def _is_reading(pane: Any) -> bool:
    return bool(pane.screen_text.working)


TOUR = (
    TourStep(
        "Mythril is a game that is tested from outside. It takes commands and sends screenshots.",
        until=_pictured("start"),
        busy=_is_reading,
    ),
    TourStep(
        "Click Next Day. A new picture follows each click. With the ocr extra, its text is read "
        "and printed over it.",
        ("click Next Day",),
        until=_pictured("Next Day"),
        busy=_is_reading,
    ),
    TourStep(
        "Any two screenshots can be compared. What changed is outlined, and any text that "
        "changed is listed.",
        ("compare",),
    ),
    TourStep("Settings opens a dialog.", ("compare", "click Settings"), 2.5, _pictured("Settings")),
    TourStep(
        "Zoom in to the game's own pixels, even in a terminal with no graphics.",
        ("point 160 211", "zoom text"),
    ),
    TourStep(
        "A click on a point closes the dialog. With --window the real game gets real clicks too, "
        "and S saves what you played as a test.",
        ("back", "back", "click-at 664 106"),
        3.5,
        _pictured("664,106"),
    ),
)

AUTOPILOT = ("autoplay",)
