"""Commands for a game on a virtual display: its keys, and dragging."""

from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.log_view import LogView
from console.mythril.tab.sender import Sender
from console.mythril.window.gestures import KEYS, Drag, KeyPress
from console.shell.commands import Candidates, command


class WindowCommands:
    def __init__(self, host: MythrilHost, state: ViewState, sender: Sender, log: LogView) -> None:
        self._host, self._state, self._sender, self._log = host, state, sender, log

    def _escape_is_free(self) -> bool:
        model = self._host.model
        return model.window and not (model.job or self._log.changed or self._state.changed)

    def _aiming_in_window(self) -> bool:
        return self._host.model.window and self._state.keys_move in ("crosshair", "labels")

    def _key_names(self, typed: str) -> Candidates:
        return KEYS

    @command("key", "Press a key in the game's window", keys="P", complete=_key_names)
    async def press_key(self, name: str) -> None:
        await self._sender.perform(KeyPress(name))

    @command("escape", "Press Escape in the game's window", keys="escape", when=_escape_is_free)
    async def press_escape(self) -> None:
        await self.press_key("Escape")

    @command("drag", "Drag from one pixel of the game's window to another")
    async def drag(self, x: int, y: int, to_x: int, to_y: int) -> None:
        await self._sender.perform(Drag((x, y), (to_x, to_y)))

    @command("drag-here", "Start a drag here, or end it", keys="d", when=_aiming_in_window)
    async def drag_here(self) -> None:
        state = self._state
        state.require_latest()
        here = state.crosshair if state.aiming and state.crosshair else state.picked
        if start := state.drag_start:
            state.drag_start = None
            await self.drag(*start, *here)
        else:
            state.keys_move, state.crosshair, state.drag_start = "crosshair", here, here
