"""`playerbots doctor`: which routes answer, and the setting for each that does not."""

import argparse
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing

from console.errors import LinkError
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session
from console.playerbots.access import RouteRefused
from console.playerbots.client import PlayerbotsClient
from console.playerbots.headless.setup import Flags, new_fleet, read_login
from console.playerbots.options import DEFAULT_PORT, REALM_PORT, SOAP_PORT
from console.playerbots.routes import Routes
from console.wire.address import Address, parse_address
from widgets.safe import safe

PORT_SETTING = f"AiPlayerbot.CommandServerPort = {DEFAULT_PORT} in playerbots.conf"
SOAP_SETTING = f"SOAP.Enabled = 1 and SOAP.Port = {SOAP_PORT} in worldserver.conf, and a restart"
CHAT_SETTING = f"RealmServerPort = {REALM_PORT} in authserver.conf, with both servers running"
LOGIN_SETTING = "an account with GM level 3 and a character, and its QUARTERDECK_PASSWORD"


async def doctor(args: argparse.Namespace, session: Session) -> int:
    with Results("playerbots doctor") as results:
        await _try_routes(Flags.read(args), session, results)
    return results.status


async def _try_routes(flags: Flags, session: Session, results: Results) -> None:
    access, fleet = flags.access, new_fleet(flags, session)
    addresses = {"port": flags.address, "soap": access.soap, "chat": access.realm}
    results.plan(route for route, named in addresses.items() if named)
    login = await read_login(flags, session, access)
    routes = Routes(fleet.model, fleet.notes, access, flags.timeout, read_only=True)
    address = parse_address(flags.address, DEFAULT_PORT)

    async def try_port() -> str:
        async with PlayerbotsClient(
            flags.address, timeout=flags.timeout, journal=session.journal
        ) as port:
            extended = await port.is_extended()
        return "an extended server: queries and orders" if extended else "stock: queries by GUID"

    async def try_soap() -> str:
        async with aclosing(await routes.open_soap(login)):
            info = fleet.model.record.info
        return f"{info.characters:,} in the world; names and remedies" if info else "it answers"

    async def try_chat() -> str:
        with closing(await routes.open_chat(login)) as chat:
            return f"{chat.character} logged in; orders and answers"

    async def check(route: str, attempt: Callable[[], Awaitable[str]], setting: str) -> None:
        try:
            ok, detail, setting = True, await attempt(), ""
        except LinkError as error:
            ok, detail = False, str(error)
            if isinstance(error, RouteRefused):
                setting = LOGIN_SETTING
        _print(session, route, ok, detail, setting)
        results.add(Case(route, "passed" if ok else "error", detail))

    await check("port", try_port, PORT_SETTING)
    soap_flags = f"--soap {Address(address.host, SOAP_PORT)} --account NAME"
    chat_flags = f"--realm {Address(address.host, REALM_PORT)} --account NAME --character NAME"
    for route, named, attempt, to_give, setting in (
        ("soap", access.soap, try_soap, soap_flags, SOAP_SETTING),
        ("chat", access.realm, try_chat, chat_flags, CHAT_SETTING),
    ):
        if not named:
            _print(session, route, None, f"not tried: give {to_give}", setting)
        elif login.refused:
            _print(session, route, None, "not tried: the password was refused", LOGIN_SETTING)
        else:
            await check(route, attempt, setting)


def _print(session: Session, route: str, ok: bool | None, detail: str, setting: str) -> None:
    mark = {True: "✓", False: "✗", None: "-"}[ok]
    needs = f"\n        needs {setting}" if setting else ""
    result = {"route": route, "ok": ok, "detail": detail, "setting": setting}
    session.emit(result, f"{mark} {route}  {safe(detail)}{needs}")
