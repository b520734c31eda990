"""One game, folded from frames.

Events tell the record: which tile was drawn, called or turned, and how a hand ended. But they may
come late, twice or never, so the state has the last word. The record is shown while the two agree.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from console.mahjong import protocol
from console.mahjong.game import mjai
from console.mahjong.game.mjai import Scores, SeatNumber
from console.mahjong.game.record import GameRecord
from console.mahjong.game.result import Result
from console.mahjong.game.table import Discard, Seat, Table
from console.mahjong.protocol import Event, Move, State
from console.wire.frame import Frame, Mark
from console.wire.safe_json import decode_json

HTTP_LINK = "mahjong-http"
SOCKET_LINK = "mahjong-ws"
MAX_PENDING = 64
MAX_FAULTS = 16
ROUTE = re.compile(r"/games/(\d{1,18})(/[a-z-]+)?")
SOCKET_ROUTE = re.compile(r"/ws/(\d{1,18})(\?.*)?")

Sync = Literal["agreed", "behind", "ahead", "lost"]
"""Where the record stands against the latest state."""


def is_event(frame: Frame) -> bool:
    """Whether it came over a WebSocket, ours or a tapped client's."""
    return frame.link.startswith(SOCKET_LINK) or "websocket" in frame.meta


class PendingRequest(NamedTuple):
    seq: int
    method: str
    path: str


class Prompt(msgspec.Struct, frozen=True):
    """A choice that waits for a person."""

    seat: SeatNumber
    moves: tuple[Move, ...]
    progress: tuple[int, int, int]


class _Joined(msgspec.Struct):
    game: int
    server: str
    strict: bool = False


class _Seats(msgspec.Struct):
    roles: tuple[str, str, str, str]
    people: tuple[SeatNumber, ...]
    driving: bool


class _Ended(msgspec.Struct):
    scores: Scores


