"""`playerbots send`, `list`, `order` and `remedy`."""

import argparse
import sys
from contextlib import aclosing
from functools import partial

import msgspec

from console.errors import LinkError, QuarterdeckError, UsageError
from console.headless.junit import Case, Verdict
from console.headless.results import Results
from console.headless.session import Session
from console.headless.table import table_lines
from console.platforms import native
from console.playerbots import protocol
from console.playerbots.access import NO_SOAP
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.bot import Bot, Order
from console.playerbots.fleet.roster import MAX_BOTS
from console.playerbots.fleet.runner import Fleet
from console.playerbots.headless import memory
from console.playerbots.headless.setup import (
    Flags,
    ask_person,
    choose_bots,
    new_fleet,
    open_routes,
    read_login,
    replan,
)
from console.playerbots.orders import fates, guards, presets, syntax
from console.playerbots.port.replies import Refusal
from console.playerbots.routes import Routes
from console.playerbots.soap.listing import NO_ACCOUNTS, Listing
from console.playerbots.soap.protocol import remedy_line
from console.wire.waiter import poll_until, running
from widgets.safe import safe

CONFIRM_SECONDS = fates.LONG_PATIENCE + 5
# A bot answers on its next AI tick, and a long answer comes in several lines.
ANSWER_SECONDS = 1
ONLINE = {True: "yes", False: "no", None: "?"}


async def send(args: argparse.Namespace, session: Session) -> int:
    with Results("playerbots send", args.requests) as results:
        flags = Flags.read(args, routes=False)
        for request in args.requests:
            protocol.encode(request)
            if request.startswith("cmd,"):
                _require_orders_allowed(flags)
        client = PlayerbotsClient(flags.address, timeout=flags.timeout, journal=session.journal)
        async with client:
            for request in args.requests:
                reply = await client.request(request)
                value = msgspec.to_builtins(reply.value)
                session.emit({"request": request, "reply": reply.text, "value": value}, reply.text)
                refused = isinstance(reply.value, Refusal)
                results.add(Case(request, "failure" if refused else "passed"))
    return results.status


async def list_bots(args: argparse.Namespace, session: Session) -> int:
    flags = Flags.read(args)
    access, fleet = flags.access._replace(realm=None), new_fleet(flags, session)
    if not access.soap:
        raise UsageError(f"only SOAP can list the bots; {NO_SOAP}")
    login = await read_login(flags, session, access)
    soap = await Routes(fleet.model, fleet.notes, access, flags.timeout).open_soap(login)
    listing = Listing(fleet.model, fleet.notes, access.bot_accounts)
    async with aclosing(soap):
        found = await listing.list_all(soap, fleet.server)
    if not found:
        raise QuarterdeckError(NO_ACCOUNTS)
    heading, *lines = table_lines(
        ("BOT", ">GUID", "CLASS", ">LEVEL", "ONLINE"),
        ((c.name, c.guid, c.bot_class or "?", c.level or "?", ONLINE[c.online]) for c in found),
    )
    session.emit(None, heading)
    for each, line in zip(found, lines, strict=True):
        who = {"bot": each.name, "guid": each.guid, "class": each.bot_class}
        session.emit(who | {"level": each.level, "online": each.online}, line)
        await session.keep_pace()
    if len(found) >= MAX_BOTS:
        raise QuarterdeckError(f"a listing stops at {MAX_BOTS:,} bots, so there may be more")
    return 0


async def order(args: argparse.Namespace, session: Session) -> int:
    with Results("playerbots order") as results:
        await _order(Flags.read(args), args.order, session, results)
    return results.status


async def remedy(args: argparse.Namespace, session: Session) -> int:
    with Results("playerbots remedy") as results:
        await _remedy(Flags.read(args), args.remedy, args.place, session, results)
    return results.status


async def _order(flags: Flags, text: str, session: Session, results: Results) -> None:
    fleet, access = _ordered_fleet(flags, session), flags.access
    parts, wipes = len(syntax.prepare(text)), syntax.wipes(text)
    if not (fleet.model.record.master or access.realm):
        raise UsageError("name the master with --master, or order by chat with --realm")
    await _warn_and_ask(flags, text, session, fleet)
    replan(results, fleet, parts)
    async with open_routes(flags, session, fleet, access) as routes:
        bots = list(fleet.model.bots.values())
        why = routes.why_not()
        if why:
            replan(results, fleet)
            _fail_unsent(bots, why, session, results)
            return
        replan(results, fleet, parts)
        for bot in bots if wipes else ():
            await routes.require_master(bot)
        if syntax.changes_strategies(text):
            await fleet.ask_all(routes, [("who", bot) for bot in bots if not bot.bot_class])
            if ignored := presets.why_ignored(bots, text):
                session.warn(ignored)
        fleet.order_queue.queue(routes, bots, text)
        await _report_fates(session, fleet, routes, flags.confirm, results)


