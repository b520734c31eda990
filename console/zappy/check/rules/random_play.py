"""The rules that the referee judges in random play."""

import asyncio
import contextlib
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from console.errors import LinkError
from console.grammar import counted
from console.wire.waiter import poll_until, running
from console.zappy.check.fixtures import Fixtures, Plan
from console.zappy.check.play import casting, script, stage
from console.zappy.check.play.shrink import Shrinker
from console.zappy.check.play.stage import Acted
from console.zappy.check.play.transcript import Transcript
from console.zappy.check.rules.joining import SLOTS_NEEDED
from console.zappy.check.verdicts import Blocked, Fail, RuleEnded, Starved, Unjudged, Warn

GENERAL = "random-play"
UPHELD = {
    "vision": "Look shows each player on the right tile",
    "eject-push": "Eject moves all the others one tile the way that the pusher faces",
    "eject-direction": "a victim is told which side the push came from",
    "ritual-levels": "a player of another level takes no part",
    "ritual-release": "everybody is told of a failed ritual, and free again",
    "ritual-twice": "a second Incantation during a ritual raises nobody twice",
}
"""The referee's findings that are rules of their own. Any other is reported under `GENERAL`."""
_LANES, _SCENES_A_LANE = 3, 2
_EXTRA_SCENES = 2
_MOST_SPARE_FOOD = 6
_LEAST_SHRINK_SECONDS = 8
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
        if rule == "ritual-release" and any(scene.untold for scene in played.scenes):
            raise Warn("each participant to get 'ko' when a ritual fails", "nothing")
        if not played.upheld[rule]:
            raise _why_not(played)
        return f"{UPHELD[rule]}, in {counted(played.upheld[rule], 'case')}"

    return judge


async def general(fixtures: Fixtures) -> str:
    played, plan = await fixtures.once(_play), fixtures.plan
    _raise_foul(fixtures, played, [rule for rule in played.shown if rule not in plan.rules])
    if all(scene.ending or scene.fouls for scene in played.scenes) and not played.shown:
        raise _why_not(played)
    steps = sum(len(scene.script) for scene in played.scenes if not scene.ending)
    return f"no other foul in {steps} steps of random play, with --seed {plan.seed}"


def _raise_foul(fixtures: Fixtures, played: Played, rules: list[str]) -> None:
    fixtures.context.transcript.clear()
    if rules:
        acted, others = played.shown[rules[0]], [played.shown[r].fouls[r] for r in rules[1:]]
        foul = acted.fouls[rules[0]]
        also = "".join(f". Also: {other}" for other in others)
        failure = Fail(foul.expected, f"{foul.seen}{also} (--seed {fixtures.plan.seed})")
        failure.reproduction = acted.transcript.exchange(foul, casting.names_in(acted.script))
        raise failure


def _why_not(played: Played) -> RuleEnded:
    """Why a rule was never seen to hold."""
    if ending := next((scene.ending for scene in played.scenes if scene.ending), None):
        return ending
    for rule in (*played.repeats, *played.shown):
        cause = played.repeats.get(rule) or (rule if rule in UPHELD else GENERAL)
        return Blocked("the random play went wrong before it", cause)
    if not played.scenes:
        return Unjudged("the time ran out before a scene of random play was over")
    return Unjudged("the random play never reached it")


async def _play(fixtures: Fixtures) -> Played:
    plan, clock = fixtures.plan, fixtures.context.journal.now
    scenes: list[Acted] = []
    until = clock() + plan.seconds
    lanes = _LANES if plan.afresh and GENERAL in plan.rules else 1
    least = _SCENES_A_LANE if lanes > 1 else 1

    async def replay(steps: script.Script, slowly: bool = False) -> Acted:
        if not plan.afresh:
            return await stage.act(fixtures, steps)
        async with plan.afresh(slowly) as fresh:
            fresh.spare_food = fixtures.spare_food
            acted = await stage.act(fresh, steps)
            fixtures.spare_food = min(fresh.spare_food, _MOST_SPARE_FOOD)
            return acted

    def is_wanting() -> bool:
        """Whether a chosen rule has been seen neither to hold nor to fail."""
        seen = {rule for scene in scenes for rule in (*scene.upheld, *scene.fouls)}
        whole = any(not (scene.ending or scene.stopped_in) for scene in scenes)
        return not whole or any(rule in UPHELD and rule not in seen for rule in plan.rules)

    async def run_lane(lane: int) -> None:
        slowly = False
        for turn in itertools.count():
            extra = lane == 0 and least <= turn < least + _EXTRA_SCENES and is_wanting()
            # A fault that stops one kind of part must not hide the others.
            without = {scene.stopped_in for scene in scenes}
            steps = script.draw(
                plan.seed, -turn if extra else turn * lanes + lane, plan.rules, without
            )
            if not (steps and (turn < least or extra or clock() < until)):
                return
            acted = await replay(steps, slowly)
            known = all(any(rule in scene.fouls for scene in scenes) for rule in acted.fouls)
            # A long play keeps only what it has to report.
            keep = not known or acted.stopped_in
            scenes.append(acted if keep else acted._replace(transcript=Transcript(), fouls={}))
            slowly |= acted.lagged and isinstance(acted.ending, Starved)
            crashed = "crash" in acted.fouls and not plan.afresh
            if crashed or (acted.ending and not isinstance(acted.ending, Starved)):
                return

    def is_late() -> bool:
        failed = plan.has_failed() or any(scene.fouls for scene in scenes)
        return failed and clock() > plan.deadline - _LEAST_SHRINK_SECONDS

    await _run_until(is_late, *map(run_lane, range(lanes)))
    until = clock()
    if not plan.afresh:
        with contextlib.suppress(RuleEnded, LinkError):
            await fixtures.make_room(fixtures.teams[0], SLOTS_NEEDED)
        mates = (n for n, p in fixtures.players.items() if p.alive and p.team == fixtures.teams[0])
        fixtures.keep_only(*itertools.islice(mates, 1))
    played = _sorted_out(plan, scenes)
    if plan.afresh:
        chosen = list(played.shown.items())[:_SHRUNK_AT_MOST]
        shrinkers = {rule: Shrinker(scene, rule, replay) for rule, scene in chosen}
        await _run_until(
            lambda: clock() > min(until + _SHRINK_SECONDS, plan.deadline - 1),
            *(each.run() for each in shrinkers.values()),
        )
        await poll_until(
            lambda: plan.others_done() or not played.shown or clock() > plan.deadline - 1
        )
        played = _sorted_out(
            plan, [*(each.best.about(n) for n, each in shrinkers.items()), *scenes]
        )
    return played._replace(scenes=scenes)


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


async def _run_until(stop: Callable[[], bool], *work: Awaitable[None]) -> None:
    async with running(*work) as working:
        while not (stop() or (await asyncio.wait([working], timeout=0.25))[0]):
            pass
        if working.done():
            await working