@dataclass
class Model:
    game: int | None = None
    server: str = ""
    strict: bool = False
    """Whether the server announced that it keeps to the rules."""
    names: tuple[str, ...] = ("Seat 0", "Seat 1", "Seat 2", "Seat 3")
    rounds: int = 8
    roles: tuple[str, ...] = ("", "", "", "")
    people: tuple[int, ...] = ()
    """The seats that a person holds at this console."""
    driving: bool = False
    table: Table | None = None
    record: GameRecord = field(default_factory=GameRecord)
    sync: Sync = "lost"
    trouble: str = ""
    """The latest thing that went wrong in this hand."""
    faults: tuple[str, ...] = ()
    """Why each bot that lost its seat in this game did."""
    _prompt: Prompt | None = None
    _stated: Table | None = None
    _unseen_from: tuple[int, int] | None = None
    _told_at: int = -1
    _pending: dict[tuple[str, object], PendingRequest] = field(default_factory=dict)

    @property
    def prompt(self) -> Prompt | None:
        current = self._prompt and self.table and self._prompt.progress == self.table.progress
        return self._prompt if current and not self.record.final else None

    @property
    def result(self) -> Result | None:
        """The earliest finished hand that has not been dismissed."""
        since = self._unseen_from or (0, 0)
        return next((each for each in self.record.results if each.table.hand_id >= since), None)

    def log(self) -> list[mjai.Step]:
        """The game so far, as MJAI."""
        start = mjai.StartGame.of(self.names, self.rounds, reds=self.strict)
        return self.record.log(start, self.faults)

    def apply(self, frame: Frame) -> Mark | None:
        try:
            if frame.dir == "note":
                return self._noted(frame)
            if "id" in frame.meta:
                return self._exchanged(frame)
            if frame.dir == "rx" and is_event(frame):
                return self._on_socket_frame(frame)
        except (ValueError, msgspec.ValidationError) as error:
            return Mark(violation=str(error))
        return None

    def _noted(self, frame: Frame) -> Mark | None:
        if frame.kind in ("game", "seats") and not frame.meta.get("repeat"):
            # A new connection, or a new seating, asks afresh.
            self._prompt = None
        match frame.kind:
            case "game":
                joined = msgspec.convert(frame.meta, _Joined)
                if joined.game != self.game or self.server not in ("", joined.server):
                    self._forget_game()
                self.game, self.server, self.strict = joined.game, joined.server, joined.strict
            case "seats":
                seats = msgspec.convert(frame.meta, _Seats)
                self.roles, self.people, self.driving = seats.roles, seats.people, seats.driving
            case "prompt":
                self._prompt = msgspec.convert(frame.meta, Prompt)
            case "answer":
                self._prompt, self.trouble = None, ""
            case "continue" if result := self.result:
                self._unseen_from = (result.table.round, result.table.honba + 1)
                self.trouble = ""
            case "adopt" if self.table and self._stated:
                self.record.adopt(self.table if self.sync != "ahead" else self._stated)
                self._compare()
            case "over":
                self.record.final = msgspec.convert(frame.meta, _Ended).scores
                self.record.end_reason = frame.text
            case "trouble":
                self.trouble = frame.text
                if frame.meta.get("fault"):
                    self.faults = (*self.faults[1 - MAX_FAULTS :], frame.text)
                return Mark(error=frame.text)
        return None

    def _forget_game(self) -> None:
        vars(self).update(vars(Model(_pending=self._pending)))

    def _exchanged(self, frame: Frame) -> Mark | None:
        key = (frame.link, str(frame.meta["id"]))
        if frame.dir == "tx":
            if len(self._pending) >= MAX_PENDING:
                del self._pending[next(iter(self._pending))]
            method, path = str(frame.meta.get("method")), str(frame.meta.get("path"))
            self._pending[key] = PendingRequest(frame.seq, method, path)
            return Mark(routine=True) if method in ("GET", "OPTIONS") else None
        request, status = self._pending.pop(key, None), frame.meta.get("status")
        if not request:
            return None
        if status == 101 and (watched := SOCKET_ROUTE.fullmatch(request.path)):
            # A tapped client says in no other way which game it has joined.
            if self.game not in (None, int(watched[1])):
                self._forget_game()
            self.game = int(watched[1])
            return Mark(request.seq)
        if request.method == "OPTIONS":
            return Mark(request.seq, routine=True)
        if status != 200:
            problem = f"HTTP {status}: {protocol.error_detail(frame.data)}"
            broken = isinstance(status, int) and status >= 500
            return Mark(request.seq, violation=problem) if broken else Mark(request.seq, problem)
        try:
            self._answered(request, frame.data)
        except ValueError as error:
            return Mark(request.seq, violation=str(error))
        return Mark(request.seq, routine=request.method == "GET")

    def _answered(self, request: PendingRequest, body: bytes) -> None:
        route = ROUTE.fullmatch(request.path)
        if (request.method, request.path) == ("POST", "/games"):
            state = decode_json(body, State)
            self._forget_game()
            # MyMahjong may have aborted the first hand already.
            self.game, self._unseen_from = state.id, (1, 0)
            self._take_state(state, request)
        elif route and request.method == "GET" and self.game in (None, int(route[1])):
            if not route[2]:
                self._take_state(decode_json(body, State), request)
            elif route[2] == "/events":
                record = GameRecord()
                for event in decode_json(body, protocol.History).events:
                    record.apply(event)
                self.record = record
                self._compare()

    def _take_state(self, state: State, request: PendingRequest) -> None:
        if state.blank:
            return
        self.names = tuple(player.name[: protocol.MAX_NAME] for player in state.players)
        self.rounds, self._stated = state.max_rounds, state.on_table()
        self._unseen_from = self._unseen_from or self._stated.hand_id
        self._compare()
        if self.sync == "ahead" and request.seq > self._told_at:
            # The state was asked for after the last event, so it cannot be the older of the two.
            self.record.lost = True
            self._compare()

    def _on_socket_frame(self, frame: Frame) -> Mark | None:
        event: Event = decode_json(frame.data, Event)
        record = self.record
        before = (record.table, record.lost)
        in_play = record.table and not record.hand_over and not record.lost
        if event.name == "start_kyoku" and in_play and event.seq is None:
            # MyMahjong sends a redeal to the sockets of other games too.
            record.lost = True
        else:
            record.apply(event)
        if record.table is not before[0] or record.lost != before[1]:
            self._told_at = frame.seq
            self._compare()
        if event.name == "error":
            return Mark(error=str((event.payload or {}).get("message")))
        return Mark(routine=True) if event.name in ("allowed_actions", "next_actions") else None

    def _compare(self) -> None:
        told, stated = self.record.table, self._stated
        if not told or self.record.lost:
            self.sync = "lost"
        elif not stated or told.progress > stated.progress:
            self.sync = "ahead"
        elif told.progress < stated.progress:
            self.sync = "behind"
        elif told.same_tiles(stated):
            self.sync = "agreed"
            self.record.confirm(stated)
        else:
            self.sync, self.record.lost = "lost", True
        if self.sync in ("agreed", "ahead"):
            self.table = self.record.table
        elif stated:
            self.table = _with_marks(stated, self.table)
        # With nobody to dismiss it, a result stays until play goes on.
        unattended = not self.people and not self.record.hand_over
        if unattended and self.table and any(seat.river for seat in self.table.seats):
            self._unseen_from = self.table.hand_id


def _with_marks(stated: Table, shown: Table | None) -> Table:
    """A stated table, with what the table shown before it tells of its discards."""
    if not shown or shown.hand_id != stated.hand_id:
        return stated
    seats = tuple(map(_marked_seat, stated.seats, shown.seats))
    return replace(stated, seats=seats)


def _marked_seat(stated: Seat, shown: Seat) -> Seat:
    river, lying = shown.river, shown.lying
    if stated.lying == lying[:-1] and lying and not river[-1].called:
        river = (*river[:-1], replace(river[-1], called=True))
    elif stated.lying[: len(lying)] == lying:
        for tile in stated.lying[len(lying) :]:
            turned = stated.riichi and not any(each.riichi for each in river) and not shown.riichi
            river = (*river, Discard(tile, tile == shown.drawn, turned))
    else:
        return stated
    keeps_passed = stated.riichi or len(river) == len(shown.river)
    return replace(stated, river=river, passed=shown.passed if keeps_passed else ())
