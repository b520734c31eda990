"""Links over HTTP and WebSocket. A URL's credentials are sent to its server and never framed."""

import asyncio
import base64
import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.client import responses
from itertools import count
from typing import Any, NoReturn
from urllib.parse import unquote, urljoin, urlsplit

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import Close, CloseCode

from console.errors import LinkError, Timeout, UsageError
from console.platforms import native
from console.wire.address import without_credentials
from console.wire.frame import Frame, Party
from console.wire.headers import recorded
from console.wire.lines import SLICE_SECONDS, describe_size
from console.wire.link import Link
from console.wire.queries import mask_reply, mask_text, mask_url, with_query
from console.wire.safe_json import decode_json
from console.wire.tcp import os_error_text

MAX_BODY = 16 * 2**20
MAX_MESSAGE = 2**20
MAX_LOCATION = 300
# Common servers drop an idle connection after 5 s, and none must be reused just then.
KEEP_ALIVE_SECONDS = 3
CLOSE_SECONDS = 0.2
_ORDERLY = (CloseCode.NORMAL_CLOSURE, CloseCode.GOING_AWAY, CloseCode.NO_STATUS_RCVD)


def split_secrets(url: str) -> tuple[str, str, dict[str, str]]:
    """A URL without its login and query, the query, and the header that carries the login."""
    parts = urlsplit(url)
    target = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
    if parts.username is None:
        return target, parts.query, {}
    login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return (
        target,
        parts.query,
        {"authorization": f"Basic {base64.b64encode(login.encode()).decode()}"},
    )


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, or those that `SSL_CERT_FILE` names. Blocks."""
    named = os.environ.get("SSL_CERT_FILE") or None
    try:
        return ssl.create_default_context(cafile=named or native.certificate_file())
    except OSError as error:
        why = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot use SSL_CERT_FILE, {named}: {why}") from None


def closing_facts(party: Party, close: Close) -> dict[str, Any]:
    """For a link's `closed` note."""
    failed = close.code not in _ORDERLY
    return {"failed": failed, "party": party, "code": int(close.code), "close_reason": close.reason}


def explain_status(reply: Frame) -> str:
    """What a redirect, a demand for a login or a page of HTML means; "" for any other reply."""
    status = reply.meta["status"]
    if location := reply.meta.get("location"):
        return f"it has moved to {location}; use that address"
    if status == HTTPStatus.UNAUTHORIZED:
        return "it wants a login, or refused this one; write the URL as http://USER:PASSWORD@HOST"
    if reply.data.lstrip().startswith(b"<"):
        return f"{responses.get(status, 'an error')}, as a web page"
    return ""


def plainest_cause(error: BaseException) -> str:
    """The plainest reason in a chain of exceptions."""
    link: BaseException | None = error
    while link:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"TLS failed: {link.verify_message}; SSL_CERT_FILE can name an issuer to trust"
        if isinstance(link, ssl.SSLError):
            return f"TLS failed: {link.reason or link}".lower().replace("_", " ")
        if isinstance(link, OSError) and (link.errno or not link.__cause__):
            return os_error_text(link)
        link = link.__cause__ or link.__context__
    return mask_text(str(error))[:200] or "the connection was closed"


