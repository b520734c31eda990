"""The hint line and the help."""

from console.commands import Key, Words
from console.pane import Section
from console.zappy import rules
from console.zappy.autopilot.runner import AUTOPILOT
from console.zappy.player import Player
from console.zappy.rules import FOOD_UNITS, RESOURCES, RITUAL_PLAYERS, RITUAL_STONES
from console.zappy.tab import symbols
from console.zappy.tab.base import TabState
from console.zappy.tab.held_players import HeldPlayers
from console.zappy.tab.player_view import starving

_FAST_FREQUENCY = 45
_RITUAL_FOOD = 9
"""Enough to call the team, wait for it and sit through a ritual."""

TIPS: Words = [
    Key("fetch food"),
    " fetches food, ",
    Key("fetch linemate"),
    " a linemate. ",
    Key("autopilot"),
    " is the autopilot. ",
    Key("watch"),
    " shows the whole game.",
]

HELP = (
    Section(
        "The game",
        [
            "A team wins when six of its players reach level 8. The map wraps at its edges, and "
            "you see only a cone ahead, which grows with your level. You eat one food every 126 "
            "time units and die without any. A step takes 7 units.",
            "To rise a level, lay the stones that the panel lists on a tile, with enough players "
            "of your level on it, and hold a ritual of 300 units. All of them rise.",
            [
                "In the sandbox, time passes only while you act. Five team-mates gather stones for "
                "you: from level 2, stock up on food and press ",
                Key("call"),
                " for each ritual.",
            ],
        ],
    ),
    Section(
        "Testing your own programs",
        [
            [
                Key("explain"),
                " says why each player died and each ritual failed, and rewinds to it. On a tap, ",
                Key("graphic"),
                " opens a GRAPHIC link, which sets the truth beside what a player believes.",
            ],
            [
                "`:scenario FILE` starts an arranged sandbox for your AI; `:scenario every-event` "
                "is for a viewer. `:arrange` changes it, ",
                Key("pause"),
                " pauses it and ",
                Key("step"),
                " steps it. `:race 'mine=./ai -p {port} -n {team}' autopilot` runs a race, and ",
                Key("check"),
                " tests a server.",
            ],
        ],
    ),
    Section(
        "The map",
        legend=[
            ((symbols.FACINGS, "bold"), "you and your facing"),
            (("r▲2 r×6", "bold"), "when watching: a player's team, facing and level; six players"),
            (("˙", "accent on accent/19"), "in your cone of vision; other tiles fade with age"),
            (("·", "faint"), "not seen yet"),
            (symbols.OTHER, "another player"),
            (symbols.EGG, "an egg"),
            (("↗", "info"), "the way that the latest broadcast came from"),
            (("* »", "series5"), "when watching: a ritual, a broadcast"),
            *(((symbols.GLYPHS[n], symbols.INKS[n]), name) for n, name in enumerate(RESOURCES)),
        ],
    ),
)


def hint(tab: TabState) -> Words:
    back: list[str | Key] = [Key("cancel"), " goes back."]
    player, held = tab.player, tab.held
    if tab.page == "check":
        return [
            Key("finding next"),
            " shows a rule's exchange. ",
            Key("cancel"),
            " stops, then goes back.",
        ]
    if tab.page == "explain":
        return [Key("incident next"), " selects, ", Key("see"), " rewinds to that moment, ", *back]
    if held and held.stopped:
        return [
            (f"Paused, at {held.address}. ", "warn"),
            Key("step"),
            " steps to the next reply, ",
            Key("pause"),
            " lets it run.",
        ]
    if tab.page == "timing":
        return ["How long the server takes, beside what the rules say. ", *back]
    if tab.page == "watch":
        if tab.model.world and tab.model.world.winner is not None:
            return [(f"Team {tab.model.world.winner} wins. ", "bold good"), *back]
        if held and held.absent:
            return [("; ".join(f"{team} {why}" for team, why in held.absent.items()), "bad")]
        if held and held.for_guests and not tab.host.options["race"]:
            return [
                f"Connect your AI or viewer to {held.address}. ",
                Key("pause"),
                " pauses, ",
                Key("edit"),
                " edits a tile.",
            ]
        return [
            Key("player next"),
            " follows a player, ",
            Key("speed faster"),
            " ",
            Key("speed slower"),
            " change the speed, ",
            Key("zoom"),
            " zooms, ",
            *back,
        ]
    if not player:
        return ()
    if not held:
        return [
            "The game as this player knows it. ",
            Key("player next"),
            " shows the next, ",
            Key("explain"),
            " explains failures.",
        ]
    return _pressing(tab, player, held) or _next_step(player, held, tab.host.now)


