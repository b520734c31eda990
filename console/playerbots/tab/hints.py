"""The line above the tab: what to do next in each view."""

from console.commands import Key, Words
from console.playerbots.bot import Bot
from console.playerbots.model import Model
from console.playerbots.problems import remedy_for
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
    if view.showing == "overview":
        return ["The whole fleet. Arrows pick a bar, and ", Key("open-bar"), " lists its bots."]
    if view.showing == "problems" and bot and bot.problems and not view.bot_rows.marked:
        return _for_problem(model, bot, why_no_orders)
    if why_no_orders:
        return _without_orders(model, why_no_orders)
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
        return ["The server takes anything, so each order is checked by its effect."]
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
            " shows the bots in trouble. ",
            Key("mark"),
            " marks several; : takes any order.",
        ]
    return [
        Key("view map"),
        " opens the map and ",
        Key("view strategies"),
        " the strategies; : takes any order.",
    ]


def _for_problem(model: Model, bot: Bot, why_no_orders: str) -> Words:
    remedy, kind = remedy_for(bot), bot.problems[0].kind
    if "--read-only" in why_no_orders:
        return [f"Watching only: {why_no_orders}. ", Key("open"), " shows more."]
    if remedy and model.is_open("chat" if remedy == "login" else "soap"):
        every = f" does so for every bot that is {kind}."
        if kind not in ("dead", "stuck", "offline"):
            every = " mends all like it."
        return [Key("fix chosen"), f" tries {remedy} on {bot.name}; ", Key("fix every"), every]
    if why_no_orders:
        return ["Remedies need --soap and --account. ", Key("connect"), " takes them."]
    return [f"For {bot.name}: {wording.advice(bot, soap=False)}. ", Key("open"), " shows more."]


def _without_orders(model: Model, why: str) -> Words:
    if "--read-only" in why or not model.stock:
        return [f"Watching only: {why}. ", Key("view problems"), " lists problems."]
    if "chat" in model.routes:
        return ["Logging in to the game's chat, for orders…"]
    missing = "orders need --realm" if model.routes else "names need --soap, and orders --realm"
    return [("A stock server: ", "warn"), f"{missing}. ", Key("connect"), " takes them."]
