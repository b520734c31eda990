"""`playerbots status`: a look at every bot, and the further looks that `--problems` takes."""

import argparse
import asyncio
from collections.abc import Callable, Iterable

import msgspec

from console.errors import LinkError, QuarterdeckError
from console.grammar import counted
from console.headless.session import Session
from console.playerbots import problems
from console.playerbots.access import NO_SOAP
from console.playerbots.bot import Bot
from console.playerbots.fleet import Fleet
from console.playerbots.headless_fleet import choose_bots, new_fleet, open_routes, read_access
from console.playerbots.poller import SUSPECT_SECONDS, VITALS, suspicions
from console.playerbots.replies import Action, Target
from console.playerbots.routes import Routes
from widgets.safe import safe

FIRST_LOOK = ("hp", "state", "strategy", "position", "target", "action", "who", "stats")
SECOND_LOOK = ("hp", "state", "position", "action")
BOTS_AT_A_TIME = 100


async def status(args: argparse.Namespace, session: Session) -> int:
    fleet, access = new_fleet(args, session), read_access(args)
    choose_bots(args, fleet)
    async with open_routes(args, session, fleet, access) as routes:
        bots = list(fleet.model.bots.values())
        if not bots:
            raise QuarterdeckError("the server lists no bots; name some with --bot")
        if fleet.model.stock and not (access.soap or access.realm):
            session.warn(f"a stock server knows bots only by GUID; to use names, {NO_SOAP}")
        await _look(fleet, routes, bots, lambda _: FIRST_LOOK)
        if args.problems:
            await _look_again(fleet, routes, bots, args.watch)
        if why := fleet.model.routes.get("chat"):
            raise LinkError(why)
    shown = [bot for bot in bots if bot.problems or not args.problems]
    if shown:
        session.emit(None, f"{'BOT':<13}{'HP':>4}  {'STATE':<12}{'TARGET':<20}{'ZONE':<20}PROBLEMS")
    else:
        session.emit(None, f"no problems in {len(bots)} bots")
    for bot in shown:
        _print_bot(session, bot)
        await session.keep_pace()
    still = sum(problems.is_aimless(bot) and not bot.problems for bot in bots)
    if args.problems and still:
        session.warn(
            f"{counted(still, 'bot')} stood still with no destination, which counts as stuck only "
            f"after 5 minutes; --watch {problems.SERVER_PATIENCE} would tell"
        )
    return int(args.problems and bool(shown))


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
    bots = [bot for bot in bots if not bot.resting]
    for start in range(0, len(bots), BOTS_AT_A_TIME):
        some = bots[start : start + BOTS_AT_A_TIME]
        first_look = max(bot.missing[0] if bot.missing else bot.read_at("position") for bot in some)
        await asyncio.sleep(first_look + watch + 0.05 - clock())
        await _look(fleet, routes, some, lambda _: SECOND_LOOK)
        await _look(fleet, routes, some, lambda bot: suspicions(bot).keys() - {"strategy"})
    deadline = clock() + problems.STALEMATE_SECONDS
    suspects = [bot for bot in bots if bot.key in fleet.model.suspects]
    while suspects and clock() < deadline:
        await asyncio.sleep(SUSPECT_SECONDS / 4)
        await _look(fleet, routes, suspects, lambda _: VITALS)
        suspects = [bot for bot in suspects if bot.key in fleet.model.suspects]


def _print_bot(session: Session, bot: Bot) -> None:
    target, action, dead = bot.read("target", Target), bot.read("action", Action), bot.dead_for
    result = {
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
    health = "" if bot.hp is None else f"{bot.hp}%"
    trouble = "; ".join(f"{problem.kind} ({problem.detail})" for problem in bot.problems)
    row = f"{bot.name:<12} {health:>4}  {bot.state:<12}{result['target'] or '':<19} {bot.zone:<19} "
    session.emit(result, safe(row + trouble).rstrip())
