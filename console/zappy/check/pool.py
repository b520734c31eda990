"""Runs rules side by side on servers that the check starts, so that one fault hides no other.

Each group of rules has a server. A failure may leave a server in any state, so the rules after it
get a fresh one, and from then on a worker whose group is done helps out with another.
"""

import contextlib
import math
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence

from msgspec import Struct

from console.errors import LinkError
from console.wire.journal import Journal
from console.wire.waiter import Waiter, run_until
from console.zappy.check.attempt import Attempt, TooFast, attempt, get_in
from console.zappy.check.fixtures import Fixtures, NoSlot, Start
from console.zappy.check.pace import MOST_AT_ONCE, Pace
from console.zappy.check.plan import Plan, Setup
from console.zappy.check.rule_table import ALL_RULES, PLAY, reliance_of
from console.zappy.check.runner import (
    OnFinding,
    Pending,
    completed,
    first_failure,
    report_in_order,
)
from console.zappy.check.verdicts import Blocked, Fail, Lost, RuleEnded
from console.zappy.check.wrong_lines import LINE_RULES, WrongLines
from console.zappy.model import Finding

_USUAL_PLAN = Plan()


class _Job(Struct, eq=False):
    """Rules that judge one experiment, and so run in turn on one server."""

    rules: list[str]
    setup: Setup
    is_retry: bool = False


async def run_check_afresh(
    start: Start,
    journal: Journal,
    rules: Sequence[str],
    on_finding: OnFinding = lambda judged: None,
    on_slowing: Callable[[str], object] = lambda why: None,
    plan: Plan = _USUAL_PLAN,
    seconds: float = math.inf,
) -> list[Finding]:
    """Once a rule has failed, those that are not done after `seconds` are given up."""
    plan = plan._replace(deadline=journal.now() + seconds)

    async def work(pending: Pending) -> None:
        pool = _Pool(start, journal, pending, plan, on_slowing)
        await run_until(pool.is_late, *(pool.work() for _ in range(MOST_AT_ONCE + 1)))
        pool.close(f"the check's {seconds:.0f} s were over")

    return await report_in_order("its own servers", rules, reliance_of, work, journal, on_finding)


