"""The replay controls and their timeline, for a recording and for looking back while live."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from console.errors import UsageError
from console.history.source import in_slices
from console.shell.commands import command, keyed
from console.shell.pane import Shell
from widgets.surface import Surface, width_of

if TYPE_CHECKING:
    from console.history.playhead import Playhead
    from console.history.recorded_source import RecordedSource

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 64)
PLAY_STEP_SECONDS = 1 / 20
JUMP_SECONDS = 5
PROGRESS_FRAMES = 2000


def clock_text(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{seconds % 60:04.1f}"


def _in_the_past(playback: "PlaybackCommands") -> bool:
    return playback.shared.past is not None


class PlaybackCommands:
    def __init__(
        self, shell: Shell, step_from: Callable[[int, int], int | None], moved: Callable[[], None]
    ) -> None:
        """`step_from` gives the next frame of interest from one, in a direction. `moved` is
        called on leaving the present and on coming back to it."""
        self.shell = shell
        self.shared = shell.shared
        self._step_from = step_from
        self._moved = moved
        self._following = False
        self._mover: asyncio.Task[None] | None = None

    @property
    def past(self) -> "Playhead":
        assert self.shared.past
        return self.shared.past

    @command(
        "look-back",
        "Freeze the tabs and rewind, or return to now",
        keys="ctrl+b f4",
        when=lambda playback: playback.shared.mode != "replay",
        view=True,
    )
    def look_back(self) -> None:
        if self.shared.past:
            self.now()
        elif not self.shared.journal.end:
            raise UsageError("Nothing has happened yet.")
        else:
            self.shared.look_back()
            self._moved()

    @command(
        "now",
        "Return to the present",
        when=lambda playback: playback.shared.mode != "replay" and playback.shared.past,
        view=True,
    )
    def now(self) -> None:
        if self._mover:
            self._mover.cancel()
            self._mover = None
        self.shared.return_to_now()
        self._moved()

    @command("playback", "Play or pause", keys="space", footer="play", when=_in_the_past, view=True)
    def playback(self) -> None:
        past = self.past
        past.playing = not past.playing
        if past.playing and past.at_end:
            past.seek(past.source.first)
        self._move()

    @command(
        "frame-step",
        "Step one frame of this tab",
        keys={",": "back", ".": "forward"},
        footer="step",
        when=_in_the_past,
        view=True,
    )
    def frame_step(self, direction: Literal["back", "forward"]) -> None:
        seq = self._step_from(self.past.target, 1 if direction == "forward" else -1)
        if seq is not None:
            self.frame(seq)

    @command(
        "skip",
        "Move by some seconds; negative is back",
        keys={"<": f"-{JUMP_SECONDS}", ">": f"{JUMP_SECONDS}"},
        footer=f"{JUMP_SECONDS} s",
        when=_in_the_past,
        view=True,
    )
    def skip(self, seconds: float) -> None:
        self.past.seek_time(self.past.clock + seconds)
        self._move()

    @command(
        "seek",
        "Go to a percentage of the timeline",
        keys={"{": "0", "}": "100"},
        when=_in_the_past,
        view=True,
    )
    def seek(self, percent: float) -> None:
        start, end = self.past.span
        self.past.seek_time(end if percent >= 100 else start + (end - start) * percent / 100)
        self._move()

    @command("frame", "Show every tab as it was at this frame", view=True)
    def frame(self, number: int) -> None:
        if not self.shared.past:
            self.look_back()
        self.past.playing = False
        self.past.seek(number)
        self._move()

    @command(
        "playback-speed",
        "Play slower or faster",
        keys={"[": "slower", "]": "faster"},
        footer="speed",
        when=_in_the_past,
        view=True,
    )
    def playback_speed(self, change: Literal["slower", "faster"]) -> None:
        index = SPEEDS.index(self.past.speed) + (1 if change == "faster" else -1)
        self.past.speed = SPEEDS[max(min(index, len(SPEEDS) - 1), 0)]

    async def load(self, recording: "RecordedSource", *, growing: bool = False) -> None:
        """Index a recording, then go to its end unless the person has already moved."""
        if self._mover:
            self._mover.cancel()
        self._mover, self._following = None, growing
        self.shared.open_recording(recording)
        self._moved()
        async for frame in in_slices(recording.index(growing=growing)):
            if frame.seq == recording.first:
                self.frame(frame.seq)
            if frame.seq % PROGRESS_FRAMES == 0:
                self.shell.redraw_soon()
        if self.past.target <= recording.first and not self.past.playing:
            self.seek(100)
        if warnings := recording.reader.warnings:
            more = f" ({len(warnings) - 1} more: see --json)" if len(warnings) > 1 else ""
            self.shell.show_notice(
                warnings[0].replace(str(recording.reader.path), "Warning") + more, "warn"
            )
        self.shell.redraw_soon()

    async def follow(self, recording: "RecordedSource") -> Path:
        """Read on as the file grows, staying at its end unless the person has gone back.

        Returns the next part of an automatic recording, once there is one and the end is shown.
        """
        from console.history.recorded_source import FOLLOW_SECONDS
        from console.recording.rotation import next_part

        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            following, end = next_part(recording.reader.path), recording.end
            async for _ in in_slices(recording.index(growing=True)):
                pass
            if self.past.target >= end - 1 and following:
                return following
            if self.past.target >= end - 1 and recording.end > end:
                self.frame(recording.end - 1)
            elif recording.end > end:
                self.shell.redraw_soon()

    def _move(self) -> None:
        if self._mover is None or self._mover.done():
            self._mover = self.shell.spawn(self._play())

    async def _play(self) -> None:
        while past := self.shared.past:
            await past.catch_up()
            self.shell.redraw_soon()
            if past is not self.shared.past:
                continue
            if not past.playing:
                return
            before = time.monotonic()
            await asyncio.sleep(PLAY_STEP_SECONDS)
            if past.playing:
                past.seek_time(past.clock + (time.monotonic() - before) * past.speed)
                past.playing = not past.at_end

    def draw(self, surface: Surface) -> None:
        past, recording = self.shared.past, self.shared.recording
        if not past:
            return
        surface.tint("panel")
        start, end = past.span
        badge = " REPLAY " if self.shared.mode == "replay" else " PAST "
        if self._following and past.at_end:
            badge = " FOLLOW "
        state = "…" if past.position != past.target else "▶" if past.playing else "■"
        x = surface.line(0, [(badge, "bold reverse warn"), f" {state} {past.speed:g}x "])
        surface.view(0, 0, x).on_click("playback")
        if recording and not recording.indexed:
            note = [(f" reading {recording.progress:.0%}", "warn")]
        elif self._following and not past.at_end:
            note = self.shell.render_words(keyed(" {seek 100} follows"))
        else:
            note = [] if recording else self.shell.render_words(keyed(" {look-back} now"))
        right = [(f" {clock_text(past.clock)} / {clock_text(end)}", "text"), *note, (" ", "")]
        track, label = surface.view(x, 0).split_x(-width_of(right))
        label.line(0, right)
        last = max(track.width - 1, 1)
        at = round((past.clock - start) / ((end - start) or 1) * last)
        track.line(0, [("━" * at + "●", "warn"), ("─" * (track.width - at - 1), "faint")])

        def scrub(column: int, _: int) -> None:
            self.shell.run_line(f"seek {column * 100 / last}")

        track.on_click(scrub)
        track.on_drag(scrub)
