"""The mahjong tab's options."""

from console.tab_options import Option

PLAYER_HELP = (
    "who plays a seat (0-3): person, ai, simple, remote, server:AI_TYPE, mjai:COMMAND or "
    "mortal:COMMAND; may be repeated"
)
PLAYERS_HELP = "3 for a three-player game of mahjong, on the sandbox (default: 4)"
POSITION_FLAGS = {
    "dora": ("TILES", "the dora, not their indicators"),
    "seen": ("TILES", "others in sight"),
    "round": ("ROUND", "such as E1 (the default) or S4"),
    "seat": ("SEAT", "your wind: E, S (the default), W or N"),
    "turn": ("N", "which of your turns it is (default: by the rivers, or else 7)"),
    "scores": ("SCORES", "from East to North, as 25000,25000,25000,25000; three for sanma"),
    "honba": ("N", "the repeat counters"),
    "sticks": ("N", "the riichi sticks on the table (default: one for each --riichi)"),
    "river": ("SEAT=TILES", "in order; after a tile, ~ is just drawn, * riichi and ^ called away"),
    "melds": ("SEAT=MELDS", "such as 'W=[555p] [345s] (EEEE)'; round brackets for a closed kan"),
    "riichi": ("SEAT", "this seat is in riichi"),
    "safe": ("SEAT=TILES", "it let these go by (default: by the rivers, if none was called)"),
    "offer": ("SEAT", "its last discard may be called, by a hand of 13"),
    "left": ("N", "the tiles in the wall (default: by the turn)"),
    "rules": ("RULES", "any of east-only, no-open-tanyao and extension"),
}
"""What may be said of a typed hand's table."""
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
    Option("players", "N", PLAYERS_HELP, 0, "int"),
    Option("names", "NAMES", NAMES_HELP, label="Names"),
    Option("player", "SEAT=WHO", PLAYER_HELP, default=[], kind="list"),
)
