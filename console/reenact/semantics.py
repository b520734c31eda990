"""What a system says about its messages, so that a recording can be served, resent and compared."""

import argparse
import pkgutil
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from console.systems import SYSTEMS
from console.wire.address import parse_address, parse_url
from console.wire.frame import Frame, Mark
from console.wire.tcp import LineLink, StreamLink

if TYPE_CHECKING:
    from console.wire.journal import Journal

Rename = Callable[[str, str], str]
"""Given the kind of an id, such as `player`, and the id, returns what is to stand in its place."""


class Semantics:
    """The defaults suit a protocol of plain lines. A system's `semantics` module overrides some.

    One object follows one recording or one live run, so it may keep what it has seen.
    """

    needs_marks = True
    """False if no method reads a mark, which spares the folding of a model."""
    polls_are_steady = False
    """True if the answer to a poll changes only through a request, and so can be compared."""

    def __init__(self, system: str) -> None:
        self.system = system

    def why_skipped(self, frame: Frame) -> str:
        """Why the link of this frame cannot be served or resent; empty if it can."""
        return ""

    def is_poll(self, request: Frame, mark: Mark | None) -> bool:
        """Whether a client sends it by the clock, so that it may come more or less often."""
        return bool(mark and mark.routine)

    def is_aside(self, request: Frame) -> bool:
        """Whether its replies are also news for a client that does not ask, as a viewer's are."""
        return False

    def request_of(self, frame: Frame, mark: Mark | None) -> int | None:
        """The `seq` of the request that a frame answers. It is called for each frame in turn."""
        return mark.answers if mark else None

    def rename_ids(self, frame: Frame, rename: Rename) -> Frame:
        """The frame with other ids in place of those that a server gives out."""
        return frame

    def key(self, request: Frame) -> object:
        """A hashable value that is equal for two requests which ask the same."""
        return request.meta.get("method"), request.meta.get("path"), request.data.rstrip(b"\r")

    def meaning(self, reply: Frame, request: Frame | None) -> object:
        """A value that is equal for two replies which say the same. None if it does not count."""
        return reply.meta.get("status"), reply.data.rstrip(b"\r")

    def socket_opened(self, recorded_url: str, live_url: str) -> None:
        """A client of `serve` has opened a WebSocket in the place of a recorded one."""

    def to_serve(self, frame: Frame) -> Frame:
        """What the recorded server sent, as it goes to a client."""
        return frame

    def improvise(self, request: Frame) -> Sequence[bytes] | None:
        """The lines that answer a request which the recording need not hold, or else None."""
        return None

    def check_resend(self, requests: Sequence[Frame], args: argparse.Namespace) -> None:
        """Raise `UsageError`, before anything is sent, if these requests must not all be."""

    def to_resend(self, request: Frame) -> Frame:
        """A recorded request as it is sent again."""
        return request

    async def open_lines(self, args: argparse.Namespace, journal: "Journal") -> StreamLink:
        """Connect to the server that `resend` was given. Raises `LinkError`."""
        link = LineLink(journal, self.system)
        link.acknowledges_at_once = True
        await link.connect(parse_address(args.to, self._port), args.timeout, game=True)
        return link

    def web_address(self, args: argparse.Namespace) -> str:
        """The URL, with any login, to which `resend` makes HTTP requests."""
        return parse_url(args.to, self._port)

    @property
    def _port(self) -> int:
        return SYSTEMS[self.system].tap_port


def semantics_of(system: str) -> Semantics:
    """A plug-in with no `semantics` module gets the defaults."""
    own = SYSTEMS[system].has("semantics")
    kind: type[Semantics] = (
        pkgutil.resolve_name(f"{SYSTEMS[system].module_name('semantics')}:Semantics")
        if own
        else Semantics
    )
    return kind(system)
