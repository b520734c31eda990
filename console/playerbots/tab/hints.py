"""The line above the tab: what to do next in each view."""

from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.problems import remedy_for
from console.playerbots.model import Model
from console.playerbots.tab import wording
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import Words, keyed


def hint(model: Model, view: ViewState, why_no_orders: str, read_only: bool) -> Words:
    bot = view.bot
    if view.showing == "detail":
        return keyed(
            "{side} turn the page, {select next} is the next bot, {filter} searches, "
            "{back} goes back."
        )
    if view.showing == "overview":
        return keyed("The whole fleet. Arrows pick a bar, and {open-bar} lists its bots.")
    if view.showing == "problems" and bot and bot.problems and not view.bot_rows.marked:
        return _for_problem(model, bot, why_no_orders, read_only)
    if why_no_orders:
        return _without_orders(model, why_no_orders, read_only)
    if not model.bots:
        return keyed("Command a party of bots. {add} adds some by name; pasting a list works too.")
    if view.showing == "map":
        return keyed(
            "Arrows or a click pick a point; {send-here} sends the chosen bots. {zoom in} "
            "{zoom out} zoom."
        )
    if view.showing == "strategies":
        return keyed(
            "{toggle} toggles a strategy, {preset} applies the role's preset, :save-preset saves."
        )
    if view.showing == "orders":
        return ["The server takes anything, so each order is checked by its effect."]
    if marked := len(view.bot_rows.marked):
        return keyed(
            "Orders go to {}. :group NAME keeps them, {back} unmarks.",
            wording.count(marked, "marked bot"),
        )
    if not model.orders:
        return keyed(
            "Command your bots: pick one, then {attack} attacks, {follow} follows, {stay} stays."
        )
    if model.troubled:
        return keyed(
            "{view problems} shows the bots in trouble. {mark} marks several; : takes any order."
        )
    return keyed(
        "{view map} opens the map and {view strategies} the strategies; : takes any order."
    )


def _for_problem(model: Model, bot: Bot, why_no_orders: str, read_only: bool) -> Words:
    remedy, kind = remedy_for(bot), bot.problems[0].kind
    if read_only:
        return keyed("Watching only: {}. {open} shows more.", why_no_orders)
    if remedy and model.is_open("chat" if remedy == "login" else "soap"):
        is_state = kind in ("dead", "stuck", "offline")
        every = f"does so for every bot that is {kind}" if is_state else "mends all like it"
        return keyed("{fix chosen} tries {} on {}; {fix every} {}.", remedy, bot.name, every)
    if why_no_orders:
        return keyed("Remedies need --soap and --account. {connect} takes them.")
    return keyed("For {}: {}. {open} shows more.", bot.name, wording.advice(bot, soap=False))


def _without_orders(model: Model, why: str, read_only: bool) -> Words:
    if read_only or not model.stock:
        return keyed("Watching only: {}. {view problems} lists problems.", why)
    if "chat" in model.routes:
        return ["Logging in to the game's chat, for orders…"]
    missing = "orders need --realm" if model.routes else "names need --soap, and orders --realm"
    return keyed("{}{}. {connect} takes them.", ("A stock server: ", "warn"), missing)
