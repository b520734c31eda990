"""A client for the worldserver's SOAP console. It sends one command at a time."""

import asyncio
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote

from console.errors import LinkError, UsageError
from console.playerbots.access import Login, PasswordRefused, RouteRefused
from console.playerbots.soap import protocol
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.web import HttpLink


class Output(NamedTuple):
    """Whether a command succeeded, and what it printed."""

    ok: bool
    text: str


class SoapClient:
    def __init__(
        self, address: Address, login: Login, timeout: float, journal: Journal, read_only: bool
    ) -> None:
        self.address = address
        self._login, self._timeout, self._journal = login, timeout, journal
        self._read_only = read_only
        self._link: HttpLink | None = None
        self._turn = asyncio.Lock()

    async def run(self, line: str) -> Output:
        """Run one of the fixed commands, once. Raises `LinkError` if it gets no proper reply."""
        body, command = protocol.envelope(line), protocol.Command.parse(line)
        if self._read_only and command and command.kind in protocol.REMEDIES:
            raise UsageError("--read-only forbids all orders")
        async with self._turn:
            link = await self._open()
            reply = await link.request("POST", "/", body, protocol.CONTENT_TYPE)
            status, text = reply.meta["status"], protocol.output(reply.data)
            if status == HTTPStatus.UNAUTHORIZED:
                self._login.refused = (
                    f"SOAP refused the account or password of {self._login.account}"
                )
                raise PasswordRefused(self._login.refused)
        if status == HTTPStatus.FORBIDDEN:
            account = self._login.account
            raise RouteRefused(f"SOAP needs GM level 3: run `account set gmlevel {account} 3 -1`")
        if text is None or "not implemented" in text:
            raise LinkError(f"{self.address} is not AzerothCore's SOAP: it answered HTTP {status}")
        return Output(status == HTTPStatus.OK, text)

    async def aclose(self) -> None:
        if self._link:
            await self._link.close()

    async def _open(self) -> HttpLink:
        password = self._login.usable_password()
        if not self._link or self._link.closed or self._link.reason:
            self._link = HttpLink(self._journal, "playerbots", "soap")
            login = f"{quote(self._login.account, safe='')}:{quote(password, safe='')}"
            await self._link.open(f"http://{login}@{self.address}", self._timeout)
        return self._link
