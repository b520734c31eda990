import asyncio

import pytest

from console.errors import LinkError
from console.wire.journal import Journal
from console.zappy.check.pool import run_check_afresh
from console.zappy.check.rule_table import ALL_RULES, CRASH_RULES, GAME_RULES, PLAY, RULES
from console.zappy.check.rules import two_players
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.runner import run_check
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection
from tests.peers import refusing
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import answering, running, sandboxes

# Each costs a whole game, so `python -m tests.bench.zappy_check bugs` tries the rest.
WHOLE_GAME_BUGS = ("game-players/more", "win/any-team", "win/crash")
BUGS = [b for b in broken.FAILS if b.partition("/")[0] not in GAME_RULES or b in WHOLE_GAME_BUGS]


async def check(rules=tuple(RULES), teams=("red", "blue"), **options):
    async with running(**options) as server:
        findings = await run_check(server.address, teams, Journal(), rules)
    return {finding.rule: finding for finding in findings}


async def check_afresh(rules):
    journal = Journal()
    findings = await run_check_afresh(sandboxes(journal), journal, rules)
    return {finding.rule: finding for finding in findings}


def all_but(findings, *results):
    return {f.rule: f.detail for f in findings.values() if f.result not in results}


@hurried
async def test_the_sandbox_passes_every_rule_on_one_server():
    findings = await check(list(ALL_RULES), side=13)
    assert list(findings) == list(ALL_RULES)
    assert not all_but(findings, "pass")
    assert findings["game-vision"].detail == "levels 2 to 8 see what the spectator's map holds"


@hurried
async def test_the_sandbox_passes_on_a_server_for_each_group():
    assert not all_but(await check_afresh([*RULES, *CRASH_RULES]), "pass")


@hurried
async def test_the_stated_slots_are_enough_and_are_there_again_afterwards():
    async with running(slots=SLOTS_NEEDED) as server:
        findings = await run_check(server.address, ["red"], Journal())
        assert [f.rule for f in findings if f.result != "pass"] == ["broadcast-reach"]
        assert len(server.game.eggs["red"]) >= SLOTS_NEEDED


@hurried
async def test_like_the_reference_server_it_gets_that_servers_warnings():
    findings = await check(like="reference")
    assert not all_but(findings, "pass", "warn", "skip")
    warned = {"queue-limit", "broadcast-spaces", "eject-nobody", "eject-egg"}
    assert set(all_but(findings, "pass", "skip")) == warned


@hurried
async def test_a_french_server_is_checked_like_any_other():
    findings = await check(like="french")
    assert not all_but(findings, "pass", "skip")
    assert set(all_but(findings, "pass")) == {"respawn", "densities", "eject-egg"}
    assert "A → voir" in findings["look"].exchange


def test_every_rule_has_a_broken_server_and_comes_after_what_it_needs():
    assert {name.partition("/")[0] for name in (*broken.FAILS, *broken.WARNS)} == set(ALL_RULES)
    for place, rule in enumerate(ALL_RULES.values()):
        assert set(rule.needs.split()) <= set(list(ALL_RULES)[:place])


@pytest.mark.parametrize(
    ("bug", "result"),
    [*((bug, "fail") for bug in BUGS), *((b, "warn") for b in broken.WARNS if b not in GAME_RULES)],
)
@hurried
async def test_a_rule_finds_its_fault(bug, result, monkeypatch):
    (broken.FAILS if result == "fail" else broken.WARNS)[bug](monkeypatch)
    rule = bug.partition("/")[0]
    # Shrinking a failure takes many more games, and has a test of its own.
    finding = (await (check if ALL_RULES[rule].group == PLAY else check_afresh)([rule]))[rule]
    assert finding.result == result, finding
    assert "; saw " in finding.detail or "last input" in finding.detail


@pytest.mark.parametrize(
    ("bug", "others"),
    [
        ("handshake/position", ["spectator-greeting", "wrap"]),
        ("unknown-command/endless", ["order", "sound", "vision", "stray-lines"]),
        ("take-tile", ["respawn", "densities", "take-stone"]),
        ("spectator-join", ["spectator-queries", "spectator-take", "spectator-fork"]),
    ],
)
@hurried
async def test_the_first_cause_is_blamed_once(bug, others, monkeypatch):
    broken.FAILS[bug](monkeypatch)
    rule = bug.partition("/")[0]
    findings = await check([name for name in RULES if name in (rule, *others)])
    assert list(all_but(findings, "pass", "skip")) == [rule]
    assert all(f.cause == rule for f in findings.values() if f.result == "skip")


@hurried
async def test_mirrored_sound_does_not_hide_a_mirrored_eject(monkeypatch):
    mirror = broken.says(r"^(message |eject: )([2-8])", lambda m: f"{m[1]}{10 - int(m[2])}")
    mirror(monkeypatch)
    # A spectator would lead the players together.
    broken.says(r"^(ppo|pnw) .*", "")(monkeypatch)
    findings = await check(["sound", "eject-direction"], width=11)
    assert [each.result for each in findings.values()] == ["fail", "fail"]


@hurried
async def test_a_rule_that_the_server_keeps_from_being_tried_fails_the_run_once():
    bare = {"empty": True, "respawn": False, "hunger": False}
    findings = await check(["ritual", "ritual-bystander", "ritual-alone"], **bare)
    assert list(all_but(findings, "skip")) == ["ritual"]
    assert findings["ritual"].detail.startswith("could not be tried: no linemate was found")
    assert findings["ritual-alone"].cause == "ritual"


