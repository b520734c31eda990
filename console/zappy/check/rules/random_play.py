"""The rules that the referee judges in random play."""

import asyncio
import contextlib
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from console.errors import LinkError
from console.grammar import counted
from console.wire.waiter import run_together
from console.zappy.check.fixtures import Fixtures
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

    async def run_lane(lane: int) -> None:
        slowly = False
        for turn in itertools.count():
            seen = Played(scenes, {}, {}).upheld
            fouled = any(scene.fouls for scene in scenes)
            unseen = lane == 0 and any(not seen[rule] for rule in plan.rules if rule in UPHELD)
            unseen |= lane == 0 and all(scene.ending for scene in scenes)
            extra = unseen and not fouled and turn < least + _EXTRA_SCENES
            if not (turn < least or extra or (clock() < until and not fouled)):
                return
            thorough = extra or lane == turn == 0
            acted = await replay(
                script.draw(f"{plan.seed}/{lane}/{turn}", plan.rules, thorough), slowly
            )
            # A long play keeps only what it has to report.
            scenes.append(acted if acted.fouls else acted._replace(transcript=Transcript()))
            if isinstance(acted.ending, Starved):
                slowly |= acted.lagged
            elif acted.ending or (acted.fouls and not plan.afresh):
                return

    await run_together(*map(run_lane, range(lanes)))
    if not plan.afresh:
        with contextlib.suppress(RuleEnded, LinkError):
            await fixtures.make_room(fixtures.teams[0], SLOTS_NEEDED)
        mates = (n for n, p in fixtures.players.items() if p.alive and p.team == fixtures.teams[0])
        fixtures.keep_only(*itertools.islice(mates, 1))
    played = Played(scenes, {}, {})
    for scene in scenes:
        for rule in reversed(scene.fouls):
            if rule in plan.skipped or rule in played.shown:
                continue
            if rule not in UPHELD and (cause := await plan.failure_behind(rule)):
                played.repeats[rule] = cause
            elif rule in plan.rules or GENERAL in plan.rules:
                played.shown[rule] = scene
    if plan.afresh:
        chosen = list(played.shown.items())[:_SHRUNK_AT_MOST]
        shrinkers = {rule: Shrinker(scene, rule, replay) for rule, scene in chosen}
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(_SHRINK_SECONDS, plan.deadline - clock() - 1)):
                await run_together(*(each.run() for each in shrinkers.values()))
        played.shown.update({rule: each.best for rule, each in shrinkers.items()})
    return played
