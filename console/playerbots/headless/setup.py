"""What the headless commands share: the chosen bots, the password, and opening the routes."""

import argparse
import getpass
import signal
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path

from console import storage
from console.errors import UsageError
from console.headless.results import Results
from console.headless.session import Session
from console.platforms import native
from console.playerbots import protocol
from console.playerbots.access import Access, Login
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.roster import Roster, clean_name, names_in, roster_store
from console.playerbots.fleet.runner import Fleet
from console.playerbots.model import Model
from console.playerbots.options import DEFAULT_PORT, OPTIONS
from console.playerbots.routes import Routes
from console.playerbots.soap.listing import RELIST_SECONDS, Listing
from console.wire.address import parse_address
from console.wire.frame import Frame
from console.wire.link import Link

# For more bots than this, listing the accounts takes fewer commands than asking about each.
MOST_ASKED_SINGLY = 100


@dataclass(frozen=True)
class Flags:
    """What a command was told. A flag that the command lacks has its default."""

    address: str
    timeout: float
    access: Access
    read_only: bool
    password: str = field(default="", repr=False)
    master: str = ""
    bot: Sequence[str] = ()
    group: Sequence[str] = ()
    bots_from: Path | None = None
    poll_budget: int = 1
    confirm: bool = False
    yes: bool = False
    problems: bool = False
    watch: float = 0

    @classmethod
    def read(cls, args: argparse.Namespace, *, routes: bool = True) -> "Flags":
        """Raises `UsageError` for a route that cannot work, unless `routes` are not used."""
        given = vars(args)
        options = {each.name: given.get(f"option:{each.name}") or each.default for each in OPTIONS}
        plain = {each.name: given[each.name] for each in fields(cls) if each.name in given}
        access = Access.read(options) if routes else Access()
        plain.update(access=access, read_only=options["read-only"])
        return cls(**plain)


def replan(results: Results, fleet: Fleet, each: int = 1) -> None:
    """Plan `each` cases for every bot. The server may have listed more, or shown two to be one."""
    planned = Counter(results.not_reached)
    wanted = Counter({bot.given_name: each for bot in fleet.model.bots.values()})
    for name in (planned - wanted).elements():
        results.leave_out(name, "another name of the same bot")
    results.plan((wanted - planned).elements())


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


async def read_login(flags: Flags, session: Session, access: Access) -> Login:
    if not (access.soap or access.realm):
        return Login("")
    if access.warning:
        session.warn(access.warning)
    password = flags.password
    if not password and native.is_terminal(sys.stdin):
        password = await ask_person(
            session, lambda: getpass.getpass(f"Password of {access.account}: ")
        )
    if not password:
        raise UsageError(f"give the password of {access.account} in QUARTERDECK_PASSWORD")
    return Login(access.account, password)


def new_fleet(flags: Flags, session: Session, confirm: bool = True) -> Fleet:
    """A fleet with no bots yet, whose model follows the session's frames."""
    model = Model()

    def fold(frame: Frame) -> None:
        model.apply(frame)

    session.journal.subscribe(fold)
    notes = Link(session.journal, "playerbots", "roster")
    fleet = Fleet(model, notes, flags.poll_budget, confirm)
    fleet.server = str(parse_address(flags.address, DEFAULT_PORT))
    return fleet


def choose_bots(flags: Flags, fleet: Fleet) -> None:
    """Take the bots that the flags name, or else the whole saved roster. Nothing is saved."""
    server = fleet.server
    saved = roster_store(server).load()
    listed = [*names_in(storage.read_text(flags.bots_from))] if flags.bots_from else []
    names = [*flags.bot, *listed]
    # An empty file must not stand for the whole roster.
    if flags.bots_from and not (names or flags.group):
        raise UsageError(f"{flags.bots_from} names no bot")
    for group in flags.group:
        members = [m.name for m in saved.bots if group.casefold() in map(str.casefold, m.groups)]
        if not members:
            raise UsageError(f"the roster of {server} has no group {group!r}")
        names += members
    chosen = Roster(master=clean_name(flags.master) if flags.master else saved.master)
    chosen.prefix = saved.prefix
    chosen.add(names or (member.name for member in saved.bots))
    if not chosen.bots and not flags.access.soap:
        raise UsageError(f"no roster is saved for {server}; name bots with --bot, or give --soap")
    known = {member.name.casefold(): member for member in saved.bots}
    chosen.bots = [known.get(member.name.casefold(), member) for member in chosen.bots]
    if chosen.master:
        protocol.checked_name(chosen.master)
    fleet.use_roster(server, chosen, only=bool(names))


@asynccontextmanager
async def open_routes(
    flags: Flags, session: Session, fleet: Fleet, access: Access
) -> AsyncIterator[Routes]:
    """Open the port and each route of `access`, and join the fleet's names to their GUIDs."""
    login = await read_login(flags, session, access)
    routes = Routes(fleet.model, fleet.notes, access, flags.timeout, flags.read_only)
    async with AsyncExitStack() as stack:
        port = PlayerbotsClient(flags.address, timeout=flags.timeout, journal=session.journal)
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
    if model.record.fills_itself:
        # The whole fleet is meant, and a cached listing may lack some of it.
        await listing.list_all(routes.soap, fleet.server)
    elif len(model.bots) > MOST_ASKED_SINGLY:
        await listing.load(fleet.server)
        if abs(time.time() - listing.listed) > RELIST_SECONDS:
            await listing.list_all(routes.soap, fleet.server)
    for bot in list(listing.unidentified(model.bots)):
        if not bot.character:
            await listing.identify(routes.soap, bot)
