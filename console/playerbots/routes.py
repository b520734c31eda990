"""The three ways to one server, and the choice among them for each action."""

import asyncio
import importlib
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from console.errors import LinkError, UsageError
from console.playerbots import protocol
from console.playerbots.access import NO_CHAT, NO_SOAP, Access, Login
from console.playerbots.chat import packets
from console.playerbots.chat.client import ChatClient
from console.playerbots.client import PlayerbotsClient
from console.playerbots.fleet.bot import Bot
from console.playerbots.model import Model
from console.playerbots.orders import guards, syntax
from console.playerbots.port.replies import Strategies
from console.playerbots.soap.protocol import REMEDIES, remedy_line
from console.wire.link import Link

if TYPE_CHECKING:
    from console.playerbots.soap.client import SoapClient

OPENING = "it is not open yet"

Ask = tuple[str, Bot]
"""A query, and the bot that it is about."""


class Routes:
    """The port, and SOAP and chat while they are open. Their replies reach the model as frames."""

    def __init__(
        self, model: Model, notes: Link, access: Access, timeout: float, read_only: bool = False
    ) -> None:
        self.access = access
        self.port: PlayerbotsClient | None = None
        self.soap: SoapClient | None = None
        self.chat: ChatClient | None = None
        self._model, self._notes, self._timeout = model, notes, timeout
        self.read_only = read_only

    async def open_soap(self, login: Login) -> "SoapClient":
        """Raises `LinkError` if SOAP does not answer or refuses the login."""
        assert self.access.soap
        # It loads httpx, which would be felt in the other tabs.
        await asyncio.to_thread(importlib.import_module, "console.playerbots.soap.client")
        from console.playerbots.soap.client import SoapClient

        journal = self._notes.journal
        soap = SoapClient(self.access.soap, login, self._timeout, journal, self.read_only)
        try:
            await soap.run("server info")
        except BaseException:
            await soap.aclose()
            raise
        self.soap = soap
        self.note_route("soap", "")
        return soap

    async def open_chat(self, login: Login) -> ChatClient:
        """Raises `LinkError` if the character cannot log in."""
        assert self.access.realm
        realm, character, journal = self.access.realm, self.access.character, self._notes.journal
        chat = ChatClient(realm, login, character, self._timeout, journal, self.read_only)
        await chat.connect()
        self.chat = chat
        self.note_route("chat", "")
        return chat

    async def close(self, route: str, why: str) -> None:
        soap, chat = self.soap, self.chat
        self.note_route(route, why)
        if route == "soap" and soap:
            self.soap = None
            await soap.aclose()
        elif route == "chat" and chat:
            self.chat = None
            chat.close()

    def note_route(self, route: str, why_closed: str) -> None:
        """Record that a route is open, with "", or why it is not."""
        named = {"soap": self.access.soap, "chat": self.access.realm}
        routes = self._model.record.routes | {route: why_closed}
        routes = {name: why for name, why in routes.items() if named.get(name)}
        if routes != self._model.record.routes:
            text = f"{route}: {why_closed or 'open'}"
            self._notes.note("routes", text, lasting=True, routes=routes)

    def why_not(self, text: str = "", gm: bool = False) -> str:
        """Why an order, or with `gm` a remedy or a login, cannot be sent; "" if it can."""
        if self.read_only:
            return "--read-only forbids all orders"
        route = self._route(text, gm)
        if route == "port":
            stock = f"a stock server takes orders only by chat; {NO_CHAT}"
            return stock if self._model.record.stock else ""
        return self.why_closed(route)

    def why_closed(self, route: str) -> str:
        """What is in the way of `soap` or `chat`, with the setting that would open it; or ""."""
        if not (self.access.soap if route == "soap" else self.access.realm):
            return (
                f"that needs SOAP; {NO_SOAP}" if route == "soap" else f"that needs chat; {NO_CHAT}"
            )
        why = self._model.record.routes.get(route, OPENING)
        return why and f"{'SOAP' if route == 'soap' else 'chat'} is closed: {why}"

    def check(self, bot: Bot, text: str, gm: bool) -> None:
        """Raise `UsageError` if this text cannot go to this bot."""
        route = self._route(text, gm)
        if route == "soap":
            remedy_line(text, self._soap_name(bot, text))
        elif not bot.named:
            raise UsageError(f"orders need a bot's name, and {bot.name} is a GUID; SOAP names it")
        elif route == "port":
            protocol.encode(self._port_order(bot, text))
        elif not gm:
            packets.checked_whisper(syntax.with_prefix(text, self._model.record.prefix))

    async def send(self, bot: Bot, text: str, gm: bool) -> None:
        """Send one order on its route, and wait until the server has taken it."""
        route = self._route(text, gm)
        if route == "port" and self.port:
            await self.port.submit([self._port_order(bot, text)])
        elif route == "soap" and self.soap:
            await self.soap.run(remedy_line(text, self._soap_name(bot, text)))
        elif route == "chat" and self.chat and gm:
            await self.chat.command(text, bot.name)
        elif route == "chat" and self.chat:
            await self.chat.order(bot.name, syntax.with_prefix(text, self._model.record.prefix))
        else:
            raise LinkError(self.why_not(text, gm) or "the connection closed")

    async def ask(self, asks: Iterable[Ask]) -> None:
        """Ask queries, and wait for their answers. Only the loss of the port is an error."""
        model, lines, whispered = self._model, [], defaultdict[str, list[str]](list)
        for query, bot in asks:
            if model.record.stock and query in protocol.EXTENDED_QUERIES:
                continue
            if model.record.asked_by_chat(bot):
                whispered[bot.name].append(query)
            else:
                lines.append(f"{query},{bot.guid if model.record.stock and bot.guid else bot.name}")
        if lines and self.port:
            await self.port.submit(lines)
        for name, queries in whispered.items():
            chat = self.chat
            if chat:
                try:
                    await chat.ask(name, queries, model.record.prefix)
                except (LinkError, UsageError) as error:
                    await self.close("chat", str(error))

    async def require_master(self, bot: Bot) -> None:
        """Raise `UsageError` unless the bot is seen to have a master now."""

        async def look() -> guards.Look:
            asked_at = self._notes.journal.now()
            await self.ask((query, bot) for query in guards.MASTER_QUERIES)
            active = bot.read("strategy", Strategies)
            fresh = min(map(bot.read_at, guards.MASTER_QUERIES)) >= asked_at and not bot.unreadable
            return (bot.state, active.strategies, bot.trace) if active and fresh else ("", [], "")

        await guards.require_master(bot.name, look)

    def _route(self, text: str, gm: bool) -> str:
        if gm:
            return "soap" if text.partition(" ")[0] in REMEDIES else "chat"
        return "chat" if self.access.realm else "port"

    def _port_order(self, bot: Bot, text: str) -> str:
        model = self._model
        return protocol.order_line(
            bot.name, model.record.master, syntax.with_prefix(text, model.record.prefix)
        )

    def _soap_name(self, bot: Bot, remedy: str) -> str:
        if remedy == "refresh" and not bot.character:
            raise UsageError(
                f"refresh needs the server's own spelling of {bot.name}, not yet known"
            )
        return bot.name
