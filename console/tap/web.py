"""A tap of an HTTP server and its WebSockets."""

import asyncio
import string
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from console.tap.framing import Framing
from console.tap.relay import Relay
from console.tap.server import Tap
from console.tap.web_framing import Replies, Requests, Talk
from console.wire.address import Address, parse_address
from console.wire.journal import Journal
from console.wire.origins import OriginGuard
from console.wire.queries import with_query
from console.wire.web import plainest_cause, split_secrets, tls_context


class WebTap(Tap):
    """A request passes with the server's own `Host`, once its origin has been checked."""

    def __init__(
        self, journal: Journal, system: str, url: str, timeout: float, origins: Iterable[str] = ()
    ) -> None:
        self._secure = url.startswith("https:")
        super().__init__(journal, system, parse_address(url, 443 if self._secure else 80), timeout)
        self.target_name, query, login = split_secrets(url)
        parts = urlsplit(self.target_name)
        self._base_path = quote(parts.path, "/%").encode()
        self._query = quote(with_query("", query)[1:], string.punctuation)
        self._headers = {name.encode(): value.encode() for name, value in login.items()}
        self._headers[b"Host"] = parts.netloc.encode("idna")
        self._origins = tuple(origins)

    async def listen(self, address: Address) -> Address:
        self._guard = OriginGuard(address.host, self._origins, owner="tap")
        self._tls = await asyncio.to_thread(tls_context) if self._secure else None
        return await super().listen(address)

    def framings(self, relay: Relay) -> tuple[Framing, Framing]:
        talk = Talk(
            relay.link,
            self._guard,
            relay.tell_client,
            lambda: self.rule or self.faults,
            self._base_path,
            self._query,
            self._headers,
        )
        return Requests(talk), Replies(talk)

    def _explain(self, error: OSError) -> str:
        return plainest_cause(error)
