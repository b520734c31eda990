"""The mahjong chapter of the demo."""

from console.demo.steps import TourStep

_LAST_HAND = "--round S4 --seat W --scores 14500,35500,34000,16000"
TOUR = (
    TourStep(
        "Riichi mahjong against three AI seats. You sit at the bottom, the other hands stay "
        "hidden, and the autopilot plays your first turns.",
        ("advice off", "speed fast", "autopilot on"),
        seconds=2,
        until=lambda model: model.table and model.table.left <= 48,
    ),
    TourStep(
        "The advice was learnt from strong players. It gives each discard its risk, its chance "
        "to win and the final place to expect.",
        ("autopilot off", "advice on"),
        seconds=4.5,
        until=lambda model: model.prompt or model.result,
    ),
    TourStep(
        "Any position can be typed in. Second by 1,500 in the last hand, it does the sums.",
        (f"advise 123567m 23488p 34s +Rd {_LAST_HAND}",),
        seconds=4,
    ),
    TourStep(
        "The same model plays the AI seats: it calls, declares riichi, and folds when it must.",
        ("close", "advice off", "autopilot on"),
        seconds=5,
        until=lambda model: model.result,
        patience=45,
    ),
    TourStep("The hand is over: its tiles, yaku, han and fu, and who pays whom.", seconds=4),
)

AUTOPILOT = ("autopilot on",)
