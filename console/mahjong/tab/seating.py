"""Takes the seats that the options ask for, or those that a lost connection left."""

import msgspec

from console.errors import LinkError, UsageError
from console.mahjong.client import UNAVAILABLE, MahjongClient
from console.mahjong.model import Model
from console.mahjong.players.game_loop import GameLoop
from console.mahjong.players.seats import (
    AI,
    REMOTE,
    Player,
    parse_names,
    parse_seat,
    seat_players,
)
from console.mahjong.protocol import DEFAULT_PORT, MAX_ROUNDS, State, error_detail
from console.mahjong.tab.base import MahjongTab
from console.shell.system_pane import SystemHost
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
    if options["players"] not in (0, 3, 4):
        raise UsageError("a game has 3 or 4 players")
    parse_names(options["names"])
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
        resume, self.tab.resume = self.tab.resume, None
        if resume:
            game, self._last = await self._resumed(client, resume), None
        last_url, last_options, last = self._last or ("", {}, None)
        same_seats = all(
            options[key] == last_options.get(key) for key in ("seat", "game", "player")
        )
        if last and last_url == url and same_seats:
            players = last.players
        else:
            self.tab.autopilot_seats = None
        loop = GameLoop(
            client,
            players,
            self.tab.preferences,
            bot_seconds=self.host.timeout,
            run=self.tab.worker.call,
        )
        if last and last_url == url and last_options is options:
            if await self._still_there(client, last):
                game = last.client.game_id
            elif game is None:
                self.host.show_notice(
                    "The server no longer has that game, so this is a new one.", "warn"
                )
        elif not resume:
            self.tab.left_review = None
        try:
            await loop.sit(
                game, options["rounds"], parse_names(options["names"]), options["players"]
            )
        finally:
            # A game that was started is the one to go back to, even if sitting down then failed.
            if client.game_id is not None:
                self._last = (url, options, loop)
        return loop

    async def _resumed(self, client: MahjongClient, request: object) -> int | None:
        reply = await client.link.request("POST", "/games", msgspec.json.encode(request))
        if reply.meta["status"] != 200:
            raise UsageError(f"cannot play on from there: {error_detail(reply.data)}")
        state: State = client.link.json(reply, State)
        return state.id

    async def _still_there(self, client: MahjongClient, last: GameLoop) -> bool:
        reply = await client.link.request("GET", f"/games/{last.client.game_id}")
        if (status := reply.meta["status"]) >= 500 or status in UNAVAILABLE:
            raise LinkError(f"{client.link.target} answered {status}")
        return bool(status == 200)
