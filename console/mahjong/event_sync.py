"""Keeps a client's model true to its game: the socket wakes it, and the state decides."""

import asyncio
import math
import secrets
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from console.errors import LinkError
from console.mahjong.client import NOT_FOUND, UNAVAILABLE, MahjongClient, Refusal
from console.mahjong.game.table import SEATS
from console.mahjong.game.tiles import label, plain
from console.mahjong.protocol import UNLISTED_EVENTS, Event, State

READ_TRIES = 3
LAG_SECONDS = 0.4
"""How long events get to catch up with a state. MyMahjong sends them every 0.1 s."""
SILENCE_SECONDS = 1.0
RESYNC_SECONDS = 5.0
REOPEN_SECONDS = 1.0
REST_SECONDS = 0.005
MAX_LATE = 256
OUTAGE_STEP_SECONDS = 0.25

T = TypeVar("T")
Allowed = tuple[tuple[str, ...], ...]


class Reading(NamedTuple):
    """A state, and the actions that are open to each seat in it."""

    state: State
    allowed: Allowed


class EventSync:
    """A client's reader of events and states. `on_event` also hears those from the history."""

    def __init__(self, client: MahjongClient, on_event: Callable[[Event], object] | None) -> None:
        self.name = secrets.token_hex(4)
        """How a server that seats its clients knows this one."""
        self._client, self._model, self._on_event = client, client.model, on_event
        client.on_event, client.callbacks.on_error = self._on_game_event, self.wake
        self._woken, self._told = asyncio.Event(), asyncio.Event()
        self._allowed: Allowed = ()
        self._claim: dict[str, object] | None = None
        self._has_history = True
        self._reopen_after = REOPEN_SECONDS
        self.polling = False
        """The socket would not open, so the state is asked for in its place."""
        self._events_heard = 0
        self._fetched: deque[Event] = deque(maxlen=MAX_LATE)
        """Taken from the history before the socket brought them, which it still may."""
        self._heard_at = self._opened_at = self._resynced_at = -math.inf

    def wake(self) -> None:
        self._woken.set()

    async def rest(self, seconds: float) -> None:
        """Wait until something may have changed."""
        socket = self._client.socket
        waits: list[asyncio.Task[object]] = [asyncio.create_task(self._woken.wait())]
        if socket and not socket.closed and not self.polling:
            waits.append(asyncio.create_task(socket.wait_closed()))
        else:
            seconds = min(seconds, REOPEN_SECONDS)
        try:
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        await asyncio.sleep(REST_SECONDS)

    async def listen(self, seats: list[int], drive: bool) -> None:
        """Have the socket open and, where the server seats its clients, these seats held."""
        client, claim = self._client, dict[str, object]()
        if "seats" in client.features:
            claim = {"client": self.name, "seats": "".join(map(str, seats)), "drive": int(drive)}
        dropped = self.polling or (client.socket and client.socket.closed)
        due = dropped and _since(self._opened_at) > self._reopen_after
        if not due and (claim == self._claim or self.polling):
            return
        self._claim, self._opened_at = claim, time.monotonic()
        if "numbered_events" in client.features:
            claim = claim | {"since": self._model.record.next_seq or 0}
        try:
            await client.listen(**claim)
        except LinkError as error:
            # A proxy may block sockets. If the server itself is gone, the next reading says so.
            if not self.polling:
                client.link.note("polling", f"playing by polling: {error}")
            self.polling, self._opened_at = True, time.monotonic()
            self._reopen_after *= 4
        else:
            self.polling, self._reopen_after = False, REOPEN_SECONDS

    async def wait_out(self, refusal: Refusal, waited: float) -> float:
        """Pause during an outage, and return the time paused so far. Raises `LinkError` at last."""
        if waited >= self._client.timeout:
            raise LinkError(f"{self._client.link.target} is unavailable: {refusal}")
        await asyncio.sleep(OUTAGE_STEP_SECONDS)
        return waited + OUTAGE_STEP_SECONDS

    async def patiently(self, ask: Callable[[], Awaitable[T]]) -> T:
        """Ask something that changes nothing, again and again while the server is unavailable."""
        waited = 0.0
        while True:
            try:
                return await ask()
            except Refusal as refusal:
                if refusal.status not in UNAVAILABLE:
                    raise
                waited = await self.wait_out(refusal, waited)

    async def read(self) -> Reading:
        """The present reading. Raises `LinkError` if the game cannot be read, or cannot be so."""
        for _ in range(READ_TRIES):
            reading = await self._read()
            # The state and the actions are two replies, and another client may move between them.
            if not (fault := _impossible_hand(reading)):
                return reading
        raise LinkError(f"the server is at fault in game {self._client.game_id}: {fault}")

    async def _read(self) -> Reading:
        self._woken.clear()
        for tries_left in reversed(range(READ_TRIES)):
            try:
                state = await self.patiently(self._client.get_state)
                allowed = state.allowed_actions or await self.patiently(
                    self._client.all_allowed_actions
                )
                break
            except Refusal as refusal:
                if not tries_left:
                    gone = refusal.status == NOT_FOUND
                    why = "the server no longer has it" if gone else str(refusal)
                    raise LinkError(f"cannot read game {self._client.game_id}: {why}") from None
        self._allowed = allowed
        if (waiting := state.waiting_for_claims) is not None:
            # The list of who is waiting is surer than MyMahjong's cached actions.
            allowed = tuple(
                (*allowed[seat], "skip")
                if seat in waiting
                else ()
                if waiting or seat != state.current_player
                else allowed[seat]
                for seat in SEATS
            )
        return Reading(state, allowed)

    async def catch_up(self, state: State, *, exactly: bool) -> None:
        """Bring the record up to the state. Unless `exactly`, events that merely lag are let be."""
        model, record = self._model, self._model.record
        ended = state.blank or state.game_over
        new_hand = not record.table or record.table.hand_id != (state.round_number, state.honba)
        flowing = model.sync == "behind" and _since(self._heard_at) < SILENCE_SECONDS
        can_wait = flowing or _since(self._resynced_at) < RESYNC_SECONDS
        if can_wait and not (exactly or ended or new_hand):
            return

        def caught_up() -> bool:
            return bool(model.record.final) or (not ended and model.sync in ("agreed", "ahead"))

        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self.polling else LAG_SECONDS):
                while not caught_up():
                    self._told.clear()
                    await self._told.wait()
        if not caught_up():
            await self.resync()
        if caught_up():
            return
        if not ended:
            self._client.link.note("adopt", "events are missing: going on from the state")
        elif not self._has_history and model.table:
            self._client.link.note("over", "", scores=list(model.table.scores))

    async def resync(self) -> None:
        """Fetch the whole history, which the model then folds afresh."""
        self._resynced_at = time.monotonic()
        if not self._has_history:
            return
        try:
            events = await self.patiently(self._client.history)
        except Refusal as refusal:
            self._has_history = refusal.status >= 500
            return
        fresh = events[self._events_heard :]
        self._fetched.extend(fresh)
        if self._on_event:
            for event in fresh:
                self._on_event(event)
        self._events_heard = len(events)

    def _on_game_event(self, event: Event) -> None:
        listed = event.name not in UNLISTED_EVENTS
        if event.seq is not None and event.seq < self._events_heard:
            return
        if listed and self._fetched and self._fetched.popleft() == event:
            return
        if listed:
            self._fetched.clear()
            self._events_heard += 1
            self._heard_at = time.monotonic()
        self._told.set()
        if event.name == "allowed_actions":
            changed = tuple(map(tuple, (event.payload or {})["actions"])) != self._allowed
        else:
            # Reading next-actions and being refused both make events, which must not feed back.
            echo = event.name in ("next_actions", "error")
            news = self._model.sync in ("ahead", "lost") or event.name in ("seating", "end_game")
            changed = news and not echo
        if changed:
            self.wake()
        if self._on_event:
            self._on_event(event)


def _impossible_hand(reading: Reading) -> str:
    """What is wrong with a hand that cannot be played; "" if all can."""
    if reading.state.blank or reading.state.game_over:
        return ""
    for seat, player in enumerate(reading.state.players):
        size, due = len(player.hand.tiles), 13 - 3 * len(player.hand.melds)
        due += "discard" in reading.allowed[seat]
        if size < due:
            return f"seat {seat} holds {size} tiles, and should hold {due}"
        kind, copies = Counter(plain(tile.name) for tile in player.hand.tiles).most_common(1)[0]
        if copies > 4:
            return f"seat {seat} holds {copies} of {label(kind)}"
    return ""


def _since(moment: float) -> float:
    return time.monotonic() - moment
