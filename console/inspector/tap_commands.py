"""Commands that hold a tapped connection and step it."""

from typing import TYPE_CHECKING

from console.commands import command
from console.history.filter import typed_filter
from console.inspector.list_commands import complete_filter
from console.inspector.list_state import ListState
from console.shell.state import SharedState

if TYPE_CHECKING:
    from console.wire.tap import Tap


def _tapping(commands: "TapCommands") -> bool:
    return commands.shared.tap is not None


def _holding(commands: "TapCommands") -> bool:
    return _tapping(commands) and bool(commands.tap.held())


class TapCommands:
    def __init__(self, shared: SharedState, state: ListState) -> None:
        self.shared, self._state = shared, state

    @property
    def tap(self) -> "Tap":
        assert self.shared.tap
        return self.shared.tap

    @command(
        "step",
        "Pass one line of a held connection",
        keys="n",
        footer="next",
        when=_holding,
        view=True,
    )
    def step(self) -> None:
        self.tap.step(self._held_link())

    @command(
        "release", "Let a held connection go on", keys="c", footer="go on", when=_holding, view=True
    )
    def release(self) -> None:
        self.tap.release(self._held_link())

    @command(
        "hold",
        "Hold a tapped connection at a line that matches; nothing turns it off",
        when=_tapping,
        view=True,
        complete=lambda self, typed: complete_filter(self.shared.source, typed),
    )
    def hold(self, terms: str = "") -> str:
        rule, live = typed_filter(terms), self.shared.live
        if not rule:
            self.tap.hold_when(None)
            return "Nothing will be held."
        self.tap.hold_when(lambda frame, sent: rule.matches(frame, live if sent else None))
        return f"A connection will be held at: {rule.text}"

    def _held_link(self) -> str:
        """The selected frame's link if it is held, and otherwise the one held longest."""
        held = self.tap.held()
        selected = None if self._state.selected is None else self._state.selected_frame().link
        return selected if selected in held else held[0]
