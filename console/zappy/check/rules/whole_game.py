"""Rules that judge one game played to its end."""

import asyncio
import contextlib

from console.zappy.check import game
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.game import Played
from console.zappy.check.raw_client import server_failure
from console.zappy.check.verdicts import Blocked, Fail, Warn


async def _played(fixtures: Fixtures, rule: str) -> Played:
    """The game, if it got to its end with nothing against this rule."""
    played = await fixtures.once(game.play)
    problem = played.problems.get(rule)
    if problem and not (played.stopped_by and isinstance(problem[0], Warn)):
        fixtures.context.quote(problem[1])
        raise problem[0]
    if played.stopped_by:
        raise Blocked(f"the game stopped at level {played.level}", played.stopped_by)
    fixtures.context.transcript.clear()
    return played


async def stones(fixtures: Fixtures) -> str:
    await _played(fixtures, "game-stones")
    return "each level takes its stones, and is refused when any one is missing"


async def players(fixtures: Fixtures) -> str:
    await _played(fixtures, "game-players")
    return "each level takes its players, and is refused with one too few"


async def levels(fixtures: Fixtures) -> str:
    await _played(fixtures, "game-levels")
    return "everybody in a ritual rises by one level"


async def stones_used(fixtures: Fixtures) -> str:
    await _played(fixtures, "game-stones-used")
    return "the rituals up to level 7 use up their stones"


async def vision(fixtures: Fixtures) -> str:
    played = await _played(fixtures, "game-vision")
    what = "what the spectator's map holds" if played.compared else "the right number of tiles"
    return f"levels 2 to {8 if played.mixed else 7} see {what}"


async def win(fixtures: Fixtures) -> str:
    played = await _played(fixtures, "win")
    if fall := await _fall_at_the_end(fixtures.context, announced=played.winner is not None):
        raise Fail("the game to end with six of a team at level 8", fall)
    return "six of a team at level 8 end the game" + (", and five do not" if played.mixed else "")


async def _fall_at_the_end(context: CheckContext, announced: bool) -> str:
    """How the server went down, if it did. It may stop after `seg`, or exit with status 0."""
    program = context.program
    if (announced and not program) or not (state := await server_failure(context)):
        return ""
    if program and state == "crashed":
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(program.ended.wait(), context.timeout)
    if program and (program.crashed or (program.status and not announced)):
        return f"a crash: the process {program.describe_end()}"
    if announced or (program and program.status == 0):
        return ""
    return f"the server {'hang' if state == 'hangs' else 'go down'}, with no 'seg'"


async def reported_win(fixtures: Fixtures) -> str:
    played = await _played(fixtures, "spectator-win")
    if fixtures.no_viewer:
        raise Blocked(fixtures.no_viewer, "spectator-greeting")
    if played.winner != fixtures.teams[0]:
        seen = "none" if played.winner is None else f"'seg {played.winner}'"
        raise Fail(f"'seg {fixtures.teams[0]}' at the win", seen)
    return "'seg' names the winner"
