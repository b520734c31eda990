"""All systems' models at one point in a stream of frames."""

import pickle

from console import faults
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark, Model


class Models:
    """A model for each system. Each is built on first need, and its faults stay its own."""

    def __init__(self, snapshot: bytes = b"") -> None:
        # Snapshots never leave this process, so they are safe to unpickle.
        self._models: dict[str, Model] = pickle.loads(snapshot) if snapshot else {}

    def __getitem__(self, system: str) -> Model:
        if system not in self._models:
            self._models[system] = SYSTEMS[system].model.Model()
        return self._models[system]

    def apply(self, frame: Frame) -> Mark | None:
        if frame.system not in SYSTEMS:
            return None
        try:
            mark = self[frame.system].apply(frame)
        except Exception as error:
            return Mark(error=faults.report(error))
        if mark is None and (frame.kind == "unreachable" or frame.meta.get("failed") is True):
            return Mark(error=frame.text)
        return mark

    def snapshot(self) -> bytes:
        return pickle.dumps(self._models, pickle.HIGHEST_PROTOCOL)
