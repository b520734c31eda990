"""`playerbots status`: a look at every bot, and the further looks that `--problems` takes."""

import argparse
import asyncio
import math
from collections.abc import Callable, Iterable

import msgspec

from console.errors import LinkError, QuarterdeckError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, warn
from console.headless.table import table_lines
from console.playerbots.access import NO_SOAP
from console.playerbots.fleet import census, problems
from console.playerbots.fleet.bot import NEEDED, Bot
from console.playerbots.fleet.poller import suspicions
from console.playerbots.fleet.runner import Fleet
from console.playerbots.headless import memory
from console.playerbots.headless.setup import Flags, choose_bots, new_fleet, open_routes, replan
from console.playerbots.model import Model
from console.playerbots.port.replies import Action, Target
from console.playerbots.routes import Routes
from console.playerbots.soap.listing import Listing

FIRST_LOOK = ("hp", "state", "strategy", "position", "target", "action", "who", "stats")
WATCH_SECONDS = 30
WATCH_PAUSE = 2
THE_FLEET = "the fleet"
BOTS_AT_A_TIME = 100
Deadlines = dict[str, float]
"""Until when each suspect is watched, by its key."""
HEADINGS = ("BOT", ">HP", "STATE", "TARGET", "ZONE", "PROBLEMS")


async def status(args: argparse.Namespace, session: Session) -> int:
    with Results("playerbots status") as results:
        flags = Flags.read(args)
        fleet = new_fleet(flags, session)
        choose_bots(flags, fleet)
        replan(results, fleet)
        async with open_routes(flags, session, fleet, flags.access) as routes:
            replan(results, fleet)
            await _read_bots(flags, session, fleet, routes)
            replan(results, fleet)
        await memory.remember(fleet, session)
        await _report(session, fleet.model, flags.problems, results)
    return results.status


async def _read_bots(flags: Flags, session: Session, fleet: Fleet, routes: Routes) -> None:
    bots = list(fleet.model.bots.values())
    if not bots:
        raise QuarterdeckError("the server lists no bots; name some with --bot")
    if fleet.model.record.stock and not (flags.access.soap or flags.access.realm):
        session.warn(f"a stock server knows bots only by GUID; to use names, {NO_SOAP}")
    await _first_look(fleet, routes, bots)
    await memory.recall(fleet, session)
    if flags.problems:
        await _watch_to_the_end(fleet, routes, await _second_look(fleet, routes, bots, flags.watch))
    if routes.soap and any(map(_is_hidden, bots)):
        # Each has logged out since it was listed, or else the port does not answer for it.
        listing = Listing(fleet.model, fleet.notes, flags.access.bot_accounts)
        await listing.list_all(routes.soap, fleet.server)
        unread = [bot for bot in fleet.model.bots.values() if bot.online and not bot.readings]
        await _first_look(fleet, routes, unread)
    why = fleet.model.record.routes.get("chat")
    if why:
        raise LinkError(why)


async def _look(
    fleet: Fleet, routes: Routes, bots: list[Bot], queries: Callable[[Bot], Iterable[str]]
) -> None:
    await fleet.ask_all(routes, [(query, bot) for bot in bots for query in queries(bot)])
    # A bot that the port turned out not to know is asked by chat.
    unread = [bot for bot in bots if bot.off_port and not bot.readings and not bot.missing]
    await fleet.ask_all(routes, [(query, bot) for bot in unread for query in queries(bot)])


async def _first_look(fleet: Fleet, routes: Routes, bots: list[Bot]) -> None:
    listed_offline = [bot for bot in bots if bot.missing]
    await _look(fleet, routes, listed_offline, lambda _: ["hp"])
    await _look(fleet, routes, [bot for bot in bots if not bot.missing], lambda _: FIRST_LOOK)


async def _second_look(fleet: Fleet, routes: Routes, bots: list[Bot], watch: float) -> Deadlines:
    """Tell those that stand still. A large fleet's suspects are watched while the look goes on."""

    def queries(bot: Bot) -> list[str]:
        sound = bot.state == "non-combat" and (bot.hp or 0) >= problems.LOW_HEALTH
        return ["hp", *([] if sound else ["state"]), "position", *(["action"] if bot.trace else [])]

    def for_goals(bot: Bot) -> Iterable[str]:
        return suspicions(bot) if bot.likely_state == "non-combat" else ()

    clock = fleet.notes.journal.now
    bots = [bot for bot in bots if not bot.logged_out_by_server]
    deadlines: Deadlines = {}
    step = min(math.ceil(fleet.poller.rate / 2), BOTS_AT_A_TIME)
    for start in range(0, len(bots), step):
        some = bots[start : start + step]
        first_look = max(bot.missing[0] if bot.missing else bot.read_at("position") for bot in some)
        await asyncio.sleep(first_look + watch + 0.05 - clock())
        await _look(fleet, routes, some, queries)
        await _look(fleet, routes, some, for_goals)
        suspects = (bot.key for bot in some if bot.key in fleet.model.record.suspects)
        deadlines |= dict.fromkeys(suspects, clock() + WATCH_SECONDS)
        await _look_at_suspects(fleet, routes, deadlines)
    return deadlines


