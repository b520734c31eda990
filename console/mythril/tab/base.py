"""The state that the tab's commands and views share."""

from typing import Literal

from console.mythril.model import Model, Shot
from console.system_pane import SystemHost
from widgets.viewport import Pair

MythrilHost = SystemHost[Model]


class ViewState:
    """Which screenshot is shown, and how."""

    def __init__(self, host: MythrilHost) -> None:
        self._host = host
        self.keys_move: Literal["buttons", "crosshair"] = "buttons"
        self.selected: int | None = None
        """The number of the shot that is shown; None follows the latest."""
        self.marked: int | None = None
        self.comparing = False
        self.scale: float | None = None
        self.centre: Pair | None = None
        self.crosshair: Pair | None = None

    @property
    def aiming(self) -> bool:
        return self.keys_move == "crosshair"

    @property
    def shot(self) -> Shot | None:
        """The screenshot to show."""
        model = self._host.model
        return model.shot(self.selected or 0) or (model.film[-1] if model.film else None)

    @property
    def against(self) -> Shot | None:
        """The screenshot that it is compared with: the marked one, or else the one before it."""
        if not (self.comparing and (shot := self.shot)):
            return None
        model = self._host.model
        return model.shot(self.marked or 0) or model.shot(shot.number - 1) or shot

    @property
    def showing_latest(self) -> bool:
        return self._host.model.shot(self.selected or 0) is None