class _Pool:
    def __init__(
        self,
        start: Start,
        journal: Journal,
        pending: Pending,
        plan: Plan,
        on_slowing: Callable[[str], object],
    ) -> None:
        self._start, self._clock = start, journal.now
        self._pending, self._on_slowing = pending, on_slowing
        self._plan = completed(plan._replace(afresh=True), pending)
        self._plan = self._plan._replace(has_failed=self._has_failed)
        self._wrong_lines = WrongLines()
        self._held: dict[str, Attempt] = {}
        """Findings that may yet be added to: a crash or an early death, and `LINE_RULES`."""
        self._doubted: dict[str, list[RuleEnded]] = {}
        """For each rule that was slowed, what it had found. That stands if time runs out."""
        self._serving: Counter[str] = Counter()
        self._change = Waiter()
        self._pace = Pace()
        self._scenes = 0
        self._leaving: set[_Job] = set()
        self._has_listened = self._has_admitted = False
        jobs: dict[str, _Job] = {}
        for name in pending:
            rule = ALL_RULES[name]
            jobs.setdefault(rule.experiment or name, _Job([], Setup(rule.group))).rules.append(name)
        self._waiting = list(jobs.values())

    def is_late(self) -> bool:
        return self._clock() > self._plan.deadline and self._has_failed()

    async def work(self) -> None:
        while self._waiting or self._serving.total():
            await self._change.until(lambda: self._next() or not self._serving.total())
            if job := self._next():
                self._waiting.remove(job)
                job.setup = job.setup._replace(slowly=max(job.setup.slowly, self._pace.slowly))
                self._serving[job.setup.group] += 1
                try:
                    await self._serve(job)
                finally:
                    self._serving[job.setup.group] -= 1
                    self._leaving.discard(job)
                    self._change.notify()

    def close(self, why: str) -> None:
        """Give the findings that were held, and say why any other rule has none."""
        for name in (*self._held, *self._pending):
            endings = self._doubted.get(name) or [Blocked(why, first_failure(self._pending))]
            tried = self._held.get(name) or Attempt(endings)
            wrong = LINE_RULES[name](self._wrong_lines) if name in LINE_RULES else []
            self._settle(name, tried._replace(endings=[*tried.endings, *wrong]))

    def _has_failed(self) -> bool:
        held = (each for tried in self._held.values() for each in tried.endings)
        return bool(first_failure(self._pending)) or any(each.result == "fail" for each in held)

    @property
    def _servers(self) -> int:
        """How many are running, or about to, beside those of random play."""
        is_first = self._pace.at_once == 1
        return self._serving.total() - len(self._leaving) - (0 if is_first else self._serving[PLAY])

    def _next(self) -> _Job | None:
        """The first job of the group that is furthest behind. Second tries come last."""
        jobs = self._waiting
        if self._servers >= self._pace.at_once:
            jobs = [job for job in jobs if job.setup.group == PLAY and self._pace.at_once > 1]
        if not self._has_failed():
            jobs = [job for job in jobs if not self._serving[job.setup.group]]
        backlog = Counter(job.setup.group for job in jobs)

        def urgency(job: _Job) -> tuple[bool, bool, float]:
            serving = self._serving[job.setup.group]
            return not job.is_retry, not serving, backlog[job.setup.group] / (1 + serving)

        return max(jobs, key=urgency, default=None)

    @contextlib.asynccontextmanager
    async def _started(self, setup: Setup) -> AsyncIterator[Fixtures]:
        setup = setup._replace(slowly=max(setup.slowly, self._pace.slowly))
        async with self._start(setup) as fixtures:
            self._has_listened, fixtures.plan, fixtures.slowly = True, self._plan, setup.slowly
            fixtures.start_another = self._started_for_scene
            # What a server says to nonsense, or after a win, is for those rules to judge.
            if setup.group not in ("crash", "game"):
                self._wrong_lines.add_all(fixtures.context.wrong_lines)
                fixtures.context.wrong_lines = self._wrong_lines
            yield fixtures

    @contextlib.asynccontextmanager
    async def _started_for_scene(self, setup: Setup) -> AsyncIterator[Fixtures]:
        await self._change.until(
            lambda: self._scenes < self._pace.scenes_at_once or not self._servers
        )
        self._scenes += 1
        try:
            async with self._started(setup) as fixtures:
                yield fixtures
        finally:
            self._scenes -= 1
            self._change.notify()

    async def _make_way(self, job: _Job, fixtures: Fixtures) -> bool:
        """Times a fresh server, and puts its job back if it is one too many or too fast."""
        context = fixtures.context
        with contextlib.suppress(RuleEnded):  # The rule will meet the same, and report it.
            await fixtures.measure(fixtures.players["A"])
            self._pace.learn(context.unit, context.stated, context.can_be_slowed)
        self._pace.begin()
        self._change.notify()
        is_spare = self._servers > self._pace.at_once and job.setup.group != PLAY
        if is_spare or fixtures.slowly < self._pace.slowly:
            self._waiting.insert(0, job)
            self._leaving.add(job)
            return True
        return False

    async def _serve(self, first: _Job) -> None:
        """Runs a job on a fresh server, and more of its group for as long as all goes well."""
        group, job = first.setup.group, first
        try:
            async with self._started(first.setup) as fixtures:
                try:
                    await get_in(fixtures)
                except LinkError as error:  # It was started with these very teams.
                    why = str(error).replace(str(fixtures.context.address), "it")
                    self._pace.begin()
                    self._give_up(job, Blocked(why), whole_group=not self._has_admitted)
                    return
                self._has_admitted = True
                if await self._make_way(job, fixtures):
                    return
                while group != PLAY and await self._run(job, fixtures, job is first):
                    more = [j for j in self._waiting if j.setup.group == group and not j.is_retry]
                    is_slowed = first.setup.slowly > self._pace.slowly
                    if not more or first.is_retry or (is_slowed and self._has_failed()):
                        return
                    self._waiting.remove(job := more[0])
                    job.setup = first.setup
            if group == PLAY:  # Each of its scenes starts a server, so this one is not kept.
                await self._run(job, fixtures, is_fresh=True)
        except LinkError as error:
            if not self._has_listened:
                raise
            self._give_up(job, Lost(str(error)))

    async def _run(self, job: _Job, fixtures: Fixtures, is_fresh: bool) -> bool:
        """Judges a job's rules, or puts it back. Returns whether the server is fit for another."""
        setup = job.setup
        is_fit = setup.group != "crash"
        may_slow = fixtures.context.can_be_slowed and setup.group not in ("crash", PLAY)
        while job.rules:
            name, began = job.rules[0], self._clock()
            try:
                tried = await attempt(name, fixtures, may_slow, name in self._doubted)
            except TooFast as doubt:
                self._slow_down(job, doubt)
                return False
            if not is_fresh and any(isinstance(each, NoSlot) for each in tried.endings):
                self._waiting.insert(0, job)  # Earlier rules have used up the slots.
                return False
            if held := self._held.pop(name, None):
                wrong = [e for e in tried.endings if isinstance(e, Fail) or not held.is_down]
                tried = tried._replace(endings=[*held.endings, *wrong])
            elif tried.is_down and setup.group not in ("crash", PLAY):
                # An earlier rule or the spectator may have done the harm, and so hide this rule.
                self._held[name] = tried
                watched = name.startswith("spectator") or setup.group == "growth"
                self._waiting.append(_Job(job.rules, setup._replace(watched=watched), True))
                return False
            del job.rules[0]
            if name in LINE_RULES:
                self._held[name] = tried
            else:
                self._settle(name, tried, self._clock() - began)
            if tried.is_down:
                self._give_up(job, Blocked(f"the server went down during {name}", name))
                return False
            if any(each.result == "fail" for each in tried.endings):
                is_fit = False
                self._change.notify()
                if job.rules and not fixtures.game_over:
                    await fixtures.recover()
        return is_fit

    def _slow_down(self, job: _Job, doubt: TooFast) -> None:
        self._on_slowing(str(doubt))
        self._doubted[job.rules[0]] = doubt.definite
        if doubt.early_death and not self._pace.slowly:
            self._pace.slowly = 1
            # `starvation` reports it, or this rule does if that one cannot.
            owner = self._pending.get("starvation")
            name = "starvation" if owner and not owner.done() else job.rules[0]
            self._held.setdefault(name, Attempt([doubt.early_death]))
        job.setup = job.setup._replace(slowly=job.setup.slowly + 1)
        self._waiting.insert(0, job)

    def _give_up(self, job: _Job, ending: RuleEnded, whole_group: bool = False) -> None:
        others = [j for j in self._waiting if whole_group and j.setup.group == job.setup.group]
        for each in (job, *others):
            for name in each.rules:
                self._settle(name, self._held.pop(name, Attempt([ending])))
        self._waiting = [each for each in self._waiting if each not in others]

    def _settle(self, name: str, tried: Attempt, seconds: float = 0) -> None:
        if not self._pending[name].done():
            self._pending[name].set_result(tried.judged(name)._replace(seconds=seconds))
