"""Decides which command each line from the server answers.

Replies carry no id, and real servers drop, reorder and add lines. So a reply goes to the oldest
command that it has the shape for, and what it passes over was never answered.
"""

from msgspec import Struct, field

from console.zappy import protocol
from console.zappy.protocol import (
    Event,
    Inventory,
    Level,
    Message,
    Number,
    Sight,
    Underway,
    Unknown,
    Verdict,
)
from console.zappy.rules import COSTS, QUEUE_LIMIT

_SHAPES = {Sight: "Look", Inventory: "Inventory", Number: "Connect_nbr"}
_NEVER_OK = (*_SHAPES.values(), "Incantation")
_MAY_FAIL = ("Take", "Set", "Eject", "Broadcast", "Incantation")
_REMEMBERED = 64


class Request(Struct):
    text: str
    seq: int
    sent: float
    mistake: str = ""
    surplus: bool = False
    """Sent into a full queue, so the server may drop it."""
    disturbed: bool = False
    """A ritual or a pause got in its way, so its time says nothing of the server."""
    mid_ritual: bool = False
    """Sent after `Elevation underway`."""
    echoed: bool = False
    routine: bool = False

    @property
    def verb(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def argument(self) -> str:
        return self.text.partition(" ")[2]

    @property
    def cost(self) -> int:
        return COSTS.get(self.verb, 0)


class Outcome(Struct):
    """What one line did to the conversation."""

    event: Event
    request: Request | None = None
    """The command that it answers; `Elevation underway` is only half an answer."""
    skipped: list[Request] = field(default_factory=list)
    ends_ritual: bool = False
    fault: str = ""


class Conversation(Struct):
    pending: list[Request] = field(default_factory=list)
    in_ritual: bool = False
    incantation: Request | None = None
    """Our own command behind the running ritual; a bystander has none."""
    echo_confirms: bool | None = None
    """Whether a Broadcast gets its echo in place of `ok`; unknown until one is answered."""
    ritual_just_ended: bool = False

    @property
    def depth(self) -> int:
        """How many of the server's ten places are taken."""
        return sum(not request.surplus for request in self.pending) + bool(self.incantation)

    @property
    def idle(self) -> bool:
        return not (self.pending or self.in_ritual)

    def send(self, text: str, seq: int, t: float, mistake: str) -> Request:
        request = Request(text, seq, t, mistake, self.depth >= QUEUE_LIMIT)
        request.disturbed = request.mid_ritual = self.in_ritual
        if len(self.pending) < _REMEMBERED:
            self.pending.append(request)
        return request

    def receive(self, event: Event) -> Outcome:
        outcome = self._match(event)
        if not isinstance(event, Message):
            leaked_end = isinstance(event, Unknown) and event.text.startswith("pie ")
            own_end = outcome.request and outcome.request.verb == "Incantation"
            self.ritual_just_ended = leaked_end or bool(own_end)
        return outcome

    def _match(self, event: Event) -> Outcome:
        match event:
            case Verdict(ok=True):
                return self._answer(event, [r for r in self.pending if r.verb not in _NEVER_OK])
            case Verdict():
                return self._refusal(event)
            case Sight() | Inventory() | Number():
                verb = _SHAPES[type(event)]
                return self._answer(event, [r for r in self.pending if r.verb.capitalize() == verb])
            case Underway():
                return self._begin_ritual(event)
            case Level():
                if not self.in_ritual:
                    self._begin_ritual(event)
                return self._end_ritual(event)
            case Message():
                return self._message(event)
            case protocol.Ejected() | protocol.Dead():
                return Outcome(event)
        return Outcome(event, fault="a line that the protocol does not have")

    def _answer(self, event: Event, candidates: list[Request]) -> Outcome:
        if not candidates:
            return Outcome(event, fault="a reply that answers no command")
        request = next((r for r in candidates if not r.surplus), candidates[0])
        place = self.pending.index(request)
        if isinstance(event, Number) and place:
            del self.pending[place]
            return Outcome(event, request, fault="Connect_nbr overtook earlier commands")
        # Some servers never say that a ritual failed: a bystander whose new command runs is free.
        if not self.incantation and request.mid_ritual and request.cost > 1:
            self.in_ritual = False
        skipped = self.pending[:place]
        del self.pending[: place + 1]
        if any(r.echoed for r in skipped):
            self.echo_confirms = True
        elif request.verb == "Broadcast" and event == Verdict(True):
            self.echo_confirms = False
        lost = ", ".join(r.verb for r in skipped if not r.surplus)
        return Outcome(event, request, skipped, fault=lost and f"no reply came to {lost}")

    def _refusal(self, event: Verdict) -> Outcome:
        if self.in_ritual:
            return self._end_ritual(event)
        if self.pending and self.pending[0].verb not in _MAY_FAIL and not self.pending[0].mistake:
            if unknown := next((r for r in self.pending if r.mistake), None):
                self.pending.remove(unknown)
                return Outcome(event, unknown, fault="a ko overtook earlier commands")
            if self.ritual_just_ended:
                return Outcome(event, fault="a stray ko after a ritual")
        return self._answer(event, self.pending)

    def _begin_ritual(self, event: Event) -> Outcome:
        self.in_ritual = True
        if not self.incantation and self.pending and self.pending[0].verb == "Incantation":
            self.incantation = self.pending.pop(0)
        for request in self.pending:
            request.disturbed, request.mid_ritual = True, False
        return Outcome(event, self.incantation)

    def _end_ritual(self, event: Event) -> Outcome:
        request, self.incantation, self.in_ritual = self.incantation, None, False
        return Outcome(event, request, ends_ritual=True)

    def _message(self, event: Message) -> Outcome:
        if self.pending and event.direction == 0:
            head = self.pending[0]
            if head.verb == "Broadcast" and head.argument.split() == event.text.split():
                head.echoed = True
                if self.echo_confirms:
                    return Outcome(event, self.pending.pop(0))
        return Outcome(event)
