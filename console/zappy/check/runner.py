"""Runs rules one after another, and outlives a server that crashes or hangs."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence

from console.errors import LinkError
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.link import Link
from console.zappy.check.fixtures import Fixtures, NoSlot
from console.zappy.check.raw_client import CheckContext, RawClient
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
    fixtures = Fixtures(CheckContext(address, journal, timeout), teams)
    notes = Link(journal, "zappy", "zappy-check")
    notes.note("check-began", f"checking {address}", total=len(rules))
    findings: list[Finding] = []
    try:
        await _get_in(fixtures)
        lost = ""
        for name in rules:
            if lost:
                finding = Finding(name, "skip", lost)
            else:
                finding, alive = await _try(name, fixtures)
                lost = "" if alive else f"the server went down during {name}"
            findings.append(finding)
            exchange = list(finding.exchange)
            notes.note("check", finding.detail, rule=name, result=finding.result, exchange=exchange)
            on_finding(finding)
    finally:
        fixtures.close()
        notes.note("check-ended", f"tried {len(findings)} of {len(rules)} rules")
    return findings


async def _get_in(fixtures: Fixtures) -> None:
    # The spectator goes first, to learn each player's id as it joins.
    with contextlib.suppress(Skip):
        await fixtures.spectator()
    try:
        await fixtures.join("A")
    except NoSlot as refusal:
        raise LinkError(f"refused: {refusal}") from None


async def _try(name: str, fixtures: Fixtures) -> tuple[Finding, bool]:
    context = fixtures.context
    context.transcript.clear()
    suspect = name in CRASH_RULES
    try:
        result, detail = "pass", await fixtures.unless_starving((RULES | CRASH_RULES)[name])
    except Verdict as verdict:
        result, detail = verdict.result, str(verdict)
        suspect |= isinstance(verdict, Silence)
    except LinkError as error:
        result, detail, suspect = "fail", str(error), True
    exchange, last_input = _condensed(context.transcript), context.last_input
    first = fixtures.players["A"]
    if (suspect or (first.link.closed and not first.starved)) and (
        state := await _server_failure(context)
    ):
        return Finding(
            name, "fail", f"the server {state}; the last input was {last_input}", exchange
        ), False
    return Finding(name, result, detail, exchange), True


def _condensed(transcript: Iterable[str]) -> tuple[str, ...]:
    runs = ((line, len(list(run))) for line, run in itertools.groupby(transcript))
    return tuple(f"{line} (×{n})" if n > 1 else line for line, n in runs)[-_EXCHANGE_KEPT:]


async def _server_failure(context: CheckContext) -> str:
    """Nothing, if the server still greets a newcomer."""
    await asyncio.sleep(context.seconds(STEP_UNITS))  # A server may fall on its next tick.
    client = RawClient(context, "X", "")
    try:
        await client.link.connect(context.address, context.timeout, probe=True)
        if await client.until(lambda: client.replies, context.timeout):
            return ""
    except LinkError:
        return "crashed"
    finally:
        closed = client.link.closed
        client.close()
    return "crashed" if closed else "hangs"
