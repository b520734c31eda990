"""The mahjong tab's options."""

from console.tab_options import Option

PLAYER_HELP = (
    "who plays a seat (0-3): person, ai, simple, remote, server:AI_TYPE, mjai:COMMAND or "
    "mortal:COMMAND; may be repeated"
)
NAMES_HELP = "the players' names in a new game, as Ann,Bo,Cy,Di"

OPTIONS = (
    Option("mahjong", "URL", "a MyMahjong server (default: the sandbox)", label="Server URL"),
    Option("game", "ID", "join this game (default: start a new one)", label="Game id to join"),
    Option(
        "seat",
        "SEAT",
        "your seat, 0 to 3, or watch (default: 0, the first dealer)",
        default="0",
        choices=("0", "1", "2", "3", "watch"),
        label="Your seat",
    ),
    Option("rounds", "N", "rounds in a new game (default: 8, a hanchan)", 8, "int", label="Rounds"),
    Option("names", "NAMES", NAMES_HELP, label="Names"),
    Option("player", "SEAT=WHO", PLAYER_HELP, default=[], kind="list"),
)
