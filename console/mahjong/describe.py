"""Mahjong frames in words, and as commands that send them again."""

import msgspec

from console.mahjong import protocol
from console.mahjong.game.tiles import label, labels
from console.mahjong.model import ROUTE, is_event
from console.mahjong.protocol import ActionRequest, Event, State, names_of
from console.platforms.shells import users_shell
from console.wire.frame import Description, Frame
from console.wire.safe_json import decode_json

_LONGEST = 160


def describe(frame: Frame, request: Frame | None) -> Description:
    try:
        if frame.dir == "note":
            return Description(frame.text)
        if "method" in frame.meta:
            return _request(frame)
        if "status" in frame.meta:
            return _reply(frame, request)
        if is_event(frame):
            return Description(event_summary(decode_json(frame.data, Event)))
    except ValueError:
        pass
    prefix = " ".join(
        str(frame.meta[key]) for key in ("method", "path", "status") if key in frame.meta
    )
    return Description(f"{prefix} {_start(frame)}".strip())


def reproduce(frame: Frame, target: str) -> dict[str, str]:
    if frame.dir != "tx" or "method" not in frame.meta:
        return {}
    flags = ["-sS", "-X", str(frame.meta["method"]), "--url", f"{target}{frame.meta.get('path')}"]
    if frame.data:
        flags += ["-H", "content-type: application/json"]
    shell = users_shell()
    return {"curl": shell.curl(shell.join(flags), frame.text)}


def event_summary(event: Event) -> str:
    match event.typed():
        case protocol.StartKyoku(state=State() as state):
            detail = _state_summary(state)
        case protocol.DrawTile(seat, tile) | protocol.Discarded(seat, tile):
            detail = f"seat {seat} {label(tile.name)}"
        case protocol.Melded(seat, meld):
            detail = f"seat {seat} {meld.type} {labels(names_of(meld.tiles))}"
        case protocol.Claims(actions) | protocol.Allowed(actions):
            detail = _by_seat(actions)
        case protocol.NewDora(indicator):
            detail = f"indicator {label(indicator.name)}"
        case protocol.Won(seat, scores, said):
            value = said.error or f"{said.han} han {said.fu} fu, {', '.join(said.yaku or ())}"
            detail = f"seat {seat} {value} → {_scores(scores)}"
        case protocol.Ryukyoku(reason, _, scores):
            detail = f"{reason} → {_scores(scores)}"
        case protocol.EndGame(scores, why):
            detail = f"{_scores(scores)} {why or ''}"
        case protocol.Error(message):
            detail = message
        case _:
            plain = {k: v for k, v in (event.payload or {}).items() if not isinstance(v, dict)}
            detail = " ".join(
                f"{key.replace('player_index', 'seat')} {plain[key]}" for key in plain
            )
    return f"{event.name} {detail}".strip()[: 2 * _LONGEST]


def _start(frame: Frame) -> str:
    return frame.data[:_LONGEST].decode("utf-8", "replace")


def _scores(scores: tuple[int, ...] | None) -> str:
    return " ".join(map(str, scores or ()))


def _by_seat(actions: tuple[tuple[str, ...], ...]) -> str:
    return (
        "  ".join(f"{seat}: {'/'.join(own)}" for seat, own in enumerate(actions) if own) or "none"
    )


def _state_summary(state: State) -> str:
    if state.blank:
        return "an empty table"
    table = state.on_table()
    doing = f"discarded {label(table.offer)}" if table.offer else "to play"
    return f"{table.title}, {table.honba} honba, {table.left} left, seat {table.turn} {doing}"


def _request(frame: Frame) -> Description:
    line = f"{frame.meta['method']} {frame.meta.get('path')}"
    if not line.endswith("/action"):
        return Description(f"{line} {_start(frame)}".strip())
    wanted: ActionRequest = decode_json(frame.data, ActionRequest)
    tiles = labels((wanted.move.tile, *wanted.move.tiles)).strip()
    return Description(f"{line} seat {wanted.player_index} {wanted.action} {tiles}".strip())


def _reply(frame: Frame, request: Frame | None) -> Description:
    status, path = frame.meta["status"], str(request.meta.get("path")) if request else ""
    route = ROUTE.fullmatch(path)
    if status == 101:
        return Description("101 it is a WebSocket from here on")
    if status != 200:
        return Description(
            f"{status} {frame.meta.get('location') or protocol.error_detail(frame.data)}"
        )
    if path == "/games" or (route and route[2] in (None, "/end")):
        state: State = decode_json(frame.data, State)
        return Description(f"200 {_state_summary(state)}", _seats(state))
    if route and route[2] == "/allowed-actions":
        return Description(f"200 {_by_seat(decode_json(frame.data, protocol.Allowed).actions)}")
    if route and route[2] == "/events":
        events = decode_json(frame.data, dict[str, list[msgspec.Raw]]).get("events", ())
        return Description(f"200 {len(events)} events")
    return Description(f"200 {_start(frame)}")


def _seats(state: State) -> list[dict[str, object]]:
    return [
        {
            "name": player.name,
            "score": seat.score,
            "hand": labels(seat.hand),
            "melds": [labels(meld.tiles) for meld in seat.melds],
            "river": labels(seat.lying),
        }
        for player, seat in zip(state.players, state.on_table().seats, strict=True)
    ]
