"""The commands that choose games and seats, and how they are played."""

import asyncio
from pathlib import Path
from typing import Literal

from console.errors import UsageError
from console.mahjong.logs import export
from console.mahjong.model import Model
from console.mahjong.players.seats import (
    AUTOPILOT,
    PERSON,
    parse_player,
    parse_seat,
)
from console.mahjong.tab.base import PAUSES, MahjongTab
from console.mahjong.tab.seating import check_options
from console.shell.commands import Candidates, command
from console.shell.system_pane import SystemHost
from console.wire.frame import Frame


def _seated(group: "SeatCommands") -> bool:
    return group.tab.loop is not None


def _players(*_: object) -> Candidates:
    who = {
        "person": "you, at this console",
        "ai": "the learnt AI",
        "simple": "the easier AI",
        "server:": "the server's own AI of this ai_type",
        "remote": "played from elsewhere",
        "mjai:": "a bot's command, mjai.app framing",
        "mortal:": "a bot's command, Mortal framing",
    }
    return [(f"{seat} {name}", about) for seat in range(4) for name, about in who.items()]


class SeatCommands:
    """New games, seats, the autopilot and saving."""

    def __init__(self, host: SystemHost[Model], tab: MahjongTab) -> None:
        self.host, self.tab = host, tab

    async def resend(self, frame: Frame | None, data: bytes) -> str | None:
        """A typed line is `METHOD /path [JSON]`, or an action's JSON alone."""
        loop = self.tab.need_loop()
        method, path, body = "POST", f"/games/{loop.client.game_id}/action", data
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
        if ends_play and not await self.host.confirm(
            "Send", "This ends the hand in play. Send it?"
        ):
            return None
        reply = await loop.client.link.request(method, path, body)
        loop.wake()
        return f"The server answered {reply.meta['status']}."

    async def may_leave(self, title: str) -> bool:
        model = self.host.live
        begun = model.table and (model.record.hands > 1 or any(s.river for s in model.table.seats))
        in_play = begun and model.people and not model.record.final
        return not in_play or await self.host.confirm(title, "This leaves the game in play. Go on?")

    async def _switch(self, title: str, **changes: object) -> None:
        options = {**self.host.options, **changes}
        check_options(options)
        if await self.may_leave(title):
            await self.host.restart(options=options)

    @command("new", "Start a new game; 4 rounds is East only, 8 a hanchan", keys="n")
    async def new_game(self, rounds: int | None = None) -> None:
        await self._switch(
            "New game", game="", rounds=self.host.options["rounds"] if rounds is None else rounds
        )

    @command("join", "Join a game on this server by its id, in a seat from 0 to 3")
    async def join_game(self, game: int, seat: str) -> None:
        await self._switch("Join", game=str(game), seat=str(parse_seat(seat)))

    @command("watch", "Watch a game on this server by its id")
    async def spectate(self, game: int) -> None:
        await self._switch("Watch", game=str(game), seat="watch")

    @command("invite", "Show how another console joins this game", when=_seated)
    def invite(self) -> str:
        loop = self.tab.need_loop()
        free = [
            seat
            for seat, role in enumerate(loop.model.roles[: len(loop.model.names)])
            if role in ("ai", "simple")
        ]
        if not free:
            raise UsageError("The AI plays no seat here that a guest could take.")
        client, seat = loop.client, free[0]
        if "seats" not in client.features:
            return f"Type :seat {seat} remote. A guest then types :join {client.game_id} {seat}"
        server = client.link.target.removeprefix("http://")
        return f"quarterdeck --tab mahjong --mahjong {server} --game {client.game_id} --seat {seat}"

    @command("end", "End the game now, or leave it if the server cannot end one", when=_seated)
    async def end_game(self) -> str | None:
        loop = self.tab.need_loop()
        if loop.model.record.final:
            return "The game is over already."
        if (
            not await self.host.confirm("End the game", "End this game now?")
            or loop is not self.tab.loop
        ):
            return None
        ended = await loop.client.end_game()
        loop.wake()
        return None if ended else "This server cannot end a game, so you have only left the table."

    @command("seat", "Give a seat to a person, the AI or an MJAI bot", complete=_players)
    async def give_seat(self, seat: str, player: str) -> str:
        number, who = parse_seat(seat), parse_player(player)
        await self.tab.need_loop().seat(number, who)
        return f"Seat {number}: {who.role}."

    @command("autopilot", "Let the AI play your seat, game after game", keys="A")
    async def autopilot(self, on: bool | None = None) -> str:
        loop = self.tab.need_loop()
        if (self.tab.autopilot_seats is None if on is None else on) is False:
            for seat in self.tab.autopilot_seats or []:
                await loop.seat(seat, PERSON)
            self.tab.autopilot_seats = None
            return "Autopilot is off."
        people = [seat for seat, player in enumerate(loop.players) if player == PERSON]
        self.tab.autopilot_seats = [*(self.tab.autopilot_seats or []), *people]
        for seat in people:
            await loop.seat(seat, AUTOPILOT)
        return "Autopilot is on."

    @command("auto-win", "Declare every win for you, or stop doing so", keys="W")
    def auto_win(self, on: bool | None = None) -> str:
        self.tab.preferences.auto_win = not self.tab.preferences.auto_win if on is None else on
        return self._preference_changed("Auto-win", self.tab.preferences.auto_win)

    @command("no-calls", "Pass on every chi, pon and kan, or ask again", keys="N")
    def no_calls(self, on: bool | None = None) -> str:
        self.tab.preferences.no_calls = not self.tab.preferences.no_calls if on is None else on
        return self._preference_changed("No-calls", self.tab.preferences.no_calls)

    def _preference_changed(self, name: str, on: bool) -> str:
        if self.tab.loop:
            self.tab.loop.wake()
        return f"{name} is {'on' if on else 'off'}."

    @command("speed", "Set how fast the AI plays", keys={"+": "faster", "-": "slower"})
    def speed(self, pace: Literal["slow", "normal", "fast", "instant", "faster", "slower"]) -> str:
        paces = list(PAUSES)
        place = paces.index(self.tab.pace) + (1 if pace == "faster" else -1)
        self.tab.pace = pace if pace in PAUSES else paces[max(0, min(place, len(paces) - 1))]
        self.tab.preferences.pause = PAUSES[self.tab.pace]
        return f"AI speed: {self.tab.pace}."

    @command("save", "Save the game as an MJAI log, or to a .json file as Tenhou's JSON", view=True)
    async def save(self, file: Path) -> str:
        model = self.host.model
        form = await asyncio.to_thread(export.save, model.log(), file)
        gaps = model.record.hands - sum(map(bool, [*model.record.earlier, model.record.steps]))
        note = f" {gaps} hands that were not heard whole are left out." if gaps else ""
        if form != "an MJAI log" and model.record.steps and not model.record.hand_over:
            note += " The hand in play is left out."
        return f"Saved {file} as {form}.{note}"
