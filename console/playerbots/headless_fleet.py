"""What the headless commands share: the chosen bots, the password, and opening the routes."""

import argparse
import getpass
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from console import storage
from console.errors import UsageError
from console.headless.session import Session
from console.platforms import native
from console.playerbots import protocol
from console.playerbots.access import Access, Login
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet import Fleet
from console.playerbots.model import Model
from console.playerbots.options import DEFAULT_PORT, ROUTE_OPTIONS
from console.playerbots.roster import Roster, clean_name, names_in, roster_store
from console.playerbots.routes import Routes
from console.playerbots.soap.listing import RELIST_SECONDS, Listing
from console.wire.address import parse_address
from console.wire.frame import Frame
from console.wire.link import Link

# For more bots than this, listing the accounts takes fewer commands than asking about each.
MOST_ASKED_SINGLY = 100


def read_access(args: argparse.Namespace) -> Access:
    given = {each.name: getattr(args, f"option:{each.name}", None) for each in ROUTE_OPTIONS}
    return Access.read({each.name: given[each.name] or each.default for each in ROUTE_OPTIONS})


def is_read_only(args: argparse.Namespace) -> bool:
    return bool(getattr(args, "option:read-only", False))


async def ask_person(session: Session, read: Callable[[], str]) -> str:
    """Read from the terminal. Nothing else runs meanwhile, so ctrl+c must end the wait itself."""
    await session.drain()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return read()
    except EOFError:
        return ""
    finally:
        signal.signal(signal.SIGINT, handler)


async def read_login(args: argparse.Namespace, session: Session, access: Access) -> Login:
    if not (access.soap or access.realm):
        return Login("")
    if access.warning:
        session.warn(access.warning)
    password = args.password
    if not password and native.is_terminal(sys.stdin):
        password = await ask_person(
            session, lambda: getpass.getpass(f"Password of {access.account}: ")
        )
    if not password:
        raise UsageError(f"give the password of {access.account} in QUARTERDECK_PASSWORD")
    return Login(access.account, password)


def new_fleet(args: argparse.Namespace, session: Session, confirm: bool = True) -> Fleet:
    """A fleet with no bots yet, whose model follows the session's frames."""
    model = Model()

    def fold(frame: Frame) -> None:
        model.apply(frame)

    session.journal.subscribe(fold)
    notes = Link(session.journal, "playerbots", "roster")
    fleet = Fleet(model, notes, getattr(args, "poll_budget", 1), confirm)
    fleet.server = str(parse_address(args.address, DEFAULT_PORT))
    return fleet


def choose_bots(args: argparse.Namespace, fleet: Fleet) -> None:
    """Take the bots that the flags name, or else the whole saved roster. Nothing is saved."""
    server = fleet.server
    saved = roster_store(server).load()
    names = [*args.bot, *(names_in(storage.read_text(args.bots_from)) if args.bots_from else ())]
    for group in args.group:
        members = [m.name for m in saved.bots if group.casefold() in map(str.casefold, m.groups)]
        if not members:
            raise UsageError(f"the roster of {server} has no group {group!r}")
        names += members
    chosen = Roster(master=clean_name(args.master) if args.master else saved.master)
    chosen.prefix = saved.prefix
    chosen.add(names or (member.name for member in saved.bots))
    if not chosen.bots and not read_access(args).soap:
        raise UsageError(f"no roster is saved for {server}; name bots with --bot, or give --soap")
    known = {member.name.casefold(): member for member in saved.bots}
    chosen.bots = [known.get(member.name.casefold(), member) for member in chosen.bots]
    if chosen.master:
        protocol.checked_name(chosen.master)
    fleet.use_roster(server, chosen, only=bool(names))


@asynccontextmanager
async def open_routes(
    args: argparse.Namespace, session: Session, fleet: Fleet, access: Access
) -> AsyncIterator[Routes]:
    """Open the port and each route of `access`, and join the fleet's names to their GUIDs."""
    login = await read_login(args, session, access)
    routes = Routes(fleet.model, fleet.notes, access, args.timeout, is_read_only(args))
    async with AsyncExitStack() as stack:
        port = PlayerbotsClient(args.address, timeout=args.timeout, journal=session.journal)
        routes.port = await stack.enter_async_context(port)
        await fleet.greet(port)
        if access.soap:
            stack.push_async_callback((await routes.open_soap(login)).aclose)
            await _identify(fleet, routes)
        if access.realm:
            stack.callback((await routes.open_chat(login)).close)
        yield routes


async def _identify(fleet: Fleet, routes: Routes) -> None:
    assert routes.soap
    model, listing = fleet.model, Listing(fleet.model, fleet.notes, routes.access.bot_accounts)
    if model.fills_itself or len(model.bots) > MOST_ASKED_SINGLY:
        await listing.load(fleet.server)
        if abs(time.time() - listing.listed) > RELIST_SECONDS:
            await listing.list_all(routes.soap, fleet.server)
    for bot in list(listing.unidentified(model.bots)):
        if not bot.character:
            await listing.identify(routes.soap, bot)
