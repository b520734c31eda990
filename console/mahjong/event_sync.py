"""Keeps a client's model true to its game: the socket wakes it, and the state decides."""

import asyncio
import math
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from console.errors import LinkError
from console.mahjong.client import NOT_FOUND, MahjongClient, Refusal
from console.mahjong.protocol import UNLISTED_EVENTS, Event, State
from console.mahjong.table import SEATS

READ_TRIES = 3
LAG_SECONDS = 0.4
"""How long events get to catch up with a state. MyMahjong sends them every 0.1 s."""
SILENCE_SECONDS = 1.0
RESYNC_SECONDS = 5.0
REOPEN_SECONDS = 1.0
REST_SECONDS = 0.005
MAX_LATE = 256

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
        client.on_event, client.callbacks.on_error = self._heard, self.wake
        self._woken, self._told = asyncio.Event(), asyncio.Event()
        self._allowed: Allowed = ()
        self._claim: dict[str, object] | None = None
        self._has_history = True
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
        if socket and not socket.closed:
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
        dropped = client.socket and client.socket.closed
        if claim == self._claim and not (dropped and _since(self._opened_at) > REOPEN_SECONDS):
            return
        self._claim, self._opened_at = claim, time.monotonic()
        if "numbered_events" in client.features:
            claim = claim | {"since": self._model.record.next_seq or 0}
        await client.listen(**claim)

    async def read(self) -> Reading:
        self._woken.clear()
        for tries_left in reversed(range(READ_TRIES)):
            try:
                state = await self._client.get_state()
                allowed = state.allowed_actions or await self._client.all_allowed_actions()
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
            async with asyncio.timeout(LAG_SECONDS):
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
            events = await self._client.history()
        except Refusal as refusal:
            self._has_history = refusal.status >= 500
            return
        fresh = events[self._events_heard :]
        self._fetched.extend(fresh)
        if self._on_event:
            for event in fresh:
                self._on_event(event)
        self._events_heard = len(events)

    def _heard(self, event: Event) -> None:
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


def _since(moment: float) -> float:
    return time.monotonic() - moment
