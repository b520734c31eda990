"""The Wire tab: what can be done with a frame once it is found."""

from pathlib import Path
from typing import TYPE_CHECKING

from console.commands import Candidates, Key, Words, command, nearest
from console.errors import UsageError
from console.grammar import counted
from console.history.export import export_frames
from console.history.filter import FIELDS, FLAGS, typed_filter
from console.history.source import FrozenSource
from console.inspector.list_commands import Browser, complete_filter
from console.inspector.table_view import ARROWS
from console.pane import Section, Status
from console.system_pane import SystemPane
from console.systems import SYSTEMS
from console.wire.frame import Frame
from widgets.fields import Field, Item

if TYPE_CHECKING:
    from console.wire.tap import Tap

MAX_EDITED = 4096


def _tapping(pane: "Pane") -> bool:
    return pane.shared.tap is not None


def _holding(pane: "Pane") -> bool:
    return bool(pane.shared.tap and pane.shared.tap.held())


def _systems(pane: "Pane", typed: str) -> Candidates:
    return [f"{name} " for name in SYSTEMS]


class Pane(Browser):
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

    @property
    def tap(self) -> "Tap":
        assert self.shared.tap
        return self.shared.tap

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
        if _holding(self):
            names = ", ".join(self.tap.held())
            return [
                (f"Holding {names}. ", "warn"),
                Key("step"),
                " passes a line, ",
                Key("release"),
                " lets go.",
            ]
        if self.view == "links":
            return [
                "Each link's traffic. ",
                Key("open"),
                " lists its frames, ",
                Key("back"),
                " goes back.",
            ]
        if self.view == "detail":
            return [Key("move"), " scroll, ", Key("copy"), " copies, ", Key("back"), " goes back."]
        if self.shared.past:
            return [
                Key("move"),
                " choose a moment, and the other tabs show it. ",
                Key("playback"),
                " plays.",
            ]
        if not self.shared.journal.end:
            waiting = (
                "Point your client at the tap." if self.shared.tap else "Open a tab to start one."
            )
            return [f"Every message of every game will be listed here. {waiting}"]
        return [
            *("Every message, live. ", Key("move"), " inspect, ", Key("edit-filter"), " filters, "),
            *(Key("rewind"), " shows the games at that frame."),
        ]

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
        complete=complete_filter,
    )
    def hold(self, terms: str = "") -> str:
        rule, live = typed_filter(terms), self.shared.live
        if not rule:
            self.tap.hold_when(None)
            return "Nothing will be held."
        self.tap.hold_when(lambda frame, sent: rule.matches(frame, live if sent else None))
        return f"A connection will be held at: {rule.text}"

    @command(
        "rewind", "Show the game as it was at this frame", keys="b", footer="rewind", view=True
    )
    async def rewind(self) -> None:
        frame = self.selected_frame()
        self.shell.run_line(f"frame {frame.seq}")
        if frame.system in SYSTEMS:
            self.shell.run_line(f"tab {frame.system}")
            (await self.shell.open_pane(frame.system)).attend_to(self._leading(frame))

    @command("copy", "Copy the frame's text", keys="y", footer="copy", view=True)
    def copy_text(self) -> str:
        return self._copy(self.selected_frame().text)

    @command("copy-command", "Copy a command that sends this request", keys="Y", view=True)
    async def copy_command(self) -> str | None:
        frame = self._selected_request()
        link = self.shared.source.link_stats.links.get(frame.link)
        reproduce = SYSTEMS[frame.system].describe.reproduce
        lines: dict[str, str] = reproduce(frame, link.target if link else "")
        if not lines:
            raise UsageError("No command reproduces this frame.")
        index = await self.choose("Copy as", [Item(*pair) for pair in lines.items()])
        return None if index is None else self._copy(list(lines.values())[index])

    @command("resend", "Edit this request and send it again", keys="e", footer="resend")
    async def resend(self) -> str | None:
        frame = self._selected_request()
        if len(frame.data) > MAX_EDITED or not frame.text.isprintable():
            raise UsageError("This frame is too long to edit here, or is not one line of text.")
        route = " ".join(str(frame.meta[key]) for key in ("method", "path") if key in frame.meta)
        values = await self.form(
            f"Resend on {frame.link}", [Field("data", "Send", frame.text)], route
        )
        return None if values is None else await self._send(frame.system, frame, values["data"])

    @command("raw", "Send a line as it stands, through a system's client", complete=_systems)
    async def raw(self, system: str, text: str) -> str | None:
        if system.lower() not in SYSTEMS:
            raise UsageError(f"There is no system {system!r}{nearest(system, SYSTEMS)}")
        return await self._send(system.lower(), None, text)

    @command("export", "Save the listed frames as a new recording", keys="x", view=True)
    async def export(self, file: Path) -> str:
        listing = self.listing
        await listing.catch_up()
        source = listing.source if self.shared.past else FrozenSource(self.shared.live)
        chosen = listing.frames()
        await export_frames(source, chosen, file)
        return f"Saved {len(chosen):,} frames in {file}."

    @command("recording", "Say where this is being recorded", view=True)
    def recording(self) -> str:
        recorder = self.shared.recorder
        if recorder is None or recorder.stopped:
            return "Nothing is being recorded."
        return f"Recording to {recorder.sink.path}"

    def _leading(self, frame: Frame) -> Frame:
        """A reply's request, or else the frame itself."""
        request = self.shared.source.request_of(frame.seq)
        return frame if request is None else self.shared.source.frame(request)

    def _selected_request(self) -> Frame:
        frame = self._leading(self.selected_frame())
        if frame.dir != "tx" or frame.system not in SYSTEMS:
            raise UsageError("Select a request, or the reply to one.")
        return frame

    async def _send(self, system: str, frame: Frame | None, text: str) -> str | None:
        pane = await self.shell.open_pane(system)
        assert isinstance(pane, SystemPane)
        if pane.phase != "connected":
            raise UsageError(f"{pane.title} is not connected.")
        return await pane.resend(frame, text.encode())

    def _held_link(self) -> str:
        """The selected frame's link if it is held, and otherwise the one held longest."""
        held = self.tap.held()
        selected = None if self.selected is None else self.selected_frame().link
        return selected if selected in held else held[0]

    def _copy(self, text: str) -> str:
        self.app.copy_to_clipboard(text)
        return f"Copied, through the terminal: {text[:200]}"
