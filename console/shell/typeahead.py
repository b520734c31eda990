"""Keeps typed keys in order around a dialog."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import Any

from textual.app import App
from textual.events import Event
from textual.message_pump import MessagePump

KEY_HOLD_SECONDS = 10


class Typeahead:
    """The keys behind one that a dialog is still working on.

    A key passes from widget to widget, each with a queue of its own. Those typed behind it would
    overtake it there, or reach a dialog that it is about to close.
    """

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._held: deque[Event] = deque()
        self._waiting: asyncio.Task[None] | None = None

    @property
    def holding(self) -> bool:
        return self._waiting is not None

    def hold(self, event: Event) -> None:
        self._held.append(event)

    def hold_until_handled(self) -> None:
        """Call when a key has just been passed to a dialog."""
        target = self._app.focused or self._app.screen
        self._waiting = asyncio.create_task(self._wait(target.ancestors_with_self))

    async def _wait(self, way_up: Sequence[MessagePump]) -> None:
        # The key goes up to the app's bindings, and then what it caused goes up too.
        for node in (*way_up, *way_up):
            await _queue_passed(node)
        self._app.call_later(self._release)

    async def _release(self) -> None:
        self._waiting = None
        while self._held and not self.holding:
            await self._app.on_event(self._held.popleft())


async def _queue_passed(node: MessagePump) -> None:
    """Wait until a widget has handled what is in its queue now, or has been removed."""
    reached = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(lambda: reached.set_result(None)):
        ends: list[asyncio.Future[Any]] = (
            [reached] if isinstance(node, App) else [reached, node.task]
        )
        await asyncio.wait(ends, timeout=KEY_HOLD_SECONDS, return_when=asyncio.FIRST_COMPLETED)
