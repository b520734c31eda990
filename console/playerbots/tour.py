"""The playerbots chapter of the demo."""

from console.demo.steps import TourStep
from console.playerbots.model import Model

PARTY = ("Xiara", "Borin", "Zoë", "Kestrel", "Tamsin")


def _party_is_seen(model: Model) -> bool:
    return all((bot := model.bots.get(name.casefold())) and bot.position for name in PARTY)


def _last_order_worked(model: Model) -> bool:
    return bool(model.book.orders) and model.book.orders[-1].fate == "confirmed"


TOUR = (
    TourStep(
        "Playerbots are computer players in World of Warcraft. Here are ten, live. Mark the party.",
        ("view bots", *(line for name in PARTY for line in (f"select {name}", "mark"))),
        until=_party_is_seen,
    ),
    TourStep(
        "Attack! The server says ok to any order, so each is confirmed only when its effect shows.",
        ("select Borin", "attack"),
        4,
        _last_order_worked,
    ),
    TourStep(
        "The map shows headings, targets and destinations as the party fights.", ("view map",)
    ),
    TourStep(
        "The problems view finds what bots never tell you. Mirefoot says it follows, but is stuck.",
        ("view bots", "back", "view problems", "select Mirefoot"),
        4,
        lambda model: (
            {"mirefoot", "oddny"} <= model.record.troubled and model.record.is_open("soap")
        ),
    ),
    TourStep(
        "Oddny is dead. One key picks the remedy, sends it by SOAP, and waits to see her alive.",
        ("view problems", "select Oddny", "fix"),
        3,
        lambda model: model.book.orders[-1].gm and _last_order_worked(model),
    ),
)

AUTOPILOT = ("to all nc +grind",)
