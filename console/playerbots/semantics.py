"""What the playerbots' requests mean to `serve`, `resend` and `diff`."""

import argparse
from collections.abc import Sequence
from urllib.parse import quote

from msgspec.structs import replace

from console.errors import UsageError
from console.playerbots import protocol
from console.playerbots.access import Access
from console.playerbots.options import OPTIONS
from console.playerbots.orders import guards, syntax
from console.playerbots.protocol import Request
from console.playerbots.soap import protocol as soap
from console.reenact import semantics
from console.wire.frame import Frame, Mark

HARMLESS_REMEDIES = ("unstuck", "teleport")


class Semantics(semantics.Semantics):
    def why_skipped(self, frame: Frame) -> str:
        by_chat = frame.meta.keys() & {"opcode", "logon"}
        return "a chat link is not recorded whole" if by_chat else ""

    def is_poll(self, request: Frame, mark: Mark | None) -> bool:
        return protocol.is_sync(request.data) or super().is_poll(request, mark)

    def key(self, request: Frame) -> object:
        if "method" in request.meta:
            return soap.element(request.data, "command")
        return protocol.SYNC if protocol.is_sync(request.data) else request.data

    def meaning(self, reply: Frame, request: Frame | None) -> object:
        if "status" not in reply.meta:
            return reply.data
        text = soap.output(reply.data) or ""
        # The rest of `server info` is times.
        info = soap.server_info(text)
        return reply.meta["status"], (info.people, info.characters) if info else text

    def improvise(self, request: Frame) -> Sequence[bytes] | None:
        return [b"invalid request: " + request.data] if protocol.is_sync(request.data) else None

    def check_resend(self, requests: Sequence[Frame], args: argparse.Namespace) -> None:
        for request in requests:
            try:
                danger = _soap_danger(request) if "method" in request.meta else _danger(request)
                if danger is not None and getattr(args, "option:read-only", False):
                    raise UsageError("read-only forbids all orders")
                if danger and not args.yes:
                    raise UsageError(f"it is destructive ({danger}); add --yes to send it")
            except UsageError as error:
                raise UsageError(
                    f"nothing was sent, because of frame {request.seq}: {error}"
                ) from None
        if any("method" in request.meta for request in requests):
            self.web_address(args)

    def to_resend(self, request: Frame) -> Frame:
        if "method" not in request.meta:
            return request
        body = soap.envelope(soap.element(request.data, "command") or "")
        meta = {"method": "POST", "path": "/", "headers": [["content-type", soap.CONTENT_TYPE]]}
        return replace(request, data=body, meta=meta)

    def web_address(self, args: argparse.Namespace) -> str:
        access = Access.read(
            {each.name: getattr(args, f"option:{each.name}", each.default) for each in OPTIONS}
        )
        if not (access.soap and args.password):
            raise UsageError(
                "the recording has SOAP commands: give --soap, --account and QUARTERDECK_PASSWORD"
            )
        return f"http://{quote(access.account, '')}:{quote(args.password, '')}@{access.soap}"


def _danger(request: Frame) -> str | None:
    """What an order destroys; None if it is no order. Raises `UsageError` if it must never go."""
    protocol.encode(request.text)
    asked = Request.parse(request.data)
    if asked.query != "cmd" or not asked.order:
        return None
    if syntax.wipes(asked.order):
        raise UsageError(
            "wipe crashes the server if the bot has no master now, so it is not resent"
        )
    if guards.is_for_the_dead(asked.order, gm=False):
        return "release stops a living bot from following"
    return "; ".join(syntax.dangers(asked.order))


def _soap_danger(request: Frame) -> str | None:
    line = soap.element(request.data, "command") or ""
    soap.envelope(line)
    command = soap.Command.parse(line)
    if not command or command.kind not in soap.REMEDIES:
        return None
    return "" if command.kind in HARMLESS_REMEDIES else f"{command.kind} harms a bot that is well"
