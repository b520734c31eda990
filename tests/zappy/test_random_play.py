"""Random play and its reproductions, and the faults that must hide no other."""

import shlex
import sys

import pytest

from console.wire.journal import Journal
from console.zappy.check import own_server
from console.zappy.check.plan import Plan, Setup
from console.zappy.check.play.script import draw
from console.zappy.check.pool import run_check_afresh
from console.zappy.check.rule_table import RULES
from console.zappy.check.runner import run_check
from console.zappy.geometry import Torus
from console.zappy.sandbox import spectator_lines
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection
from tests.support import run_cli
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import running, sandboxes, scripted
from tests.zappy.test_check import all_but, check, check_afresh


def test_a_seed_repeats_the_choices():
    first, again, other = (draw(seed, 1, ["random-play"]) for seed in (1, 1, 2))
    assert first == again != other


@hurried
async def test_a_failure_is_shrunk_to_the_players_and_commands_that_show_it(monkeypatch):
    broken.FAILS["eject-push/one-of-two"](monkeypatch)
    setting, *lines = (await check_afresh(["eject-push"]))["eject-push"].exchange
    assert setting.count(",") == 4  # Three names, and two words on where they stand.
    assert len(lines) <= 4
    assert sum(line.endswith("→ Eject ← ok") for line in lines) == 1


@hurried
async def test_play_goes_on_for_as_long_as_it_is_told():
    journal = Journal()
    async with running(frequency=500) as server:
        plan = Plan(seconds=3)
        (finding,) = await run_check(server.address, ["red"], journal, ["vision"], plan=plan)
    assert finding.result == "pass"
    assert 3 < journal.now() < 5


@hurried
async def test_an_eject_that_goes_wrong_does_not_keep_rituals_from_being_judged(monkeypatch):
    broken.FAILS["eject-push"](monkeypatch)
    findings = await check(["eject-push", "ritual-levels"])
    assert [each.result for each in findings.values()] == ["fail", "pass"]


@hurried
async def test_a_spare_comma_is_reported_once_and_the_rest_is_judged(monkeypatch):
    broken.says(r"^(\[ player.*)\]$", r"\1,]")(monkeypatch)
    broken.says(r"^(message|eject:) 3", r"\1 7")(monkeypatch)
    findings = await check(["look", "sound", "ritual-vision", "vision", "eject-direction"])
    assert [each.result for each in findings.values()] == ["fail", "fail", "pass", "pass", "fail"]


@hurried
async def test_no_rule_about_players_waits_for_a_spectators_queries(monkeypatch):
    monkeypatch.setattr(ClientConnection, "_answer_spectator", lambda *_: None)
    rules = ["spectator-queries", "sound", "ritual", "vision", "eject-push"]
    assert list(all_but(await check_afresh(rules), "pass")) == ["spectator-queries"]


@hurried
async def test_a_map_that_is_pushed_again_and_again_makes_no_frames(monkeypatch):
    def flood(respawn, game):
        game.report(*(spectator_lines.bct(game.board, place) for place in game.board.squares))
        respawn(game)

    broken.wrapped(Game, "respawn", flood)(monkeypatch)
    journal = Journal()
    async with running() as server:
        (finding,) = await run_check(server.address, ["red"], journal, ["spectator-tiles"])
    tiles = [frame.data for frame in journal.frames() if frame.data.startswith(b"bct")]
    assert finding.result == "pass"
    assert len(tiles) < 120 < server.game.now


@pytest.mark.parametrize("garbage", [True, False])
@hurried
async def test_the_check_soon_gives_up_on_a_server_that_answers_no_command(garbage):
    async def answer(peer):
        while garbage and await peer.hear():
            peer.say("%&*")
        peer.writer.close()

    journal = Journal()
    async with scripted(answer) as address:
        findings = await run_check(address, ["red"], journal, timeout=0.5)
    assert {finding.result for finding in findings[1:]} == {"fail", "skip"}
    assert journal.now() < 4


@hurried
async def test_a_broken_server_gets_no_more_than_the_time_allowed(monkeypatch):
    broken.FAILS["look"](monkeypatch)
    journal = Journal()
    rules = [name for name in RULES if name in ("look", "starvation")]
    _, late = await run_check_afresh(sandboxes(journal), journal, rules, seconds=2)
    assert (late.result, late.cause) == ("skip", "look")
    assert journal.now() < 3


LISTENS = (
    "import socket, sys; a = sys.argv; port = a[a.index('-p') + 1] if '-p' in a else a[1][7:];"
    "'--needs-size' in a and a.index('-x'); s = socket.create_server(('127.0.0.1', int(port)));"
    "c = s.accept()[0]; c.sendall(b'WELCOME\\nmsz 9 9\\nsmg ' + ' '.join(a[1:]).encode() + b'\\n');"
    "c.recv(99); c.sendall(b'msz 9 9\\n'); c.recv(99); c.sendall(b'msz 9 9\\n'); c.recv(99)"
)


@pytest.mark.parametrize(
    ("given", "started_with", "size", "frequency"),
    [
        ("-f 150 -y 20", "-f 150 -y 20 -p PORT -x 12 -n red -c 6", Torus(12, 20), 150),
        ("--port={port} --speed 3", "--port=PORT --speed 3", None, None),
        (
            "-p {port} --needs-size",
            "-p PORT --needs-size -x 12 -y 10 -n red -c 6 -f 200",
            Torus(12, 10),
            200,
        ),
    ],
)
async def test_the_users_own_flags_are_kept(given, started_with, size, frequency):
    command, journal = [sys.executable, "-ISc", LISTENS, *shlex.split(given)], Journal()
    async with own_server.started(command, ["red"], journal, 0.2, Setup("lines")) as fixtures:
        context = fixtures.context
        (said,) = (frame.text[4:] for frame in journal.frames() if frame.text.startswith("smg"))
    assert said == started_with.replace("PORT", str(context.address.port))
    assert (context.size, context.stated) == (size, frequency)


async def test_a_seed_is_refused_if_no_chosen_rule_plays_at_random():
    run = await run_cli("zappy", "check", "127.0.0.1:1", "--only", "look", "--seed", 3)
    assert (run.status, "random play" in run.err) == (2, True)
