"""One message on one link, and what a model may say about it."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol

import msgspec

__all__ = ["Direction", "Frame"]

Direction = Literal["tx", "rx", "note"]
Party = Literal["client", "server"]


class Frame(msgspec.Struct, frozen=True, gc=False):
    """One message on one link, or a note of a local fact.

    `data` is the message less its final LF; a note's `data` is a sentence for people.
    `meta` holds JSON values that a recording stores beside the fixed keys: a note's `kind` and
    facts, `eol`, and HTTP's `id`, `method`, `path` and `status`. `seq` is the frame's position in
    the journal or recording that it came from.
    """

    t: float
    system: str
    link: str
    dir: Direction
    data: bytes = b""
    meta: Mapping[str, Any] = {}
    seq: int = 0

    @property
    def text(self) -> str:
        """`data` as text; a byte that is not UTF-8 becomes U+FFFD."""
        return self.data.decode("utf-8", "replace")

    @property
    def kind(self) -> str:
        """A note's kind; empty for traffic."""
        return str(self.meta.get("kind", "")) if self.dir == "note" else ""


class Mark(msgspec.Struct, frozen=True, gc=False):
    """What a frame meant in its conversation, for the Wire tab."""

    answers: int | None = None
    """The `seq` of the request that this frame replies to."""
    error: str = ""
    """A refusal or failure that the protocol allows, in words."""
    violation: str = ""
    """A breach of the protocol by either side, in words."""
    routine: bool = False
    """A heartbeat or a poll, which one key hides."""
    party: Party | None = None
    """Who caused the problem, where the frame's direction does not tell."""
    after_fault: bool = False
    """A tap's own change may have caused the problem, so neither party is to blame."""

    @property
    def problem(self) -> str:
        return self.violation or self.error

    @property
    def shown(self) -> str:
        """The problem for people, led by its cause."""
        cause = "after an injected fault" if self.after_fault else self.party
        return f"{cause}: {self.problem}" if cause and self.problem else self.problem


class Model(Protocol):
    """A system's state, folded from the frames of all its links.

    It is built with no arguments, does no I/O, reads no clock, stays bounded, pickles, compares
    with `==`, and copes with a stream that starts in the middle.
    """

    def apply(self, frame: Frame) -> Mark | None: ...


class Description(msgspec.Struct, frozen=True):
    """One frame decoded for people."""

    summary: str
    value: object = None
    """The decoded value, if it says more than the summary; msgspec must be able to encode it."""
    picture: bytes | None = None
    """An image file that the frame carries."""
