"""What the referee holds against the server of `zappy auto`, to say why a team got no further."""

import re
from collections import Counter

from console.grammar import counted
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.zappy.model import Model

_KINDS_KEPT, _KINDS_NAMED = 100, 2
_PARTICULARS = re.compile(r"earlier, on [^:]*: |'[^']*'|\d+|, from [a-z ]*,|; saw.*")


class ServerFaults:
    def __init__(self, journal: Journal) -> None:
        self._model = Model()
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._hang_up = ""
        journal.subscribe(self._on_frame)

    def summary(self) -> str:
        """The commonest faults, as the end of a sentence."""
        named = [self._hang_up] if self._hang_up else []
        named += [
            f"{self._examples[kind]} ({counted(count, 'time')})"
            for kind, count in self._counts.most_common(_KINDS_NAMED)
        ]
        return f". The server's fault: {'. Also: '.join(named)}" if named else ""

    def _on_frame(self, frame: Frame) -> None:
        players = self._model.players
        if frame.meta.get("failed") and frame.link in players and players[frame.link].alive:
            verbs = {r.verb for each in players.values() for r in each.conversation.pending[:1]}
            running = ", ".join(sorted(verbs)) or "no command"
            self._hang_up = self._hang_up or f"it hung up on a living player, during {running}"
        mark = self._model.apply(frame)
        if mark and mark.violation and mark.party == "server":
            kind = _PARTICULARS.sub("", mark.violation)
            if kind in self._counts or len(self._counts) < _KINDS_KEPT:
                self._counts[kind] += 1
                self._examples.setdefault(kind, mark.violation)