async def _remedy(flags: Flags, kind: str, place: str, session: Session, results: Results) -> None:
    fleet, text = _ordered_fleet(flags, session), f"{kind} {place}".strip()
    for bot in fleet.model.bots.values():
        # A GUID gets its name from the server, before anything is sent.
        remedy_line(text, bot.name if bot.named else "Name")
    if not flags.access.soap:
        raise UsageError(f"a remedy needs SOAP; {NO_SOAP}")
    if kind == "refresh":
        await _ask_if_meant(flags, text, [guards.REFRESH_LOSES], session, fleet)
    access = flags.access
    replan(results, fleet)
    async with open_routes(flags, session, fleet, access) as routes:
        assert routes.soap
        replan(results, fleet)
        if place:
            listing = Listing(fleet.model, fleet.notes, access.bot_accounts)
            text = f"teleport {await listing.exact_place(routes.soap, place)}"
        bots = list(fleet.model.bots.values())
        why = "the server has no character of that name or GUID"
        _fail_unsent([bot for bot in bots if not bot.character], why, session, results)
        fleet.order_queue.queue(routes, [bot for bot in bots if bot.character], text, gm=True)
        await _report_fates(session, fleet, routes, flags.confirm, results)
    await memory.remember(fleet, session)


def _require_orders_allowed(flags: Flags) -> None:
    if flags.read_only:
        raise UsageError("--read-only forbids all orders")


def _ordered_fleet(flags: Flags, session: Session) -> Fleet:
    _require_orders_allowed(flags)
    if not (flags.bot or flags.group or flags.bots_from):
        raise UsageError("name the bots with --bot, --group or --bots-from")
    fleet = new_fleet(flags, session, flags.confirm)
    choose_bots(flags, fleet)
    return fleet


def _fail_unsent(bots: list[Bot], why: str, session: Session, results: Results) -> None:
    for bot in bots:
        _print_fate(session, Order(bot.given_name, "", 0, "failed", why))
        results.add(Case(bot.given_name, "failure", why))


async def _warn_and_ask(flags: Flags, text: str, session: Session, fleet: Fleet) -> None:
    names = [bot.name for bot in fleet.model.bots.values()]
    unknown = syntax.unknown_parts(text)
    if unknown:
        hint = f"; did you mean {fixed!r}?" if (fixed := syntax.corrected(text)) else ""
        session.warn(f"{unknown[0]!r} is not a known order{hint}")
    if not flags.access.realm and (query := syntax.shown_by(text)):
        session.warn(f"the bot answers that in the game's chat; `send` can ask {query},{names[0]}")
    if len(names) > 1 and syntax.changes_strategies(text):
        session.warn(syntax.STRATEGIES_LAST)
    await _ask_if_meant(flags, text, syntax.dangers(text), session, fleet)


async def _ask_if_meant(
    flags: Flags, text: str, dangers: list[str], session: Session, fleet: Fleet
) -> None:
    names = [bot.name for bot in fleet.model.bots.values()]
    if not dangers or flags.yes:
        return
    what = f"{text!r} to {', '.join(names)} is destructive ({'; '.join(dangers)})"
    if not native.is_terminal(sys.stdin):
        raise UsageError(f"{what}; add --yes to send it")

    def read_answer() -> str:
        print(safe(f"{what}. Send it? [y/N] "), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline()

    if (await ask_person(session, read_answer)).strip().lower() not in ("y", "yes"):
        raise QuarterdeckError("nothing was sent")


async def _report_fates(
    session: Session, fleet: Fleet, routes: Routes, confirm: bool, results: Results
) -> None:
    """Send what is queued, and print and judge each fate as it is known."""
    given = list(fleet.model.book.orders)
    links = [client.link for client in (routes.port, routes.chat) if client]

    def is_over(each: Order) -> bool:
        return working.done() or _is_settled(each, session.journal.now(), confirm)

    async with running(fleet.run(routes)) as working:
        for each in given:
            await poll_until(partial(is_over, each))
            _print_fate(session, each, confirm)
            bot = fleet.model.find(each.bot) or Bot(each.bot)
            results.add(Case(bot.given_name, _verdict(each, bot, confirm), each.reason))
        error = working.exception() if working.done() else None
    if error and not isinstance(error, LinkError):
        raise error
    fates = {each.fate for each in given}
    lost = [link.reason for link in links if link.closed] + fleet.order_queue.losses
    if lost and (confirm or results.status):
        raise LinkError(lost[0])
    if "unknown" in fates:
        raise LinkError("the server's reply to the order is in no known form")


def _verdict(given: Order, bot: Bot, confirm: bool) -> Verdict:
    """An effect counts only with `confirm`, and only where a query can show it."""
    match given.fate:
        case "confirmed":
            return "passed"
        case "unconfirmable" if given.needless:
            return "passed"
        case "delivered" | "unconfirmable" if not confirm:
            return "passed"
        case "unconfirmable" if fates.was_seen(given, bot):
            return "passed"
        case "no-effect" | "failed":
            return "failure"
        case "unknown":
            return "error"
    return "skipped"


def _is_settled(given: Order, now: float, confirm: bool) -> bool:
    if given.fate == "delivered":
        return not confirm or now - given.t > CONFIRM_SECONDS
    listening = confirm and given.by_chat and now - given.t < ANSWER_SECONDS
    return not given.under_way and not listening


def _print_fate(session: Session, given: Order, confirm: bool = False) -> None:
    fate, reason, sent = given.fate, given.reason, given.sent or given.text
    if given.needless:
        sent = ""
    elif not confirm and fate in ("confirmed", "unconfirmable"):
        fate, reason = "delivered", ""
    elif confirm and fate == "delivered":
        fate, reason = "unconfirmable", reason or "there was no time to look"
    result = {"bot": given.bot, "sent": sent, "fate": fate, "reason": reason}
    why = f" ({reason})" if reason else ""
    lines = [
        f"{given.bot}: {sent or given.text} -> {fate}{why}",
        *(f"  > {line}" for line in given.answers),
    ]
    session.emit(result | {"answers": given.answers}, "\n".join(map(safe, lines)))
