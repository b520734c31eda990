"""A quiz of one player's worst positions."""

from collections.abc import Iterable

from console.mahjong.game.moves import DISCARDS
from console.mahjong.logs.decisions import Decision
from console.mahjong.protocol import Move
from console.mahjong.study.games import Mistake

POSITIONS = 20


class Drill:
    def __init__(self, player: str, logs: int) -> None:
        self.player, self.logs = player, logs
        self.read = self.unread = self.right = self.number = self._cursor = 0
        self.positions: list[Mistake] = []
        self.answered = False

    def add(self, mistakes: Iterable[Mistake]) -> None:
        """Keep the worst. The position on show, and those before it, stay where they are."""
        kept = self.number + 1 if self.positions else 0
        later = sorted((*self.positions[kept:], *mistakes), key=lambda x: -x.verdict.gravity)
        self.positions = [*self.positions[:kept], *later][:POSITIONS]

    @property
    def position(self) -> Mistake | None:
        return self.positions[self.number] if self.number < len(self.positions) else None

    @property
    def choices(self) -> list[Move]:
        """Along the hand as it is laid out, each riichi beside its discard, and then the rest."""
        assert self.position
        table, seat, _, moves, _ = self.position.decision
        own = table.seats[seat]

        def place(move: Move) -> tuple[int, bool, str]:
            if move.action not in DISCARDS:
                return len(own.hand) + 1, move.action == "skip", move.action
            return (
                len(own.hand) if move.tile == own.drawn else own.hand.index(move.tile),
                False,
                move.action,
            )

        return sorted(moves, key=place)

    @property
    def picked(self) -> Decision:
        """The position, as if the move at the cursor had been played."""
        assert self.position
        choices = self.choices
        return self.position.decision._replace(played=choices[self._cursor % len(choices)])

    def step(self, by: int) -> None:
        self._cursor += 0 if self.answered else by

    def answer(self, right: bool) -> None:
        self.answered, self.right = True, self.right + right

    def go_on(self) -> None:
        self.number, self._cursor, self.answered = self.number + 1, 0, False
