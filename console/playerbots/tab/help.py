"""The tab's help."""

from console.playerbots.tab.wording import FATES, STATES
from console.shell.commands import keyed
from console.shell.pane import Section

_FATE_MEANINGS = (
    "waits its turn; orders to one bot go a second apart",
    "is on its way",
    "the server took it, as it takes anything",
    "a change that it should cause was seen",
    "the bot had time to think, and nothing shows; a late effect revises this",
    "the server refused it, or the bot's trace shows that it failed",
    "it was already so, the bot may have done it by itself, or no query shows it",
    "its reply was lost; it is never sent again",
)

HELP = (
    Section(
        "Playerbots",
        (
            "Playerbots are computer players on a World of Warcraft server. They obey a human "
            "player, their master. This tab watches them and gives them orders in that name.",
            keyed(
                "An order goes to the marked bots, or else to the selected one. Any chat "
                "command can be typed on the : line, such as :co +dps -tank or :go "
                "10350;-6360. {attack} attacks what the master has selected in the game."
            ),
            keyed(
                "A bot acts by its strategies: one list for combat and one for the rest of the "
                "time. The game resets them now and then. {preset} applies the preset for "
                "each bot's class and role, and restores it after drift."
            ),
        ),
    ),
    Section(
        "Routes",
        [keyed("The tab picks the route for each action. {connect} takes their addresses.")],
        (
            ("port", "health, state and place; on an extended server, also names and orders"),
            ("soap", "names, classes, levels, groups, the server's health, and remedies"),
            ("chat", "a GM's character whispers: orders, answers, and logging bots in and out"),
        ),
    ),
    Section(
        "The fate of an order",
        legend=[
            ((f"{symbol} {words}", colour), meaning)
            for (symbol, words, colour), meaning in zip(FATES.values(), _FATE_MEANINGS, strict=True)
        ],
    ),
    Section(
        "Legend",
        legend=(
            (("●", "accent"), "marked"),
            (("!", "bad"), "has a problem"),
            (STATES["non-combat"], "out of combat; moving or still once its place is read twice"),
            (("2m+", "warn"), "seen dead or stuck for this long, and perhaps so for longer"),
            (("8+", "bad"), "problems so far, while part of the fleet has not been seen"),
            (("12s old", "warn"), "the row's health is this old"),
            ("↑ ↗ →", "on the map, a bot and its heading"),
            (("×", "bad"), "its target"),
            (("◇", "info"), "its destination"),
        ),
    ),
)
