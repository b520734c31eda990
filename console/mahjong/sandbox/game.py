"""One game of the sandbox: its match, its history and the sockets that follow it."""

import asyncio
import random
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from console.mahjong.engine.match import Match
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP, legal_moves
from console.mahjong.game.record import GameRecord
from console.mahjong.game.table import SEATS
from console.mahjong.game.tiles import Tile, in_order, is_red, labels, plain, without
from console.mahjong.players import simple_ai
from console.mahjong.protocol import UNLISTED_EVENTS, WIRE_TILES, Event, Move, Seating, State

MAX_EVENTS = 100_000
"""Past this many, refusals are no longer kept in the history and redeals are refused."""
MAX_UNSENT = 4096
OK = {"status": "ok"}


class Illegal(Exception):
    """An action that the rules do not allow now. Nothing has changed."""


@dataclass(eq=False)
class Listener:
    """A socket. While it is open, its client holds `seats`, and may be made the driver."""

    client: str = ""
    seats: tuple[int, ...] = ()
    drives: bool = False
    unsent: asyncio.Queue[bytes | None] = field(default_factory=asyncio.Queue)
    """None tells a socket that has fallen too far behind to close."""


class Game:
    def __init__(
        self,
        names: Sequence[str],
        rounds: int,
        rng: random.Random,
        walls: Iterable[Sequence[Tile]] = (),
        start: mjai.StartKyoku | None = None,
    ) -> None:
        self._history: list[bytes] = []
        self._packed = b""
        self.listeners: list[Listener] = []
        self.names = tuple(names)
        self._seating = Seating((None,) * 4)
        self._record, self._folded = GameRecord(), 0
        self._wins: dict[int, object] = {}
        self._auto_callers: set[int] = set()
        """Seats for which `auto` has called the tile on offer."""
        self.match = Match(names, rounds, rng, self._emit, walls, start)

    @property
    def history(self) -> list[bytes]:
        if self._packed:
            self._history, self._packed = zlib.decompress(self._packed).split(b"\n"), b""
        return self._history

    def pack(self) -> None:
        """Keep the history in a twentieth of its room, until it is next asked for."""
        if self._history:
            self._history, self._packed = [], zlib.compress(b"\n".join(self._history))
            self._record, self._folded = GameRecord(), 0

    @property
    def state(self) -> State:
        return replace(
            self.match.state, allowed_actions=self.match.allowed(), seating=self._seating
        )

    @property
    def record(self) -> GameRecord:
        for event in self.history[self._folded :]:
            self._record.apply(msgspec.json.decode(event, type=Event))
        self._folded = len(self.history)
        return self._record

    def log(self) -> list[mjai.Step]:
        return self.record.log(mjai.StartGame.of(self.names, self.match.state.max_rounds))

    def listen(self, listener: Listener) -> bytes:
        """Add a socket, and return its first message."""
        self.listeners.append(listener)
        self._reseat()
        return msgspec.json.encode(Event("allowed_actions", {"actions": self.match.allowed()}))

    def forget(self, listener: Listener) -> None:
        self.listeners.remove(listener)
        self._reseat()

    def act(self, seat: int, wanted: Move) -> object:
        """Play a move and return the reply, or raise `Illegal`."""
        if wanted == SKIP and not self.match.over and seat not in self.match.options:
            return OK
        try:
            move = self._find(seat, wanted)
        except Illegal as refusal:
            if len(self.history) < MAX_EVENTS:
                self._emit("error", {"message": str(refusal)})
            raise
        offer = self.match.state.last_discard if wanted.action == "auto" else None
        self._wins.clear()
        self.match.play(seat, move)
        if wanted.action == "auto" and move.action in ("chi", "pon"):
            self._auto_callers.add(seat)
        self._discard_after_auto_call()
        self._emit_allowed()
        if wanted.action == "auto":
            return WIRE_TILES.get(move.tile) or offer or OK
        return self._wins.get(seat, OK)

    def redeal(self, dealer: int, round_number: int) -> bytes:
        if self.match.over or len(self.history) >= MAX_EVENTS:
            raise Illegal("This game cannot be dealt again")
        if round_number > self.match.state.max_rounds:
            raise Illegal("That round is past the end of the game")
        if max(dealer, (round_number - 1) % 4) >= len(self.names):
            raise Illegal("A game of three has no fourth seat or round")
        self._auto_callers.clear()
        self.match.redeal(dealer, round_number)
        self._emit_allowed()
        return self.history[-1]

    def end(self) -> None:
        if not self.match.over:
            self.match.end("ended_early")
            self._emit_allowed()

    def _discard_after_auto_call(self) -> None:
        """As on MyMahjong, one `auto` makes both a call and its discard."""
        if any(SKIP in moves for moves in self.match.options.values()):
            return
        callers, self._auto_callers = self._auto_callers, set()
        for seat in callers & self.match.options.keys():
            if msgspec.json.decode(self.history[-1], type=Event).name == "meld":
                self.match.play(seat, self._find(seat, Move("auto")))

    def _find(self, seat: int, wanted: Move) -> Move:
        if self.match.over:
            raise Illegal("The game is over")
        allowed = self.match.allowed()[seat]
        if not allowed or (wanted.action != "auto" and wanted.action not in allowed):
            raise Illegal(
                f"Action not allowed: player {seat} attempted {wanted.action}. "
                f"allowed={list(allowed)}"
            )
        table = self.record.table if wanted in (Move("auto"), Move("discard")) else None
        if table:
            allowed = allowed if wanted.action == "auto" else ("discard",)
            return simple_ai.choose(table, seat, legal_moves(table, seat, allowed, strict=True))
        options = [move for move in self.match.options[seat] if move.action == wanted.action]
        offer = self.match.state.last_discard if "skip" in allowed else None
        named = (wanted.tile,) if wanted.tile else wanted.tiles
        # A client that knows nothing of red fives names them as plain ones.
        for read in (str, plain)[: 1 if any(map(is_red, named)) else 2]:
            for move in options:
                if in_order(map(read, named)) in _spellings(
                    move, offer.name if offer else "", read
                ):
                    return move
        raise Illegal(f"Player {seat} cannot {wanted.action} with {labels(named)}")

    def _emit(self, name: str, payload: dict[str, Any]) -> None:
        listed = name not in UNLISTED_EVENTS
        data = msgspec.json.encode(Event(name, payload, len(self.history) if listed else None))
        if listed:
            self.history.append(data)
        if name in ("ron", "tsumo"):
            self._wins[payload["player_index"]] = payload["result"]
        for listener in self.listeners:
            if listener.unsent.qsize() <= MAX_UNSENT:
                listener.unsent.put_nowait(data if listener.unsent.qsize() < MAX_UNSENT else None)

    def _emit_allowed(self) -> None:
        self._emit("allowed_actions", {"actions": self.match.allowed()})

    def _reseat(self) -> None:
        """Seats and the driving go to whoever asked first and is still here."""
        named = [listener for listener in self.listeners if listener.client]
        holders = (next((x.client for x in named if seat in x.seats), None) for seat in SEATS)
        seating = Seating(tuple(holders), next((x.client for x in named if x.drives), None))
        if seating != self._seating:
            self._seating = seating
            self._emit("seating", msgspec.structs.asdict(seating))


def _spellings(move: Move, offer: Tile, read: Callable[[Tile], Tile]) -> list[tuple[Tile, ...]]:
    """The tiles that name a move: a call may come with or without the tile on offer."""
    tiles = (move.tile,) if move.tile else move.tiles
    forms = [tiles]
    if move.action == "chi":
        forms.append((*tiles, offer))
    elif move.action in ("pon", "kan") and offer:
        forms.append(without(tiles, offer))
    elif move.action not in ("discard", "riichi", "kan"):
        forms.append(())
    return [in_order(map(read, form)) for form in forms]
