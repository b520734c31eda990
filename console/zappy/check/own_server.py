"""Starts the server under test, for `zappy check --server`."""

import asyncio
import contextlib
import itertools
import math
from collections.abc import AsyncIterator, Sequence

from console.errors import LinkError
from console.wire.journal import Journal
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.game import PLAYERS
from console.zappy.geometry import Torus
from console.zappy.programs import Program, free_address

SIZE = Torus(12, 10)
"""Not square, so that a width taken for a height shows."""
_FREQUENCY, _GAME_FREQUENCY = 200, 400
_SLOTS = 6
_START_SECONDS = 20
_SECONDS = 40


def settings(group: str, slowly: bool) -> tuple[int, int]:
    """The slots and the frequency of a group's server."""
    slots = PLAYERS + 2 if group == "game" else _SLOTS
    frequency = _GAME_FREQUENCY if group in ("game", "play") else _FREQUENCY
    return slots, frequency // 4 if slowly else frequency


def given_numbers(command: Sequence[str]) -> dict[str, int]:
    """Which of -x, -y, -c and -f the user's command has."""
    pairs = itertools.pairwise(command)
    return {flag: int(n) for flag, n in pairs if flag in ("-x", "-y", "-c", "-f") and n.isdecimal()}


def given_teams(command: Sequence[str]) -> list[str]:
    after = command[command.index("-n") + 1 :] if "-n" in command else ()
    return list(itertools.takewhile(lambda word: not word.startswith("-"), after))


def seconds_allowed(command: Sequence[str]) -> float:
    """How long the check of a broken server may take. Its speed is unknown if it has `{port}`."""
    if any("{port}" in word for word in command):
        return math.inf
    return _SECONDS * max(1, _GAME_FREQUENCY / max(1, given_numbers(command).get("-f", math.inf)))


@contextlib.asynccontextmanager
async def started(
    command: Sequence[str],
    teams: Sequence[str],
    journal: Journal,
    timeout: float,
    group: str,
    slowly: bool,
) -> AsyncIterator[Fixtures]:
    """A fresh server. Raises `LinkError` if it never listens.

    A command with `{port}` is run as it stands, and gets the other flags only if it then ends.
    """
    slots, frequency = settings(group, slowly)
    given, has_port = given_numbers(command), any("{port}" in word for word in command)
    ours = {"-x": SIZE.width, "-y": SIZE.height, "-n": 0, "-c": slots, "-f": frequency}
    # Another program may take a free port before the server does.
    for tries_left in (2, 1, 0) if has_port else (1, 0):
        program, address = Program(), free_address()
        words = [word.replace("{port}", str(address.port)) for word in command]
        words += [] if has_port else ["-p", str(address.port)]
        added = {} if tries_left == 2 else {f: n for f, n in ours.items() if f not in given}
        for flag, number in added.items():
            if flag != "-n":
                words += [flag, str(number)]
            elif not given_teams(command):
                words += [flag, *teams]
        known = added | given
        size = Torus(known["-x"], known["-y"]) if {"-x", "-y"} <= known.keys() else None
        try:
            await program.spawn(words)
            context = CheckContext(address, journal, timeout, size, known.get("-f"))
            context.program, context.can_be_slowed = program, "-f" in added
            with contextlib.closing(Fixtures(context, teams)) as fixtures:
                if await _listens(program, fixtures):
                    yield fixtures
                    return
            if not tries_left or program.status is None:
                port = "{port}" if has_port else "the port of -p"
                raise LinkError(f"the server did not listen on {port}: it {program.describe_end()}")
        finally:
            await program.stop()


async def _listens(program: Program, fixtures: Fixtures) -> bool:
    """Tries with the spectator, since a connection that just leaves again upsets some servers."""
    deadline = fixtures.context.journal.now() + _START_SECONDS
    while not program.ended.is_set() and fixtures.context.journal.now() < deadline:
        if await fixtures.reach():
            return True
        await asyncio.sleep(0.05)
    return False
