"""Takes the seats that the options ask for, or those that a lost connection left."""

from console.errors import UsageError
from console.mahjong.client import MahjongClient
from console.mahjong.game_loop import GameLoop
from console.mahjong.model import Model
from console.mahjong.players import (
    AI,
    REMOTE,
    Player,
    parse_seat,
    seat_players,
)
from console.mahjong.protocol import DEFAULT_PORT, MAX_ROUNDS
from console.mahjong.tab.base import MahjongTab
from console.system_pane import SystemHost
from console.tab_options import Options
from console.wire.address import parse_url


def _wanted_game(options: Options) -> int | None:
    text = options["game"].strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise UsageError(f"a game's id is a whole number, not {text!r}")
    return int(text) if text else None


def _wanted_players(options: Options, others: Player) -> list[Player]:
    seat = None if options["seat"].lower() == "watch" else parse_seat(options["seat"])
    return seat_players(seat, options["player"], others)


def check_options(options: Options) -> None:
    """Raise `UsageError` for options that cannot work."""
    if options["mahjong"]:
        parse_url(options["mahjong"], DEFAULT_PORT)
    if not 1 <= options["rounds"] <= MAX_ROUNDS:
        raise UsageError(f"a game has 1 to {MAX_ROUNDS} rounds")
    _wanted_game(options)
    _wanted_players(options, AI)


class Seating:
    """The tab's way to a table. It remembers the last one, to go back to it."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab) -> None:
        self.host, self.tab = host, tab
        self._last: tuple[str, Options, GameLoop] | None = None

    async def sit(self, client: MahjongClient, url: str) -> GameLoop:
        """Go back to the game that a lost connection left, or else to the one in the options."""
        options, game = self.host.options, _wanted_game(self.host.options)
        # Only a server that seats its clients can tell a guest whether the others need playing.
        passive = options["seat"] == "watch" or "seats" not in client.features
        players = _wanted_players(options, REMOTE if game is not None and passive else AI)
        last_url, last_options, last = self._last or ("", {}, None)
        same_seats = all(
            options[key] == last_options.get(key) for key in ("seat", "game", "player")
        )
        if last and last_url == url and same_seats:
            players = last.players
        else:
            self.tab.autopilot_seats = None
        loop = GameLoop(client, players, self.tab.preferences, bot_seconds=self.host.timeout)
        if last and last_url == url and last_options is options:
            if await self._still_there(client, last):
                game = last.client.game_id
            elif game is None:
                self.host.show_notice(
                    "The server no longer has that game, so this is a new one.", "warn"
                )
        await loop.sit(game, options["rounds"])
        self._last = (url, options, loop)
        return loop

    async def _still_there(self, client: MahjongClient, last: GameLoop) -> bool:
        reply = await client.link.request("GET", f"/games/{last.client.game_id}")
        return bool(reply.meta["status"] == 200)
