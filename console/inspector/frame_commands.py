"""What can be done with a frame once it is found: rewind to it, copy, resend or export it."""

from pathlib import Path

from msgspec.structs import replace

from console.errors import UsageError
from console.history.export import export_frames
from console.history.source import FrozenSource
from console.inspector.list_state import ListState
from console.shell import clipboard
from console.shell.commands import command, nearest
from console.shell.pane import Host
from console.shell.system_pane import SystemPane
from console.systems import SYSTEMS
from console.wire.frame import Frame
from widgets.fields import Field, Item

MAX_EDITED = 4096


def editable(frame: Frame) -> str:
    if len(frame.data) > MAX_EDITED or not frame.text.isprintable():
        raise UsageError("This frame is too long to edit here, or is not one line of text.")
    return frame.text


class FrameCommands:
    def __init__(self, host: Host, state: ListState) -> None:
        self._host, self._state = host, state

    @command(
        "rewind", "Show the game as it was at this frame", keys="b", footer="rewind", view=True
    )
    async def rewind(self) -> None:
        frame = self._state.selected_frame()
        self._host.shell.run_line(f"frame {frame.seq}")
        if frame.system in SYSTEMS:
            self._host.shell.run_line(f"tab {frame.system}")
            (await self._host.shell.open_pane(frame.system)).attend_to(self._leading(frame))

    @command("copy", "Copy the frame's text", keys="y", footer="copy", view=True)
    async def copy_text(self) -> str:
        return await self._copy(self._state.selected_frame().text)

    @command("copy-command", "Copy a command that sends this request", keys="Y", view=True)
    async def copy_command(self) -> str | None:
        frame = self._selected_request()
        link = self._host.shared.source.link_stats.of(frame.link)
        if link and link.first_request != frame.data:
            opening = link.first_request.decode("utf-8", "replace")
            frame = replace(frame, meta={**frame.meta, "first_request": opening})
        reproduce = SYSTEMS[frame.system].describe.reproduce
        lines: dict[str, str] = reproduce(frame, link.target if link else "")
        if not lines:
            raise UsageError("No command reproduces this frame.")
        index = await self._host.choose("Copy as", [Item(*pair) for pair in lines.items()])
        return None if index is None else await self._copy(list(lines.values())[index])

    @command("resend", "Edit this request and send it again", keys="e", footer="resend")
    async def resend(self) -> str | None:
        frame = self._selected_request()
        route = " ".join(str(frame.meta[key]) for key in ("method", "path") if key in frame.meta)
        values = await self._host.form(
            f"Resend on {frame.link}", [Field("data", "Send", editable(frame))], route
        )
        return None if values is None else await self._send(frame.system, frame, values["data"])

    @command(
        "raw",
        "Send a line as it stands, through a system's client",
        complete=lambda *_: [f"{name} " for name in SYSTEMS],
    )
    async def raw(self, system: str, text: str) -> str | None:
        if system.lower() not in SYSTEMS:
            raise UsageError(f"There is no system {system!r}{nearest(system, SYSTEMS)}")
        return await self._send(system.lower(), None, text)

    @command("export", "Save the listed frames as a new recording", keys="x", view=True)
    async def export(self, file: Path) -> str:
        rows = self._state.rows
        await rows.catch_up()
        source = rows.source if self._host.shared.past else FrozenSource(self._host.shared.live)
        chosen = rows.frames()
        await export_frames(source, chosen, file)
        return f"Saved {len(chosen):,} frames in {file}."

    @command("recording", "Say where this is being recorded", view=True)
    def recording(self) -> str:
        recorder = self._host.shared.recorder
        if recorder is None or recorder.stopped:
            return "Nothing is being recorded."
        return f"Recording to {recorder.sink.path}"

    def _leading(self, frame: Frame) -> Frame:
        """A reply's request, or else the frame itself."""
        request = self._host.shared.source.request_of(frame.seq)
        return frame if request is None else self._host.shared.source.frame(request)

    def _selected_request(self) -> Frame:
        frame = self._leading(self._state.selected_frame())
        if frame.dir != "tx" or frame.system not in SYSTEMS:
            raise UsageError("Select a request, or the reply to one.")
        return frame

    async def _send(self, system: str, frame: Frame | None, text: str) -> str | None:
        pane = await self._host.shell.open_pane(system)
        assert isinstance(pane, SystemPane)
        if pane.phase != "connected":
            raise UsageError(f"{pane.title} is not connected.")
        return await pane.resend(frame, text.encode())

    async def _copy(self, text: str) -> str:
        copied = await clipboard.copy_text(text, self._host.shell.copy_to_clipboard)
        return f"{copied}: {text[:200]}"
