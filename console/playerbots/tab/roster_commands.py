"""Commands that change the roster and how it is polled."""

import asyncio
from pathlib import Path

from console import storage
from console.errors import UsageError
from console.playerbots import protocol
from console.playerbots.fleet.roster import Member, clean_name, names_in
from console.playerbots.model import Model
from console.playerbots.port.replies import Sight
from console.playerbots.tab import wording
from console.playerbots.tab.base import FleetState
from console.playerbots.tab.view_state import ViewState
from console.shell.commands import command
from console.shell.system_pane import SystemHost

MAX_SCAN = 1_000_000
MAX_BUDGET = 5000


class RosterCommands:
    def __init__(self, host: SystemHost[Model], view: ViewState, state: FleetState) -> None:
        self._host, self._view, self._state = host, view, state

    @command("add", "Add bots by name or GUID; pasting a list does the same", keys="A")
    async def add_bots(self, names: str) -> str:
        return await self._add(names_in(names))

    @command("import", "Add the bots named in a file")
    async def import_bots(self, file: Path) -> str:
        return await self._add(names_in(await asyncio.to_thread(storage.read_text, file)))

    async def pasted(self, text: str) -> str | None:
        names = names_in(text)
        question = f"Add {wording.count(len(names))} to the roster?\n\n{', '.join(names[:200])}"
        return await self._add(names) if await self._host.confirm("Pasted list", question) else None

    @command(
        "discover",
        "Add the bots that the selected bot can see",
        keys="D",
        when=lambda self: not self._host.model.record.stock,
    )
    async def discover(self) -> str:
        client, bot = self._state.open_port(), self._view.selected_bot()
        sight = await client.query("los", bot.name)
        players = sight.players if isinstance(sight, Sight) else []
        found = []
        for name in players:
            if name.isalpha() and not self._host.live.find(name):
                found += await self._state.fleet.bots_among(client, [name])
        return await self._add(found) if found else f"{bot.name} sees no bot that is not listed."

    @command("scan", "Add the bots in a range of GUIDs, at half the polling budget")
    def scan_guids(self, first: int, last: int) -> str:
        client = self._state.open_port()
        if not 0 < first <= last < min(first + MAX_SCAN, 2**32):
            raise UsageError(f"A scan goes upwards from 1 or more, over at most {MAX_SCAN:,} GUIDs")
        if self._state.scanning and not self._state.scanning.done():
            raise UsageError("A scan is running; escape stops it")

        async def scan() -> None:
            found = await self._state.fleet.scan(client, range(first, last + 1), self._add)
            self._host.show_notice(f"The scan found {wording.count(found)}.", "good")

        self._state.scanning = self._host.spawn_in_session(scan())
        return f"Scanning GUIDs {first} to {last}. Escape stops it."

    @command("forget", "Take the chosen bots off the roster", keys="delete")
    async def forget_bots(self) -> str | None:
        bots = self._view.chosen_bots()
        question = f"Take {wording.names(bots, 40)} off the roster, with their roles and groups?"
        if not await self._host.confirm("Forget", question):
            return None
        await self._state.edit_roster(lambda roster: roster.remove(bot.key for bot in bots))
        listed = [bot for bot in bots if bot.from_server]
        staying = f" The server lists {wording.names(listed)}, so the row stays." if listed else ""
        return f"Forgot {wording.names(bots)}.{staying}"

    @command(
        "group",
        "Put the chosen bots in a named group",
        complete=lambda self, _: self._view.group_names(),
    )
    async def join_group(self, name: str) -> str:
        name = name.removeprefix("@")
        if len(name.split()) != 1 or name.casefold() == "all" or not name.isprintable():
            raise UsageError("A group's name is one word, and not 'all'")
        return f"{await self._regroup(name, (name,))} now in {name}; :to {name} ORDER orders it."

    @command(
        "ungroup",
        "Take the chosen bots out of a group",
        complete=lambda self, _: self._view.group_names(),
    )
    async def leave_group(self, name: str) -> str:
        self._view.chosen_bots(name)
        return f"{await self._regroup(name.removeprefix('@'), ())} left {name}."

    @command("master", "Name the player in whose name orders are given")
    async def set_master(self, name: str) -> str:
        name = clean_name(name)
        await self._state.edit_roster(lambda roster: setattr(roster, "master", name))
        return f"Orders are now given as {name}."

    @command("prefix", "Set the command prefix that the server is configured with, or none")
    async def set_prefix(self, prefix: str = "") -> str:
        protocol.encode(prefix)
        await self._state.edit_roster(lambda roster: setattr(roster, "prefix", prefix))
        return f"Orders now start with {prefix!r}." if prefix else "Orders now have no prefix."

    @command("poll-budget", "Set how many queries are sent a second")
    def set_budget(self, queries: int) -> str:
        if not 1 <= queries <= MAX_BUDGET:
            raise UsageError(f"The budget is from 1 to {MAX_BUDGET} queries a second")
        self._state.fleet.poller.budget = queries
        return f"Polling at up to {queries} queries a second."

    async def _add(self, names: list[str]) -> str:
        before = len(self._state.fleet.roster.bots)
        await self._state.edit_roster(lambda roster: roster.add(names))
        added = len(self._state.fleet.roster.bots) - before
        model = self._host.live
        if model.record.stock and not model.record.routes and not all(map(protocol.is_guid, names)):
            return (
                f"Added {wording.count(added)}, but names on a stock server need --soap or --realm."
            )
        return f"Added {wording.count(added)}." if added else "Those are in the roster already."

    async def _regroup(self, name: str, joined: tuple[str, ...]) -> str:
        bots = self._view.chosen_bots()

        def change(_: object, member: Member) -> None:
            others = (group for group in member.groups if group.casefold() != name.casefold())
            member.groups = (*others, *joined)

        await self._state.edit_members(bots, change)
        return wording.names(bots)
