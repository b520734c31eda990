"""What a scene's players sent and were told, to be printed as a reproduction."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from console.wire.frame import Frame
from console.zappy import protocol
from console.zappy.player.conversation import Outcome
from console.zappy.referee.records import Foul

_LINES_SHOWN = 24
_MOVES = ("Forward", "Left", "Right")


class _Entry(Struct):
    who: str
    link: str
    tick: int
    command: str = ""
    reply: str = ""
    quiet: bool = False
    """Sent only so that the referee can judge, and so shown only if its reply is the foul."""


class Transcript:
    def __init__(self) -> None:
        self.quiet = False
        """Whether the command being sent is no step of the script."""
        self.done: Counter[tuple[str, str]] = Counter()
        """How often each player's each verb got `ok`, or began a ritual."""
        self.lead_up: tuple[str, ...] = ()
        """The last lines, if things went wrong before the players were lined up."""
        self._entries: list[_Entry] = []
        self._asked: dict[int, _Entry] = {}
        self._beats: list[tuple[int, int]] = []

    def begin(self, beat: int, tick: int) -> None:
        self._beats.append((beat, tick))

    def beat_at(self, tick: int) -> int:
        return max((beat for beat, began in self._beats if began <= tick), default=-1)

    def tell(self, text: str, tick: int) -> None:
        if text:
            self._entries.append(_Entry(text, "", tick))

    def add(self, who: str, frame: Frame, outcome: Outcome | None, tick: int) -> None:
        if frame.dir == "tx":
            self._asked[frame.seq] = _Entry(who, frame.link, tick, frame.text, quiet=self.quiet)
            self._entries.append(self._asked[frame.seq])
        elif frame.kind == "closed":
            self.tell(f"{who} {'← (closed)' if frame.meta['failed'] else 'disconnects'}", tick)
        elif outcome and outcome.request and outcome.request.seq in self._asked:
            entry = self._asked.pop(outcome.request.seq)
            entry.reply, entry.tick = frame.text[:120], tick
            done = outcome.event in (protocol.Verdict(True), protocol.Underway())
            self.done[who, outcome.request.verb] += done
        elif outcome:
            self._entries.append(_Entry(who, frame.link, tick, reply=frame.text[:120]))

    def exchange(self, foul: Foul, names: list[str]) -> tuple[str, ...]:
        """The lines up to the end of the foul's beat, each command beside its reply."""
        if self.lead_up:
            return self.lead_up
        end = min((began for _, began in self._beats if began > foul.tick), default=2**62)
        shown: list[_Entry] = []
        for entry in self._entries:
            chatter = entry.reply.startswith("message") and entry.link not in foul.links
            if entry.tick > end or chatter or (entry.quiet and entry.tick != foul.tick):
                continue
            last = shown[-1] if shown else None
            if last and last.who == entry.who and _is_move(last) and _is_move(entry):
                entry = replace(entry, command=f"{shown.pop().command}, {entry.command}")
            shown.append(entry)
        lines = [
            entry.who
            + (entry.command and f" → {entry.command}")
            + (entry.reply and f" ← {entry.reply}")
            for entry in shown
        ]
        if len(lines) > _LINES_SHOWN:
            lines[:-_LINES_SHOWN] = [f"({len(lines) - _LINES_SHOWN} lines are left out)"]
        who = "is a new player" if len(names) == 1 else "are new, on one tile, facing one way"
        return f"{', '.join(names)} {who}", *lines


def _is_move(entry: _Entry) -> bool:
    return entry.reply == "ok" and entry.command.startswith(_MOVES)
