"""What one player has heard of its team, and what it tells the team."""

from dataclasses import dataclass

from console.zappy.autopilot.messages import CALL, HERE, Signal, team_tag
from console.zappy.player import Heard, Player
from console.zappy.rules import Stock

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
        self._numbers: dict[str, int] = {}
        self._read = 0
        self._level = player.level

    def listen(self) -> None:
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
        if player.level != self._level:
            self._raise_participants()
        for name in [n for n, mate in self.mates.items() if self.age(mate) > _SILENCE_UNITS]:
            del self.mates[name]

    def say(self, state: str, shares: tuple[tuple[str, Stock], ...] = ()) -> str:
        player, number = self.player, self.said.number + 1 if self.said else 1
        tag = team_tag(player.team)
        self.said = Signal(tag, self.name, number, state, player.level, player.stock, shares)
        self.said_at = player.spent
        return f"Broadcast {self.said.word}"

    def age(self, mate: Mate) -> int:
        return self.player.spent - mate.at

    def peers(self) -> list[Mate]:
        """The team-mates of this player's level."""
        return [mate for mate in self.mates.values() if mate.signal.level == self.player.level]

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
        self.mates[signal.sender] = Mate(signal, heard, self.player.spent)
        if len(self._numbers) > _MATE_LIMIT:
            oldest = next(iter(self._numbers))
            del self._numbers[oldest]
            self.mates.pop(oldest, None)

    def _raise_participants(self) -> None:
        """Those who shared the tile shared the ritual, which spares a round of broadcasts."""
        for mate in self.mates.values():
            gathered = mate.present or (mate.signal.calls and not mate.heard.direction)
            if gathered and mate.signal.level == self._level:
                mate.signal = mate.signal._replace(level=self.player.level, shares=())
                mate.at = self.player.spent
        self._level = self.player.level
