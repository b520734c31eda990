"""Tries a rule on a server, again where chance may be to blame, and sees if the server lives."""

from typing import NamedTuple

from console.errors import LinkError
from console.zappy.check.fixtures import Fixtures, NoSlot
from console.zappy.check.raw_client import server_failure
from console.zappy.check.rule_table import ALL_RULES, CRASH_RULES, PLAY, RULES
from console.zappy.check.verdicts import (
    Doubtful,
    Fail,
    Judged,
    Lost,
    Proved,
    RuleEnded,
    Silence,
    Starved,
    Struck,
    joined,
)

_TRIES = 3


class TooFast(Exception):
    """A rule failed while the machine could not keep up, so it is tried on a slower server."""

    def __init__(self, name: str, failures: list[RuleEnded]) -> None:
        self.definite = _definite(failures)
        self.early_death = _early_death(failures)
        why = "players die too soon" if self.early_death else "the machine may be busy"
        super().__init__(f"{name} is tried again more slowly, as {why}: {joined(failures)}")


class Attempt(NamedTuple):
    endings: list[RuleEnded]
    """All that kept the rule from passing."""
    seen: str = ""
    exchange: tuple[str, ...] = ()
    is_down: bool = False

    def judged(self, name: str) -> Judged:
        return Judged.of(name, joined(self.endings) if self.endings else self.seen, self.exchange)


async def get_in(fixtures: Fixtures) -> None:
    """Raises `LinkError` if not even one player can join."""
    await fixtures.reach()
    try:
        await fixtures.first_player()
    except NoSlot as refusal:
        raise LinkError(refusal.why) from None


async def attempt(
    name: str, fixtures: Fixtures, may_slow: bool = False, was_slowed: bool = False
) -> Attempt:
    certain: list[RuleEnded] = []
    last = None
    for tries_left in reversed(range(_TRIES)):
        tried = await _once(name, fixtures)
        endings, failures = tried.endings, [e for e in tried.endings if e.result == "fail"]
        if tried.is_down or not failures:
            return tried._replace(endings=[*certain, *endings])
        if may_slow and _may_be_lag(failures, fixtures, was_slowed):
            raise TooFast(name, failures)
        starved = any(isinstance(each, Starved) for each in failures)
        if starved:
            fixtures.spare_food = 6
        is_proved = any(isinstance(each, Proved) for each in failures)
        if is_proved or not (starved and last):  # An earlier try may say more.
            last = tried._replace(endings=[*certain, *endings])
        if _is_played_out(name, fixtures) or (starved and (is_proved or was_slowed)):
            break
        if not tries_left or not any(isinstance(each, Doubtful | Starved) for each in failures):
            break
        certain += _definite(failures)
        await fixtures.recover()
        fixtures.forget_experiments()
    assert last
    if early := _early_death(last.endings):
        return last._replace(endings=[*last.endings, early])
    return last


def _definite(endings: list[RuleEnded]) -> list[RuleEnded]:
    """The wrong answers among these that chance does not explain."""
    return [e for e in endings if e.kind in ("wrong", "flaw") and not isinstance(e, Doubtful)]


def _early_death(endings: list[RuleEnded]) -> Fail | None:
    return next((each.early for each in endings if isinstance(each, Starved)), None)


def _is_played_out(name: str, fixtures: Fixtures) -> bool:
    """Whether the game is over, after which its server may be too."""
    return ALL_RULES[name].group == "game" and fixtures.game_over


def _should_be_up(name: str, fixtures: Fixtures) -> bool:
    has_own_servers = ALL_RULES[name].group == PLAY and fixtures.plan.afresh
    return not (has_own_servers or _is_played_out(name, fixtures))


def _may_be_lag(failures: list[RuleEnded], fixtures: Fixtures, was_slowed: bool) -> bool:
    if any(isinstance(each, Proved) for each in failures):
        return False
    is_first = not fixtures.plan.has_failed()
    if _early_death(failures) or (is_first and any(isinstance(e, Starved) for e in failures)):
        return True
    explained = all(isinstance(each, Doubtful | Silence | Starved) for each in failures)
    # Once the run has failed anyway, only what a busy machine can explain is worth the time, once.
    is_worth_it = (explained and is_first) if was_slowed else (explained or is_first)
    return fixtures.context.lags and is_worth_it


async def _once(name: str, fixtures: Fixtures) -> Attempt:
    context, seen, stops = fixtures.context, "", list[RuleEnded]()
    context.noted.clear()
    try:
        seen = await fixtures.run(name, ALL_RULES[name].run)
    except RuleEnded as verdict:
        stops = [verdict]
    except LinkError as error:
        stops = [Lost(str(error))]
    for stop in stops:
        context.note(stop)
    noted, exchange, last_input = context.noted[:], context.exchange, context.last_input
    # After a failure, a line that answers nothing may be no more than the late reply.
    if name in RULES and all(ending.result != "fail" for _, ending in noted):
        for line in context.strays:
            context.wrong_lines.add_stray(line)
    context.strays.clear()
    lost = any(isinstance(ending, Silence | Lost | Starved) for _, ending in noted)
    suspect = lost or name in CRASH_RULES or fixtures.was_cut_off
    if suspect and _should_be_up(name, fixtures) and (state := await server_failure(context)):
        if context.program:
            exchange += (f"the process {context.program.describe_end()}",)
        detail = f"the server {state}; the last input was {last_input}"
        fall = (Lost if last_input.is_everyday else Struck)(detail, state, last_input.kind)
        fall.exchange = exchange
        # What was missing after the server's last word is only the crash again.
        before = [e for t, e in noted if t < context.last_heard or isinstance(e, Proved)]
        return Attempt([*_definite(before), fall], is_down=True)
    if any(isinstance(each, Starved) for each in stops):
        # Nothing else that a starving player saw counts.
        return Attempt([*(ending for _, ending in noted if isinstance(ending, Proved)), *stops])
    return Attempt([ending for _, ending in noted], seen, exchange)
