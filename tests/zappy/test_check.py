import asyncio

import pytest

from console.errors import LinkError
from console.wire.journal import Journal
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.runner import run_check
from console.zappy.check.suite import CRASH_RULES, RULES
from console.zappy.sandbox.server import ClientConnection
from tests.peers import refusing
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import running

EVERY_RULE = [*RULES, *CRASH_RULES]


async def check(rules=tuple(RULES), teams=("red", "blue"), **options):
    async with running(**options) as server:
        findings = await run_check(server.address, teams, Journal(), rules)
    return {finding.rule: finding for finding in findings}


def all_but(findings, *results):
    return {f.rule: f.detail for f in findings.values() if f.result not in results}


@pytest.mark.parametrize(("seed", "side"), [(1, 10), (2, 10), (3, 20)])
@hurried
async def test_the_sandbox_passes_every_rule(seed, side):
    findings = await check(EVERY_RULE, seed=seed, side=side)
    assert list(findings) == EVERY_RULE
    assert not all_but(findings, "pass")


@hurried
async def test_the_stated_slots_are_enough_and_are_there_again_for_a_second_run():
    async with running(slots=SLOTS_NEEDED) as server:
        for _ in range(2):
            findings = await run_check(server.address, ["red"], Journal())
            assert [f.rule for f in findings if f.result != "pass"] == ["broadcast-reach"]


def test_every_rule_has_a_broken_server():
    assert {*broken.FAILS, *broken.WARNS} == set(EVERY_RULE)


@pytest.mark.parametrize(
    ("rule", "result"),
    [*((rule, "fail") for rule in broken.FAILS), *((rule, "warn") for rule in broken.WARNS)],
)
@hurried
async def test_a_rule_finds_its_fault(rule, result, monkeypatch):
    assert (await check([rule]))[rule].result == "pass"
    (broken.FAILS if result == "fail" else broken.WARNS)[rule](monkeypatch)
    finding = (await check([rule]))[rule]
    assert finding.result == result, finding
    assert finding.exchange
    assert ("last input" if rule in CRASH_RULES else "; saw ") in finding.detail


@pytest.mark.parametrize(
    "rule", ["sound", "vision", "eject-push", "ritual-refused", "pipelining", "ritual-stones"]
)
@hurried
async def test_one_fault_fails_no_other_rule(rule, monkeypatch):
    broken.FAILS[rule](monkeypatch)
    assert list(all_but(await check(), "pass", "skip")) == [rule]


@hurried
async def test_starvation_after_1000_units_fails(monkeypatch):
    monkeypatch.setattr("console.zappy.rules.FOOD_UNITS", 100)
    assert (await check(["starvation"]))["starvation"].result == "fail"


@hurried
async def test_what_the_specification_prescribes_is_never_a_failure(monkeypatch):
    broken.AS_THE_SPEC_SAYS(monkeypatch)
    findings = await check()
    assert not all_but(findings, "pass", "warn", "skip")
    assert findings["slot-count"].detail.endswith("with yours")
    assert findings["eject-direction"].result == findings["sound"].result == "pass"


@hurried
async def test_a_crash_names_the_last_input_and_skips_the_rest(monkeypatch):
    broken.hears("Set phiras", lambda connection: broken.crash(connection.server))(monkeypatch)
    findings = await check()
    detail = "the server crashed; the last input was 'Set phiras' from A"
    assert all_but(findings, "pass", "skip") == {"set-unowned": detail}
    assert findings["fork"][1:3] == ("skip", "the server went down during set-unowned")


@hurried
async def test_a_hang_names_the_last_input(monkeypatch):
    def hang(connection):
        monkeypatch.setattr(ClientConnection, "send", lambda *_: None)

    broken.hears("Take rock", hang)(monkeypatch)
    detail = "the server hangs; the last input was 'Take rock' from A"
    assert all_but(await check(), "pass", "skip") == {"unknown-command": detail}


@hurried
async def test_crash_inputs_are_sent_only_on_request(monkeypatch):
    for rule in CRASH_RULES:
        broken.FAILS[rule](monkeypatch)
    assert not all_but(await check(), "pass")


@hurried
async def test_a_team_that_always_counts_no_slot_keeps_its_spectator(monkeypatch):
    broken.answers("Connect_nbr", "0")(monkeypatch)
    findings = await check([name for name in RULES if name.startswith(("slot", "spectator"))])
    assert not [rule for rule in all_but(findings, "pass") if rule.startswith("spectator")]


@hurried
async def test_reports_that_reach_the_spectator_late_fail_nothing(monkeypatch):
    def late(flush, connection):
        asyncio.get_running_loop().call_later(0.04 * connection.watching, flush, connection)

    broken.wrapped(ClientConnection, "flush", late)(monkeypatch)
    assert not all_but(await check(frequency=300), "pass")


@hurried
async def test_no_way_in_is_an_error_and_not_a_finding():
    with pytest.raises(LinkError, match="unknown or has no free slot"):
        await check(teams=["green"])
    with refusing() as address, pytest.raises(LinkError, match="nothing is listening"):
        await run_check(address, ["red"], Journal())
