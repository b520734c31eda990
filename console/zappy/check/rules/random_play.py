"""The rules that the referee judges in random play."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from console.errors import LinkError
from console.grammar import counted
from console.wire.waiter import poll_until, run_until
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.plan import Plan, Setup
from console.zappy.check.play import casting, script, stage
from console.zappy.check.play.acted import Acted
from console.zappy.check.play.shrink import Shrinker
from console.zappy.check.play.transcript import Transcript
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.verdicts import (
    ALSO,
    OTHERS_NAMED,
    Blocked,
    Fail,
    RuleEnded,
    Skip,
    Starved,
    Unjudged,
    Warn,
)
from console.zappy.check.wrong_lines import LINE_RULES
from console.zappy.referee.records import Foul

GROUP, GENERAL = "play", "random-play"
UPHELD = {
    "vision": "Look shows each player on the right tile",
    "eject-push": "Eject moves all the others one tile the way that the pusher faces",
    "eject-direction": "a victim is told which side the push came from",
    "ritual-levels": "a player of another level takes no part",
    "ritual-release": "everybody is told of a failed ritual, and free again",
    "ritual-twice": "a second Incantation during a ritual raises nobody twice",
}
"""The referee's findings that are rules of their own. Any other is reported under `GENERAL`."""
_LANES = 5
_EXTRA_SCENES = 2
_FALSE_STARTS, _FEWEST_PLAYERS = 2, 2
_LEAST_SPARE_FOOD, _MOST_SPARE_FOOD = 2, 6
_LEAST_SHRINK_SECONDS, _SHRINK_LEAD = 8, 12
_SHRINK_SECONDS, _SHRUNK_AT_MOST = 25, 3


class Played(NamedTuple):
    scenes: list[Acted]
    shown: dict[str, Acted]
    """For each foul's rule, the shortest run that shows it."""
    repeats: dict[str, str]
    """For each foul that only repeats another rule's failure, that rule."""

    @property
    def upheld(self) -> Counter[str]:
        return sum((Counter(scene.upheld) for scene in self.scenes), Counter())


def named(rule: str) -> Callable[[Fixtures], Awaitable[str]]:
    async def judge(fixtures: Fixtures) -> str:
        played = await fixtures.once(_play)
        _raise_foul(fixtures, played, [rule] if rule in played.shown else [])
        for scene in () if GENERAL in fixtures.plan.rules else played.scenes:
            if scene.crash and rule.startswith(scene.last_part.kind):
                raise _failure(fixtures, scene, scene.crash)
        if rule == "ritual-release" and any(scene.untold for scene in played.scenes):
            raise Warn("each participant to get 'ko' when a ritual fails", "nothing")
        if not played.upheld[rule]:
            raise _why_not(played)
        return f"{UPHELD[rule]}, in {counted(played.upheld[rule], 'case')}"

    return judge


async def general(fixtures: Fixtures) -> str:
    played, plan = await fixtures.once(_play), fixtures.plan
    _raise_foul(fixtures, played, [rule for rule in played.shown if rule not in plan.rules])
    steps = sum(len(scene.script) for scene in played.scenes if scene.is_whole)
    if not steps:
        raise _why_not(played)
    last = played.scenes[-1].ending if played.scenes else None
    if plan.seconds and last and not isinstance(last, Starved):  # It may have ended early.
        raise last
    return f"no other foul in {steps} steps of random play, with --seed {plan.seed}"


def _raise_foul(fixtures: Fixtures, played: Played, rules: list[str]) -> None:
    fixtures.context.transcript.clear()
    if rules:
        first, *others = (played.shown[rule].fouls[rule] for rule in rules)
        raise _failure(fixtures, played.shown[rules[0]], first, others[:OTHERS_NAMED])


def _failure(fixtures: Fixtures, acted: Acted, foul: Foul, others: Sequence[Foul] = ()) -> Fail:
    also = "".join(f"{ALSO}{other}" for other in others)
    failure = Fail(foul.expected, f"{foul.seen}{also} (--seed {fixtures.plan.seed})")
    failure.reproduction = acted.transcript.exchange(foul, casting.names_in(acted.script))
    return failure


def _why_not(played: Played) -> RuleEnded:
    """Why a rule was never seen to hold."""
    if ending := next((scene.ending for scene in played.scenes if scene.ending), None):
        return ending
    stops = (foul for each in played.scenes if not each.is_whole for foul in each.fouls.values())
    for foul in sorted(stops, key=lambda foul: foul.rule in LINE_RULES):
        rule = foul.rule
        cause = played.repeats.get(rule) or (rule if rule in UPHELD else GENERAL)
        return Blocked(f"the random play stopped at a foul ({foul})", cause)
    if not played.scenes:
        return Unjudged("the time ran out before a scene of random play was over")
    return Unjudged("the random play never reached it")


async def _play(fixtures: Fixtures) -> Played:
    plan, play = fixtures.plan, _Play(fixtures)
    lanes = _LANES if plan.afresh and GENERAL in plan.rules else 1
    await run_until(
        lambda: play.is_late(_LEAST_SHRINK_SECONDS / 2),
        *(play.run_lane(lane, lanes) for lane in range(lanes)),
    )
    shrunk = await play.shrink() if plan.afresh else []
    if not plan.afresh:
        home = fixtures.teams[0]
        with contextlib.suppress(RuleEnded, LinkError):
            await fixtures.make_room(home, SLOTS_NEEDED)
        mates = (name for name, p in fixtures.players.items() if p.alive and p.team == home)
        fixtures.keep_only(*itertools.islice(mates, 1))
    return _sorted_out(plan, [*shrunk, *play.scenes])._replace(scenes=play.scenes)