def _pressing(tab: TabState, player: Player, held: HeldPlayers) -> Words:
    if player.has_won:
        return [
            ("Level 8, and the game is over: your team wins! ", "bold good"),
            Key("new"),
            " plays again.",
        ]
    if not player.alive:
        ending = "You starved. " if player.phase == "dead" else "The server hung up. "
        return [
            (ending, "bad"),
            Key("new"),
            " hatches a new player at level 1, which takes a slot.",
        ]
    if tab.cursor:
        return [
            "Arrows move the cursor, ",
            Key("goto"),
            " walks there, ",
            Key("cancel"),
            " puts it away.",
        ]
    if player.driver == AUTOPILOT:
        speed: Words = [", ", Key("speed faster"), " speeds up"] if held.sandbox else []
        return [
            "The autopilot plays. ",
            Key("autopilot"),
            " takes over, ",
            Key("watch"),
            " shows the whole map",
            *speed,
            ".",
        ]
    if starving(player, tab.host.now) and not held.assisted:
        return [
            ("You are starving! ", "bold bad"),
            Key("fetch food"),
            " fetches food, ",
            Key("assist"),
            " keeps you fed while idle.",
        ]
    frequency = player.clock.frequency or 0
    if not (held.sandbox or held.assisted) and frequency > _FAST_FREQUENCY:
        seconds = rules.STARTING_FOOD * FOOD_UNITS / frequency
        warning = f"Fast server: 10 food last {seconds:.0f} s. Start it with -f 10, or press "
        return [(warning, "warn"), Key("assist"), " to stay fed."]
    if held.eggs_waiting > 0:
        return [
            "Your egg is laid. ",
            Key("hatch"),
            " hatches it; ",
            Key("player next"),
            " then switches between your players.",
        ]
    if player.conversation.in_ritual:
        return ["The ritual takes 300 time units, and everybody in it is frozen."]
    return ()


def _next_step(player: Player, held: HeldPlayers, now: float) -> Words:
    level, here = player.level, player.map.here
    if level not in RITUAL_STONES:
        return ["Level 8! The team wins once six of you are there."]
    short = rules.lacking(RITUAL_STONES[level], rules.total([player.stock, here.stock]))
    if level == 1 and (any(short) or len(player.map.tiles) <= 4):
        return [
            "Goal: level 8. Arrows walk. Find a linemate stone (",
            (symbols.GLYPHS[1], symbols.INKS[1]),
            "), take it with ",
            Key("collect"),
            ".",
        ]
    if not any(short) and here.others + 1 >= RITUAL_PLAYERS[level]:
        return [
            f"Goal: level 8. You have what level {level + 1} needs: ",
            Key("ritual"),
            " starts the ritual.",
        ]
    if player.food(now) < _RITUAL_FOOD:
        return [
            "Rituals are long, so stock up on food: ",
            Key("fetch food"),
            " fetches one, ",
            Key("collect"),
            " takes all here.",
        ]
    if held.sandbox or any(member.driver == AUTOPILOT for member in held.members.values()):
        return [
            f"Level {level + 1} takes {RITUAL_PLAYERS[level]} players. ",
            Key("call"),
            " calls your team-mates, who bring stones.",
        ]
    if any(short):
        stone = rules.spelled(short)[0]
        return [
            f"Level {level + 1} needs a {stone}: ",
            Key(f"fetch {stone}"),
            " fetches the nearest.",
        ]
    return [
        f"Level {level + 1} takes {RITUAL_PLAYERS[level]} players. ",
        Key("new"),
        " adds one, ",
        Key("autopilot"),
        " lets it play, ",
        Key("call"),
        " calls it.",
    ]
