"""Runs rules on somebody's running server, or on servers that it starts, and outlives a crash."""

import asyncio
import contextlib
import itertools
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from console.errors import LinkError
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.link import Link
from console.wire.waiter import running
from console.zappy.check.context import CheckContext
from console.zappy.check.fixtures import Fixtures, NoSlot, Plan
from console.zappy.check.raw_client import server_failure
from console.zappy.check.rule_table import ALL_RULES, CRASH_RULES, PLAY, RULES
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.verdicts import (
    Blame,
    Blocked,
    Doubtful,
    Judged,
    Lost,
    RuleEnded,
    Silence,
    Starved,
)
from console.zappy.model import Finding

OnFinding = Callable[[Judged], object]
Start = Callable[[str, int], AbstractAsyncContextManager[Fixtures]]
"""Starts a fresh server for a group of rules, so many steps slower."""
Pending = Mapping[str, asyncio.Future[Judged]]

_EXCHANGE_KEPT = 16
_TRIES = 3
_SLOWINGS = 2
_USUAL_PLAN = Plan()
_ALSO_BEHIND = {"broadcast": "sound", "crowd": "sound", "stray-lines": "order"}


class _TooFast(Exception):
    """A rule failed while the machine could not keep up, so it is tried on a slower server."""


class _NotTheSpeed(Exception):
    """A rule failed on the slower server too, so the next ones get a fast one again."""


class _Spent(Exception):
    """Earlier rules have used up the server's slots, so this one is tried on a fresh server."""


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
            fixtures.plan = _completed(plan, pending)
            await _get_in(fixtures)
            fell = await _run_until_down(fixtures, pending)
            if "full-team" in rules and not (fell or fixtures.game_over):
                with contextlib.suppress(RuleEnded, LinkError):  # So that it can be run again.
                    await fixtures.make_room(teams[0], SLOTS_NEEDED)
        _give_up(pending, f"the server went down during {fell}", fell)

    return await report_in_order(str(address), rules, _needs, [work], journal, on_finding)


async def run_check_afresh(
    start: Start,
    journal: Journal,
    rules: Sequence[str],
    on_finding: OnFinding = lambda judged: None,
    on_slowing: Callable[[str], object] = lambda why: None,
    plan: Plan = _USUAL_PLAN,
    seconds: float = math.inf,
) -> list[Finding]:
    """Run the groups side by side, each on its own server, which is restarted after a crash.

    Once a rule has failed, a group that is not done after `seconds` is given up.
    """
    deadline = journal.now() + seconds
    plan = plan._replace(afresh=partial(start, PLAY), deadline=deadline)

    def work_of(group: str) -> Callable[[Pending], Awaitable[None]]:
        async def work_in_time(every: Pending) -> None:
            pending = {name: each for name, each in every.items() if ALL_RULES[name].group == group}
            async with running(work(pending, every)) as working:
                while not (await asyncio.wait([working], timeout=0.25))[0]:
                    failed = _first_failure(every) if journal.now() > deadline else ""
                    if failed:
                        _give_up(pending, f"the check's {seconds:.0f} s were over", failed)
                        return
                await working

        async def work(pending: Pending, every: Pending) -> None:
            slowly = 0
            while not all(each.done() for each in pending.values()):
                async with start(group, slowly) as fixtures:
                    fixtures.plan = _completed(plan, every)
                    try:
                        await _get_in(fixtures)
                    except LinkError as error:  # It was started with these very teams.
                        _give_up(pending, str(error).replace(str(fixtures.context.address), "it"))
                        return
                    may_slow = (
                        fixtures.context.can_be_slowed and slowly < _SLOWINGS and group != PLAY
                    )
                    try:
                        fell = await _run_until_down(
                            fixtures, pending, may_slow, slowly > 0 and group != "game"
                        )
                    except _TooFast as doubt:
                        slowly += 1
                        on_slowing(str(doubt))
                        continue
                    except _Spent:
                        continue
                    except _NotTheSpeed:
                        slowly = 0
                        continue
                # A game cannot be taken up again, and what needs a crashing rule would crash too.
                lost = {
                    n: each for n, each in pending.items() if group == "game" or fell in _needs(n)
                }
                _give_up(lost, f"the server went down during {fell}", fell)

        return work_in_time

    works = map(work_of, dict.fromkeys(ALL_RULES[name].group for name in reversed(rules)))
    return await report_in_order("its own servers", rules, _needs, works, journal, on_finding)


async def report_in_order(
    subject: str,
    rules: Sequence[str],
    needs: Callable[[str], Iterable[str]],
    works: Iterable[Callable[[Pending], Awaitable[None]]],
    journal: Journal,
    on_finding: OnFinding,
) -> list[Finding]:
    """Run `works` side by side, and report what they find in the order of `rules`."""
    pending: Pending = {name: asyncio.get_running_loop().create_future() for name in rules}
    notes = Link(journal, "zappy", "zappy-check")
    notes.note("check-began", f"checking {subject}", total=len(rules))
    findings: list[Finding] = []
    blame = Blame()
    try:
        async with running(*(work(pending) for work in works)) as working:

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
                finding = blame.settle(judged, needs(name))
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


