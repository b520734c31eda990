"""The tab's place at a table: its connection, and the commands that choose games and seats."""

import asyncio
from pathlib import Path
from typing import Literal

from console.commands import Candidates, command
from console.errors import UsageError
from console.mahjong.client import MahjongClient, Refusal
from console.mahjong.game_loop import Driver, Habits
from console.mahjong.logs import export
from console.mahjong.model import Model
from console.mahjong.players import (
    AI,
    PERSON,
    REMOTE,
    STAND_IN,
    Player,
    parse_player,
    parse_seat,
    seat_players,
)
from console.mahjong.protocol import DEFAULT_PORT, MAX_ROUNDS
from console.pane import Shell
from console.system_pane import SystemPane
from console.tab_options import Options
from console.wire.address import parse_url
from console.wire.frame import Frame

RESULT_SECONDS = 5.0
PAUSES = {"slow": 1.2, "normal": 0.55, "fast": 0.15, "instant": 0.0}


def _wanted_game(options: Options) -> int | None:
    text = options["game"].strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise UsageError(f"a game's id is a whole number, not {text!r}")
    return int(text) if text else None


def _wanted_players(options: Options, others: Player) -> list[Player]:
    seat = None if options["seat"].lower() == "watch" else parse_seat(options["seat"])
    return seat_players(seat, options["player"], others)


def _seated(pane: "SessionPane") -> bool:
    return pane.driver is not None


def _players(*_: object) -> Candidates:
    who = {
        "person": "you, at this console",
        "ai": "the built-in AI",
        "remote": "played from elsewhere",
        "mjai:": "a bot's command, mjai.app framing",
        "mortal:": "a bot's command, Mortal framing",
    }
    return [(f"{seat} {name}", about) for seat in range(4) for name, about in who.items()]


