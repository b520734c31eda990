"""What mahjong's requests and events mean to `serve`, `resend` and `diff`."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from console.reenact import semantics
from console.wire.frame import Frame, Mark
from console.wire.safe_json import decode_json

_GAME_IN_PATH = re.compile(r"(?<=/games/)\d+|(?<=/ws/)\d+")
_GAME_IN_STATE = re.compile(rb'("id": ?)(\d+)')
_TIMED_EVENTS = ("allowed_actions", "next_actions", "claims", "seating")
"""Those that polling causes, or that are worked out at the moment when they are sent."""


class Semantics(semantics.Semantics):
    needs_marks = False
    polls_are_steady = True

    def __init__(self, system: str) -> None:
        super().__init__(system)
        self._client_names: dict[str, str] = {}

    def socket_opened(self, recorded_url: str, live_url: str) -> None:
        """The sandbox seats a client under a name that the client makes up for each game."""
        names = [re.search(r"[?&]client=(\w+)", url) for url in (recorded_url, live_url)]
        if names[0] and names[1]:
            self._client_names[names[0][1]] = names[1][1]

    def to_serve(self, frame: Frame) -> Frame:
        for old, new in self._client_names.items() if b'"driver"' in frame.data else ():
            frame = replace(
                frame, data=frame.data.replace(f'"{old}"'.encode(), f'"{new}"'.encode())
            )
        return frame

    def is_poll(self, request: Frame, mark: Mark | None) -> bool:
        return request.meta.get("method") in ("GET", "OPTIONS")

    def rename_ids(self, frame: Frame, rename: semantics.Rename) -> Frame:
        if "path" in frame.meta:
            path = _GAME_IN_PATH.sub(lambda found: rename("game", found[0]), frame.meta["path"])
            return replace(frame, meta={**frame.meta, "path": path})
        if frame.meta.get("status") != 200 or b'"id"' not in frame.data:
            return frame
        data = _GAME_IN_STATE.sub(
            lambda found: found[1] + rename("game", found[2].decode()).encode(), frame.data
        )
        return replace(frame, data=data)

    def key(self, request: Frame) -> object:
        path = _GAME_IN_PATH.sub("", str(request.meta.get("path")).partition("?")[0])
        body = request.data and msgspec.json.encode(_json(request.data), order="sorted")
        return request.meta.get("method"), path, body

    def meaning(self, reply: Frame, request: Frame | None) -> object:
        body = _json(reply.data)
        if not isinstance(body, dict):
            return reply.meta.get("status"), body
        if "status" not in reply.meta:
            return _event(body)
        if isinstance(body.get("events"), list):
            body["events"] = list(filter(None, map(_event, body["events"])))
        return reply.meta["status"], body


def _json(data: bytes) -> Any:
    try:
        return decode_json(data)
    except ValueError:
        return data.decode("utf-8", "replace")


def _event(event: Any) -> object:
    if not isinstance(event, dict):
        return event
    if event.get("name") in _TIMED_EVENTS:
        return None
    return msgspec.json.encode([event.get("name"), event.get("payload")], order="sorted")
