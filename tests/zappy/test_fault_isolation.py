"""Servers with several faults: the check names each, and one hides no other."""

import random

import pytest

from console.zappy import protocol
from console.zappy.check.context import Input
from console.zappy.check.pace import Pace
from console.zappy.check.rules import failed_rituals
from console.zappy.check.wrong_lines import respelled
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import INVENTORY, crash
from tests.zappy.test_check import all_but, check_afresh


def results(findings):
    return [each.result for each in findings.values()]


def crashes_at(command, only_if=lambda game: True):
    def handle_line(original, connection, line):
        if line == command and only_if(connection.server.game):
            return crash(connection.server)
        return original(connection, line)

    return broken.wrapped(ClientConnection, "handle_line", handle_line)


@hurried
async def test_a_rule_names_each_of_its_parts_that_fails(monkeypatch):
    broken.says(r"^(plv|pin) .*", "")(monkeypatch)
    detail = (await check_afresh(["spectator-queries"]))["spectator-queries"].detail
    assert [word in detail for word in ("'ppo'", "'plv'", "'pin'")] == [False, True, True]


@hurried
async def test_a_wrong_answer_is_not_put_down_to_a_failure_that_cannot_explain_it(monkeypatch):
    broken.several(broken.says(r"^5$", "9"), broken.FAILS["set-tile"])(monkeypatch)
    broken.several(broken.FAILS["fork"], broken.FAILS["ritual-bystander"])(monkeypatch)
    findings = await check_afresh(["slot-count", "set-tile", "ritual-bystander", "fork"])
    assert results(findings) == ["fail"] * 4


@hurried
async def test_steps_and_rituals_are_judged_without_set(monkeypatch):
    broken.wrapped(Game, "set_down", lambda *_: "ko")(monkeypatch)
    findings = await check_afresh(["set-tile", "look-after-move", "turns", "wrap", "ritual"])
    assert list(all_but(findings, "pass")) == ["set-tile"]


@hurried
async def test_a_crash_that_takes_a_spectator_hides_no_rule_about_players(monkeypatch):
    crashes_at("Fork", lambda game: game.spectators)(monkeypatch)
    broken.FAILS["fork"](monkeypatch)
    detail = (await check_afresh(["fork"]))["fork"].detail
    assert "Connect_nbr to go from 5 to 6" in detail
    assert "the server crashed; the last input was 'Fork' from A" in detail


@hurried
async def test_a_crash_in_one_part_of_random_play_hides_no_later_part(monkeypatch):
    crashes_at("Eject")(monkeypatch)
    findings = await check_afresh(["eject-push", "ritual-twice"])
    assert findings["ritual-twice"].result == "pass"
    assert findings["eject-push"].result == "fail"
    assert "crash" in findings["eject-push"].detail


@hurried
async def test_misspelt_lines_are_reported_once_and_read_past(monkeypatch):
    broken.several(broken.says(r"^ok$", "OK"), broken.says(r"^eject: ", "Eject : "))(monkeypatch)
    findings = await check_afresh(["moves", "turns", "stray-lines", "eject-direction"])
    assert list(all_but(findings, "pass")) == ["stray-lines"]
    assert "'OK' for 'ok'" in findings["stray-lines"].detail
    assert "'Eject : " in findings["stray-lines"].detail


@hurried
async def test_a_wrong_line_counts_whichever_rule_met_it(monkeypatch):
    broken.says(r"^(pfk .*)", r"\1\npdi #77")(monkeypatch)
    findings = await check_afresh(["spectator-lines", "fork"])
    assert results(findings) == ["fail", "pass"]


@hurried
async def test_deaths_at_a_high_frequency_are_reported_once_and_read_past(monkeypatch):
    def starve_at_once(handle_line, connection, line):
        if connection.player and connection.server.frequency > 126:
            connection.player.stock[0] = 1
            connection.server.game.eat(connection.player)
        handle_line(connection, line)

    broken.wrapped(ClientConnection, "handle_line", starve_at_once)(monkeypatch)
    findings = await check_afresh(["look", "turns", "starvation"])
    assert list(all_but(findings, "pass")) == ["starvation"]
    assert "after it had 10 food, at f=200" in findings["starvation"].detail


def test_a_crash_is_put_down_to_the_last_unusual_input_while_that_is_recent():
    last = Input("").then("Fork", "A").then("Look", "B")
    assert (str(last), last.kind) == ("'Look' from B, after 'Fork' from A", "'Fork'")
    for _ in range(6):
        last = last.then("Right", "B")
    assert str(last) == "'Right' from B"


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("KO", "ko"),
        ("message 3 hello", "message 3, hello"),
        ("Elevation underway Current level: 2", "Current level: 2"),
        ("[food: 9, linemate: 1]", "[food 9, linemate 1]"),
        ("okay", ""),
        ("[player food,food,,]", ""),
    ],
)
def test_a_misspelt_line_is_read_as_it_was_meant(line, meant):
    assert respelled(line) == meant


def test_no_line_that_a_client_can_read_is_called_misspelt():
    rng = random.Random(1)
    lines = ["ok", "ko", "dead", "eject: 3", "message 1, ok", "Current level: 2", INVENTORY]
    for _ in range(2000):
        line = rng.choice(lines)
        at = rng.randrange(len(line))
        line = (
            line[:at] + rng.choice(["", " ", ":", ",", "K", "\r"]) + line[at + rng.randrange(2) :]
        )
        was_read = not isinstance(protocol.parse(line), protocol.Unknown | protocol.Sight)
        proper = respelled(line)
        assert not (was_read and proper)
        assert not (proper and isinstance(protocol.parse(proper), protocol.Unknown))


@hurried
async def test_crashes_at_different_inputs_are_each_reported(monkeypatch):
    broken.several(crashes_at("Set food"), crashes_at("Incantation"))(monkeypatch)
    findings = await check_afresh(["set-tile", "take-and-set", "ritual"])
    assert results(findings) == ["fail", "skip", "fail"]


def test_servers_that_slow_each_other_are_run_fewer_at_once():
    pace = Pace()
    assert pace.at_once == 1
    counts = []
    for unit in (0.005, 0.0055, 0.012, 0.0075, 0.005):
        pace.learn(unit, 200, can_be_slowed=True)
        counts.append(pace.at_once)
    assert (counts, pace.slowly) == ([16, 16, 6, 6, 7], 0)


def test_a_server_that_is_slow_even_alone_gets_a_lower_frequency_and_no_less_company():
    pace = Pace()
    for _ in range(2):
        pace.learn(0.029, 200, can_be_slowed=True)
    assert (pace.slowly, pace.at_once) == (1, 16)


@hurried
async def test_a_ritual_that_is_tried_again_still_has_its_end_reported(monkeypatch):
    tries = []

    async def too_slow_at_first(steal, thief, caster):
        tries.append(thief)
        return len(tries) > 1 and await steal(thief, caster)

    broken.wrapped(failed_rituals, "_steal", too_slow_at_first)(monkeypatch)
    findings = await check_afresh(["ritual-end-check", "spectator-rituals"])
    assert (len(tries), results(findings)) == (2, ["pass", "pass"])