class SessionPane(SystemPane[Model]):
    def __init__(self, shell: Shell, name: str, title: str) -> None:
        super().__init__(shell, name, title)
        self.driver: Driver | None = None
        self.habits = Habits(pause=PAUSES["normal"], result_pause=RESULT_SECONDS)
        self.pace = "normal"
        self.stood_in: list[int] | None = None
        """On autopilot: the people's seats that the AI has taken."""
        self._last: tuple[str, Options, Driver] | None = None

    def check_options(self, options: Options) -> None:
        if options["mahjong"]:
            parse_url(options["mahjong"], DEFAULT_PORT)
        if not 1 <= options["rounds"] <= MAX_ROUNDS:
            raise UsageError(f"a game has 1 to {MAX_ROUNDS} rounds")
        _wanted_game(options)
        _wanted_players(options, AI)

    async def session(self) -> None:
        self.check_options(self.options)
        url = self.target or str(await self.sandbox_address())
        async with MahjongClient(url, timeout=self.timeout, journal=self.journal) as client:
            try:
                self.driver = await self._sit(client, url)
                self.connected()
                await self.driver.play()
                while self.stood_in is None:
                    await asyncio.sleep(RESULT_SECONDS)
                await asyncio.sleep(RESULT_SECONDS)
                self.spawn(self.restart(options={**self.options, "game": ""}))
                await client.link.wait_closed()
            except Refusal as refusal:
                raise UsageError(str(refusal)) from None
            finally:
                self.driver = None

    async def _sit(self, client: MahjongClient, url: str) -> Driver:
        """Go back to the game that a lost connection left, or else to the one in the options."""
        options, game = self.options, _wanted_game(self.options)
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
            self.stood_in = None
        driver = Driver(client, players, self.habits, bot_seconds=self.timeout)
        if last and last_url == url and last_options is options:
            if await self._still_there(client, last):
                game = last.client.game_id
            elif game is None:
                self.show_notice(
                    "The server no longer has that game, so this is a new one.", "warn"
                )
        await driver.sit(game, options["rounds"])
        self._last = (url, options, driver)
        return driver

    async def _still_there(self, client: MahjongClient, last: Driver) -> bool:
        reply = await client.link.request("GET", f"/games/{last.client.game_id}")
        return bool(reply.meta["status"] == 200)

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        """A typed line is `METHOD /path [JSON]`, or an action's JSON alone."""
        driver = self.need_driver()
        method, path, body = "POST", f"/games/{driver.client.game_id}/action", data
        if frame:
            if "method" not in frame.meta:
                raise UsageError("Only an HTTP request can be sent again.")
            method, path = str(frame.meta["method"]), str(frame.meta.get("path"))
        elif not data.lstrip().startswith(b"{"):
            method, path, text = [*data.decode("utf-8", "replace").split(None, 2), "", "", ""][:3]
            method, body = method.upper(), text.encode()
        if method not in ("GET", "POST") or not path.startswith("/"):
            raise UsageError("Write GET /path, POST /path JSON, or an action's JSON.")
        ends_play = method == "POST" and path.endswith(("/end", "/start-kyoku"))
        if ends_play and not await self.confirm("Send", "This ends the hand in play. Send it?"):
            return None
        reply = await driver.client.link.request(method, path, body)
        driver.wake()
        return f"The server answered {reply.meta['status']}."

    def need_driver(self) -> Driver:
        if not self.driver:
            raise UsageError("Not connected to a table.")
        return self.driver

    async def _may_leave(self, title: str) -> bool:
        model = self.live
        begun = model.table and (model.story.hands > 1 or any(s.river for s in model.table.seats))
        in_play = begun and model.people and not model.story.final
        return not in_play or await self.confirm(title, "This leaves the game in play. Go on?")

    async def _switch(self, title: str, **changes: object) -> None:
        options = {**self.options, **changes}
        self.check_options(options)
        if await self._may_leave(title):
            await self.restart(options=options)

    @command("new", "Start a new game; 4 rounds is East only, 8 a hanchan", keys="n")
    async def new_game(self, rounds: int | None = None) -> None:
        await self._switch(
            "New game", game="", rounds=self.options["rounds"] if rounds is None else rounds
        )

    @command("join", "Join a game on this server by its id, in a seat from 0 to 3")
    async def join_game(self, game: int, seat: str) -> None:
        await self._switch("Join", game=str(game), seat=str(parse_seat(seat)))

    @command("watch", "Watch a game on this server by its id")
    async def spectate(self, game: int) -> None:
        await self._switch("Watch", game=str(game), seat="watch")

    @command("invite", "Show how another console joins this game", when=_seated)
    def invite(self) -> str:
        driver = self.need_driver()
        if "ai" not in driver.model.roles:
            raise UsageError("The AI plays no seat here that a guest could take.")
        client, seat = driver.client, driver.model.roles.index("ai")
        if "seats" not in client.features:
            return f"Type :seat {seat} remote. A guest then types :join {client.game_id} {seat}"
        server = client.link.target.removeprefix("http://")
        return f"quarterdeck --tab mahjong --mahjong {server} --game {client.game_id} --seat {seat}"

    @command("end", "End the game now, or leave it if the server cannot end one", when=_seated)
    async def end_game(self) -> str | None:
        driver = self.need_driver()
        if driver.model.story.final:
            return "The game is over already."
        if (
            not await self.confirm("End the game", "End this game now?")
            or driver is not self.driver
        ):
            return None
        ended = await driver.client.end_game()
        driver.wake()
        return None if ended else "This server cannot end a game, so you have only left the table."

    @command("seat", "Give a seat to a person, the AI or an MJAI bot", complete=_players)
    async def give_seat(self, seat: str, player: str) -> str:
        number, who = parse_seat(seat), parse_player(player)
        await self.need_driver().seat(number, who)
        return f"Seat {number}: {who.role}."

    @command("autopilot", "Let the AI play your seat, game after game", keys="A")
    async def autopilot(self, on: bool | None = None) -> str:
        driver = self.need_driver()
        if (self.stood_in is None if on is None else on) is False:
            seats, self.stood_in = self.stood_in or [], None
            for seat in seats:
                await driver.seat(seat, PERSON)
            return "Autopilot is off."
        people = [seat for seat, player in enumerate(driver.players) if player == PERSON]
        self.stood_in = [*(self.stood_in or []), *people]
        for seat in people:
            await driver.seat(seat, STAND_IN)
        return "Autopilot is on."

    @command("auto-win", "Declare every win for you, or stop doing so", keys="W")
    def auto_win(self, on: bool | None = None) -> str:
        self.habits.auto_win = not self.habits.auto_win if on is None else on
        return self._habit_changed("Auto-win", self.habits.auto_win)

    @command("no-calls", "Pass on every chi, pon and kan, or ask again", keys="N")
    def no_calls(self, on: bool | None = None) -> str:
        self.habits.no_calls = not self.habits.no_calls if on is None else on
        return self._habit_changed("No-calls", self.habits.no_calls)

    def _habit_changed(self, name: str, on: bool) -> str:
        if self.driver:
            self.driver.wake()
        return f"{name} is {'on' if on else 'off'}."

    @command("speed", "Set how fast the AI plays", keys={"+": "faster", "-": "slower"})
    def speed(self, pace: Literal["slow", "normal", "fast", "instant", "faster", "slower"]) -> str:
        paces = list(PAUSES)
        place = paces.index(self.pace) + (1 if pace == "faster" else -1)
        self.pace = pace if pace in PAUSES else paces[max(0, min(place, len(paces) - 1))]
        self.habits.pause = PAUSES[self.pace]
        return f"AI speed: {self.pace}."

    @command("save", "Save the game as an MJAI log, or to a .json file as Tenhou's JSON", view=True)
    async def save(self, file: Path) -> str:
        model = self.model
        form = await asyncio.to_thread(export.save, model.story.log(model.names), file)
        gaps = model.story.hands - sum(map(bool, [*model.story.earlier, model.story.steps]))
        note = f" {gaps} hands that were not heard whole are left out." if gaps else ""
        return f"Saved {file} as {form}.{note}"
