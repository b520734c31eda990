"""Recording format, version 1: a header line, then one frame a line."""

import base64
from datetime import datetime
from typing import Any

import msgspec

from console.errors import UsageError
from console.wire.frame import Frame
from console.wire.safe_json import decode_json

FORMAT = "quarterdeck-recording"
VERSION = 1
_DIRECTIONS = ("tx", "rx", "note")


def encode_header(**extra: Any) -> bytes:
    created = datetime.now().astimezone().isoformat(timespec="seconds")
    header = {"format": FORMAT, "version": VERSION, "created": created, **extra}
    return msgspec.json.encode(header) + b"\n"


def decode_header(line: bytes, name: str) -> dict[str, Any]:
    try:
        header: dict[str, Any] = decode_json(line, dict[str, Any])
    except ValueError:
        header = {}
    version = header.get("version")
    if header.get("format") != FORMAT or type(version) is not int or version < 1:
        raise UsageError(f"{name} is not a Quarterdeck recording: it does not start with a header")
    if version > VERSION:
        raise UsageError(
            f"{name} is a version {version} recording, and this Quarterdeck reads up to "
            f"version {VERSION}: upgrade Quarterdeck to open it"
        )
    return header


def frame_to_json(frame: Frame) -> dict[str, Any]:
    line = {"t": frame.t, "system": frame.system, "link": frame.link, "dir": frame.dir}
    try:
        line["data"] = frame.data.decode()
    except UnicodeDecodeError:
        line["data64"] = base64.b64encode(frame.data).decode()
    return {**line, **frame.meta, **line} if frame.meta else line


def encode_frame(frame: Frame) -> bytes:
    return msgspec.json.encode(frame_to_json(frame)) + b"\n"


def decode_frame(line: bytes, seq: int) -> Frame:
    """Raise `ValueError`, with the reason, for a line that is not a frame."""
    meta = decode_json(line)
    try:
        t, system, link = meta.pop("t"), meta.pop("system"), meta.pop("link")
        direction, text = meta.pop("dir"), meta.pop("data", "")
        data = base64.b64decode(meta.pop("data64")) if "data64" in meta else text.encode()
        valid = type(system) is type(link) is str and direction in _DIRECTIONS and 0 <= t < 1e12
    except KeyError as error:
        raise ValueError(f"it has no {error}") from None
    except (TypeError, AttributeError):
        valid = False
    if not valid:
        raise ValueError("it is not a frame: t, system, link, dir or data has a wrong value")
    return Frame(float(t), system, link, direction, data, meta, seq)
