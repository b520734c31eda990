"""Status 0 needs all that was asked to have been seen."""

import shlex
import sys

import pytest

from console.headless.results import Results
from console.headless.session import Session
from console.zappy import race
from console.zappy.check.printer import Choice, Printer
from console.zappy.check.verdicts import Blame, Fail, Judged, Reliance, Skip, Starved, Unjudged
from console.zappy.sandbox.headless import new_server
from console.zappy.sandbox.scenario import Scenario, Scripted, Tile
from tests.support import run_cli
from tests.zappy.servers import answering

JOINS = (
    "import os, socket, sys; s = socket.create_connection(('127.0.0.1', int(sys.argv[1])));"
    "s.recv(99); s.sendall(b'ai\\n'); s.recv(99);"
)


@pytest.mark.parametrize(("ending", "status"), [(Skip("one team"), 0), (Unjudged("too busy"), 1)])
def test_a_skip_passes_only_if_the_rule_does_not_apply(ending, status):
    with Results("check") as results:
        printer = Printer(Choice(["a", "b"], ["c"], by_name=False), Session(as_json=True), results)
        printer.show(Judged.of("a", "seen"))
        printer.show(Judged.of("b", ending))
    assert results.status == status


def test_failures_are_joined_by_what_was_expected_and_seen():
    endings = Fail("ok", "ko"), Fail("ok", "ko"), Fail("ok", "dead"), Starved("A"), Starved("B")
    blame = Blame()
    causes = [
        blame.settle(Judged.of(str(n), each), Reliance()).cause for n, each in enumerate(endings)
    ]
    assert causes == ["", "0", "", "", "3"]


@pytest.mark.parametrize(
    ("then", "status"),
    [("s.close(); 1 / 0", 1), ("sys.exit(84)", 1), ("s.makefile().read(); sys.exit(84)", 0)],
    ids=["traceback", "error status while alive", "error status after starving"],
)
async def test_an_ai_that_crashes_fails_the_race(then, status):
    ai = shlex.join([sys.executable, "-IS", "-c", JOINS + then, "{port}"])
    flags = "--games", 1, "--players", 1, "-f", 5000, "--json"
    run = await run_cli("zappy", "race", "--ai", f"ai={ai}", *flags)
    assert (run.status, "crashed" in run.err) == (status, bool(status))
    assert list(run.objects[0]["teams"]["ai"]) == ["won", "levels", "ending"]


async def test_send_fails_if_the_server_breaks_the_protocol():
    async with answering({"Left": ["nonsense", "ok"]}) as address:
        run = await run_cli("zappy", "send", address, "Left")
    assert (run.status, "the server's fault" in run.err) == (1, True)


async def test_a_levels_time_in_a_race_is_that_of_the_first_player_to_reach_it():
    tiles = [Tile(x, 0, {"linemate": 1}) for x in (0, 5)]
    early, late = (
        Scripted(team="ai", x=x, y=0, commands=[f"Wait {units}", "Incantation"])
        for x, units in ((0, 10), (5, 200))
    )
    scenario = Scenario(
        teams=["ai"], start="paused", frequency=5000, tile=tiles, player=[early, late]
    )
    server = new_server(scenario, 1, None)
    absent = shlex.join([sys.executable, "-IS", "-c", "pass"])
    results = await race._play(server, {"ai": absent}, players=1, seed=1, limit=600)
    assert [player.level for player in server.game.players.values()] == [2, 2]
    assert results["ai"].levels == {2: 310}
