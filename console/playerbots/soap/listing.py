"""Fills the fleet from SOAP, gently: each command runs on the world's own thread."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

import msgspec

from console.errors import LinkError, UsageError
from console.playerbots.fleet.bot import Bot
from console.playerbots.fleet.characters import Character, Directory, directory_store
from console.playerbots.fleet.roster import MAX_BOTS
from console.playerbots.model import Model
from console.playerbots.soap import protocol
from console.wire.link import Link

if TYPE_CHECKING:
    from console.playerbots.soap.client import Output, SoapClient

SHORTEST_REST = 0.02
# Accounts are numbered from 0, but one may be empty or deleted.
MISSES_THAT_END = 10
RELIST_SECONDS = 1800
SOONEST_RELIST_SECONDS = 60
INFO_SECONDS = 10
GROUP_SECONDS = 0.5
VOWELS = "aeiouy"
NO_ACCOUNTS = (
    "No bot account was found. Give --bot-accounts the value of the server's "
    "AiPlayerbot.RandomBotAccountPrefix."
)


def _bots_in_world(model: Model) -> int:
    info = model.record.info
    return info.characters - info.people if info else 0


class Listing:
    def __init__(self, model: Model, notes: Link, accounts: str) -> None:
        """`accounts` is what the names of the server's bot accounts start with."""
        self._model, self._notes, self._accounts = model, notes, accounts
        self.listed = 0.0
        """When the last whole listing ended, in seconds since 1970."""
        self.cached = True
        self._asked: set[str] = set()

    async def load(self, server: str) -> None:
        """Take the cached listing. One that cannot be read is only made again."""
        with suppress(UsageError):
            directory = await asyncio.to_thread(directory_store(server).load)
            if directory.characters:
                self.listed = directory.listed
                self._note(directory.characters, cached=True)

    async def list_all(self, soap: "SoapClient", server: str) -> list[Character]:
        """Ask for each bot account in turn, and cache what they hold. A fault is a `LinkError`."""
        found: list[Character] = []
        misses = 0
        try:
            for number in count():
                if misses >= MISSES_THAT_END or len(found) >= MAX_BOTS:
                    break
                self._notes.note("listing", f"listed {number} accounts", found=len(found))
                reply = await self._run(soap, f"lookup player account {self._accounts}{number} -1")
                if not protocol.is_whole_listing(*reply):
                    said = reply.text.partition("\n")[0][:200]
                    raise LinkError(
                        f"SOAP could not list {self._accounts}{number}: it said {said!r}"
                    )
                characters = protocol.listed_characters(reply.text)
                found += characters
                misses = 0 if characters else misses + 1
        finally:
            self._notes.note("listing", f"the listing ended with {len(found)} found", found=None)
        self.listed = time.time()
        self._asked.clear()
        await self._save(server, found)
        return found

    async def identify(self, soap: "SoapClient", bot: Bot) -> "Output":
        """Ask for one bot's name, GUID and group, which come from the server's memory."""
        self._asked.add(bot.key)
        return await self._run(soap, f"cache info {bot.guid or bot.name}")

    async def exact_place(self, soap: "SoapClient", place: str) -> str:
        """The server would take any place whose name holds the text, so settle on one first."""
        if place == "$home":
            return place
        found = protocol.places((await soap.run(f"lookup teleport {place}")).text)
        found = [name for name in found if name.casefold() == place.casefold()][:1] or found
        if len(found) > 1:
            raise UsageError(f"{len(found)} places fit {place!r}: {', '.join(found[:8])}")
        return found[0] if found else place

    async def keep_fresh(
        self, soap: "SoapClient", server: str, on_screen: Callable[[], Iterable[str] | None]
    ) -> None:
        """Run until cancelled. `on_screen` gives the bots in view, or None if hidden."""
        clock, model = self._notes.journal.now, self._model
        info_at, vowels = clock(), "" if model.record.places else VOWELS
        # The server may have restarted since the last listing, with other bots.
        self.listed = in_world = 0
        while True:
            age, now_in_world = abs(time.time() - self.listed), _bots_in_world(model)
            changed = abs(now_in_world - in_world) > max(in_world // 20, 2)
            if age > (SOONEST_RELIST_SECONDS if changed else RELIST_SECONDS):
                in_world = now_in_world
                await self.list_all(soap, server)
            for vowel in vowels:
                await self._run(soap, f"lookup teleport {vowel}")
            vowels = ""
            if (shown := on_screen()) is not None:
                if clock() - info_at > INFO_SECONDS:
                    info_at = clock()
                    await self._run(soap, "server info")
                for bot in self.unidentified(list(shown)):
                    await self.identify(soap, bot)
                other = next(iter(self.unidentified(model.bots)), None)
                if other:
                    await self.identify(soap, other)
            await asyncio.sleep(GROUP_SECONDS)

    def unidentified(self, keys: Iterable[str]) -> Iterable[Bot]:
        """Of these bots, those that `identify` could be asked about and has not been."""
        bots = (self._model.bots.get(key) for key in keys if key not in self._asked)
        return (
            bot
            for bot in bots
            if bot
            and not bot.logged_out_by_server
            and protocol.Command.parse(f"cache info {bot.name}")
        )

    async def _run(self, soap: "SoapClient", line: str) -> "Output":
        """Rest as long as the command took, so that a slow world is asked less."""
        started = time.monotonic()
        reply = await soap.run(line)
        await asyncio.sleep(max(SHORTEST_REST, time.monotonic() - started))
        return reply

    async def _save(self, server: str, found: list[Character]) -> None:
        known = {
            each.guid: each
            for bot in self._model.bots.values()
            if (each := bot.character) is not None
        }
        characters = [each.over(known.get(each.guid)) for each in found]
        self._note(characters, cached=False)

        def replace(directory: Directory) -> None:
            directory.listed, directory.characters = self.listed, characters

        # A cache that cannot be written only makes the next start slower.
        with suppress(UsageError):
            if self.cached:
                await asyncio.to_thread(directory_store(server).update, replace, afresh=True)

    def _note(self, characters: list[Character], *, cached: bool) -> None:
        self._notes.note(
            "characters",
            f"{len(characters)} bots on the server{', as cached' if cached else ''}",
            lasting=True,
            characters=msgspec.json.decode(msgspec.json.encode(characters)),
            cached=cached,
        )
