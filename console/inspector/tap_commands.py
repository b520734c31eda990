"""Commands that hold a tapped connection, step it, and spoil what it carries."""

from typing import TYPE_CHECKING

from console.errors import UsageError
from console.history.filter import typed_filter
from console.history.source import describe
from console.inspector.frame_commands import editable
from console.inspector.list_commands import complete_filter
from console.inspector.list_state import ListState
from console.inspector.table_view import ARROWS
from console.shell.commands import Candidates, Words, command, keyed
from console.shell.pane import Host
from console.tap.faults import KINDS
from console.wire.frame import Frame
from widgets.fields import Field

if TYPE_CHECKING:
    from console.tap.server import Tap


def _tapping(commands: "TapCommands") -> bool:
    return commands.shared.tap is not None


def _holding(commands: "TapCommands") -> bool:
    return _tapping(commands) and bool(commands.tap.held())


def _complete_fault(commands: "TapCommands", typed: str) -> Candidates:
    if " " in typed:
        return complete_filter(commands.shared.source, typed, flags={})
    return [("delay=200ms" if kind == "delay" else kind, about) for kind, about in KINDS.items()]


class TapCommands:
    def __init__(self, host: Host, state: ListState) -> None:
        self._host, self.shared, self._state = host, host.shared, state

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

    @command(
        "edit-held",
        "Edit the held line, and pass it",
        keys="e",
        footer="edit",
        when=_holding,
        view=True,
    )
    async def edit_held(self) -> None:
        link, frame = self._held_link(), self._held_frame()
        field = Field("data", "Pass", editable(frame))
        if values := await self._host.form(f"Edit the held line of {link}", [field]):
            waiting = self.tap.relays[link].next_frame if link in self.tap.held() else None
            if not waiting or waiting.data != frame.data:
                raise UsageError("That line is no longer held.")
            if values["data"] == frame.text:
                self.tap.step(link)
            else:
                self.tap.relays[link].replace_next(values["data"].encode())

    @command("drop-held", "Drop the held line", keys="d", footer="drop", when=_holding, view=True)
    def drop_held(self) -> None:
        self.tap.relays[self._held_frame().link].replace_next(None)

    @command(
        "fault",
        "Spoil what a tap relays: KIND FILTER; nothing ends all faults",
        when=_tapping,
        view=True,
        complete=_complete_fault,
    )
    def fault(self, spec: str = "") -> str:
        from console.tap.flags import add_fault

        if spec.strip().lower() in ("", "off"):
            self.tap.faults = ()
            return "No fault will be injected."
        add_fault(self.tap, spec)
        return f"Injecting: {'; '.join(fault.text for fault in self.tap.faults)}"

    def held_hint(self) -> Words:
        names = ", ".join(self.tap.held())
        if not (frame := self.tap.relays[self._held_link()].next_frame):
            return keyed("{}No line waits. {release} lets go.", (f"Holding {names}. ", "warn"))
        line = f"{ARROWS[frame.dir][0]} {describe(frame, None).summary}"
        return [(f"Holding {names} before ", "warn"), line]

    def _held_frame(self) -> Frame:
        if not (frame := self.tap.relays[self._held_link()].next_frame):
            raise UsageError("No line is waiting yet.")
        return frame

    def _held_link(self) -> str:
        """The selected frame's link if it is held, and otherwise the one held longest."""
        held = self.tap.held()
        selected = None if self._state.selected is None else self._state.selected_frame().link
        return selected if selected in held else held[0]
