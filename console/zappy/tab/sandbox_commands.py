"""Commands that arrange, pause and step a sandbox, and start one for a scenario or a race."""

import asyncio

from console.errors import UsageError
from console.grammar import capitalised
from console.processes.child import split_command
from console.shell.commands import Candidates, command
from console.zappy.rules import NOTHING, RESOURCES, Stock
from console.zappy.tab.base import HasTab, TabState


def connected(group: HasTab) -> bool:
    return group.tab.held is not None


def _usages(group: HasTab, typed: str) -> Candidates:
    from console.zappy.sandbox.arranging import USAGES

    return USAGES.items()


def _scenarios(group: HasTab, typed: str) -> Candidates:
    from console.zappy.sandbox.scenario import BUILT_IN

    return [*BUILT_IN, ("off", "back to the ordinary game")]


class SandboxCommands:
    """Commands that arrange a sandbox. They use the GRAPHIC link, so one started by hand obeys."""

    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host

    @command(
        "arrange",
        "Set a tile, an egg, a player, hunger or respawn",
        when=connected,
        complete=_usages,
    )
    async def arrange(self, line: str) -> str:
        held, spectator = self.tab.joined(), await self.tab.open_spectator()
        done = await spectator.arrange(line)
        held.stopped = spectator.world.paused
        held.look_again()
        return f"{capitalised(done)}."

    @command(
        "edit",
        "Arrange the tile at the cursor, or the followed player",
        keys="e",
        when=lambda group: connected(group) and group.tab.page == "watch",
    )
    def edit_here(self) -> None:
        tab, world = self.tab, self.host.live.world
        if world and tab.followed in world.players:
            line = f"stock {tab.followed} {_counts(world.players[tab.followed].stock)}"
        elif world and tab.cursor:
            x, y = tab.cursor
            line = f"tile {x} {y} {_counts(world.tiles.get(tab.cursor, NOTHING))}"
        else:
            raise UsageError("Pick a tile with the arrows, or a player with tab, first.")
        self.host.shell.open_prompt(f"arrange {line}")

    @command("pause", "Stop the sandbox for everybody, or let it run", keys="P", when=connected)
    async def pause(self, on: bool | None = None) -> str:
        stopped = (await self.tab.open_spectator()).world.paused
        return await self.arrange("pause" if (not stopped if on is None else on) else "run")

    @command("step", "Run the sandbox to its next reply, or for UNITS", keys="N", when=connected)
    async def step(self, units: int | None = None) -> str:
        return await self.arrange("step" if units is None else f"step {units}")

    @command("address", "Say where an AI or a viewer can connect", when=connected)
    def show_address(self) -> str:
        return f"The game is at {self.tab.joined().address}."

    @command("scenario", "Start the sandbox from a scenario file", complete=_scenarios)
    async def start_scenario(self, file: str) -> None:
        from console.zappy.sandbox.scenario import load

        if file != "off":
            (await asyncio.to_thread(load, file)).check()
        await self._start_afresh(scenario="" if file == "off" else file, race=[])

    @command("race", "Watch AIs race: NAME=COMMAND, quoted, or autopilot")
    async def start_race(self, ais: str) -> None:
        from console.zappy.race import read_entrants

        entries = split_command(ais)
        read_entrants(entries)
        await self._start_afresh(scenario="", race=entries)

    async def _start_afresh(self, **options: object) -> None:
        held = self.tab.held
        under_way = held and any(each.client.player.spent > 50 for each in held.members.values())
        if not under_way or await self.host.confirm(
            "New game", "This ends the present game. Go on?"
        ):
            await self.host.restart(
                fresh_sandbox=True, options={**self.host.options, "zappy": "", **options}
            )


def _counts(stock: Stock) -> str:
    return "".join(f"{name} {n} " for name, n in zip(RESOURCES, stock, strict=True) if n)
