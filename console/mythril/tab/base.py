"""What the tab's groups of commands share: the game, and the way a command is given."""

from typing import Literal

from console.errors import LinkError, QuarterdeckError, UsageError
from console.mythril import protocol
from console.mythril.client import Client, GameLost, Result
from console.mythril.model import Model
from console.mythril.protocol import Command
from console.pane import Shell
from console.system_pane import SystemPane

MAX_WAITING = 4


class GamePane(SystemPane[Model]):
    reconnects = False

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.client: Client | None = None
        self.keys_move: Literal["buttons", "crosshair"] = "buttons"
        self.selected: int | None = None
        """The number of the shot that is shown; None follows the latest."""
        self._waiting = 0

    def running_client(self) -> Client:
        if not self.client:
            raise LinkError("The game is not running, so nothing was sent")
        return self.client

    async def agreed(self, command: Command) -> bool:
        """Ask first about a command that would trap the game."""
        warning = command.warning
        return not warning or await self.confirm(command.target, f"{warning} Click it anyway?")

    async def perform(self, command: Command) -> Result | None:
        """Give a command by hand, and show what it led to. None if it did not get through."""
        client = self.running_client()
        if self._waiting >= MAX_WAITING:
            raise UsageError(f"{MAX_WAITING} commands are waiting for the game already")
        if not await self.agreed(command):
            return None
        self._waiting += 1
        try:
            result = await client.send(command)
            if result.error:
                raise QuarterdeckError(protocol.explain(result.error))
            self.selected = None
            await self.show_effect(client, command.action)
        except GameLost as lost:
            # The hint row says this already, with the keys that help.
            if not client.problem and client is self.client:
                raise LinkError(str(lost)) from None
            return None
        finally:
            self._waiting -= 1
        return result

    async def show_effect(self, client: Client, action: str) -> None:
        if action in ("CLICK_BUTTON", "CLICK_COORDS", "WAIT", "RESTART"):
            await self.refresh_picture(client)

    async def refresh_picture(self, client: Client) -> None:
        if client.health in ("ready", "busy", "waiting"):
            await client.send(protocol.SCREENSHOT, routine="refresh")
