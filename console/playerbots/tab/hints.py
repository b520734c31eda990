"""The line above the tab: what to do next in each view."""

from console.commands import Key, Words
from console.playerbots.model import Model
from console.playerbots.problems import REMEDIES
from console.playerbots.tab import wording
from console.playerbots.tab.view_state import ViewState


def hint(model: Model, view: ViewState, why_no_orders: str) -> Words:
    bot = view.bot
    if view.showing == "detail":
        turn: Words = [Key("side"), " turn the page, "]
        return [
            *turn,
            Key("select next"),
            " is the next bot, ",
            Key("filter"),
            " searches, ",
            Key("back"),
            " goes back.",
        ]
    if model.stock:
        return [
            ("A stock server: ", "warn"),
            "read-only and by GUID, so orders and six queries are off.",
        ]
    if why_no_orders:
        return [f"Watching only: {why_no_orders}. ", Key("view problems"), " lists problems."]
    if not model.bots:
        return [
            "Command a party of bots. ",
            Key("add"),
            " adds some by name; pasting a list works too.",
        ]
    if view.showing == "map":
        return [
            "Arrows or a click pick a point; ",
            Key("send-here"),
            " sends the chosen bots. ",
            Key("zoom in"),
            " ",
            Key("zoom out"),
            " zoom.",
        ]
    if view.showing == "strategies":
        return [
            Key("toggle"),
            " toggles a strategy, ",
            Key("preset"),
            " applies the role's preset, :save-preset saves.",
        ]
    if view.showing == "orders":
        return ["The server says ok to anything, so each order is checked by its effect."]
    if view.showing == "problems" and bot and bot.problems and not view.bot_rows.marked:
        return [
            f"For {bot.name}: {REMEDIES[bot.problems[0].kind]}. ",
            Key("open"),
            " shows more.",
        ]
    if marked := len(view.bot_rows.marked):
        return [
            f"Orders go to {wording.count(marked, 'marked bot')}. :group NAME keeps them, ",
            Key("back"),
            " unmarks.",
        ]
    if not model.orders:
        return [
            "Command your bots: pick one, then ",
            Key("attack"),
            " attacks, ",
            Key("follow"),
            " follows, ",
            Key("stay"),
            " stays.",
        ]
    if model.troubled:
        return [
            Key("view problems"),
            f" shows the {wording.count(len(model.troubled))} in trouble. ",
            Key("mark"),
            " marks several; : takes any order.",
        ]
    return [
        Key("view map"),
        " opens the map and ",
        Key("view strategies"),
        " the strategies; : takes any order.",
    ]
