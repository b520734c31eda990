"""Connections that come and go beside a scene's players, and that the server must put up with."""

import asyncio
from typing import cast

from console.errors import LinkError
from console.zappy.check.context import CheckContext
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Fail
from console.zappy.rules import SPECTATOR_TEAM


class Visitors:
    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._viewer: asyncio.StreamWriter | None = None
        self._nameless: RawClient | None = None

    async def watch(self) -> str:
        context = self._context
        try:
            async with asyncio.timeout(context.timeout):
                reader, self._viewer = await asyncio.open_connection(*context.address)
                await reader.readline()
        except (OSError, ValueError):
            raise LinkError("a second viewer was not greeted") from None
        cast(asyncio.Transport, self._viewer.transport).pause_reading()
        self._viewer.write(f"{SPECTATOR_TEAM}\n".encode())
        return "a second viewer connects, and reads nothing"

    def close_viewer(self) -> str:
        if self._viewer:
            self._viewer.transport.abort()
        return "the second viewer closes" if self._viewer else ""

    async def linger(self) -> str:
        self._nameless = client = RawClient(self._context, "X", "")
        await client.be_greeted()
        return "X connects, and names no team"

    def wrong_for_nameless(self) -> Fail | None:
        lines = [*self._nameless.notices, *self._nameless.replies] if self._nameless else []
        expected = "nothing for a connection that has named no team"
        return Fail(expected, repr(lines[0].text[:40])) if lines else None

    def close(self) -> None:
        self.close_viewer()
        if self._nameless:
            self._nameless.close()
