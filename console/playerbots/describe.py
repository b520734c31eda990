"""Frames in words, for the Wire tab."""

from contextlib import suppress

from console.platforms.shells import users_shell
from console.playerbots import protocol
from console.playerbots.chat import describe as chat
from console.playerbots.chat.conversation import Exchange
from console.playerbots.port.replies import Refusal, decode, refusal
from console.playerbots.protocol import Request
from console.playerbots.soap import protocol as soap
from console.wire.address import parse_address
from console.wire.frame import Description, Frame

MULTI_LINE = ("budget", "values")


def describe(frame: Frame, request: Frame | None) -> Description:
    if frame.dir == "note":
        return Description(frame.text)
    if "opcode" in frame.meta or "logon" in frame.meta:
        return chat.describe(frame)
    if "id" in frame.meta:
        return _soap(frame)
    if frame.dir == "tx":
        return _request(frame)
    if request is None:
        return Description(frame.text or "(empty)")
    if protocol.is_sync(request.data):
        return Description("end of the reply")
    asked = Request.parse(request.data)
    refused = refusal(frame.text)
    if refused:
        if asked == Request("cmd"):
            kind = "a stock" if refused.error == "invalid guid" else "an extended"
            return Description(f"this is {kind} server", refused)
        return Description(protocol.refusal_text(refused), refused)
    value = decode(asked.query, frame.data)
    if asked.query == "cmd" and not isinstance(value, Refusal):
        return Description(f"{asked.bot} was handed {asked.order}", value)
    # One line of several may mean nothing by itself.
    partial = asked.query in MULTI_LINE and isinstance(value, Refusal)
    summary = f"{asked.bot} {asked.query}: {frame.text or '(empty)'}"
    return Description(summary, None if partial else value)


def reproduce(frame: Frame, target: str) -> dict[str, str]:
    if frame.dir != "tx" or "\0" in frame.text or frame.meta.keys() & {"opcode", "logon"}:
        return {}
    shell = users_shell()
    if "id" in frame.meta:
        flags = f"--user {shell.variable('ACCOUNT')} --url {shell.quote(target)}"
        return {"curl": shell.curl(flags, frame.text)}
    host, port = parse_address(target, 8888)
    return {
        "quarterdeck": f"quarterdeck playerbots send {shell.join(['--', target, frame.text])}",
        **shell.over_tcp([shell.quote(frame.text)], host, port, seconds=2),
    }


def bot_named_in(request: Frame) -> str:
    """The name or GUID that a request on any route is about, or ""."""
    if "id" in request.meta:
        command = soap.Command.parse(soap.element(request.data, "command") or "")
        return command.subject if command else ""
    if "opcode" not in request.meta:
        return Request.parse(request.data).bot
    with suppress(ValueError):
        exchange = Exchange.begun_by(request.meta["opcode"], request.data, request.seq)
        if exchange:
            return exchange.bot
    return ""


def _soap(frame: Frame) -> Description:
    if frame.dir == "tx":
        return Description(f"SOAP: {soap.element(frame.data, 'command')}")
    text = soap.output(frame.data)
    if text is None:
        return Description(f"HTTP {frame.meta.get('status')}, which is not a SOAP reply")
    lines = text.split("\n")
    done = "done" if frame.meta.get("status") == 200 else "failed"
    return Description(" · ".join(map(str.strip, lines[:20])) or done, lines if text else None)


def _request(frame: Frame) -> Description:
    if protocol.is_sync(frame.data):
        return Description("sync: marks the end of the reply")
    request = Request.parse(frame.data)
    if request == Request("cmd"):
        return Description("probe: stock or extended?")
    if request.query == "cmd":
        summary = f"{request.master} orders {request.bot}: {request.order}"
        return Description(summary, request._asdict())
    return Description(f"{request.query} of {request.bot}?" if request.bot else frame.text)
