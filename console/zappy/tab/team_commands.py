"""Commands about players and time: hatching, switching, the autopilot and the sandbox's clock."""

import asyncio
from typing import Literal

from console.errors import UsageError
from console.shell.commands import command
from console.zappy.autopilot.runner import AUTOPILOT
from console.zappy.cli import MAX_FREQUENCY
from console.zappy.rules import FOOD_UNITS, SPECTATOR_TEAM
from console.zappy.tab.base import HasTab, TabState
from console.zappy.tab.held_players import HeldPlayer
from console.zappy.tab.player_commands import in_play

_SPEEDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_HELD_LIMIT = 32
_ENDING_SECONDS = 3


def in_sandbox(group: HasTab) -> bool:
    tab = group.tab
    return bool(tab.held and tab.held.sandbox)


def may_hatch(group: HasTab) -> bool:
    tab = group.tab
    return bool(
        tab.held and tab.held.team != SPECTATOR_TEAM and (tab.page == "play" or tab.held.for_guests)
    )


def can_set_speed(group: HasTab) -> bool:
    return in_sandbox(group) or bool(group.tab.page == "watch" and group.tab.spectator)


class TeamCommands:
    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host

    @command(
        "autopilot",
        "Hand this player to the autopilot, or take it back",
        keys={"a": "", "A": "all"},
        footer="autopilot",
        when=in_play,
    )
    def hand_over(self, which: Literal["on", "off", "all"] | None = None) -> None:
        held, selected = self.tab.joined(), self.tab.member()
        members = (
            [s for s in held.members.values() if s.client.player.alive]
            if which == "all"
            else [selected]
        )
        on_autopilot = all(member.driver == AUTOPILOT for member in members)
        for member in members:
            if which == "off" or (on_autopilot and which != "on"):
                held.release(member)
            elif member.driver != AUTOPILOT:
                held.start(member, member.pilot.play(), AUTOPILOT)
        held.update()

    @command("autoplay", "Let the autopilot play one game after another", when=in_sandbox)
    def autoplay(self) -> None:
        self.host.spawn_in_session(self._play_for_ever(self.tab.member()))

    async def _play_for_ever(self, member: HeldPlayer) -> None:
        held = self.tab.joined()
        while True:
            await asyncio.wait([held.start(member, member.pilot.play(), AUTOPILOT)])
            if member.client.player.alive:  # Somebody has taken over.
                return
            await asyncio.sleep(_ENDING_SECONDS)
            if self.tab.link != member.client.link.name:
                return
            await self._hatch()
            member = self.tab.member()

    @command("assist", "Keep idle players fed", keys="u", when=in_play)
    def assist_idle(self, on: bool | None = None) -> str:
        held = self.tab.joined()
        held.assisted = not held.assisted if on is None else on
        held.update()
        return "The assist finds food while you are idle." if held.assisted else "Assist off."

    @command("new", "Connect one more player, which takes a slot", keys="n", when=may_hatch)
    async def new_player(self) -> None:
        question = (
            "A new player starts at level 1 and takes one of the team's slots for good. Go on?"
        )
        if in_sandbox(self) or await self.host.confirm("New player", question):
            await self._hatch()

    @command("hatch", "Hatch the egg that Fork laid", keys="h", when=may_hatch)
    async def hatch_egg(self) -> None:
        if not self.tab.joined().eggs_waiting:
            raise UsageError("Lay an egg first with `:fork`, or take a free slot with `:new`.")
        await self._hatch()

    async def _hatch(self) -> None:
        held = self.tab.joined()
        if sum(member.client.player.alive for member in held.members.values()) >= _HELD_LIMIT:
            raise UsageError(f"The tab holds at most {_HELD_LIMIT} players.")
        if self.tab.player and self.tab.player.has_won and held.sandbox:
            self.tab.note_new_game(held.address)  # The sandbox starts one for its next player.
        self.tab.hold((await held.join()).client.link.name)
        if self.tab.chosen_page == "watch":
            await self.tab.open_spectator()

    @command("new-game", "Start the sandbox's game afresh", when=in_sandbox)
    async def new_game(self) -> None:
        if await self.host.confirm("New game", "This ends the present game. Go on?"):
            await self.host.restart(fresh_sandbox=True)

    @command("wait", "Let time pass: one food's worth, or UNITS", keys=".", when=in_sandbox)
    def let_time_pass(self, units: int = FOOD_UNITS) -> None:
        if not 0 < units <= 100_000:
            raise UsageError("Wait from 1 to 100000 time units.")
        self.tab.joined().wait(units)

    @command("real-time", "Let the clock run while you are idle", keys="p", when=in_sandbox)
    def run_in_real_time(self, on: bool | None = None) -> str:
        held = self.tab.joined()
        held.real_time = not held.real_time if on is None else on
        held.update()
        return "Real time: the clock runs." if held.real_time else "The clock waits for you."

    @command(
        "speed",
        "Change the game's speed: faster, slower or a frequency",
        keys={"+": "faster", "-": "slower"},
        when=can_set_speed,
        complete=lambda group, typed: ("faster", "slower"),
    )
    def change_speed(self, speed: str) -> str:
        held, world = self.tab.joined(), self.host.live.world
        now = held.frequency if held.sandbox else (world and world.frequency) or 100
        if speed == "faster":
            frequency = next((f for f in _SPEEDS if f > now), now)
        elif speed == "slower":
            frequency = next((f for f in reversed(_SPEEDS) if f < now), now)
        elif speed.isdecimal() and len(speed) < 6 and 1 <= int(speed) <= MAX_FREQUENCY:
            frequency = int(speed)
        else:
            raise UsageError(f"The speed is faster, slower, or from 1 to {MAX_FREQUENCY}.")
        if held.sandbox:
            held.frequency = frequency
            held.update()
        elif self.tab.spectator:
            self.tab.spectator.ask(f"sst {frequency}")
        return f"{frequency} time units a second."
