"""The commands that answer a prompt: the cursor, discards, calls and wins."""

from collections.abc import Callable, Sequence
from typing import Literal

from console.commands import Candidates, command
from console.errors import UsageError
from console.mahjong.model import Prompt
from console.mahjong.moves import SKIP, WINS, from_hand
from console.mahjong.protocol import Move
from console.mahjong.result import Result
from console.mahjong.tab.base import SessionPane
from console.mahjong.tab.view_state import laid_out
from console.mahjong.tiles import Tile, in_order, label, labels, parse_tiles, plain, spoken
from console.pane import Shell


def _offers(*actions: str) -> Callable[["PlayPane"], bool]:
    return lambda pane: bool(pane.moves(*actions))


def _discards(pane: "PlayPane", _: str) -> Candidates:
    return [(label(move.tile), f"discard {spoken(move.tile)}") for move in pane.moves("discard")]


class PlayPane(SessionPane):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.watched = 0
        """The seat at the bottom while no person sits here."""
        self._cursor: tuple[tuple[Tile, ...], int] = ((), 0)
        self._choosing: tuple[Prompt | None, str] = (None, "")
        self.choice = 0
        """Which way to call, or which winner of a double ron, is picked."""

    @property
    def prompt(self) -> Prompt | None:
        return None if self.model.result else self.model.prompt

    @property
    def result(self) -> Result | None:
        """The finished hand that is on screen."""
        return self.model.result

    @property
    def viewer(self) -> int:
        prompt, people = self.prompt, self.model.people
        if prompt:
            self.watched = prompt.seat
        elif people and self.watched not in people:
            self.watched = people[0]
        return self.watched

    @property
    def hand(self) -> tuple[Tile, ...]:
        table = self.model.table
        return laid_out(table.seats[self.viewer]) if table else ()

    @property
    def choosing(self) -> str:
        """The action whose tiles are being picked, if any."""
        prompt, action = self._choosing
        return action if prompt and prompt == self.prompt else ""

    @property
    def cursor(self) -> int:
        """It rests on the last tile whenever the hand has changed."""
        hand, index = self._cursor
        return index if hand == self.hand else len(self.hand) - 1

    def moves(self, *actions: str) -> list[Move]:
        prompt = self.prompt
        return [move for move in prompt.moves if move.action in actions] if prompt else []

    def point_at(self, index: int) -> None:
        self._cursor = (self.hand, index)

    def click_tile(self, index: int) -> None:
        self.point_at(index)
        if self.moves("discard") and not self.shared.orders_off and index < len(self.hand):
            self._play_tile(self.hand[index], "riichi" if self.choosing == "riichi" else "discard")

    def play(self, move: Move) -> None:
        if self.shared.orders_off:
            raise UsageError(self.shared.orders_off)
        self.need_driver().answer(move)

    def step(self, by: int) -> None:
        if self.model.result or self.choosing not in ("", "riichi"):
            self.choice += by
            return
        hand, ready = self.hand, {move.tile for move in self.moves("riichi")}
        around = ((self.cursor + by * steps) % len(hand) for steps in range(1, len(hand) + 1))
        self.point_at(next((i for i in around if not self.choosing or hand[i] in ready), 0))

    def picked_call(self) -> Move | None:
        calls = self.moves(self.choosing) if self.choosing != "riichi" else []
        return calls[self.choice % len(calls)] if calls else None

    def fallback(self, line: str, known: Sequence[str]) -> object:
        try:
            (tile,) = parse_tiles(line)
        except (UsageError, ValueError):
            return super().fallback(line, known)
        self._play_tile(tile, self.choosing if self.choosing == "riichi" else "discard")
        return None

    def suggest(self, line: str) -> Candidates:
        return _discards(self, line) if line else ()

    @command(
        "confirm",
        "Discard the tile at the cursor, or take the choice",
        keys="enter",
        footer="play",
        when=lambda pane: pane.moves("discard", "ron") or pane.choosing,
    )
    def confirm_choice(self) -> None:
        wins = self.moves(*WINS)
        if call := self.picked_call():
            self.play(call)
        elif (
            wins and not self.choosing and (self.moves("skip") or self.cursor == len(self.hand) - 1)
        ):
            self.play(wins[0])
        else:
            self.click_tile(self.cursor)

    @command(
        "next", "Go on from a result", keys="enter", footer="go on", when=lambda pane: pane.result
    )
    def go_on(self) -> None:
        self.choice = 0
        self.need_driver().go_on()

    @command("discard", "Discard a tile by name; the name alone does too", complete=_discards)
    def discard(self, tile: str) -> None:
        self._play_tile(_one_tile(tile), "discard")

    @command("riichi", "Declare riichi, and pick its discard", keys="r", when=_offers("riichi"))
    def riichi(self, tile: str | None = None) -> None:
        if tile:
            self._play_tile(_one_tile(tile), "riichi")
            return
        self._choosing = (self.prompt, "" if self.choosing == "riichi" else "riichi")
        if self.choosing and Move("riichi", self.hand[self.cursor]) not in self.moves("riichi"):
            self.step(1)

    @command("chi", "Call a run with the discard", keys="c", when=_offers("chi"))
    def chi(self, tiles: str | None = None) -> None:
        self._call("chi", tiles)

    @command("pon", "Call three alike with the discard", keys="p", when=_offers("pon"))
    def pon(self, tiles: str | None = None) -> None:
        self._call("pon", tiles)

    @command("kan", "Declare four alike", keys="k", when=_offers("kan"))
    def kan(self, tiles: str | None = None) -> None:
        self._call("kan", tiles)

    @command("win", "Declare ron or tsumo", keys="w", when=_offers(*WINS))
    def win(self) -> None:
        self.play(self.moves(*WINS)[0])

    @command(
        "pass", "Let the discard go", keys="space s enter", footer="skip", when=_offers("skip")
    )
    def let_go(self) -> None:
        self.play(SKIP)

    @command(
        "abort", "Abort on nine terminals and honours", keys="x", when=_offers("nine_terminals")
    )
    def abort(self) -> None:
        self.play(Move("nine_terminals"))

    @command(
        "cancel", "Stop picking", keys="escape", footer="back", when=lambda pane: pane.choosing
    )
    def cancel(self) -> None:
        self._choosing = (None, "")

    def _call(self, action: Literal["chi", "pon", "kan"], tiles: str | None) -> None:
        calls = self.moves(action)
        if tiles:
            named = in_order(parse_tiles(tiles))
            fitting = [
                call for call in calls if named in (in_order(from_hand(call)), call.tiles[-1:])
            ]
            if not fitting:
                ways = " or ".join(labels(from_hand(call)) for call in calls)
                raise UsageError(f"You can {action} with {ways}.")
            calls = fitting[:1]
        if len(calls) == 1:
            self.play(calls[0])
        else:
            self.choice = self.choice + 1 if self.choosing == action else 0
            self._choosing = (self.prompt, action)

    def _play_tile(self, tile: Tile, action: str) -> None:
        moves = self.moves(action)
        if not moves:
            raise UsageError("It is not your turn to discard.")
        # `5m` also names the red five, when that is the only five in the hand.
        fitting = [m for m in moves if m.tile == tile] or [
            m for m in moves if plain(m.tile) == tile
        ]
        if fitting:
            self.play(fitting[0])
        elif tile not in (*self.hand, *map(plain, self.hand)):
            raise UsageError(f"You hold no {spoken(tile)}.")
        else:
            why = "would not leave you ready" if action == "riichi" else "may not be discarded now"
            raise UsageError(f"{spoken(tile)} {why}: choose from {labels(m.tile for m in moves)}.")


def _one_tile(text: str) -> Tile:
    tiles = parse_tiles(text)
    if len(tiles) != 1:
        raise UsageError("Name one tile, such as 5m.")
    return tiles[0]
