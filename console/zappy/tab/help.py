"""The hint line and the help."""

from console.shell.commands import Key, Words, keyed
from console.shell.pane import Section
from console.zappy import rules
from console.zappy.autopilot.runner import AUTOPILOT
from console.zappy.player.state import Player
from console.zappy.rules import FOOD_UNITS, RESOURCES, RITUAL_PLAYERS, RITUAL_STONES
from console.zappy.tab import symbols
from console.zappy.tab.base import TabState
from console.zappy.tab.held_players import HeldPlayers
from console.zappy.tab.player_view import starving

_FAST_FREQUENCY = 45
_RITUAL_FOOD = 9
"""Enough to call the team, wait for it and sit through a ritual."""

TIPS: Words = keyed(
    "{fetch food} fetches food, {fetch linemate} a linemate. {autopilot} is the autopilot. "
    "{watch} shows the whole game."
)

HELP = (
    Section(
        "The game",
        [
            "A team wins when six of its players reach level 8. The map wraps at its edges, and "
            "you see only a cone ahead, which grows with your level. You eat one food every 126 "
            "time units and die without any. A step takes 7 units.",
            "To rise a level, lay the stones that the panel lists on a tile, with enough players "
            "of your level on it, and hold a ritual of 300 units. All of them rise.",
            keyed(
                "In the sandbox, time passes only while you act. Five team-mates gather stones "
                "for you: from level 2, stock up on food and press {call} for each ritual."
            ),
        ],
    ),
    Section(
        "Testing your own programs",
        [
            keyed(
                "{explain} says why each player died and each ritual failed, and rewinds to "
                "it. On a tap, {graphic} opens a GRAPHIC link, which sets the truth beside "
                "what a player believes."
            ),
            keyed(
                "`:scenario FILE` starts an arranged sandbox for your AI; `:scenario "
                "every-event` is for a viewer. `:arrange` changes it, {pause} pauses it and "
                "{step}{}{check} tests a server.",
                " steps it. `:race 'mine=./ai -p {port} -n {team}' autopilot` runs a race, and ",
            ),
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
    back = keyed("{cancel} goes back.")
    player, held = tab.player, tab.held
    if tab.page == "check":
        return keyed("{finding next} shows a rule's exchange. {cancel} stops, then goes back.")
    if tab.page == "explain":
        return keyed("{incident next} selects, {see} rewinds to that moment, {cancel} goes back.")
    if held and held.stopped:
        return keyed(
            "{}{step} steps to the next reply, {pause} lets it run.",
            (f"Paused, at {held.address}. ", "warn"),
        )
    if tab.page == "timing":
        return ["How long the server takes, beside what the rules say. ", *back]
    if tab.page == "watch":
        if tab.model.world and tab.model.world.winner is not None:
            return [(f"Team {tab.model.world.winner} wins. ", "bold good"), *back]
        if held and held.absent:
            return [("; ".join(f"{team} {why}" for team, why in held.absent.items()), "bad")]
        if held and held.for_guests and not tab.host.options["race"]:
            return keyed(
                "Connect your AI or viewer to {}. {pause} pauses, {edit} edits a tile.",
                str(held.address),
            )
        return keyed(
            "{player next} follows a player, {speed faster} {speed slower} change the speed, "
            "{zoom} zooms, {cancel} goes back."
        )
    if not player:
        return ()
    if not held:
        return keyed(
            "The game as this player knows it. {player next} shows the next, {explain} "
            "explains failures."
        )
    return _pressing(tab, player, held) or _next_step(player, held, tab.host.now)


def _pressing(tab: TabState, player: Player, held: HeldPlayers) -> Words:
    if player.has_won:
        return keyed(
            "{}{new} plays again.", ("Level 8, and the game is over: your team wins! ", "bold good")
        )
    if not player.alive:
        ending = "You starved. " if player.phase == "dead" else "The server hung up. "
        return keyed(
            "{}{new} hatches a new player at level 1, which takes a slot.", (ending, "bad")
        )
    if tab.cursor:
        return keyed("Arrows move the cursor, {goto} walks there, {cancel} puts it away.")
    if player.steering.driver == AUTOPILOT:
        speed: Words = keyed(", {speed faster} speeds up") if held.sandbox else []
        plays = keyed("The autopilot plays. {autopilot} takes over, {watch} shows the whole map")
        return [*plays, *speed, "."]
    if starving(player, tab.host.now) and not held.assisted:
        return keyed(
            "{}{fetch food} fetches food, {assist} keeps you fed while idle.",
            ("You are starving! ", "bold bad"),
        )
    frequency = player.clock.frequency or 0
    if not (held.sandbox or held.assisted) and frequency > _FAST_FREQUENCY:
        seconds = rules.STARTING_FOOD * FOOD_UNITS / frequency
        warning = f"Fast server: 10 food last {seconds:.0f} s. Start it with -f 10, or press "
        return keyed("{}{assist} to stay fed.", (warning, "warn"))
    if held.eggs_waiting > 0:
        return keyed(
            "Your egg is laid. {hatch} hatches it; {player next} then switches between your "
            "players."
        )
    if player.conversation.in_ritual:
        return ["The ritual takes 300 time units, and everybody in it is frozen."]
    return ()


def _next_step(player: Player, held: HeldPlayers, now: float) -> Words:
    level, here = player.level, player.map.here
    if level not in RITUAL_STONES:
        return ["Level 8! The team wins once six of you are there."]
    short = rules.lacking(RITUAL_STONES[level], rules.total([player.stock, here.stock]))
    if level == 1 and (any(short) or len(player.map.tiles) <= 4):
        return keyed(
            "Goal: level 8. Arrows walk. Find a linemate stone ({}), take it with {collect}.",
            (symbols.GLYPHS[1], symbols.INKS[1]),
        )
    if not any(short) and here.others + 1 >= RITUAL_PLAYERS[level]:
        return keyed(
            "Goal: level 8. You have what level {} needs: {ritual} starts the ritual.", level + 1
        )
    if player.food(now) < _RITUAL_FOOD:
        return keyed(
            "Rituals are long, so stock up on food: {fetch food} fetches one, {collect} takes "
            "all here."
        )
    if held.sandbox or any(member.driver == AUTOPILOT for member in held.members.values()):
        return keyed(
            "Level {} takes {} players. {call} calls your team-mates, who bring stones.",
            level + 1,
            RITUAL_PLAYERS[level],
        )
    if any(short):
        stone = rules.spelled(short)[0]
        fetch = Key(f"fetch {stone}")
        return keyed("Level {} needs a {}: {} fetches the nearest.", level + 1, stone, fetch)
    return keyed(
        "Level {} takes {} players. {new} adds one, {autopilot} lets it play, {call} calls it.",
        level + 1,
        RITUAL_PLAYERS[level],
    )
