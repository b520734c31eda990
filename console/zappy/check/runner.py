"""Runs rules on somebody's running server, and reports any check's findings in order."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

from console.errors import LinkError
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.link import Link
from console.wire.waiter import running
from console.zappy.check.attempt import attempt, get_in
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.plan import Plan
from console.zappy.check.rule_table import ALL_RULES, PLAY, RULES, reliance_of
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.verdicts import Blame, Blocked, Judged, Reliance, RuleEnded
from console.zappy.check.wrong_lines import LINE_RULES
from console.zappy.model import Finding

OnFinding = Callable[[Judged], object]
Pending = Mapping[str, asyncio.Future[Judged]]

_IN_VAIN_AT_MOST = 3
_USUAL_PLAN = Plan()
_ALSO_BEHIND = {"broadcast": "sound", "crowd": "sound", "replies": "order"}


async def run_check(
    address: Address,
    teams: Sequence[str],
    journal: Journal,
    rules: Sequence[str] = tuple(RULES),
    timeout: float = 3,
    on_finding: OnFinding = lambda judged: None,
    plan: Plan = _USUAL_PLAN,
) -> list[Finding]:
    """Run the rules in turn on one server. Raises `LinkError` if not even one player can join."""

    async def work(pending: Pending) -> None:
        with contextlib.closing(
            Fixtures(CheckContext(address, journal, timeout), teams)
        ) as fixtures:
            fixtures.plan = completed(plan, pending)
            await get_in(fixtures)
            fell = await _run_until_down(fixtures, pending)
            if "full-team" in rules and not (fell or fixtures.game_over):
                with contextlib.suppress(RuleEnded, LinkError):  # So that it can be run again.
                    await fixtures.make_room(teams[0], SLOTS_NEEDED)
        _give_up(pending, f"the server went down during {fell}", fell)

    return await report_in_order(str(address), rules, reliance_of, work, journal, on_finding)


async def report_in_order(
    subject: str,
    rules: Sequence[str],
    reliance: Callable[[str], Reliance],
    work: Callable[[Pending], Awaitable[object]],
    journal: Journal,
    on_finding: OnFinding,
) -> list[Finding]:
    """Run `work`, and report what it finds in the order of `rules`."""
    pending: Pending = {name: asyncio.get_running_loop().create_future() for name in rules}
    notes = Link(journal, "zappy", "zappy-check")
    notes.note("check-began", f"checking {subject}", total=len(rules))
    findings: list[Finding] = []
    blame = Blame()
    try:
        async with running(work(pending)) as working:

            async def judgement(name: str) -> Judged:
                either: list[asyncio.Future[Any]] = [pending[name], working]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not pending[name].done():
                    await working
                return pending[name].result()

            for place, name in enumerate(rules):
                judged = await judgement(name)
                if judged.finding.cause in rules[place + 1 :]:
                    blame.foresee(await judgement(judged.finding.cause))
                finding = blame.settle(judged, reliance(name))
                findings.append(finding)
                notes.note(
                    "check",
                    finding.detail,
                    rule=name,
                    result=finding.result,
                    exchange=list(finding.exchange),
                )
                on_finding(judged._replace(finding=finding))
            await working
    finally:
        notes.note("check-ended", f"tried {len(findings)} of {len(rules)} rules")
    return findings


def _has_failed(pending: Pending, name: str) -> bool:
    future = pending.get(name)
    return bool(future and future.done() and future.result().finding.result == "fail")


def first_failure(pending: Pending) -> str:
    return next((name for name in pending if _has_failed(pending, name)), "")


def completed(plan: Plan, pending: Pending) -> Plan:
    """The plan, with what random play needs to know of the other rules."""

    def failure_behind(rule: str) -> str:
        if plan.afresh and rule in LINE_RULES and rule in pending:
            return rule  # It is judged last, by the same lines.
        related = [rule, _ALSO_BEHIND.get(rule, "")]
        if rule.startswith("spectator"):
            related += reliance_of(rule).trusts
        return next(filter(partial(_has_failed, pending), related), "")

    rules = [name for name in pending if ALL_RULES[name].group == PLAY]
    others = [name for name in pending if name in RULES and name not in (*rules, *LINE_RULES)]
    return plan._replace(
        rules=rules,
        has_failed=lambda: bool(first_failure(pending)),
        failure_behind=failure_behind,
        others_done=lambda: all(pending[name].done() for name in others),
    )


async def _run_until_down(fixtures: Fixtures, pending: Pending) -> str:
    """Judge the rules that are left. Returns the one that brought the server down, if any did."""
    context, in_vain = fixtures.context, list[str]()
    clock = context.journal.now
    for name, future in pending.items():
        if not future.done():
            began, unanswered = clock(), context.unanswered
            tried = await attempt(name, fixtures)
            judged = tried.judged(name)
            future.set_result(judged._replace(seconds=clock() - began))
            if tried.is_down:
                return name
            failed = judged.finding.result == "fail"
            if failed and not fixtures.game_over:
                await fixtures.recover()
            if not context.unanswered:
                in_vain.clear()
            elif context.unanswered > unanswered and failed:
                in_vain.append(name)
            if len(in_vain) == _IN_VAIN_AT_MOST:
                _give_up(pending, "no player's command gets a proper reply", in_vain[0])
    return ""


def _give_up(pending: Pending, why: str, cause: str) -> None:
    for name, future in pending.items():
        if not future.done():
            future.set_result(Judged.of(name, Blocked(why, cause)))
