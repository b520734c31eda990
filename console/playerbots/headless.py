"""`playerbots send`, `status` and `order`."""

import argparse
import asyncio
import sys
from collections.abc import Iterable

import msgspec

from console import storage
from console.errors import LinkError, QuarterdeckError, UsageError
from console.headless import Session
from console.playerbots import orders, problems, protocol
from console.playerbots.bot import Bot, Order
from console.playerbots.client import DEFAULT_PORT, PlayerbotsClient
from console.playerbots.fleet import Fleet
from console.playerbots.model import Model
from console.playerbots.poller import suspicions
from console.playerbots.replies import Action, Refusal, Target
from console.playerbots.roster import Roster, names_in, roster_store
from console.wire.address import parse_address
from console.wire.frame import Frame
from console.wire.link import Link
from widgets.safe import safe

CONFIRM_SECONDS = 10
STATUS_QUERIES = ("hp", "state", "strategy", "position", "target", "action", "who", "stats")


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


async def status(args: argparse.Namespace, session: Session) -> int:
    fleet = _fleet(args, session)
    bots = list(fleet.model.bots.values())
    async with PlayerbotsClient(
        args.address, timeout=args.timeout, journal=session.journal
    ) as client:
        await fleet.greet(client)
        if fleet.model.stock:
            session.warn("this is a stock server: it knows bots only by GUID")
        for bot in bots:
            await _ask(client, fleet, bot, STATUS_QUERIES)
        if args.problems:
            await _look_again(client, fleet, bots)
    shown = [bot for bot in bots if bot.problems or not args.problems]
    if shown:
        session.emit(None, f"{'BOT':<13}{'HP':>4}  {'STATE':<12}{'TARGET':<20}{'ZONE':<20}PROBLEMS")
    else:
        session.emit(None, f"no problems in {len(bots)} bots")
    for bot in shown:
        _print_bot(session, bot)
        await session.keep_pace()
    return int(args.problems and bool(shown))


async def order(args: argparse.Namespace, session: Session) -> int:
    _require_orders_allowed(args)
    if not (args.bot or args.group or args.bots_from):
        raise UsageError("name the bots with --bot, --group or --bots-from")
    orders.prepare(args.order)
    fleet = _fleet(args, session, args.confirm)
    if not fleet.model.master:
        raise UsageError("name the master with --master")
    bots = list(fleet.model.bots.values())
    names = [bot.name for bot in bots]
    await _warn_and_ask(args, session, names)
    async with PlayerbotsClient(
        args.address, timeout=args.timeout, journal=session.journal
    ) as client:
        await fleet.greet(client)
        if fleet.model.stock:
            for name in names:
                _print_fate(session, Order(name, "", 0, "failed", "a stock server takes no orders"))
            return 1
        if "wipe" in args.order:
            for bot in bots:
                await _ask(client, fleet, bot, ["action"])
        fleet.order_queue.queue(names, args.order)
        given = list(fleet.model.orders)
        working = asyncio.create_task(fleet.run(client))
        try:
            for each in given:
                await _wait_for_fate(each, client, working, args.confirm)
                _print_fate(session, each, args.confirm)
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        fates = {each.fate for each in given}
        if client.link.closed and (args.confirm or fates & {"unknown", "failed"}):
            raise LinkError(client.link.reason)
    if "unknown" in fates:
        raise LinkError("the server's reply to the order is in no known form")
    return int(bool(fates & {"no-effect", "failed"}))


def _require_orders_allowed(args: argparse.Namespace) -> None:
    if getattr(args, "option:read-only", False):
        raise UsageError("--read-only forbids all orders")


def _fleet(args: argparse.Namespace, session: Session, confirm: bool = True) -> Fleet:
    """The bots named by the flags, or else the whole saved roster. Nothing is saved."""
    server = str(parse_address(args.address, DEFAULT_PORT))
    saved = roster_store(server).load()
    names = [*args.bot, *(names_in(storage.read_text(args.bots_from)) if args.bots_from else ())]
    for group in args.group:
        members = [m.name for m in saved.bots if group.casefold() in map(str.casefold, m.groups)]
        if not members:
            raise UsageError(f"the roster of {server} has no group {group!r}")
        names += members
    chosen = Roster(master=args.master or saved.master, prefix=saved.prefix)
    chosen.add(names or (member.name for member in saved.bots))
    if not chosen.bots:
        raise UsageError(f"no roster is saved for {server}; name bots with --bot")
    known = {member.name.casefold(): member for member in saved.bots}
    chosen.bots = [known.get(member.name.casefold(), member) for member in chosen.bots]
    if chosen.master:
        protocol.checked_name(chosen.master)
    model = Model()

    def fold(frame: Frame) -> None:
        model.apply(frame)

    session.journal.subscribe(fold)
    fleet = Fleet(model, Link(session.journal, "playerbots", "roster"), args.poll_budget, confirm)
    fleet.use_roster(server, chosen)
    return fleet