class HttpLink(Link):
    """A link to an HTTP server: `open` it, make each `request`, and `close` it.

    An exchange is a `tx` frame with `id`, `method` and `path`, and an `rx` frame with `id` and
    `status`, and for a redirect `location`. Both have `headers`.
    Any status is a reply. A request that gets none closes
    the link and raises `LinkError`. Proxy variables are ignored, and redirects are not followed.
    """

    _transport: httpx.AsyncHTTPTransport | None = None
    target = ""

    async def open(self, url: str, timeout: float, *, max_body: int = MAX_BODY) -> None:
        """Prepare the link. Nothing is sent yet: the first request connects."""
        self.target, self._query, login = split_secrets(url)
        self._timeout, self._max_body = timeout, max_body
        self._headers = {"accept-encoding": "identity", **login}
        self._ids = count(1)
        self._connected = False
        self._transport = await asyncio.to_thread(
            httpx.AsyncHTTPTransport,
            # Reading the certificates takes time and memory, which plain HTTP can do without.
            verify=url.startswith("https:") and await asyncio.to_thread(tls_context),
            limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        )

    async def request(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        body_type: str = "application/json",
        headers: Mapping[str, str] = {},
    ) -> Frame:
        """Send a body or nothing, and return the reply's frame. Only a GET is ever sent twice."""
        if self.closed:
            raise LinkError(self.reason)
        sent = httpx.Headers({"content-type": body_type} if body else {})
        sent.update(headers)
        sent.update(self._headers)
        try:
            async with asyncio.timeout(self._timeout):
                reused = self._connected
                try:
                    return await self._exchange(method, path, body, sent)
                except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                    # Servers drop a kept connection without notice, as after a 500.
                    if method != "GET" or not reused:
                        raise
                    return await self._exchange(method, path, body, sent)
        except httpx.InvalidURL as error:
            raise UsageError(f"cannot request {mask_url(path)!r}: {error}") from None
        except TimeoutError:
            await self._fail(f"no answer in {self._timeout:g} s", Timeout)
        except httpx.RemoteProtocolError as error:
            await self._fail(f"no whole HTTP reply ({mask_text(str(error))[:120].rstrip('.')})")
        except (httpx.TransportError, OSError) as error:
            await self._fail(plainest_cause(error))

    def json(self, reply: Frame, shape: Any = Any) -> Any:
        """A reply's body, or `LinkError` if it is not JSON of that shape or nests too deeply."""
        try:
            return decode_json(reply.data, shape)
        except ValueError as error:
            raise LinkError(f"{self.target} sent a reply that makes no sense: {error}") from None

    async def close(self, reason: str = "closed by us", *, failed: bool = False) -> None:
        if self._transport:
            if self._connected:
                self.mark_closed(reason, failed=failed)
            await self._transport.aclose()

    async def _exchange(self, method: str, path: str, body: bytes, headers: httpx.Headers) -> Frame:
        assert self._transport
        number = next(self._ids)

        async def trace(step: str, _: object) -> None:
            if step == "http11.send_request_headers.started":
                if not self._connected:
                    self._connected = True
                    self.mark_connected(self.target)
                facts = {"path": mask_url(path), "headers": recorded(request.headers.raw)}
                self.record("tx", body, id=number, method=method, **facts)

        url = self.target + with_query(path, self._query)
        request = httpx.Request(
            method, url, headers=headers, content=body, extensions={"trace": trace}
        )
        response = await self._transport.handle_async_request(request)
        data = bytearray()
        try:
            async for piece in response.aiter_raw():
                data += piece
                if len(data) > self._max_body:
                    raise httpx.TransportError(f"a reply over {describe_size(self._max_body)}")
        finally:
            await response.aclose()
        facts: dict[str, object] = {"headers": recorded(response.headers.raw)}
        if response.has_redirect_location:
            with suppress(ValueError):
                place = urljoin(self.target + path, response.headers["location"])
                place = without_credentials(place).removesuffix(mask_url(url[len(self.target) :]))
                facts["location"] = place.removesuffix(mask_url(path))[:MAX_LOCATION]
        status = response.status_code
        return self.record("rx", mask_reply(status, bytes(data)), id=number, status=status, **facts)

    async def _fail(self, why: str, error: type[LinkError] = LinkError) -> NoReturn:
        if self._connected:
            failure = error(f"{self.target}: {why}")
        else:
            failure = self.unreachable(self.target, why, error)
        await self.close(str(failure), failed=True)
        raise failure from None


class WebSocketLink(Link):
    """A link to a WebSocket. After `connect`, each message arrives as an `rx` frame."""

    _reader: asyncio.Task[None] | None = None

    async def connect(
        self,
        url: str,
        timeout: float,
        *,
        max_message: int = MAX_MESSAGE,
        headers: Mapping[str, str] = {},
    ) -> None:
        """Connect to an `http`, `https`, `ws` or `wss` URL, or raise `LinkError`."""
        target, query, login = split_secrets(url)
        target = "ws" + target.removeprefix("http") if target.startswith("http") else target
        url = with_query(target, query)
        target = mask_url(url)
        tls = await asyncio.to_thread(tls_context) if target.startswith("wss:") else None
        try:
            self._socket = await connect(
                url,
                additional_headers={**headers, **login},
                ssl=tls,
                proxy=None,
                compression=None,
                max_size=max_message,
                open_timeout=timeout,
                close_timeout=CLOSE_SECONDS,
            )
        except (OSError, EOFError, ValueError, WebSocketException) as error:
            timed_out = isinstance(error, TimeoutError)
            why = f"no answer in {timeout:g} s" if timed_out else plainest_cause(error)
            if isinstance(error, InvalidStatus):
                why = f"it answered HTTP {error.response.status_code}"
            raise self.unreachable(target, why, Timeout if timed_out else LinkError) from None
        self.mark_connected(target)
        self._reader = asyncio.create_task(self._read(self._socket, target))

    async def close(self, reason: str = "closed by us", *, failed: bool = False) -> None:
        if self._reader:
            self.mark_closed(reason, failed=failed)
            self._reader.cancel()
            await self._socket.close()

    async def send(self, message: bytes) -> None:
        """Send text. If the socket has gone, its `closed` note says so."""
        self.record("tx", message)
        with suppress(ConnectionClosed):
            await self._socket.send(message, text=True)

    async def _read(self, socket: ClientConnection, target: str) -> None:
        reason = f"could not handle what {target} sent"
        pause_at, facts = 0.0, {}
        try:
            while True:
                self.record("rx", await socket.recv(decode=False))
                if time.perf_counter() > pause_at:
                    # Messages that are already here come with no turn for anything else.
                    await asyncio.sleep(0)
                    pause_at = time.perf_counter() + SLICE_SECONDS
        except ConnectionClosed as closed:
            refused = closed.sent and not closed.rcvd_then_sent and closed.sent.reason
            reason = (
                f"dropped {target}: {refused}" if refused else f"{target} closed the connection"
            )
            if closed.rcvd and not refused:
                facts = closing_facts("server", closed.rcvd)
                reason += f", with the code {closed.rcvd.code:d} {closed.rcvd.reason}".rstrip()
        finally:
            self.mark_closed(reason, **{**facts, "failed": True})
