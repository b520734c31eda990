"""`playerbots status`: a look at every bot, and the further looks that `--problems` takes."""

import argparse
import asyncio
from collections.abc import Callable, Iterable

import msgspec

from console.errors import LinkError, QuarterdeckError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session
from console.headless.table import table_lines
from console.playerbots.access import NO_SOAP
from console.playerbots.fleet import problems
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.poller import SUSPECT_SECONDS, VITALS, suspicions
from console.playerbots.fleet.runner import Fleet
from console.playerbots.headless.setup import Flags, choose_bots, new_fleet, open_routes, replan
from console.playerbots.model import Model
from console.playerbots.port.replies import Action, Refusal, Target
from console.playerbots.protocol import refusal_text
from console.playerbots.routes import Routes

FIRST_LOOK = ("hp", "state", "strategy", "position", "target", "action", "who", "stats")
SECOND_LOOK = ("hp", "state", "position", "action")
BOTS_AT_A_TIME = 100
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
        cases = [_judge(fleet.model, bot, flags.problems) for bot in fleet.model.bots.values()]
        for case in cases:
            results.add(case)
        await _print_bots(session, list(fleet.model.bots.values()), cases, flags.problems)
    return results.status


async def _read_bots(flags: Flags, session: Session, fleet: Fleet, routes: Routes) -> None:
    bots = list(fleet.model.bots.values())
    if not bots:
        raise QuarterdeckError("the server lists no bots; name some with --bot")
    if fleet.model.record.stock and not (flags.access.soap or flags.access.realm):
        session.warn(f"a stock server knows bots only by GUID; to use names, {NO_SOAP}")
    await _look(fleet, routes, bots, lambda _: FIRST_LOOK)
    if flags.problems:
        await _look_again(fleet, routes, bots, flags.watch)
    why = fleet.model.record.routes.get("chat")
    if why:
        raise LinkError(why)


def _judge(model: Model, bot: Bot, for_problems: bool) -> Case:
    """A bot passes if it was read or seen to be offline, and `for_problems`, if it has none."""
    name = bot.given_name
    for query in bot.readings:
        refusal = bot.read(query, Refusal)
        if refusal and (query in SECOND_LOOK or refusal.error == "unreadable"):
            return Case(name, "error", f"its {query} could not be read: {refusal_text(refusal)}")
    if for_problems and bot.problems:
        return Case(name, "failure")
    if bot.logged_out_by_server:
        return Case(name)
    if not bot.missing:
        unread = [query for query in SECOND_LOOK if query not in bot.readings]
        return Case(name, "skipped", f"it did not tell its {unread[0]}") if unread else Case(name)
    if for_problems:
        return Case(name, "skipped", "it vanished between the two looks")
    listed_offline = bot.character and bot.character.online is False
    if model.record.stock and not (bot.on_port or model.record.is_open("chat") or listed_offline):
        return Case(name, "skipped", "a stock port cannot tell about it")
    return Case(name)


async def _print_bots(
    session: Session, bots: list[Bot], cases: list[Case], only_troubled: bool
) -> None:
    shown = [bot for bot in bots if bot.problems or not only_troubled]
    unread = [case for case in cases if case.verdict in ("error", "skipped")]
    heading, *lines = table_lines(HEADINGS, map(_row, shown))
    if shown or not unread:
        session.emit(None, heading if shown else f"no problems in {len(bots)} bots")
    for bot, line in zip(shown, lines, strict=True):
        session.emit(_as_json(bot), line)
        await session.keep_pace()
    for case in unread:
        session.warn(f"{case.name}: {case.message}")
    still = sum(problems.is_aimless(bot) and not bot.problems for bot in bots)
    if only_troubled and still:
        session.warn(
            f"{counted(still, 'bot')} stood still with no destination, which counts as stuck only "
            f"after 5 minutes; --watch {problems.SERVER_PATIENCE} would tell"
        )


async def _look(
    fleet: Fleet, routes: Routes, bots: list[Bot], queries: Callable[[Bot], Iterable[str]]
) -> None:
    await fleet.ask_all(routes, [(query, bot) for bot in bots for query in queries(bot)])
    # A bot that the port turned out not to know is asked by chat.
    unread = [bot for bot in bots if bot.off_port and not bot.readings and not bot.missing]
    await fleet.ask_all(routes, [(query, bot) for bot in unread for query in queries(bot)])


async def _look_again(fleet: Fleet, routes: Routes, bots: list[Bot], watch: float) -> None:
    """Being stuck, or offline for more than a moment, takes two looks, and a stalemate more."""
    clock = fleet.notes.journal.now
    bots = [bot for bot in bots if not bot.logged_out_by_server]
    for start in range(0, len(bots), BOTS_AT_A_TIME):
        some = bots[start : start + BOTS_AT_A_TIME]
        first_look = max(bot.missing[0] if bot.missing else bot.read_at("position") for bot in some)
        await asyncio.sleep(first_look + watch + 0.05 - clock())
        await _look(fleet, routes, some, lambda _: SECOND_LOOK)
        await _look(fleet, routes, some, lambda bot: suspicions(bot).keys() - {"strategy"})
    deadline = clock() + problems.STALEMATE_SECONDS
    suspects = [bot for bot in bots if bot.key in fleet.model.record.suspects]
    while suspects and clock() < deadline:
        await asyncio.sleep(SUSPECT_SECONDS / 4)
        await _look(fleet, routes, suspects, lambda _: VITALS)
        suspects = [bot for bot in suspects if bot.key in fleet.model.record.suspects]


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
