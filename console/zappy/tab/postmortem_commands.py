"""Commands of the post-mortem page, and the tap's own GRAPHIC link."""

import asyncio
import contextlib
from typing import Literal

from console.errors import UsageError
from console.history.recorded_source import RecordedSource
from console.history.source import in_slices
from console.shell.commands import command
from console.zappy.model import Model
from console.zappy.spectator.client import watch_beside
from console.zappy.tab.base import HasTab, TabState
from console.zappy.tab.postmortem_view import NOTHING_TO_EXPLAIN


def explaining(group: HasTab) -> bool:
    return group.tab.page == "explain"


class PostMortemCommands:
    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host
        self._reading: asyncio.Task[None] | None = None

    @command(
        "explain", "Show why players died and rituals failed", keys="x", footer="explain", view=True
    )
    def toggle_explaining(self) -> None:
        self.tab.turn_to("play" if explaining(self) else "explain")
        recording = self.host.shared.recording
        if recording and not self._reading:
            self.tab.whole_recording = Model()
            self._reading = self.host.spawn(self._read(recording, self.tab.whole_recording))

    async def _read(self, recording: RecordedSource, model: Model) -> None:
        """Folds the whole recording, so that the page lists what is yet to be played."""
        read, self.tab.reading = 0, True
        while read < recording.end or not recording.indexed:
            start, read = read, recording.end
            async for seq in in_slices(range(start, read)):
                frame = recording.frame(seq)
                if frame.system == "zappy":
                    with contextlib.suppress(KeyError, TypeError, ValueError):  # The Wire marks it.
                        model.apply(frame)
            await asyncio.sleep(0.05)
        self.tab.reading = False
        self.host.redraw_soon()

    @command(
        "incident",
        "Select a death or a failed ritual",
        keys={"up": "previous", "down": "next"},
        when=explaining,
        view=True,
    )
    def select_incident(self, which: Literal["next", "previous"]) -> None:
        if count := len(self.tab.post_mortem.incidents):
            rows = self.tab.incidents
            rows.cursor = (rows.cursor + (1 if which == "next" else -1)) % count

    @command(
        "see",
        "Rewind to the selected incident",
        keys="enter",
        footer="rewind",
        when=explaining,
        view=True,
    )
    def rewind_to_incident(self) -> None:
        incidents, shared = self.tab.post_mortem.incidents, self.host.shared
        if not incidents:
            raise UsageError(NOTHING_TO_EXPLAIN)
        incident = incidents[min(self.tab.incidents.cursor, len(incidents) - 1)]
        if incident.seq < shared.source.first:
            raise UsageError("That moment has left the memory; open the recording to see it.")
        if incident.seq >= shared.source.end:
            self.host.shell.run_line("now")
        self.host.shell.run_line(f"frame {incident.seq}")
        self.tab.turn_to("play")
        self.tab.hold(incident.link)
        self.host.show_notice(incident.detail)

    @command(
        "graphic",
        "Open a GRAPHIC link of the tap's own, for the truth",
        keys="G",
        when=lambda group: group.host.shared.tap,
        view=True,
    )
    def open_graphic(self) -> str:
        tap, world = self.host.shared.tap, self.host.live.world
        assert tap
        if self.tab.tap_spectator or (world and world.open):
            return "The tap has a GRAPHIC link already."
        self.tab.tap_spectator = self.host.spawn(watch_beside(tap))
        return f"Watching {tap.target} as GRAPHIC."
