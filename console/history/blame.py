"""What is wrong with a marked frame, and whose doing it is."""

from console.recording.format import frame_to_json
from console.wire.frame import AFTER_FAULT, Frame, Mark

PARTIES = ("client", "server")
_OUR_NOTES = ("state", "fault")


def explained(frame: Frame, mark: Mark | None) -> dict[str, object]:
    """The frame as JSON, with its `problem` if it has one, and `blame` if that is a party's."""
    line: dict[str, object] = frame_to_json(frame)
    if not mark or not (problem := mark.violation or mark.error):
        return line
    if problem.startswith(AFTER_FAULT) or frame.kind in _OUR_NOTES:
        return line | {"problem": problem}
    party, _, rest = problem.partition(": ")
    if party in PARTIES:
        return line | {"problem": rest, "blame": party}
    # A refusal is within the protocol, and answers what the client chose to ask.
    refused = frame.dir == "rx" and not mark.violation
    by_client = frame.dir == "tx" or refused or frame.meta.get("fault")
    return line | {"problem": problem, "blame": "client" if by_client else "server"}
