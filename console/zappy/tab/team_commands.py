"""Commands about players and time: hatching, switching, the autopilot and the sandbox's clock."""

import asyncio
from typing import Literal

from console.commands import command
from console.errors import UsageError
from console.zappy.autopilot.runner import AUTOPILOT
from console.zappy.cli import MAX_FREQUENCY
from console.zappy.rules import FOOD_UNITS, SPECTATOR_TEAM
from console.zappy.tab.base import ZappyTab
from console.zappy.tab.held_players import Seat
from console.zappy.tab.player_commands import in_play

_SPEEDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_HELD_LIMIT = 32
_ENDING_SECONDS = 3


def in_sandbox(tab: ZappyTab) -> bool:
    return bool(tab.party and tab.party.sandbox)


def may_hatch(tab: ZappyTab) -> bool:
    return bool(tab.party and tab.party.team != SPECTATOR_TEAM and tab.page == "play")


class Crewing(ZappyTab):
    @command(
        "autopilot",
        "Hand this player to the autopilot, or take it back",
        keys={"a": "", "A": "all"},
        footer="autopilot",
        when=in_play,
    )
    def hand_over(self, which: Literal["on", "off", "all"] | None = None) -> None:
        party, held = self.joined(), self.seat()
        seats = (
            [s for s in party.seats.values() if s.client.player.alive] if which == "all" else [held]
        )
        flying = all(seat.driver == AUTOPILOT for seat in seats)
        for seat in seats:
            if which == "off" or (flying and which != "on"):
                party.release(seat)
            elif seat.driver != AUTOPILOT:
                party.start(seat, seat.pilot.play(), AUTOPILOT)
        party.tend()

    @command("autoplay", "Let the autopilot play one game after another", when=in_sandbox)
    def autoplay(self) -> None:
        self.spawn_in_session(self._play_for_ever(self.seat()))

    async def _play_for_ever(self, seat: Seat) -> None:
        party = self.joined()
        while True:
            await asyncio.wait([party.start(seat, seat.pilot.play(), AUTOPILOT)])
            if seat.client.player.alive:  # Somebody has taken over.
                return
            await asyncio.sleep(_ENDING_SECONDS)
            if self.link != seat.client.link.name:
                return
            await self._hatch()
            seat = self.seat()

    @command("assist", "Keep idle players fed", keys="u", when=in_play)
    def assist_idle(self, on: bool | None = None) -> str:
        party = self.joined()
        party.assisted = not party.assisted if on is None else on
        party.tend()
        return "The assist finds food while you are idle." if party.assisted else "Assist off."

    @command("new", "Connect one more player, which takes a slot", keys="n", when=may_hatch)
    async def new_player(self) -> None:
        question = (
            "A new player starts at level 1 and takes one of the team's slots for good. Go on?"
        )
        if in_sandbox(self) or await self.confirm("New player", question):
            await self._hatch()

    @command("hatch", "Hatch the egg that Fork laid", keys="h", when=may_hatch)
    async def hatch_egg(self) -> None:
        if not self.joined().eggs_waiting:
            raise UsageError("Lay an egg first with `:fork`, or take a free slot with `:new`.")
        await self._hatch()

    async def _hatch(self) -> None:
        party = self.joined()
        if sum(seat.client.player.alive for seat in party.seats.values()) >= _HELD_LIMIT:
            raise UsageError(f"The tab holds at most {_HELD_LIMIT} players.")
        if self.player and self.player.has_won and party.sandbox:
            self.note_new_game(party.address)  # The sandbox starts one for its next player.
        self.hold((await party.join()).client.link.name)
        if self.chosen_page == "watch":
            await self.open_gallery()

    @command("new-game", "Start the sandbox's game afresh", when=in_sandbox)
    async def new_game(self) -> None:
        if await self.confirm("New game", "This ends the present game. Go on?"):
            await self.restart(fresh_sandbox=True)

    @command("wait", "Let time pass: one food's worth, or UNITS", keys=".", when=in_sandbox)
    def let_time_pass(self, units: int = FOOD_UNITS) -> None:
        if not 0 < units <= 100_000:
            raise UsageError("Wait from 1 to 100000 time units.")
        self.joined().wait(units)

    @command("real-time", "Let the clock run while you are idle", keys="p", when=in_sandbox)
    def run_in_real_time(self, on: bool | None = None) -> str:
        party = self.joined()
        party.real_time = not party.real_time if on is None else on
        party.tend()
        return "Real time: the clock runs." if party.real_time else "The clock waits for you."

    @command(
        "speed",
        "Change the game's speed: faster, slower or a frequency",
        keys={"+": "faster", "-": "slower"},
        when=lambda tab: in_sandbox(tab) or (tab.page == "watch" and tab.spectator),
        complete=lambda tab, typed: ("faster", "slower"),
    )
    def change_speed(self, speed: str) -> str:
        party, world = self.joined(), self.live.world
        now = party.frequency if party.sandbox else (world and world.frequency) or 100
        if speed == "faster":
            frequency = next((f for f in _SPEEDS if f > now), now)
        elif speed == "slower":
            frequency = next((f for f in reversed(_SPEEDS) if f < now), now)
        elif speed.isdecimal() and len(speed) < 6 and 1 <= int(speed) <= MAX_FREQUENCY:
            frequency = int(speed)
        else:
            raise UsageError(f"The speed is faster, slower, or from 1 to {MAX_FREQUENCY}.")
        if party.sandbox:
            party.frequency = frequency
            party.tend()
        elif self.spectator:
            self.spectator.ask(f"sst {frequency}")
        return f"{frequency} time units a second."
