"""The Wire tab: its help, its hints, and the commands and views that it holds."""

from console.grammar import counted
from console.history.filter import FIELDS, FLAGS
from console.inspector.diff_commands import DiffCommands
from console.inspector.frame_commands import FrameCommands
from console.inspector.layout import Layout
from console.inspector.list_commands import ListCommands
from console.inspector.list_state import ListState
from console.inspector.table_view import ARROWS
from console.inspector.tap_commands import TapCommands
from console.shell.commands import Words, keyed
from console.shell.pane import BasePane, Section, Shell, Status
from widgets.surface import Surface


class Pane(BasePane):
    COMMAND_GROUPS = (DiffCommands, TapCommands, FrameCommands, ListCommands)
    HELP_SECTIONS = (
        Section(
            "The wire",
            [
                "Every message on every link is a frame, and all of them are listed here, with "
                "the console's own notes. The tabs are drawn from these frames alone, so any "
                "frame can take you back to that moment.",
            ],
            [
                (ARROWS["tx"], "sent"),
                (ARROWS["rx"], "received"),
                (ARROWS["note"], "a note of the console's: connected, a timeout, a pause"),
                (("✗", "warn"), "an error: a refusal or a failure"),
                (("‼", "bold bad"), "a violation of the protocol, by either side"),
            ],
        ),
        Section(
            "Filters",
            ["Every term must match, in any letter case: system:zappy dir:rx !error slow:200ms"],
            [
                ('word  "a phrase"', "in the data, the summary or the link's name"),
                ("/regex/", "a regular expression, in the same places"),
                ("!term", "the opposite of any term"),
                *FLAGS.items(),
                *((f"{name}:", about) for name, about in FIELDS.items()),
            ],
        ),
    )

    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.state = ListState(self)
        self.diff_commands = DiffCommands(self, self.state)
        self.tap_commands = TapCommands(self, self.state)
        self.frame_commands = FrameCommands(self, self.state)
        self.list_commands = ListCommands(self, self.state)
        self._arrangement = Layout(self, self.state)

    @property
    def tick(self) -> float | None:
        if self.state.rows.unfinished:
            return 0.1
        return 1 if self.state.view == "links" else None

    def draw(self, surface: Surface) -> None:
        self._arrangement.draw(surface)

    def limit_to(self, system: str) -> None:
        if system != self.state.system:
            self.state.system = system
            self.state.refilter()

    def next_frame(self, seq: int, step: int) -> int | None:
        return self.state.next_frame(seq, step)

    def status(self) -> Status:
        shared = self.shared
        if shared.mode != "live":
            return Status(shared.origin, shared.mode, "info")
        count = sum(
            link.open and bool(link.target) for link in shared.live.link_stats.links.values()
        )
        links = counted(count, "link")
        if shared.recorder and not shared.recorder.stopped:
            return Status(links, "recording", "good")
        return Status(links, "not recording", "warn")

    def hint(self) -> Words:
        if self.shared.tap and self.shared.tap.held():
            return self.tap_commands.held_hint()
        if self.state.view == "diff":
            return self.diff_commands.hint()
        if self.shared.compared and self.state.view == "frames":
            return keyed("The frames of one recording. {differences} returns to the differences.")
        if self.state.view == "links":
            return keyed("Each link's traffic. {open} lists its frames, {back} goes back.")
        if self.state.view == "detail":
            return keyed("{move} scroll, {copy} copies, {back} goes back.")
        if self.shared.past:
            return keyed("{move} choose a moment, and the other tabs show it. {playback} plays.")
        if not self.shared.journal.end:
            waiting = (
                "Point your client at the tap." if self.shared.tap else "Open a tab to start one."
            )
            return [f"Every message of every game will be listed here. {waiting}"]
        return keyed(
            "Every message, live. {move} inspect, {hide-routine} {} polls, "
            "{rewind} shows the games at a frame.",
            "shows" if self.state.hide_routine else "hides",
        )
