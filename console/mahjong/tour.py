"""The mahjong chapter of the demo."""

from console.demo.steps import TourStep

TOUR = (
    TourStep(
        "Riichi mahjong against three AI seats. You sit at the bottom, the other hands stay "
        "hidden, and the autopilot plays your first turns.",
        ("advice off", "speed fast", "autopilot on"),
        seconds=2,
        until=lambda model: model.table and model.table.left <= 48,
    ),
    TourStep(
        "The advice was learnt from strong players. It gives each discard its share, its speed and "
        "its risk, and says why in plain words.",
        ("autopilot off", "advice on"),
        seconds=4.5,
        until=lambda model: model.prompt or model.result,
    ),
    TourStep(
        "Any hand can be typed in. Here it keeps 2s, for the same run in all three suits.",
        ("advise 23478m 23499p 2345s",),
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
