"""A listening relay between somebody's client and their server."""

import asyncio
from collections.abc import Sequence
from ssl import SSLContext
from typing import Any

from console.errors import LinkError, UsageError
from console.processes.sandbox import listening
from console.tap.faults import InjectedFault
from console.tap.framing import Framing, Lines
from console.tap.relay import End, HoldRule, Relay, Shaper
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.lines import MAX_LINE
from console.wire.link import Link, OnFrame
from console.wire.tcp import os_error_text


class Tap:
    """A tap of a line protocol. Each client's connection is a link, on which it sends `tx`."""

    max_line = MAX_LINE

    def __init__(self, journal: Journal, system: str, target: Address, timeout: float) -> None:
        self.journal, self.system, self.target, self.timeout = journal, system, target, timeout
        self.target_name = str(target)
        self.address = Address("", 0)
        self.rule: HoldRule | None = None
        self.faults: Sequence[InjectedFault] = ()
        self.shape: Shaper | None = None
        """A line becomes a frame when its last piece has been passed on."""
        self.on_frame: OnFrame | None = None
        self.relays: dict[str, Relay] = {}
        self._tls: SSLContext | None = None

    async def listen(self, address: Address) -> Address:
        with listening(*address):
            self._server = await asyncio.get_running_loop().create_server(
                lambda: Relay(self, Link(self.journal, self.system, "tap")).client, *address
            )
        bound = self.address = Address(address.host, self._server.sockets[0].getsockname()[1])
        if bound.port == self.target.port and self.target.host in (bound.host, "localhost"):
            self.close()
            raise UsageError(f"the tap would connect to itself at {bound}: use two different ports")
        return bound

    def framings(self, relay: Relay) -> tuple[Framing, Framing]:
        """For what the client sends, and for what the server does."""
        return (
            Lines(relay.link, "tx", relay.client, self.max_line),
            Lines(relay.link, "rx", relay.server, self.max_line),
        )

    def facts(self) -> dict[str, Any]:
        """For each link's `connected` note."""
        return {}

    async def dial(self, end: End) -> None:
        """Connect a relay's far end, or raise `LinkError`."""
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self.timeout):
                await loop.create_connection(lambda: end, *self.target, ssl=self._tls)
        except OSError as error:
            why = "no answer" if isinstance(error, TimeoutError) else self._explain(error)
            raise LinkError(f"cannot connect to {self.target_name}: {why}") from None

    def stop_listening(self) -> None:
        self._server.close()

    def close(self) -> None:
        self.stop_listening()
        for relay in list(self.relays.values()):
            relay.abort()

    async def wait_closed(self) -> None:
        """Wait for the end of anything that the tap has started."""

    def held(self) -> list[str]:
        return [name for name, relay in self.relays.items() if relay.held]

    def hold_when(self, rule: HoldRule | None) -> None:
        self.rule = rule
        for name in [] if rule else self.held():
            self.release(name)

    def step(self, link: str) -> None:
        self.relays[link].pump(step=True)

    def release(self, link: str) -> None:
        self.relays[link].release()

    def _explain(self, error: OSError) -> str:
        return os_error_text(error)
