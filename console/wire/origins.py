"""Keeps foreign web pages away from an HTTP server that has no login.

A browser lets any page send requests to loopback, and names the page in `Origin`. A page can also
point its own host name at loopback, and then that name is in `Host`.
"""

import ipaddress
import json
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any
from urllib.parse import urlsplit

from console.errors import UsageError

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

ANY = "*"
_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def _origin(text: str) -> tuple[str, str, int]:
    """An origin's scheme, host and port; empty ones if it has none, as with `null`."""
    try:
        parts = urlsplit(text.strip())
        return parts.scheme, parts.hostname or "", parts.port or _PORTS.get(parts.scheme, 0)
    except ValueError:
        return "", "", 0


class OriginGuard:
    """The check for an `owner`, a server or a tap, that listens on `host`.

    Pages served from loopback pass, as do the `allowed` origins (`*` is all). While it listens on
    loopback, `Host` must name loopback or the host of an allowed origin.
    """

    def __init__(self, host: str, allowed: Iterable[str] = (), owner: str = "server") -> None:
        self._remedy = f"the {owner}'s --allow-origin can allow it"
        wanted = set(allowed)
        self._open, self._on_loopback = ANY in wanted, is_loopback(host)
        for text in wanted - {ANY}:
            if not all(_origin(text)[:2]):
                raise UsageError(
                    f"{text!r} is not an origin; write https://host or http://host:port"
                )
        self._origins = set(map(_origin, wanted - {ANY}))

    def refusal(self, origin: str | None, host: str | None) -> str:
        """Why a request with these headers is refused; "" if it is not."""
        if self._open:
            return ""
        if origin is not None:
            page = _origin(origin)
            if not (page in self._origins or is_loopback(page[1])):
                return f"This Origin is not allowed; {self._remedy}"
        if host is not None and self._on_loopback:
            name = _origin(f"http://{host}")[1]
            if not (is_loopback(name) or any(name == each[1] for each in self._origins)):
                return f"This Host is not allowed; {self._remedy}"
        return ""

    def around(self, app: App) -> App:
        """An ASGI application that answers 403 to what is refused, and is `app` to the rest."""

        async def guarded(scope: Message, receive: Receive, send: Send) -> None:
            headers = {name: value.decode("latin-1") for name, value in scope.get("headers", ())}
            why = self.refusal(headers.get(b"origin"), headers.get(b"host"))
            if not why:
                await app(scope, receive, send)
            elif scope["type"] == "websocket":
                await send({"type": "websocket.close"})
            else:
                kind = [(b"content-type", b"application/json")]
                await send({"type": "http.response.start", "status": 403, "headers": kind})
                body = json.dumps({"detail": why}).encode()
                await send({"type": "http.response.body", "body": body})

        return guarded
