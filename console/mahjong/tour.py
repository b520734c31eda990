"""The mahjong chapter of the demo."""

from console.demo.steps import Step

TOUR = (
    Step(
        "Riichi mahjong against three AI seats. You sit at the bottom, and the other hands stay "
        "hidden.",
        ("advice off", "speed fast"),
        seconds=2.5,
        until=lambda model: model.prompt,
    ),
    Step(
        "Advice ranks each discard by the tiles that would then help, and says why in plain words.",
        ("advice on",),
        seconds=3.5,
    ),
    Step(
        "The built-in AI takes your seat. It calls only with a yaku, declares riichi, and folds "
        "when it must.",
        ("advice off", "autopilot on"),
        until=lambda model: model.result,
        patience=45,
    ),
    Step("The hand is over: its tiles, yaku, han and fu, and who pays whom.", seconds=4),
)

AUTOPILOT = ("autopilot on",)
