"""All systems' models at one point in a stream of frames."""

import pickle
from collections.abc import Iterator

from console import internal_errors
from console.discovery import is_system
from console.history.blame import PARTIES, from_version_1
from console.systems import SYSTEMS
from console.wire.frame import Frame, Mark, Model


class Models:
    """A model for each system. Each is built on first need, and its faults stay its own."""

    def __init__(self, snapshot: bytes = b"") -> None:
        self._models: dict[str, Model] = {}
        self._disturbed: set[str] = set()
        """The open links on which a tap has dropped, repeated or changed a message."""
        if snapshot:
            # Snapshots never leave this process, so they are safe to unpickle.
            self._models, self._disturbed = pickle.loads(snapshot)

    def __getitem__(self, system: str) -> Model:
        if system not in self._models:
            self._models[system] = SYSTEMS[system].model.Model()
        return self._models[system]

    def apply(self, frame: Frame) -> Mark | None:
        if frame.system not in SYSTEMS and not is_system(frame.system):
            return None
        kind = frame.kind
        try:
            mark = self._restore(frame) if kind == "state" else self[frame.system].apply(frame)
        except Exception as error:
            return Mark(error=internal_errors.report(error))
        if mark is None and (kind == "unreachable" or frame.meta.get("failed") is True):
            party, mark = frame.meta.get("party"), Mark(error=frame.text)
            mark = Mark(error=frame.text, party=party) if party in PARTIES else from_version_1(mark)
        if kind == "fault" and frame.meta.get("lasting"):
            self._disturbed.add(frame.link)
        elif frame.link in self._disturbed:
            if kind == "closed":
                self._disturbed.remove(frame.link)
            if mark and mark.problem:
                return Mark(mark.answers, mark.problem, after_fault=True)
        return mark

    def snapshot(self) -> bytes:
        return pickle.dumps((self._models, self._disturbed), pickle.HIGHEST_PROTOCOL)

    def as_notes(self, t: float) -> Iterator[Frame]:
        """A `state` note of each system, for a recording. `apply` takes it as it is read back."""
        from console.history import saved_state

        for system, model in self._models.items():
            if not SYSTEMS[system].has("stored"):
                continue
            try:
                saved = saved_state.to_json(model, SYSTEMS[system].stored)
            except Exception as error:
                internal_errors.report(error)
                continue
            meta = {"kind": "state", "version": saved_state.VERSION, "model": saved}
            yield Frame(t, system, f"{system}-state", "note", b"the game as this part begins", meta)

    def _restore(self, note: Frame) -> Mark | None:
        from console.history import saved_state

        kind, stored = type(self[note.system]), SYSTEMS[note.system].stored
        try:
            model = saved_state.from_json(note.meta.get("model"), note.meta.get("version"), stored)
            if type(model) is not kind:
                raise ValueError("it is not a model")
        except ValueError as error:
            return Mark(error=f"{saved_state.UNUSABLE}: {error}")
        self._models[note.system] = model
        return Mark(routine=True)
