"""Takes keys and pastes to the `:` line, a command or a dialog, in the order they were typed."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Protocol

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen

from console.shell.dispatch import Dispatcher
from console.shell.painter import Painter
from console.shell.state import SharedState
from console.shell.tab_area import TabArea
from widgets.prompt import Prompt

KEY_HOLD_SECONDS = 10


class KeyboardHost(Protocol):
    shared: SharedState
    dispatcher: Dispatcher
    tab_area: TabArea
    painter: Painter
    prompt: Prompt

    @property
    def screen_stack(self) -> Sequence[Screen[Any]]: ...
    def act(self, action: Callable[[], object]) -> None: ...
    def run_line(self, line: str) -> None: ...
    async def on_event(self, event: events.Event) -> None: ...


class Keyboard:
    """Holds the keys behind one that a dialog is still working on.

    A key passes from widget to widget, each with a queue of its own. Those typed behind it would
    overtake it there, or reach a dialog that it is about to close.
    """

    def __init__(
        self, app: KeyboardHost, pass_to_textual: Callable[[events.Event], Awaitable[None]]
    ) -> None:
        self._app, self._pass_to_textual = app, pass_to_textual
        self._keys_wait_for: set[asyncio.Future[Any]] = set()
        self._held: deque[events.Event] = deque()
        self._waiting: asyncio.Task[None] | None = None

    @property
    def holding(self) -> bool:
        return self._waiting is not None

    def hold_for(self, work: Awaitable[Any]) -> None:
        future = asyncio.ensure_future(work)
        self._keys_wait_for.add(future)
        future.add_done_callback(self._keys_wait_for.discard)

    async def take(self, event: events.Event) -> None:
        typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if typed and self.holding:
            self._held.append(event)
            return
        if typed and self._keys_wait_for:
            await asyncio.wait(self._keys_wait_for, timeout=KEY_HOLD_SECONDS)
        in_dialog = len(self._app.screen_stack) > 1
        if isinstance(event, events.Key) and typed and (not in_dialog or self._leaves(event.key)):
            self._key(event)
            # A command that opens a dialog does so before the next key is read.
            await asyncio.sleep(0)
        elif isinstance(event, events.Paste) and typed and not in_dialog:
            self._paste(event.text)
        else:
            await self._pass_to_textual(event)
            if typed:
                self._hold_until_handled()

    def _leaves(self, key: str) -> bool:
        """Whether this key quits or suspends even from a dialog or the `:` line."""
        line = {"f9": "quit", "ctrl+z": "suspend"}.get(key)
        return key in self._app.dispatcher.keys_for(line) if line else key == "ctrl+q"

    def _key(self, event: events.Key) -> None:
        character = event.character if event.is_printable else None
        # Most terminals send alt+d as escape and d, and Textual then reports the letter too.
        if event.key.startswith("alt+") and (
            self._app.prompt.display or self._app.dispatcher.is_bound(event.key)
        ):
            character = None
        if not self._app.prompt.display or self._leaves(event.key):
            self._app.painter.forget_notice()
            key = character if character and character != " " else event.key
            self._app.act(partial(self._app.dispatcher.press, key))
        elif character:
            self._app.prompt.insert(character)
        elif event.key == "enter":
            self._app.run_line(self._app.prompt.close(keep=True))
        elif event.key in ("escape", "ctrl+c") or (
            event.key == "backspace" and not self._app.prompt.text
        ):
            self._app.prompt.close(keep=False)
        else:
            self._app.prompt.press(event.key)

    def _paste(self, text: str) -> None:
        if self._app.prompt.display:
            self._app.prompt.insert(text.strip("\r\n"))
        elif (pane := self._app.tab_area.focused) and not self._app.shared.orders_off:
            self._app.act(partial(pane.pasted, text))

    def _hold_until_handled(self) -> None:
        """Call when a key has just been passed to a dialog."""
        screen = self._app.screen_stack[-1]
        target = screen.focused or screen
        self._waiting = asyncio.create_task(self._wait(target.ancestors_with_self))

    async def _wait(self, way_up: Sequence[MessagePump]) -> None:
        # The key goes up to the app's bindings, and then what it caused goes up too.
        for node in (*way_up, *way_up):
            await _queue_passed(node)
        way_up[-1].call_later(self._release)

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
