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
        "Advice ranks each discard by the tiles that would then help, and says why in plain words.",
        ("autopilot off", "advice on"),
        seconds=4.5,
        until=lambda model: model.prompt or model.result,
    ),
    TourStep(
        "The built-in AI calls only with a yaku, declares riichi, and folds when it must.",
        ("advice off", "speed normal", "autopilot on"),
        until=lambda model: model.result,
        patience=45,
    ),
    TourStep("The hand is over: its tiles, yaku, han and fu, and who pays whom.", seconds=4),
)

AUTOPILOT = ("autopilot on",)
