"""The state that the tab's commands and views share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from console.errors import UsageError
from console.mythril.model import Model, Shot
from console.mythril.pictures import Box
from console.mythril.scripts.steps import Step
from console.shell.system_pane import SystemHost
from widgets.surface import Span
from widgets.viewport import Pair

MythrilHost = SystemHost[Model]
Way = Literal["left", "right", "up", "down"]
WAYS: dict[Way, Pair] = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
ARROWS = {way: way for way in WAYS} | {"h": "left", "j": "down", "k": "up", "l": "right"}


@dataclass
class ScriptRun:
    name: str
    steps: Sequence[Step]
    marks: str = ""
    """The mark of each step that has had its turn."""
    failure: str = ""


class ViewState:
    """Which screenshot is shown, and how."""

    def __init__(self, host: MythrilHost) -> None:
        self._host = host
        self.keys_move: Literal["buttons", "crosshair", "labels", "log", "script"] = "buttons"
        self.selected: int | None = None
        """The number of the shot that is shown; None follows the latest."""
        self.marked: int | None = None
        self.comparing = False
        self.scale: float | None = None
        self.centre: Pair | None = None
        self.crosshair: Pair | None = None
        self.picked: Pair = (0, 0)
        """The centre of the label that was picked last."""
        self.search = ""
        self.drag_start: Pair | None = None
        self.corner: Pair | None = None
        """Where a region that is being marked starts. The crosshair is its other corner."""
        self.step = 0
        """The index of the picked step of the script."""
        self.script_run: ScriptRun | None = None
        """The script that is being run, or that was last."""
        self.crash_note: Span | None = None
        """Where the script of the last crash is, or why it was not saved."""

    @property
    def changed(self) -> bool:
        """Whether there is anything for `back` to undo."""
        looking = self.comparing or self.scale or self.marked or not self.showing_latest
        return bool(looking or self.failure) or self.keys_move != "buttons"

    def dismiss_failure(self) -> None:
        self.script_run = None if self.failure else self.script_run

    def stop_picking(self) -> None:
        self.search = ""
        if self.keys_move != "crosshair":
            self.keys_move = "buttons"

    def require_latest(self) -> None:
        if not self.showing_latest:
            raise UsageError("This is an earlier picture; go back to the latest to click on it")

    @property
    def aiming(self) -> bool:
        return self.keys_move == "crosshair"

    @property
    def failure(self) -> str:
        """Why the last script stopped, until the person goes on."""
        return self.script_run.failure.partition("\n")[0] if self.script_run else ""

    @property
    def region(self) -> Box | None:
        if not (self.aiming and self.corner and self.crosshair):
            return None
        (left, right), (top, bottom) = map(sorted, zip(self.corner, self.crosshair, strict=True))
        return left, top, right - left + 1, bottom - top + 1

    @property
    def shot(self) -> Shot | None:
        """The screenshot to show."""
        model = self._host.model
        return model.shot(self.selected or 0) or (model.film[-1] if model.film else None)

    @property
    def against(self) -> Shot | None:
        """The screenshot to compare the shown one with: the marked one, or else the one before."""
        shot = self.shot
        if not (self.comparing and shot):
            return None
        model = self._host.model
        return model.shot(self.marked or 0) or model.shot(shot.number - 1) or shot

    @property
    def showing_latest(self) -> bool:
        return self._host.model.shot(self.selected or 0) is None
