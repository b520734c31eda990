"""Starts the server under test, for `zappy check --server`."""

import asyncio
import contextlib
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


def settings(group: str, slowly: bool) -> tuple[int, int]:
    """The slots and the frequency of a group's server."""
    slots, frequency = (PLAYERS + 2, _GAME_FREQUENCY) if group == "game" else (_SLOTS, _FREQUENCY)
    return slots, frequency // 4 if slowly else frequency


@contextlib.asynccontextmanager
async def started(
    command: Sequence[str],
    teams: Sequence[str],
    journal: Journal,
    timeout: float,
    group: str,
    slowly: bool,
) -> AsyncIterator[Fixtures]:
    """A fresh server. Raises `LinkError` if it never listens."""
    slots, frequency = settings(group, slowly)
    # Another program may take a free port before the server does.
    for tries_left in (1, 0):
        program, address = Program(), free_address()
        flags = ["-p", address.port, "-x", SIZE.width, "-y", SIZE.height, "-n", *teams]
        try:
            await program.spawn([*command, *map(str, [*flags, "-c", slots, "-f", frequency])])
            context = CheckContext(address, journal, timeout, SIZE, frequency)
            context.program = program
            with contextlib.closing(Fixtures(context, teams)) as fixtures:
                if await _listens(program, fixtures):
                    yield fixtures
                    return
            if not tries_left or program.status is None:
                raise LinkError(
                    f"the server did not listen on the port of -p: it {program.describe_end()}"
                )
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
