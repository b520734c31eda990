"""What sound bots do, as far as it bears on reading them. The figures are upstream's defaults."""

import re

from console.playerbots.port.replies import Attempt, attempts

# Yards a second: on a fast mount, and on a flight path.
FASTEST_RIDE, FASTEST_FLIGHT = 15, 35
JUMP_YARDS = 20
ARRIVED_YARDS = 8
# The server walks a bot in short legs and never clears the last, so a destination beyond this is
# left over from before a flight or a teleport.
LONGEST_LEG = 500
# A trace, or an action in it, that has not changed for this long says nothing about now.
TRACE_LASTS = 15
# Upkeep that a sound bot tries all the time, and that "fails" when there is nothing to do.
ROUTINE_ACTIONS = re.compile(
    r"(add|check|clean|auto|bg|lfg|new rpg|suggest) |loot roll|emote|talk$"
)
# The server gives one of these to a random bot whenever it has no master.
ROAMING = frozenset(("new rpg", "rpg", "move random"))


def fresh_attempts(old: str, new: str) -> list[Attempt]:
    """The attempts in the trace `new` that came after the trace `old`, whose head it has lost."""
    start = 0
    while start >= 0 and not new.startswith(old[start:]):
        start = old.find("|", start + 1)
    return attempts(new if start < 0 else new[len(old) - start :])
