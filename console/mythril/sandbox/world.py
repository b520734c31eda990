"""The sandbox's little world, and where things are on its screen."""

from collections import deque
from dataclasses import dataclass, field

from console.mythril.protocol import BUTTONS

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom."""

WIDTH, HEIGHT = 800, 480
TOP_BAR, BOTTOM_BAR = 44, 428
DIALOGS = ("Settings", "Materia", "Jobs", "Shop")
WINDOWS: dict[str, Rectangle] = {"Log": (16, 60, 266, 250), "Progress": (534, 60, 784, 250)}
FIGHTERS = ("Hero", "Healer", "Mage", "Ranger")
MAX_PANELS = 6
MAX_FLAGS = 24


def _lay_out_buttons() -> dict[str, Rectangle]:
    sizes = [len(label) + 3 for label in BUTTONS]
    edges = [4 + (WIDTH - 8) * sum(sizes[:at]) // sum(sizes) for at in range(len(sizes) + 1)]
    return {
        label: (edges[at] + 3, BOTTOM_BAR + 9, edges[at + 1] - 3, HEIGHT - 9)
        for at, label in enumerate(BUTTONS)
    }


BUTTON_PLACES = _lay_out_buttons()


def close_box(panel: Rectangle) -> Rectangle:
    _, top, right, _ = panel
    return right - 42, top, right, top + 42


def _holds(box: Rectangle, x: int, y: int) -> bool:
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


@dataclass
class World:
    seed: int
    day: int = 1
    gold: int = 0
    ore: int = 0
    pressed: str = ""
    panels: list[tuple[str, Rectangle]] = field(default_factory=list)
    """Open dialogs and windows, lowest first."""
    flags: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=MAX_FLAGS))
    clicked_at: tuple[int, int] | None = None
    log: deque[str] = field(default_factory=lambda: deque(maxlen=6))

    def open(self, dialog: str) -> None:
        """Dialogs pile up, as they do in the real game."""
        self.panels = self.panels[1 - MAX_PANELS :]
        shift = 14 * sum(name in DIALOGS for name, _ in self.panels)
        self.panels.append((dialog, (114 + shift, 85 + shift, 685 + shift, 352 + shift)))

    def toggle(self, window: str) -> None:
        panel = (window, WINDOWS[window])
        if panel in self.panels:
            self.panels.remove(panel)
        else:
            self.panels.append(panel)

    def click_at(self, x: int, y: int) -> str:
        """Close a panel or plant a flag there, or return the label of the button there."""
        self.clicked_at, self.pressed = (x, y), ""
        for panel in reversed(self.panels):
            if _holds(panel[1], x, y):
                if _holds(close_box(panel[1]), x, y):
                    self.panels.remove(panel)
                return ""
        if TOP_BAR < y < BOTTOM_BAR and 0 <= x < WIDTH:
            self.flags.append((x, y))
        return next((label for label, box in BUTTON_PLACES.items() if _holds(box, x, y)), "")
