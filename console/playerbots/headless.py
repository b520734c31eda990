"""`playerbots send`, `list`, `order` and `remedy`."""

import argparse
import asyncio
import sys
from contextlib import aclosing

import msgspec

from console.errors import LinkError, QuarterdeckError, UsageError
from console.headless.session import Session
from console.platforms import native
from console.playerbots import orders, protocol
from console.playerbots.access import NO_SOAP
from console.playerbots.bot import Order
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet import Fleet
from console.playerbots.headless_fleet import (
    ask_person,
    choose_bots,
    is_read_only,
    new_fleet,
    open_routes,
    read_access,
    read_login,
)
from console.playerbots.replies import Refusal
from console.playerbots.routes import Routes
from console.playerbots.soap.listing import NO_ACCOUNTS, Listing
from console.playerbots.soap.protocol import remedy_line
from widgets.safe import safe

CONFIRM_SECONDS = 10
# A bot answers on its next AI tick, and a long answer comes in several lines.
ANSWER_SECONDS = 1


async def send(args: argparse.Namespace, session: Session) -> int:
    for request in args.requests:
        protocol.encode(request)
        if request.startswith("cmd,"):
            _require_orders_allowed(args)
    status = 0
    async with PlayerbotsClient(
        args.address, timeout=args.timeout, journal=session.journal
    ) as client:
        for request in args.requests:
            reply = await client.request(request)
            value = reply.value
            result = {"request": request, "reply": reply.text, "value": msgspec.to_builtins(value)}
            session.emit(result, reply.text)
            status |= isinstance(value, Refusal)
    return status


async def list_bots(args: argparse.Namespace, session: Session) -> int:
    access, fleet = read_access(args)._replace(realm=None), new_fleet(args, session)
    if not access.soap:
        raise UsageError(f"only SOAP can list the bots; {NO_SOAP}")
    login = await read_login(args, session, access)
    soap = await Routes(fleet.model, fleet.notes, access, args.timeout).open_soap(login)
    listing = Listing(fleet.model, fleet.notes, access.bot_accounts)
    async with aclosing(soap):
        found = await listing.list_all(soap, fleet.server)
    if not found:
        raise QuarterdeckError(NO_ACCOUNTS)
    session.emit(None, f"{'BOT':<13}{'GUID':>8}  {'CLASS':<14}{'LEVEL':>5}  ONLINE")
    for name, guid, bot_class, level, online, *_ in map(msgspec.structs.astuple, found):
        state = {True: "yes", False: "no", None: "?"}[online]
        session.emit(
            {"bot": name, "guid": guid, "class": bot_class, "level": level, "online": online},
            f"{name:<13}{guid:>8}  {bot_class or '?':<14}{level or '?':>5}  {state}",
        )
        await session.keep_pace()
    return 0


async def order(args: argparse.Namespace, session: Session) -> int:
    fleet, access = _ordered_fleet(args, session), read_access(args)
    orders.prepare(args.order)
    wipes = orders.wipes(args.order)
    if not (fleet.model.master or access.realm):
        raise UsageError("name the master with --master, or order by chat with --realm")
    await _warn_and_ask(args, session, fleet, by_chat=bool(access.realm))
    async with open_routes(args, session, fleet, access) as routes:
        bots = list(fleet.model.bots.values())
        if why := routes.why_not():
            for bot in bots:
                _print_fate(session, Order(bot.given_name, "", 0, "failed", why))
            return 1
        if wipes:
            await fleet.ask_all(routes, [("action", bot) for bot in bots])
        fleet.order_queue.queue(routes, bots, args.order)
        return await _report_fates(session, fleet, routes, args.confirm)


async def remedy(args: argparse.Namespace, session: Session) -> int:
    fleet, access = _ordered_fleet(args, session), read_access(args)
    text = f"{args.remedy} {args.place}".strip()
    for bot in fleet.model.bots.values():
        # A GUID gets its name from the server, before anything is sent.
        remedy_line(text, bot.name if bot.named else "Name")
    if not access.soap:
        raise UsageError(f"a remedy needs SOAP; {NO_SOAP}")
    # Chat is only for reading the bots that the port does not know.
    access = access if args.confirm else access._replace(realm=None)
    async with open_routes(args, session, fleet, access) as routes:
        assert routes.soap
        if args.place:
            listing = Listing(fleet.model, fleet.notes, access.bot_accounts)
            text = f"teleport {await listing.exact_place(routes.soap, args.place)}"
        bots = list(fleet.model.bots.values())
        for bot in bots:
            if not bot.character:
                why = "the server has no character of that name or GUID"
                _print_fate(session, Order(bot.given_name, "", 0, "failed", why))
        known = [bot for bot in bots if bot.character]
        fleet.order_queue.queue(routes, known, text, gm=True)
        return await _report_fates(session, fleet, routes, args.confirm) or int(known != bots)