class _Play:
    """Scenes in lanes side by side, each on a fresh server; or in turn on the one server."""

    def __init__(self, fixtures: Fixtures) -> None:
        self._fixtures, self._plan = fixtures, fixtures.plan
        self._clock = fixtures.context.journal.now
        self._until = self._clock() + self._plan.seconds
        self._slowly = fixtures.slowly
        self.scenes: list[Acted] = []

    def is_late(self, margin: float = _LEAST_SHRINK_SECONDS) -> bool:
        failed = self._plan.has_failed() or any(scene.fouls for scene in self.scenes)
        return failed and self._clock() > self._plan.deadline - margin

    async def run_lane(self, lane: int, lanes: int) -> None:
        plan, number = self._plan, lane
        for turn in itertools.count(1):
            # On one server, a fault that stops a kind of part would stop it again.
            stopped = (each for each in self.scenes if each.fouls and not each.is_whole)
            without = () if plan.afresh else {scene.last_part.kind for scene in stopped}
            steps = script.draw(plan.seed, number, plan.rules, without)
            if not steps or self.is_late() or not await self._act_out(steps):
                return
            if turn <= _EXTRA_SCENES and lane == 0 and self._is_wanting():
                number = -turn
            elif self._clock() < self._until:
                number = turn * lanes + lane
            else:
                return

    async def _act_out(self, steps: script.Script) -> bool:
        """Acts a scene. If it goes wrong, the parts that are left get a fresh server.

        Returns whether another scene is worth trying.
        """
        watched, false_starts = True, 0
        while True:
            acted = await self._act(steps, watched, self.is_late)
            is_news = any(all(r not in each.fouls for each in self.scenes) for r in acted.fouls)
            keep = is_news or not acted.is_whole  # A long play keeps only what it has to report.
            self.scenes.append(acted if keep else acted._replace(transcript=Transcript(), fouls={}))
            starved = isinstance(acted.ending, Starved)
            self._slowly = max(self._slowly, starved)
            if not self._plan.afresh:
                return starved or not (acted.ending or acted.crash)
            if acted.last_part != script.GATHERING:
                steps = acted.rest
            elif (false_starts := false_starts + 1) > _FALSE_STARTS:
                return False
            else:  # Without the spectator, and then with fewer players, it may get further.
                is_one_off = false_starts == 1 and (acted.crash or starved)
                kept = len(script.CAST) if is_one_off else _FEWEST_PLAYERS
                watched, fewer = watched and not acted.crash, script.CAST[kept:]
                steps = [s for s in steps if s != script.AT_CORNER and s.who not in set(fewer)]
            if acted.is_whole or not steps or self.is_late() or isinstance(acted.ending, Skip):
                return not acted.ending or starved

    async def shrink(self) -> list[Acted]:
        plan = self._plan
        if any(scene.fouls for scene in self.scenes):
            # Its many servers would slow the other rules, whose findings may also spare it work.
            await poll_until(lambda: plan.others_done() or self.is_late(_SHRINK_LEAD), pause=0.25)
        until = self._clock() + _SHRINK_SECONDS
        chosen = list(_sorted_out(plan, self.scenes).shown.items())[:_SHRUNK_AT_MOST]
        shrinkers = {
            rule: Shrinker(scene, rule, partial(self._act, watched=scene.was_watched))
            for rule, scene in chosen
        }
        await run_until(
            lambda: self._clock() > until or self.is_late(1),
            *(each.run() for each in shrinkers.values()),
        )
        await poll_until(lambda: not chosen or plan.others_done() or self.is_late(1))
        return [each.best.about(rule) for rule, each in shrinkers.items()]

    def _is_wanting(self) -> bool:
        """Whether a chosen rule has been seen neither to hold nor to fail."""
        seen = {rule for scene in self.scenes for rule in (*scene.upheld, *scene.fouls)}
        whole = any(scene.is_whole for scene in self.scenes)
        return not whole or any(rule in UPHELD and rule not in seen for rule in self._plan.rules)

    async def _act(
        self, steps: script.Script, watched: bool, is_late: Callable[[], bool] = bool
    ) -> Acted:
        fixtures = self._fixtures
        if not fixtures.start_another:
            return await stage.act(fixtures, steps)
        async with fixtures.start_another(Setup(GROUP, self._slowly, watched)) as fresh:
            fresh.spare_food = max(fixtures.spare_food, _LEAST_SPARE_FOOD)
            acted = await stage.act(fresh, steps, is_late)
            fixtures.spare_food = min(fresh.spare_food, _MOST_SPARE_FOOD)
            return acted


def _sorted_out(plan: Plan, scenes: list[Acted]) -> Played:
    played = Played(scenes, {}, {})
    for scene in scenes:
        for rule in reversed(scene.fouls):
            cause = "" if rule in UPHELD else plan.failure_behind(rule)
            if cause:
                played.repeats[rule] = cause
            elif rule not in plan.skipped and (rule in plan.rules or GENERAL in plan.rules):
                played.shown.setdefault(rule, scene)
    return played
