"""What Zappy's lines mean to `serve`, `resend` and `diff`."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from console.reenact import semantics
from console.wire.frame import Frame, Mark
from console.zappy import protocol
from console.zappy.spectator.protocol import QUERIES, parse_report

_ONE_PLAYER = (b"pnw", b"ppo", b"plv", b"pin", b"pex", b"pbc", b"pfk", b"pdr", b"pgt", b"pdi")
_IDS: dict[bytes, dict[int, str]] = {
    **{word: {1: "player"} for word in _ONE_PLAYER},
    **{word: {1: "egg"} for word in (b"ebo", b"edi", b"eht")},
    b"enw": {1: "egg", 2: "player"},
    b"pic": dict.fromkeys(range(4, 64), "player"),
}
"""For each spectator's word, the kind of id in each field that holds one."""
_ID = re.compile(rb"(#?)(\d+)(\r?)")
_SUBJECT_FIELDS = {"bct": 2, "ppo": 1, "plv": 1, "pin": 1, "msz": 0, "sgt": 0}


class Semantics(semantics.Semantics):
    def __init__(self, system: str) -> None:
        super().__init__(system)
        self._logins: dict[str, list[int]] = {}
        self._latest: dict[str, dict[object, bytes]] = {}
        """What viewers have been told, by word and subject, to answer their queries from."""

    def request_of(self, frame: Frame, mark: Mark | None) -> int | None:
        """The slots and the map's size, or a refusal, answer the team's name."""
        if frame.dir == "tx" and frame.link not in self._logins:
            self._logins[frame.link] = [frame.seq] * 2
        elif frame.dir == "rx" and self._logins.get(frame.link):
            event = protocol.parse(frame.text)
            if isinstance(event, protocol.Number | protocol.Size) or protocol.is_refusal(
                frame.text
            ):
                return self._logins[frame.link].pop()
            if not isinstance(event, protocol.Welcome):
                self._logins[frame.link].clear()
        return super().request_of(frame, mark)

    def is_aside(self, request: Frame) -> bool:
        return request.text.partition(" ")[0].strip() in QUERIES

    def rename_ids(self, frame: Frame, rename: semantics.Rename) -> Frame:
        kinds = _IDS.get(frame.data[:3])
        if not kinds:
            return frame
        fields = frame.data.split(b" ")
        for at, field in enumerate(fields):
            if at in kinds and (found := _ID.fullmatch(field)):
                fields[at] = found[1] + rename(kinds[at], found[2].decode()).encode() + found[3]
        return replace(frame, data=b" ".join(fields))

    def is_poll(self, request: Frame, mark: Mark | None) -> bool:
        # The map and the frequency are asked for whenever a viewer likes.
        return super().is_poll(request, mark) or request.data.strip() in (b"mct", b"sgt")

    def meaning(self, reply: Frame, request: Frame | None) -> object:
        if report := parse_report(reply.text):
            return report
        event = protocol.parse(reply.text)
        return (
            [sorted(tile) for tile in event.tiles] if isinstance(event, protocol.Sight) else event
        )

    def to_serve(self, frame: Frame) -> Frame:
        report = parse_report(frame.text)
        if report and (report.word in _SUBJECT_FIELDS or report.word == "tna"):
            subject = report.numbers[: _SUBJECT_FIELDS.get(report.word, 0)] or report.text
            self._latest.setdefault(report.word, {})[subject or ()] = frame.data
        return frame

    def improvise(self, request: Frame) -> Sequence[bytes] | None:
        if not self.is_aside(request):
            return None
        word, *fields = request.text.split()
        told = self._latest.get({"mct": "bct", "sst": "sgt"}.get(word, word), {})
        if word in ("mct", "tna", "sst"):
            return list(told.values())
        subject = tuple(int(each) for each in re.findall(r"\d{1,18}", " ".join(fields)))
        return [told[subject]] if subject in told else []