def condensed(transcript: Iterable[str]) -> tuple[str, ...]:
    runs = ((line, len(list(run))) for line, run in itertools.groupby(transcript))
    return tuple(f"{line} (×{n})" if n > 1 else line for line, n in runs)[-_EXCHANGE_KEPT:]


def _needs(name: str) -> list[str]:
    return ALL_RULES[name].needs.split()


def _has_failed(pending: Pending, name: str) -> bool:
    future = pending.get(name)
    return bool(future and future.done() and future.result().finding.result == "fail")


def _first_failure(pending: Pending) -> str:
    return next((name for name in pending if _has_failed(pending, name)), "")


def _completed(plan: Plan, pending: Pending) -> Plan:
    """The plan, with what random play needs to know of the other rules."""

    def failure_behind(rule: str) -> str:
        related = [rule, _ALSO_BEHIND.get(rule, "")]
        if rule.startswith("spectator"):
            related += [*_needs(rule), "spectator-several"]
        for name in filter(partial(_has_failed, pending), related):
            if not any(_has_failed(pending, need) for need in _needs(name)):
                return name
        return ""

    rules = [name for name in pending if ALL_RULES[name].group == PLAY]
    return plan._replace(
        rules=rules,
        has_failed=lambda: bool(_first_failure(pending)),
        failure_behind=failure_behind,
        others_done=lambda: all(
            pending[n].done() for n in pending if n in RULES and n not in rules
        ),
    )


async def _get_in(fixtures: Fixtures) -> None:
    await fixtures.reach()
    try:
        await fixtures.first_player()
    except NoSlot as refusal:
        raise LinkError(refusal.why) from None


async def _run_until_down(
    fixtures: Fixtures, pending: Pending, may_slow: bool = False, slowed: bool = False
) -> str:
    """Judge the rules that are left. Returns the one that brought the server down, if any did."""
    context, in_vain, tried = fixtures.context, list[str](), False
    clock = context.journal.now
    for name, future in pending.items():
        if not future.done():
            began, unanswered = clock(), context.unanswered
            is_first, tried = not tried, True
            judged, alive = await _try(name, fixtures, may_slow, is_first)
            future.set_result(judged._replace(seconds=clock() - began))
            if not alive:
                return name
            if slowed and is_first and judged.kind == "wrong" and judged.finding.result == "fail":
                raise _NotTheSpeed
            if not context.unanswered:
                in_vain.clear()
            elif context.unanswered > unanswered and judged.finding.result == "fail":
                in_vain.append(name)
            if len(in_vain) == _TRIES:
                _give_up(pending, "no player's command gets a proper reply", in_vain[0])
    return ""


def _give_up(pending: Pending, why: str, cause: str = "") -> None:
    for name, future in pending.items():
        if not future.done():
            future.set_result(Judged.of(name, Blocked(why, cause)))


async def _try(
    name: str, fixtures: Fixtures, may_slow: bool, is_first: bool
) -> tuple[Judged, bool]:
    """A rule's finding, and whether the server has outlived it."""
    context, judged = fixtures.context, None
    for tries_left in reversed(range(_TRIES)):
        ending: str | RuleEnded
        try:
            ending = await fixtures.run(name, ALL_RULES[name].run)
        except RuleEnded as verdict:
            ending = verdict
        except LinkError as error:
            ending = Lost(str(error))
        exchange, last_input = condensed(context.transcript), context.last_input
        cut_off = any(c.ended is not None and not c.starved for c in fixtures.players.values())
        suspect = name in CRASH_RULES or cut_off or isinstance(ending, Silence | Lost)
        # A game that was played out is over, and its server may be too.
        over = ALL_RULES[name].group == "game" and fixtures.game_over
        if suspect and not over and (state := await server_failure(context)):
            detail = f"the server {state}; the last input was {last_input}"
            if context.program:
                exchange += (f"the process {context.program.describe_end()}",)
            return Judged.of(name, Lost(detail, state, last_input.kind), exchange), False
        if isinstance(ending, str):
            return Judged.of(name, ending, exchange), True
        group = ALL_RULES[name].group
        if isinstance(ending, NoSlot) and fixtures.plan.afresh and not is_first and group != PLAY:
            raise _Spent
        # Once the run has failed anyway, only what a busy machine can explain is worth the time.
        worth_it = isinstance(ending, Doubtful | Silence) or not fixtures.plan.has_failed()
        lagged = (context.lags and worth_it) or isinstance(ending, Starved)
        if ending.result == "fail" and may_slow and lagged:
            raise _TooFast(
                f"{name} is tried again more slowly, as the machine may be busy: {ending}"
            )
        if isinstance(ending, Starved):
            fixtures.spare_food = 6
        if not (isinstance(ending, Starved) and judged):  # An earlier try says more.
            judged = Judged.of(name, ending, exchange)
        if ending.result == "fail" and not over:
            await fixtures.recover()
        if not (tries_left and isinstance(ending, Doubtful | Starved)) or over:
            break
        fixtures.forget_experiments()
    assert judged
    return judged, True
