"""`zappy auto` names the fault that stops its team, and none where there is none."""

import asyncio
import contextlib
from functools import partial
from random import Random

import pytest

from console.errors import LinkError
from console.wire.journal import Journal
from console.zappy import rules
from console.zappy.autopilot.server_faults import ServerFaults
from console.zappy.autopilot.team import Team
from console.zappy.client import ZappyClient
from console.zappy.sandbox.game import Game
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import crash, running

LEAD = ". The server's fault: "
HARMLESS = broken.says(r"^(\[ player.*)\]$", r"\1,]")
"""A fault that is far commoner than any other, and stops nobody."""


def _forgets_half(end_ritual, game, place, participants, remaining):
    """The three who rise then lack a fourth, and a refusal of their ritual is no fault."""
    half = participants[:3] if participants[0].level == 3 else participants
    end_ritual(game, place, half, remaining)
    if half is not participants:
        game.join = lambda team, send, hang_up: send("ko")


async def summary(players=6, crash_after=None):
    faults, journal = ServerFaults(), Journal(2**16)
    async with running() as server:
        new_client = partial(ZappyClient, server.address, "red", journal=journal)
        team = Team(lambda: faults.watch(new_client()), players, Random(1))
        if crash_after:
            asyncio.get_running_loop().call_later(crash_after, crash, server)
        with contextlib.suppress(LinkError):
            await team.play()
    assert not team.won
    return faults.summary()


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (
            broken.replaced(Game, "stones", {**rules.RITUAL_STONES, 3: (0, 0, 0, 0, 0, 0, 9)}),
            "it refuses the ritual for level 4 with 6 players and",
        ),
        (
            broken.wrapped(Game, "end_ritual", _forgets_half),
            "it never ends a player's ritual for level 4",
        ),
        (
            broken.wrapped(Game, "participants", lambda do, game, caster: do(game, caster)[:2]),
            "it raises 2 of the 6 players on the tile to level 3",
        ),
        (
            broken.wrapped(Game, "broadcast", lambda *_: "ko"),
            "it answers every 'Broadcast' with 'ko'",
        ),
        (
            broken.says(r"^message ([1-8])", lambda m: f"message {(int(m[1]) + 3) % 8 + 1}"),
            "it gives broadcasts a wrong direction",
        ),
        (broken.says(r" thystame(?! \d)", ""), "Look shows no thystame"),
    ],
)
@hurried
async def test_the_fault_that_stops_the_team_is_named_first(fault, named, monkeypatch):
    broken.several(HARMLESS, fault)(monkeypatch)
    assert (await summary()).startswith(LEAD + named)


@hurried
async def test_a_crash_is_named_with_what_the_server_was_doing():
    said = await summary(crash_after=2.5)
    assert said == f"{LEAD}it hung up on a living player during a ritual for level 2"


@hurried
async def test_a_team_that_is_too_small_blames_no_server():
    assert await summary(players=3) == ""
