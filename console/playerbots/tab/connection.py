"""Keeps SOAP and chat open beside the port. A route that fails takes nothing else down."""

import asyncio

from console.errors import LinkError
from console.playerbots.access import Access, Login, RouteRefused
from console.playerbots.fleet.runner import Fleet
from console.playerbots.model import Model
from console.playerbots.routes import OPENING, Routes
from console.playerbots.sandbox import characters
from console.playerbots.soap.listing import Listing
from console.shell.system_pane import SystemHost
from console.wire.waiter import backoff
from widgets.fields import Field

RETRY_SECONDS = (2, 5, 15, 60)


class RouteKeeper:
    def __init__(self, host: SystemHost[Model], fleet: Fleet) -> None:
        self._host, self._fleet = host, fleet
        self.listing: Listing | None = None
        self._given_password = host.shared.settings.password
        self._logins: dict[Access, Login] = {}
        self._listed_server = ""

    def forget_refusals(self) -> None:
        """The person wants to connect again, so ask for any password that did not work."""
        for access, login in list(self._logins.items()):
            if login.refused:
                del self._logins[access]
                if login.password == self._given_password:
                    self._given_password = ""

    async def keep_routes(self, routes: Routes) -> None:
        """Run until cancelled, or until no route is left to try."""
        access = routes.access
        for route in ("soap", "chat"):
            routes.note_route(route, OPENING)
        if not (access.soap or access.realm):
            return
        try:
            listing = await self._listing_for(access)
            login, soap_tried = await self._login_for(access), asyncio.Event()
            async with asyncio.TaskGroup() as group:
                if access.soap:
                    group.create_task(self._keep_soap(routes, login, listing, soap_tried))
                    # One wrong password is then refused once, and not by both.
                    await soap_tried.wait()
                if access.realm:
                    group.create_task(self._keep_chat(routes, login))
        finally:
            for route in ("soap", "chat"):
                await routes.close(route, self._fleet.model.record.routes.get(route) or OPENING)

    async def _listing_for(self, access: Access) -> Listing:
        fleet = self._fleet
        if not self.listing or self._listed_server != fleet.server:
            self.listing = Listing(fleet.model, fleet.notes, access.bot_accounts)
            self.listing.cached, self._listed_server = bool(self._host.target), fleet.server
            if access.soap and self.listing.cached:
                await self.listing.load(fleet.server)
        return self.listing

    async def _login_for(self, access: Access) -> Login:
        if not self._host.target:
            return Login(characters.ACCOUNT, characters.PASSWORD)
        if access not in self._logins:
            if access.warning:
                self._host.show_notice(access.warning, "warn")
            password = self._given_password or await self._ask_password(access)
            refused = "" if password else "no password was given"
            self._logins[access] = Login(access.account, password, refused)
        return self._logins[access]

    async def _ask_password(self, access: Access) -> str:
        intro = "It is never saved. QUARTERDECK_PASSWORD can give it instead."
        if access.realm:
            intro = f"Logging in ends any other login of this account. {intro}"
        if access.warning:
            intro += f" {access.warning}."
        field = Field("password", "Password", secret=True)
        values = await self._host.form(f"Log in as {access.account}", [field], intro)
        return values["password"] if values else ""

    async def _keep_soap(
        self, routes: Routes, login: Login, listing: Listing, tried: asyncio.Event
    ) -> None:
        waits = backoff(RETRY_SECONDS)
        while True:
            try:
                soap = await routes.open_soap(login)
                waits = backoff(RETRY_SECONDS)
                tried.set()
                await listing.keep_fresh(soap, self._fleet.server, self._fleet.poller.on_screen)
            except LinkError as error:
                tried.set()
                await routes.close("soap", str(error))
                if isinstance(error, RouteRefused):
                    return
            await asyncio.sleep(next(waits))

    async def _keep_chat(self, routes: Routes, login: Login) -> None:
        """Once dropped it stays out: to log in again unasked would end somebody else's login."""
        for seconds in RETRY_SECONDS:
            try:
                chat = await routes.open_chat(login)
            except LinkError as error:
                await routes.close("chat", str(error))
                if isinstance(error, RouteRefused):
                    return
                await asyncio.sleep(seconds)
            else:
                self._fleet.poller.wake()
                await routes.close("chat", await chat.link.wait_closed())
                return
