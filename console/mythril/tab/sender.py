"""Sends a person's commands to the game, and fetches the picture that follows."""

import asyncio

from console.errors import LinkError, QuarterdeckError, UsageError
from console.mythril import protocol
from console.mythril.client import GameLost, MythrilClient, Result
from console.mythril.scripts.steps import Step
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.draft import Draft
from console.mythril.window.gestures import Input, warning_for

MAX_WAITING = 4


class Sender:
    def __init__(self, host: MythrilHost, state: ViewState, draft: Draft) -> None:
        self._host, self._state, self._draft = host, state, draft
        self.turn = asyncio.Lock()
        """Held for a command or a check, so that the script has them in the order given."""
        self.client: MythrilClient | None = None
        self.waiting = 0
        """How many of the person's commands have not been answered yet."""

    def running_client(self) -> MythrilClient:
        if not self.client:
            raise LinkError("The game is not running, so nothing was sent")
        return self.client

    async def agreed(self, step: Step) -> bool:
        """Ask first about a step that would trap the game."""
        warning = warning_for(step, window=self.running_client().config.window)
        title = str(step).partition(" ")[2]
        return not warning or await self._host.confirm(title, f"{warning} Click it anyway?")

    async def perform(self, command: Input) -> Result | None:
        """Give a command by hand, and show what it led to. None if it did not get through."""
        client = self.running_client()
        if self.waiting >= MAX_WAITING:
            raise UsageError(f"{MAX_WAITING} commands are waiting for the game already")
        if not await self.agreed(command):
            return None
        self.waiting += 1
        try:
            async with self.turn:
                with self._draft.watching(command):
                    result = await client.send(command)
                    if result.error:
                        raise QuarterdeckError(protocol.refusal_text(result.error))
                    self._state.selected = None
                    self._state.dismiss_failure()
                    await self.show_effect(client, command.action)
        except GameLost as lost:
            # The hint row says this already, with the keys that help.
            if not client.problem and client is self.client:
                raise LinkError(str(lost)) from None
            return None
        finally:
            self.waiting -= 1
        return result

    async def show_effect(self, client: MythrilClient, action: str) -> None:
        if action.startswith("CLICK_") or action in ("KEY", "DRAG", "WAIT", "RESTART"):
            await self.refresh_picture(client)

    async def refresh_picture(self, client: MythrilClient) -> None:
        grabs = client.config.window and client.health in ("combat", "paused", "stalled")
        if grabs or client.health in ("ready", "busy", "waiting"):
            await client.send(protocol.SCREENSHOT, routine="refresh")
