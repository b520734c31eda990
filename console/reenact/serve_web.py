"""One HTTP connection of `serve`, which may become a WebSocket."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from http import HTTPStatus
from http.client import responses

from websockets.frames import Close, CloseCode, Opcode
from websockets.utils import accept_key

from console.reenact.stage import Stage
from console.reenact.stand_in import LeftRecording, StandIn
from console.tap.framing import ConnectionBarred, Message
from console.tap.web_framing import Requests, Talk, with_body
from console.tap.websocket_framing import socket_frame
from console.wire.frame import Frame
from console.wire.headers import header, to_send_again
from console.wire.link import Link
from console.wire.origins import OriginGuard
from console.wire.waiter import poll_until


class WebVisit:
    def __init__(
        self,
        stage: Stage,
        link: Link,
        writer: asyncio.StreamWriter,
        host: str,
        origins: Iterable[str],
    ) -> None:
        self._stage, self._link, self._writer = stage, link, writer
        self._talk = Talk(link, OriginGuard(host, origins), writer.write, lambda: True)
        self._requests = Requests(self._talk)

    async def run(self, chunks: AsyncIterator[bytes]) -> None:
        messages = self._messages(chunks)
        try:
            async for message in messages:
                number = next(self._talk.ids)
                request = self._link.record("tx", message.data, id=number, **message.meta)
                if header(request, "upgrade"):
                    await self._serve_socket(request, messages)
                    return
                self._answer(request)
                await self._writer.drain()
                if header(request, "connection").lower() == "close":
                    return
        except ConnectionBarred as refusal:
            self._writer.write(refusal.reply)

    async def _messages(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[Message]:
        async for data in chunks:
            for message in self._requests.cut(data) if data else ():
                if message.wrap:
                    yield message
                elif message.meta.get("opcode") == Opcode.PING:
                    self._writer.write(socket_frame(Opcode.PONG, False, message.data))
                elif message.meta.get("opcode") == Opcode.CLOSE:
                    return

    def _answer(self, request: Frame) -> None:
        stage = self._stage
        if not stage.http:
            raise self._refusal(request, "the recording has no HTTP request")
        again = StandIn(stage.http.track, stage.semantics)
        if not stage.once and again.opens_with(request) and not stage.http.opens_with(request):
            stage.restart("http", "socket")
        try:
            exchange, _ = stage.http.take(request)
        except LeftRecording as left:
            stage.judge(stage.http, left)
            raise self._refusal(request, str(left)) from None
        if not exchange.replies:
            raise ConnectionBarred("server", "the recorded server never answered this")
        reply = stage.semantics.to_serve(exchange.replies[0])
        # A recording from before headers were kept has JSON, or else SOAP's XML.
        kind = "text/xml" if reply.data.startswith(b"<") else "application/json"
        headers = to_send_again(reply) if "headers" in reply.meta else [("Content-Type", kind)]
        self._writer.write(self._reply(request, reply.meta["status"], headers, reply.data))

    def _reply(
        self, request: Frame, status: int, headers: list[tuple[str, str]], body: bytes
    ) -> bytes:
        # The page that is served now may not be the one that was recorded.
        if origin := header(request, "origin"):
            allow = "access-control-allow-origin"
            headers = [pair for pair in headers if pair[0].lower() != allow] + [(allow, origin)]
        facts = {"id": request.meta["id"], "status": status, "headers": list(map(list, headers))}
        self._link.record("rx", body, **facts)
        start = f"HTTP/1.1 {status:d} {responses.get(status, '')}".encode()
        encoded = [(n.encode("latin-1"), v.encode("latin-1", "replace")) for n, v in headers]
        return with_body(start, encoded, body, sized=status != HTTPStatus.SWITCHING_PROTOCOLS)

    def _refusal(self, request: Frame, why: str) -> ConnectionBarred:
        headers = [("Content-Type", "application/json"), ("Connection", "close")]
        body = json.dumps({"detail": why}).encode()
        return ConnectionBarred(
            "client", why, self._reply(request, HTTPStatus.BAD_GATEWAY, headers, body)
        )

    async def _serve_socket(self, request: Frame, messages: AsyncIterator[Message]) -> None:
        stage, http = self._stage, self._stage.http
        stand_in = stage.next_link("socket")
        if not stand_in:
            raise self._refusal(request, "the recording has no further WebSocket")
        accept = ("Sec-WebSocket-Accept", accept_key(header(request, "sec-websocket-key")))
        headers = [("Upgrade", "websocket"), ("Connection", "Upgrade"), accept]
        self._writer.write(self._reply(request, HTTPStatus.SWITCHING_PROTOCOLS, headers, b""))
        self._talk.upgraded = True
        stage.semantics.socket_opened(stand_in.track.url, request.meta["path"])

        def is_due(event: Frame) -> bool:
            """An event waits for the HTTP request that came before it."""
            required = http and http.next_required
            return not required or required.request.seq > event.seq

        async def send(frame: Frame) -> None:
            await poll_until(lambda: is_due(frame) or left.is_set(), pause=0.001)
            if not is_due(frame):
                raise ConnectionResetError
            opcode = Opcode.BINARY if "\ufffd" in frame.text else Opcode.TEXT
            self._writer.write(socket_frame(opcode, False, frame.data))
            await self._writer.drain()

        async def requests() -> AsyncIterator[bytes]:
            try:
                async for message in messages:
                    yield message.data
            finally:
                left.set()

        left = asyncio.Event()
        visit = await stage.play(stand_in, self._link, requests(), send)
        code = visit.hung_up.meta.get("code") if visit.hung_up else CloseCode.NORMAL_CLOSURE
        if code and code != CloseCode.ABNORMAL_CLOSURE:
            self._writer.write(socket_frame(Opcode.CLOSE, False, Close(code, "").serialize()))
