"""Commands that drive the game by hand: its buttons, waits, screenshots and auto-refresh."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from console import storage
from console.errors import UsageError
from console.mythril import protocol
from console.mythril.client import GameLost, MythrilClient
from console.mythril.protocol import Command
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.sender import Sender
from console.mythril.tab.text_commands import TextCommands
from console.shell.commands import Candidates, command
from widgets.rows import RowList

USUAL_REFRESH_SECONDS = 1.0
FASTEST_REFRESH_SECONDS = 0.1
MAX_OWN_BUTTONS = 200


def _buttons_file() -> Path:
    return storage.settings_folder() / "mythril" / "buttons.txt"


def _labels_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


class GameCommands:
    def __init__(
        self, host: MythrilHost, state: ViewState, sender: Sender, text: TextCommands
    ) -> None:
        self._text = text
        self._host, self._state, self._sender = host, state, sender
        self.own_labels: list[str] = []
        self.refresh_seconds = 0.0
        self._rows = {False: RowList(), True: RowList()}
        self._refreshing: asyncio.Task[None] | None = None

    @property
    def labels(self) -> list[str]:
        if self._host.model.combat:
            return list(protocol.COMBAT_BUTTONS)
        return list(
            dict.fromkeys([*protocol.BUTTONS, *self._host.options["button"], *self.own_labels])
        )

    @property
    def button_rows(self) -> RowList:
        return self._rows[self._host.model.combat]

    async def load_buttons(self) -> None:
        path = _buttons_file()
        if path.exists():
            text = await asyncio.to_thread(storage.read_text, path)
            self.own_labels = _labels_in(text)[:MAX_OWN_BUTTONS]

    def _label_candidates(self, typed: str) -> Candidates:
        return self.labels

    def _own_label_candidates(self, typed: str) -> Candidates:
        return self.own_labels

    def _on_buttons(self) -> bool:
        return self._state.keys_move == "buttons" and not self._host.model.job

    @command(
        "pick",
        "Pick a button",
        keys={"up": "up", "down": "down", "k": "up", "j": "down"},
        footer="pick",
        when=_on_buttons,
        view=True,
    )
    def pick(self, way: Literal["up", "down"]) -> None:
        rows = self.button_rows
        rows.cursor = (rows.cursor + (1 if way == "down" else -1)) % len(self.labels)

    @command("press", "Click the picked button", keys="enter", footer="click", when=_on_buttons)
    def press(self) -> object:
        labels = self.labels
        return self.click_button(labels[min(self.button_rows.cursor, len(labels) - 1)])

    @command("click", "Click a button by its label", complete=_label_candidates)
    async def click_button(self, label: str) -> None:
        labels = self.labels
        # The game minds letter case; a person should not have to.
        if label not in labels:
            label = next((each for each in labels if each.casefold() == label.casefold()), label)
        if label in labels:
            self.button_rows.cursor = labels.index(label)
        if self._host.live.paused:
            await self._text.click_text(label)
        else:
            await self._sender.perform(Command("CLICK_BUTTON", label))

    @command("click-at", "Click a pixel")
    async def click_at(self, x: int, y: int) -> None:
        await self._sender.perform(Command("CLICK_COORDS", x=x, y=y))

    @command("screenshot", "Take a screenshot now", keys="s")
    async def screenshot(self) -> str | None:
        last = self._host.live.film[-1:]
        taken = await self._sender.perform(protocol.SCREENSHOT)
        return (
            "The picture has not changed." if taken and self._host.live.film[-1:] == last else None
        )

    @command("wait", "Let the game run for some seconds")
    async def wait(self, seconds: float) -> None:
        await self._sender.perform(Command("WAIT", seconds=seconds))

    @command("ping", "Check that the game answers")
    async def ping(self) -> str | None:
        return "The game answers." if await self._sender.perform(protocol.PING) else None

    @command("exit-game", "Send EXIT, which ends the game")
    async def exit_game(self) -> None:
        await self._sender.perform(protocol.EXIT)

    @command("auto-refresh", "Take a screenshot every so many seconds; 0 stops it", keys="a")
    def refresh_every(self, seconds: float | None = None) -> str:
        if seconds is None:
            seconds = 0 if self.refresh_seconds else USUAL_REFRESH_SECONDS
        if seconds and seconds < FASTEST_REFRESH_SECONDS:
            raise UsageError(f"The shortest time is {FASTEST_REFRESH_SECONDS} seconds")
        self.refresh_seconds = seconds
        self.keep_refreshing()
        return f"Refreshing every {seconds:g} s." if seconds else "Auto-refresh is off."

    @command("add-button", "List a label of your own, from now on")
    async def add_button(self, label: str) -> str:
        Command("CLICK_BUTTON", label)
        if len(self.own_labels) >= MAX_OWN_BUTTONS:
            raise UsageError(f"You can add at most {MAX_OWN_BUTTONS} buttons")
        await self._edit_buttons(lambda labels: [*labels, label])
        if label in self.labels:
            self.button_rows.cursor = self.labels.index(label)
        return f"Added {label}."

    @command("remove-button", "Remove a label that you added", complete=_own_label_candidates)
    async def remove_button(self, label: str) -> str:
        if label not in self.own_labels:
            raise UsageError(f"{label!r} is not a button that you added")
        await self._edit_buttons(lambda labels: [each for each in labels if each != label])
        return f"Removed {label}."

    def keep_refreshing(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        if self.refresh_seconds and self._sender.client:
            self._refreshing = self._host.spawn_in_session(
                self._refresh_for_ever(self._sender.client)
            )

    async def _refresh_for_ever(self, client: MythrilClient) -> None:
        while True:
            await asyncio.sleep(self.refresh_seconds)
            if self._host.shown and client.health in ("ready", "combat", "paused"):
                with contextlib.suppress(GameLost):
                    await self._sender.refresh_picture(client)

    async def _edit_buttons(self, change: Callable[[list[str]], list[str]]) -> None:
        def rewrite(text: str) -> str:
            return "".join(f"{label}\n" for label in dict.fromkeys(change(_labels_in(text))))

        await asyncio.to_thread(storage.update_text, _buttons_file(), rewrite)
        await self.load_buttons()
