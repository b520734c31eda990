"""A recording's HTTP and WebSocket frames as HAR 1.2, which browsers' network panels open."""

import base64
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from http.client import responses
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from console.errors import UsageError
from console.history.recorded_source import RecordedSource
from console.wire.frame import Frame
from console.wire.headers import header, headers_of

Json = dict[str, Any]
_SIZES = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1}


def to_har(source: RecordedSource, chosen: Iterable[int]) -> Json:
    """An exchange is whole if either of its frames is chosen. Raises `UsageError` if none is."""
    try:
        began = datetime.fromisoformat(source.reader.header["created"]).astimezone()
    except (KeyError, TypeError, ValueError):
        began = datetime.fromtimestamp(0, UTC)
    wanted, targets = set(chosen), dict[str, str]()
    entries: list[tuple[Json, set[int]]] = []
    pending: dict[tuple[str, str], tuple[Frame, Json, set[int]]] = {}
    sockets: dict[str, tuple[Json, set[int]]] = {}
    for frame in map(source.frame, range(source.first, source.end)):
        key, when = (frame.link, str(frame.meta.get("id"))), began + timedelta(seconds=frame.t)
        if frame.kind == "connected":
            targets[frame.link] = target = str(frame.meta.get("target"))
            if target.startswith(("ws://", "wss://")):
                entries.append((_entry(Frame(0, "", "", "tx"), target, when), {frame.seq}))
                entries[-1][0]["response"] = _response(Frame(0, "", "", "rx", meta={"status": 101}))
                sockets[frame.link] = entries[-1]
        elif "method" in frame.meta:
            url = targets.get(frame.link, "http://localhost") + str(frame.meta.get("path"))
            entries.append((_entry(frame, url, when), {frame.seq}))
            pending[key] = (frame, *entries[-1])
        elif frame.dir == "rx" and key in pending:
            request, entry, frames = pending.pop(key)
            frames.add(frame.seq)
            entry["time"] = entry["timings"]["wait"] = round((frame.t - request.t) * 1000, 3)
            entry["response"] = _response(frame)
            if frame.meta.get("status") == 101:
                entry["request"]["url"] = "ws" + entry["request"]["url"].removeprefix("http")
                sockets[frame.link] = entry, frames
        elif frame.dir != "note" and frame.link in sockets and frame.seq in wanted:
            entry, frames = sockets[frame.link]
            frames.add(frame.seq)
            entry["_resourceType"] = "websocket"
            entry.setdefault("_webSocketMessages", []).append(_message(frame, when))
    kept = [entry for entry, frames in entries if not frames.isdisjoint(wanted)]
    if not kept:
        raise UsageError("there is no HTTP or WebSocket frame to export")
    creator = {"name": "Quarterdeck", "version": version("quarterdeck")}
    return {"log": {"version": "1.2", "creator": creator, "entries": kept}}


def _pairs(pairs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _content(frame: Frame) -> Json:
    content: Json = {"size": len(frame.data), "mimeType": header(frame, "content-type")}
    try:
        return content | {"text": frame.data.decode()}
    except UnicodeDecodeError:
        return content | {"text": base64.b64encode(frame.data).decode(), "encoding": "base64"}


def _entry(request: Frame, url: str, when: datetime) -> Json:
    """An entry whose status is 0, as HAR has it for a request that got no reply."""
    body = {"postData": {"mimeType": header(request, "content-type"), "text": request.text}}
    return {
        "startedDateTime": when.isoformat(timespec="milliseconds"),
        "time": 0,
        "request": {
            "method": request.meta.get("method", "GET"),
            "url": url,
            "headers": _pairs(headers_of(request)),
            "queryString": _pairs(parse_qsl(urlsplit(url).query, keep_blank_values=True)),
            "bodySize": len(request.data),
            **_SIZES,
            **(body if request.data else {}),
        },
        "response": _response(Frame(0, "", "", "rx")),
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
    }


def _response(reply: Frame) -> Json:
    status = reply.meta.get("status", 0)
    return {
        "status": status,
        "statusText": responses.get(status, ""),
        "headers": _pairs(headers_of(reply)),
        "content": _content(reply),
        "redirectURL": header(reply, "location"),
        "bodySize": len(reply.data),
        **_SIZES,
    }


def _message(frame: Frame, when: datetime) -> Json:
    """In Chrome's form, since HAR itself has none."""
    content = _content(frame)
    return {
        "type": "send" if frame.dir == "tx" else "receive",
        "time": when.timestamp(),
        "opcode": 2 if "encoding" in content else 1,
        "data": content["text"],
    }