@hurried
async def test_a_player_of_the_check_that_starves_fails_no_rule(monkeypatch):
    def starve_the_first_to_rise(use_stones, game, place, level):
        use_stones(game, place, level)
        if 0 in game.players:
            game.players[0].stock[0] = 1

    broken.wrapped(Game, "use_stones", starve_the_first_to_rise)(monkeypatch)
    assert not all_but(await check(["ritual", "ritual-vision", "ritual-levels"]), "pass")


@hurried
async def test_a_pusher_that_has_grown_hungry_stays_with_its_victim(monkeypatch):
    async def then_hungry(leave_eggs, fixtures, pusher, victim):
        await leave_eggs(fixtures, pusher, victim)
        await pusher.ask_each(["Set food"] * ((await pusher.inventory())["food"] - 3))

    broken.wrapped(two_players, "_leave_eggs", then_hungry)(monkeypatch)
    assert not all_but(await check(["spectator-eject"], hunger=False), "pass")


@hurried
async def test_a_host_that_stalls_again_and_again_fails_no_rule():
    async def stall(server):
        while True:
            await asyncio.sleep(0.45)
            server.stop(True)
            await asyncio.sleep(0.35)
            server.stop(False)

    async with running() as server:
        stalling = asyncio.create_task(stall(server))
        findings = await run_check(server.address, ["red", "blue"], Journal())
        stalling.cancel()
    assert not [finding for finding in findings if finding.result in ("fail", "skip")]


@hurried
async def test_on_a_machine_that_cannot_keep_up_a_group_is_tried_more_slowly(monkeypatch):
    def late(flush, connection):
        too_fast = connection.server.frequency == 200
        asyncio.get_running_loop().call_later(0.4 if too_fast else 0, flush, connection)

    broken.wrapped(ClientConnection, "flush", late)(monkeypatch)
    assert not all_but(await check_afresh(["ritual"]), "pass")


@pytest.mark.parametrize(("overrun", "result"), [(0, "fail"), (0.05, "skip")])
@hurried
async def test_slow_commands_are_not_blamed_on_the_server_by_a_check_that_wakes_late(
    overrun, result, monkeypatch
):
    broken.FAILS["timing"](monkeypatch)
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(seconds + overrun))
    assert (await check(["timing"], frequency=50))["timing"].result == result


@hurried
async def test_what_the_specification_prescribes_is_never_a_failure(monkeypatch):
    broken.AS_THE_SPEC_SAYS(monkeypatch)
    warned = ["broadcast-reach", "stray-lines"]
    findings = await check(["slot-count", "sound", "spectator-eject", *warned, "eject-direction"])
    assert list(all_but(findings, "pass")) == warned
    assert not all_but(findings, "pass", "warn")
    assert findings["slot-count"].detail.endswith("with yours")


@hurried
async def test_after_a_crash_the_next_rule_gets_a_fresh_server(monkeypatch):
    broken.hears("Set phiras", lambda connection: broken.crash(connection.server))(monkeypatch)
    findings = await check_afresh(["set-unowned", "take-tile", "take-absent"])
    assert [finding.result for finding in findings.values()] == ["fail", "pass", "pass"]


@hurried
async def test_a_crash_names_the_last_input_and_skips_the_rest(monkeypatch):
    broken.hears("Set phiras", lambda connection: broken.crash(connection.server))(monkeypatch)
    findings = await check()
    detail = "the server crashed; the last input was 'Set phiras' from A"
    assert all_but(findings, "pass", "skip") == {"set-unowned": detail}
    assert (findings["fork"].result, findings["fork"].cause) == ("skip", "set-unowned")


@hurried
async def test_a_hang_names_the_last_input(monkeypatch):
    def hang(connection):
        monkeypatch.setattr(ClientConnection, "send", lambda *_: None)

    broken.hears("Take rock", hang)(monkeypatch)
    detail = "the server hangs; the last input was 'Take rock' from A"
    assert all_but(await check(), "pass", "skip") == {"unknown-command": detail}


@hurried
async def test_a_team_that_always_counts_no_slot_keeps_its_spectator(monkeypatch):
    broken.answers("Connect_nbr", "0")(monkeypatch)
    findings = await check(["slot-count", "spectator-queries", "spectator-broadcast"])
    assert not [rule for rule in all_but(findings, "pass") if rule.startswith("spectator")]


@hurried
async def test_reports_that_reach_the_spectator_late_fail_nothing(monkeypatch):
    def late(flush, connection):
        asyncio.get_running_loop().call_later(0.04 * connection.watching, flush, connection)

    broken.wrapped(ClientConnection, "flush", late)(monkeypatch)
    rules = [name for name in RULES if name.startswith("spectator")]
    assert not all_but(await check(rules, frequency=300), "pass")


@hurried
async def test_no_way_in_is_an_error_and_not_a_finding():
    with pytest.raises(LinkError, match=r"'green' .* said 'ko'; its teams are red, blue"):
        await check(teams=["green"])
    for seat, words in (((), "hangs at login"), (["ko go away"], "said 'ko go away'")):
        async with answering({}, seat=seat) as address:
            with pytest.raises(LinkError, match=words):
                await run_check(address, ["red"], Journal())
    with refusing() as address, pytest.raises(LinkError, match="nothing is listening"):
        await run_check(address, ["red"], Journal())


@hurried
async def test_a_command_that_a_ritual_swallows_is_not_said_to_wait(monkeypatch):
    def submit(connection, player, line):
        if not player.frozen:
            connection.server.game.submit(player, line)

    monkeypatch.setattr(ClientConnection, "submit", submit)
    assert (await check(["ritual-freeze"]))["ritual-freeze"].result == "warn"
