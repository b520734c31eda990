"""What all tabs share: the settings, the journal, and which moment is being looked at."""

from typing import TYPE_CHECKING, Literal

from console.history.source import FrozenSource, LiveSource, Source
from console.settings import Settings
from console.shell.commands import Words, keyed
from console.wire.frame import Model
from console.wire.journal import Journal

if TYPE_CHECKING:
    from console.history.playhead import Playhead
    from console.history.recorded_source import RecordedSource
    from console.recording.recorder import Recorder
    from console.reenact.diff import Compared
    from console.tap.server import Tap

Mode = Literal["live", "replay", "tap"]


class SharedState:
    """The settings, the journal and the moment being shown, which every tab reads."""

    def __init__(self, settings: Settings, mode: Mode = "live") -> None:
        self.settings = settings
        self.mode = mode
        self.origin = ""
        """The recording's name, or the tap's two ends."""
        self.journal = Journal()
        self.live = LiveSource(self.journal)
        self.past: Playhead | None = None
        self.recording: RecordedSource | None = None
        self.compared: Compared | None = None
        self.recorder: Recorder | None = None
        self.tap: Tap | None = None

    @property
    def source(self) -> Source:
        return self.past.source if self.past else self.live

    @property
    def orders_off(self) -> str:
        """Why nothing can be sent now; empty when it can."""
        if self.mode == "replay":
            return "This is a recording, so nothing can be sent."
        if self.mode == "tap":
            return "A tap only relays, so nothing can be sent."
        return "Orders are off while you look back." if self.past else ""

    def tap_hint(self) -> Words:
        assert self.tap
        if held := self.tap.held():
            return keyed(
                "{}Step it in the Wire: {drawer}", (f"Holding {', '.join(held)}. ", "warn")
            )
        faults = "; ".join(fault.text for fault in self.tap.faults)
        spoiled: Words = [(f"Injecting: {faults}. ", "warn")] if faults else []
        if not self.tap.relays:
            route = f"{self.tap.address}; it is relayed to {self.tap.target_name}"
            return [f"Point your client at {route}. ", *spoiled]
        if spoiled:
            return [*spoiled, *keyed("{drawer} shows the frames.")]
        return keyed("The game as each tapped client knows it. {drawer} shows their frames.")

    def now(self) -> float:
        return self.past.clock if self.past else self.journal.now()

    def shown_model(self, system: str) -> Model:
        return (self.past.models if self.past else self.live.models)[system]

    def look_back(self) -> "Playhead":
        """Freeze what the ring holds and stand at its newest frame."""
        from console.history.checkpoints import Checkpoints
        from console.history.models import Models
        from console.history.playhead import Playhead

        live = self.live
        past = Playhead(FrozenSource(live), Checkpoints(live.first, live.base.snapshot()))
        past.seek(live.end - 1)
        past.models, past.position = Models(live.models.snapshot()), past.target
        self.past = past
        return past

    def return_to_now(self) -> None:
        if self.past:
            self.past.checkpoints.close()
            self.past = None

    def open_recording(self, recording: "RecordedSource") -> None:
        from console.history.playhead import Playhead

        self.recording = recording
        self.origin = recording.reader.path.name
        self.past = Playhead(recording, recording.checkpoints, folds=not recording.excerpt)