def _require_orders_allowed(args: argparse.Namespace) -> None:
    if is_read_only(args):
        raise UsageError("--read-only forbids all orders")


def _ordered_fleet(args: argparse.Namespace, session: Session) -> Fleet:
    _require_orders_allowed(args)
    if not (args.bot or args.group or args.bots_from):
        raise UsageError("name the bots with --bot, --group or --bots-from")
    fleet = new_fleet(args, session, args.confirm)
    choose_bots(args, fleet)
    return fleet


async def _warn_and_ask(
    args: argparse.Namespace, session: Session, fleet: Fleet, by_chat: bool
) -> None:
    names = [bot.name for bot in fleet.model.bots.values()]
    if unknown := orders.unknown_parts(args.order):
        hint = f"; did you mean {fixed!r}?" if (fixed := orders.corrected(args.order)) else ""
        session.warn(f"{unknown[0]!r} is not a known order{hint}")
    if not by_chat and (query := orders.shown_by(args.order)):
        session.warn(f"the bot answers that in the game's chat; `send` can ask {query},{names[0]}")
    if len(names) > 1 and orders.changes_strategies(args.order):
        session.warn(orders.STRATEGIES_LAST)
    dangers = orders.dangers(args.order)
    if not dangers or args.yes:
        return
    what = f"{args.order!r} to {', '.join(names)} is destructive ({'; '.join(dangers)})"
    if not native.is_terminal(sys.stdin):
        raise UsageError(f"{what}; add --yes to send it")

    def read_answer() -> str:
        print(safe(f"{what}. Send it? [y/N] "), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline()

    if (await ask_person(session, read_answer)).strip().lower() not in ("y", "yes"):
        raise QuarterdeckError("nothing was sent")


async def _report_fates(session: Session, fleet: Fleet, routes: Routes, confirm: bool) -> int:
    """Send what is queued, print each fate as it is known, and return the exit status."""
    given = list(fleet.model.orders)
    links = [client.link for client in (routes.port, routes.chat) if client]
    working = asyncio.create_task(fleet.run(routes))
    try:
        for each in given:
            while not working.done() and not _is_settled(each, session.journal.now(), confirm):
                await asyncio.wait([working], timeout=0.02)
            _print_fate(session, each, confirm)
    finally:
        working.cancel()
        (error,) = await asyncio.gather(working, return_exceptions=True)
    if isinstance(error, Exception) and not isinstance(error, LinkError):
        raise error
    fates = {each.fate for each in given}
    lost = [link.reason for link in links if link.closed] + fleet.order_queue.losses
    if lost and (confirm or fates & {"unknown", "failed"}):
        raise LinkError(lost[0])
    if "unknown" in fates:
        raise LinkError("the server's reply to the order is in no known form")
    return int(bool(fates & {"no-effect", "failed"}))


def _is_settled(given: Order, now: float, confirm: bool) -> bool:
    if given.fate == "delivered":
        return not confirm or now - given.t > CONFIRM_SECONDS
    listening = confirm and given.by_chat and now - given.t < ANSWER_SECONDS
    return not given.under_way and not listening


def _print_fate(session: Session, given: Order, confirm: bool = False) -> None:
    fate, reason, sent = given.fate, given.reason, given.sent or given.text
    if not confirm and fate in ("confirmed", "unconfirmable"):
        fate, reason = "delivered", ""
    elif confirm and fate == "delivered":
        fate, reason = "unconfirmable", reason or "there was no time to look"
    result = {"bot": given.bot, "sent": sent, "fate": fate, "reason": reason}
    why = f" ({reason})" if reason else ""
    lines = [f"{given.bot}: {sent} -> {fate}{why}", *(f"  > {line}" for line in given.answers)]
    session.emit(result | {"answers": given.answers}, "\n".join(map(safe, lines)))
