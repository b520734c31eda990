"""What is wrong with a marked frame, and whose doing it is."""

from msgspec.structs import replace

from console.recording.format import frame_to_json
from console.wire.frame import Frame, Mark, Party

PARTIES: tuple[Party, ...] = ("client", "server")
_OUR_NOTES = ("state", "fault")


def explained(frame: Frame, mark: Mark | None) -> dict[str, object]:
    """The frame as JSON, with its `problem` if it has one, and `blame` if that is a party's."""
    line: dict[str, object] = frame_to_json(frame)
    if not mark or not mark.problem:
        return line
    if mark.after_fault or frame.kind in _OUR_NOTES:
        return line | {"problem": mark.shown}
    # A refusal is within the protocol, and answers what the client chose to ask.
    refused = frame.dir == "rx" and not mark.violation
    by_client = frame.dir == "tx" or refused or frame.meta.get("fault")
    party = mark.party or ("client" if by_client else "server")
    return line | {"problem": mark.problem, "blame": party}


def from_version_1(mark: Mark) -> Mark:
    """Convert a mark from a file that stored the cause as the start of the problem's text."""
    cause, _, rest = mark.problem.partition(": ")
    bare = replace(mark, violation=rest) if mark.violation else replace(mark, error=rest)
    if cause == "after an injected fault":
        return replace(bare, after_fault=True)
    return replace(bare, party=cause) if cause in PARTIES else mark