async def _look_at_suspects(fleet: Fleet, routes: Routes, deadlines: Deadlines) -> None:
    """Ask those that are due, and drop those that are settled or have had their time."""
    suspects, now = fleet.model.record.suspects, fleet.notes.journal.now()
    for key in [key for key, end in deadlines.items() if key not in suspects or end < now]:
        del deadlines[key]
    due = [bot for key in deadlines if (bot := fleet.model.bots[key]).age(now) >= WATCH_PAUSE]
    await _look(fleet, routes, due, lambda bot: suspects.get(bot.key, ()))


async def _watch_to_the_end(fleet: Fleet, routes: Routes, deadlines: Deadlines) -> None:
    model, clock = fleet.model, fleet.notes.journal.now
    end = clock() + WATCH_SECONDS
    while deadlines:
        await asyncio.sleep(WATCH_PAUSE / 4)
        await _look_at_suspects(fleet, routes, deadlines)
    # A long rest can look like being stuck, so such a bot gets all of the time to walk off.
    troubled = (model.bots[key] for key in model.record.troubled)
    halted = [b for b in troubled if b.aims_since and b.state != "dead" and not b.has_master]
    if any(bot.idle_for < problems.SERVER_PATIENCE for bot in halted):
        await asyncio.sleep(end - clock())
        await _look(fleet, routes, halted, lambda _: ("hp", "position"))


def _is_hidden(bot: Bot) -> bool:
    """Whether SOAP lists the bot as online, and yet it does not answer."""
    return bool(bot.missing and bot.character and bot.character.online)


def _judge(model: Model, bot: Bot, for_problems: bool) -> Case:
    """A bot passes if it was read or seen to be offline, and `for_problems`, if it has none."""
    name = bot.given_name
    if _is_hidden(bot):
        return Case(name, "error", "SOAP lists it as online, but it does not answer; try --realm")
    if bot.unreadable and not bot.missing:
        return Case(name, "error", bot.problems[0].detail)
    if for_problems and bot.problems:
        return Case(name, "failure")
    if bot.logged_out_by_server:
        return Case(name)
    if not bot.missing:
        unread = [query for query in NEEDED if query not in bot.readings]
        return Case(name, "error", f"it did not tell its {unread[0]}") if unread else Case(name)
    if for_problems:
        return Case(name, "skipped", "it vanished between the two looks")
    listed_offline = bot.character and bot.character.online is False
    if model.record.stock and not (bot.on_port or model.record.is_open("chat") or listed_offline):
        return Case(name, "skipped", "a stock port cannot tell about it")
    return Case(name)


async def _report(session: Session, model: Model, for_problems: bool, results: Results) -> None:
    bots = list(model.bots.values())
    cases = [_judge(model, bot, for_problems) for bot in bots]
    shown = [bot for bot in bots if not for_problems or (bot.problems and not bot.unreadable)]
    heading, *lines = table_lines(HEADINGS, map(_row, shown))
    session.emit(None, heading if shown else None)
    for bot, line in zip(shown, lines, strict=True):
        session.emit(_as_json(bot), line)
        await session.keep_pace()
    for case in cases:
        results.add(case)
        if case.verdict in ("error", "skipped"):
            session.warn(f"{case.name}: {case.message}")
    if for_problems:
        _sum_up(session, model, len(shown), results)


def _sum_up(session: Session, model: Model, troubled: int, results: Results) -> None:
    bots = model.bots.values()
    seen = census.coverage(bots)
    seen = seen._replace(online=seen.online + sum(map(_is_hidden, bots)))
    if not seen.online:
        results.add(Case(THE_FLEET, "failure"))
        verdict = "nobody is online"
    elif troubled:
        verdict = f"{counted(troubled, 'bot')} in trouble"
    elif results.status:
        verdict = "not every bot could be read"
    else:
        verdict = "no problems" if seen.judged == seen.read else "no problems in those judged"
    if seen.judged < seen.read:
        session.warn(
            f"{counted(seen.read - seen.judged, 'bot')} stood still, as a resting bot does; "
            "a run in 5 minutes will judge those that have not moved"
        )
    if session.as_json:
        warn(f"{seen}: {verdict}")
    session.emit(None, f"{seen}: {verdict}")


def _as_json(bot: Bot) -> dict[str, object]:
    target, action, dead = bot.read("target", Target), bot.read("action", Action), bot.dead_for
    return {
        "bot": bot.given_name,
        "hp": bot.hp,
        "state": bot.state or None,
        "target": target.target if target else None,
        "zone": bot.zone or None,
        "action": action.last_ok if action else None,
        "role": bot.role or None,
        "groups": bot.groups,
        "problems": msgspec.to_builtins(bot.problems),
        "guid": bot.guid or None,
        "dead_for": None if dead is None else round(dead, 1),
        "still_for": round(bot.still_for, 1) if bot.moving is False else None,
    }


def _row(bot: Bot) -> tuple[object, ...]:
    target, health = bot.read("target", Target), "" if bot.hp is None else f"{bot.hp}%"
    trouble = "; ".join(f"{problem.kind} ({problem.detail})" for problem in bot.problems)
    return bot.name, health, bot.state, target.target if target else "", bot.zone, trouble
