"""Runs rules one after another, and outlives a server that crashes or hangs."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence

from console.errors import LinkError
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.link import Link
from console.zappy.check.fixtures import Bench, NoSeat
from console.zappy.check.raw_client import Probe, Trial
from console.zappy.check.suite import CRASH_RULES, RULES
from console.zappy.check.verdicts import Silence, Skip, Verdict
from console.zappy.model import Finding
from console.zappy.rules import STEP_UNITS

_EXCHANGE_KEPT = 16


async def run_check(
    address: Address,
    teams: Sequence[str],
    journal: Journal,
    rules: Sequence[str] = tuple(RULES),
    timeout: float = 3,
    on_finding: Callable[[Finding], object] = lambda finding: None,
) -> list[Finding]:
    """Raises `LinkError` only if not even one player can join."""
    bench = Bench(Trial(address, journal, timeout), teams)
    notes = Link(journal, "zappy", "zappy-check")
    notes.note("check-began", f"checking {address}", total=len(rules))
    findings: list[Finding] = []
    try:
        await _get_in(bench)
        lost = ""
        for name in rules:
            if lost:
                finding = Finding(name, "skip", lost)
            else:
                finding, alive = await _try(name, bench)
                lost = "" if alive else f"the server went down during {name}"
            findings.append(finding)
            exchange = list(finding.exchange)
            notes.note("check", finding.detail, rule=name, result=finding.result, exchange=exchange)
            on_finding(finding)
    finally:
        bench.close()
        notes.note("check-ended", f"tried {len(findings)} of {len(rules)} rules")
    return findings


async def _get_in(bench: Bench) -> None:
    # The spectator goes first, to learn each player's id as it joins.
    with contextlib.suppress(Skip):
        await bench.spectator()
    try:
        await bench.seat("A")
    except NoSeat as refusal:
        raise LinkError(f"refused: {refusal}") from None


async def _try(name: str, bench: Bench) -> tuple[Finding, bool]:
    trial = bench.trial
    trial.transcript.clear()
    suspect = name in CRASH_RULES
    try:
        result, detail = "pass", await bench.unless_starving((RULES | CRASH_RULES)[name])
    except Verdict as verdict:
        result, detail = verdict.result, str(verdict)
        suspect |= isinstance(verdict, Silence)
    except LinkError as error:
        result, detail, suspect = "fail", str(error), True
    exchange, last_input = _condensed(trial.transcript), trial.last_input
    first = bench.players["A"]
    if (suspect or (first.link.closed and not first.starved)) and (state := await _downfall(trial)):
        return Finding(
            name, "fail", f"the server {state}; the last input was {last_input}", exchange
        ), False
    return Finding(name, result, detail, exchange), True


def _condensed(transcript: Iterable[str]) -> tuple[str, ...]:
    runs = ((line, len(list(run))) for line, run in itertools.groupby(transcript))
    return tuple(f"{line} (×{n})" if n > 1 else line for line, n in runs)[-_EXCHANGE_KEPT:]


async def _downfall(trial: Trial) -> str:
    """Nothing, if the server still greets a newcomer."""
    await asyncio.sleep(trial.seconds(STEP_UNITS))  # A server may fall on its next tick.
    probe = Probe(trial, "X", "")
    try:
        await probe.link.connect(trial.address, trial.timeout, probe=True)
        if await probe.until(lambda: probe.replies, trial.timeout):
            return ""
    except LinkError:
        return "crashed"
    finally:
        closed = probe.link.closed
        probe.close()
    return "crashed" if closed else "hangs"
