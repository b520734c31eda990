"""What the tab shows: the log, the film of screenshots, and the steps taken so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

from console.mythril.conversation import Conversation, Exchange
from console.wire.frame import Frame, Mark

MAX_FILM_BYTES = 2 * 2**20
MAX_SHOTS = 100
NARRATION = ("passed", "missed", "agent", "feedback")
"""The kinds of note that a script or an agent writes in the log."""


class Shot(NamedTuple):
    number: int
    seq: int
    cause: str
    """The command that led to it, in a word or two."""
    content: bytes
    """The picture as it came, for `pictures.png_of`: decoding is too slow for the loop."""


class Job(NamedTuple):
    """A script or an agent at work."""

    name: str
    done: int
    total: int


@dataclass
class Model(Conversation):
    film: list[Shot] = field(default_factory=list)
    job: Job | None = None
    cause: str = "start"

    def shot(self, number: int) -> Shot | None:
        return next((shot for shot in self.film if shot.number == number), None)

    def apply(self, frame: Frame) -> Mark | None:
        kind = frame.kind
        if kind in NARRATION:
            self._write(frame, kind, frame.text)
            return Mark(error=frame.text) if kind == "missed" else None
        if kind == "progress":
            done, total = frame.meta.get("done"), frame.meta.get("total")
            at_work = isinstance(done, int) and isinstance(total, int)
            self.job = Job(frame.text[:80], done or 0, total or 0) if at_work else None
        elif (
            kind == "failed"
            and not frame.meta.get("unsent")
            and self.exchange
            and self.film
            and self.film[-1].seq > self.exchange.seq
        ):
            self.cause = self.film.pop().cause
        return super().apply(frame)

    def on_start(self) -> None:
        super().on_start()
        self.cause = "start"

    def on_finish(self, exchange: Exchange) -> None:
        super().on_finish(exchange)
        if exchange.command and exchange.is_step and exchange.action != "SCREENSHOT":
            subject = exchange.command.subject
            self.cause = f"wait {subject}" if exchange.action == "WAIT" else subject

    def on_picture(self, frame: Frame, content: bytes) -> None:
        super().on_picture(frame, content)
        film = self.film
        number = film[-1].number + 1 if film else 1
        if film and not self.cause and content == film[-1].content:
            return
        cause = self.cause or ("refresh" if self.exchange and self.exchange.routine else "later")
        self.cause = ""
        # A game that animates must not push every click off the film.
        if film and cause == film[-1].cause == "refresh":
            number = film.pop().number
        film.append(Shot(number, frame.seq, cause, content))
        size = sum(len(shot.content) for shot in film)
        while len(film) > MAX_SHOTS or (size > MAX_FILM_BYTES and len(film) > 2):
            size -= len(film.pop(0).content)
