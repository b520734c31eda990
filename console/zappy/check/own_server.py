"""Starts the server under test, for `zappy check --server`."""

import asyncio
import contextlib
import itertools
import math
from collections.abc import AsyncIterator, Mapping, Sequence

from console.errors import LinkError
from console.wire.journal import Journal
from console.wire.waiter import poll_until
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.game import PLAYERS
from console.zappy.check.plan import Setup
from console.zappy.check.verdicts import Blocked
from console.zappy.geometry import Torus
from console.zappy.programs import Program, free_address

SIZE = Torus(12, 10)
"""Not square, so that a width taken for a height shows."""
_FREQUENCY, _GAME_FREQUENCY = 200, 400
_SLOWEST = 50
_SLOTS = 6
_OF_THE_LAST_TEAM = ("pair", "ritual", "hunger", "eggs", "game")
_START_SECONDS = 20
_SECONDS = 41
_ENDING_SECONDS = 0.3


def settings(setup: Setup) -> tuple[int, int]:
    """The slots and the frequency of a server."""
    group, slowly, _ = setup
    slots, frequency = (PLAYERS + 2, _GAME_FREQUENCY) if group == "game" else (_SLOTS, _FREQUENCY)
    return slots, max(frequency >> slowly, _SLOWEST)


def teams_for(setup: Setup, teams: Sequence[str]) -> Sequence[str]:
    """Some groups play for the last team, since servers get the first one right more often."""
    return teams[::-1] if setup.group in _OF_THE_LAST_TEAM else teams


def given_numbers(command: Sequence[str]) -> dict[str, int]:
    """Which of -x, -y, -c and -f the user's command has."""
    pairs = itertools.pairwise(command)
    return {flag: int(n) for flag, n in pairs if flag in ("-x", "-y", "-c", "-f") and n.isdecimal()}


def given_teams(command: Sequence[str]) -> list[str]:
    after = command[command.index("-n") + 1 :] if "-n" in command else ()
    return list(itertools.takewhile(lambda word: not word.startswith("-"), after))


def seconds_allowed(command: Sequence[str]) -> float:
    """How long the check of a broken server may take. Its speed is unknown if it has `{port}`."""
    if _has_port(command):
        return math.inf
    return _SECONDS * max(1, _GAME_FREQUENCY / max(1, given_numbers(command).get("-f", math.inf)))


@contextlib.asynccontextmanager
async def started(
    command: Sequence[str],
    teams: Sequence[str],
    journal: Journal,
    timeout: float,
    setup: Setup,
) -> AsyncIterator[Fixtures]:
    """A fresh server. Raises `LinkError` if it never listens.

    A command with `{port}` is run as it stands, and gets the other flags only if it then ends.
    """
    slots, frequency = settings(setup)
    given, as_it_stands = given_numbers(command), _has_port(command)
    ours = {"-x": SIZE.width, "-y": SIZE.height, "-c": slots, "-f": frequency}
    spectator_crash, port_was_tried = "", False
    while True:
        program, address = Program(), free_address()
        added = {} if as_it_stands else {flag: n for flag, n in ours.items() if flag not in given}
        known = added | given
        size = Torus(known["-x"], known["-y"]) if {"-x", "-y"} <= known.keys() else None
        context = CheckContext(address, journal, timeout, size, known.get("-f"))
        context.program, context.can_be_slowed = program, added.get("-f", 0) > _SLOWEST
        context.spectator_crash, context.slots = spectator_crash, known.get("-c", 0)
        try:
            await program.spawn(_words(command, address.port, added, () if as_it_stands else teams))
            with contextlib.closing(Fixtures(context, teams_for(setup, teams))) as fixtures:
                if is_unwatched := bool(spectator_crash) or not setup.watched:
                    fixtures.no_viewer = "the server has crashed with a spectator on"
                if await _listens(program, fixtures):
                    if is_unwatched or not await _ends_at_once(program, fixtures):
                        yield fixtures
                        return
                    spectator_crash = f"the process {program.describe_end()}"
                    continue
            # Another program may take a free port before the server does.
            if port_was_tried or program.status is None:
                port = "{port}" if _has_port(command) else "the port of -p"
                hint = f". It was given {_shown(added)}; put others in its command" if added else ""
                raise LinkError(
                    f"the server did not listen on {port}: it {program.describe_end()}{hint}"
                )
            port_was_tried, as_it_stands = not as_it_stands, False
        finally:
            await program.stop()


def _has_port(command: Sequence[str]) -> bool:
    return any("{port}" in word for word in command)


def _shown(flags: Mapping[str, int], *names: str) -> str:
    return " ".join(f"{flag} {n}" for flag, n in flags.items() if flag in names or not names)


def _words(
    command: Sequence[str], port: int, added: Mapping[str, int], teams: Sequence[str]
) -> list[str]:
    """The command with its flags, in the subject's order."""
    return [
        *(word.replace("{port}", str(port)) for word in command),
        *(() if _has_port(command) else ("-p", str(port))),
        *_shown(added, "-x", "-y").split(),
        *(("-n", *teams) if teams and not given_teams(command) else ()),
        *_shown(added, "-c", "-f").split(),
    ]


async def _ends_at_once(program: Program, fixtures: Fixtures) -> bool:
    """Whether the server goes down between its spectator's coming and its first player's."""
    try:
        await fixtures.first_player()
    except (Blocked, LinkError):
        return await poll_until(program.ended.is_set, _ENDING_SECONDS)
    return False


async def _listens(program: Program, fixtures: Fixtures) -> bool:
    """Tries with the spectator, since a connection that just leaves again upsets some servers."""
    deadline = fixtures.context.journal.now() + _START_SECONDS
    while not program.ended.is_set() and fixtures.context.journal.now() < deadline:
        if await fixtures.reach():
            return True
        await asyncio.sleep(0.05)
    return False
