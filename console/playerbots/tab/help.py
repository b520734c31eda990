"""The tab's help."""

from console.commands import Key
from console.pane import Section
from console.playerbots.tab.wording import FATES, STATES

_FATE_MEANINGS = (
    "waits its turn; orders to one bot go a second apart",
    "is on its way",
    "the server said ok, which it says to anything",
    "its effect was seen",
    "7 seconds passed without its effect",
    "the server refused it, or the bot's trace shows that it failed",
    "no query shows its effect, or not in the bot's present state",
    "its reply was lost; it is never sent again",
)

HELP = (
    Section(
        "Playerbots",
        (
            "Playerbots are computer players on a World of Warcraft server. They obey a human "
            "player, their master. This tab watches them and gives them orders in that name.",
            [
                "An order goes to the marked bots, or else to the selected one. Any chat command "
                "can be typed on the : line, such as :co +dps -tank or :go 10350;-6360. ",
                Key("attack"),
                " attacks what the master has selected in the game.",
            ],
            [
                "A bot acts by its strategies: one list for combat and one for the rest of the "
                "time. The game resets them now and then. ",
                Key("preset"),
                " applies the preset for each bot's class and role, and restores it after drift.",
            ],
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
            (STATES["non-combat"], "out of combat"),
            (("12s old", "warn"), "the row's health and state are this old"),
            ("↑ ↗ →", "on the map, a bot and its heading"),
            (("×", "bad"), "its target"),
            (("◇", "info"), "its destination"),
        ),
    ),
)