async def _ask(client: PlayerbotsClient, fleet: Fleet, bot: Bot, queries: Iterable[str]) -> None:
    known = protocol.STOCK_QUERIES if fleet.model.stock else protocol.QUERIES
    lines = [protocol.query_line(query, bot.name) for query in queries if query in known]
    if lines:
        await asyncio.gather(client.submit(lines), asyncio.sleep(len(lines) / fleet.poller.budget))


async def _look_again(client: PlayerbotsClient, fleet: Fleet, bots: list[Bot]) -> None:
    """Being stuck, or offline for more than a moment, takes two looks to see."""
    for bot in bots:
        first_look = bot.missing[0] if bot.missing else bot.read_at("position")
        await asyncio.sleep(first_look + problems.STUCK_SECONDS + 0.05 - client.link.journal.now())
        await _ask(client, fleet, bot, ("hp", "state", "position", "action"))
        await _ask(client, fleet, bot, [query for query in suspicions(bot) if query != "strategy"])


def _print_bot(session: Session, bot: Bot) -> None:
    target, action = bot.read("target", Target), bot.read("action", Action)
    result = {
        "bot": bot.name,
        "hp": bot.hp,
        "state": bot.state or None,
        "target": target.target if target else None,
        "zone": bot.zone or None,
        "action": action.last_ok if action else None,
        "role": bot.role or None,
        "groups": bot.groups,
        "problems": msgspec.to_builtins(bot.problems),
    }
    health = "" if bot.hp is None else f"{bot.hp}%"
    trouble = "; ".join(f"{problem.kind} ({problem.detail})" for problem in bot.problems)
    row = f"{bot.name:<12} {health:>4}  {bot.state:<12}{result['target'] or '':<19} {bot.zone:<19} "
    session.emit(result, safe(row + trouble).rstrip())


async def _warn_and_ask(args: argparse.Namespace, session: Session, names: list[str]) -> None:
    if unknown := orders.unknown_parts(args.order):
        hint = f"; did you mean {fixed!r}?" if (fixed := orders.corrected(args.order)) else ""
        session.warn(f"{unknown[0]!r} is not a known order{hint}")
    if query := orders.shown_by(args.order):
        session.warn(f"the bot answers that in the game's chat; `send` can ask {query},{names[0]}")
    dangers = orders.dangers(args.order)
    if not dangers or args.yes:
        return
    what = f"{args.order!r} to {', '.join(names)} is destructive ({'; '.join(dangers)})"
    if not sys.stdin.isatty():
        raise UsageError(f"{what}; add --yes to send it")
    await session.drain()
    print(safe(f"{what}. Send it? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise QuarterdeckError("nothing was sent")


async def _wait_for_fate(
    given: Order, client: PlayerbotsClient, working: "asyncio.Task[None]", confirm: bool
) -> None:
    while given.under_way:
        waited = client.link.journal.now() - given.t
        if given.fate == "delivered" and (not confirm or waited > CONFIRM_SECONDS):
            return
        await asyncio.wait([working], timeout=0.02)
        if working.done():
            return


def _print_fate(session: Session, given: Order, confirm: bool = False) -> None:
    fate, reason = given.fate, given.reason
    if not confirm and fate in ("confirmed", "unconfirmable"):
        fate, reason = "delivered", ""
    elif confirm and fate == "delivered":
        fate, reason = "unconfirmable", reason or "there was no time to look"
    result = {"bot": given.bot, "sent": given.text, "fate": fate, "reason": reason}
    why = f" ({reason})" if reason else ""
    session.emit(result, safe(f"{given.bot}: {given.text} -> {fate}{why}"))
