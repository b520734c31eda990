"""What one player has heard of its team, and what it tells the team."""

from dataclasses import dataclass

from console.zappy.autopilot.messages import CALL, HERE, Signal, is_escort, is_guard, team_tag
from console.zappy.autopilot.shared_frame import LARGEST_MAP, SharedFrame
from console.zappy.player.log import Heard
from console.zappy.player.state import Player
from console.zappy.rules import FOOD, FOOD_UNITS, RITUAL_UNITS, Stock, changed

_SILENCE_UNITS = 900
_CALL_UNITS = 150
_MATE_LIMIT = 256


@dataclass(slots=True)
class Mate:
    signal: Signal
    heard: Heard
    at: int
    """By the listener's `spent` clock."""

    @property
    def present(self) -> bool:
        return self.signal.state == HERE and self.heard.direction == 0


class TeamState:
    def __init__(self, player: Player, name: str) -> None:
        self.player, self.name = player, name
        self.mates: dict[str, Mate] = {}
        self.said: Signal | None = None
        self.said_at = 0
        self.attacked = False
        """Rivals have disturbed it, or a team-mate says so."""
        self.frame = SharedFrame(player.map.torus)
        """How the leader's reckoning maps to this player's."""
        self._frame_of = ""
        self._numbers: dict[str, int] = {}
        self._read = 0
        self._mishaps = 0
        self._level = player.level

    def listen(self, *, keep: bool = False) -> None:
        """Take in what was heard. With `keep` the team is meant to be silent, and none is lost."""
        player = self.player
        unread, self._read = player.heard_count - self._read, player.heard_count
        if unread:
            tag = team_tag(player.team)
            for heard in list(player.heard)[-unread:]:
                signal = heard.signal
                # Rivals replay what they hear, from elsewhere: only a new number counts.
                if (
                    signal
                    and signal.tag == tag
                    and signal.sender != self.name
                    and signal.number > self._numbers.get(signal.sender, 0)
                ):
                    self._enter(signal, heard)
        if player.level == 1:
            # A passing team-mate may take the stone of a first ritual.
            self._mishaps = min(player.rituals_failed, 1)
        disturbed = player.pushes > 1 or player.rituals_failed > self._mishaps
        self.attacked |= disturbed and not is_escort(self.name)
        for mate in self.mates.values() if keep else ():
            mate.at = player.spent
        if player.level != self._level:
            self._raise_participants()
        for name in [n for n, m in self.mates.items() if self.age(m) > _SILENCE_UNITS]:
            del self.mates[name]

    def say(
        self, state: str, shares: tuple[tuple[str, Stock], ...] = (), meeting: tuple[int, ...] = ()
    ) -> str:
        player, number = self.player, self.said.number + 1 if self.said else 1
        tag = team_tag(player.team)
        stock = (self.food, *player.stock[1:])
        # A push may come before this is spoken, so it tells where the last one was.
        place = player.map.torus.plane.shift(player.spoke_at, (0, 0)) if self.attacked else ()
        self.said = Signal(
            tag, self.name, number, state, player.level, stock, shares, place, meeting
        )
        self.said_at = player.spent
        return f"Broadcast {self.said.word}"

    def age(self, mate: Mate) -> int:
        return self.player.spent - mate.at

    @property
    def food(self) -> int:
        """The last count of food, less what was eaten since: a ritual leaves no time to count."""
        player = self.player
        return max(0, player.stock[FOOD] - (player.spent - player.spent_at_count) // FOOD_UNITS)

    @property
    def leader(self) -> str:
        return min(self.levels(), default=self.name)

    def levels(self) -> dict[str, int]:
        """By name, those who take part in rituals: this player too, unless it is a guard."""
        levels = {name: mate.signal.level for name, mate in self.mates.items()}
        levels[self.name] = self.player.level
        return {name: level for name, level in levels.items() if not is_guard(name)}

    def peers(self) -> list[Mate]:
        """The team-mates of this player's level."""
        level = self.player.level
        return [
            m for name, m in self.mates.items() if m.signal.level == level and not is_guard(name)
        ]

    def caller(self) -> Mate | None:
        calling = [
            mate for mate in self.peers() if mate.signal.calls and self.age(mate) < _CALL_UNITS
        ]
        return min(
            calling, key=lambda mate: (mate.signal.state == CALL, mate.signal.sender), default=None
        )

    def _enter(self, signal: Signal, heard: Heard) -> None:
        self._numbers.pop(signal.sender, None)
        self._numbers[signal.sender] = signal.number
        before = self.mates.get(signal.sender)
        if before and before.signal.level > signal.level and not heard.direction:
            # Rituals held this back, so it is that much out of date.
            eaten = (before.signal.level - signal.level) * RITUAL_UNITS // FOOD_UNITS
            stock = changed(signal.stock, FOOD, -eaten)
            signal = signal._replace(level=before.signal.level, stock=stock)
        self.mates[signal.sender] = Mate(signal, heard, self.player.spent)
        self.attacked |= bool(signal.place) and not is_escort(signal.sender)
        if signal.place and before and before.signal.number + 1 == signal.number:
            self._orient(signal, before.heard)
        if len(self._numbers) > _MATE_LIMIT:
            oldest = next(iter(self._numbers))
            del self._numbers[oldest]
            self.mates.pop(oldest, None)

    def _orient(self, signal: Signal, before: Heard) -> None:
        torus = self.player.map.torus
        if signal.sender == self.leader and torus.width * torus.height <= LARGEST_MAP:
            if self._frame_of != signal.sender:
                self.frame, self._frame_of = SharedFrame(torus), signal.sender
            self.frame.learn(before, (signal.place[0], signal.place[1]))

    def _raise_participants(self) -> None:
        """Raise those who shared the tile, which spares a round of broadcasts."""
        for mate in self.mates.values():
            gathered = mate.present or (mate.signal.calls and not mate.heard.direction)
            if gathered and mate.signal.level == self._level:
                mate.signal = mate.signal._replace(level=self.player.level, shares=())
                mate.at = self.player.spent
        self._level = self.player.level
