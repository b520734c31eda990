"""The commands that answer a prompt: the cursor, discards, calls and wins."""

from collections.abc import Callable
from typing import Literal

from console.errors import UsageError
from console.mahjong.game.moves import NUKIDORA, SKIP, WINS, from_hand
from console.mahjong.game.tiles import Tile, in_order, label, labels, parse_tiles, plain, spoken
from console.mahjong.model import Model
from console.mahjong.protocol import Move
from console.mahjong.tab.base import MahjongTab
from console.shell.commands import Candidates, command
from console.shell.system_pane import SystemHost


def _offers(*actions: str) -> Callable[["PlayCommands"], bool]:
    return lambda group: bool(group.tab.moves(*actions))


def discards(group: "PlayCommands", _: str) -> Candidates:
    return [
        (label(move.tile), f"discard {spoken(move.tile)}") for move in group.tab.moves("discard")
    ]


class PlayCommands:
    """A person's moves."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab) -> None:
        self.host, self.tab = host, tab

    def click_tile(self, index: int) -> None:
        self.tab.point_at(index)
        if (
            self.tab.moves("discard")
            and not self.host.shared.orders_off
            and index < len(self.tab.hand)
        ):
            self._play_tile(
                self.tab.hand[index], "riichi" if self.tab.choosing == "riichi" else "discard"
            )

    def play(self, move: Move) -> None:
        if self.host.shared.orders_off:
            raise UsageError(self.host.shared.orders_off)
        self.tab.need_loop().answer(move)

    def play_named(self, line: str) -> bool:
        """Play the tile that a `:` line names; False if it names none."""
        try:
            (tile,) = parse_tiles(line)
        except (UsageError, ValueError):
            return False
        self._play_tile(tile, self.tab.choosing if self.tab.choosing == "riichi" else "discard")
        return True

    @command(
        "confirm",
        "Discard the tile at the cursor, or take the choice",
        keys="enter",
        footer="play",
        when=lambda group: group.tab.moves("discard", "ron") or group.tab.choosing,
    )
    def confirm_choice(self) -> None:
        wins = self.tab.moves(*WINS)
        if call := self.tab.picked_call():
            self.play(call)
        elif (
            wins
            and not self.tab.choosing
            and (self.tab.moves("skip") or self.tab.cursor == len(self.tab.hand) - 1)
        ):
            self.play(wins[0])
        else:
            self.click_tile(self.tab.cursor)

    @command(
        "next",
        "Go on from a result",
        keys="enter",
        footer="go on",
        when=lambda group: group.tab.result,
    )
    def go_on(self) -> None:
        self.tab.choice = 0
        self.tab.need_loop().go_on()

    @command("discard", "Discard a tile by name; the name alone does too", complete=discards)
    def discard(self, tile: str) -> None:
        self._play_tile(_one_tile(tile), "discard")

    @command("riichi", "Declare riichi, and pick its discard", keys="r", when=_offers("riichi"))
    def riichi(self, tile: str | None = None) -> None:
        if tile:
            self._play_tile(_one_tile(tile), "riichi")
            return
        self.tab.start_choosing("" if self.tab.choosing == "riichi" else "riichi")
        if self.tab.choosing and Move(
            "riichi", self.tab.hand[self.tab.cursor]
        ) not in self.tab.moves("riichi"):
            self.tab.step(1)

    @command("chi", "Call a run with the discard", keys="c", when=_offers("chi"))
    def chi(self, tiles: str | None = None) -> None:
        self._call("chi", tiles)

    @command("pon", "Call three alike with the discard", keys="p", when=_offers("pon"))
    def pon(self, tiles: str | None = None) -> None:
        self._call("pon", tiles)

    @command("kan", "Declare four alike", keys="k", when=_offers("kan"))
    def kan(self, tiles: str | None = None) -> None:
        self._call("kan", tiles)

    @command("north", "Set a North aside, in a game of three", keys="K", when=_offers("nukidora"))
    def north(self) -> None:
        self.play(NUKIDORA)

    @command("win", "Declare ron or tsumo", keys="w", when=_offers(*WINS))
    def win(self) -> None:
        self.play(self.tab.moves(*WINS)[0])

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
        "cancel",
        "Stop picking",
        keys="escape",
        footer="back",
        when=lambda group: group.tab.choosing,
    )
    def cancel(self) -> None:
        self.tab.start_choosing("")

    def _call(self, action: Literal["chi", "pon", "kan"], tiles: str | None) -> None:
        calls = self.tab.moves(action)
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
            self.tab.choice = self.tab.choice + 1 if self.tab.choosing == action else 0
            self.tab.start_choosing(action)

    def _play_tile(self, tile: Tile, action: str) -> None:
        moves = self.tab.moves(action)
        if not moves:
            raise UsageError("It is not your turn to discard.")
        # `5m` also names the red five, when that is the only five in the hand.
        fitting = [m for m in moves if m.tile == tile] or [
            m for m in moves if plain(m.tile) == tile
        ]
        if fitting:
            self.play(fitting[0])
        elif tile not in (*self.tab.hand, *map(plain, self.tab.hand)):
            raise UsageError(f"You hold no {spoken(tile)}.")
        else:
            why = "would not leave you ready" if action == "riichi" else "may not be discarded now"
            raise UsageError(f"{spoken(tile)} {why}: choose from {labels(m.tile for m in moves)}.")


def _one_tile(text: str) -> Tile:
    tiles = parse_tiles(text)
    if len(tiles) != 1:
        raise UsageError("Name one tile, such as 5m.")
    return tiles[0]
