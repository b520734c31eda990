"""The server under test as the check knows it: where it is, how fast, and what was said to it."""

import contextlib
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from console.wire.address import Address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.zappy.check.verdicts import Blocked, Fail, RuleEnded, Silence, Starved, condensed
from console.zappy.check.wrong_lines import WrongLines
from console.zappy.geometry import Torus
from console.zappy.programs import Program
from console.zappy.rules import STEP_UNITS

_LAGGING = 1.4
_RECENT = 6
_EVERYDAY = ("Forward", "Left", "Right", "Look", "Inventory", "Connect_nbr", "msz")


class Input(NamedTuple):
    """Something done to the server, which may be what brings it down."""

    what: str
    sender: str = ""
    after: "Input | None" = None
    """For an everyday command, the last input before it that was not one, if that is recent."""
    distance: int = 0

    @property
    def kind(self) -> str:
        """The input that is most likely to matter, less a player's argument."""
        return re.sub(r"^'(Broadcast|Take|Set) .+", r"\1", (self.after or self).what)

    @property
    def is_everyday(self) -> bool:
        return not self.after and self.what.strip("'") in _EVERYDAY

    def then(self, text: str, sender: str) -> "Input":
        """The input that follows this one."""
        if text not in _EVERYDAY:
            return Input(repr(text[:60]), sender)
        unusual = self if self.what and self.what.strip("'") not in _EVERYDAY else self.after
        distance = self.distance + 1
        return Input(repr(text), sender, unusual if distance <= _RECENT else None, distance)

    def __str__(self) -> str:
        said = f"{self.what} from {self.sender}" if self.sender else self.what
        return f"{said}, after {self.after}" if self.after else said


class CheckContext:
    """What the connections of one check share."""

    def __init__(
        self,
        address: Address,
        journal: Journal,
        timeout: float,
        size: Torus | None = None,
        frequency: int | None = None,
    ) -> None:
        self.address, self.journal, self.timeout = address, journal, timeout
        self.size = size
        """The map's size, if the check started the server."""
        self.stated = frequency
        """The frequency that the server was started with, or else that it tells a spectator."""
        self.can_be_slowed = frequency is not None
        """Whether the check chose the frequency, and so can start a slower server."""
        self.program: Program | None = None
        self.slots = 0
        """The eggs that each team started with, if that is known and nobody has sent Eject."""
        self.spectator_crash = ""
        """How an earlier process ended as a spectator came, for which this one gets none."""
        self.unit = 0.02
        """Seconds in a time unit; a guess until it is measured."""
        self.transcript: deque[str] = deque(maxlen=64)
        self.last_input = Input("")
        self.step_seconds: deque[float] = deque(maxlen=200)
        """What the latest commands of seven units took, there and back."""
        self.has_inventory = True
        self.counts_food = True
        """False once a new player's Inventory has made no sense, after which food is reckoned."""
        self.unanswered = 0
        """How many commands players have sent since one last got a line of the protocol."""
        self.strays: deque[str] = deque(maxlen=20)
        """Proper replies that came unasked during the rule that is running."""
        self.wrong_lines = WrongLines()
        self.noted: list[tuple[float, RuleEnded]] = []
        """What the rule that is running has found so far, and when."""
        self.last_heard = 0.0
        self.on_player_frame: Callable[[str, Frame], None] | None = None
        """Called with each frame of a player, and its name, while the referee is following."""

    @property
    def shortest_unit(self) -> float:
        """The unit by which something was too quick. A busy machine lengthens the measured one."""
        return min(self.unit, 1 / self.stated) if self.stated else self.unit

    @property
    def lags(self) -> bool:
        """Whether this machine is too busy for the stated frequency."""
        nominal = len(self.step_seconds) * STEP_UNITS / (self.stated or 1)
        return sum(self.step_seconds) > _LAGGING * nominal

    @property
    def exchange(self) -> tuple[str, ...]:
        return condensed(self.transcript)

    def note(self, ending: RuleEnded) -> None:
        """Hold this against the rule, which goes on to try the rest."""
        ending.exchange = ending.exchange or self.exchange
        self.noted.append((self.journal.now(), ending))

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        """One part of a rule. If it fails, the next is still tried, unless the player is lost."""
        try:
            yield
        except (Silence, Starved):
            raise
        except (Fail, Blocked) as ending:
            self.note(ending)

    def quote(self, lines: Iterable[str]) -> None:
        """Put these lines in place of the exchange so far."""
        self.transcript.clear()
        self.transcript.extend(lines)

    def transcribe(self, name: str, frame: Frame) -> None:
        if frame.dir == "tx":
            self.last_input = self.last_input.then(frame.text, name)
            self.slots *= frame.text != "Eject"
        if frame.dir != "note":
            self.transcript.append(f"{name} {'→' if frame.dir == 'tx' else '←'} {frame.text[:160]}")
        elif frame.kind == "closed" and frame.meta["failed"]:
            self.transcript.append(f"{name} ← (closed)")
        elif frame.kind == "closed":
            self.last_input = Input("a disconnection", name)
            self.transcript.append(f"{name} disconnects")

    def seconds(self, units: float) -> float:
        """Long enough for this many units to have passed, when nothing need come."""
        return 1.3 * units * self.unit + 0.15

    def patience(self, units: float) -> float:
        """How long to wait for what must come after this many units."""
        return self.seconds(units) + self.timeout
